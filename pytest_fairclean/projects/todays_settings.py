"""Refusing a baseline that runs a ref's code under a setting from today's."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..data.parsed import ParsedData
from ..errors import UsageError
from ..evaluation.systems.specs import SystemSpec
from .borrowing.loading import from_git
from .model import Recipe
from .origins import commits_in
from .steps import is_test_module


def refuse_todays_settings(data: ParsedData, baseline: SystemSpec) -> None:
    """Refuse a cut-off or features that the test imported, if the ref has another value."""
    for commit, work_tree in commits_in(baseline).items():
        for target, value in _constants_in(work_tree):
            if (setting := _setting_from(value, data, baseline)) is None:
                continue
            then = value
            with suppress(Exception):  # the ref has no such name
                then = from_git(commit, target, repo=work_tree)
            if then != value:
                raise UsageError(
                    f"The baseline would run with today's {target}, which was {then!r} at its "
                    f"commit, so that change would not be judged. State {setting}= on both sides, "
                    f'and give the baseline {setting}=from_git(ref, "{target}").'
                )


def _constants_in(work_tree: Path) -> Iterator[tuple[str, Any]]:
    """Yield the numbers and lists of the repository's modules that this process has imported."""
    for name, module in list(sys.modules.items()):
        names = getattr(module, "__dict__", {})
        file = str(names.get("__file__"))
        is_own = file.startswith(str(work_tree)) and "site-packages" not in file
        if is_own and name != "__main__" and not is_test_module(module):
            for key, value in list(names.items()):
                if type(value) in (float, list, tuple):
                    yield f"{name}:{key}", value


def _setting_from(value: Any, data: ParsedData, baseline: SystemSpec) -> str | None:
    """Name the baseline's setting that is this constant, if one is."""
    for setting in "threshold", "selection_rate":
        if value is getattr(baseline.cut_off, setting):
            return setting
    if isinstance(value, float) or isinstance(baseline.settings.model, Recipe):
        return None
    if (stated := getattr(baseline.given, "features", None)) is not None:
        return "features" if stated is value else None
    are_names = all(isinstance(each, str) for each in value)
    return "features" if are_names and tuple(value) == data.named_features else None

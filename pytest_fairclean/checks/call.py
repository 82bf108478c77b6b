"""What every public call does first and last: settle its settings, and announce its result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from ..context import current
from ..data.parsed import ParsedData
from ..errors import UsageError
from ..evaluation.systems.specs import (
    ONLY_BLANKS_ARE_APPROVED,
    SYSTEM_SETTINGS,
    SystemSpec,
    own_settings,
)
from ..models.factory import is_frozen
from ..settings import Settings

R = TypeVar("R")

_CUT_OFFS = {"threshold", "selection_rate"}


def call_settings(given: Mapping[str, Any]) -> Settings:
    """Lay a call's own settings over those of its markers, flags and ini keys."""
    return current().settings.overridden(given)


def announced(result: R) -> R:
    """Tell the running test of a result, and return it."""
    current().on_result(result)
    return result


def refuse(given: Mapping[str, Any], names: Iterable[str], why: str) -> None:
    """Refuse any of the named settings that a call was given."""
    for name in names:
        if given.get(name) is not None:
            raise UsageError(f"{name}= would have no effect here, as {why}. Leave it out.")


def refuse_unused(given: Mapping[str, Any], data: ParsedData, specs: Sequence[SystemSpec]) -> None:
    """Refuse a call's own settings that none of its systems can use. The last spec is the lead."""
    # A plain baseline runs under the other side's settings, so only systems can use the call's.
    stating = [set(own_settings(spec.given)) for spec in specs if not spec.follows_other_side]
    own = set.intersection(*(each | _CUT_OFFS if each & _CUT_OFFS else each for each in stating))
    own |= set(own_settings(specs[-1].given)) & {"model", "refit"}
    refuse(given, [name for name in SYSTEM_SETTINGS if name in own], "the system has its own")
    if given.get("dropped") == "approve" and all(spec.predictions is None for spec in specs):
        raise UsageError(ONLY_BLANKS_ARE_APPROVED)
    systems = [spec for spec in specs if spec.predictions is None]
    if not systems:
        refuse(given, ["model", "refit"], "the predictions are stored")
    if all(is_frozen(spec.settings) for spec in systems):
        unused = ["repeats", "class_weight", "undersample"]
        refuse(given, unused + ["folds"] * (data.times is None), "nothing is trained")
    if data.holdout is not None:
        refuse(given, ["folds"], "test= is a fixed holdout")

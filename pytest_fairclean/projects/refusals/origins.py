"""Which commits a system's code comes from."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from ...authorship import objects_in, origin_of
from ...evaluation.systems.specs import SystemSpec
from ..recipe import Recipe

_work_trees: dict[str, Path] = {}
"""For each commit whose code has run, the latest repository that it came from."""
_commits: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
"""For the estimators that such code gave. A library's does not show where it came from."""


def remember(result: Any, work_tree: Path, commit: str) -> None:
    """Note what a ref's code has returned."""
    _work_trees[commit] = work_tree
    if hasattr(type(result), "fit"):
        with suppress(TypeError):  # it has no hash
            _commits[result] = commit


def commits_in(spec: SystemSpec) -> dict[str, Path]:
    """Give the commits that a system holds code of, each with its repository."""
    model = None if spec.predictions is not None else spec.settings.model
    if isinstance(model, Recipe):
        return {model.commit: model.work_tree} if model.commit else {}
    if not _work_trees:
        return {}
    parts = {id(each): each for each in objects_in([spec.cleaning, model], with_globals=True)}
    commits = [commit for result, commit in _commits.items() if id(result) in parts]
    commits += [origin["commit"] for origin in map(origin_of, parts.values()) if origin]
    return {commit: _work_trees[commit] for commit in commits if commit in _work_trees}

"""Refusing to compare a commit with itself, which always passes."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..checks.describing.description import describe_systems
from ..errors import UsageError
from ..evaluation.systems.specs import SystemSpec
from ..evaluation.trial import Run, Trial
from ..models.team.estimators import parts_of
from .copies.repository import is_clean_head
from .model import Recipe

_work_trees: dict[str, Path] = {}
"""For each commit that `from_git` has loaded, the latest repository that it came from."""
_commits: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
"""For what it gave. A library's estimator does not show where it came from."""


def remember(loaded: Any, work_tree: Path, commit: str) -> None:
    _work_trees[commit] = work_tree
    if hasattr(loaded, "fit"):
        with suppress(TypeError):  # it has no hash
            _commits[loaded] = commit


def refuse_one_project_twice(baseline: SystemSpec, system: SystemSpec) -> None:
    """Refuse, before any work, a `Project` whose baseline is the same code, run the same way."""
    before, after = baseline.settings.model, system.settings.model
    if not (isinstance(before, Recipe) and isinstance(after, Recipe)):
        return
    if baseline.predictions is not None or system.predictions is not None:
        return
    if baseline.cleaning is not system.cleaning or baseline.cut_off != system.cut_off:
        return
    if before.work_tree != after.work_tree or before.differing_arguments(after):
        return
    if before.commit is None and after.commit is None and before.include == after.include:
        raise UsageError(
            f"{after.title} is on both sides. Pass baseline=project.at('origin/main'), "
            "or judge it alone with assess."
        )
    if before.commit and after.commit in (None, before.commit):
        _refuse_clean_head(before.work_tree, before.commit)


def refuse_todays_code_twice(trial: Trial) -> None:
    """Refuse a baseline from the clean HEAD, unless the other side turns out to do otherwise."""
    before, after = (run.output for run in trial.runs)
    has_one_rule = trial.baseline.side.cut_off == trial.cleaned.side.cut_off
    if not (_work_trees and has_one_rule and np.array_equal(before.decisions, after.decisions)):
        return
    if not np.array_equal(before.scores, after.scores, equal_nan=True):
        return
    records = describe_systems(trial)
    old = {*records[0].commits, *_commits_in(trial.baseline)}
    new = {*records[-1].commits, *_commits_in(trial.cleaned)}
    if len(old | new) == 1:
        for commit in old & _work_trees.keys():
            _refuse_clean_head(_work_trees[commit], commit)


def _commits_in(run: Run) -> list[str]:
    parts = set(map(id, parts_of([run.side.spec.cleaning, run.side.settings.model])))
    return [commit for loaded, commit in _commits.items() if id(loaded) in parts]


def _refuse_clean_head(work_tree: Path, commit: str) -> None:
    if is_clean_head(work_tree, commit):
        raise UsageError(
            f"The baseline is commit {commit[:12]}, which is checked out with no changes, so it "
            'would be compared with itself. To judge that commit, use the ref "HEAD^1". '
            "If your change only adds files, `git add` them."
        )

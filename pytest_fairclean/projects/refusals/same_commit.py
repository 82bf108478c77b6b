"""Refusing to compare a commit with itself, which always passes."""

from pathlib import Path

from ...checks.unsaid.gathering import are_alike
from ...errors import UsageError
from ...evaluation.systems.specs import SystemSpec
from ...evaluation.trial import Trial
from ...models.model import Scored
from ..copies.repository import is_clean_head
from ..recipe import Recipe
from .origins import commits_in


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
    baseline, cleaned = trial.runs
    if not (old := commits_in(baseline.side.spec)):
        return
    if (
        len(old | commits_in(cleaned.side.spec)) > 1
        or baseline.side.cut_off != cleaned.side.cut_off
    ):
        return
    if are_alike(*(Scored(run.output.scores, run.output.decisions) for run in trial.runs)):
        ((commit, work_tree),) = old.items()
        _refuse_clean_head(work_tree, commit)


def _refuse_clean_head(work_tree: Path, commit: str) -> None:
    if is_clean_head(work_tree, commit):
        raise UsageError(
            f"The baseline is commit {commit[:12]}, which is checked out with no changes, so it "
            'would be compared with itself. To judge that commit, use the ref "HEAD^1". '
            "If your change only adds files, `git add` them."
        )

"""The subgroups that lose the favorable decision most often in a comparison."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..arrays import Array
from ..checks.describing.description import (
    describe_data,
    describe_notes,
    describe_settings,
    describe_systems,
    side_names,
)
from ..checks.judging.evidence import Evidence
from ..checks.judging.gates import Gate
from ..checks.scopes.scope import View
from ..checks.subgroups.result import HasSubgroups
from ..checks.subgroups.search import (
    GLANCE_CELLS,
    GLANCE_COLUMNS,
    Search,
    Target,
    glanced_at,
    sample_caveat,
)
from ..checks.systems.comparison import BaseComparison
from ..checks.systems.stages import Stage, is_unchanged
from ..checks.unsaid.others import objections_to, other_evidence
from ..data.dataset import Dataset
from ..data.groups.conditions import conditions_of
from ..data.whole_table import whole_table, width_of
from ..errors import DataError
from ..evaluation.study import no_cut_off
from ..paper.evidence import not_a_gate
from ..report.records.checks import ComparisonCheck
from ..report.records.subgroups import SubgroupSummary
from ..report.wording.words import counted
from ..stats.subgroups import LEAST_FOR_CHANGES
from ..stats.verdicts import WORSE

_REFITS = 4
"""Similar people share the noise of one fit, so fewer would make subgroups out of nothing."""
_MOST_CELLS_TO_READ = 10 * GLANCE_CELLS


class ComparisonSubgroups(BaseComparison, HasSubgroups):
    """Searches the decisions under each reading of what the team left unsaid."""

    _source: Dataset | None = None
    _least_hit = LEAST_FOR_CHANGES
    _verdict_on_a_hit = WORSE

    def _of(self, source: Dataset | None) -> Self:
        """Remember the source, of which stored predictions have read only a few columns."""
        self._source = source
        return self

    def _seen_in(self, view: View) -> Self:
        return super()._seen_in(view)._of(self._source)

    @cached_property
    def _refitted(self) -> Stage:
        self._data.task.require_outcomes(
            "A subgroup is hit if it loses the favorable decision",
            "Name the groups in sensitive=, and use assert_no_group_worse.",
        )
        for side in self._sides:
            if side.settings.protocol == "paper":
                raise not_a_gate()
            if side.lacks_cut_off:
                raise no_cut_off(side.name)
        stage = self._stage_to_search()
        trial = stage.trial
        has_enough = trial.splits.repeats >= _REFITS or is_unchanged(stage.readings)
        if self._further is None or not trial.is_trained or has_enough:
            return stage
        return self._further.with_repeats(_REFITS)

    def _stage_to_search(self) -> Stage:
        return Stage(self._trial, self._readings)

    def _search(self) -> Search:
        return self._search_in(self._refitted[1].evidence)

    def _other_searches(self) -> Iterator[tuple[str, str, Search]]:
        for condition, question, evidence in other_evidence(*self._refitted):
            if not evidence.is_unchanged:
                yield condition, question, self._search_in(evidence)

    def _obstacles(self) -> list[str]:
        return list(objections_to(self._refitted[1], of_change=True, needs_labels=False))

    def _search_description(self) -> dict[str, Any]:
        trial, readings = self._refitted
        outcomes = readings.evidence.outcomes
        baseline, subject = side_names(trial)
        return {
            "subject": subject,
            "baseline": baseline,
            "refits": outcomes.repeats if trial.is_fitted else 0,
            "data": describe_data(trial.data, outcomes.scored),
            "settings": describe_settings(trial),
            "systems": describe_systems(trial),
            "notes": [*describe_notes(trial), *readings.notes],
        }

    def _check(self, gate: Gate) -> ComparisonCheck:
        check = super()._check(gate)
        if check.passed:
            return check
        return replace(check, subgroups=self._glance(self._readings.evidence))

    def _glance(self, evidence: Evidence) -> list[SubgroupSummary]:
        """Find the worst subgroup for a failure's message, with no fit and in little time."""
        outcomes = evidence.outcomes
        width = width_of(self._source, self._data)
        is_unread = width > self._data.raw.shape[1]
        if width > GLANCE_COLUMNS or (is_unread and width * len(self._data) > _MOST_CELLS_TO_READ):
            return []
        if not evidence.task.has_outcomes or np.array_equal(*outcomes.decisions):
            return []
        if any(run.side.lacks_cut_off for run in self._trial.runs):
            return []
        rows = glanced_at(self._data, outcomes.scored, width, self._sides[1].settings.seed)
        caveats = [sample_caveat(rows, outcomes.scored)]
        if self._trial.is_trained and outcomes.repeats < _REFITS:
            caveats.append(f"from {counted(outcomes.repeats, 'repeat')}, so it may be noise")
        caveat = ", ".join(filter(None, caveats)) or None
        with suppress(DataError):  # a source that is gone must not hide the verdict
            hits = self._search_in(evidence, rows).hits(self._least_hit)
            return [replace(each.summary, caveat=caveat) for each in hits[:1]]
        return []

    def _search_in(self, evidence: Evidence, rows: Array | None = None) -> Search:
        data = self._data
        outcomes = evidence.outcomes
        rows = outcomes.scored if rows is None else rows
        decisions = np.zeros((2, outcomes.repeats, len(data)), dtype=bool)
        decisions[:, outcomes.repeat, outcomes.row] = outcomes.decisions
        before, after = decisions[..., rows]
        # It is no finding that those lose who were approved, or who turn out not to deserve it.
        stored = [side.spec.predictions.column for side in self._sides if side.spec.predictions]
        table, places = whole_table(self._source, data)
        conditions = conditions_of(table, places[rows])
        conditions = [each for each in conditions if each.column not in (data.label, *stored)]
        return Search(data, rows, [Target(conditions, before, after)], evidence.alpha)

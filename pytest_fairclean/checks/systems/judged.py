"""What a comparison and an assessment share: a judged trial, and limits on its cleaned side."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...errors import DataError
from ...evaluation.trial import Trial
from ...report.records.checks import AssessmentCheck
from ...report.records.findings import Finding
from ...report.wording.units import Units
from ...settings import require_share
from ...stats.metrics import Rate
from ..describing.description import (
    describe_accuracy,
    describe_data,
    describe_error,
    describe_models,
    describe_notes,
    describe_settings,
    describe_systems,
    side_names,
)
from ..describing.rates import describe_rates
from ..describing.selections import describe_selections
from ..judging.gates import GapLimitGate, Gate, RatioLimitGate
from ..judging.limits import read_limit
from ..judging.ranking import gravest_first
from ..judging.readings import Readings
from ..result import Result, uses
from ..scopes.checks import Scoped
from ..scopes.scope import Scope, View
from .impact_ratios import ImpactTable, impact_table
from .stages import Further, Stage

_FIGURES = [
    "baseline",
    "cleaned",
    "worsening",
    "low",
    "high",
    "effect",
    "shift",
    "mae",
    "mae_change",
]


class Judged(Result):
    """Stored decisions, which tables and assertions read."""

    def __init__(self, trial: Trial, readings: Readings, further: Further | None = None) -> None:
        self._trial = trial
        self._readings = readings
        self._know(trial, readings, further)

    def _know(self, trial: Trial, readings: Readings, further: Further | None) -> None:
        """Keep what is the same however many splits are run."""
        self._further = further
        self._data = trial.data
        self._sides = [run.side for run in trial.runs]
        self._scale = readings.evidence.outcomes.scale
        self._units = Units(self._scale, trial.data.limits_in)

    @uses
    def assert_gap_below(
        self,
        metric: str | Rate,
        limit: float,
        *,
        thresholds: Iterable[float] | None = None,
        adjusted: bool = False,
    ) -> None:
        """Fail unless the gap of the system under test is shown to be below a limit.

        Args:
            metric: A metric of a gap between groups, such as "equal_opportunity", or a `Rate`.
            limit: A share, for every pair of groups: 0.05 is 5 points. For amounts, it is in the
                unit that `Dataset(limits_in=)` names.
            thresholds: Check at each of these cut-offs on the scores, in place of the system's own.
            adjusted: Judge the gap among people who are alike in `Dataset(controls=)`.
        """
        __tracebackhide__ = True
        limit = read_limit("limit", limit, self._units)
        self._assert(GapLimitGate.of(metric, limit), Scope.of(thresholds, adjusted))

    @uses
    def assert_ratio_above(
        self,
        metric: str | Rate,
        limit: float,
        *,
        thresholds: Iterable[float] | None = None,
        adjusted: bool = False,
    ) -> None:
        """Fail unless the lowest group's rate over the highest's is shown to be above a limit.

        Args:
            metric: A metric of a gap between groups, such as "demographic_parity", or a `Rate`.
            limit: The least ratio: 0.8 is the four-fifths rule.
            thresholds, adjusted: As for `assert_gap_below`.
        """
        __tracebackhide__ = True
        require_share("limit", limit)
        self._assert(RatioLimitGate.of(metric, limit), Scope.of(thresholds, adjusted))

    @uses
    def impact_ratios(self) -> pd.DataFrame:
        """Tabulate selection by the system under test, as New York City's bias audit rule does.

        There is a row for each group of each attribute and of each pair of attributes, with
        `people`, `unscored`, `selected`, `rate`, and `impact_ratio` between `low` and `high`. The
        ratio is to the highest rate of a known group of at least ten people. With several
        repeats, `selected` is their mean.
        """
        self._trial.data.task.require_outcomes(
            "impact_ratios counts who is selected",
            "For the share above the median, assess the predictions in a Dataset without task=.",
        )
        if questions := self._impact_table.questions:
            raise DataError(" ".join(questions))
        return pd.DataFrame([vars(each) for each in self._impact_table.rows])

    @cached_property
    def _impact_table(self) -> ImpactTable:
        return impact_table(self._trial, self._readings.evidence)

    def _scoped(self, gate: Gate, scope: Scope) -> Scoped:
        """Put a gate in its scope, on the splits that it needs."""
        scoped = Scoped.of(*self._stage_for(gate, scope), gate, scope)
        while self._further and (repeats := scoped.repeats_for_luck()):
            scoped = Scoped.of(*self._further.with_repeats(repeats), gate, scope)
        return scoped

    def _stage_for(self, gate: Gate, scope: Scope) -> Stage:
        return Stage(self._trial, self._readings)

    def _assert(self, gate: Gate, scope: Scope) -> None:
        __tracebackhide__ = True
        self._conclude(self._check_in(self._scoped(gate, scope)))

    def _check_in(self, scoped: Scoped) -> AssessmentCheck:
        def describe(view: View, gate: Gate) -> AssessmentCheck:
            is_own = view.readings is vars(self).get("_readings")
            return (self if is_own else self._seen_in(view))._check(gate)

        return scoped.check(describe, _harm)

    def _seen_in(self, view: View) -> Self:
        """Make the result of other splits, of a threshold, or of adjusted gaps."""
        return type(self)(view.trial, view.readings)

    def _check(self, gate: Gate) -> AssessmentCheck:
        findings = gravest_first(self._readings.findings(gate), _harm)
        shown = [gate.presented(each) for each in findings]
        has_ratios = isinstance(gate, RatioLimitGate) and shown[0].metric == "demographic_parity"
        impact = self._impact_table if has_ratios else ImpactTable([], [])
        return AssessmentCheck(
            assertion=gate.assertion,
            passed=all(map(gate.passes, findings)),
            verdict=shown[0].verdict,
            limits=gate.arguments,
            findings=shown,
            rates=describe_rates(self._readings, gate, findings),
            impact_ratios=impact.rows,
            warnings=[*self._readings.warnings(findings), *impact.questions],
            **self._description,
        )

    @cached_property
    def _description(self) -> dict[str, Any]:
        """The fields that all checks on this trial share."""
        trial = self._trial
        evidence = self._readings.evidence
        return {
            "subject": side_names(trial)[1],
            "data": describe_data(trial.data, evidence.outcomes.scored),
            "settings": describe_settings(trial),
            "accuracy": describe_accuracy(evidence),
            "selections": describe_selections(trial, evidence),
            "systems": describe_systems(trial),
            "mae": describe_error(evidence),
            "scale": self._scale,
            "limits_in": self._units.limits_in,
            "models": describe_models(trial),
            "is_trained": trial.is_trained,
            "notes": [*describe_notes(trial), *self._readings.notes],
        }

    def _predictions(self, sides: dict[str, int], score_names: Sequence[str]) -> pd.DataFrame:
        """Tabulate the named sides' amounts, or their decisions and any scores."""
        evidence = self._readings.evidence
        outcomes = evidence.outcomes
        layout = self._trial.splits.layout
        folds = np.zeros((outcomes.repeats, len(outcomes.labels)), dtype=layout.fold.dtype)
        folds[layout.repeat, layout.row] = layout.fold
        labels = pd.Series(outcomes.labels[outcomes.row])
        if not (known := evidence.has_label[outcomes.row]).all():
            labels = labels.astype(evidence.task.label_dtype).where(known)
        columns = {
            "row": outcomes.row,
            "repeat": outcomes.repeat,
            "fold": folds[outcomes.repeat, outcomes.row],
            "label": labels,
        }
        if not evidence.task.has_outcomes:
            return pd.DataFrame(columns | {name: outcomes.scores[i] for name, i in sides.items()})
        columns |= {name: outcomes.decisions[side] for name, side in sides.items()}
        for name, side in zip(score_names, sides.values(), strict=True):
            scores = outcomes.scores[side]
            if not np.isnan(scores).any():
                # A person who is denied gets a finite score below everyone who was scored.
                lowest = scores.min(initial=0, where=np.isfinite(scores))
                columns[name] = scores.clip(min=lowest - 1)
        return pd.DataFrame(columns)


def _harm(finding: Finding) -> float | None:
    """Rank an open question by the harm that its other answer may bring."""
    if finding.reasons and finding.high_otherwise not in (None, np.inf):
        return finding.high_otherwise
    return finding.worsening


def as_table(
    findings: Sequence[Finding], columns: Sequence[str], scale: float | None = None
) -> pd.DataFrame:
    """Put the named fields of findings into a frame. Amounts go into the label's units."""
    table = pd.DataFrame([vars(each) for each in findings], columns=columns)
    return in_label_units(table, scale)


def in_label_units(table: pd.DataFrame, scale: float | None) -> pd.DataFrame:
    """Convert a table's figures from standard deviations, if they are of amounts."""
    if scale is None:
        return table
    figures = table.columns.intersection(_FIGURES)
    return table.assign(**{name: table[name].astype(float) * scale for name in figures})

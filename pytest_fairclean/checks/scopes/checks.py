"""The checks and tables of an assertion in its scope, with what scores and controls add to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from ...errors import UsageError
from ...evaluation.study import no_cut_off
from ...evaluation.trial import Trial
from ...report.records.checks import Accuracies, AssessmentCheck, ComparisonCheck
from ...report.records.findings import Finding, LooserBound
from ...report.records.scores import AdjustedGap
from ...report.wording.scores import left_out_warnings, raw_warnings
from ...stats.metrics import is_adjustable, is_of_scores
from ...stats.scores import CALIBRATION
from ..describing.scores import describe_adjusted, describe_calibration, describe_thresholds
from ..judging.gates import Gate, RatioLimitGate
from ..judging.ranking import gravest_first
from ..judging.readings import Readings
from ..systems.stages import repeats_for_luck
from .scope import Scope, ScopedReadings, View, adjusted_measure, in_scope

_C = TypeVar("_C", bound=AssessmentCheck)

_KEYS = ["attribute", "group", "reference", "threshold"]


@dataclass(frozen=True)
class Scoped:
    """A gate in its scope, on one trial."""

    trial: Trial
    readings: Readings
    gate: Gate
    scope: Scope

    @classmethod
    def of(cls, trial: Trial, readings: Readings, gate: Gate, scope: Scope) -> "Scoped":
        """Refuse what cannot be computed, such as decisions from scores with no cut-off."""
        if isinstance(gate, RatioLimitGate) and CALIBRATION in gate.metrics[0].rates:
            raise UsageError(
                "A ratio has no meaning for calibration_parity, whose figures can be below zero. "
                "Use assert_gap_below."
            )
        if not (scope.thresholds or all(map(is_of_scores, gate.metrics))):
            for run in trial.runs[::-1]:
                if run.side.lacks_cut_off:
                    raise no_cut_off(run.side.name)
        return cls(trial, in_scope(trial, readings, scope, gate), gate, scope)

    @property
    def views(self) -> Sequence[View]:
        if isinstance(self.readings, ScopedReadings):
            return self.readings.views
        return [View(None, self.trial, self.readings)]

    def repeats_for_luck(self) -> int | None:
        """Give the repeats to go on to, if any view hints at luck that matters."""
        wanted = (
            repeats_for_luck(self.trial, view.readings, self._gate_in(view)) for view in self.views
        )
        return next(filter(None, wanted), None)

    def _gate_in(self, view: View) -> Gate:
        if isinstance(self.readings, ScopedReadings):
            return self.readings.gate_in(view, self.gate)
        return self.gate

    def check(
        self, describe: Callable[[View, Gate], _C], harm: Callable[[Finding], float | None]
    ) -> _C:
        """Make the check. Its rates are those at the threshold of the gravest finding.

        Args:
            describe: Makes the check of one view.
            harm: Orders findings with the same verdict.
        """
        gate = self.gate
        view = self.views[0]
        if isinstance(self.readings, ScopedReadings):
            findings = gravest_first(self.readings.findings(gate), harm)
            shown = [gate.presented(each) for each in findings]
            view = self.readings.view_at(findings[0].threshold)
            check = replace(
                describe(view, self._gate_in(view)),
                passed=all(map(gate.passes, findings)),
                verdict=shown[0].verdict,
                findings=shown,
                thresholds=list(self.scope.thresholds),
                by_threshold=describe_thresholds(shown),
                looser_bounds=self.looser_bounds(),
            )
        else:
            check = describe(view, gate)
        gaps = self.adjusted_gaps()
        check = replace(
            check,
            controls=[str(name) for name in self.trial.data.controls],
            adjusted=self.scope.adjusted,
            adjusted_gaps=gaps,
        )
        check = replace(
            check, warnings=[*raw_warnings(check), *check.warnings, *self.warnings(gaps)]
        )
        if any(CALIBRATION in metric.rates for metric in gate.metrics):
            both_sides = self.trial.baseline is not self.trial.cleaned
            curves = describe_calibration(self.readings.evidence, both_sides)
            check = replace(check, calibration=list(curves))
        if all(map(is_of_scores, gate.metrics)) and self.trial.cleaned.side.lacks_cut_off:
            check = _without_decisions(check)
        return check

    def looser_bounds(self) -> list[LooserBound]:
        """Give each small group the loosest bound that it has at any threshold."""
        if not self.gate.of_change:
            return []
        bounds = [b for view in self.views for b in self.gate.looser_bounds(view.readings.evidence)]
        bounds.sort(key=lambda each: each.rule_out or 0)
        return list({(each.attribute, each.group, each.rate): each for each in bounds}.values())

    def main_findings(self) -> list[Finding]:
        """Judge the reading that gives the figures, and no other."""
        views = [each._replace(readings=Readings(each.readings.evidence)) for each in self.views]
        return ScopedReadings(self.readings.evidence, views=views).findings(self.gate)

    def adjusted_gaps(self) -> list[AdjustedGap]:
        """Give the gaps among people with like controls, if the data and the gate have any."""
        metric = next(filter(is_adjustable, self.gate.metrics), None)
        if (
            metric is None
            or not self.trial.data.controls
            or self.trial.settings.protocol == "paper"
        ):
            return []
        evidence = self.views[0].readings.evidence
        measure = getattr(evidence, "adjusted", None) or adjusted_measure(self.trial.data)
        alpha = self.readings.evidence.alpha
        return [
            gap
            for threshold, _, readings in self.views
            for gap in describe_adjusted(
                readings.evidence, metric, measure, alpha, threshold, self.gate.of_change
            )
        ]

    def warnings(self, gaps: Sequence[AdjustedGap]) -> list[str]:
        """Say what the scope leaves unjudged, and what it judges besides."""
        notes = []
        before, after = (run.side.cut_off for run in self.trial.runs)
        if len(self.views) > len(self.scope.thresholds) > 0:
            move = f" ({before} and {after})" if before or after else ""
            notes.append(f"the two sides' own cut-offs differ{move}, so those are judged too")
        elif self.scope.thresholds and self.gate.of_change and bool(before) != bool(after):
            notes.append("only one side has a cut-off of its own, so that one is not judged")
        if self.scope.adjusted:
            notes += left_out_warnings(gaps)
        return notes

    def table(self, findings: Sequence[Finding], table: pd.DataFrame) -> pd.DataFrame:
        """Add to the findings' table their thresholds, and the raw or adjusted gaps beside them."""
        if self.scope.thresholds:
            table.insert(0, "threshold", pd.array([each.threshold for each in findings], float))
        gaps = {tuple(vars(each)[key] for key in _KEYS): each for each in self.adjusted_gaps()}
        if not gaps:
            return table
        other = "raw" if self.scope.adjusted else "adjusted"
        columns = {f"{other}_baseline": f"{other}_baseline", f"{other}_cleaned": other}
        if self.trial.baseline is self.trial.cleaned:
            columns = {f"{other}_gap": other}
        names = [each.name for each in self.gate.metrics if is_adjustable(each)]
        beside = [
            gaps.get(tuple(vars(each)[key] for key in _KEYS))
            if each.metric in names and not each.opinion
            else None
            for each in findings
        ]
        scale = self.readings.evidence.outcomes.scale or 1
        for column, name in columns.items():
            table[column] = pd.Series(
                [each and getattr(each, name) for each in beside], dtype=float
            )
            table[column] *= scale
        table["left_out"] = pd.Series([each and each.left_out for each in beside], dtype=float)
        return table


def _without_decisions(check: _C) -> _C:
    """Leave out the figures that, for lack of a cut-off, are of scores above the median."""
    changes: dict[str, Any] = {
        "selections": [],
        "accuracy": Accuracies(baseline=None, cleaned=None),
    }
    if isinstance(check, ComparisonCheck):
        changes["explanation"] = replace(check.explanation, decisions=[])
    return replace(check, **changes)

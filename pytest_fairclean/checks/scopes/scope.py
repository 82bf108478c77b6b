"""What `thresholds=` and `adjusted=` make of an assertion. Neither takes a fit."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ...data.columns.tidy import is_number
from ...data.parsed import ParsedData
from ...errors import UsageError, listing
from ...evaluation.systems.cut_off import CutOff
from ...evaluation.systems.output import Output
from ...evaluation.systems.specs import SystemSpec
from ...evaluation.trial import Trial
from ...models.model import Scored
from ...report.records.findings import Finding
from ...settings import require_number
from ...stats.adjusted import Adjusted, AdjustedMean, AdjustedRate
from ...stats.controls import Control
from ...stats.metrics import Metric, Rate, is_adjustable, is_of_scores
from ...stats.scores import CALIBRATION, require_probabilities, require_scores
from ..judging.evidence import Evidence
from ..judging.gates import Gate
from ..judging.groups import FINER_GROUPS
from ..judging.readings import Readings, SecondOpinion
from ..unsaid.cut_offs import as_risk_at, at_threshold
from .evidence import ScopedEvidence
from .smaller_group import over_smaller_group, with_graver


@dataclass(frozen=True)
class Scope:
    """Where an assertion looks. By default, at the raw gaps under each side's own cut-off."""

    thresholds: tuple[float, ...] = ()
    adjusted: bool = False

    @classmethod
    def of(cls, thresholds: Iterable[float] | None = None, adjusted: bool = False) -> "Scope":
        """Read an assertion's arguments."""
        if not isinstance(adjusted, bool | np.bool_):
            raise UsageError(
                f"adjusted must be True or False, not {adjusted!r}. Name the columns in "
                "Dataset(controls=...)."
            )
        if thresholds is None:
            return cls((), bool(adjusted))
        is_list = np.iterable(thresholds) and not isinstance(thresholds, str)
        if not (given := list(thresholds) if is_list else []):
            raise UsageError(
                f"thresholds must be a list of numbers, such as [0.3, 0.5], not {thresholds!r}."
            )
        for each in given:
            require_number("each of thresholds", each)
        # np.linspace gives 0.30000000000000004, which a score of 0.3 would not reach.
        return cls(tuple(sorted({float(f"{each:.12g}") for each in given})), bool(adjusted))

    def __bool__(self) -> bool:
        return bool(self.thresholds) or self.adjusted

    def named(self, metrics: Sequence[str | Rate], data: ParsedData) -> Sequence[str | Rate]:
        """Fill in the one metric that can be adjusted, if an assertion names none."""
        return data.task.gaps[-1:] if self.adjusted and not metrics else metrics

    def require_metrics(self, metrics: Sequence[Metric]) -> None:
        """Refuse metrics for which this has no meaning."""
        if self.thresholds and all(map(is_of_scores, metrics)):
            raise UsageError(
                f"thresholds= would have no effect, as {metrics[0].name} is the same at every "
                "cut-off. Leave it out, or add a metric of decisions."
            )
        gaps = [each for each in metrics if not each.is_overall] or metrics
        if self.adjusted and (others := [each.name for each in gaps if not is_adjustable(each)]):
            raise UsageError(
                "adjusted=True is for gaps in selection rates (demographic_parity) and in mean "
                f"amounts (mean_parity). Check {listing(others)} in an assertion without it."
            )

    def require_possible(
        self, metrics: Sequence[Metric], data: ParsedData, specs: Iterable[SystemSpec]
    ) -> None:
        """Refuse what can be seen to fail before any fit."""
        self.require_metrics(metrics)
        if self.thresholds:
            data.task.require_outcomes("thresholds= turns scores into decisions")
        if self.adjusted and not data.controls:
            raise UsageError(
                "adjusted=True compares people who are alike in some columns, and none are named. "
                "Pass Dataset(controls=[...])."
            )
        calibrates = any(CALIBRATION in each.rates for each in metrics)
        for spec in specs:
            stored = spec.predictions
            model = spec.settings.model
            if stored is not None:
                is_read = calibrates and stored.column in data.specs
                if is_read and is_number(scores := data.tidy(stored.column)):
                    require_probabilities(scores.to_numpy())
                if self.adjusted and stored.column in data.controls:
                    raise UsageError(
                        f"{stored.column!r} is both the prediction and a control, so the adjusted "
                        "gap would be zero whatever it does. Take it out of controls=."
                    )
            elif (calibrates or self.thresholds) and _lacks_probabilities(model):
                raise UsageError(
                    f"{'calibration_parity' if calibrates else 'thresholds='} needs predict_proba, "
                    f"which {type(model).__name__} does not have. Wrap it in "
                    "CalibratedClassifierCV, or check auc_parity."
                )


def _lacks_probabilities(model: Any) -> bool:
    return (
        hasattr(model, "fit") and hasattr(model, "predict") and not hasattr(model, "predict_proba")
    )


class View(NamedTuple):
    """A trial and its readings at one threshold, or with None under its own cut-offs."""

    threshold: float | None
    trial: Trial
    readings: Readings


@dataclass(frozen=True, eq=False)
class ScopedReadings(Readings):
    """Readings that are judged in each of some views. `evidence` is still the plain one."""

    views: Sequence[View] = field(default=(), kw_only=True)
    smaller: "ScopedReadings | None" = field(default=None, kw_only=True)
    """The same views, with adjusted gaps averaged over the smaller group alone."""

    @classmethod
    def of(cls, trial: Trial, readings: Readings, scope: Scope, gate: Gate) -> "ScopedReadings":
        if trial.settings.protocol == "paper":
            raise UsageError("The paper has no thresholds= or adjusted=. Leave out protocol=.")
        adjusted = adjusted_measure(trial.data) if scope.adjusted else None
        cuts: list[float | None] = [*scope.thresholds]
        # Thresholds put one cut-off on both sides, which would hide a move of it.
        if not cuts or (gate.of_change and moves_cut_off(trial)):
            cuts.append(None)

        def view(threshold: float | None) -> View:
            def scoped(evidence: Evidence) -> Evidence:
                own = ScopedEvidence.of(evidence, adjusted=adjusted, thresholds=len(cuts))
                return own if threshold is None else _cut(own, threshold)

            if threshold is None:
                return View(None, trial, _mapped(readings, scoped))
            require_scores(readings.evidence.outcomes, "thresholds=")
            whole = replace(
                readings,
                alternatives=[
                    *readings.alternatives,
                    *as_risk_at(trial, threshold, lambda rises: _directed(readings, rises)),
                ],
            )
            return View(threshold, at_threshold(trial, threshold), _mapped(whole, scoped))

        for run in dict.fromkeys(trial.runs):
            scores = run.output.scores[run.output.scored]
            ends = scope.thresholds if not np.isnan(scores).any() else ()
            for threshold in {*ends[:1], *ends[-1:]}:
                cut_off = CutOff(threshold, None, run.side.cut_off.higher_is_better)
                cut_off.require_in_range(scores, run.side.name)
        views = [view(each) for each in cuts]
        if adjusted is None:
            return cls(readings.evidence, views=views)
        own = [each._replace(readings=_mapped(each.readings, over_smaller_group)) for each in views]
        return cls(readings.evidence, views=views, smaller=cls(readings.evidence, views=own))

    def findings(self, gate: Gate, alpha: float | None = None) -> list[Finding]:
        findings = [
            replace(finding, threshold=None if _is_of_scores(gate, finding) else view.threshold)
            for view in self.views
            for finding in self._found(view.readings, self.gate_in(view, gate), alpha)
        ]
        if self.smaller is None:
            return findings
        return with_graver(findings, self.smaller.findings(gate, alpha), gate)

    def _found(self, readings: Readings, gate: Gate, alpha: float | None) -> list[Finding]:
        """Judge one view. A second opinion tests at its evidence's level, so lower that for it."""
        alpha = alpha or self.evidence.alpha
        findings = readings.findings(gate, alpha)
        if len(self.views) == 1 or not any(each.opinion for each in findings):
            return findings
        level = self.evidence.alpha / len(self.views)
        return _mapped(readings, lambda each: replace(each, alpha=level)).findings(gate, alpha)

    def gate_in(self, view: View, gate: Gate) -> Gate:
        """Leave the metrics of scores to one view, as they are the same in all."""
        if view is self.view_at(None):
            return gate
        return replace(gate, metrics=[each for each in gate.metrics if not is_of_scores(each)])

    def view_at(self, threshold: float | None) -> View:
        middle = self.views[len(self.views) // 2]
        return next((each for each in self.views if each.threshold == threshold), middle)


def in_scope(trial: Trial, readings: Readings, scope: Scope, gate: Gate) -> Readings:
    """Give the readings on which a gate is judged, or refuse what cannot be computed."""
    scope.require_possible(gate.metrics, trial.data, [run.side.spec for run in trial.runs])
    return ScopedReadings.of(trial, readings, scope, gate) if scope else readings


def moves_cut_off(trial: Trial) -> bool:
    """Tell whether both sides decide, and not by one rule. A model may hold a rule of its own."""
    if any(run.side.lacks_cut_off for run in trial.runs):
        return False
    before, after = (run.side.cut_off for run in trial.runs)
    if before or after:
        return (before.threshold, before.selection_rate) != (after.threshold, after.selection_rate)
    both = Output.joined([run.output for run in trial.runs])
    approved = both.scores[both.scored & both.decisions]
    denied = both.scores[both.scored & ~both.decisions]
    return bool(denied.max(initial=-np.inf) > approved.min(initial=np.inf))


def main_evidence(readings: Readings) -> list[Evidence]:
    """List the evidence that gives the figures, at each threshold if there are any."""
    if not isinstance(readings, ScopedReadings):
        return [readings.evidence]
    smaller = readings.smaller.views if readings.smaller else []
    return [view.readings.evidence for view in [*readings.views, *smaller]]


def adjusted_measure(data: ParsedData) -> Adjusted:
    """Read the controls from the raw data, as groups are, so that no cleaning can move them."""
    kind = AdjustedRate if data.task.has_outcomes else AdjustedMean
    return kind([Control.of(data.tidy(name)) for name in data.controls])


def _is_of_scores(gate: Gate, finding: Finding) -> bool:
    return any(is_of_scores(each) for each in gate.metrics if each.name == finding.metric)


def _cut(evidence: Evidence, threshold: float) -> Evidence:
    outcomes = evidence.outcomes
    before, after = (
        CutOff(threshold, None, rises).decide(Scored(scores, decisions), None, 0)
        for scores, decisions, rises in zip(
            outcomes.scores, outcomes.decisions, evidence.higher_is_better, strict=True
        )
    )
    return replace(
        evidence,
        outcomes=replace(outcomes, decisions=(before, after)),
        is_unchanged=evidence.is_unchanged and np.array_equal(before, after),
    )


def _directed(readings: Readings, rises: tuple[bool, bool]) -> Readings:
    def turned(evidence: Evidence) -> Evidence:
        before, after = (a and b for a, b in zip(evidence.higher_is_better, rises, strict=True))
        return replace(evidence, higher_is_better=(before, after))

    return _mapped(readings, turned)


def _mapped(readings: Readings, change: Callable[[Evidence], Evidence]) -> Readings:
    """Change the evidence of every reading."""
    return replace(
        readings,
        evidence=change(readings.evidence),
        alternatives=[
            replace(each, readings=_mapped(each.readings, change)) for each in readings.alternatives
        ],
        opinions=[
            _fewer_pairs(replace(each, evidence=change(each.evidence)))
            for each in readings.opinions
        ],
    )


def _fewer_pairs(opinion: SecondOpinion) -> SecondOpinion:
    """Adjust finer groups against the first only, as each of their many pairs takes regressions."""
    evidence = opinion.evidence
    is_adjusted = isinstance(evidence, ScopedEvidence) and evidence.adjusted is not None
    if not (is_adjusted and opinion.name == FINER_GROUPS):
        return opinion
    finer = [replace(each, is_against_first=True) for each in evidence.attributes]
    return replace(opinion, evidence=replace(evidence, attributes=finer))

"""What each assertion asks of the evidence, and which findings pass it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from ...errors import UsageError, listing
from ...report.records.findings import Finding, LooserBound
from ...report.wording.units import Units
from ...stats import intervals
from ...stats.amounts import BIAS
from ...stats.metrics import METRICS, Metric, Rate, fairness_metric_named, need_labels
from ...stats.verdicts import BETTER, INCONCLUSIVE, UNCHANGED, WORSE, Judgement, Limits
from .bounds import USUAL_PEOPLE, looser_bounds, with_bounds
from .evidence import Evidence
from .limits import read_limit, require_limits
from .new_gaps import new_gaps
from .obstacles import degenerate, rows_needed, too_small
from .pending import Pending


@dataclass(frozen=True)
class Gate:
    """Passes if no gap grows and no overall score falls. Subclasses ask other things."""

    metrics: Sequence[Metric]
    limits: Limits

    assertion: ClassVar[str] = "assert_not_worse"
    of_change: ClassVar[bool] = True
    """False for a limit on the cleaned side alone."""

    @property
    def rules_out_harm(self) -> bool:
        """False if it asks for a gain, or for a limit that a gap may lie just under."""
        return self.of_change

    @property
    def arguments(self) -> dict[str, float]:
        return self.limits.arguments

    def pending(self, evidence: Evidence) -> list[Pending]:
        """List the findings to be judged, each with the harm that it must rule out."""
        return [
            each
            for metric in self.metrics
            for each in with_bounds(self._asked, evidence, metric, self.limits)
        ]

    def looser_bounds(self, evidence: Evidence) -> list[LooserBound]:
        return looser_bounds(evidence, self.metrics, self.limits)

    def _asked(self, evidence: Evidence, metric: Metric) -> list[Pending]:
        if metric.is_overall:
            return [evidence.losses(metric, evidence.everyone)]
        return evidence.gap_changes(metric)

    def passes(self, finding: Finding) -> bool:
        return finding.verdict not in (WORSE, INCONCLUSIVE)

    def room_of(self, finding: Finding) -> float:
        """Measure how far a finding's bound lies above the worsening that is acceptable."""
        acceptable = self.limits.tolerance if self.of_change else 0
        return max((finding.rule_out or self.limits.rule_out) - acceptable, 1e-9)

    def shows_no_real_harm(self, finding: Finding) -> bool:
        """Tell whether a finding's bound is ruled out, though a smaller harm may be real."""
        if finding.verdict == UNCHANGED:
            return True
        if finding.reasons or finding.high is None or finding.rule_out is None:
            return False
        return finding.high < finding.rule_out

    def presented(self, finding: Finding) -> Finding:
        """Put a judged finding into the terms of this assertion."""
        return finding

    def needs_labels(self, finding: Finding) -> bool:
        return any(need_labels(m.rates) for m in self.metrics if m.name == finding.metric)

    def judge(self, evidence: Evidence, alpha: float | None = None) -> list[Finding]:
        """Give every finding its interval and verdict, on this evidence alone."""
        self.require_meaning(evidence)
        pending = self.pending(evidence)
        findings = [finding for each in pending for finding in each.findings]
        alpha = alpha or evidence.alpha
        judgements = evidence.judgements(pending, self.limits, alpha, self.of_change)
        findings = [
            self._decided(*each, evidence) for each in zip(findings, judgements, strict=True)
        ]
        places = {each.pair: place for place, each in enumerate(findings)}
        for _, finding, size in new_gaps(pending, evidence, self.limits, alpha):
            place = places[finding.pair]
            if findings[place].verdict not in (WORSE, size.verdict):
                findings[place] = self._decided(finding, size, evidence)
        if not self.of_change:
            return findings
        floors = [floor for each in pending for floor in each.floors]
        return [too_small(*each, alpha) for each in zip(findings, floors, strict=True)]

    def _decided(self, finding: Finding, judgement: Judgement, evidence: Evidence) -> Finding:
        if self.of_change and evidence.is_unchanged:
            settled = finding.having(verdict=UNCHANGED, reasons=())
            return settled.having(worsening=0.0, low=0.0, high=0.0, p_value=1.0)
        finding = with_judgement(finding, judgement)
        doubts = [doubt for doubt in evidence.doubts if self.of_change or doubt.side == 1]
        if evidence.trusts_selections and not self.needs_labels(finding):
            doubts = [doubt for doubt in doubts if doubt.kind == "inverted"]
        if doubts:
            verdict = WORSE if finding.verdict == WORSE else INCONCLUSIVE
            return finding.having(verdict=verdict, reasons=(degenerate(doubts[-1]),))
        if finding.reasons and finding.verdict != WORSE:
            return finding.having(verdict=INCONCLUSIVE)
        if finding.verdict != INCONCLUSIVE:
            return finding
        return finding.having(
            rows_needed=rows_needed(judgement.growth, len(evidence.outcomes.scored)),
            supported_limit=self.limits.tolerance + judgement.high - judgement.low,
        )

    def require_meaning(self, evidence: Evidence) -> None:
        """Refuse a metric of the other task, and one that needs labels where there are none."""
        valid = [each for each in METRICS.values() if each.task == evidence.task]
        for metric in self.metrics:
            if metric.task != evidence.task:
                raise UsageError(
                    f"{metric.name} has no meaning for {evidence.task.name}. "
                    f"Choose from {listing(each.name for each in valid)}."
                )
            if need_labels(metric.rates) and not len(evidence.labelled.row):
                names = listing(each.name for each in valid if not need_labels(each.rates))
                raise UsageError(
                    f"{metric.name} needs labels, and these rows have none. Without labels, check "
                    f"{names}."
                )


@dataclass(frozen=True)
class ImprovementGate(Gate):
    attribute: str | None = None
    """The only one whose gaps are judged."""

    assertion = "assert_improves"
    rules_out_harm = False

    def pending(self, evidence: Evidence) -> list[Pending]:
        pending = [each for each in super().pending(evidence) if not each.findings[0].is_together]
        if self.attribute is None:
            return pending
        return [each for each in pending if each.findings[0].attribute in (None, self.attribute)]

    def passes(self, finding: Finding) -> bool:
        return finding.verdict == BETTER

    shows_no_real_harm = passes


class GroupLossGate(Gate):
    """Passes if no group's own rate worsens. Each of its metrics has one rate."""

    assertion = "assert_no_group_worse"

    def looser_bounds(self, evidence: Evidence) -> list[LooserBound]:
        return looser_bounds(evidence, self.metrics, self.limits, of_gaps=False)

    def _asked(self, evidence: Evidence, metric: Metric) -> list[Pending]:
        return evidence.group_losses(metric)


@dataclass(frozen=True)
class GapLimitGate(Gate):
    limit: float

    assertion = "assert_gap_below"
    of_change = False

    @classmethod
    def of(cls, metric: str | Rate, limit: float) -> "GapLimitGate":
        bound = cls._bound(limit)
        return cls([fairness_metric_named(metric)], Limits(bound, bound), limit)

    @staticmethod
    def _bound(limit: float) -> float:
        return limit

    @property
    def arguments(self) -> dict[str, float]:
        return {"limit": self.limit}

    def _asked(self, evidence: Evidence, metric: Metric) -> list[Pending]:
        return evidence.gaps(metric, intervals.gap_size)

    def presented(self, finding: Finding) -> Finding:
        verdicts = {WORSE: "beyond limit", INCONCLUSIVE: INCONCLUSIVE}
        verdict = verdicts.get(finding.verdict, "within limit")
        return replace(finding, verdict=verdict, worsening=None, supported_limit=None)


class RatioLimitGate(GapLimitGate):
    """Judges one minus the ratio, so that larger is worse here too."""

    assertion = "assert_ratio_above"

    @staticmethod
    def _bound(limit: float) -> float:
        return 1 - limit

    def _asked(self, evidence: Evidence, metric: Metric) -> list[Pending]:
        for attribute in () if metric.task.has_outcomes else evidence.attributes:
            if (
                BIAS in metric.rates
                or (evidence.estimates(attribute, metric.rates).values < 0).any()
            ):
                raise UsageError(
                    f"A ratio has no meaning for {metric.name}, whose means can be below zero. "
                    "Use assert_gap_below."
                )
        return evidence.gaps(metric, intervals.ratio_shortfall, as_ratio=True)

    def presented(self, finding: Finding) -> Finding:
        assert finding.low is not None
        assert finding.high is not None
        ratios = replace(finding, low=max(1 - finding.high, 0), high=1 - finding.low)
        return replace(super().presented(ratios), size_high=finding.high)


def limits_of(
    tolerance: float, rule_out: float | None, units: Units, rule_out_people: float | None = None
) -> Limits:
    """Read an assertion's limits on a change."""
    require_limits(rule_out_people=rule_out_people)
    if units.scale is None:
        if rule_out_people is None:
            rule_out_people = USUAL_PEOPLE if rule_out is None else 0
        return replace(Limits.of(tolerance, rule_out), rule_out_people=float(rule_out_people))
    if rule_out_people:
        raise UsageError(
            "rule_out_people counts people whose decision changes, which has no meaning for "
            "amounts. Set rule_out=, or merge the small groups."
        )
    require_limits(tolerance, rule_out)
    allowed = read_limit("tolerance", tolerance, units, zero=True)
    if rule_out is None:
        return Limits(allowed, allowed + Limits.of(0, None).rule_out)
    return Limits(allowed, read_limit("rule_out", rule_out, units))


def with_judgement(finding: Finding, judgement: Judgement) -> Finding:
    return finding.having(
        worsening=judgement.estimate,
        low=judgement.low,
        high=judgement.high,
        p_value=judgement.p_value,
        verdict=judgement.verdict,
    )

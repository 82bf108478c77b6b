"""Calibration curves, gaps over thresholds, and adjusted gaps beside raw ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...report.records.findings import Finding
from ...report.records.scores import (
    AdjustedGap,
    CalibrationCurve,
    CalibrationPoint,
    GapAtThreshold,
    ThresholdCurve,
)
from ...stats import intervals
from ...stats.adjusted import Adjusted
from ...stats.metrics import Metric
from ...stats.scores import calibration_curve
from ...stats.verdicts import critical_value
from ..judging.evidence import Evidence
from ..scopes.evidence import ScopedEvidence

_PAIR = np.array([0]), np.array([1])


def describe_calibration(evidence: Evidence, both_sides: bool) -> Iterator[CalibrationCurve]:
    """Draw up the curve of each group that has enough people for one."""
    labelled = evidence.labelled
    for attribute in evidence.attributes:
        codes = attribute.codes[labelled.row]
        for code, group in enumerate(attribute.groups):
            own = labelled.among(codes == code)
            baseline, cleaned = (
                [CalibrationPoint(**point._asdict()) for point in calibration_curve(own, side)]
                if side or both_sides
                else []
                for side in (0, 1)
            )
            if cleaned:
                yield CalibrationCurve(
                    attribute=attribute.name, group=group, baseline=baseline, cleaned=cleaned
                )


def describe_thresholds(findings: Sequence[Finding]) -> ThresholdCurve | None:
    """Follow the gravest finding that depends on the threshold over all of them."""
    at_thresholds = [each for each in findings if each.threshold is not None]
    if not at_thresholds:
        return None
    leader = next((each for each in at_thresholds if not each.opinion), at_thresholds[0])
    points = [
        GapAtThreshold(
            threshold=each.threshold,
            baseline=each.baseline,
            cleaned=each.cleaned,
            low=each.low,
            high=each.high,
            verdict=each.verdict,
        )
        for each in at_thresholds
        if each.subject == leader.subject and each.threshold is not None
    ]
    return ThresholdCurve(
        rate=leader.rate,
        attribute=leader.attribute,
        group=leader.group,
        reference=leader.reference,
        points=sorted(points, key=lambda each: each.threshold),
    )


def describe_adjusted(
    evidence: Evidence,
    metric: Metric,
    measure: Adjusted,
    alpha: float,
    threshold: float | None,
    of_change: bool,
) -> Iterator[AdjustedGap]:
    """Set the adjusted gap of each pair beside its raw one, unless a group is too small to show."""
    scoped = evidence
    if not isinstance(scoped, ScopedEvidence) or scoped.adjusted is None:
        scoped = ScopedEvidence.of(evidence, adjusted=measure)
    yield from _adjusted_gaps(evidence, scoped, metric, alpha, threshold)
    if of_change:
        yield from _adjusted_gaps(evidence.together, scoped.together, metric, alpha, threshold)


def _adjusted_gaps(
    evidence: Evidence, scoped: Evidence, metric: Metric, alpha: float, threshold: float | None
) -> Iterator[AdjustedGap]:
    assert isinstance(scoped, ScopedEvidence)
    assert scoped.adjusted is not None
    for attribute in evidence.attributes:
        levels = evidence.estimates(attribute, metric.rates).values
        for pair in zip(*attribute.pairs(evidence.judged[attribute.name]), strict=True):
            raw = levels[:, pair]
            if np.isnan(raw).any():
                continue
            between = scoped.between(attribute, *pair)
            estimates = between.estimates(between.attributes[0], (scoped.adjusted,))
            adjusted = estimates.values
            (low,), (high,) = intervals.gap_size(estimates, *_PAIR)(
                np.array([critical_value(alpha)])
            )
            rows, kept = between.counterparts
            yield AdjustedGap(
                attribute=attribute.name,
                group=attribute.groups[pair[1]],
                reference=attribute.groups[pair[0]],
                rate=metric.rates[0].name,
                threshold=threshold,
                raw_baseline=raw[0, 0] - raw[0, 1],
                raw=raw[1, 0] - raw[1, 1],
                raw_ratio=_ratio(*raw[1]),
                adjusted_baseline=adjusted[0, 0] - adjusted[0, 1],
                adjusted=adjusted[1, 0] - adjusted[1, 1],
                adjusted_ratio=_ratio(*adjusted[1]),
                low=low,
                high=high,
                rows=rows.sum(),
                left_out=rows.sum() - kept.sum(),
                group_rows=rows[1],
                group_left_out=rows[1] - kept[1],
            )


def _ratio(first: float, second: float) -> float | None:
    lower, higher = sorted([first, second])
    return lower / higher if lower >= 0 and higher > 0 else None

"""The plots of scores: calibration by group, a gap over the thresholds, and adjusted gaps."""

from collections.abc import Iterator, Sequence
from itertools import cycle, groupby
from typing import Any

from ..records.checks import AssessmentCheck, ComparisonCheck
from ..records.scores import CalibrationCurve, ThresholdCurve
from ..wording import scores
from ..wording.units import Units
from ..wording.words import confidence, percent, points, size
from . import plots
from .plots import Bars, Chart

_MOST_CURVES = 6
_MOST_GAPS = 12
_MARKERS = "os^Dv*"


def charts(check: AssessmentCheck) -> Iterator[Chart]:
    for attribute, curves in groupby(check.calibration, lambda each: each.attribute):
        yield _calibration(check, attribute, list(curves))
    if check.by_threshold and len(check.thresholds) > 1:
        yield _over_thresholds(check, check.by_threshold)
    if check.adjusted_gaps:
        yield _adjusted(check)


def _calibration(check: AssessmentCheck, attribute: str, curves: list[CalibrationCurve]) -> Chart:
    leader = check.findings[0]
    curves.sort(key=lambda each: each.group not in (leader.group, leader.reference))
    shown = curves[:_MOST_CURVES]
    with plots.canvas(3, left=0.7, legend_rows=(len(shown) + 2) // 3) as axes:
        axes.axline((0, 0), slope=1, color=plots.INK, lw=0.8)
        for number, (curve, marker) in enumerate(zip(shown, cycle(_MARKERS))):
            style = {"color": f"C{number}", "marker": marker, "markersize": 5}
            before, after = (
                ([100 * each.score for each in side], [100 * each.outcome for each in side])
                for side in (curve.baseline, curve.cleaned)
            )
            axes.plot(*before, ls=":", markerfacecolor="white", **style)
            axes.plot(*after, label=plots.legend_label(curve.group), **style)
        axes.set(xlabel="mean score, in %", ylabel="favorable outcomes, in %")
        svg = plots.as_svg(axes)
    caption = "Each point is people with similar scores. Above the line, scores underrate them."
    if isinstance(check, ComparisonCheck):
        caption += f" Dotted lines are of {check.baseline}."
    if len(curves) > len(shown):
        caption += f" {len(shown)} of {len(curves)} groups are shown."
    alt = "; ".join(
        f"{curve.group}, "
        + ", ".join(f"{percent(each.outcome)} at {percent(each.score)}" for each in curve.cleaned)
        for curve in shown
    )
    return Chart(f"Calibration by {attribute}", caption, alt, svg)


def _over_thresholds(check: AssessmentCheck, curve: ThresholdCurve) -> Chart:
    is_limit = "limit" in check.limits
    sides = check.sides if isinstance(check, ComparisonCheck) else ["", ""]
    at = [each.threshold for each in curve.points]
    before = _hundredfold([each.baseline for each in curve.points], is_limit)
    after = _hundredfold([each.cleaned for each in curve.points], is_limit)
    caption = "Squares fail, hollow diamonds are inconclusive, and circles pass."
    with plots.canvas(2.4, left=0.7) as axes:
        if isinstance(check, ComparisonCheck):
            axes.plot(at, before, ":", color=plots.INK, label=plots.legend_label(sides[0]))
        axes.plot(at, after, color=plots.INK, lw=1, label=plots.legend_label(sides[1]))
        for each, value in zip(curve.points, after, strict=True):
            axes.plot(each.threshold, value, **plots.mark_of(each.verdict))
        if is_limit:
            _draw_limit(axes, curve, check.limits["limit"])
            caption += f" Each upright line is a {confidence(check.settings['alpha'])}."
        unit = (
            "in points" if curve.reference and check.assertion != "assert_ratio_above" else "in %"
        )
        axes.set(xlabel="threshold", ylabel=unit)
        svg = plots.as_svg(axes)
    alt = "; ".join(
        f"{points(each.cleaned)} at {each.threshold:g}, {each.verdict}" for each in curve.points
    )
    return Chart(f"The {scores.subject_of(curve, check)}, by threshold", caption, alt, svg)


def _draw_limit(axes: Any, curve: ThresholdCurve, limit: float) -> None:
    axes.axhline(100 * limit, color=plots.INK, lw=1, ls="--", label=f"limit {points(limit)}")
    for each in curve.points:
        ends = _hundredfold([each.low, each.high])
        axes.plot([each.threshold] * 2, ends, color=plots.mark_of(each.verdict)["color"])


def _hundredfold(shares: Sequence[float | None], as_size: bool = False) -> list[float]:
    shown = [size(each) if as_size else each for each in shares]
    return [float("nan") if each is None else 100 * each for each in shown]


def _adjusted(check: AssessmentCheck) -> Chart:
    units = Units.of(check)
    gaps = scores.leading_gaps(check)
    rows = [
        Bars(
            scores.pair_of(each),
            [units.plotted(each.raw), units.plotted(each.adjusted)],
            [units.number(each.raw), units.number(each.adjusted)],
        )
        for each in gaps[:_MOST_GAPS]
    ]
    caption = "Right of 0, the group's figure is below that of the group it is set against."
    if len(gaps) > len(rows):
        caption += f" The first {len(rows)} of {len(gaps):,} are shown."
    alt = "; ".join(f"{row.label}, raw {row.texts[0]}, adjusted {row.texts[1]}" for row in rows)
    svg = plots.bars(rows, ["raw", "adjusted"], f"{gaps[0].rate} gap, in {units.name}")
    return Chart("Adjusted gaps beside the raw ones", caption, alt, svg)

"""Choose the plots of a check, and what they show."""

from collections.abc import Iterator, Sequence

from ..records.audits import AuditCheck
from ..records.checks import AssessmentCheck, Check, ComparisonCheck, ExplanationSummary, SweepCheck
from ..records.conversion import findings_of
from ..records.findings import Finding
from ..wording import changes
from ..wording.comparison import is_behind
from ..wording.units import Units
from ..wording.words import confidence, percent, size, spaced, whole
from . import nightly_charts, plots, score_charts
from .plots import Bars, Chart, Estimate, Line

_MOST_ROWS = 12
_GRAVEST = 3
_MOST_CANDIDATES = 48
_WORSENING = "worsening, in {} (left of 0 is better)"
_OF_ROWS = "% of the group's rows"


def charts(check: Check) -> Iterator[Chart]:
    if isinstance(check, SweepCheck):
        yield from _candidates(check)
    yield from nightly_charts.charts(check)
    if findings_of(check):
        yield from _forests(check)
    if isinstance(check, AuditCheck) and check.groups:
        rows = [_share(each.attribute, each.group, each.rate) for each in check.groups]
        yield _bars(f"Rows {check.verb}, by group", rows, _OF_ROWS)
    if isinstance(check, AssessmentCheck):
        yield from _rates(check)
        yield from _impact_ratios(check)
        yield from score_charts.charts(check)
    if isinstance(check, ComparisonCheck):
        for kind, share in changes.shares(check.changes).items():
            if rows := [_share(each.attribute, each.group, each.share) for each in share.groups]:
                yield _bars(f"Rows {kind}, by group", rows, _OF_ROWS)
        if check.accepted_risks or not check.passed:
            yield from _explanation(check.explanation)


def _share(attribute: str, group: str, share: float | None) -> Bars:
    return Bars(f"{attribute}: {group}", [share], [percent(share)])


def _bars(title: str, rows: Sequence[Bars], axis: str, series: Sequence[str] = ("",)) -> Chart:
    shown = rows[:_MOST_ROWS]
    alt = "; ".join(f"{row.label} {' and '.join(row.texts)}" for row in shown)
    return Chart(title, _left_out(len(rows)), alt, plots.bars(shown, series, axis))


def _left_out(count: int, most: int = _MOST_ROWS) -> str:
    return f"The first {most} of {count:,} are shown." if count > most else ""


def _forests(check: Check) -> Iterator[Chart]:
    """Plot the gravest findings apart from the next, as only the first plot is printed."""
    findings = findings_of(check)
    rows = [_estimate(check, finding) for finding in findings[:_MOST_ROWS]]
    units = Units.of_harm(check)
    lines = _lines(check.limits, units)
    axis = _WORSENING.format(units.name)
    rule = "left of the dashed line, and not clearly right of the solid one"
    if check.assertion == "assert_ratio_above":
        axis = "lowest rate as % of the highest"
        rule = "right of the limit"
    elif check.assertion == "assert_gap_below":
        axis = f"size of the gap, in {units.name}"
        rule = "left of the limit"
    elif check.assertion == "assert_improves":
        rule = "clearly left of the line"
        lines = [Line("no change", [0])]
    elif isinstance(check, AuditCheck) and check.baseline:
        axis = "growth of the difference, in points"
    elif isinstance(check, AuditCheck):
        axis = "difference between the groups, in points"
        rule = "between the dashed lines, and not clearly outside the solid ones"
        lines = _lines(check.limits, units, both_sides=True)
    if any(map(_has_own_bound, findings[:_MOST_ROWS])):
        rule += ". A small group's own bound replaces the dashed line"
    total = len(findings) + sum(check.findings_left_out.values())
    caption = f"Each line is a {confidence(check.settings['alpha'])}."
    if lines:
        caption += f" To pass, it must lie {rule}."
    parts = {
        "Intervals against the limits": rows[:_GRAVEST],
        "Further intervals": rows[_GRAVEST:],
    }
    for title, part in parts.items():
        if part:
            shown = f" {len(part)} of {total:,} findings are shown." if total > len(part) else ""
            svg = plots.forest(_plotted(part, units), lines, axis)
            yield Chart(title, caption + shown, _spoken(part, units), svg)


def _plotted(rows: Sequence[Estimate], units: Units) -> list[Estimate]:
    return [
        Estimate(row.label, row.verdict, *map(units.plotted, (row.value, row.low, row.high)))
        for row in rows
    ]


def _spoken(rows: Sequence[Estimate], units: Units) -> str:
    number = units.number
    return "; ".join(
        f"{row.label}, {number(row.value)} ({number(row.low)} to {number(row.high)})"
        for row in rows
    )


def _lines(limits: dict[str, float], units: Units, both_sides: bool = False) -> list[Line]:
    lines = []
    for name in "limit", "tolerance", "rule_out":
        if (at := limits.get(name)) is None:
            continue
        place = units.plotted(at) or 0
        if both_sides:
            lines.append(Line(f"{spaced(name)} ±{units.number(at)}", [place, -place]))
        else:
            lines.append(Line(f"{spaced(name)} {units.number(at)}", [place]))
    return lines


def _has_own_bound(finding: Finding) -> bool:
    return finding.people is not None


def _estimate(check: Check, finding: Finding) -> Estimate:
    if isinstance(check, AuditCheck):
        parts = [finding.attribute, finding.column]
        value = finding.worsening if check.baseline else finding.cleaned
    else:
        parts = [spaced(finding.metric), finding.attribute]
        value = size(finding.cleaned) if "limit" in check.limits else finding.worsening
    label = ", ".join(filter(None, parts))
    if who := " against ".join(filter(None, [finding.group, finding.reference])):
        label += f" ({who})"
    if finding.threshold is not None:
        label += f" at {finding.threshold:g}"
    if finding.opinion:
        label += f", {finding.opinion}"
    if _has_own_bound(finding):
        label += f", own bound {Units.of(check).number(finding.rule_out)}"
    verdict = finding.verdict.capitalize()
    if finding.accepted:
        verdict += ", accepted"
    return Estimate(f"{verdict}: {label}", finding.verdict, value, finding.low, finding.high)


def _rates(check: AssessmentCheck) -> Iterator[Chart]:
    leading = check.findings[:1]
    tables = sorted(check.rates, key=lambda t: not any(is_behind(t, each) for each in leading))
    units = Units(check.scale)
    title = "Rates by group" if check.scale is None else "Means by group"
    series = [""]
    if isinstance(check, ComparisonCheck):
        title += ", before and after"
        series = check.sides
    rows = []
    for table in tables:
        for each in table.groups:
            group = ": ".join(filter(None, [table.attribute, each.group]))
            label = ", ".join(filter(None, [table.rate, group, table.opinion]))
            values = [each.baseline, each.cleaned][-len(series) :]
            rows.append(Bars(label, [*map(units.plotted, values)], [*map(units.level, values)]))
    if rows:
        yield _bars(
            title, rows, "rate, in %" if check.scale is None else f"in {units.name}", series
        )


def _impact_ratios(check: AssessmentCheck) -> Iterator[Chart]:
    rows = [
        Bars(f"{each.attribute}: {each.group}", [each.impact_ratio], [percent(each.impact_ratio)])
        for each in check.impact_ratios
        if each.impact_ratio is not None
    ]
    if rows:
        yield _bars("Impact ratios", rows, "selection rate as % of the highest")


def _candidates(check: SweepCheck) -> Iterator[Chart]:
    units = Units(check.scale)
    lines = _lines(check.limits, units)
    rows = []
    for number, each in enumerate(check.candidates, 1):
        label = f"{number}. {each.cleaning}, {each.model}: {each.verdict}"
        if each.chosen:
            label += ", chosen"
        rows.append(Estimate(label, each.verdict, each.worsening, each.low, each.high))
    gains = [each.accuracy_change for each in check.candidates]
    gain = "change of accuracy"
    if check.scale is not None:
        gains = [each.mae_change and -each.mae_change for each in check.candidates]
        gain = "fall of the mean absolute error"
    yield Chart(
        "Fairness against accuracy",
        "Lower is fairer, and right is more accurate. Squares are worse, hollow diamonds are "
        "inconclusive, and circles pass. The numbers are those of the next plot.",
        "; ".join(
            f"{r.label}, {gain} {units.number(x, '+')}" for r, x in zip(rows, gains, strict=True)
        ),
        plots.scatter([*map(units.plotted, gains)], _plotted(rows, units), lines, gain, units.name),
    )
    shown = rows[:_MOST_CANDIDATES]
    yield Chart(
        "Each candidate's gravest finding",
        "An interval's right end allows for choosing among many. "
        + _left_out(len(rows), _MOST_CANDIDATES),
        _spoken(shown, units),
        plots.forest(_plotted(shown, units), lines, _WORSENING.format(units.name)),
    )


def _explanation(explanation: ExplanationSummary) -> Iterator[Chart]:
    units = Units(explanation.scale)
    parts = {
        "Worsening due to each column": [(c.column, c.effect) for c in explanation.columns],
        "Worsening when only some rows are cleaned": [
            (each.stage, each.worsening) for each in explanation.stages
        ],
    }
    for title, figures in parts.items():
        if rows := [Bars(name, [units.plotted(v)], [units.number(v, "+")]) for name, v in figures]:
            yield _bars(title, rows, f"worsening, in {units.name}")
    rows = [
        Bars(
            f"{each.attribute}: {each.group}",
            [each.gained / 100, each.lost / 100],  # which plots multiply by 100
            [whole(each.gained), whole(each.lost)],
        )
        for each in explanation.decisions
        if each.lost or each.gained
    ]
    if rows:
        yield _bars("Who gains or loses a favorable decision", rows, "people", ["gained", "lost"])

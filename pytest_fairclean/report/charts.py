"""Which plots a check gets, and what they show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import plots
from .plots import Bars, Estimate, Line
from .record import Record
from .words import percent, points, spaced

_MOST_ROWS = 12


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    alt: str
    svg: str


def charts(check: Record) -> Iterator[Chart]:
    if check.get("candidates"):
        yield _candidates(check)
    elif check.get("findings"):
        yield _forest(check)
    if check.get("rates"):
        yield _rates(check)
    if check.get("groups"):
        rows = [_share(each, each["rate"]) for each in check["groups"]]
        yield _bars(f"Rows {check['verb']}, by group", rows, "% of the group's rows")
    for kind in "changed", "dropped", "relabelled":
        if groups := check.get("changes", {}).get(kind, {}).get("groups"):
            rows = [_share(each, each["share"]) for each in groups]
            yield _bars(f"Rows {kind}, by group", rows, "% of the group's rows")
    yield from _explanation(check.get("explanation") or {})


def _share(group: Record, share: float | None) -> Bars:
    return Bars(f"{group['attribute']}: {group['group']}", [share], [percent(share)])


def _bars(title: str, rows: Sequence[Bars], axis: str, series: Sequence[str] = ("",)) -> Chart:
    shown = rows[:_MOST_ROWS]
    alt = "; ".join(f"{row.label} {' and '.join(row.texts)}" for row in shown)
    return Chart(title, _left_out(len(rows)), alt, plots.bars(shown, series, axis))


def _left_out(count: int) -> str:
    shown = f"The first {_MOST_ROWS} of {count:,} are shown; the JSON report has them all."
    return shown if count > _MOST_ROWS else ""


def _forest(check: Record) -> Chart:
    limits, assertion = check["limits"], check["assertion"]
    rows = [_estimate(check, finding) for finding in check["findings"][:_MOST_ROWS]]
    if assertion == "assert_ratio_above":
        axis, rule = "lowest rate as % of the highest", "right of the limit"
    elif assertion == "assert_gap_below":
        axis, rule = "gap after cleaning, in points", "left of the limit"
    elif check["kind"] == "audit":
        axis, rule = "difference between the groups, in points", "between the dashed lines"
    else:
        axis = "worsening, in points (left of 0 is better)"
        rule = "left of the solid line" if assertion == "assert_improves" else _UNDER_RULE_OUT
    if check["kind"] == "audit":
        rule += ", and reach the tolerance"
    caption = (
        f"Each bar is a {100 * (1 - check['settings']['alpha']):g}% interval. To pass, it must lie "
        f"{rule}. {_left_out(len(check['findings']))}"
    )
    lines = _lines(limits, both_sides=check["kind"] == "audit")
    if assertion == "assert_improves":
        lines = [Line("no change", [0])]
    alt = "; ".join(
        f"{row.label}, {points(row.value)} ({points(row.low)} to {points(row.high)})"
        for row in rows
    )
    return Chart("Intervals against the limits", caption, alt, plots.forest(rows, lines, axis))


_UNDER_RULE_OUT = "left of the dashed line, and not clearly right of the solid one"


def _lines(limits: Record, both_sides: bool = False) -> list[Line]:
    return [
        Line(
            f"{spaced(name)} {'±' * both_sides}{points(limits[name])}",
            [limits[name], -limits[name]][: 1 + both_sides],
        )
        for name in ("limit", "tolerance", "rule_out")
        if name in limits
    ]


def _estimate(check: Record, finding: Record) -> Estimate:
    who = " against ".join(filter(None, [finding["group"], finding["reference"]]))
    if check["kind"] == "audit":
        topic, rates = finding["attribute"], (finding["rate"], finding["reference_rate"])
        value = None if None in rates else rates[0] - rates[1]
    else:
        topic = ", ".join(filter(None, [spaced(finding["metric"]), finding["attribute"]]))
        value = finding["worsening"]
        if "limit" in check["limits"] and finding["cleaned"] is not None:
            value = abs(finding["cleaned"])
    label = f"{topic}{f' ({who})' if who else ''}: {finding['verdict']}"
    return Estimate(label, finding["verdict"], value, finding["low"], finding["high"])


def _rates(check: Record) -> Chart:
    first = check["findings"][0]
    tables = sorted(
        check["rates"],
        key=lambda table: (
            (table["attribute"], table["rate"]) != (first["attribute"], first["rate"])
        ),
    )
    rows = [
        Bars(
            f"{table['rate']}, {': '.join(filter(None, [table['attribute'], each['group']]))}",
            [each["baseline"], each["cleaned"]],
            [percent(each["baseline"]), percent(each["cleaned"])],
        )
        for table in tables
        for each in table["groups"]
    ]
    return _bars("Rates by group, before and after", rows, "rate, in %", ["baseline", "cleaned"])


def _candidates(check: Record) -> Chart:
    found = [
        plots.Point(
            f"{number}{' (chosen)' * each['chosen']}",
            each["accuracy_change"] or 0,
            Estimate(
                f"{number}: {each['cleaning']}, {each['model']}",
                each["verdict"],
                *(each[name] for name in ("worsening", "low", "high")),
            ),
        )
        for number, each in enumerate(check["candidates"], 1)
    ]
    caption = (
        "Each candidate's gravest finding, with its interval. Lower is fairer, and right is more "
        "accurate. Squares are worse, hollow diamonds are inconclusive, and circles pass. "
    ) + "; ".join(point.estimate.label for point in found)
    alt = "; ".join(f"{point.label} is {point.estimate.verdict}" for point in found)
    svg = plots.scatter(
        found, _lines(check["limits"]), "change of accuracy, in points", "worsening, in points"
    )
    return Chart("Fairness against accuracy", caption, alt, svg)


def _explanation(explanation: Record) -> Iterator[Chart]:
    for key, name, size, title in [
        ("columns", "column", "effect", "Why: the part of each column's repair"),
        ("stages", "stage", "worsening", "Why: training rows or decided rows"),
    ]:
        if parts := explanation.get(key):
            rows = [Bars(each[name], [each[size]], [points(each[size], "+")]) for each in parts]
            yield _bars(title, rows, "worsening, in points")
    if decisions := explanation.get("decisions"):
        rows = [
            Bars(
                f"{each['attribute']}: {each['group']}",
                [each["gained"] / 100, each["lost"] / 100],
                [f"{each['gained']:,.0f}", f"{each['lost']:,.0f}"],
            )
            for each in decisions
        ]
        yield _bars("Who gains or loses a favorable decision", rows, "people", ["gained", "lost"])

"""Which plots a check gets, and what they show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import plots
from .plots import Bars, Estimate, Line
from .record import Record
from .words import percent, points, spaced

_MOST_ROWS, _MOST_CANDIDATES = 12, 48
_WORSENING = "worsening, in points (left of 0 is better)"


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    alt: str
    svg: str


def charts(check: Record) -> Iterator[Chart]:
    if check.get("candidates"):
        yield from _candidates(check)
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
    if check.get("explanation") and not check["passed"]:
        yield from _explanation(check["explanation"])


def _share(group: Record, share: float | None) -> Bars:
    return Bars(f"{group['attribute']}: {group['group']}", [share], [percent(share)])


def _bars(title: str, rows: Sequence[Bars], axis: str, series: Sequence[str] = ("",)) -> Chart:
    shown = rows[:_MOST_ROWS]
    alt = "; ".join(f"{row.label} {' and '.join(row.texts)}" for row in shown)
    return Chart(title, _left_out(len(rows)), alt, plots.bars(shown, series, axis))


def _left_out(count: int, most: int = _MOST_ROWS) -> str:
    shown = f"The first {most} of {count:,} are shown; the JSON report has them all."
    return shown if count > most else ""


def _forest(check: Record) -> Chart:
    rows = [_estimate(check, finding) for finding in check["findings"][:_MOST_ROWS]]
    lines = _lines(check["limits"], both_sides=check["kind"] == "audit")
    match check["assertion"]:
        case "assert_ratio_above":
            axis, rule = "lowest rate as % of the highest", "right of the limit"
        case "assert_gap_below":
            axis, rule = "gap after cleaning, in points", "left of the limit"
        case "assert_no_disparity":
            axis = "difference between the groups, in points"
            rule = "between the dashed lines, and not clearly outside the solid ones"
        case "assert_improves":
            axis, rule, lines = _WORSENING, "clearly left of the line", [Line("no change", [0])]
        case _:
            axis = _WORSENING
            rule = "left of the dashed line, and not clearly right of the solid one"
    caption = (
        f"Each line is a {100 * (1 - check['settings']['alpha']):g}% interval. To pass, it must "
        f"lie {rule}. {_left_out(len(check['findings']))}"
    )
    svg = plots.forest(rows, lines, axis)
    return Chart("Intervals against the limits", caption, _spoken(rows), svg)


def _spoken(rows: Sequence[Estimate]) -> str:
    return "; ".join(
        f"{row.label}, {points(row.value)} ({points(row.low)} to {points(row.high)})"
        for row in rows
    )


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


def _candidates(check: Record) -> Iterator[Chart]:
    candidates, lines = check["candidates"], _lines(check["limits"])
    rows = [
        Estimate(
            f"{number}. {each['cleaning']}, {each['model']}: {each['verdict']}"
            + ", chosen" * each["chosen"],
            *(each[name] for name in ("verdict", "worsening", "low", "high")),
        )
        for number, each in enumerate(candidates, 1)
    ]
    changes = [each["accuracy_change"] for each in candidates]
    yield Chart(
        "Fairness against accuracy",
        "Lower is fairer, and right is more accurate. Squares are worse, hollow diamonds are "
        "inconclusive, and circles pass. The numbers are those of the next plot.",
        "; ".join(
            f"{r.label}, accuracy {points(x, '+')}" for r, x in zip(rows, changes, strict=True)
        ),
        plots.scatter(changes, rows, lines, "change of accuracy, in points"),
    )
    shown = rows[:_MOST_CANDIDATES]
    yield Chart(
        "Each candidate's gravest finding",
        "An interval's right end allows for choosing among many. "
        + _left_out(len(rows), _MOST_CANDIDATES),
        _spoken(shown),
        plots.forest(shown, lines, _WORSENING),
    )


def _explanation(explanation: Record) -> Iterator[Chart]:
    for key, name, size, title in [
        ("columns", "column", "effect", "Worsening due to each column"),
        ("stages", "stage", "worsening", "Worsening when only some rows are cleaned"),
    ]:
        if parts := explanation.get(key):
            rows = [Bars(each[name], [each[size]], [points(each[size], "+")]) for each in parts]
            yield _bars(title, rows, "worsening, in points")
    if decisions := [each for each in explanation["decisions"] if each["lost"] or each["gained"]]:
        rows = [
            Bars(
                f"{each['attribute']}: {each['group']}",
                [each["gained"] / 100, each["lost"] / 100],  # which plots multiply by 100
                [f"{each['gained']:,.0f}", f"{each['lost']:,.0f}"],
            )
            for each in decisions
        ]
        yield _bars("Who gains or loses a favorable decision", rows, "people", ["gained", "lost"])

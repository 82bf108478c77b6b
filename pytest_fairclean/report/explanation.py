"""The words for an explanation."""

from .record import Record
from .words import columns, counted, labelled, percent, points, printable, some, spaced

_MAX_ROWS_SHOWN = 12


def hint(check: Record) -> list[str]:
    explanation = check["explanation"]
    was_tried = explanation["finding"] or explanation["notes"]
    if was_tried or check["verdict"] != "worse" or check["settings"].get("protocol") == "paper":
        return []
    return ["to find the columns at fault, run with --fairclean-explain or print .explain(metric)."]


def text(cleaning: str, explanation: Record) -> str:
    finding = explanation["finding"]
    pair = " and ".join(filter(None, [finding["reference"], finding["group"]]))
    headline = (
        f"{cleaning}: {spaced(finding['metric'])}{pair and f' of {pair}'} is {finding['verdict']}, "
        f"with a worsening of {points(finding['worsening'], '+')} points."
    )
    found = tables(explanation, finding["attribute"])
    blocks = [[printable(headline)], *map(columns, found), labelled(details(explanation))]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def tables(explanation: Record, attribute: str | None) -> list[list[list[str]]]:
    undone = [
        [each["column"], points(each["effect"], "+"), *_outcome(each), *_swing(each)]
        for each in explanation["columns"]
    ]
    stages = [[each["stage"], *_outcome(each)] for each in explanation["stages"]]
    found = [
        _decisions(explanation["decisions"], attribute),
        [["undoing", "removes", "leaves", "verdict"], *undone],
        [["cleaning only", "worsening", "verdict"], *stages],
    ]
    return [_shortened(table) for table in found if len(table) > 1]


def _outcome(finding: Record) -> list[str]:
    return [points(finding["worsening"], "+"), finding["verdict"]]


def _swing(undone: Record) -> list[str]:
    if points(undone["shift"]) == points(undone["effect"]):
        return []
    return [f"the gap moves {points(undone['shift'])} points, across zero"]


def _decisions(decisions: list[Record], attribute: str | None) -> list[list[str]]:
    switched = [each for each in decisions if each["lost"] or each["gained"]]
    kinds = ["lost", "wrongly_lost", "gained", "wrongly_gained"]
    rows = [
        [each["group"] if attribute else f"{each['attribute']} {each['group']}"]
        + [f"{each[kind]:,.0f}" for kind in kinds]
        for each in switched
        if attribute in (None, each["attribute"])
    ]
    return [["favorable decisions", *map(spaced, kinds)], *rows]


def _shortened(table: list[list[str]]) -> list[list[str]]:
    if (hidden := len(table) - 1 - _MAX_ROWS_SHOWN) <= 0:
        return table
    return [*table[:-hidden], [f"and {hidden:,} more", *[""] * (len(table[0]) - 1)]]


def details(explanation: Record) -> list[tuple[str, str]]:
    entries = []
    if left := explanation["without_responsible"]:
        names = some(explanation["responsible"], _MAX_ROWS_SHOWN)
        outcome = f"{points(left['worsening'], '+')} points, which is {left['verdict']}"
        entries.append(("cause", f"{names}: undone, the worsening is {outcome}"))
    if top := explanation["training_rows"]:
        who = some(
            f"{each['rows']:,} {each['group']} {'' if each['favorable'] else 'un'}favorable"
            for each in top["groups"]
        )
        entries.append(
            (
                "training",
                f"the {counted(top['rows'], 'row')} that weigh most against the metric: {who}. "
                f"The cleaning changes {percent(top['changed'])} of them, and "
                f"{percent(top['changed_overall'])} of all.",
            )
        )
    return entries + [("note", note) for note in explanation["notes"]]

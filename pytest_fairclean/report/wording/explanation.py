"""Word an explanation."""

from ..records.checks import ComparisonCheck, ExplanationSummary, Remainder, Switches, UndoneColumn
from ..records.conversion import from_plain, plain
from .units import Units
from .words import Detail, Table, counted, page, percent, some, spaced, whole

_MOST_ROWS = 12


def hint(check: ComparisonCheck) -> list[Detail]:
    """Point to the explanation, where a failed check has none and one could be made."""
    was_tried = check.explanation.finding or check.explanation.notes
    if was_tried or check.passed or check.verdict != "worse":
        return []
    changes = check.changes
    if not (check.is_trained or changes.columns) or check.findings[0].opinion:
        return []
    has_changes = changes.columns or changes.added_columns or changes.removed_columns
    if check.differences and not has_changes:
        return []
    step = "to find the columns at fault, run with --fairclean-explain or print .explain(metric)."
    return [("look", step)]


def text(name: str, explanation: ExplanationSummary) -> str:
    """Word the explanation of the system or cleaning called `name`."""
    summary = from_plain(ExplanationSummary, plain(explanation))
    finding = summary.finding
    if finding is None:
        return page(f"{name}: whose decisions change.", tables(summary, None), details(summary))
    topic = spaced(finding.metric)
    if pair := " and ".join(filter(None, [finding.reference, finding.group])):
        topic += f" of {pair} ({finding.attribute})"
    headline = (
        f"{name}: {topic} is {finding.verdict}, "
        f"with a worsening of {Units(summary.scale).amount(finding.worsening, '+')}."
    )
    return page(headline, tables(summary, finding.attribute), details(summary))


def tables(explanation: ExplanationSummary, attribute: str | None) -> list[Table]:
    units = Units(explanation.scale)
    undone = [
        [each.column, units.number(each.effect, "+"), *_outcome(each, units), *_swing(each, units)]
        for each in explanation.columns
    ]
    stages = [[each.stage, *_outcome(each, units)] for each in explanation.stages]
    found = [
        _decisions(explanation.decisions, attribute),
        [["undoing", "removes", "leaves", "verdict"], *undone],
        [["cleaning only", "worsening", "verdict"], *stages],
    ]
    return [_shortened(table) for table in found if len(table) > 1]


def _outcome(remainder: Remainder, units: Units) -> list[str]:
    return [units.number(remainder.worsening, "+"), remainder.verdict]


def _swing(undone: UndoneColumn, units: Units) -> list[str]:
    if units.number(undone.shift) == units.number(undone.effect):
        return []
    return [f"the gap moves {units.amount(undone.shift)}, across zero"]


def _decisions(decisions: list[Switches], attribute: str | None) -> Table:
    shown = [each for each in decisions if attribute in (None, each.attribute)]
    kinds = ["lost", "wrongly_lost", "gained", "wrongly_gained"]
    if all(each.wrongly_lost is None for each in shown):
        kinds = ["lost", "gained"]
    table = [["favorable decisions", *map(spaced, kinds)]]
    for each in shown:
        if each.lost or each.gained:
            name = each.group if attribute else f"{each.attribute}: {each.group}"
            table.append([name, *(whole(getattr(each, kind)) for kind in kinds)])
    return table


def _shortened(table: Table) -> Table:
    if (hidden := len(table) - 1 - _MOST_ROWS) <= 0:
        return table
    return [*table[:-hidden], [f"and {hidden:,} more", *[""] * (len(table[0]) - 1)]]


def details(explanation: ExplanationSummary) -> list[Detail]:
    entries = []
    if left := explanation.without_responsible:
        names = some(explanation.responsible, _MOST_ROWS)
        outcome = f"{Units(explanation.scale).amount(left.worsening, '+')}, which is {left.verdict}"
        entries.append(("cause", f"{names}: undone, the worsening is {outcome}"))
    if top := explanation.training_rows:
        who = some(
            f"{each.rows:,} {each.group} labelled {'' if each.favorable else 'un'}favorable"
            for each in top.groups
        )
        is_gap = explanation.finding and explanation.finding.reference is not None
        effect = "widen the gap" if is_gap else "worsen the score"
        text = f"the {counted(top.rows, 'training row')} that {effect} most: {who}."
        if top.changed_overall:  # rows that it drops are no longer among them
            text += (
                f" The cleaning changes {percent(top.changed)} of them, and "
                f"{percent(top.changed_overall)} of all."
            )
        entries.append(("training", text))
    return entries + [("note", note) for note in explanation.notes]

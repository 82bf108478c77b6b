"""Word what a pass rules out, and what moved all the same."""

from collections.abc import Iterator

from ..records.checks import AssessmentCheck, Check, ComparisonCheck, GroupRate, RateTable
from ..records.findings import Finding
from . import scores
from .units import Units
from .words import Detail, Table, percent, some

_MOST_GROUPS = 12
_MOST_NAMED = 100


def claim(check: Check) -> str:
    """Say how much harm a pass rules out, as in "by 3.0 points or more"."""
    text = f"by {Units.of(check).limit(check.limits['rule_out'])} or more"
    if check.looser_bounds and (people := check.limits.get("rule_out_people")):
        text += f", or in a small group by {people:,.0f} {'person' if people == 1 else 'people'}"
    return text


def worst_at_rule_out(check: AssessmentCheck) -> Finding:
    """Find the highest interval among the findings that are held to the full `rule_out`."""
    return max(check.findings, key=lambda each: (each.people is None, each.high or 0))


def clear_loss(check: Check) -> str:
    """Return a sentence on a group's large loss, which a gap does not show if all share it."""
    is_of_rates = check.assertion == "assert_not_worse" and check.scale is None
    if not (isinstance(check, ComparisonCheck) and check.passed and is_of_rates):
        return ""
    # A small group's rate swings widely, and must not hide what a large group loses.
    clauses = [_largest_loss(check, of_small) for of_small in (False, True)]
    return f" But {', and '.join(filter(None, clauses))}." if any(clauses) else ""


def _largest_loss(check: ComparisonCheck, of_small: bool) -> str:
    losses = [each for each in _moves(check, of_small) if each[0] >= check.limits["rule_out"]]
    if not losses:
        return ""
    _, table, group = max(losses, key=lambda each: each[0])
    verb = "falls" if table.higher_is_better else "rises"
    return (
        f"the {table.rate} of {'the small group ' * of_small}{group.group} ({table.attribute}) "
        f"{verb} from {percent(group.baseline)} to {percent(group.cleaned)}"
    )


def summary(check: Check) -> list[Detail]:
    """List what moved, whose bound is the worst, and who is held to a looser one."""
    if not check.passed or check.verdict == "unchanged":
        return []
    entries = []
    if isinstance(check, ComparisonCheck) and check.findings:
        entries += [("moved", text) for text in (_totals(check), _largest_move(check)) if text]
        entries += [("worst", _worst(check, each)) for each in _worst_findings(check)]
    return [*entries, *_looser_bounds(check)]


def _looser_bounds(check: Check) -> Iterator[Detail]:
    """Name, by attribute, each group with a looser bound and each with none of its own."""
    units = Units.of(check)
    for attribute, rate in dict.fromkeys((b.attribute, b.rate) for b in check.looser_bounds):
        own = [b for b in check.looser_bounds if (b.attribute, b.rate) == (attribute, rate)]
        parts = []
        if bounds := [f"{units.amount(b.rule_out)} for {b.group}" for b in own if b.rule_out]:
            parts.append(f"the bound is {some(bounds, _MOST_NAMED)}")
        if names := [each.group for each in own if each.rule_out is None]:
            parts.append(
                f"too small for a bound, so pooled with everyone else: {some(names, _MOST_NAMED)}"
            )
        yield "looser", f"{rate} by {attribute}: {'; '.join(parts)}"


def tables(check: ComparisonCheck) -> Iterator[Table]:
    """Tabulate, by group, the rows changed, the decisions flipped and the rates."""
    level = Units.of(check).level
    changed = {(each.attribute, each.group): each.share for each in check.changes.changed.groups}
    flipped = {
        (each.attribute, each.group): (each.lost + each.gained) / each.rows
        for each in check.explanation.decisions
        if each.rows
    }
    shares = {"rows changed": changed, "decisions flipped": flipped}
    shares = {title: each for title, each in shares.items() if each}
    for attribute in dict.fromkeys(each.attribute for each in _rates(check)):
        rates = [each for each in _rates(check) if each.attribute == attribute]
        rows = {
            each.group: [percent(s.get((str(attribute), each.group), 0)) for s in shares.values()]
            for each in rates[0].groups[:_MOST_GROUPS]
        }
        for table in rates:
            moves = {
                each.group: f"{level(each.baseline)} -> {level(each.cleaned)}"
                for each in table.groups
            }
            for group, row in rows.items():
                row.append(moves.get(group, "n/a"))
        header = [str(attribute), *shares, *(each.rate for each in rates)]
        yield [header, *([group, *row] for group, row in rows.items())]


def _rates(check: ComparisonCheck) -> list[RateTable]:
    return [each for each in check.rates if each.attribute and each.opinion is None]


def _moves(
    check: ComparisonCheck, of_small: bool = False
) -> Iterator[tuple[float, RateTable, GroupRate]]:
    """Give the loss of each group that is held to the full bound, or else of each small one."""
    small = {(each.attribute, each.rate, each.group) for each in check.looser_bounds}
    for table in _rates(check):
        sign = 1 if table.higher_is_better else -1
        for each in table.groups:
            is_small = (table.attribute, table.rate, each.group) in small
            is_wanted = each.judged and is_small == of_small
            if is_wanted and each.baseline is not None and each.cleaned is not None:
                yield sign * (each.baseline - each.cleaned), table, each


def _totals(check: ComparisonCheck) -> str:
    parts = []
    if share := check.changes.changed.share:
        parts.append(f"{percent(share)} of rows change")
    if share := check.changes.dropped.share:
        parts.append(f"{percent(share)} of rows are dropped")
    decisions = check.explanation.decisions
    if own := [each for each in decisions if each.attribute == decisions[0].attribute]:
        flips = sum(each.lost + each.gained for each in own)
        parts.append(f"{percent(flips / max(sum(each.rows for each in own), 1))} of decisions flip")
    return ", and ".join(parts)


def _largest_move(check: ComparisonCheck) -> str:
    """Give, for all its groups, the rate that moves most."""
    moves = list(_moves(check))
    if not moves:
        return ""
    table = max(moves, key=lambda each: abs(each[0]))[1]
    level = Units.of(check).level
    groups = some(
        f"{each.group} {level(each.baseline)} -> {level(each.cleaned)}"
        for each in table.groups
        if each.cleaned is not None
    )
    return f"{table.rate} by {table.attribute}: {groups}"


def _worst_findings(check: ComparisonCheck) -> Iterator[Finding]:
    if "rule_out" not in check.limits or check.assertion == "assert_improves":
        return
    yield worst_at_rule_out(check)
    if small := [each for each in check.findings if each.people is not None]:
        yield max(small, key=lambda each: (each.high or 0) / (each.rule_out or 1))


def _worst(check: ComparisonCheck, finding: Finding) -> str:
    units = Units.of(check)
    subject = finding.rate
    if finding.reference is not None:
        subject = f"{scores.gap_of(finding)} {scores.pair_in(finding)}"
    elif finding.group is not None:
        subject = f"the {subject} of {finding.group}"
    if finding.attribute is not None:
        subject += f" ({finding.attribute})"
    bound = units.number(finding.rule_out or check.limits["rule_out"])
    return f"{subject}, by up to {units.amount(finding.high, '+')} against a bound of {bound}"

"""Word a check on an audit."""

from functools import partial

from ..records.audits import AuditCheck
from ..records.checks import ViolationSummary
from ..records.findings import Finding
from . import advice, passes, reasons, risks, subgroups
from .words import (
    Detail,
    Table,
    confidence,
    counted,
    led_by,
    p_value,
    percent,
    points,
    size,
    some,
    spaced,
    whole,
)

_MOST_GROUPS = 12
_MOST_VIOLATIONS = 20
_EXTRA_COLUMNS = {
    "wrongly_favorable": whole,
    "wrongly_unfavorable": whole,
    "precision": percent,
    "recall": percent,
}


def headline(check: AuditCheck) -> str:
    if not check.findings:
        return _count_headline(check)
    return _disparity_headline(check, check.findings[0]) + risks.suffix(check)


def _count_headline(check: AuditCheck) -> str:
    if faults := [each for each in check.violations if each.rows is None]:
        named = some(f"{some(each.columns) or 'the table'} ({each.check})" for each in faults)
        return f"{check.data.name} does not meet the schema: {named}."
    if check.verdict == "inconclusive":
        verb = "flags" if check.verb == "flagged" else "changes"
        return f"Cannot count the rows that {check.subject} {verb}: {check.blind}."
    count = (
        f"{check.subject}: {check.flagged:,} of {counted(check.data.rows, 'row')} "
        f"({percent(check.rate)}) are {check.verb}"
    )
    if limit := check.limits.get("max_rate"):
        return f"{count}. The limit is {percent(limit)}."
    return f"{count}."


def _disparity_headline(check: AuditCheck, finding: Finding) -> str:
    figures = _shares(check, finding)
    limit = points(check.limits["rule_out"])
    if finding.verdict == "inconclusive":
        doubt = f"Cannot tell whether {check.subject} falls evenly on {_topic(finding)}"
        harm = "difference"
        if check.baseline:
            doubt = f"Cannot tell whether {check.subject} falls less evenly on {_topic(finding)}"
            harm = "growth"
        too_wide = f"{figures}, and a {harm} of {limit} points is not ruled out"
        return f"{doubt}: {reasons.why(check, finding) or too_wide}."
    if finding.verdict == "disparate":
        verb = "differ more than before" if check.baseline else "differ"
        claim = f"{check.subject}: the groups of {finding.attribute} {verb}"
        return led_by(finding.opinion, f"{claim}. {figures}.")
    claim = "no growth of the disparity" if check.baseline else "no disparity"
    reach = f"{limit} points" + (", small groups taken together" if check.looser_bounds else "")
    return f"{check.subject}: {claim} by {finding.attribute} reaches {reach}. {figures}."


def _topic(finding: Finding) -> str:
    column = finding.column and f"in the column {finding.column}"
    return " ".join(filter(None, [finding.attribute, column, finding.opinion]))


def _shares(check: AuditCheck, finding: Finding) -> str:
    where = f" in {finding.column}" if finding.column else ""
    text = (
        f"{percent(finding.group_rate)} of rows are {check.verb}{where} where {finding.attribute} "
        f"is {finding.group}, against {percent(finding.reference_rate)} where it is "
        f"{finding.reference}"
    )
    if check.baseline:
        now = size(finding.cleaned)
        earlier = size(finding.baseline)
        text += f": {points(now)} points apart, from {points(earlier)} in {check.baseline}"
    return f"{text}, the other way" if finding.is_new_gap else text


def _figures(check: AuditCheck, finding: Finding) -> str:
    return f"{_shares(check, finding)} ({_interval(check, finding)})"


def _interval(check: AuditCheck, finding: Finding) -> str:
    ends = f"{points(finding.low, '+')} to {points(finding.high, '+')}"
    text = f"{confidence(check.settings['alpha'])} {ends}"
    if finding.p_value is None:
        return text
    test = "" if check.baseline else "G-test "
    return f"{text}, {test}{p_value(finding.p_value)}"


def violation_table(violations: list[ViolationSummary]) -> Table:
    table = [["check", "rows"]]
    for each in violations[:_MOST_VIOLATIONS]:
        row = [f"{some(each.columns, 3) or 'table'}: {each.check}"]
        if each.rows is None:
            table.append([*row, "all"])
            continue
        row.append(whole(each.rows))
        if each.first_rows:
            more = ", ..." if each.rows > len(each.first_rows) else ""
            row.append(f"at {', '.join(map(str, each.first_rows))}{more}")
        table.append(row)
    return table


def tables(check: AuditCheck) -> list[Table]:
    found = [_group_table(check, finding) for finding in check.findings[:1]]
    if check.violations:
        found.append(violation_table(check.violations))
    detectors = [
        [each.detector, whole(each.flagged), percent(each.rate)] for each in check.detectors
    ]
    found.append([["detector", "rows", "share"], *detectors])
    rules = [[each.rule, whole(each.cells)] for each in check.rules[:_MOST_VIOLATIONS]]
    found.append([["rule", "cells that break it"], *rules])
    return [table for table in found if len(table) > 1]


def _group_table(check: AuditCheck, finding: Finding) -> Table:
    """Tabulate the groups behind a finding, with their difference under its pair."""
    # The counts by group are of whole rows, and of each group by itself.
    if finding.column or finding.opinion or finding.is_together:
        table = [
            [_topic(finding), "share"],
            [str(finding.reference), percent(finding.reference_rate)],
            [str(finding.group), percent(finding.group_rate)],
        ]
    else:
        table = _counts(check, finding)
    if finding.low is None:
        return table
    figures = {"difference": points(finding.cleaned, "+")}
    if check.baseline:
        figures[f"in {check.baseline}"] = points(finding.baseline, "+")
        figures["growth"] = points(finding.worsening, "+")
    place = 1 if len(table[0]) == 2 else 3
    rows = []
    for name, figure in figures.items():
        row = [name, *[""] * (len(table[0]) - 1)]
        row[place] = figure
        rows.append(row)
    rows[-1].append(_interval(check, finding))
    return [*table[:3], *rows, *table[3:]]


def _counts(check: AuditCheck, finding: Finding) -> Table:
    groups = [each for each in check.groups if each.attribute == finding.attribute]
    groups.sort(key=lambda each: each.group not in (finding.reference, finding.group))
    extras = {
        name: show
        for name, show in _EXTRA_COLUMNS.items()
        if any(getattr(each, name) is not None for each in groups)
    }
    table = [[str(finding.attribute), "rows", check.verb, "share", *map(spaced, extras)]]
    for each in groups[:_MOST_GROUPS]:
        row = [each.group, whole(each.rows), whole(each.flagged), percent(each.rate)]
        row += [show(getattr(each, name)) for name, show in extras.items()]
        table.append(row if each.judged else [*row, "set aside"])
    return table


def details(check: AuditCheck) -> list[Detail]:
    entries = [*passes.summary(check), *risks.details(check)]
    entries += advice.why(check, check.findings)
    entries += advice.other_failures(check, check.findings, _topic, partial(_figures, check))
    if check.columns and not check.violations:
        listed = some(f"{each.column} ({percent(each.share)})" for each in check.columns)
        entries.append(("columns", listed))
    entries += subgroups.worst(check)
    entries += advice.notes(check, check.findings)
    if check.flagged and not check.passed:
        look = (
            "see the rows in .flags, their cells in .cells, and .table(by_column=True) for columns."
        )
        entries.append(("look", look))
    return entries + advice.next_steps(check, check.findings, remedy=None)

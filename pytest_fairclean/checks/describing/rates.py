"""The rates by group that stand behind a check's findings."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...data.groups.attributes import Attribute
from ...report.records.checks import GroupRate, RateTable
from ...report.records.findings import Finding
from ...report.wording.units import Units
from ...stats.estimates import Measure
from ...stats.metrics import PRECISION, RECALL
from ..judging.evidence import Evidence
from ..judging.gates import Gate
from ..judging.groups import people_in
from ..judging.readings import Readings

_NOTICEABLE = 0.005
_CLEAR_LOSS = 0.03
_ROUNDS_TO_ZERO = 0.0005


def describe_rates(readings: Readings, gate: Gate, findings: Sequence[Finding]) -> list[RateTable]:
    """Tabulate the main reading's rates, and those of each second opinion that found harm."""
    sources: dict[str | None, Evidence] = {None: readings.evidence}
    sources |= {each.opinion: readings.evidence_for(each) for each in findings if each.opinion}
    tables = {
        (opinion, table.attribute, table.rate): table
        for opinion, evidence in sources.items()
        for metric in gate.metrics
        for attribute in ([evidence.everyone] if metric.is_overall else evidence.attributes)
        for table in _tables(evidence, attribute, metric.rates, opinion)
    }
    return list(tables.values())


def _tables(
    evidence: Evidence, attribute: Attribute, rates: tuple[Measure, ...], opinion: str | None
) -> Iterator[RateTable]:
    outcomes = evidence.outcomes_for(rates)
    rows = outcomes.scored
    sizes = attribute.sizes(rows)
    deserving = rows[outcomes.labels[rows]] if evidence.task.has_outcomes else rows[:0]
    favorable = attribute.sizes(deserving)
    people = people_in(attribute, rows, outcomes.person_ids)
    judged = evidence.judged.get(attribute.name, np.ones(1, dtype=bool))
    baseline, cleaned = np.split(evidence.estimates(attribute, rates).values, 2)
    for r in range(len(baseline)):
        groups = [
            GroupRate(
                group=group,
                rows=sizes[g],
                people=people[g],
                favorable=favorable[g],
                baseline=baseline[r, g],
                cleaned=cleaned[r, g],
                judged=judged[g],
            )
            for g, group in enumerate(attribute.groups)
            if sizes[g] or opinion is None
        ]
        yield RateTable(
            attribute=attribute.name or None,
            rate=rates[r].name,
            higher_is_better=rates[r].higher_is_better,
            groups=groups,
            opinion=opinion,
        )


def _gap(finding: Finding) -> str:
    """Name a gap. Of many pairs, another may do the opposite."""
    pair = f" between {finding.reference} and {finding.group}" if finding.of_many else ""
    return f"{finding.rate} gap{pair} for {finding.attribute}"


def precision_by_denial(findings: Sequence[Finding], evidence: Evidence) -> list[str]:
    """Say so where a precision gap shrinks as a group's deserving people are turned down."""
    notes = {}
    for finding in findings:
        if finding.rate != PRECISION.name or (finding.worsening or 0) > -_NOTICEABLE:
            continue
        for attribute in evidence.attributes:
            if attribute.name != finding.attribute or finding.opinion:
                continue
            recalls = evidence.estimates(attribute, (RECALL,)).values.T
            for group, (before, after) in zip(attribute.groups, recalls, strict=True):
                if group in (finding.group, finding.reference) and before - after > _CLEAR_LOSS:
                    notes[attribute.name] = (
                        f"the {_gap(finding)} shrinks as the recall of "
                        f"{group!r} falls from {before:.1%} to {after:.1%}; "
                        "assert_no_group_worse checks for this"
                    )
    return list(notes.values())


def levelling_down(
    findings: Sequence[Finding], tables: Sequence[RateTable], units: Units
) -> list[str]:
    """Say so where a gap shrinks although neither group gains."""
    losses = {}
    for table in tables:
        sign = 1 if table.higher_is_better else -1
        for each in table.groups:
            if table.opinion is None and each.baseline is not None and each.cleaned is not None:
                losses[table.attribute, table.rate, each.group] = sign * (
                    each.baseline - each.cleaned
                )
    notes: dict[tuple[str | None, str], str] = {}
    for finding in findings:
        if not (finding.group and finding.reference and (finding.worsening or 0) < -_NOTICEABLE):
            continue
        if finding.is_together:  # its groups' own findings say who loses
            continue
        where = finding.attribute, finding.rate
        if (*where, finding.group) not in losses:  # an adjusted gap has no rates by group
            continue
        first, second = (losses[*where, group] for group in (finding.reference, finding.group))
        if min(first, second) > -_ROUNDS_TO_ZERO:
            notes.setdefault(
                where,
                f"the {_gap(finding)} shrinks because people lose, not "
                f"because any group gains: the group {finding.reference!r} loses "
                f"{units.amount(abs(first))}, and {finding.group!r} {units.number(abs(second))}; "
                "assert_no_group_worse checks for this",
            )
    return list(notes.values())

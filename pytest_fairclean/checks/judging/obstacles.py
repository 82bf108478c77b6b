"""Finding the reasons why figures cannot be taken at their word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...data.groups.attributes import Attribute
from ...report.records.findings import Finding
from ...report.records.reasons import Degenerate, Dominated, TooFewPeople, Undefined
from ...stats.degenerate import Doubt
from ...stats.dominance import FEW
from ...stats.estimates import MIN_PEOPLE, UNSEEN_CHANGES, Estimates, Measure
from ...stats.verdicts import INCONCLUSIVE, critical_value


@dataclass(frozen=True)
class Objection:
    """Why no verdict can be taken at its word, whatever the intervals say."""

    reason: str
    advice: str
    concerns_labels: bool = False
    """Whether it leaves metrics that need no labels standing."""


def too_few(
    finding: Finding,
    estimates: Estimates,
    rates: tuple[Measure, ...],
    attribute: Attribute,
    groups: Sequence[int],
    both_sides: bool,
) -> Finding:
    """Give the finding a reason if one of its groups' rates rests on too few people."""
    count = len(estimates.values) // 2
    for group in groups:
        for series in range(0 if both_sides else count, 2 * count):
            if not np.isnan(estimates.values[series, group]):
                continue
            name = attribute.groups[group]
            rate = rates[series % count].name
            people = int(estimates.people[series, group])
            if people >= MIN_PEOPLE:
                return replace(finding, reasons=(Undefined(group=name, rate=rate),))
            reason = TooFewPeople(group=name, rate=rate, people=people, needed=MIN_PEOPLE)
            return replace(finding, reasons=(reason,))
    return finding


def too_small(finding: Finding, floor: float, alpha: float) -> Finding:
    """Say so if a group is so small that its least variance, `floor`, forbids a pass."""
    if finding.verdict != INCONCLUSIVE or finding.reasons or finding.people is not None:
        return finding
    z = critical_value(alpha)
    rule_out = finding.rule_out
    if rule_out is None or z * floor**0.5 < rule_out:
        return finding
    people = float(f"{z * UNSEEN_CHANGES**0.5 / rule_out:.1g}")
    return replace(finding, people_needed=round(people))


def too_uneven(finding: Finding, shares: Mapping[str, float]) -> Finding:
    """Give the finding a reason if a few people dominate the mean of one of its groups."""
    pair = finding.group or "everyone", finding.reference
    groups = [name for name in shares if name in pair]
    if finding.reasons or not groups:
        return finding
    reason = Dominated(group=groups[0], rate=finding.rate, people=FEW, share=shares[groups[0]])
    return replace(finding, reasons=(reason,))


def degenerate(doubt: Doubt) -> Degenerate:
    """Record the doubt about a model that hardly decides."""
    return Degenerate(
        how=doubt.kind,
        side=doubt.side,
        share=doubt.share,
        true_share=doubt.true_share,
        rarer_is_favorable=doubt.rarer_is_favorable,
        people=FEW,
    )


def rows_needed(growth: float, rows: int) -> int | None:
    """Scale the rows by `growth`, to two digits, as the forecast is no more exact than that."""
    if not np.isfinite(growth):
        return None
    return int(float(f"{max(growth, 1.2) * rows:.2g}"))

"""Whose decisions change from one side to the other."""

import numpy as np

from ...arrays import Array
from ...report.records.checks import Switches
from ..judging.evidence import Evidence


def switches(evidence: Evidence) -> tuple[Array, Array]:
    """Give each source row the share of repeats in which it lost, and in which it gained."""
    outcomes = evidence.outcomes
    before, after = outcomes.decisions

    def share(happens: Array) -> Array:
        return np.bincount(outcomes.row[happens], minlength=len(outcomes.labels)) / outcomes.repeats

    return share(before & ~after), share(after & ~before)


def describe_switches(evidence: Evidence) -> list[Switches]:
    """Count, by group, who loses or gains a favorable decision in an average repeat."""
    if not evidence.task.has_outcomes:
        return []
    lost, gained = switches(evidence)
    rows = np.flatnonzero(lost + gained)
    is_favorable = evidence.outcomes.labels[rows]
    is_known = evidence.has_label[rows]
    counts = [
        lost[rows],
        gained[rows],
        lost[rows] * (is_known & is_favorable),
        gained[rows] * (is_known & ~is_favorable),
    ]
    has_labels = evidence.has_label.any()
    described = []
    for attribute in evidence.attributes:
        slots = attribute.codes[rows].astype(int) + 1
        totals = [np.bincount(slots, each, len(attribute.groups) + 1)[1:] for each in counts]
        sizes = attribute.sizes(evidence.outcomes.scored)
        described += [
            Switches(
                attribute=attribute.name,
                group=group,
                rows=sizes[g],
                lost=totals[0][g],
                gained=totals[1][g],
                wrongly_lost=totals[2][g] if has_labels else None,
                wrongly_gained=totals[3][g] if has_labels else None,
            )
            for g, group in enumerate(attribute.groups)
        ]
    return described

"""Whether a few people dominate a mean, so that its interval cannot be trusted."""

import numpy as np

from ..arrays import Array
from .amounts import Mean
from .estimates import Outcomes

FEW = 5
_MOST_SHARE = 0.5
_NEGLIGIBLE = 0.01
"""A move of the mean, in standard deviations, that matters to no verdict."""


def dominated_groups(
    outcomes: Outcomes, mean: Mean, codes: Array, n: int, of_change: bool
) -> dict[int, float]:
    """Find the groups in which a few people make most of a mean's variance, and their share.

    With `of_change`, the mean is that of the cleaned side's term less the baseline's.
    """
    before, after = (mean.terms(outcomes, side) for side in (0, 1))
    rows = outcomes.scored
    terms = outcomes.by_row(after - before if of_change else after)
    weights = outcomes.by_row(np.ones(len(after)))
    found = {}
    for group in range(n):
        members = np.flatnonzero(codes[rows] == group)
        total = weights[members].sum()
        if len(members) > 4 * FEW:
            centred = terms[members] - weights[members] * terms[members].sum() / total
            share, size = largest_few(centred / total, outcomes.person_ids[rows[members]])
            if share > _MOST_SHARE and size > _NEGLIGIBLE:
                found[group] = share
    return found


def dominated_scale(outcomes: Outcomes, amounts: Array) -> float | None:
    """Give the share of the amounts' variance that a few people make, if that is most of it."""
    by_row = outcomes.by_row(amounts - np.average(amounts, weights=outcomes.weight))
    share, _ = largest_few(by_row, outcomes.person_ids[outcomes.scored])
    return share if share > _MOST_SHARE and len(by_row) > 4 * FEW else None


def largest_few(deviations: Array, people: Array) -> tuple[float, float]:
    """Give the share of the squares that the largest few people make, and the root of theirs."""
    squares = np.bincount(people, deviations) ** 2
    largest = np.partition(squares, -min(FEW, len(squares)))[-FEW:].sum()
    return largest / max(squares.sum(), 1e-300), largest**0.5

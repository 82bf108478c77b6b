"""Decisions counted over a band around the threshold, which makes a change less noisy.

A mild change flips the few people who happen to lie right at the threshold. Everyone near it
says as much about how many will flip among new people, and they are many more.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Array
from .estimates import Outcomes

_MOST_ROWS = 100_000
"""With more, the band is too narrow to be worth a second estimate."""
_LUMP = 3
"""So many equal scores lie on one side of the threshold together, and are counted as they are."""


def over_band(outcomes: Outcomes) -> Outcomes | None:
    """Split each prediction near a threshold into a favorable and an unfavorable share.

    Return None unless each side's decisions come from one threshold, and the scores near it are
    spread evenly.
    """
    rows = len(outcomes.scored)
    if not outcomes.task.has_outcomes or not 0 < rows <= _MOST_ROWS:
        return None
    # The band's bias must fall faster than the noise does.
    share = min(0.15 * (2000 / rows) ** (1 / 3), 0.2)
    before, after = map(_chances, outcomes.scores, outcomes.decisions, [share, share])
    if before is None or after is None:
        return None
    near = np.flatnonzero((before % 1 > 0) | (after % 1 > 0))
    in_lump = [_in_lump(scores[near], outcomes.repeat[near]) for scores in outcomes.scores]
    lumped = near[in_lump[0] | in_lump[1]]
    if len(lumped) == len(near):
        return None
    before[lumped] = outcomes.decisions[0][lumped]
    after[lumped] = outcomes.decisions[1][lumped]
    if _hides_flips(outcomes, near, abs(after - before)):
        return None

    # Each prediction has three parts: both sides are favorable, one is, and neither is.
    shares = np.array(
        [np.minimum(before, after), abs(after - before), 1 - np.maximum(before, after)]
    )
    part, source = np.nonzero(shares)
    gains = (after > before)[source]
    return replace(
        outcomes,
        row=outcomes.row[source],
        repeat=outcomes.repeat[source],
        decisions=((part == 0) | (part == 1) & ~gains, (part == 0) | (part == 1) & gains),
        scores=(outcomes.scores[0][source], outcomes.scores[1][source]),
        shares=shares[part, source],
    )


def _chances(scores: Array, decisions: Array, share: float) -> Array | None:
    """Give the chance of a favorable decision, were the threshold anywhere in the band."""
    highest_denied = scores[~decisions].max(initial=-np.inf)
    lowest_favored = scores[decisions].min(initial=np.inf)
    if not -np.inf < highest_denied <= lowest_favored < np.inf:
        return None
    margins = scores.astype(float) - (float(highest_denied) + float(lowest_favored)) / 2
    rarer = min(decisions.mean(), 1 - decisions.mean())
    reach = np.quantile(np.abs(margins), min(share, 0.6 * rarer), method="lower")
    if not 0 < reach < np.inf:
        return None
    return (0.5 + margins / (2 * reach)).clip(0, 1)


def _hides_flips(outcomes: Outcomes, near: Array, moves: Array) -> bool:
    """Tell whether more decisions flip than the band expects, as with a crowd at its middle."""
    before, after = outcomes.decisions
    flips = np.count_nonzero(before[near] != after[near]) / outcomes.repeats
    expected = moves[near].sum() / outcomes.repeats
    # The variance of a count is its mean, less what is certain.
    variance = (moves[near] * (1 - moves[near])).sum() / outcomes.repeats
    return bool(flips > expected + 1.5 * np.sqrt(variance))


def _in_lump(scores: Array, repeats: Array) -> Array:
    ranks = np.unique(scores, return_inverse=True)[1]
    _, lump, sizes = np.unique(
        repeats * len(scores) + ranks, return_inverse=True, return_counts=True
    )
    return sizes[lump] >= _LUMP

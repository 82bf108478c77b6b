"""How hard a subgroup may be hit, where a search has found none.

A subgroup that is truly hit harder than the bound must have fallen outside its own interval. So
the bound holds at the level of one interval, however many subgroups there are.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from ..arrays import Array
from ..data.groups.conditions import Conditions
from .verdicts import critical_value

SHARES = (0.1, 0.01)
"""The least sizes of the subgroups that are bounded, as shares of the rows."""
_LARGEST_SHARE = 2 / 3


def hardest_hits(
    conditions: Sequence[Conditions],
    values: Array,
    *,
    weights: Array | None = None,
    person_ids: Array | None = None,
    alpha: float = 0.05,
) -> Array:
    """Bound a subgroup's mean less the rest's, for each of `SHARES`. NaN if none is that large.

    Args:
        conditions: One or two of these describe a subgroup.
        values: How badly each row is hit, from -1 to 1.
        weights: The rows' weights, all above 0.
        person_ids: Equal for the rows of one person, which are taken to move together.
        alpha: Twice the chance that a bound is too low.
    """
    weights = np.ones(len(values)) if weights is None else weights
    people = np.arange(len(values)) if person_ids is None else pd.factorize(person_ids)[0]
    crowding = weights * np.bincount(people, weights)[people]
    hit = np.flatnonzero(values)
    of_all = np.array([weights, crowding])
    of_hit = weights[hit] * np.array([values[hit], values[hit] ** 2])
    totals = np.r_[of_all.sum(axis=1), of_hit.sum(axis=1)][:, None]
    z = critical_value(alpha)
    bounds = np.full(len(SHARES), np.nan)
    for one, other in combinations_with_replacement(conditions, 2):
        shape = one.members.shape[1], other.members.shape[1]
        cells = one.bins * shape[1] + other.bins
        terms = [*((cells, each) for each in of_all), *((cells[hit], each) for each in of_hit)]
        tables = np.reshape([np.bincount(*each, np.prod(shape)) for each in terms], (4, *shape))
        sums = (one.members @ tables @ other.members.T).reshape(4, -1)
        shares = sums[0] / totals[0]
        kept = (shares >= min(SHARES)) & (shares <= _LARGEST_SHARE)
        mean, reach = _mean_and_reach(sums[:, kept], z)
        rest_mean, rest_reach = _mean_and_reach(totals - sums[:, kept], z)
        highs = np.minimum(mean + np.hypot(reach, rest_reach), 1 + rest_reach) - rest_mean
        for place, least in enumerate(SHARES):
            bounds[place] = np.fmax.reduce(highs[shares[kept] >= least], initial=bounds[place])
    return bounds.clip(min=0)


def _mean_and_reach(sums: Array, z: float) -> tuple[Array, Array]:
    """The last term of the reach allows for people who are hit, and happen not to be seen."""
    size, crowding, total, squares = sums
    people = size**2 / crowding
    mean = total / size
    variance = (squares / size - mean**2).clip(min=0)
    return mean, z * np.sqrt(variance / people) + z**2 / people

"""Exact Shapley values of training rows for a nearest-neighbour vote (Jia et al., VLDB 2019)."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import DataError
from ...models.builtin.encoding import Encoder
from ...models.builtin.neighbours import Points
from ...settings import require_whole

NEIGHBOURS = 10
_ROUNDING = 1e-9


def shapley_values(
    train: Points, labels: Array, asked: Points, payoffs: Array, k: int, seed: int
) -> Array:
    """Compute each training row's value, where a set of rows earns `payoffs @ votes`.

    The vote for an asked point is the number of favorable labels among its `k` nearest rows of
    the set, over `k`. Memory grows with the number of rows, not of pairs.
    """
    count = len(train)
    # Equally near rows are taken in this order, so it must say nothing about the label.
    order = np.random.default_rng(seed).permutation(count)
    tags = 2 * np.arange(count) + labels[order]
    shares = 1 / np.maximum(np.arange(count, 0, -1), k)
    totals = np.zeros(count)
    for batch, distances in asked.distances(train[order], count):
        for payoff, row in zip(payoffs[batch], distances, strict=True):
            # Floats that are not negative sort as their bits do. With each row's place and label
            # in the bits below, one plain sort does the work of a slower argsort.
            keys = (row - row.min()).view(np.int32).astype(np.int64) << 32 | tags
            keys.sort()
            farthest_first = keys[::-1] & 0xFFFFFFFF
            steps = np.diff(farthest_first & 1, prepend=0) * shares
            np.add.at(totals, farthest_first >> 1, payoff * steps.cumsum())
    return totals[np.argsort(order)]


@dataclass
class ShapleyLabelErrors:
    """Flag the rows whose Shapley value for the accuracy of a vote of neighbours is negative.

    Args:
        k: How many neighbours vote.
        validation_rows: On how many training rows, at most, accuracy is measured. Each is voted
            on by the rows of the other folds.
        random_state: The seed that picks those rows and breaks ties. By default, the run's.
    """

    k: int = NEIGHBOURS
    _: KW_ONLY
    validation_rows: int = 1000
    random_state: int | None = None

    def __post_init__(self) -> None:
        require_whole("k", self.k, 1)
        require_whole("validation_rows", self.validation_rows, 1)

    @property
    def name(self) -> str:
        return "Shapley label errors" + ("" if self.k == NEIGHBOURS else f" (k={self.k})")

    def suspect(self, features: pd.DataFrame, labels: pd.Series, folds: Array) -> Array:
        given = labels.to_numpy(dtype=bool)
        rows = np.arange(len(features))
        if len(np.unique(folds[folds >= 0])) < 2 or len(rows) <= self.k:
            raise DataError(
                f"ShapleyLabelErrors needs more than k={self.k} training rows, of several people, "
                f"and has {len(rows)}. Lower k, or bring more rows."
            )
        seed = self.random_state or 0
        points = Points.of(Encoder(features, rows).encode(features, rows))
        chosen = np.random.default_rng(seed).permutation(rows[folds >= 0])[: self.validation_rows]
        values = np.zeros(len(rows))
        for fold in np.unique(folds[chosen]):
            asked = chosen[folds[chosen] == fold]
            others = rows[folds != fold]
            payoffs = np.where(given[asked], 1.0, -1.0)
            values[others] += shapley_values(
                points[others], given[others], points[asked], payoffs, self.k, seed
            )
            # For an unfavorable row, the right votes are all votes less the favorable ones.
            values[others] += (payoffs < 0).sum() / max(len(others), self.k)
        return values < -_ROUNDING

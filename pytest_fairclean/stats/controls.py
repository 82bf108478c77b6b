"""The controls of two groups as a regression's design, and who has a counterpart.

People of one group whose controls are nearly equal share a cell. Regressions run on the cells,
so that a million people cost little more than a few thousand.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from ..arrays import Array
from .estimates import MIN_PEOPLE

_LEVELS = 64
_MOST_PIECES = 12
_ENOUGH_FOR_QUANTILES = 100_000
_ENOUGH_FOR_A_FIT = 20_000
_RIDGE = 1e-3
_LEAST_SHARE = 0.1
"""Among people like someone, this much of the other group's overall share is always enough."""


class Control(NamedTuple):
    """One column, by source row or by cell."""

    level: Array
    """The category, or the narrow range that a number is in. It is 0 for a missing value."""
    number: Array | None
    """None for categories."""

    @classmethod
    def of(cls, column: pd.Series) -> "Control":
        """Read a tidy column."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            return cls(column.array.codes.astype(np.intp) + 1, None)
        numbers = column.to_numpy(float)
        is_known = np.isfinite(numbers)
        known = numbers[is_known]
        some = known[:: len(known) // _ENOUGH_FOR_QUANTILES + 1]
        edges = np.unique(some)
        if len(edges) > _LEVELS:
            edges = np.quantile(some, np.arange(1, _LEVELS) / _LEVELS, method="lower")
            # A value that many share gets a level to itself.
            edges = np.union1d(edges, np.nextafter(edges[:-1][np.diff(edges) == 0], -np.inf))
        level = np.where(is_known, np.searchsorted(edges, numbers) + 1, 0)
        return cls(level, np.where(is_known, numbers, known.mean()))

    @property
    def category(self) -> Array:
        """What must be equal in a counterpart. Of a number, that is whether it is known."""
        return self.level if self.number is None else self.level.clip(max=1)


@dataclass(frozen=True)
class Cells:
    """Arrays are by cell."""

    is_second: Array
    """Whether its people are of the second group."""
    rows: Array
    weight: Array
    controls: list[Control]

    @classmethod
    def of(
        cls, controls: Iterable[Control], rows: Array, is_second: Array, weights: Array
    ) -> tuple["Cells", Array]:
        """Gather source rows into cells, and give the cell of each."""
        chosen = [(each.level[rows], each.number) for each in controls]
        cell = is_second.astype(np.intp)
        for level, _ in chosen:
            cell = pd.factorize(cell * (level.max() + 1) + level)[0]
        member = np.empty(cell.max() + 1, dtype=np.intp)
        member[cell] = np.arange(len(cell))
        weight = np.bincount(cell, weights)

        def mean(number: Array | None) -> Array | None:
            return None if number is None else np.bincount(cell, number[rows] * weights) / weight

        by_cell = [Control(level[member], mean(number)) for level, number in chosen]
        return cls(is_second[member], np.bincount(cell), weight, by_cell), cell

    def among(self, kept: Array) -> "Cells":
        controls = [Control(a[kept], None if b is None else b[kept]) for a, b in self.controls]
        return Cells(self.is_second[kept], self.rows[kept], self.weight[kept], controls)

    def comparable(self, people: Array) -> Array:
        """Mark the cells whose people have enough counterparts, by share or by count.

        Args:
            people: How many each cell has.
        """
        kept = self._sharing_categories(np.ones(len(self.rows), dtype=bool))
        if not kept.any():
            return kept
        # Weights say whom people stand for, but only those in the data can be counterparts.
        cells = replace(self, weight=self.rows.astype(float)).among(kept)
        chance = cells.chance(cells.design(), cells.is_second)
        share = np.average(cells.is_second, weights=cells.weight)
        first = _has_enough((1 - chance) / (1 - share), people[kept] * ~cells.is_second)
        second = _has_enough(chance / share, people[kept] * cells.is_second)
        kept[kept] = first & second
        return self._sharing_categories(kept)

    def _sharing_categories(self, kept: Array) -> Array:
        """Drop the cells of any category that only one group has, until there is none."""
        shared = kept.copy()
        for control in self.controls:
            for group in self.is_second, ~self.is_second:
                shared &= np.isin(control.category, control.category[kept & group])
        return kept if (shared == kept).all() else self._sharing_categories(shared)

    def design(self) -> Array:
        """Give each category a column, and each number a broken line in its rank, and itself.

        The line has more pieces the more people the smaller group has. Products of pairs of ranks
        allow for rules that read two numbers together.
        """
        fewest = np.bincount(self.is_second, self.rows).min()
        pieces = int(np.clip(0.7 * fewest ** (1 / 3), 1, _MOST_PIECES))
        columns = [np.ones(len(self.rows))]
        ranks = []
        for control in self.controls:
            columns += [control.category == each for each in np.unique(control.category)[1:]]
            if control.number is None:
                continue
            sizes = np.bincount(control.level, self.rows * (control.level > 0))
            rank = ((np.cumsum(sizes) - sizes / 2) / max(sizes.sum(), 1))[control.level]
            ranks.append(rank - 0.5)
            columns += [(rank - knot / pieces).clip(min=0) for knot in range(pieces)]
            columns += self._shared_range(control.number)
        columns += [first * second for first, second in combinations(ranks, 2)]
        return np.array(columns, dtype=float).T

    def _shared_range(self, number: Array) -> list[Array]:
        """Scale a number to the range that both groups reach. Beyond it, a line would run wild."""
        first, second = number[~self.is_second], number[self.is_second]
        low = max(first.min(), second.min())
        high = min(first.max(), second.max())
        if high - low <= 1e-9 * abs(high):
            return []
        return [(number.clip(low, high) - low) / (high - low)]

    def chance(self, design: Array, shares: Array) -> Array:
        """Fit a logistic regression to a share in each cell, and give what it predicts."""
        sizes = np.bincount(self.is_second)
        stride = (sizes // _ENOUGH_FOR_A_FIT + 1)[self.is_second.astype(np.intp)]
        some = np.random.default_rng(0).random(len(stride)) * stride < 1
        weight = (self.weight * stride)[some] * self.rows.sum() / self.weight.sum()
        return expit(design @ _logistic(design[some], shares[some], weight))


def _has_enough(presence: Array, people: Array) -> Array:
    """Mark the cells where a group is not rare, or has enough people where it is as rare or rarer.

    Args:
        presence: The group's share among people with a cell's controls, over its overall share.
        people: How many of the group each cell has.
    """
    is_common = presence >= _LEAST_SHARE
    # Rounding keeps the two groups' cells with equal controls together.
    _, rank = np.unique(presence[~is_common].round(9), return_inverse=True)
    as_rare = np.bincount(rank, people[~is_common]).cumsum()[rank]
    enough = is_common.copy()
    enough[~is_common] = as_rare.round(6) >= MIN_PEOPLE
    return enough


def _logistic(design: Array, shares: Array, weight: Array) -> Array:
    """Find the coefficients by Newton's method. A slight ridge keeps them finite."""

    def loss(coefficients: Array) -> float:
        logits = design @ coefficients
        misfit = weight @ (np.logaddexp(0, logits) - shares * logits)
        return misfit + _RIDGE * coefficients @ coefficients / 2

    coefficients = np.zeros(design.shape[1])
    least = loss(coefficients)
    for _ in range(50):
        fitted = expit(design @ coefficients)
        slope = design.T @ (weight * (shares - fitted)) - _RIDGE * coefficients
        curvature = design.T * (weight * fitted * (1 - fitted)) @ design
        step = np.linalg.solve(curvature + _RIDGE * np.eye(len(slope)), slope)
        if slope @ step < 1e-4:
            break
        while (reached := loss(coefficients + step)) > least:
            step /= 2
        coefficients += step
        least = reached
    return coefficients

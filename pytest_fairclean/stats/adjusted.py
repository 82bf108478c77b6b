"""Two groups' selection rates or mean amounts, had both groups the same controls.

Within each group, a regression predicts the outcome of everyone in both. Its rows are weighted by
one over the chance of being in their group, so the estimate holds if either that chance or the
regression is right (it is doubly robust). People with no counterpart are left out.

The predictions are averaged over both groups, or over the smaller one's own people. The two differ
where a gap is confined to controls that few of the larger group have.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ..arrays import Array, digest
from ..data.task import AMOUNTS, DECISIONS, Task
from .controls import Cells, Control
from .estimates import Outcomes, Series

_LEAST_CHANCE = 0.002
_MOST_LEVERAGE = 0.8
"""Beyond this, a regression runs through a row, and its residual says nothing."""
_RESOLUTION = 0.0003
"""However many people there are, those in one cell differ enough to move a gap by about this."""
_ALLOWANCE = 1.05
"""Widens the intervals, for the bias that a smooth fit to a hard rule leaves."""


@dataclass(frozen=True)
class Overlap:
    """The people of two groups who have counterparts, and what their controls say."""

    kept: Array
    """By scored row. The other arrays by row are of the kept ones."""
    cell: Array
    cells: Cells
    design: Array
    chance: Array
    """By cell: that of being in the second group, given its controls."""
    is_averaged: Array
    """By cell: whether the figures are averaged over its people."""
    rarity: Array
    """By cell: how many of those who are averaged over each of its people stands for."""

    @classmethod
    def of(cls, controls: Sequence[Control], outcomes: Outcomes, codes: Array) -> "Overlap | None":
        """Find the overlap of the groups 0 and 1, or None if they have none."""
        own = codes[outcomes.scored]
        kept = (own == 0) | (own == 1)
        if not ((own == 0).any() and (own == 1).any()):
            return None
        rows = outcomes.scored[kept]
        cells, cell = Cells.of(controls, rows, own[kept] == 1, _weights(outcomes, rows))
        persons = outcomes.person_ids[rows]
        comparable = cells.comparable(np.bincount(cell, 1 / np.bincount(persons)[persons]))
        if not comparable.any():
            return None
        kept[kept] = comparable[cell]
        cell = (np.cumsum(comparable) - 1)[cell[comparable[cell]]]
        cells = cells.among(comparable)
        design = cells.design()
        chance = cells.chance(design, cells.is_second)
        own_chance = np.where(cells.is_second, chance, 1 - chance)
        share = np.average(cells.is_second, weights=cells.weight)
        least = _LEAST_CHANCE * np.where(cells.is_second, share, 1 - share)
        rarity = 1 / np.maximum(own_chance, least)
        return cls(kept, cell, cells, design, chance, np.ones(len(chance), dtype=bool), rarity)

    def over_smaller_group(self) -> "Overlap":
        """Let the smaller group stand for itself, and weight the other to be like it."""
        is_second = self.cells.is_second
        is_smaller, chance = is_second, self.chance
        if np.average(is_second, weights=self.cells.weight) > 0.5:
            is_smaller, chance = ~is_second, 1 - self.chance
        rarity = np.where(is_smaller, 1, self.rarity * chance)
        return replace(self, is_averaged=is_smaller, rarity=rarity)

    @property
    def shares(self) -> Array:
        """By cell: its share of those who are averaged over."""
        weight = self.cells.weight * self.is_averaged
        return weight / weight.sum()


class Adjusted:
    """A `Measure` of two groups. Only their gap or ratio has an interval, not each by itself."""

    task: ClassVar[Task]
    name: str
    higher_is_better = True
    needs_labels = False

    def __init__(self, controls: Sequence[Control]) -> None:
        self._controls = controls
        self._overlaps: dict[str, Overlap | None] = {}
        self._is_over_smaller = False

    def over_smaller_group(self) -> Self:
        """Give the measure that averages over the smaller group alone. It shares the overlaps."""
        measure = copy(self)
        measure._is_over_smaller = True
        return measure

    def values(self, outcomes: Outcomes, side: int) -> Array:
        """Give what is averaged, for each of a side's predictions."""
        raise NotImplementedError

    def overlap(self, outcomes: Outcomes, codes: Array) -> Overlap | None:
        """Find who has a counterpart. That is the same at every cut-off, so it is kept."""
        places = np.full(len(codes), -1, dtype=np.int8)
        places[outcomes.scored] = codes[outcomes.scored] % 3
        key = digest(places)
        if key not in self._overlaps:
            self._overlaps[key] = Overlap.of(self._controls, outcomes, codes)
        return self._overlaps[key]

    def series(self, outcomes: Outcomes, codes: Array, n: int) -> Iterator[Series]:
        assert n == 2
        overlap = self.overlap(outcomes, codes)
        if overlap is None:
            nothing = np.full((outcomes.repeats, 2), np.nan)
            yield from [Series(nothing, np.zeros(len(outcomes.scored)), *np.zeros((2, 2)))] * 2
            return
        if self._is_over_smaller:
            overlap = overlap.over_smaller_group()
        sides = [self.values(outcomes, side) for side in (0, 1)]
        if np.array_equal(sides[0], sides[1]):
            yield from [*_standardised(overlap, outcomes, sides[:1])] * 2
        else:
            yield from _standardised(overlap, outcomes, sides)


class AdjustedRate(Adjusted):
    task = DECISIONS
    name = "adjusted selection rate"

    def values(self, outcomes: Outcomes, side: int) -> Array:
        return outcomes.decisions[side]


class AdjustedMean(Adjusted):
    task = AMOUNTS
    name = "adjusted mean prediction"

    def values(self, outcomes: Outcomes, side: int) -> Array:
        assert outcomes.scale is not None
        return outcomes.scores[side].astype(float) / outcomes.scale


def _weights(outcomes: Outcomes, rows: Array) -> Array:
    return np.ones(len(rows)) if outcomes.weights is None else outcomes.weights[rows]


def _standardised(overlap: Overlap, outcomes: Outcomes, sides: list[Array]) -> Iterator[Series]:
    """Measure each side with the same weights on people, so that a change is paired."""
    cells, cell = overlap.cells, overlap.cell
    rows = outcomes.scored[overlap.kept]
    weights = _weights(outcomes, rows)
    times = np.bincount(outcomes.row)[rows]
    by_row = [np.bincount(outcomes.row, values)[rows] / times for values in sides]
    by_cell = [np.bincount(cell, each * weights) / cells.weight for each in by_row]
    expected = [_expected(overlap, each) for each in by_cell]
    regressions = _Regressions(overlap, np.column_stack([overlap.design, *expected]))

    group = cells.is_second[cell].astype(np.intp)
    pull = weights * regressions.pull[cell]
    persons = outcomes.person_ids[rows]
    person_weights = np.bincount(persons, weights)[persons]
    leverage = person_weights * regressions.leverage[cell]
    is_alone = leverage > _MOST_LEVERAGE
    totals, squares, pulls, of_people = (
        np.bincount(group, each)
        for each in (weights, weights**2, pull**2, weights * person_weights)
    )
    step = totals * np.maximum(pulls / squares, _RESOLUTION / of_people)
    for values, own, means in zip(sides, by_row, by_cell, strict=True):
        first, second = fits = regressions.predictions(means)
        levels = fits @ overlap.shares
        # The residual, had the person been left out of the regression (HC3).
        residuals = own - np.where(cells.is_second, second, first)[cell]
        residuals /= 1 - leverage.clip(max=_MOST_LEVERAGE)
        residuals[is_alone] = (
            own[is_alone] - np.where(cells.is_second, first, second)[cell[is_alone]]
        )
        # People also move the gap by being among those over whom it is averaged.
        lead = (first - second - levels[0] + levels[1]) * overlap.shares / cells.weight
        influence = np.zeros(len(overlap.kept))
        influence[overlap.kept] = (
            pull * residuals + weights * np.where(cells.is_second, -lead, lead)[cell]
        )
        by_repeat = levels + _shifts(outcomes, values, rows, own, pull, group)
        yield Series(by_repeat, _ALLOWANCE * influence, step, np.bincount(group))


def _expected(overlap: Overlap, means: Array) -> Array:
    """Predict an outcome from the controls alone. This bends where broken lines cannot."""
    spread = np.ptp(means) or 1
    return overlap.cells.chance(overlap.design, (means - means.min()) / spread)


class _Regressions:
    """Weighted least squares within each group, for any outcome."""

    def __init__(self, overlap: Overlap, design: Array) -> None:
        cells = overlap.cells
        self._design = design
        self._solvers = []
        self.pull = np.empty(len(design))
        """By cell: how far the outcome of one unit of weight moves its group's figure."""
        self.leverage = np.empty(len(design))
        """By cell, for one unit of weight."""
        average = overlap.shares @ design
        for members in ~cells.is_second, cells.is_second:
            own = design[members]
            weighted = own * overlap.rarity[members, None]
            gram = weighted.T * cells.weight[members] @ own
            solver = weighted @ np.linalg.pinv(gram, 1e-10, hermitian=True)
            self.pull[members] = solver @ average
            self.leverage[members] = np.einsum("ij,ij->i", solver, own)
            self._solvers.append((members, solver * cells.weight[members, None]))

    def predictions(self, means: Array) -> Array:
        """Predict every cell's mean as if its people were of the first group, and of the second."""
        return np.array([self._design @ (means[at] @ solver) for at, solver in self._solvers])


def _shifts(
    outcomes: Outcomes, values: Array, rows: Array, means: Array, pull: Array, group: Array
) -> Array:
    """Measure how far each repeat's figures are from their mean, by repeat and group."""
    if outcomes.repeats == 1:
        return np.zeros((1, 2))
    place = np.full(len(outcomes.labels), -1)
    place[rows] = np.arange(len(rows))
    is_kept = place[outcomes.row] >= 0
    at = place[outcomes.row[is_kept]]
    moves = pull[at] * (values[is_kept] - means[at])
    slots = 2 * outcomes.repeat[is_kept].astype(np.intp) + group[at]
    return np.bincount(slots, moves, 2 * outcomes.repeats).reshape(-1, 2)

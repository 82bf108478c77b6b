"""Rates by group on both sides, and how far they may be from the truth.

Splits overlap, so their scores are not independent; people are. The variance is therefore taken
over people, from each one's influence on a rate, plus the variance between repeats. A single
repeat has none, so there the variance is at least that between its folds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations_with_replacement, permutations
from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from ..arrays import Array
from ..data.task import Task

MIN_PEOPLE = 10
"""A rate that rests on fewer people is not reported or judged."""

UNSEEN_CHANGES = 2.3
"""The least variance, in people. It gives the rule of three when no decision changed."""


@dataclass(frozen=True)
class Outcomes:
    """Predictions in long form. `labels`, `weights` and `person_ids` are by source row."""

    row: Array
    repeat: Array
    decisions: tuple[Array, Array]
    scores: tuple[Array, Array]
    labels: Array
    weights: Array | None
    person_ids: Array
    scale: float | None = None
    """For amounts, which are the `scores` and `labels`: the unit of all figures and limits."""
    fold: Array | None = None
    """The split of its repeat that each prediction is from, if models were fitted."""

    @property
    def task(self) -> Task:
        return Task.of(self.labels)

    @cached_property
    def repeats(self) -> int:
        return int(self.repeat.max(initial=0)) + 1

    @cached_property
    def scored(self) -> Array:
        return np.flatnonzero(np.bincount(self.row))

    @cached_property
    def single_repeat_folds(self) -> Array | None:
        """Each scored row's fold, numbered from 0, if there is one repeat and it has several."""
        if self.fold is None or self.repeats > 1:
            return None
        is_run = np.bincount(self.fold) > 0
        by_row = np.empty(len(self.labels), dtype=np.intp)
        by_row[self.row] = (is_run.cumsum() - 1)[self.fold]
        return by_row[self.scored] if is_run.sum() > 1 else None

    @cached_property
    def has_a_row_a_person(self) -> bool:
        return np.array_equal(self.person_ids[self.scored], self.scored)

    @cached_property
    def cells(self) -> list[Array]:
        doubled = 2 * self.labels[self.row].astype(np.int8)
        return [doubled + decisions for decisions in self.decisions]

    @cached_property
    def weight(self) -> Array | None:
        return None if self.weights is None else self.weights[self.row]

    def among(self, kept: Array) -> "Outcomes":
        """Keep the predictions that a mask marks."""
        if kept.all():
            return self
        return replace(
            self,
            row=self.row[kept],
            repeat=self.repeat[kept],
            decisions=(self.decisions[0][kept], self.decisions[1][kept]),
            scores=(self.scores[0][kept], self.scores[1][kept]),
            fold=None if self.fold is None else self.fold[kept],
        )

    def by_row(self, values: Array) -> Array:
        """Weight the values, and average them over the repeats for each scored row."""
        values = values if self.weight is None else values * self.weight
        return np.bincount(self.row, values)[self.scored] / self.repeats


@dataclass(frozen=True)
class Estimates:
    """Series are the baseline's rates, then the cleaned side's."""

    values: Array
    """By series and group. NaN where too few people stand behind a rate."""
    covariance: Array
    """By series, group, series and group."""
    floor: Array
    """By series and group."""
    people: Array
    """By series and group: how many stand behind each rate."""
    third_moments: Array
    """By series, three times over, and group."""
    by_fold: Array | None = None
    """By series, group and fold: the summed influences, if there is just one repeat."""

    def combine(
        self, mix: Array, groups: Array, against: Array | None = None
    ) -> tuple[Array, Array]:
        """Give the value and standard error of a mix of series in `groups`, less in `against`."""
        used = np.flatnonzero(mix)
        value = mix[used] @ self.values[used]
        covariance, unseen = self.spread(mix)
        variance = covariance.diagonal()
        if against is None:
            value, variance, unseen = value[groups], variance[groups], unseen[groups]
        else:
            value = value[groups] - value[against]
            variance = variance[groups] + variance[against] - 2 * covariance[groups, against]
            unseen = np.maximum(unseen[groups], unseen[against])
        between = self._between_folds(mix, groups, against)
        return value, np.sqrt(np.maximum(variance.clip(min=0) + unseen, between))

    def _between_folds(self, mix: Array, groups: Array, against: Array | None) -> Array | float:
        """Measure the variance with folds for people, as one fit moves many people at once."""
        if self.by_fold is None:
            return 0.0
        sums = np.tensordot(mix, self.by_fold, 1)
        sums = sums[groups] - (0 if against is None else sums[against])
        return sums.shape[1] * sums.var(axis=1, ddof=1)

    def third_moment(self, mix: Array, groups: Array, against: Array | None = None) -> Array:
        moments = np.einsum("ijkg,i,j,k->g", self.third_moments, mix, mix, mix)
        return moments[groups] - (0 if against is None else moments[against])

    def spread(self, mix: Array) -> tuple[Array, Array]:
        """Give the covariance between groups, and how far each variance is below its floor."""
        covariance = np.einsum("i,igjh,j->gh", mix, self.covariance, mix)
        floor = self.floor[np.flatnonzero(mix)].max(axis=0)
        return covariance, (floor - covariance.diagonal()).clip(min=0)


class Confusion(NamedTuple):
    """One side's confusion matrices, by repeat, group and cell. The last group is the unknown."""

    counts: Array
    totals: Array
    """The same, weighted."""
    places: Array
    """Each prediction's place in the flattened matrices."""


def confusions(outcomes: Outcomes, codes: Array, n: int) -> Iterator[Confusion]:
    """Count each side's cells. `codes` gives each source row's group below `n`, or -1."""
    shape = (outcomes.repeats, n + 1, 4)
    slots = 4 * (outcomes.repeat * (n + 1) + codes[outcomes.row].astype(np.intp) % (n + 1))
    for cells in outcomes.cells:
        places = slots + cells
        counts = np.bincount(places, minlength=np.prod(shape)).reshape(shape).astype(float)
        totals = counts
        if outcomes.weight is not None:
            totals = np.bincount(places, outcomes.weight, minlength=counts.size).reshape(shape)
        yield Confusion(counts, totals, places)


class Series(NamedTuple):
    """One side's rate or mean in every group."""

    by_repeat: Array
    """By repeat and group."""
    influence: Array
    """How far each scored row moves its group's figure."""
    step: Array
    """By group: how far one unit of weight moves it, if that person's outcome changes."""
    rows: Array
    """By group: how many rows it rests on."""


class Measure(Protocol):
    """What is measured in each group, such as a rate of decisions or a mean of amounts."""

    task: ClassVar[Task]

    @property
    def name(self) -> str: ...

    @property
    def higher_is_better(self) -> bool: ...

    @property
    def needs_labels(self) -> bool: ...

    def series(self, outcomes: Outcomes, codes: Array, n: int) -> Iterator[Series]:
        """Measure the baseline, then the cleaned side. Rows in no group have the code `n`."""


@runtime_checkable
class OfCells(Protocol):
    """A measure that a confusion matrix is enough for."""

    def in_cells(self, counts: Array, totals: Array) -> Series:
        """Measure a `Confusion`. The influence is that of a unit of weight in each of its cells."""


class _Parts(NamedTuple):
    """People's influences, by series and then by person or kind of person."""

    values: Array
    groups: Array
    squares: Array | int = 1
    """For kinds, the sum of their people's squared weights."""
    cubes: Array | int = 1


def estimate_rates(outcomes: Outcomes, rates: Sequence[Measure], codes: Array, n: int) -> Estimates:
    """Estimate both sides' figures. `codes` gives each row's group below `n`, or -1."""
    of_cells = [rate for rate in rates if isinstance(rate, OfCells)]
    folds = outcomes.single_repeat_folds
    is_plain = outcomes.repeats == 1 and folds is None and outcomes.has_a_row_a_person
    if len(of_cells) == len(rates) and is_plain:
        return _from_tallies(outcomes, of_cells, codes, n)
    codes = np.where(codes < 0, n, codes.astype(np.intp))
    people_per_row, typical_weight = _people(outcomes, codes, n)
    by_side = zip(*(rate.series(outcomes, codes, n) for rate in rates), strict=True)
    series = chain.from_iterable(by_side)
    by_repeat, influences, steps, rows = map(np.array, zip(*series, strict=True))
    floors = UNSEEN_CHANGES * (steps * typical_weight) ** 2
    if outcomes.has_a_row_a_person:
        parts = _Parts(influences, codes[outcomes.scored])
        covariance = _within_groups(parts, n)
    else:
        by_person = _by_person(outcomes, codes, influences, n)
        # Each person's entries for one group lie side by side.
        count = len(influences)
        parts = _Parts(by_person.data.reshape(-1, count).T, by_person.indices[::count] // count)
        covariance = (by_person.T @ by_person).toarray()
    estimates = _assemble(by_repeat, parts, covariance, floors, rows * people_per_row)
    if folds is None:
        return estimates
    shape = n + 1, folds.max() + 1
    slots = np.ravel_multi_index((codes[outcomes.scored], folds), shape)
    sums = [np.bincount(slots, each, np.prod(shape)).reshape(shape)[:n] for each in influences]
    return replace(estimates, by_fold=np.array(sums))


def _from_tallies(outcomes: Outcomes, rates: Sequence[OfCells], codes: Array, n: int) -> Estimates:
    """Reach the same figures in one pass. People differ only in group, label and two decisions."""
    shape = n + 1, 2, 2, 2
    kinds = 2 * outcomes.cells[0] + outcomes.decisions[1]
    kinds = kinds + 8 * np.arange(n + 1)[codes[outcomes.row]]  # -1 picks the last
    counts = np.bincount(kinds, minlength=np.prod(shape)).astype(float).reshape(shape)
    totals = squares = cubes = counts
    if (weight := outcomes.weight) is not None:
        powers = weight, weight**2, weight**2 * weight
        totals, squares, cubes = (np.bincount(kinds, p, counts.size).reshape(shape) for p in powers)
    series = []
    for other_side in 3, 2:
        confusion = [each.sum(axis=other_side).reshape(1, n + 1, 4) for each in (counts, totals)]
        for rate in rates:
            own = rate.in_cells(*confusion)
            influence = np.expand_dims(own.influence.reshape(shape[:3]), other_side)
            series.append(own._replace(influence=np.broadcast_to(influence, shape).ravel()))
    by_repeat, influences, steps, rows = map(np.array, zip(*series, strict=True))
    total, square = (each.sum(axis=(1, 2, 3))[:n] for each in (totals, squares))
    floors = UNSEEN_CHANGES * (steps * square / np.where(total > 0, total, 1)) ** 2
    parts = _Parts(influences, np.arange(n + 1).repeat(8), squares.ravel(), cubes.ravel())
    return _assemble(by_repeat, parts, _within_groups(parts, n), floors, rows)


def _within_groups(parts: _Parts, n: int) -> Array:
    """Give the covariance by group and series, twice over, where nobody is in two groups."""
    count = len(parts.values)
    covariance = np.zeros((n, count, n, count))
    groups = np.arange(n)
    for i, j in combinations_with_replacement(range(count), 2):
        products = parts.values[i] * parts.values[j] * parts.squares
        total = np.bincount(parts.groups, products, n)[:n]
        covariance[groups, i, groups, j] = covariance[groups, j, groups, i] = total
    return covariance.reshape(n * count, n * count)


def _by_person(outcomes: Outcomes, codes: Array, values: Array, n: int) -> sparse.csr_array:
    """Sum row values (series by rows) into a matrix of people by group and series."""
    rows = outcomes.scored
    known = codes[rows] < n
    rows = rows[known]
    values = values[:, known]
    columns = len(values) * codes[rows, None] + np.arange(len(values))
    people = outcomes.person_ids[rows].repeat(len(values))
    shape = len(outcomes.person_ids), n * len(values)
    return sparse.csr_array((values.T.ravel(), (people, columns.ravel())), shape=shape)


def _people(outcomes: Outcomes, codes: Array, n: int) -> tuple[Array, Array]:
    """Give each group's people per row, and the weight of the person behind a typical row."""
    rows = outcomes.scored
    weights = np.ones(len(rows)) if outcomes.weights is None else outcomes.weights[rows]
    groups = codes[rows]
    sizes = np.bincount(groups, minlength=n)[:n]
    if not outcomes.has_a_row_a_person:
        people = _by_person(outcomes, codes, weights[None], n)
        groups, weights = people.indices, people.data
    count, total, squares = (np.bincount(groups, w, n)[:n] for w in (None, weights, weights**2))
    return count / sizes.clip(min=1), squares / np.where(total > 0, total, 1)


def _assemble(
    by_repeat: Array, parts: _Parts, covariance: Array, floor: Array, people: Array
) -> Estimates:
    series, repeats, n = by_repeat.shape
    if repeats > 1:  # an unsteady model moves many rows at once, which no one row shows
        flat = np.nan_to_num(by_repeat).transpose(2, 0, 1).reshape(n * series, repeats)
        covariance += np.cov(flat) / repeats
    third = np.empty((series, series, series, n))
    for indices in combinations_with_replacement(range(series), 3):
        first, second, last = (parts.values[i] for i in indices)
        moment = np.bincount(parts.groups, first * second * last * parts.cubes, n)[:n]
        for order in permutations(indices):
            third[order] = moment
    values = np.where(people >= MIN_PEOPLE - 1e-9, by_repeat.mean(axis=1), np.nan)
    covariance = covariance.reshape(n, series, n, series).transpose(1, 0, 3, 2)
    return Estimates(values, covariance, floor, people, third)

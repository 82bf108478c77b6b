"""The splits that both sides share. A person's rows always stay together."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...arrays import Array, mask_of
from ...data.parsed import ParsedData
from ...errors import DataError, UsageError
from ...models.problem import INNER_FOLDS
from ...settings import Settings

TEST = -1
UNUSED = -2


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int
    seed: int
    roles: Array
    """For each source row: its inner fold if it is a training row, else TEST or UNUSED."""

    @property
    def train(self) -> Array:
        return np.flatnonzero(self.roles >= 0)

    @property
    def test(self) -> Array:
        return np.flatnonzero(self.roles == TEST)


class Layout(NamedTuple):
    """The source row, repeat and fold of each prediction, split after split."""

    row: Array
    repeat: Array
    fold: Array


class Splits(list[Split]):
    """The splits of a run. All its trials share one layout."""

    whole_repeat: "Splits | None" = None
    """Where these are only the first folds of a repeat, all of its folds."""

    def first(self, count: int) -> "Splits":
        """Take the first splits, which may end within a repeat."""
        splits = Splits(self[:count])
        if count < len(self.first_repeat):
            splits.whole_repeat = self.first_repeat
        return splits

    @property
    def all_rows(self) -> Array:
        """The rows that a whole repeat tests, also if these splits end before that."""
        return (self.whole_repeat or self).tested_rows

    @cached_property
    def layout(self) -> Layout:
        tests = [split.test for split in self]
        sizes = [len(test) for test in tests]
        return Layout(
            np.concatenate(tests),
            np.repeat([split.repeat for split in self], sizes),
            np.repeat([split.fold for split in self], sizes),
        )

    @cached_property
    def slices(self) -> list[slice]:
        """Each split's part of the layout."""
        ends = np.cumsum([0, *(np.count_nonzero(split.roles == TEST) for split in self)])
        return [slice(start, end) for start, end in pairwise(ends)]

    @cached_property
    def tested_rows(self) -> Array:
        return np.flatnonzero(np.bincount(self.layout.row))

    @property
    def repeats(self) -> int:
        return self[-1].repeat + 1

    @cached_property
    def first_repeat(self) -> "Splits":
        """The splits that between them test every row once, or as many of those as there are."""
        if not self[-1].repeat:
            return self
        return Splits(split for split in self if not split.repeat)


def sampled_rows(data: ParsedData, rows: Array, settings: Settings) -> Array:
    """Return `rows`, or a sample of them that fits in `max_rows`."""
    most = settings.max_rows or len(data)
    return sample(data, rows, most, np.random.default_rng(settings.seed))


def sample(data: ParsedData, rows: Array, most: int, rng: np.random.Generator) -> Array:
    """Draw the rows of as many random people as fit in `most`."""
    if len(rows) <= most:
        return rows
    person_ids = data.person_ids[rows]
    people = rng.permutation(np.unique(person_ids))
    chosen = people[np.cumsum(np.bincount(person_ids)[people]) <= most]
    return rows[mask_of(chosen, len(data))[person_ids]]


def make_splits(data: ParsedData, rows: Array, settings: Settings) -> Splits:
    """Split `rows` by the holdout, by time, or else into repeated, stratified folds.

    More repeats leave the earlier ones as they are. If their number is left open, there are four.
    """
    if data.holdout is not None:
        train, test = _by_holdout(data, data.holdout, rows)
        is_as_shipped = len(train) + len(test) == len(data.rows)
        return _refitted(data, [(train, test)], settings, is_as_shipped)
    require_both_outcomes(data, rows, settings.folds)
    if data.times is not None:
        return _refitted(data, _in_time_order(data, data.times, rows, settings.folds), settings)
    splits = Splits()
    for repeat in range(settings.repeats or 4):
        rng = np.random.default_rng([settings.seed, repeat])
        rank = stratified_ranks(data, rows, rng)
        turn, outer = np.divmod(rank, settings.folds)
        for fold in range(settings.folds):
            roles = np.full(len(data), UNUSED, dtype=np.int8)
            # Each training person's place once the test fold is taken out of the ranking.
            inner = (rank - turn - (outer > fold)) % INNER_FOLDS
            roles[rows] = np.where(outer == fold, TEST, inner)
            splits.append(Split(repeat, fold, int(rng.integers(2**31)), roles))
    return splits


def stratified_ranks(data: ParsedData, rows: Array, rng: np.random.Generator) -> Array:
    """Rank each row's person, so that the rank modulo k gives k stratified, grouped folds."""
    person_ids = data.person_ids[rows]
    sizes = np.bincount(person_ids, minlength=len(data))
    favorable = np.bincount(person_ids, data.classes[rows], minlength=len(data))
    people = rng.permutation(np.flatnonzero(sizes))
    strata = sizes[people] + (sizes.max() + 1) * np.round(4 * favorable[people] / sizes[people])
    rank = np.zeros(len(data), dtype=np.int64)
    rank[people[np.argsort(strata, kind="stable")]] = np.arange(len(people))
    return rank[person_ids]


def roles_of(data: ParsedData, train: Array, test: Array, rng: np.random.Generator) -> Array:
    roles = np.full(len(data), UNUSED, dtype=np.int8)
    roles[train] = stratified_ranks(data, train, rng) % INNER_FOLDS
    roles[test] = TEST
    return roles


def untrained_split(data: ParsedData, rows: Array, seed: int) -> Split:
    """Make the one split of systems that need no training. It tests the holdout, or all `rows`."""
    if data.holdout is not None:
        rows = rows[data.holdout[rows]]
    roles = np.full(len(data), UNUSED, dtype=np.int8)
    roles[rows] = TEST
    return Split(0, 0, seed, roles)


def periods(times: Array, folds: int) -> Array:
    """Number `folds + 1` periods of about equal size. Equal times share a period."""
    moments = np.sort(times)
    places = len(times) * np.arange(1, folds + 1) // (folds + 1)
    first = np.searchsorted(moments, moments[0], side="right")
    if first > places[0]:
        # The first date is more than a period, as after a migration, so cut what follows it.
        places = first + (len(times) - first) * np.arange(folds) // folds
    cuts = np.unique(moments[places[places < len(times)]])
    return np.searchsorted(cuts, times, side="right")


def _refitted(
    data: ParsedData,
    parts: list[tuple[Array, Array]],
    settings: Settings,
    is_as_shipped: bool = False,
) -> Splits:
    """Repeat fixed training and test rows under other seeds, to count an unsteady model's noise.

    Unless they are the very rows that ship, each later repeat leaves one out. That shows the luck
    of a model whose seed is fixed.
    """
    rng = np.random.default_rng(settings.seed)
    splits = Splits()
    for repeat in range(settings.repeats or 4):
        for fold, (train, test) in enumerate(parts):
            roles = roles_of(data, train, test, rng)
            if repeat and not is_as_shipped:
                roles[np.random.default_rng([settings.seed, repeat]).choice(train)] = UNUSED
            splits.append(Split(repeat, fold, int(rng.integers(2**31)), roles))
    return splits


def _by_holdout(data: ParsedData, holdout: Array, rows: Array) -> tuple[Array, Array]:
    if holdout.all():
        raise UsageError(
            "test=True holds out every row, which leaves none to train on. Pass a fitted model "
            "with refit=False. To train one here, leave test= out, or let it name some of the rows."
        )
    train = rows[~np.isin(data.person_ids[rows], data.person_ids[holdout])]
    test = rows[holdout[rows]]
    require_both_outcomes(data, train, INNER_FOLDS)
    return train, test


def _in_time_order(
    data: ParsedData, times: Array, rows: Array, folds: int
) -> list[tuple[Array, Array]]:
    """Pair each period after the first with the other people who came before it."""
    period = periods(times[rows], folds)
    if not period.any():
        raise DataError("time= needs a past and a future, but its column has only one value.")
    parts = []
    for number in range(1, period.max() + 1):
        test = rows[period == number]
        past = rows[period < number]
        train = past[~np.isin(data.person_ids[past], data.person_ids[test])]
        if len(np.unique(data.labels[train])) < 2:
            raise DataError(
                f"With time=, period {number + 1} has {len(train):,} earlier rows of others "
                "to learn from, which lack an outcome. Lower folds=, or pass entity=False "
                "if the model decides again on people it has seen."
            )
        parts.append((train, test))
    return parts


def require_both_outcomes(data: ParsedData, rows: Array, folds: int) -> None:
    if not data.task.has_outcomes:
        if len(np.unique(data.person_ids[rows])) < 2 * folds:
            raise DataError(f"{len(rows):,} rows have a label, too few for folds={folds}.")
        return
    for outcome, name in (True, "favorable"), (False, "unfavorable"):
        people = np.count_nonzero(np.bincount(data.person_ids[rows[data.classes[rows] == outcome]]))
        if people < folds:
            raise DataError(
                f"{data.label!r} is {name} for {people} people, too few for folds={folds}. "
                "Check favorable=, or bring more rows."
            )

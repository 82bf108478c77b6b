"""What most training rows say under a rule, and how several rules vote on a cell.

Cells are codes here: a position among a column's values, `MISSING` or `STRANGE`.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from ....arrays import Array
from .rules import Rule

MISSING = -1
STRANGE = -2
"""A value that the training rows lack, or a word among numbers. It is no key, and wins no vote."""

Codes: TypeAlias = Mapping[Hashable, Array]

_ROUNDS = 3
_CHANCE_OF_REPEATS = 0.001


@dataclass(frozen=True)
class Tally:
    """For each key, its commonest value and how the rows divide. The last two keys have no rows,
    so that `MISSING` and `STRANGE` can be looked up."""

    top: Array
    first: Array
    second: Array
    total: Array

    @classmethod
    def of(cls, keys: Array, values: Array) -> "Tally":
        size = int(keys.max(initial=0)) + 3
        span = int(values.max(initial=0)) + 1
        pairs = (keys.astype(np.int64) * span + values)[(keys >= 0) & (values >= 0)]
        pairs, counts = np.unique(pairs, return_counts=True)
        order = np.lexsort((-counts, pairs // span))
        (key, value), counts = np.divmod(pairs[order], span), counts[order]
        rank = np.arange(len(key)) - np.searchsorted(key, key)
        top = np.full(size, MISSING)
        top[key[rank == 0]] = value[rank == 0]
        first, second = (np.bincount(key, counts * (rank == each), size) for each in (0, 1))
        return cls(top, first, second, np.bincount(key, counts, size))

    @property
    def winners(self) -> Array:
        """The value of over half of each key's rows, and of twice as many as any other value."""
        is_clear = (2 * self.first > self.total) & (self.first >= 2 * self.second.clip(min=1))
        return np.where(is_clear, self.top, MISSING)

    @property
    def has_minority(self) -> Array:
        """Where the second value repeats more often than scattered errors would.

        That is a second town with the same postcode, and no error.
        """
        won = self.winners >= 0
        rate = 1 - self.first[won].sum() / max(self.total[won].sum(), 1)
        chance = bdtrc(self.second - 1, self.total.astype(int), rate)
        return (self.second > 1) & (chance < _CHANCE_OF_REPEATS)


class Majority:
    """What the training rows say under one rule."""

    def __init__(self, rule: Rule, training: Codes, *, is_stated: bool) -> None:
        self.rule = rule
        self.is_stated = is_stated
        self._combinations: list[pd.Index] = []
        keys = training[rule.left[0]]
        for name in rule.left[1:]:
            joined = _joined(keys, training[name])
            self._combinations.append(pd.Index(pd.unique(joined[joined >= 0])))
            keys = self._combinations[-1].get_indexer(joined)
        tally = Tally.of(keys, training[rule.right])
        self._winners = tally.winners
        self._is_known = tally.total > 0 if is_stated else self._winners >= 0
        if not is_stated:
            self._winners[tally.has_minority] = MISSING
        is_disputed = (self._winners < 0) & (tally.second > 0)
        self._expected = np.where(is_disputed, np.iinfo(np.int32).max, tally.top)

    def _keys(self, codes: Codes) -> Array:
        keys = codes[self.rule.left[0]]
        for name, combinations in zip(self.rule.left[1:], self._combinations, strict=True):
            keys = combinations.get_indexer(_joined(keys, codes[name]))
        return np.where(keys < len(self._winners), keys, STRANGE)

    def knows(self, codes: Codes) -> Array:
        """Mark the rows whose key the training rows say enough about."""
        return self._is_known[self._keys(codes)]

    def winners(self, codes: Codes) -> Array:
        """Give each row the value that a clear majority of its like have, or `MISSING`."""
        return self._winners[self._keys(codes)]

    def broken(self, codes: Codes) -> Array:
        """Mark the rows that contradict their like. Without a clear majority, all sides do."""
        expected = self._expected[self._keys(codes)]
        values = codes[self.rule.right]
        return (expected != values) & (expected != MISSING) & (values != MISSING)


class CarriedMajority:
    """An earlier batch's majority, and a new batch's own for the keys that it does not know."""

    def __init__(self, earlier: Majority, batch: Codes) -> None:
        self.rule = earlier.rule
        self.is_stated = earlier.is_stated
        self._earlier = earlier
        self._own = Majority(earlier.rule, batch, is_stated=earlier.is_stated)

    def winners(self, codes: Codes) -> Array:
        earlier = self._earlier
        return np.where(earlier.knows(codes), earlier.winners(codes), self._own.winners(codes))

    def broken(self, codes: Codes) -> Array:
        earlier = self._earlier
        return np.where(earlier.knows(codes), earlier.broken(codes), self._own.broken(codes))


Voters: TypeAlias = Sequence[Majority | CarriedMajority]


def _joined(keys: Array, codes: Array) -> Array:
    return np.where((keys < 0) | (codes < 0), MISSING, keys.astype(np.int64) << 32 | codes)


@dataclass(frozen=True)
class Election:
    """What became of the rows that broke a rule. The other arrays go by these `rows`."""

    rows: Array
    codes: Codes
    """The cells after the vote."""
    blamed: dict[Rule, Array]
    """For each rule, the rows in which it outvoted its right side, or is still broken."""


def elect(majorities: Voters, codes: Codes) -> Election:
    """Vote on each cell that breaks a rule. A mended cell may be a key in the next round."""
    rows = np.flatnonzero(np.any([each.broken(codes) for each in majorities], axis=0))
    cells = {name: column[rows] for name, column in codes.items()}
    blamed = {each.rule: np.zeros(len(rows), dtype=bool) for each in majorities}
    ballots = _ballots(majorities, cells)
    for _ in range(_ROUNDS):
        for name, cast in _trusted(ballots).items():
            votes = np.array(list(cast.values()))
            choice = votes.max(axis=0)
            agree = (choice >= 0) & ((votes == choice) | (votes < 0)).all(axis=0)
            cells[name] = np.where(agree, choice, cells[name])
            for rule, vote in cast.items():
                blamed[rule] |= agree & (vote >= 0)
        ballots = _ballots(majorities, cells)
    for each in majorities:
        blamed[each.rule] |= each.broken(cells) if each.is_stated else ballots[each.rule] >= 0
    return Election(rows, cells, blamed)


def _ballots(majorities: Voters, cells: Codes) -> dict[Rule, Array]:
    """Give each rule's other value for a cell, unless any rule confirms the cell as it is."""
    winners = {each.rule: each.winners(cells) for each in majorities}
    stands = {name: values == MISSING for name, values in cells.items()}
    for rule, values in winners.items():
        stands[rule.right] |= values == cells[rule.right]
    return {rule: np.where(stands[rule.right], MISSING, each) for rule, each in winners.items()}


def _trusted(ballots: dict[Rule, Array]) -> dict[Hashable, dict[Rule, Array]]:
    """Sort ballots by column, without those whose own key is in question."""
    in_question: dict[Hashable, Array] = {}
    for rule, votes in ballots.items():
        in_question[rule.right] = in_question.get(rule.right, False) | (votes >= 0)
    trusted: dict[Hashable, dict[Rule, Array]] = {}
    for rule, votes in ballots.items():
        for name in in_question.keys() & rule.left:
            votes = np.where(in_question[name], MISSING, votes)
        trusted.setdefault(rule.right, {})[rule] = votes
    return trusted

"""Finding the rules that a table keeps but for a few errors.

Most columns that predict another are no rule: most husbands are married to a civilian, and the
others are no errors. A vote would erase such minorities, so the bar is high.
"""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....arrays import Array
from .majorities import MISSING, Codes, Majority, Tally, elect
from .rules import Rule

_KEPT = 0.85
"""A rule holds in this share of the rows, and explains as much of its right side's variety."""
_LEAST_ROWS = 30
_LEAST_MINORITY = 10
_MOST_ROWS = 20_000
_SCREENED_PAIRS = 500
_MANY_SPELLINGS = 5
_DIGIT = re.compile(r"\d")


def find_rules(
    codes: Codes, values: Mapping[Hashable, pd.Index], targets: Collection[Hashable]
) -> list[Rule]:
    """Find the rules from one column to another.

    Args:
        codes: The training rows, one for each person.
        values: For each column, what its codes stand for.
        targets: The columns that a rule may lead to.
    """
    rules = []
    for left, keys in codes.items():
        rows = _rows_that_share_a_key(keys)
        if len(rows) < _LEAST_ROWS:
            continue
        neighbours = np.flatnonzero(keys[rows[1:]] == keys[rows[:-1]])
        neighbours = neighbours[:: 1 + len(neighbours) // _SCREENED_PAIRS]
        first, second = rows[neighbours], rows[neighbours + 1]
        rules += [
            Rule((left,), right)
            for right in targets
            if right != left
            and _mostly_equal(codes[right][first], codes[right][second])
            and _holds(keys[rows], codes[right][rows], values[right])
        ]
    return rules


class Minority(NamedTuple):
    """The rows with one of these `values` in `column`, whose `right` no vote may change."""

    column: Hashable
    values: Array
    right: Hashable


def outvoted_whole(majorities: Sequence[Majority], training: Codes) -> list[Minority]:
    """Find the kinds of rows that nearly all break a rule. It may just not apply to them."""
    election = elect(majorities, training)
    minorities = []
    for right, after in election.codes.items():
        outvoted = election.rows[after != training[right][election.rows]]
        for name in training.keys() - {right} if len(outvoted) >= _LEAST_MINORITY else ():
            values, counts = np.unique(training[name][outvoted], return_counts=True)
            is_large = (values >= 0) & (counts >= _LEAST_MINORITY)
            values, counts = values[is_large], counts[is_large]
            has_cell = (training[name] >= 0) & (training[right] != MISSING)
            sizes = np.bincount(training[name][has_cell])[values]
            if len(whole := values[counts >= _KEPT * sizes]):
                minorities.append(Minority(name, whole, right))
    return minorities


def _rows_that_share_a_key(keys: Array) -> Array:
    """Sort by key the rows whose key repeats, if most do. Of many rows, take some keys whole."""
    rows = np.flatnonzero(keys >= 0)
    keys = pd.factorize(keys[rows])[0]
    sizes = np.bincount(keys)
    repeats = sizes[keys] > 1
    if 2 * repeats.sum() < len(rows) or len(sizes) < 2:
        return rows[:0]
    # Few large keys are thinned out by rows, and many small ones by keys.
    step = 1 + len(rows) // _MOST_ROWS
    drawn = (
        keys if len(sizes) > _MOST_ROWS / 10 else np.random.default_rng(0).permutation(len(rows))
    )
    kept = np.flatnonzero(repeats & (drawn % step == 0))
    return rows[kept[np.argsort(keys[kept], kind="stable")]]


def _mostly_equal(first: Array, second: Array) -> bool:
    """Rule out most pairs of columns cheaply, by pairs of rows with the same key."""
    known = (first != MISSING) & (second != MISSING)
    return bool(2 * np.count_nonzero(known & (first == second)) > np.count_nonzero(known))


def _holds(keys: Array, cells: Array, values: pd.Index) -> bool:
    """Tell whether nearly all rows keep a rule, and not merely because one value is so common."""
    tally = Tally.of(keys, cells)
    judged = (cells >= 0) & (tally.total[keys] > 1)
    winners, cells = tally.winners[keys[judged]], cells[judged]
    keeps = winners == cells
    if len(cells) < _LEAST_ROWS or keeps.mean() < _KEPT:
        return False
    is_typo = _misspelt(cells, winners, values)
    variety = np.count_nonzero(~is_typo) - np.bincount(cells[~is_typo]).max()
    exceptions = np.count_nonzero(~keeps & ~is_typo)
    if variety < _LEAST_MINORITY:  # nothing to explain, unless one value is spelt in many ways
        return not exceptions and len(np.unique(cells[is_typo])) >= _MANY_SPELLINGS
    return bool(exceptions <= (1 - _KEPT) * variety)


def _misspelt(cells: Array, winners: Array, values: pd.Index) -> Array:
    """Mark the words that look like their key's winner, and win nowhere themselves."""
    is_typo = np.zeros(len(cells), dtype=bool)
    if values.dtype == object:
        rows = np.flatnonzero((winners >= 0) & ~np.isin(cells, winners))
        words = values.to_numpy()
        is_typo[rows] = list(map(_looks_like, words[cells[rows]], words[winners[rows]]))
    return is_typo


@lru_cache(maxsize=2**14)
def _looks_like(word: str, other: str) -> bool:
    """Tell whether half of the letters match. Codes that differ only in digits do not."""
    if _DIGIT.sub("", word) == _DIGIT.sub("", other):
        return False
    return SequenceMatcher(None, word[:40].casefold(), other[:40].casefold()).ratio() >= 0.5

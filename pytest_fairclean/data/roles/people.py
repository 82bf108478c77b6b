"""Which rows belong to one person."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from math import comb

import numpy as np
import pandas as pd

from ...arrays import Array, digest
from ...errors import DataError
from ..columns.cells import factorize
from ..groups.attributes import Attribute
from .identity import occurrences

_BEYOND_CHANCE = 20
"""Equal rows are one person if they are this many times as many as chance would give."""
_ENOUGH = 20
"""Fewer distinct rows or ids than this show no pattern."""


def first_rows_of_entities(codes: Array) -> Array:
    """Find the first row with each row's code, or -1 where the code is -1."""
    _, first, entity = np.unique(codes, return_index=True, return_inverse=True)
    return np.where(codes < 0, -1, first[entity])


def copies_beyond_chance(
    columns: Sequence[pd.Series], first_duplicate: Array, odds: float = _BEYOND_CHANCE
) -> Array:
    """Find the first row that each row is a copy of. Rows that are equal by chance stay apart.

    Args:
        columns: What the rows are compared by.
        first_duplicate: The first row that equals each row in all of them.
        odds: How many times as many as chance would give the copies must be.
    """
    rows = np.arange(len(first_duplicate))
    distinct = np.flatnonzero(first_duplicate == rows)
    if len(distinct) == len(rows):
        return rows
    sizes = np.bincount(first_duplicate)[distinct]
    is_copied = np.zeros(len(rows), dtype=bool)
    codes = [_numbered(column.iloc[distinct]) for column in columns]
    is_beyond_chance = sizes[sizes > 1] - 1 > odds * _equal_by_chance(codes, sizes)
    is_copied[distinct[sizes > 1]] = is_beyond_chance & ~_is_a_crowd(codes, sizes)[sizes > 1]
    # If every row occurs a multiple of n times, the whole table was loaded n times.
    loads = np.gcd.reduce(sizes)
    if loads > 1 and len(distinct) >= _ENOUGH:
        turn = occurrences(first_duplicate) // loads
        rows = first_rows_of_entities(turn * len(rows) + first_duplicate)
    return np.where(is_copied[first_duplicate], first_duplicate, rows)


def _is_a_crowd(columns: list[Array], sizes: Array) -> Array:
    """Mark the rows that many people have because their values are common, such as a score of 0.

    Copying multiplies records alike, so such a row is far commoner than most. And unlike one record
    that was copied many times, it is no commoner than its values make it.
    """
    stands_out = (sizes > _BEYOND_CHANCE * np.median(sizes)) | (len(sizes) < _ENOUGH)
    expected = np.full(len(sizes), float(sizes.sum()))
    # Columns that tell all rows apart look like recodings of each other, but each is evidence.
    fine = [codes for codes in columns if codes.max() >= _ENOUGH]
    coarse = _informative([codes for codes in columns if codes.max() < _ENOUGH])
    for codes in *fine, *coarse:
        expected *= np.bincount(codes, sizes)[codes] / sizes.sum()
    return stands_out & (sizes <= _BEYOND_CHANCE * expected)


def _equal_by_chance(columns: list[Array], sizes: Array) -> Array:
    """Estimate, for each repeated row, how many other people would equal it by chance.

    The columns hold each distinct row once, and `sizes` says how often it occurs. From the coarsest
    column to the finest, the estimate shrinks by the share of others who have the row's value. It
    never falls below the count of those who really match so far, so related columns do not make a
    common row look rare. A column that nearly repeats the one before it shrinks nothing.
    """
    repeated = np.flatnonzero(sizes > 1)
    own = sizes[repeated]
    others = np.maximum(sizes.sum() - own, 1)
    expected = others.astype(float)
    matched = np.zeros(len(sizes), dtype=np.int64)
    for before, codes in pairwise([matched, *_informative(columns)]):
        if not _nearly_repeats(before, codes):
            expected *= (np.bincount(codes, sizes)[codes[repeated]] - own) / others
        matched = pd.factorize(matched * (codes.max() + 1) + codes)[0]
        expected = np.maximum(expected, np.bincount(matched, sizes)[matched[repeated]] - own)
    return expected


def _nearly_repeats(before: Array, codes: Array) -> bool:
    """Tell whether rows that agree in one column differ in the next far less than any rows do."""
    agreeing = _equal_pairs(before)
    differing = agreeing - _equal_pairs(before.astype(np.int64) * (codes.max() + 1) + codes)
    share_differing = 1 - _equal_pairs(codes) / max(comb(len(codes), 2), 1)
    return _BEYOND_CHANCE * (differing + 1) < agreeing * share_differing


def _equal_pairs(codes: Array) -> int:
    counts = np.bincount(pd.factorize(codes)[0])
    return int(counts @ (counts - 1)) // 2


def _numbered(column: pd.Series) -> Array:
    """Number the values, missing too, by first appearance. Recodings get the same numbers."""
    return pd.factorize(factorize(column)[0])[0].astype(np.int32)


def _informative(columns: list[Array]) -> list[Array]:
    """Put the coarsest column first, and leave out recodings of another."""
    return sorted({digest(codes): codes for codes in columns}.values(), key=np.max)


def refuse_repeated_people(name: Hashable, ids: Array, attributes: Sequence[Attribute]) -> None:
    """Ask for `entity=` if rows with one id share their groups more than chance explains.

    Args:
        name: The column that is named like an id.
        ids: A code for each row's id, or -1 for a row that is not to be looked at.
        attributes: The groups of the same rows.
    """
    first = first_rows_of_entities(ids)
    repeats = np.flatnonzero((first >= 0) & (first != np.arange(len(ids))))
    people = np.count_nonzero(ids >= 0) - len(repeats)
    if people < _ENOUGH or 100 * len(repeats) < people:
        return
    log_chance = 0.0
    for attribute in attributes:
        earlier = attribute.codes[first[repeats]]
        later = attribute.codes[repeats]
        known = (earlier >= 0) & (later >= 0)
        sizes = attribute.sizes(np.arange(len(ids)))
        chances = sizes[earlier[known]] / sizes.sum()
        agree = earlier[known] == later[known]
        # A few people's records disagree, through a typing error or a birthday.
        if np.count_nonzero(~agree) > 0.2 * (1 - chances).sum():
            return
        log_chance = min(log_chance, np.log(chances[agree]).sum())
    if log_chance < np.log(1e-6):
        raise DataError(
            f"{name!r} has {people:,} values in {people + len(repeats):,} rows, and rows with one "
            "value share their sensitive values, as one person's rows do. Counting them as "
            f"different people would overstate the evidence. Pass entity={name!r}, or "
            "entity=False if each row is a person."
        )

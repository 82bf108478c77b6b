"""The built-in encoding, learnt from training rows.

A number is standardised, with an indicator where it is missing. A category is one-hot, with a level
of its own for missing. Many rare dummies stay as they are, in a sparse matrix. Names play no
part, so equal data gives equal bytes.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ...arrays import Array
from ...data.columns.tidy import category_columns, number_blocks

MAX_LEVELS = 1000
"""Rarer levels of a column, like levels that training never saw, are encoded as all zeros."""
_MANY_DUMMIES = 100
_RARE = 0.1


@dataclass(frozen=True)
class Encoded:
    numbers: Array
    """Rows by number columns."""
    levels: Array
    """Rows by category columns: the one-hot column that is set, or -1."""
    n_levels: int
    extra: sparse.csr_array | None = None
    """A transformer's wide sparse output, and many rare dummies."""

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def width(self) -> int:
        extra = 0 if self.extra is None else self.extra.shape[1]
        return self.numbers.shape[1] + self.n_levels + extra

    def rest(self) -> sparse.csr_array:
        """Everything but the numbers."""
        present = self.levels >= 0
        starts = np.zeros(len(self) + 1, dtype=np.int32)
        np.cumsum(present.sum(axis=1), out=starts[1:])
        one_hot = sparse.csr_array(
            (np.ones(starts[-1], dtype=np.float32), self.levels[present], starts),
            shape=(len(self), self.n_levels),
        )
        return one_hot if self.extra is None else sparse.hstack([one_hot, self.extra], format="csr")

    def dense(self) -> Array:
        return np.hstack([self.numbers, self.rest().toarray()])

    def sparse(self) -> sparse.csr_array:
        """With every number stored, even a zero, as xgboost reads an absent entry as missing."""
        rows, columns = self.numbers.shape
        where = np.tile(np.arange(columns, dtype=np.int32), rows)
        starts = np.arange(rows + 1, dtype=np.int32) * columns
        numbers = sparse.csr_array((self.numbers.ravel(), where, starts), shape=(rows, columns))
        return sparse.hstack([numbers, self.rest()], format="csr")


class Encoder:
    def __init__(
        self, features: pd.DataFrame, train: Array, extra: sparse.csr_array | None = None
    ) -> None:
        """Learn from the rows at positions `train`."""
        self._scales = _Scales.of(number_blocks(features, train))
        self._levels: dict[Hashable, dict[str | None, int]] = {}
        self._n_levels = 0
        categories = category_columns(features)
        self._dummies = _rare_levels(categories, train)
        for name, cells in categories.items():
            if name not in self._dummies and len(levels := _common_levels(cells, train)) > 1:
                self._levels[name] = {level: self._n_levels + i for i, level in enumerate(levels)}
                self._n_levels += len(levels)
        if extra is not None:
            known = _without_gaps(extra[train])
            n_gaps = _gaps_of(extra[train]).sum(axis=0)
            means = known.sum(axis=0) / np.maximum(len(train) - n_gaps, 1)
            largest = abs(known).max(axis=0).toarray().ravel()
            self._extra_with_gaps = np.flatnonzero(n_gaps)
            self._extra_means = sparse.diags_array(means)
            self._extra_scale = sparse.diags_array(1 / np.where(largest, largest, 1))

    def encode(
        self, features: pd.DataFrame, rows: Array, extra: sparse.csr_array | None = None
    ) -> Encoded:
        numbers, dummies = self._scales.apply(number_blocks(features, rows), len(rows))
        levels = []
        for name, places in self._levels.items():
            cells = features[name].array
            lookup = [places.get(level, -1) for level in [*cells.categories.tolist(), None]]
            levels.append(np.array(lookup, dtype=np.int32).take(cells.codes[rows]))
        if self._dummies:
            marks = [
                _has_level(features[name].array, level)[rows]
                for name, level in self._dummies.items()
            ]
            dummies.append(_ones_in(np.array(marks)))
        parts = [] if extra is None else [self._encode_extra(extra[rows])]
        parts += [each.T for each in dummies]
        return Encoded(
            numbers,
            np.array(levels, dtype=np.int32).reshape(len(levels), len(rows)).T,
            self._n_levels,
            sparse.hstack(parts, format="csr") if parts else None,
        )

    def _encode_extra(self, extra: sparse.csr_array) -> sparse.csr_array:
        """Scale each column to at most 1. A missing cell takes the mean, and an indicator."""
        gaps = _gaps_of(extra)
        filled = _without_gaps(extra) + gaps @ self._extra_means
        parts = [filled @ self._extra_scale, gaps[:, self._extra_with_gaps]]
        return sparse.hstack(parts, format="csr").astype(np.float32)


def _gaps_of(matrix: sparse.csr_array) -> sparse.csr_array:
    gaps = matrix.astype(float, copy=True)
    gaps.data = (~np.isfinite(gaps.data)).astype(float)
    gaps.eliminate_zeros()
    return gaps


def _without_gaps(matrix: sparse.csr_array) -> sparse.csr_array:
    known = matrix.astype(float, copy=True)
    known.data[~np.isfinite(known.data)] = 0
    return known


@dataclass(frozen=True)
class _Scales:
    """How each number column is encoded."""

    mean: Array
    spread: Array
    """Zero for a constant, which is left out."""
    has_gaps: Array
    is_dummy: Array

    @classmethod
    def of(cls, blocks: Iterable[Array]) -> "_Scales":
        measures = np.hstack([np.zeros((4, 0)), *map(_measure, blocks)])
        mean, spread, has_gaps, is_dummy = measures
        is_dummy = (is_dummy > 0) & (is_dummy.sum() > _MANY_DUMMIES)
        return cls(mean, np.where(is_dummy, 0, spread), has_gaps > 0, is_dummy)

    def apply(self, blocks: Iterable[Array], length: int) -> tuple[Array, list[sparse.csr_array]]:
        """Return the standardised columns, each with its missing marks, and the dummies as rows."""
        is_scaled = self.spread > 0
        ends = np.cumsum(is_scaled.astype(int) + self.has_gaps)
        numbers = np.empty((ends.max(initial=0), length), dtype=np.float32)
        dummies = []
        start = 0
        for block in blocks:
            own = np.arange(start, start + len(block))
            start += len(block)
            if self.is_dummy[own].any():
                dummies.append(_ones_in(block)[self.is_dummy[own]])
            gappy = self.has_gaps[own]
            numbers[ends[own[gappy]] - 1] = np.isnan(block[gappy])
            values = block if is_scaled[own].all() else block[is_scaled[own]]
            own = own[is_scaled[own]]
            values -= self.mean[own, None]
            values /= self.spread[own, None]
            values[np.isnan(values)] = 0
            numbers[ends[own] - 1 - self.has_gaps[own]] = values.clip(-1e6, 1e6, out=values)
        return numbers.T, dummies


def _measure(block: Array) -> Array:
    """Give each column's mean and spread, and whether it has missing cells or is a rare dummy."""
    size = block.shape[1]
    low = np.fmin.reduce(block, axis=1)
    high = np.fmax.reduce(block, axis=1)
    varies = low < high
    is_dummy = (low == 0) & (high == 1)
    if is_dummy.any():
        ones = np.count_nonzero(block == 1, axis=1)
        is_dummy &= (ones < _RARE * size) & (ones == np.count_nonzero(block != 0, axis=1))
        if is_dummy.all():
            share = ones / size
            return np.array([share, np.sqrt(share * (1 - share)), ~is_dummy, is_dummy])
    gaps = np.isnan(block)
    known = size - np.count_nonzero(gaps, axis=1)
    largest = np.where(varies, np.maximum(high, -low), 1)
    block[gaps | ~varies[:, None]] = 0
    block /= largest[:, None]  # so that squares cannot overflow
    mean = block.sum(axis=1) / np.maximum(known, 1)
    block -= mean[:, None]
    block[gaps] = 0
    spread = np.sqrt(np.einsum("ij,ij->i", block, block) / np.maximum(known, 1))
    return np.array([mean * largest, spread * largest, (known > 0) & (known < size), is_dummy])


def _ones_in(block: Array) -> sparse.csr_array:
    places = np.divmod(np.flatnonzero(block == 1), block.shape[1])
    return sparse.csr_array((np.ones(len(places[0]), dtype=np.float32), places), block.shape)


def _rare_levels(categories: dict[Hashable, pd.Categorical], train: Array) -> dict[Hashable, str]:
    """Find the rare level of each dummy, such as True, if there are many dummies."""
    found = {}
    for name, cells in categories.items() if len(categories) > _MANY_DUMMIES else ():
        if len(cells.categories) == 2 and (codes := cells.codes[train]).min() >= 0:
            second = np.count_nonzero(codes) / len(codes)
            if min(second, 1 - second) < _RARE:
                found[name] = cells.categories[int(second < _RARE)]
    return found if len(found) > _MANY_DUMMIES else {}


def _has_level(cells: pd.Categorical, level: str) -> Array:
    levels = cells.categories.tolist()
    return cells.codes == (levels.index(level) if level in levels else -2)


def _common_levels(cells: pd.Categorical, train: Array) -> list[str | None]:
    """In order of appearance, with None for missing."""
    codes = cells.codes[train]
    seen = pd.unique(codes)
    if len(seen) > MAX_LEVELS:
        counts = np.bincount(codes + 1)[seen + 1]
        seen = seen[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]
    return np.append(cells.categories.to_numpy(), [None])[seen].tolist()

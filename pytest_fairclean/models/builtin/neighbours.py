"""k nearest neighbours, with k tuned by cross-validation. One exact search serves every k."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ...arrays import Array
from ..problem import Problem
from .encoding import Encoded

GRID = (5, 15, 31, 63)
MAX_ROWS = 200_000

_QUERIES = 64
_BLOCK = 16
_FAR = np.float32(1e30)
_TREE_ROWS, _TREE_COLUMNS, _TREE_SHARE = 20_000, 24, 0.04
"""Where a tree was measured to beat the matrix product."""


@dataclass(frozen=True)
class Fitted:
    k: int
    points: "Points"
    labels: Array
    weights: Array | None

    def __call__(self, features: Encoded) -> Array:
        return _vote(self.labels, self.weights, Points.of(features).nearest(self.points, self.k))


def fit(problem: Problem[Encoded]) -> Fitted:
    points = Points.of(problem.features)
    # Equally near neighbours are taken in this order, so it must say nothing about the label.
    order = np.random.default_rng(problem.seed).permutation(problem.n_train)
    labels, weights = problem.labels, problem.weights
    losses = np.zeros(len(GRID))
    for fold in problem.inner_folds:
        held_out, others = order[problem.folds[order] == fold], order[problem.folds[order] != fold]
        nearest = others[points[held_out].nearest(points[others], max(GRID))]
        votes = np.array([_vote(labels, weights, nearest[:, :k]) for k in GRID])
        losses += problem.losses(held_out, votes).sum(axis=1)
    weights = None if weights is None else weights[order]
    return Fitted(GRID[losses.argmin()], points[order], labels[order], weights)


def _vote(labels: Array, weights: Array | None, neighbours: Array) -> Array:
    return np.average(
        labels[neighbours], axis=1, weights=None if weights is None else weights[neighbours]
    )


@dataclass(frozen=True)
class Points:
    """Encoded rows, ready for Euclidean distances."""

    numbers: Array
    rest: sparse.csr_array
    rank: Array
    """Sorting by it brings like categories together, so that a batch touches few columns."""

    @classmethod
    def of(cls, features: Encoded) -> "Points":
        levels = features.levels.T
        rank = np.arange(len(features))
        if levels.size:
            rank = np.argsort(np.lexsort(levels[np.argsort(np.ptp(levels, axis=1), kind="stable")]))
        return cls(features.numbers, features.rest(), rank)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Array) -> "Points":
        return Points(self.numbers[rows], self.rest[rows], self.rank[rows])

    def dense(self) -> Array:
        return np.hstack([self.numbers, self.rest.toarray()])

    @cached_property
    def tree(self) -> KDTree | None:
        """A tree, if a search in it would visit few of these points."""
        columns = self.numbers.shape[1] + self.rest.shape[1]
        if len(self) < _TREE_ROWS or not 0 < columns <= _TREE_COLUMNS:
            return None
        tree = KDTree(self.dense(), leafsize=32, balanced_tree=False)
        probes = tree.data[:_QUERIES]
        reach = 2 * tree.query(probes, [max(GRID)])[0][:, 0]
        visited = tree.query_ball_point(probes, reach, return_length=True).mean()
        return tree if visited < _TREE_SHARE * len(self) else None

    def nearest(self, among: "Points", k: int) -> Array:
        """For each of these points, the positions of its k nearest in `among`, nearest first."""
        k = min(k, len(among))
        if among.tree is not None:
            return among.tree.query(self.dense(), range(1, k + 1))[1]
        block = max(1, min(_BLOCK, round((len(among) / k) ** 0.5)))
        found = np.empty((len(self), k), dtype=np.intp)
        for batch, distances in self.distances(among, -(-len(among) // block) * block):
            found[batch] = _smallest(distances, k, block)
        return found

    def distances(self, among: "Points", width: int) -> Iterator[tuple[Array, Array]]:
        """Batches of positions, with their squared distances less a constant for each row.

        Columns past `len(among)` are infinitely far. A batch is overwritten by the next.
        """
        # |a - b|^2 = |a|^2 - 2ab + |b|^2, and |a|^2 does not change a's order of neighbours.
        fixed = 1 + self.numbers.shape[1]
        most = min(self.rest.shape[1], _QUERIES * np.diff(self.rest.indptr).max(initial=0))
        right = np.zeros((fixed + most, width), dtype=np.float32)
        right[0] = _FAR
        right[0, : len(among)] = (among.numbers**2).sum(axis=1) + among.rest.power(2).sum(axis=1)
        right[1:fixed, : len(among)] = among.numbers.T
        columns = among.rest.T.tocsr()
        columns.resize(columns.shape[0], width)
        if is_small := columns.shape[0] * width <= 2**25:
            columns = columns.toarray()
        order = np.argsort(self.rank)
        asked, out = self[order], np.empty((_QUERIES, width), dtype=np.float32)
        owner = np.arange(len(self)).repeat(np.diff(asked.rest.indptr))
        for start in range(0, len(self), _QUERIES):
            batch = order[start : start + _QUERIES]
            cells = slice(asked.rest.indptr[start], asked.rest.indptr[start + len(batch)])
            used, place = np.unique(asked.rest.indices[cells], return_inverse=True)
            left = np.zeros((len(batch), fixed + len(used)), dtype=np.float32)
            left[:, 0], left[:, 1:fixed] = 1, -2 * self.numbers[batch]
            left[owner[cells] - start, fixed + place] = -2 * asked.rest.data[cells]
            right[fixed : left.shape[1]] = columns[used] if is_small else columns[used].toarray()
            yield batch, np.matmul(left, right[: left.shape[1]], out=out[: len(batch)])


def _smallest(distances: Array, k: int, block: int) -> Array:
    """The k smallest of a row lie in the k blocks with the smallest minima, so only those count."""
    rows, width = distances.shape
    blocks = width // block
    minima = distances.reshape(rows, block, blocks).min(axis=1)
    best = np.argpartition(minima, k - 1, axis=1)[:, :k]
    candidates = (best[:, None, :] + blocks * np.arange(block)[:, None]).reshape(rows, -1)
    row = np.arange(rows)[:, None]
    values = distances.ravel().take(candidates + row * width)
    nearest = np.argpartition(values, k - 1, axis=1)[:, :k]
    return candidates[row, nearest[row, np.argsort(values[row, nearest], axis=1)]]

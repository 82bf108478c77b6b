"""Small boosted trees from scikit-learn: cheap enough to run beside every log-reg.

They have no tuning, early stopping or subsampling, so equal data gives equal trees.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from ...arrays import Array
from ..problem import Problem
from .encoding import Encoded

MAX_ROWS = 30_000
MAX_COLUMNS = 64
"""Of the number columns, and of a wide sparse matrix, the most telling ones are kept."""

_ROUNDS = 20
_BINS = 64
_LEAST_LEVEL_ROWS = 10
"""A rarer level counts as average, or the trees would learn its rows' own labels from it."""


@dataclass(frozen=True)
class _Columns:
    """Turns encoded rows into a few dense columns, with one for each category."""

    numbers: Array
    extra: Array
    level_rates: Array
    """Each level's mean label, less the overall mean. The last is for unknowns."""

    @classmethod
    def of(cls, problem: Problem[Encoded]) -> "_Columns":
        features = problem.features
        weights = problem.row_weights / problem.row_weights.mean()
        residuals = weights * (problem.labels - np.average(problem.labels, weights=weights))
        size = features.n_levels + 1
        counts = np.zeros(size)
        totals = np.zeros(size)
        sums = np.zeros(size)
        for column in features.levels.T:
            levels = column % size
            counts += np.bincount(levels, minlength=size)
            totals += np.bincount(levels, weights, size)
            sums += np.bincount(levels, residuals, size)
        rates = np.where(counts < _LEAST_LEVEL_ROWS, 0, sums / (totals + _LEAST_LEVEL_ROWS))
        rates[-1] = 0
        extra = np.arange(0)
        if features.extra is not None:
            extra = _most_telling(features.extra, residuals)
        return cls(_most_telling(features.numbers, residuals), extra, rates)

    def __call__(self, features: Encoded) -> Array:
        parts = [features.numbers[:, self.numbers], self.level_rates[features.levels]]
        if features.extra is not None:
            parts.append(features.extra[:, self.extra].toarray())
        return np.hstack(parts)


@dataclass(frozen=True)
class Fitted:
    columns: _Columns
    edges: list[Array]
    estimator: Any

    def __call__(self, features: Encoded) -> Array:
        matrix = _binned(self.columns(features), self.edges)
        with _one_thread():
            if hasattr(self.estimator, "predict_proba"):
                return self.estimator.predict_proba(matrix)[:, 1]
            return self.estimator.predict(matrix)


def fit(problem: Problem[Encoded]) -> Fitted:
    """Train the trees."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    columns = _Columns.of(problem)
    matrix = columns(problem.features)
    edges = [_bin_edges(column) for column in matrix.T]
    kinds = HistGradientBoostingRegressor, HistGradientBoostingClassifier
    kind = kinds[problem.task.has_outcomes]
    estimator = kind(
        max_iter=_ROUNDS,
        learning_rate=0.4,
        max_depth=3,
        l2_regularization=1.0,
        early_stopping=False,
        random_state=0,
    )
    with _one_thread():
        estimator.fit(_binned(matrix, edges), problem.labels, sample_weight=problem.weights)
    return Fitted(columns, edges, estimator)


def _most_telling(matrix: Array | sparse.csr_array, residuals: Array) -> Array:
    """Choose the columns whose values or squares go most with the label. Squares find U-shapes."""
    if matrix.shape[1] <= MAX_COLUMNS:
        return np.arange(matrix.shape[1])
    strength = np.zeros(matrix.shape[1])
    for values in matrix, matrix * matrix:
        variance = (values * values).mean(axis=0) - values.mean(axis=0) ** 2
        correlation = np.abs(residuals @ values) / np.sqrt(np.maximum(variance, 1e-9))
        strength = np.maximum(strength, correlation)
    return np.sort(np.argsort(-strength, kind="stable")[:MAX_COLUMNS])


def _bin_edges(column: Array) -> Array:
    """Cut at quantiles of the rows, and of the distinct values, so that thin tails get bins too.

    scikit-learn's own binning would take longer than the trees, above all with weights.
    """
    ordered = np.sort(column)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    shares = np.arange(_BINS) / _BINS
    cuts = [values[(shares * len(values)).astype(int)] for values in (ordered, distinct)]
    return np.union1d(*cuts)


def _binned(matrix: Array, edges: list[Array]) -> Array:
    bins = [np.searchsorted(cuts, column) for cuts, column in zip(edges, matrix.T, strict=True)]
    return np.array(bins, dtype=float).T


def _one_thread() -> Any:
    """Limit OpenMP here, since a limit set in the main thread does not reach the others."""
    return _openmp().limit(limits=1)


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")

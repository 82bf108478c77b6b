"""How a model's scores answer to its training rows, by influence functions.

A logistic regression stands in for the model, starting from the model's own scores. Its columns
are the encoded features and, unless those explain the scores, the leaves of trees that do.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, logit

from ...arrays import Array
from ..problem import Problem
from . import logistic
from .encoding import Encoded

_MAX_COLUMNS = 1000
_LINEAR = 0.95
"""A model counts as linear if the features explain this share of its margins' variance."""
_TREES = 30
_TREE_DEPTH = 4
_TREE_ROWS = 5000
_LEAF_PENALTY = 30.0
_SOFTNESS = 0.25
"""In log-odds, the scale on which a decision turns from denied to favorable."""
_LEAST_CHANCE = 1e-3


class Influence:
    """The first-order effect of training rows on margins, which are log-odds.

    Args:
        problem: The training rows.
        margins: The model's margins for `known`.
        c: The inverse penalty of a log-reg that was tuned on the training rows.
        known: Rows that the model has scored without training on them. By default, the training
            rows themselves, each scored by a fit on the others.
    """

    def __init__(
        self, problem: Problem[Encoded], margins: Array, c: float, known: Encoded | None = None
    ) -> None:
        parts = [problem.features] if known is None else [problem.features, known]
        first_known = 0 if known is None else problem.n_train
        columns = _linear_columns(parts)
        penalty = np.full(columns.shape[1], 1 / c)
        imitated = _imitate(columns, first_known, margins)
        if np.var(margins - imitated[first_known:]) > (1 - _LINEAR) * np.var(margins):
            leaves, imitated = _leaves(parts, first_known, margins, problem.seed)
            columns = sparse.hstack([columns, leaves], format="csr")
            penalty = np.append(penalty, np.full(leaves.shape[1], _LEAF_PENALTY))
        self.margins = margins if known is None else imitated[:first_known]
        """Those of the training rows."""
        self._training = columns[: problem.n_train]
        self._known = columns[first_known:]
        chances = expit(self.margins)
        self._hessian = _factor(
            self._training, problem.row_weights * chances * (1 - chances), penalty
        )

    def of(self, slopes: Array) -> Array:
        """Give what a unit of each training row's residual adds to `slopes @ margins`."""
        return self._training @ linalg.cho_solve(
            self._hessian, self._known.T @ slopes, check_finite=False
        )


def are_graded(scores: Array) -> bool:
    """Tell whether scores say more than a decision does."""
    return bool(np.isfinite(scores).all()) and len(np.unique(scores)) > 2


def margins_of(scores: Array, labels: Array) -> Array:
    """Turn scores on any scale into log-odds."""
    if scores.min() < 0 or scores.max() > 1:
        scores = calibrated(scores, labels)
    return logit(scores.astype(float).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))


def calibrated(scores: Array, labels: Array) -> Array:
    """Give the chance of a favorable label at each score, by Platt's method."""
    standard = (scores - scores.mean()) / (scores.std() or 1)
    column = Encoded(standard[:, None].astype(np.float32), np.zeros((len(scores), 0), int), 0)
    return logistic.fit(Problem(column, labels, None, np.arange(len(labels)) % 2, 0))(column)


def soft_decisions(margins: Array, cut: Array | float) -> tuple[Array, Array]:
    """Smooth the decisions at a cut-off. Returns them, and their slopes in the margins."""
    decisions = expit((margins - cut) / _SOFTNESS)
    return decisions, decisions * (1 - decisions) / _SOFTNESS


def under_quota(gradient: Array, slopes: Array) -> Array:
    """Allow for a fixed selection rate: whoever gains a place takes it from one at the cut-off."""
    return gradient - slopes * gradient.sum(axis=0) / slopes.sum(axis=0)


def cut_of(margins: Array, decisions: Array) -> float:
    """Find the margin that as many rows lie above as got a favorable decision."""
    return float(np.quantile(margins, 1 - decisions.mean()))


def _linear_columns(parts: list[Encoded]) -> sparse.csr_array:
    columns = sparse.vstack([part.sparse() for part in parts], format="csr")
    if columns.shape[1] > _MAX_COLUMNS:
        filled = np.bincount(columns.indices, minlength=columns.shape[1])
        columns = columns[:, np.argsort(-filled, kind="stable")[:_MAX_COLUMNS]]
    intercept = np.full((columns.shape[0], 1), 100.0)  # so large that no penalty holds it back
    return sparse.hstack([sparse.csr_array(intercept), columns], format="csr")


def _factor(
    columns: sparse.csr_array, weights: Array, penalty: Array | float
) -> tuple[Array, bool]:
    """Factor the Hessian of a weighted ridge regression."""
    hessian = (columns.T @ columns.multiply(weights[:, None]).tocsr()).toarray()
    hessian[np.diag_indices(len(hessian))] += penalty
    return linalg.cho_factor(hessian)


def _imitate(columns: sparse.csr_array, first_known: int, margins: Array) -> Array:
    """Fit the known rows' margins with a linear model, and give its margins for all rows."""
    known = columns[first_known:]
    unclipped = np.abs(margins) < logit(1 - 2 * _LEAST_CHANCE)
    factor = _factor(known, unclipped.astype(float), 1.0)
    imitated = columns @ linalg.cho_solve(factor, known.T @ (margins * unclipped))
    return imitated.clip(logit(_LEAST_CHANCE), logit(1 - _LEAST_CHANCE))


def _leaves(
    parts: list[Encoded], first_known: int, margins: Array, seed: int
) -> tuple[sparse.csr_array, Array]:
    """Fit the known rows' margins with trees. Returns all rows' leaves, and the trees' margins."""
    from sklearn.ensemble import GradientBoostingRegressor
    from sklearn.preprocessing import OneHotEncoder

    compact = _compact(parts, first_known, margins)
    drawn = np.random.default_rng(seed).permutation(len(margins))[:_TREE_ROWS]
    trees = GradientBoostingRegressor(
        n_estimators=_TREES,
        learning_rate=0.3,
        max_depth=_TREE_DEPTH,
        min_samples_leaf=10,
        max_features=min(compact.shape[1], 16),
        random_state=seed,
    ).fit(compact[first_known + drawn], margins[drawn])
    leaves = OneHotEncoder().fit_transform(trees.apply(compact))
    return sparse.csr_array(leaves), trees.predict(compact)


def _compact(parts: list[Encoded], first_known: int, margins: Array) -> Array:
    """Give each category one column, with its levels' mean margins, which trees split quickly."""
    size = parts[0].n_levels + 1
    levels = np.vstack([part.levels for part in parts]) % size
    known = levels[first_known:].ravel()
    sums = np.bincount(known, (margins - margins.mean()).repeat(levels.shape[1]), size)
    means = sums / (np.bincount(known, minlength=size) + 1)
    columns = [np.vstack([part.numbers for part in parts]), means[levels]]
    if parts[0].extra is not None:
        columns.append(_linear_columns(parts)[:, 1:65].toarray())
    return np.hstack(columns).astype(np.float32)

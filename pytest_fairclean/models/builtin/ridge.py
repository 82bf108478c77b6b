"""Ridge regression, with alpha tuned by cross-validation.

It minimises the objective of scikit-learn's Ridge. One pass over the rows gives each inner fold's
sums of products, from which every fold and alpha is solved and scored.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ...arrays import Array
from ..problem import Problem
from .encoding import Encoded

GRID = (0.1, 1.0, 10.0, 100.0, 1000.0)
_MOST_DENSE_COLUMNS = 600
_CHUNK = 16_384


@dataclass(frozen=True)
class Fitted:
    alpha: float
    intercept: float
    coefficients: Array

    def __call__(self, features: Encoded) -> Array:
        on_numbers, on_rest = np.split(self.coefficients, [features.numbers.shape[1]])
        return self.intercept + features.numbers @ on_numbers + features.rest() @ on_rest


def fit(problem: Problem[Encoded]) -> Fitted:
    """Choose alpha by the squared error on the inner folds, and train on all rows."""
    if problem.features.width > _MOST_DENSE_COLUMNS:
        return _fit_wide(problem)
    centre = np.average(problem.labels, weights=problem.weights)
    spread = problem.labels.std() or 1.0
    by_fold = _products(problem, (problem.labels - centre) / spread)
    total = sum(by_fold.values(), start=np.zeros(1))
    losses = np.zeros(len(GRID))
    for fold in problem.inner_folds:
        for place, alpha in enumerate(GRID):
            residual = np.append(_solve(total - by_fold[fold], alpha), -1)
            losses[place] += residual @ by_fold[fold] @ residual
    alpha = GRID[losses.argmin()]
    solution = spread * _solve(total, alpha)
    return Fitted(alpha, centre + solution[0], solution[1:])


def _products(problem: Problem[Encoded], target: Array) -> dict[int, Array]:
    """Sum each inner fold's weighted products of the columns [1, features, target]."""
    features = problem.features
    first_level = 1 + features.numbers.shape[1]
    width = features.width + 2
    products = {}
    for fold in np.unique(problem.folds):
        members = np.flatnonzero(problem.folds == fold)
        products[fold] = np.zeros((width, width))
        for rows in np.array_split(members, len(members) // _CHUNK + 1):
            # A level of -1 lands in the last column, which the target then overwrites.
            design = np.zeros((len(rows), width), dtype=np.float32)
            levels = features.levels[rows]
            np.put_along_axis(design, np.where(levels < 0, -1, first_level + levels), 1, axis=1)
            design[:, 0] = 1
            design[:, 1:first_level] = features.numbers[rows]
            if features.extra is not None:
                design[:, first_level + features.n_levels : -1] = features.extra[rows].toarray()
            design[:, -1] = target[rows]
            if problem.weights is not None:
                design *= np.sqrt(problem.weights[rows, None])
            products[fold] += design.T @ design
    return products


def _solve(products: Array, alpha: float) -> Array:
    """Find the intercept, which has no penalty, and the coefficients."""
    penalty = np.append(0, np.full(len(products) - 2, alpha))
    matrix = products[:-1, :-1] + np.diag(penalty)
    try:
        return linalg.cho_solve(linalg.cho_factor(matrix, check_finite=False), products[:-1, -1])
    except linalg.LinAlgError:  # rounding outweighs alpha among collinear columns of many rows
        return np.linalg.lstsq(matrix, products[:-1, -1])[0]


def _fit_wide(problem: Problem[Encoded]) -> Fitted:
    """Leave many columns to scikit-learn, which solves them iteratively or by the rows."""
    from sklearn.linear_model import Ridge

    features = problem.features
    is_dense = 2 * features.numbers.shape[1] > features.width
    matrix = (features.dense() if is_dense else features.sparse()).astype(float)
    weights = problem.row_weights

    def trained(rows: Array, alphas: Array) -> Ridge:
        targets = np.tile(problem.labels[rows, None], len(alphas))
        return Ridge(alphas).fit(matrix[rows], targets, weights[rows])

    losses = np.zeros(len(GRID))
    for fold in problem.inner_folds:
        held_out = np.flatnonzero(problem.folds == fold)
        model = trained(np.flatnonzero(problem.folds != fold), np.array(GRID))
        losses += problem.losses(held_out, model.predict(matrix[held_out]).T).sum(axis=1)
    alpha = GRID[losses.argmin()]
    model = trained(np.arange(problem.n_train), np.array([alpha]))
    return Fitted(alpha, np.ravel(model.intercept_)[0], model.coef_.ravel())

"""L2-regularised logistic regression, with C tuned by cross-validation.

It minimises the objective of scikit-learn's LogisticRegression. All inner folds are solved in one
pass over the data, each C starts from the last, and the Hessian makes the problem nearly round.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, optimize
from scipy.special import expit

from ...arrays import Array
from ..problem import Problem
from .encoding import Encoded

GRID = (0.01, 0.1, 1.0, 10.0)

# Gradients are measured in standard errors of the coefficients.
_TUNING_TOLERANCE, _FINAL_TOLERANCE = 0.1, 0.003
_DENSE_LEVELS = 128
_CHUNK = 65_536


@dataclass(frozen=True)
class Fitted:
    c: float
    coefficients: Array
    """The intercept first."""

    def __call__(self, features: Encoded) -> Array:
        intercept, on_numbers, on_rest = np.split(
            self.coefficients, [1, 1 + features.numbers.shape[1]]
        )
        return expit(intercept + features.numbers @ on_numbers + features.rest() @ on_rest)


def fit(problem: Problem[Encoded]) -> Fitted:
    """Choose C on the inner folds, and train on all rows."""
    if _is_wider_than_long(problem):
        narrow, widen = _in_span_of_rows(problem)
        fitted = fit(narrow)
        return Fitted(fitted.c, np.append(fitted.coefficients[0], widen(fitted.coefficients[1:])))
    design = Design(problem)
    c, start, _ = _tune(design, problem)
    (final,) = design.solve(start[None], problem.row_weights[None], c, _FINAL_TOLERANCE)
    return Fitted(c, final[np.argsort(design.order)])


def out_of_fold(problem: Problem[Encoded]) -> Array:
    """Each training row's probability, from the model that did not see its inner fold."""
    if _is_wider_than_long(problem):
        problem = _in_span_of_rows(problem)[0]
    return _tune(Design(problem), problem)[2]


def _is_wider_than_long(problem: Problem[Encoded]) -> bool:
    return problem.features.numbers.shape[1] > problem.n_train


def _in_span_of_rows(
    problem: Problem[Encoded],
) -> tuple[Problem[Encoded], Callable[[Array], Array]]:
    """Rotate the features into one column a row at most, which leaves the optimum as it is.

    Also returns the function that rotates coefficients back.
    """
    numbers = problem.features.numbers.astype(float)
    rest = problem.features.rest()
    values, vectors = np.linalg.eigh(numbers @ numbers.T + (rest @ rest.T).toarray())
    is_real = values > 1e-10 * values.max()
    lengths = np.sqrt(values[is_real])
    vectors = vectors[:, is_real]

    def widen(coefficients: Array) -> Array:
        by_row = vectors @ (coefficients / lengths)
        return np.append(by_row @ numbers, by_row @ rest)

    no_levels = np.empty((problem.n_train, 0), dtype=np.int32)
    narrow = Encoded((vectors * lengths).astype(np.float32), no_levels, 0)
    return replace(problem, features=narrow), widen


def _tune(design: "Design", problem: Problem[Encoded]) -> tuple[float, Array, Array]:
    folds = problem.inner_folds
    weights = problem.row_weights * np.array([problem.folds != fold for fold in folds or [-2]])
    rows = np.arange(problem.n_train)
    held_out = np.flatnonzero(np.isin(problem.folds, folds))
    own_model = np.searchsorted(folds, problem.folds).clip(max=len(weights) - 1)
    design.measure_curvature(np.zeros(design.width), weights[0])
    start = design.solve(np.zeros((1, design.width)), weights[:1], GRID[0], 1.0)
    design.measure_curvature(start[0], weights[0])
    coefficients = start.repeat(len(weights), axis=0)
    tried = []
    for c in GRID:
        coefficients = design.solve(coefficients, weights, c, _TUNING_TOLERANCE)
        scores = expit(design.margins(coefficients)[own_model, rows])
        loss = problem.losses(held_out, scores[held_out]).sum()
        tried.append((loss, c, coefficients.mean(axis=0), scores))
        if c == GRID[1]:
            design.measure_curvature(coefficients.mean(axis=0), weights.mean(axis=0))
    return min(tried, key=lambda attempt: attempt[0])[1:]


class Design:
    """The intercept, numbers and common levels as a dense head; rare levels as a sparse tail."""

    def __init__(self, problem: Problem[Encoded]) -> None:
        features, n = problem.features, problem.n_train
        rest, self.width = features.rest(), features.width + 1
        self.order, self.tail = np.arange(self.width), None
        if rest.shape[1] > _DENSE_LEVELS:
            counts = np.bincount(rest.indices, minlength=rest.shape[1])
            by_count = np.argsort(-counts, kind="stable")
            common = min(_DENSE_LEVELS, int((counts >= n / 100).sum()))
            self.order[-len(by_count) :] = self.width - len(by_count) + by_count
            rest, self.tail = rest[:, by_count[:common]], rest[:, by_count[common:]]
        ones = np.ones((1, n), dtype=np.float32)
        self.head = np.vstack([ones, features.numbers.T, rest.T.toarray(order="C")])
        """By column and row."""
        self.cut = len(self.head)
        self.relabel(problem.labels)
        # Chunks stay in the processor's cache between the two products of a gradient.
        self.chunks = [slice(start, start + _CHUNK) for start in range(0, n, _CHUNK)]

    def relabel(self, labels: Array) -> None:
        self._signs = np.where(labels, np.float32(-1), np.float32(1))
        self._last: tuple[tuple[Array, Array], tuple[float, Array]] | None = None

    def margins(self, coefficients: Array) -> Array:
        coefficients = coefficients.astype(np.float32)
        margins = coefficients[:, : self.cut] @ self.head
        if self.tail is not None:
            margins += (self.tail @ coefficients[:, self.cut :].T).T
        return margins

    def solve(self, start: Array, weights: Array, c: float, tolerance: float) -> Array:
        """One model for each row of `weights`."""
        weights = weights.astype(np.float32)
        penalty = np.append(0, np.full(self.width - 1, 1 / c))
        for _ in range(50):
            start, done = self._descend(start, weights, penalty, tolerance)
            if done:
                break
            self.measure_curvature(start.mean(axis=0), weights.mean(axis=0))
        return start

    def measure_curvature(self, at: Array, weights: Array) -> None:
        """The Hessian of the loss, which changes little from one C or fold to the next."""
        chance = expit(self.margins(at[None])[0])
        curvature = weights.astype(np.float32) * np.maximum(chance * (1 - chance), 1e-6)
        self._hessian = np.zeros((self.cut, self.cut))
        for rows in self.chunks:
            scaled = self.head[:, rows] * np.sqrt(curvature[rows])
            self._hessian += scaled @ scaled.T
        # One-hot columns are collinear, and rounding must not make the matrix indefinite.
        self._hessian[np.diag_indices(self.cut)] *= 1 + 1e-5
        self._tail_curvature = 0 if self.tail is None else curvature @ self.tail.power(2)

    def _descend(
        self, start: Array, weights: Array, penalty: Array, tolerance: float
    ) -> tuple[Array, bool]:
        """A few L-BFGS steps, in coordinates where the Hessian is the identity."""
        factor = np.linalg.cholesky(self._hessian + np.diag(penalty[: self.cut]))
        whiten, _ = linalg.lapack.dtrtri(factor, lower=True)
        scale = (self._tail_curvature + penalty[self.cut :]) ** -0.5

        def transform(vectors: Array, matrix: Array) -> Array:
            return np.hstack([vectors[:, : self.cut] @ matrix, vectors[:, self.cut :] * scale])

        def objective(flat: Array) -> tuple[float, Array]:
            coefficients = start + transform(flat.reshape(start.shape), whiten)
            loss, gradient = self._loss(coefficients, weights)
            loss += (penalty * coefficients**2).sum() / 2
            return loss, transform(gradient + penalty * coefficients, whiten.T).ravel()

        # L-BFGS first tries a step of length 1. In this unit, that is Newton's step.
        at_start = objective(np.zeros(start.size))
        unit = max(float(np.linalg.norm(at_start[1])), tolerance)

        def rescaled(flat: Array) -> tuple[float, Array]:
            loss, gradient = objective(unit * flat) if flat.any() else at_start
            return loss, unit * gradient

        steps = 12 if self.tail is None else 40
        options = {"gtol": unit * tolerance, "ftol": 1e-10, "maxiter": steps}
        found = optimize.minimize(
            rescaled, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
        )
        return start + transform(unit * found.x.reshape(start.shape), whiten), found.status != 1

    def _loss(self, coefficients: Array, weights: Array) -> tuple[float, Array]:
        """Remember the last answer, since each C starts where the one before ended."""
        asked = coefficients.astype(np.float32), weights
        if not (self._last and all(map(np.array_equal, asked, self._last[0]))):
            self._last = asked, self._fresh_loss(*asked)
        return self._last[1]

    def _fresh_loss(self, coefficients: Array, weights: Array) -> tuple[float, Array]:
        loss, gradient = 0.0, np.zeros(coefficients.shape)
        if self.tail is not None:
            from_tail = (self.tail @ coefficients[:, self.cut :].T).T
        residuals = np.empty_like(weights)
        for rows in self.chunks:
            margins = coefficients[:, : self.cut] @ self.head[:, rows]
            if self.tail is not None:
                margins += from_tail[:, rows]
            loss += _log_loss(margins, self._signs[rows], weights[:, rows], residuals[:, rows])
            gradient[:, : self.cut] += (self.head[:, rows] @ residuals[:, rows].T).T
        if self.tail is not None:
            gradient[:, self.cut :] = residuals @ self.tail
        return loss, gradient


def _log_loss(margins: Array, signs: Array, weights: Array, slopes: Array) -> float:
    """Sum the weighted losses, and write their slopes. `margins` is used as scratch space."""
    wrongness = np.multiply(margins, signs, out=margins)
    capped = wrongness.clip(-30, 30)
    wrongness -= capped
    losses = np.maximum(wrongness, 0, out=wrongness)  # beyond the cap, the loss is a straight line
    odds = np.exp(capped, out=slopes)
    total = np.add(odds, 1, out=capped)
    slopes /= total
    slopes *= signs
    slopes *= weights
    losses += np.log(total, out=total)
    losses *= weights
    return losses.sum(dtype=np.float64)

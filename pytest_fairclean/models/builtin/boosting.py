"""xgboost, with the depth tuned by cross-validation."""

import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from ...arrays import Array
from ...errors import UsageError
from ..problem import Problem
from .encoding import Encoded

GRID = (2, 4, 6)
ROUNDS = 100

_CLEARLY_BEHIND = 2.0
"""Standard errors by which a depth must trail the best to be spared the remaining folds."""


def library() -> ModuleType:
    try:
        import xgboost
    except ImportError:
        package = "xgboost" if sys.platform == "darwin" else "xgboost-cpu"
        raise UsageError(f"model='xgboost' needs a library. Run: pip install {package}") from None
    return xgboost


@dataclass(frozen=True)
class Fitted:
    depth: int
    booster: Any

    def __call__(self, features: Encoded) -> Array:
        return self.booster.inplace_predict(_matrix(features))


def fit(problem: Problem[Encoded]) -> Fitted:
    xgboost, matrix = library(), _matrix(problem.features)

    def quantise(rows: Array, like: Any = None) -> Any:
        weights = None if problem.weights is None else problem.weights[rows]
        labels = problem.labels[rows]
        return xgboost.QuantileDMatrix(matrix[rows], labels, weight=weights, ref=like, nthread=1)

    def train(training: Any, depth: int) -> Any:
        objective = "binary:logistic" if problem.task.has_outcomes else "reg:squarederror"
        params = {"objective": objective, "max_depth": depth, "nthread": 1}
        booster = xgboost.Booster(params, [training])
        for round_ in range(ROUNDS):  # xgboost.train would add its callbacks to every round
            booster.update(training, round_)
        return booster

    everything = quantise(np.arange(problem.n_train))
    depths, losses = np.array(GRID), np.empty((len(GRID), 0))
    for fold in problem.inner_folds:
        if len(depths) == 1:
            break
        held_out = np.flatnonzero(problem.folds == fold)
        training, rows = (
            quantise(np.flatnonzero(problem.folds != fold), everything),
            matrix[held_out],
        )
        scores = np.array([train(training, depth).inplace_predict(rows) for depth in depths])
        losses = np.hstack([losses, problem.losses(held_out, scores)])
        behind = losses - losses[losses.sum(axis=1).argmin()]
        close = behind.sum(axis=1) <= _CLEARLY_BEHIND * np.linalg.norm(behind, axis=1)
        depths, losses = depths[close], losses[close]
    depth = int(depths[losses.sum(axis=1).argmin()])
    return Fitted(depth, train(everything, depth))


def _matrix(features: Encoded) -> Any:
    is_sparse = features.width > 2 * (features.numbers.shape[1] + features.levels.shape[1])
    return csr_matrix(features.sparse()) if is_sparse else features.dense()

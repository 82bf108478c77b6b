"""What one fit gets: training rows, and nothing else."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ..arrays import Array

INNER_FOLDS = 5

Features = TypeVar("Features")


@dataclass(frozen=True)
class Problem(Generic[Features]):
    features: Features
    labels: Array
    weights: Array | None
    folds: Array
    """The inner fold in which a row is held out for tuning, or -1 for never."""
    seed: int

    @property
    def n_train(self) -> int:
        return len(self.labels)

    @property
    def row_weights(self) -> Array:
        return np.ones(self.n_train) if self.weights is None else self.weights

    @property
    def inner_folds(self) -> list[int]:
        """The folds that have rows both to score and to learn from."""
        sizes = np.bincount(self.folds + 1, minlength=INNER_FOLDS + 1)[1:]
        return [fold for fold, size in enumerate(sizes) if 0 < size < self.n_train]

    def losses(self, rows: Array, probabilities: Array) -> Array:
        """The Brier loss of candidates (first axis) on held-out rows.

        Tuning minimises it because it is far steadier than accuracy, and finite for knn.
        """
        return (probabilities - self.labels[rows]) ** 2 * self.row_weights[rows]

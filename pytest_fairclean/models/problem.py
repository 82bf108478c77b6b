"""What one fit gets: training rows, and nothing else."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ..arrays import Array
from ..data.task import Task

INNER_FOLDS = 5

Features = TypeVar("Features")


@dataclass(frozen=True)
class Problem(Generic[Features]):
    """What a built-in model is trained on."""

    features: Features
    labels: Array
    weights: Array | None
    folds: Array
    """The inner fold in which a row is held out for tuning, or -1 for never."""
    seed: int

    @property
    def task(self) -> Task:
        return Task.of(self.labels)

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
        """The squared error, or Brier loss, of candidates (first axis) on held-out rows.

        Tuning minimises it because it is far steadier than accuracy, and finite for knn.
        """
        return (probabilities - self.labels[rows]) ** 2 * self.row_weights[rows]


class Rows(NamedTuple):
    """Some rows of a cleaned table, for a team's model."""

    raw: Any
    """A frame of the model's columns as the team knows them, or a wide sparse matrix."""
    tidy: pd.DataFrame
    """The normalised features, under the names that `raw` has for them."""


@dataclass(frozen=True)
class Training:
    """What a team's model is trained on, in the order that the cleaning gave."""

    rows: Rows
    label: pd.Series
    """The label's own values."""
    outcomes: Array
    """Whether each row is favorable, or its amount."""
    weights: Array | None
    seed: int
    columns_with_gaps: frozenset[Hashable]
    """The features that have a missing cell in the training rows or in those to be scored."""
    call: Callable[..., Any]
    """Calls a team's function on copies of frames, in the library that it is written for."""

"""What evaluation needs of a classifier."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array
from .problem import Rows, Training


class Scored(NamedTuple):
    scores: Array
    """Higher is more favorable. NaN where a model has no scores."""
    decisions: Array
    """What the model decides when left to itself."""


def amounts(values: Array) -> Scored:
    """Hold predicted amounts as scores. There are no decisions."""
    return Scored(values.astype(float), np.zeros(len(values), dtype=bool))


class Model(Protocol):
    @property
    def name(self) -> str:
        """What messages call it, such as "StandardScaler + LogisticRegression"."""

    @property
    def key(self) -> str | None:
        """Equal for models that give equal results; None where that cannot be known."""

    @property
    def is_thread_safe(self) -> bool:
        """Whether several fits may run at once in one process."""

    @property
    def is_frozen(self) -> bool:
        """Whether it was trained elsewhere, and only scores."""

    @property
    def reads_all_columns(self) -> bool:
        """Whether it takes its columns from the whole cleaned table, features or not."""


class TeamModel(ABC):
    """A team's estimator or function. It gets frames as the team knows them."""

    name: str
    key: str | None = None
    is_thread_safe = False
    is_frozen = False
    reads_all_columns = False
    reads_by_position = False
    """Whether it was fitted on a bare array, so that only the team knows its columns' order."""
    feature_names: list[Hashable] | None = None
    """The columns that it was fitted on, if it came fitted and knows them."""

    def columns(self, offered: list[Hashable]) -> list[Hashable]:
        """Choose among the features or, if it `reads_all_columns`, among all but the label."""
        return offered

    @abstractmethod
    def fit(self, training: Training) -> Callable[[Rows], Scored]:
        """Return the fitted model, as a function that can be pickled."""

    def scores(self, training: Training, rows: Rows) -> Scored:
        """Fit the model, and score `rows`."""
        return self.fit(training)(rows)

    def notes(self, training: Training) -> list[str]:
        """Say what the model gets beyond the cleaned table, because it cannot run without."""
        return []


@cache
def environment() -> str:
    """Identify this folder's code and the libraries that it computes with, for cache keys."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return " ".join([digest.hexdigest(), *map(metadata.version, ["numpy", "scipy"])])

"""Detectors of outliers among numbers."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.columns.tidy import as_list, columns_of, frame_of, number_names
from ...errors import DataError, UsageError, listing
from ...settings import require_share


def _number_columns(features: pd.DataFrame, detector: Any) -> list[Hashable]:
    numbers = number_names(features)
    others = features.columns.drop(numbers).tolist()
    if not numbers or (others and as_list(detector.columns)):
        raise DataError(
            f"{type(detector).__name__} looks at numbers, and there are none in "
            f"{listing(others)}. Name number columns in columns=."
        )
    return numbers


def _require_positive(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not float(value) > 0:
        raise UsageError(
            f"{name} must be a number above 0, not {value!r}. Use columns= for columns."
        )


class _Fences(ABC):
    """Flag the numbers outside `limits`, which `Clip` also reads."""

    @abstractmethod
    def _limits(self, values: Array) -> tuple[float, float]: ...

    def fit(self, features: pd.DataFrame, labels: pd.Series) -> Self:
        self.limits: dict[Hashable, tuple[float, float]] = {}
        for name, column in columns_of(features, _number_columns(features, self)).items():
            values = np.asarray(column)
            if (missing := np.isnan(values)).any():
                values = values[~missing]
            self.limits[name] = self._limits(values) if len(values) > 1 else (-np.inf, np.inf)
        return self

    def detect(self, features: pd.DataFrame) -> pd.DataFrame:
        flags = {}
        for name, column in columns_of(features, self.limits).items():
            low, high = self.limits[name]
            values = np.asarray(column)
            flags[name] = (values < low) | (values > high)
        return frame_of(flags, len(features)).set_axis(features.index)


@dataclass
class SDOutliers(_Fences):
    """Flag the numbers that are far from their column's mean in the training rows.

    Args:
        n: How many standard deviations from the mean a number may be.
        columns: The columns to look at. By default, the features that are numbers.
    """

    n: float = 3
    _: KW_ONLY
    columns: Sequence[Hashable] | None = None

    def __post_init__(self) -> None:
        _require_positive("n", self.n)

    @property
    def name(self) -> str:
        return "SD outliers" + ("" if self.n == 3 else f" (n={self.n:g})")

    def _limits(self, values: Array) -> tuple[float, float]:
        mean = values.mean()
        centred = values - mean
        reach = self.n * np.sqrt(np.einsum("i,i", centred, centred) / (len(values) - 1))
        return mean - reach, mean + reach


@dataclass
class IQROutliers(_Fences):
    """Flag the numbers that are far outside their column's quartiles in the training rows.

    Args:
        k: How many interquartile ranges outside the quartiles a number may be.
        columns: The columns to look at. By default, the features that are numbers.
    """

    k: float = 1.5
    _: KW_ONLY
    columns: Sequence[Hashable] | None = None

    def __post_init__(self) -> None:
        _require_positive("k", self.k)

    @property
    def name(self) -> str:
        return "IQR outliers" + ("" if self.k == 1.5 else f" (k={self.k:g})")

    @property
    def notes(self) -> list[str]:
        return [
            f"{name} has an IQR of 0, so every value but {low:g} is flagged"
            for name, (low, high) in self.limits.items()
            if low == high
        ]

    def _limits(self, values: Array) -> tuple[float, float]:
        # NumPy sorts faster than it selects several ranks at once.
        places = np.array([0.25, 0.75]) * (len(values) - 1)
        below = places.astype(int)
        ordered = np.sort(values)
        first, third = ordered[below] + (places - below) * (ordered[below + 1] - ordered[below])
        reach = self.k * (third - first)
        return first - reach, third + reach


@dataclass
class IsolationForestOutliers:
    """Flag the rows that an isolation forest finds easiest to set apart by their numbers.

    Args:
        contamination: The share of training rows to flag, below 0.5.
        columns: The columns to look at. By default, the features that are numbers.
        random_state: The forest's seed. By default, the run's.
    """

    contamination: float = 0.01
    _: KW_ONLY
    columns: Sequence[Hashable] | None = None
    random_state: int | None = None

    def __post_init__(self) -> None:
        require_share("contamination", self.contamination, below=0.5)

    @property
    def name(self) -> str:
        share = self.contamination
        return "isolation forest" + ("" if share == 0.01 else f" (contamination={share:g})")

    def fit(self, features: pd.DataFrame, labels: pd.Series) -> Self:
        from sklearn.ensemble import IsolationForest

        numbers = features[_number_columns(features, self)]
        self._medians = numbers.loc[:, numbers.notna().any()].median().reindex(numbers.columns)
        forest = IsolationForest(contamination=self.contamination, random_state=self.random_state)
        self._forest = forest.fit(self._complete(features))
        return self

    def detect(self, features: pd.DataFrame) -> pd.DataFrame:
        isolated = self._forest.predict(self._complete(features)) < 0
        flags = dict.fromkeys(self._medians.index, isolated)
        return pd.DataFrame(flags, index=features.index)

    def _complete(self, features: pd.DataFrame) -> Array:
        values = features[self._medians.index].to_numpy()
        return np.where(np.isnan(values), self._medians.fillna(0).to_numpy(), values)

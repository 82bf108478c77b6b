"""A detector of missing values."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd


@dataclass
class MissingValues:
    """Flag the cells that are missing.

    Args:
        columns: The columns to look at. By default, the features, and in an audit every column
            but those in `ignore=`.
    """

    columns: Sequence[Hashable] | None = None
    name = "missing values"

    def fit(self, features: pd.DataFrame, labels: pd.Series) -> Self:
        return self

    def detect(self, features: pd.DataFrame) -> pd.DataFrame:
        return features.isna()

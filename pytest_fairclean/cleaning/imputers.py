"""scikit-learn's KNNImputer and IterativeImputer as repairs of frames that hold text too."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Array
from ..data.columns import category_column, is_number
from ..models.estimators import fresh_copy, name_of
from .repairs import flagged_columns

_MAX_LEVELS = 10
"""Each category is given to the imputer as indicators of its commonest levels."""


def is_model_imputer(candidate: object) -> bool:
    return any(
        kind.__module__.startswith("sklearn.")
        and kind.__name__ in ("KNNImputer", "IterativeImputer")
        for kind in type(candidate).__mro__
    )


@dataclass
class ModelImpute:
    """Numbers are standardised for the imputer. A category gets the level that it rates highest."""

    imputer: Any
    random_state: int | None = None

    @property
    def name(self) -> str:
        return name_of(self.imputer)

    def fit(self, features: pd.DataFrame, flags: pd.DataFrame) -> Self:
        self._scales: dict[Hashable, tuple[float, float]] = {}
        self._levels: dict[Hashable, list[str]] = {}
        for name, column in _without(features, flags).items():
            if (cells := column.dropna()).empty:
                continue
            if is_number(column):
                self._scales[name] = cells.mean(), cells.std(ddof=0) or 1.0
            else:
                counts = cells.astype(object).value_counts().sort_index()
                self._levels[name] = list(counts.nlargest(_MAX_LEVELS).index)
        self._fitted = fresh_copy(self.imputer, self.random_state or 0)
        self._fitted.set_params(missing_values=np.nan, add_indicator=False)
        self._fitted.fit(self._matrix(features, flags))
        return self

    def repair(self, features: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
        repaired, rows = features.copy(deep=False), flags.to_numpy().any(axis=1)
        if not rows.any():
            return repaired
        guesses = np.asarray(self._fitted.transform(self._matrix(features[rows], flags[rows])))
        widths = [1] * len(self._scales) + [len(levels) for levels in self._levels.values()]
        parts = np.split(guesses, np.cumsum(widths)[:-1], axis=1)
        by_column = dict(zip([*self._scales, *self._levels], parts, strict=True))
        for name in set(flagged_columns(flags)) & set(by_column):
            flagged, column = flags[name].to_numpy(), features[name]
            guess = by_column[name][flagged[rows]]
            if name in self._scales:
                values, (mean, spread) = column.to_numpy(copy=True), self._scales[name]
                values[flagged] = guess[:, 0] * spread + mean
                repaired[name] = values
            else:
                levels = column.array.categories.union(self._levels[name], sort=False)
                codes = column.array.codes.astype(np.int32)
                codes[flagged] = levels.get_indexer(self._levels[name])[guess.argmax(axis=1)]
                repaired[name] = category_column(codes, levels).array
        return repaired

    def _matrix(self, features: pd.DataFrame, flags: pd.DataFrame) -> Array:
        known = _without(features, flags)
        columns = [(known[name] - mean) / spread for name, (mean, spread) in self._scales.items()]
        for name, levels in self._levels.items():
            columns += [
                np.where(known[name].isna(), np.nan, known[name] == level) for level in levels
            ]
        return np.column_stack(columns)


def _without(features: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
    known = features.copy(deep=False)
    for name in flagged_columns(flags):
        known[name] = features[name].mask(flags[name])
    return known

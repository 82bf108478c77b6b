"""scikit-learn's KNNImputer and IterativeImputer as repairs of frames that hold text too."""

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.columns.cells import category_column
from ...data.columns.tidy import is_number
from ...errors import DataError, UsageError
from ...models.team.estimators import fresh_copy, is_sklearn, name_of
from .repairs import flagged_columns

MAX_KNN_DISTANCES = 100_000_000
"""KNNImputer measures the distance from each incomplete row to every training row."""
_MAX_LEVELS = 10
"""Each category is given to the imputer as indicators of its commonest levels."""
_BOUNDS = {"min_value": -np.inf, "max_value": np.inf}


def is_model_imputer(candidate: object) -> bool:
    """Tell whether an object is a KNNImputer or IterativeImputer with no `repair` of its own."""
    is_imputer = is_sklearn(candidate, "KNNImputer", "IterativeImputer")
    return is_imputer and not hasattr(candidate, "repair")


def require_few_distances(imputer: Any, incomplete_rows: int, training_rows: int) -> None:
    """Refuse a table on which KNNImputer would take minutes, or hours."""
    distances = incomplete_rows * training_rows
    if hasattr(imputer, "n_neighbors") and distances > MAX_KNN_DISTANCES:
        raise DataError(
            f"{name_of(imputer)} would compare {incomplete_rows:,} incomplete rows with "
            f"{training_rows:,} training rows in each split. That is {distances:,} distances, and "
            f"the limit is {MAX_KNN_DISTANCES:,}. Judge a sample with "
            f"max_rows={int(0.9 * training_rows * (MAX_KNN_DISTANCES / distances) ** 0.5)}, or use "
            "IterativeImputer. Inside a scikit-learn Pipeline it has no limit."
        )


@contextmanager
def noting_non_convergence(imputer: Any, notes: list[str]) -> Iterator[None]:
    """Turn the imputer's warnings that it did not converge into a note for the report."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        yield
    if any(issubclass(each.category, ConvergenceWarning) for each in caught):
        notes.append(f"{name_of(imputer)} did not converge; a higher max_iter may help")


@dataclass
class ModelImpute:
    """Repair flagged cells with an imputer of scikit-learn's.

    Numbers are standardised for it. A category gets the level that is rated highest.
    """

    imputer: Any
    random_state: int | None = None

    def __post_init__(self) -> None:
        if self.imputer.add_indicator:
            raise UsageError(
                "A repair cannot add columns, as add_indicator=True would. Leave that out, or "
                f"give {self.name}(add_indicator=True) as the cleaning, without Cleaning(...)."
            )
        if any(np.ndim(getattr(self.imputer, bound, 0)) for bound in _BOUNDS):
            raise UsageError(
                "As a repair, or beside text, IterativeImputer takes one min_value and one "
                "max_value. For a bound on each column, put it in a scikit-learn Pipeline."
            )

    @property
    def name(self) -> str:
        return name_of(self.imputer)

    @property
    def _is_iterative(self) -> bool:
        return hasattr(self.imputer, "max_iter")

    def fit(self, features: pd.DataFrame, flags: pd.DataFrame) -> Self:
        self.notes: list[str] = []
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
        widths = [1] * len(self._scales) + [len(levels) for levels in self._levels.values()]
        places = np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])
        self._places = dict(zip([*self._scales, *self._levels], places, strict=False))
        if self._places:
            self._train = self._matrix(features, flags)
            self._fitted = fresh_copy(self.imputer, self.random_state or 0)
            self._fitted.set_params(missing_values=np.nan)
            if self._is_iterative:
                self._fit_iterative()
            else:
                self._fitted.fit(self._train)
        return self

    def repair(self, features: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
        # As with Impute, a cell is left missing where there was nothing to learn from.
        repaired = _without(features, flags)
        rows = flags.to_numpy().any(axis=1)
        if not (names := [name for name in flagged_columns(flags) if name in self._places]):
            return repaired
        require_few_distances(self.imputer, int(rows.sum()), len(self._train))
        guesses = self._completed(self._matrix(features[rows], flags[rows]))
        for name in names:
            flagged = flags[name].to_numpy()
            column = features[name]
            guess = guesses[flagged[rows]]
            if name in self._scales:
                mean, spread = self._scales[name]
                values = column.to_numpy(copy=True)
                values[flagged] = guess[:, self._places[name][0]] * spread + mean
                repaired[name] = values
            else:
                levels = column.array.categories.union(self._levels[name], sort=False)
                codes = column.array.codes.astype(np.int32)
                best = self._ratings(name, guess).argmax(axis=1)
                codes[flagged] = levels.get_indexer(self._levels[name])[best]
                repaired[name] = category_column(codes, levels).array
        return repaired

    def _fit_iterative(self) -> None:
        """Model the numbers alone. It would read an indicator off the others of its category."""
        width = self._train.shape[1]
        numbers = len(self._scales)
        mean, spread = np.array([*self._scales.values()]).reshape(-1, 2).T
        for bound, free in _BOUNDS.items():
            scaled = (getattr(self.imputer, bound) - mean) / spread
            self._fitted.set_params(**{bound: np.append(scaled, [free] * (width - numbers))})
        # A row without numbers has each of them modelled, even if training misses none.
        matrix = self._with_shares(np.vstack([self._train, np.full(width, np.nan)]))
        with noting_non_convergence(self.imputer, self.notes):
            completed = self._fitted.set_params(skip_complete=True).fit_transform(matrix)
        self._completed_train = np.asarray(completed)[:-1]

    def _with_shares(self, matrix: Array) -> Array:
        """Replace each unknown indicator with its level's share of the training rows."""
        is_indicator = np.arange(matrix.shape[1]) >= len(self._scales)
        return np.where(np.isnan(matrix) & is_indicator, np.nanmean(self._train, axis=0), matrix)

    def _completed(self, matrix: Array) -> Array:
        given = self._with_shares(matrix) if self._is_iterative else matrix
        return np.asarray(self._fitted.transform(given))

    def _ratings(self, name: Hashable, completed: Array) -> Array:
        """Rate how likely each level of a category is, for rows that lack it."""
        own = self._places[name]
        if not self._is_iterative or len(self._places) == 1:
            return completed[:, own]
        from sklearn.linear_model import BayesianRidge

        estimator = BayesianRidge() if self.imputer.estimator is None else self.imputer.estimator
        known = self._completed_train[~np.isnan(self._train[:, own[0]])]
        train = np.delete(known, own, axis=1)
        asked = np.delete(completed, own, axis=1)
        model = fresh_copy(estimator, self.random_state or 0)
        return np.column_stack([model.fit(train, known[:, level]).predict(asked) for level in own])

    def _matrix(self, features: pd.DataFrame, flags: pd.DataFrame) -> Array:
        """Lay out the standardised numbers, then the indicators, with NaN for flagged cells."""
        known = _without(features, flags)
        columns = [(known[name] - mean) / spread for name, (mean, spread) in self._scales.items()]
        for name, levels in self._levels.items():
            columns += [
                np.where(known[name].isna(), np.nan, known[name] == level) for level in levels
            ]
        return np.column_stack(columns)


def _without(features: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
    """Make the flagged cells missing."""
    known = features.copy(deep=False)
    for name in flagged_columns(flags):
        known[name] = features[name].mask(flags[name])
    return known

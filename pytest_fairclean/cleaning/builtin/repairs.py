"""Repairs of flagged cells."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ...data.columns.cells import category_column
from ...data.columns.tidy import Column, columns_of, frame_of, is_number
from ...data.groups.attributes import MAX_GROUPS
from ...errors import CleaningError, DataError, UsageError, listing, unknown

DUMMY = "(missing)"


def flagged_columns(flags: pd.DataFrame) -> list[Hashable]:
    """List the columns that have a flag."""
    return [name for name, column in columns_of(flags).items() if np.asarray(column).any()]


def _trusted(features: pd.DataFrame, flags: pd.DataFrame) -> Iterator[tuple[Hashable, Any]]:
    """Yield each checked column's name, and its cells that are neither flagged nor missing."""
    columns = columns_of(features, flags.columns)
    for name, flagged in columns_of(flags).items():
        column = columns[name]
        cells = np.asarray(column) if is_number(column) else column.array
        yield name, cells[~(np.asarray(flagged) | pd.isna(cells))]


def filled(column: Column, flagged: Any, value: Any) -> Any:
    """Write one value, or None for missing, into the flagged cells of a tidy column."""
    if is_number(column):
        return np.where(flagged, np.nan if value is None else value, column)
    cells = pd.Categorical(column)
    levels = cells.categories
    code = -1
    if value is not None:
        if value not in levels:
            levels = [*levels, value]
        code = list(levels).index(value)
    return category_column(np.where(flagged, np.int32(code), cells.codes), levels).array


@dataclass
class Impute:
    """Replace flagged cells with a statistic of the training cells that were not flagged.

    Args:
        numeric: The statistic for numbers: "mean", "median" or "mode".
        categorical: For categories, "mode", or "dummy" for a level of their own.
        by: A column within whose values the statistic is taken. A row whose value training
            lacks gets the overall one.
    """

    numeric: str = "mean"
    categorical: str = "mode"
    _: KW_ONLY
    by: Hashable | None = None

    def __post_init__(self) -> None:
        if self.numeric not in (valid := ["mean", "median", "mode"]):
            raise unknown("numeric strategy", self.numeric, valid)
        if self.categorical not in (valid := ["mode", "dummy"]):
            raise unknown("categorical strategy", self.categorical, valid)
        if not isinstance(self.by, Hashable) or callable(self.by):
            raise UsageError(f"by= takes the name of one column, not {self.by!r}.")

    @property
    def name(self) -> str:
        return f"{self.numeric}/{self.categorical}" + ("" if self.by is None else f" by {self.by}")

    def fit(self, features: pd.DataFrame, flags: pd.DataFrame) -> Self:
        self._overall = self._statistics(features, flags)
        self._by_group: dict[Hashable, dict[Hashable, Any]] = {}
        if self.by is not None:
            if (count := features[self.by].nunique()) > MAX_GROUPS:
                raise DataError(
                    f"by={self.by!r} has {count:,} values, and Impute takes {MAX_GROUPS}. Bin it."
                )
            for group, rows in features.groupby(self.by, observed=True).indices.items():
                self._by_group[group] = self._statistics(features.iloc[rows], flags.iloc[rows])
        return self

    def repair(self, features: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
        columns = columns_of(features.reset_index(drop=True))
        in_group = {group: np.asarray(features[self.by] == group) for group in self._by_group}
        for name, flagged in columns_of(flags, flagged_columns(flags)).items():
            columns[name] = filled(columns[name], flagged, self._overall[name])
            for group, values in self._by_group.items():
                if values[name] is not None:
                    own = np.asarray(flagged) & in_group[group]
                    columns[name] = filled(columns[name], own, values[name])
        return frame_of(columns, len(features)).set_axis(features.index)

    def _statistics(self, features: pd.DataFrame, flags: pd.DataFrame) -> dict[Hashable, Any]:
        return {name: self._statistic(cells) for name, cells in _trusted(features, flags)}

    def _statistic(self, cells: Any) -> Any:
        """Compute the value to fill in. With nothing to learn from it is None, for missing."""
        if not is_number(cells) and self.categorical == "dummy":
            return DUMMY
        if not len(cells):
            return None
        if not is_number(cells):
            counts = np.bincount(cells.codes)
            return min(cells.categories[np.flatnonzero(counts == counts.max())])
        if self.numeric == "mode":
            values, counts = np.unique(cells, return_counts=True)
            return values[counts.argmax()]
        return cells.mean() if self.numeric == "mean" else np.median(cells)


@dataclass
class DropRows:
    """Drop flagged training rows. With `dropped="deny"` or `"baseline"`, drop test rows too."""

    name = "drop rows"

    def fit(self, features: pd.DataFrame, flags: pd.DataFrame) -> Self:
        return self

    def repair(self, features: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
        return features[~flags.to_numpy().any(axis=1)]


@dataclass
class Clip:
    """Move flagged numbers to the detector's limits, or else into the range of unflagged cells."""

    name = "clip"

    def fit(
        self,
        features: pd.DataFrame,
        flags: pd.DataFrame,
        limits: Mapping[Hashable, tuple[float, float]] | None = None,
    ) -> Self:
        self._limits = dict(limits or {})
        unlimited = flags.drop(columns=list(self._limits), errors="ignore")
        for name, cells in _trusted(features, unlimited):
            if is_number(cells):
                self._limits[name] = (cells.min(), cells.max()) if len(cells) else (-np.inf, np.inf)
        return self

    def repair(self, features: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
        names = flagged_columns(flags)
        if names and not set(names) & set(self._limits):
            raise CleaningError(f"Clip repairs numbers, but only {listing(names)} had flags.")
        repaired = features.copy(deep=False)
        for name in set(names) & set(self._limits):
            values = features[name].to_numpy()
            repaired[name] = np.where(flags[name], values.clip(*self._limits[name]), values)
        return repaired

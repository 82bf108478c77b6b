"""Giving a team's estimator the cleaned features, with only what it cannot run without.

Every column keeps its name and position, so that parameters such as `monotone_constraints` mean
what they mean in the team's script. Further indicator columns go at the end.
"""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...arrays import Array
from ...authorship import library_of
from ...data.columns.tidy import is_number
from ...errors import listing
from ..builtin.encoding import MAX_LEVELS
from ..problem import Rows, Training
from .estimators import BOOSTERS, library_parts
from .needs import Fate, Needs

_MAX_DENSE_INDICATORS = 100
_MAX_INDICATOR_CELLS = 2**27
_MAX_HISTOGRAM_LEVELS = 255
_REFUSED_IN_NAMES = {"lightgbm": r'[\[\]{}":,]', "xgboost": r"[\[\]<]"}
_MISSING = "(missing)"


@dataclass
class FeatureAdapter:
    """The changes to the features that one estimator needs, learnt from the training rows."""

    columns: list[Hashable] = field(default_factory=list)
    parsed: list[Hashable] = field(default_factory=list)
    """Dates, and numbers written as text, which it gets as numbers."""
    categories: dict[Hashable, pd.Index] = field(default_factory=dict)
    indicators: dict[Hashable, pd.Index] = field(default_factory=dict)
    fills: dict[Hashable, float] = field(default_factory=dict)
    sparse_fills: Array | None = None
    names: dict[Hashable, str] = field(default_factory=dict)
    boosters: frozenset[str] = frozenset()
    is_sparse: bool = False
    """Whether it gets a sparse matrix, as there are many indicators."""

    @classmethod
    def of(cls, needs: Needs, training: Training) -> "FeatureAdapter":
        """Learn the changes. A column that reaches the team's own code gets none."""
        raw = training.rows.raw
        if sparse.issparse(raw):
            return cls(sparse_fills=_column_means(raw) if needs.refuses_sparse_gaps else None)
        adapter = cls(list(raw.columns), boosters=BOOSTERS & needs.libraries)
        adapter._plan_text(needs, training.rows)
        adapter._plan_fills(needs, training.rows)
        adapter._plan_layout(needs, training)
        if needs.own_library in _REFUSED_IN_NAMES:
            adapter._plan_names(_REFUSED_IN_NAMES[needs.own_library])
        return adapter

    def _plan_text(self, needs: Needs, rows: Rows) -> None:
        raw, tidy = rows
        for name, fate in needs.fates("text", raw).items():
            if fate == Fate.NEEDS_CATEGORY:
                self._plan_category(needs.parts, raw[name], tidy[name])
            elif fate == Fate.REFUSED and not _holds_numbers(raw[name]):
                self._plan_numbers(name, tidy)

    def _plan_fills(self, needs: Needs, rows: Rows) -> None:
        for name, fate in needs.fates("gaps", rows.raw).items():
            if fate != Fate.REFUSED or name in self.categories:
                continue
            if name in self.parsed or _holds_numbers(rows.raw[name]):
                values = self._numbers(rows, name)
                known = values[np.isfinite(values)]
                self.fills[name] = known.mean() if len(known) else 0.0

    def _plan_layout(self, needs: Needs, training: Training) -> None:
        """Put many indicators into a sparse matrix, or else keep as many as fit in memory."""
        width = sum(map(len, self.indicators.values()))
        gaps = training.columns_with_gaps - {*self.fills, *self.indicators}
        self.is_sparse = needs.takes_sparse and width > _MAX_DENSE_INDICATORS and not gaps
        cells = len(training.label) * len(self.indicators)
        for name, levels in self.indicators.items():
            most = len(levels) if self.is_sparse else max(2, _MAX_INDICATOR_CELLS // cells)
            self.indicators[name] = levels[:most].sort_values()

    def _plan_category(self, parts: list[Any], raw: pd.Series, tidy: pd.Series) -> None:
        is_category = isinstance(raw.dtype, pd.CategoricalDtype)
        is_declared = self.boosters and not is_number(tidy) and raw.dtype.kind in "iuf"
        is_unreadable = "lightgbm" in self.boosters and isinstance(raw.dtype, pd.ArrowDtype)
        if raw.dtype.kind in "biuf" and not (is_declared or is_unreadable):
            return
        if raw.name in _catboost_columns(parts, "text_features", self.columns):
            return
        is_named = raw.name in _catboost_columns(parts, "cat_features", self.columns)
        if is_number(tidy) and not is_category and not is_named:
            self.parsed.append(raw.name)
            return
        levels = raw.cat.categories if is_category else pd.Categorical(raw.unique()).categories
        if not self.boosters and not is_category:
            levels = levels[levels.isin(raw.value_counts().index[:_MAX_HISTOGRAM_LEVELS])]
        self.categories[raw.name] = levels

    def _plan_numbers(self, name: Hashable, tidy: pd.DataFrame) -> None:
        if is_number(tidy[name]):
            self.parsed.append(name)
            return
        counts = _levels_of(tidy[name]).value_counts()
        counts = counts.set_axis(counts.index.astype(object))[counts.to_numpy() > 0].sort_index()
        self.indicators[name] = counts.nlargest(MAX_LEVELS).index

    def _plan_names(self, refused: str) -> None:
        for place, name in enumerate(self.columns):
            if re.search(refused, str(name)):
                self.names[name] = f"{re.sub(refused, '_', str(name))}_{place}"

    def __call__(self, rows: Rows) -> Any:
        """Return what the estimator gets for these rows."""
        if sparse.issparse(rows.raw):
            return self._filled_matrix(rows.raw)
        frame = rows.raw.copy()
        for name in self.parsed:
            frame[name] = self._numbers(rows, name)
        for name, fill in self.fills.items():
            values = self._numbers(rows, name)
            if not np.isfinite(values).all():
                frame[name] = np.where(np.isfinite(values), values, fill)
        for name, levels in self.categories.items():
            frame[name] = self._category(frame[name], levels)
        if self.is_sparse:
            return self._as_matrix(frame, rows.tidy)
        appended = []
        for name, levels in self.indicators.items():
            one_hot = self._one_hot(rows.tidy, name).toarray()
            frame[name] = one_hot[:, 0]
            names = [f"{name}={level}" for level in levels[1:]]
            appended.append(pd.DataFrame(one_hot[:, 1:], frame.index, names))
        if appended:
            frame = pd.concat([frame, *appended], axis=1)
        if len({type(name) is str for name in frame.columns}) > 1:  # scikit-learn refuses a mix
            frame = frame.rename(columns=str)
        return frame.rename(columns=self.names) if self.names else frame

    def _one_hot(self, tidy: pd.DataFrame, name: Hashable) -> Any:
        levels = self.indicators[name]
        codes = _positions(_levels_of(tidy[name]), levels)
        known = np.flatnonzero(codes >= 0)
        ones = np.ones(len(known), dtype=np.uint8)
        return sparse.csc_matrix((ones, (known, codes[known])), (len(codes), len(levels)))

    def _as_matrix(self, frame: pd.DataFrame, tidy: pd.DataFrame) -> Any:
        one_hots = {name: self._one_hot(tidy, name) for name in self.indicators}
        blocks = [
            one_hots[name][:, :1]
            if name in one_hots
            else sparse.csc_matrix(cells.to_numpy(float, na_value=np.nan)[:, None])
            for name, cells in frame.items()
        ]
        blocks += [one_hot[:, 1:] for one_hot in one_hots.values()]
        matrix = sparse.hstack(blocks, format="csr", dtype=float)
        # Trees take a missing cell, which only new rows can bring, in a dense matrix alone.
        return matrix.toarray() if np.isnan(matrix.data).any() else matrix

    def _numbers(self, rows: Rows, name: Hashable) -> Array:
        if name in self.parsed:
            return rows.tidy[name].to_numpy()
        return pd.to_numeric(rows.raw[name], errors="coerce").to_numpy(float, na_value=np.nan)

    def _category(self, cells: pd.Series, levels: pd.Index) -> Any:
        if self.boosters == {"catboost"}:  # it takes neither missing cells nor floats in a category
            return cells.astype(object).map(_catboost_level).astype(object)
        codes = _positions(cells, levels)
        if "catboost" in self.boosters:  # beside another booster, so missing is the last level
            return pd.Categorical.from_codes(codes % (len(levels) + 1), range(len(levels) + 1))
        # Boosters learn from the codes alone, and fail on levels such as floats and intervals.
        is_kept = not self.boosters or levels.inferred_type == "string"
        return pd.Categorical.from_codes(codes, levels if is_kept else pd.RangeIndex(len(levels)))

    def _filled_matrix(self, wide: Any) -> Any:
        matrix = sparse.csr_matrix(wide, copy=True)  # the boosters do not all take sparse arrays
        if self.sparse_fills is not None:
            gaps = ~np.isfinite(matrix.data)
            matrix.data[gaps] = self.sparse_fills[matrix.indices[gaps]]
        return matrix

    def configure(self, estimator: Any) -> None:
        """Tell an unfitted copy of the estimator about the categories and the added columns."""
        added = sum(len(levels) - 1 for levels in self.indicators.values())
        if not (added or self.categories):
            return
        for part in library_parts(estimator):
            library = library_of(part)
            if self.categories and library == "xgboost":
                part.set_params(enable_categorical=True)
            elif self.categories and library == "catboost":
                named = _catboost_columns([part], "cat_features", self.columns)
                # A tuple, as scikit-learn cannot clone CatBoost with a list.
                part.set_params(cat_features=tuple(dict.fromkeys([*named, *self.categories])))
            elif added and isinstance(getattr(part, "monotonic_cst", None), list | np.ndarray):
                part.monotonic_cst = [*part.monotonic_cst, *[0] * added]

    def notes(self, training: Training) -> Iterator[str]:
        """Say what was changed."""
        raw = training.rows.raw
        converted = [n for n in self.categories if raw[n].dtype != "category"]
        filled = [name for name in self.fills if name in training.columns_with_gaps]
        if self.parsed:
            yield f"{listing(self.parsed, 5)} as numbers"
        if converted:
            yield f"{listing(converted, 5)} as categories"
        if self.indicators:
            yield f"{listing(self.indicators, 5)} one-hot encoded"
        if filled:
            yield f"the missing cells of {listing(filled, 5)} filled with the mean"
        if self.sparse_fills is not None and training.columns_with_gaps:
            yield "the missing cells of the sparse matrix filled with the mean"
        if self.names:
            yield f"{len(self.names):,} columns renamed, as it refuses signs in their names"


def _column_means(wide: Any) -> Array:
    is_known = np.isfinite(wide.data)
    width = wide.shape[1]
    n_known = wide.shape[0] - np.bincount(wide.indices[~is_known], minlength=width)
    sums = np.bincount(wide.indices[is_known], wide.data[is_known], width)
    return sums / np.maximum(n_known, 1)


def _holds_numbers(cells: pd.Series) -> bool:
    """Tell whether scikit-learn takes a column for numbers as it is."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.dtype.categories.dtype.kind in "biuf"
    return cells.dtype.kind in "biuf" or pd.api.types.infer_dtype(cells) == "boolean"


def _catboost_columns(parts: list[Any], parameter: str, columns: list[Hashable]) -> list[Hashable]:
    """List the columns that a parameter of CatBoost's gives by name or by position."""
    models = [part for part in parts if library_of(part) == "catboost"]
    given = [model.get_params().get(parameter) for model in models]
    entries = [entry for listed in given if listed is not None for entry in listed]
    return [entry if isinstance(entry, str) else columns[entry] for entry in entries]


def _positions(cells: pd.Series, levels: pd.Index) -> Array:
    """Find each cell among the levels, or -1."""
    codes, distinct = pd.factorize(cells)
    return np.append(levels.get_indexer(distinct.astype(object)), -1)[codes]


def _levels_of(tidy: pd.Series) -> pd.Series:
    """Make missing a level of its own."""
    if _MISSING not in tidy.cat.categories:
        tidy = tidy.cat.add_categories(_MISSING)
    return tidy.fillna(_MISSING)


def _catboost_level(value: Any) -> Any:
    if pd.isna(value):
        return _MISSING
    return value if isinstance(value, str | int | np.integer) else str(value)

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
from ...data.columns.tidy import is_number
from ...errors import listing
from ..builtin.encoding import MAX_LEVELS
from ..problem import Flaw, Rows, Training
from .estimators import BOOSTERS, estimators_in, is_a, library_of
from .needs import Fate, fates_in, is_opaque_transformer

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
    categories_as_text: bool = False

    @classmethod
    def of(cls, estimator: Any, training: Training) -> "FeatureAdapter":
        """Learn the changes. The team's own code is taken to need none until it has stumbled."""
        raw = training.rows.raw
        if sparse.issparse(raw):
            return cls(sparse_fills=_sparse_fills(estimator, raw, training.stumbled_over))
        libraries = {library_of(part) for part in estimators_in(estimator)}
        adapter = cls(list(raw.columns), categories_as_text="catboost" in libraries)
        adapter._plan_text(estimator, training, boosts=bool(libraries & BOOSTERS))
        adapter._plan_fills(estimator, training)
        if library_of(estimator) in _REFUSED_IN_NAMES:
            adapter._plan_names(_REFUSED_IN_NAMES[library_of(estimator)])
        return adapter

    def _plan_text(self, estimator: Any, training: Training, *, boosts: bool) -> None:
        raw, tidy = training.rows
        has_stumbled = "text" in training.stumbled_over
        # A hand-written transformer may read one column's words and stumble over another's.
        may_encode = not any(map(is_opaque_transformer, estimators_in(estimator)))
        for name, fate in fates_in(estimator, "text", self.columns, raw.head(0)).items():
            if fate == Fate.UNKNOWN and has_stumbled and (may_encode or is_number(tidy[name])):
                fate = Fate.REFUSED
            if fate == Fate.NEEDS_CATEGORY:
                self._plan_category(estimator, raw[name], tidy[name], boosts)
            elif fate == Fate.REFUSED and not _holds_numbers(raw[name]):
                self._plan_numbers(name, tidy)

    def _plan_fills(self, estimator: Any, training: Training) -> None:
        raw = training.rows.raw
        for name, fate in fates_in(estimator, "gaps", self.columns, raw.head(0)).items():
            if fate == Fate.UNKNOWN and "gaps" in training.stumbled_over:
                fate = Fate.REFUSED
            is_numeric = name in self.parsed or _holds_numbers(raw[name])
            if fate == Fate.REFUSED and is_numeric and name not in self.categories:
                values = self._numbers(training.rows, name)
                known = values[np.isfinite(values)]
                self.fills[name] = known.mean() if len(known) else 0.0

    def _plan_category(self, estimator: Any, raw: pd.Series, tidy: pd.Series, boosts: bool) -> None:
        is_category = isinstance(raw.dtype, pd.CategoricalDtype)
        is_declared = boosts and not is_number(tidy) and raw.dtype.kind in "iuf"
        if raw.dtype.kind in "biuf" and not is_declared:
            return
        if raw.name in _catboost_columns(estimator, "text_features", self.columns):
            return
        is_named = raw.name in _catboost_columns(estimator, "cat_features", self.columns)
        if is_number(tidy) and not is_category and not is_named:
            self.parsed.append(raw.name)
            return
        levels = raw.cat.categories if is_category else pd.Categorical(raw.unique()).categories
        if not boosts and not is_category:
            levels = levels[levels.isin(raw.value_counts().index[:_MAX_HISTOGRAM_LEVELS])]
        self.categories[raw.name] = levels

    def _plan_numbers(self, name: Hashable, tidy: pd.DataFrame) -> None:
        if is_number(tidy[name]):
            self.parsed.append(name)
            return
        counts = _levels_of(tidy[name]).value_counts()
        counts = counts.set_axis(counts.index.astype(object))[counts.to_numpy() > 0].sort_index()
        n_text_columns = sum(dtype == "category" for dtype in tidy.dtypes)
        most = min(MAX_LEVELS, max(2, _MAX_INDICATOR_CELLS // (len(tidy) * n_text_columns)))
        self.indicators[name] = counts.nlargest(most).index.sort_values()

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
        appended = []
        for name, levels in self.indicators.items():
            codes = _positions(_levels_of(rows.tidy[name]), levels)
            one_hot = (codes[:, None] == np.arange(len(levels))).astype(np.uint8)
            frame[name] = one_hot[:, 0]
            names = [f"{name}={level}" for level in levels[1:]]
            appended.append(pd.DataFrame(one_hot[:, 1:], frame.index, names))
        if appended:
            frame = pd.concat([frame, *appended], axis=1)
        if len({type(name) is str for name in frame.columns}) > 1:  # scikit-learn refuses a mix
            frame = frame.rename(columns=str)
        return frame.rename(columns=self.names) if self.names else frame

    def _numbers(self, rows: Rows, name: Hashable) -> Array:
        if name in self.parsed:
            return rows.tidy[name].to_numpy()
        return pd.to_numeric(rows.raw[name], errors="coerce").to_numpy(float, na_value=np.nan)

    def _category(self, cells: pd.Series, levels: pd.Index) -> Any:
        if self.categories_as_text:  # CatBoost takes neither gaps nor floats in a category
            return cells.astype(object).map(_catboost_level).astype(object)
        return pd.Categorical.from_codes(_positions(cells, levels), levels)

    def _filled_matrix(self, wide: Any) -> Any:
        matrix = sparse.csr_matrix(wide, copy=True)  # the boosters do not all take sparse arrays
        if self.sparse_fills is not None:
            gaps = ~np.isfinite(matrix.data)
            matrix.data[gaps] = self.sparse_fills[matrix.indices[gaps]]
        return matrix

    def configure(self, estimator: Any) -> None:
        """Tell an unfitted copy of the estimator about the categories and the added columns."""
        added = sum(len(levels) - 1 for levels in self.indicators.values())
        for part in estimators_in(estimator):
            library = library_of(part)
            if self.categories and library == "xgboost":
                part.set_params(enable_categorical=True)
            elif self.categories and library == "catboost":
                named = _catboost_columns(part, "cat_features", self.columns)
                part.set_params(cat_features=list(dict.fromkeys([*named, *self.categories])))
            elif added and isinstance(getattr(part, "monotonic_cst", None), list | np.ndarray):
                part.monotonic_cst = [*part.monotonic_cst, *[0] * added]

    def notes(self, training: Training) -> Iterator[str]:
        """Say what was changed."""
        raw = training.rows.raw
        converted = [n for n in self.categories if not is_a(raw[n].dtype, "CategoricalDtype")]
        filled = [name for name in self.fills if name in training.columns_with_gaps]
        if self.parsed:
            yield f"{listing(self.parsed, 5)} as numbers"
        if converted:
            yield f"{listing(converted, 5)} as categories"
        if self.indicators:
            yield f"{listing(self.indicators, 5)} one-hot encoded"
        if filled:
            yield f"the gaps in {listing(filled, 5)} filled with the mean"
        if self.sparse_fills is not None and training.columns_with_gaps:
            yield "the gaps in the sparse matrix filled with the mean"
        if self.names:
            yield f"{len(self.names):,} columns renamed, as it refuses signs in their names"


def _sparse_fills(estimator: Any, wide: Any, stumbled_over: set[Flaw]) -> Array | None:
    """Return each column's mean, unless the estimator takes gaps in a sparse matrix."""
    (fate,) = fates_in(estimator, "gaps", [0], None).values()
    is_imputed = any(is_a(part, "_BaseImputer") for part in estimators_in(estimator))
    takes_gaps = is_imputed or any(
        library_of(part) in BOOSTERS for part in estimators_in(estimator)
    )
    if takes_gaps or (fate == Fate.UNKNOWN and "gaps" not in stumbled_over):
        return None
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


def _catboost_columns(estimator: Any, parameter: str, columns: list[Hashable]) -> list[Hashable]:
    """List the columns that a parameter of CatBoost's gives by name or by position."""
    models = [part for part in estimators_in(estimator) if library_of(part) == "catboost"]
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
    return str(value) if isinstance(value, float) else value

"""The one place where cells are normalised.

A tidy column is float64, or a Categorical of text, and its only missing value is NaN.
What a column means depends on its values and never on its dtype.
"""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ..arrays import Array
from .parsing import days, differ, parse_dates, parse_numbers

_WHOLE = re.compile(r"(-?\d+)\.0+")


@dataclass(frozen=True)
class Conventions:
    """What the user told us about their columns."""

    categorical: frozenset[Hashable] = frozenset()
    na_values: Any = None

    def tidy(self, values: pd.Series, name: Hashable) -> pd.Series:
        return tidy_column(values, name, self.markers(name), name in self.categorical)

    def categories(self, values: pd.Series, name: Hashable) -> pd.Series:
        return tidy_column(values, name, self.markers(name), categorical=True)

    def markers(self, name: Hashable) -> set[str]:
        given = self.na_values.get(name) if isinstance(self.na_values, Mapping) else self.na_values
        return {as_text(value) for value in as_list(given)}


def tidy_column(
    values: pd.Series, name: Hashable, markers: Iterable[str] = (), categorical: bool = False
) -> pd.Series:
    if values.dtype == object:
        values = values.infer_objects()
    if not categorical and (numbers := _stored_numbers(values)) is not None:
        return pd.Series(_blank(numbers, markers), copy=False)
    codes, distinct = factorize(values)
    words = pd.Series([as_text(value) for value in distinct.tolist()], dtype=object)
    known = ~words.isin({"", "?", *markers}).to_numpy()
    if types.is_float_dtype(values):
        known &= np.isfinite(distinct.to_numpy(dtype=float))
    codes = np.append(np.where(known, np.cumsum(known) - 1, -1), -1)[codes]
    words = words[known].reset_index(drop=True)
    if not categorical:
        counts = np.bincount(codes + 1, minlength=len(words) + 1)[1:]
        numbers = parse_numbers(words, counts, name) if len(words) else np.empty(0)
        if numbers is None:
            numbers = parse_dates(words, name)
        if numbers is not None:
            return pd.Series(np.append(numbers, np.nan)[codes], copy=False)
    merged, levels = pd.factorize(words)
    return category_column(np.append(merged, -1)[codes], levels)


def _stored_numbers(values: pd.Series) -> Array | None:
    if values.dtype == np.float64:
        return values.to_numpy()
    if isinstance(values.dtype, pd.PeriodDtype):
        return days(values.dt.to_timestamp())
    if values.dtype.kind == "M":
        return days(values)
    if values.dtype.kind == "m":
        return values.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan) / 86_400
    if values.dtype.kind in "iuf":
        return values.to_numpy(dtype=float, na_value=np.nan)
    return None


def _blank(numbers: Array, markers: Iterable[str]) -> Array:
    missing = np.isinf(numbers)
    for marker in markers:
        missing |= numbers == pd.to_numeric(marker, errors="coerce")
    return np.where(missing, np.nan, numbers) if missing.any() else numbers


def category_column(codes: Array, levels: Iterable[str]) -> pd.Series:
    categories = pd.Index(list(levels), dtype=object)
    return pd.Series(pd.Categorical.from_codes(codes, categories, validate=False), copy=False)


def factorize(values: pd.Series) -> tuple[Array, pd.Index]:
    """Codes by first appearance, with -1 for missing."""
    try:
        return pd.factorize(values)
    except (TypeError, NotImplementedError):  # cells that hold lists or dicts
        return pd.factorize(values.astype(object).map(str, na_action="ignore"))


def as_text(value: object) -> str:
    """One spelling for 1, 1.0 and " 1"."""
    text = str(value).strip()
    return whole[1] if text.endswith("0") and (whole := _WHOLE.fullmatch(text)) else text


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if types.is_list_like(value) else [value]


def is_number(column: pd.Series) -> bool:
    return not isinstance(column.dtype, pd.CategoricalDtype)


def unreadable(raw: pd.Series, tidy: pd.Series) -> int:
    """How many cells of a number column hold something, but no number."""
    if not is_number(tidy):
        return 0
    if raw.dtype == np.float64 and np.may_share_memory(raw.to_numpy(), tidy.to_numpy()):
        return 0
    return int(tidy.isna().sum() - raw.isna().sum())


def frame_of(columns: Mapping[Hashable, Any], length: int) -> pd.DataFrame:
    return pd.DataFrame(dict(columns), index=pd.RangeIndex(length), copy=False)


def changed_cells(before: pd.Series, after: pd.Series) -> Array:
    """Where two tidy columns of the same rows differ."""
    if is_number(before) and is_number(after):
        return differ(before.to_numpy(), after.to_numpy())
    before, after = (
        tidy_column(column, None, categorical=True) if is_number(column) else column
        for column in (before, after)
    )
    place = before.array.categories.get_indexer(after.array.categories)
    return before.array.codes != np.append(np.where(place < 0, -2, place), -1)[after.array.codes]


def stack(top: pd.DataFrame, bottom: pd.DataFrame) -> pd.DataFrame:
    """Two tidy frames, one above the other, with the columns and kinds of the first."""
    columns = {}
    for name, upper in top.items():
        lower = bottom[name]
        if is_number(upper):
            columns[name] = np.concatenate([upper, pd.to_numeric(lower, errors="coerce")])
        else:
            lower = tidy_column(lower, name, categorical=True) if is_number(lower) else lower
            columns[name] = types.union_categoricals([upper, lower])
    return frame_of(columns, len(top) + len(bottom))

"""Making, comparing and stacking tidy columns: float64, or a Categorical of text."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

from ...arrays import Array
from .inference import infer

_BLOCK_CELLS = 2**19
_MANY_COLUMNS = 100

Column: TypeAlias = "pd.Series | Array"
"""A tidy column, which may be a plain array if it holds numbers."""


def tidy_column(
    values: pd.Series, name: Hashable, markers: Iterable[str] = (), categorical: bool = False
) -> pd.Series:
    """Tidy a column that has no spec yet, such as one that a cleaning has added."""
    return infer(values, name, markers, categorical=categorical)[1]


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if types.is_list_like(value) else [value]


def is_number(column: Column) -> bool:
    return not isinstance(column.dtype, pd.CategoricalDtype)


def number_blocks(
    tidy: pd.DataFrame, rows: Array, names: list[Hashable] | None = None
) -> Iterator[Array]:
    """Yield some rows of all or the named number columns, in arrays of a few columns by rows.

    pandas is slow for each column, and all at once would take too much memory.
    """
    places = tidy.columns.get_indexer(number_names(tidy) if names is None else names)
    step = max(1, _BLOCK_CELLS // max(len(tidy), 1))
    for start in range(0, len(places), step):
        yield tidy.iloc[:, places[start : start + step]].to_numpy(float).T.take(rows, axis=1)


def number_names(tidy: pd.DataFrame) -> list[Hashable]:
    return [name for name, dtype in tidy.dtypes.items() if isinstance(dtype, np.dtype)]


def category_columns(tidy: pd.DataFrame) -> dict[Hashable, pd.Categorical]:
    kinds = tidy.dtypes.items()
    return {name: tidy[name].array for name, dtype in kinds if not isinstance(dtype, np.dtype)}


def unreadable(raw: pd.Series, tidy: pd.Series) -> int:
    """Count the cells of a number column that hold something, but no number."""
    if not is_number(tidy):
        return 0
    if raw.dtype == np.float64 and np.may_share_memory(raw.to_numpy(), tidy.to_numpy()):
        return 0
    return int(tidy.isna().sum() - raw.isna().sum())


def frame_of(columns: Mapping[Hashable, Any], length: int) -> pd.DataFrame:
    """Make a frame. Many columns are copied into one block, which pandas reads far faster."""
    is_wide = len(columns) > _MANY_COLUMNS
    return pd.DataFrame(dict(columns), index=pd.RangeIndex(length), copy=is_wide)


def columns_of(frame: pd.DataFrame, names: Iterable[Hashable] | None = None) -> dict[Hashable, Any]:
    """Take all or the named columns. Of many, numbers and flags come as plain arrays.

    Making a Series of each would take longer than most of what is done with them.
    """
    names = list(frame.columns if names is None else names)
    plain: dict[Hashable, Array] = {}
    if len(names) > _MANY_COLUMNS:
        places = frame.columns.get_indexer(names)
        dtypes = frame.dtypes.to_numpy()[places]
        for dtype in np.dtype(float), np.dtype(bool):
            block = frame.iloc[:, places[[each is dtype for each in dtypes]]]
            plain.update(zip(block.columns, block.to_numpy().T, strict=True))
    return {name: plain[name] if name in plain else frame[name] for name in names}


def changed_cells(before: Column, after: Column) -> Array:
    """Mark where two tidy columns of the same rows differ."""
    if is_number(before) and is_number(after):
        return differ(np.asarray(before), np.asarray(after))
    old, new = (
        (tidy_column(column, None, categorical=True) if is_number(column) else column).array
        for column in map(pd.Series, (before, after))
    )
    place = old.categories.get_indexer(new.categories)
    return old.codes != np.append(np.where(place < 0, -2, place), -1)[new.codes]


def differ(left: Array, right: Array) -> Array:
    """Mark where two number arrays differ by more than storing them in 32 bits would explain."""
    unequal = left != right
    at = np.flatnonzero(unequal)
    unequal[at] = ~np.isclose(left[at], right[at], rtol=2e-7, atol=0, equal_nan=True)
    return unequal


def stack(top: pd.DataFrame, bottom: pd.DataFrame) -> pd.DataFrame:
    """Put one tidy frame above another, with the columns and kinds of the first."""
    columns = {}
    for name, upper in top.items():
        lower = bottom[name]
        if is_number(upper):
            columns[name] = np.concatenate([upper, pd.to_numeric(lower, errors="coerce")])
        else:
            lower = tidy_column(lower, name, categorical=True) if is_number(lower) else lower
            columns[name] = types.union_categoricals([upper, lower])
    return frame_of(columns, len(top) + len(bottom))

"""Between polars and pandas, keeping what pandas lacks: some types, and NaN apart from null."""

from base64 import b64decode, b64encode
from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from .nans import true_nans, with_true_nans

POLARS_TYPES = "polars types"
"""A key of `attrs`. It holds text, since pandas copies `attrs` often and writes it as JSON."""
_EXACT_IN_FLOATS = 2**53


def from_polars(table: Any) -> pd.DataFrame:
    """Convert a polars DataFrame, so that `to_polars` can undo it for any selection of rows."""
    import polars as pl

    frame = table.to_pandas()
    for column in table.iter_columns():
        name = column.name
        if column.dtype.is_float():
            frame[name] = with_true_nans(frame[name], column.is_nan().fill_null(False).to_numpy())
        elif column.dtype.is_integer() and _has_lost_digits(frame[name]):
            frame[name] = pd.array(column.to_list(), dtype=str(column.dtype))
    no_rows = table.select(pl.exclude(pl.Object)).clear()
    frame.attrs[POLARS_TYPES] = b64encode(no_rows.write_ipc(None).getvalue()).decode()
    return frame


def _has_lost_digits(whole_numbers: pd.Series) -> bool:
    return whole_numbers.dtype.kind == "f" and whole_numbers.abs().max() >= _EXACT_IN_FLOATS


def to_polars(frame: pd.DataFrame) -> Any:
    """Convert a pandas frame. Columns that came from polars get their types and NaNs back."""
    import polars as pl

    types = _types_in(frame.attrs[POLARS_TYPES]) if POLARS_TYPES in frame.attrs else {}
    columns = []
    for name, cells in frame.items():
        column: Any
        try:
            column = pl.from_pandas(cells.rename(str(name)))
        except (TypeError, ValueError):  # numbers among text
            column = pl.from_pandas(cells.astype("string").rename(str(name)))
        if (is_nan := true_nans(cells)).any():
            column = column.scatter(np.flatnonzero(is_nan), np.nan)
        columns.append(cast_if_exact(column, types[name]) if name in types else column)
    return pl.DataFrame(columns)


@lru_cache(maxsize=16)
def _types_in(text: str) -> dict[Any, Any]:
    import polars as pl

    return dict(pl.read_ipc(BytesIO(b64decode(text))).schema)


def cast_if_exact(column: Any, wanted: Any) -> Any:
    """Give a column another type, unless a cell would change by it, as a filled-in mean may."""
    import polars as pl

    if column.dtype == wanted:
        return column
    try:
        if column.null_count() == len(column):
            return pl.Series(column.name, [None] * len(column), dtype=wanted)
        cast = column.cast(wanted)
        return cast if cast.cast(column.dtype).equals(column) else column
    except pl.exceptions.PolarsError:
        return column

"""Between polars and pandas, keeping what pandas lacks: some types, and NaN apart from null."""

from typing import Any

import numpy as np
import pandas as pd

_TYPES = "polars types"
_NAN = np.copysign(np.nan, -1)
"""What a polars NaN becomes. A null becomes the usual NaN, which has no sign."""


def from_polars(table: Any) -> pd.DataFrame:
    """Convert a polars DataFrame, so that `to_polars` can undo it for any selection of rows."""
    frame = table.to_pandas()
    for column in table.iter_columns():
        if column.dtype.is_float():
            is_nan = column.is_nan().fill_null(False).to_numpy()
            numbers = frame[column.name].to_numpy(copy=True)
            numbers[np.isnan(numbers)] = np.nan
            numbers[is_nan] = _NAN
            frame[column.name] = numbers
    frame.attrs[_TYPES] = {name: str(kind.base_type()) for name, kind in table.schema.items()}
    return frame


def to_polars(frame: pd.DataFrame) -> Any:
    """Convert a pandas frame. Columns that came from polars get their types and NaNs back."""
    import polars as pl

    types = frame.attrs.get(_TYPES, {})
    columns = []
    for name, cells in frame.items():
        kind = types.get(name, "")
        column: Any
        try:
            column = pl.from_pandas(cells.rename(str(name)))
        except (TypeError, ValueError):  # numbers among text
            column = pl.from_pandas(cells.astype("string").rename(str(name)))
        if kind.startswith("Float") and cells.dtype.kind == "f":
            numbers = cells.to_numpy()
            column.scatter(np.flatnonzero(np.isnan(numbers) & np.signbit(numbers)), np.nan)
        elif kind == "Enum" and isinstance(cells.dtype, pd.CategoricalDtype):
            column = column.cast(pl.String).cast(pl.Enum(list(cells.cat.categories)))
        elif kind == "Date" or "Int" in kind:
            column = restored(column, getattr(pl, kind)())
        columns.append(column)
    return pl.DataFrame(columns)


def restored(column: Any, wanted: Any) -> Any:
    """Undo what pandas does to whole numbers with gaps and to dates, if no cell changes by it."""
    import polars as pl

    is_date = column.dtype == pl.Datetime and wanted == pl.Date
    if is_date or (column.dtype.is_float() and wanted.is_integer()):
        cast = column.cast(wanted, strict=False)
        if cast.cast(column.dtype).equals(column):
            return cast
    return column

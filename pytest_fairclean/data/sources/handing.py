"""Handing one of our frames to the team's code, as the kind of table that it is written for."""

from typing import Any

import pandas as pd
import pyarrow as pa

from .duckdb_tables import DUCKDB_TYPES, to_duckdb
from .polars_tables import POLARS_TYPES, to_polars

_STAND_INS = {"polars-lazy": ["polars"], "duckdb": ["arrow"]}
"""Other kinds that keep the source's values and types. Any DuckDB connection can query Arrow."""


def libraries_for(source_library: str) -> list[str]:
    """List the kinds of table to offer code that does not say which it takes, in order."""
    return list(dict.fromkeys([source_library, *_STAND_INS.get(source_library, []), "pandas"]))


def in_library(frame: pd.DataFrame, library: str) -> Any:
    """Copy a frame into a library. Columns that came from it get their values and types back.

    Args:
        frame: Any rows and columns of a table that `as_frame` made, or of any other frame.
        library: "pandas", "polars", "polars-lazy", "duckdb" or "arrow".
    """
    if library == "pandas":
        return frame.copy()
    if library == "arrow":
        return pa.table(_relation(frame))
    if library == "duckdb":
        return _relation(frame)
    converted = to_duckdb(frame).pl() if DUCKDB_TYPES in frame.attrs else to_polars(frame)
    return converted.lazy() if library == "polars-lazy" else converted


def _relation(frame: pd.DataFrame) -> Any:
    import duckdb

    if POLARS_TYPES in frame.attrs:
        return duckdb.from_arrow(to_polars(frame).to_arrow())
    return to_duckdb(frame)

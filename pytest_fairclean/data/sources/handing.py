"""Handing one of our frames to the team's code, as the kind of table that it is written for."""

from typing import Any

import pandas as pd

from .polars_tables import to_polars


def in_library(frame: pd.DataFrame, library: str) -> Any:
    """Copy a frame into a library. Columns that came from it get their values and types back.

    Args:
        frame: Any rows and columns of a table that `as_frame` made, or of any other frame.
        library: "pandas", "polars", "polars-lazy" or "duckdb".
    """
    if library == "pandas":
        return frame.copy()
    if library == "duckdb":
        import duckdb

        return duckdb.from_df(frame.reset_index(drop=True))
    converted = to_polars(frame)
    return converted.lazy() if library == "polars-lazy" else converted

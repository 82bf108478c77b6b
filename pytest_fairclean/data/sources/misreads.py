"""Refusing tables that pandas reads without complaint, but not as they were meant."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...errors import DataError
from ..columns.numbers import fits_thousands_points, has_thousands_points

_SAMPLE = 2000
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d\d?")
_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|summe):?\s*")

Reread = Callable[..., pd.DataFrame]
"""Reads the same file again, with some other options."""


def refuse_repeated_names(frame: pd.DataFrame, name: str, header: Any, reread: Reread) -> None:
    """Refuse a second "income", which pandas calls "income.1" and so hands to the model."""
    twins = [column for column in frame.columns if f"{column}.1" in frame.columns]
    if not twins or not isinstance(header, int):
        return
    plain = dict.fromkeys(["usecols", "index_col", "converters"]) | {"parse_dates": False}
    written = reread(header=None, nrows=header + 1, **plain).iloc[-1]
    for column in twins:
        if (written == column).sum() > 1:
            raise DataError(
                f"More than one column of {name} is called {column!r}. Rename or drop one."
            )


def refuse_thousands_points(frame: pd.DataFrame, name: str, reread: Reread) -> None:
    """Refuse a column whose 987 and 12.500 pandas has read as 987 and 12.5."""
    head = frame.head(_SAMPLE)
    has_commas = any(_has_decimal_commas(cells) for _, cells in head.items())
    suspects = [column for column, cells in head.items() if _may_be_thousands(cells, has_commas)]
    if not suspects:
        return
    written = reread(nrows=_SAMPLE)
    are_thousands = fits_thousands_points if has_commas else has_thousands_points
    for column in suspects:
        words = [cell.strip(" +-") for cell in written[column].unique() if isinstance(cell, str)]
        if are_thousands(words):
            example = max(word for word in words if "." in word)
            raise DataError(
                f"In {name}, {column!r} has values such as {example}, whose points may separate "
                "thousands. If they do, pass thousands='.' and decimal=','. "
                "If not, pass decimal='.'."
            )


def _has_decimal_commas(cells: pd.Series) -> bool:
    first = cells.iloc[:20].tolist() if cells.dtype.kind == "O" else []
    return any(isinstance(cell, str) and _DECIMAL_COMMA.fullmatch(cell) for cell in first)


def _may_be_thousands(cells: pd.Series, has_commas: bool) -> bool:
    """Rule out most columns by their values, so that few files are read twice."""
    if cells.dtype != np.float64:
        return False
    sizes = np.abs(cells.to_numpy())
    sizes = sizes[sizes > 0]
    if not len(sizes) or sizes.min() < 1 or sizes.max() >= 1000 or (sizes.round(3) != sizes).any():
        return False
    whole = sizes[sizes % 1 == 0]
    return len(whole) < len(sizes) and bool(has_commas or whole.max(initial=0) >= 100)


def refuse_repeated_header(raw: pd.DataFrame) -> None:
    """Refuse a row of column names, which is left where files were joined end to end."""
    # A byte order mark may cling to the first name.
    names = [name for name in raw.columns[1:] if not str(name).startswith("Unnamed: ")]
    if len(names) < 2 or any(raw[name].dtype.kind not in "OU" for name in names):
        return
    rows = np.arange(len(raw))
    for name in names:
        rows = rows[raw[name].iloc[rows].isin([name]).to_numpy()]
    if len(rows):
        raise DataError(
            f"Row {rows[0] + 1:,} of the data repeats the header, and would count as a person. "
            f"Remove it, or for a file pass skiprows= with its line, such as [{rows[0] + 1}]."
        )


def refuse_totals(raw: pd.DataFrame, sensitive: pd.Series) -> None:
    """Refuse a last row that begins with "Total" and has no value in a sensitive column."""
    first = next(iter(raw.iloc[-1].dropna()), None)
    is_total = isinstance(first, str) and _TOTAL.fullmatch(first)
    if is_total and (pd.isna(sensitive.iloc[-1]) or _TOTAL.fullmatch(str(sensitive.iloc[-1]))):
        raise DataError(
            f"The last row begins with {first!r}, and would count as a person. Remove it, or for "
            f"a file pass nrows={len(raw) - 1}."
        )

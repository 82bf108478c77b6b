"""Finding a text file's separator, and rows that do not fit its header."""

import csv
from collections.abc import Mapping
from pathlib import Path
from statistics import mode
from typing import Any

import pandas as pd

from ...errors import DataError

_SEPARATORS = ",;\t|"
_LINE_OPTIONS = "encoding", "encoding_errors", "compression", "skiprows", "comment"


def read_csv(path: Path, **options: Any) -> pd.DataFrame:
    """Call `pandas.read_csv`, with the file's separator unless the options name one."""
    lines = _first_lines(path, options)
    if not {"sep", "delimiter", "dialect", "delim_whitespace"} & set(options):
        options["sep"] = _separator(lines)
    frame = pd.read_csv(path, **options)
    if isinstance(frame, pd.DataFrame):
        _refuse_shifted_columns(frame, lines, path, options)
    return frame


def _first_lines(path: Path, options: Mapping[str, Any]) -> list[str]:
    """Read the header and the next lines, decoded and unpacked as pandas does it."""
    given = {name: options[name] for name in _LINE_OPTIONS if name in options}
    whole_lines = {"sep": "\x1e", "header": None, "quoting": csv.QUOTE_NONE, "na_filter": False}
    lines = pd.read_csv(path, nrows=30, dtype=str, usecols=[0], **whole_lines, **given)
    header = options.get("header")
    return list(lines[0][header if isinstance(header, int) else 0 :])


def _widths(lines: list[str], separator: str) -> list[int]:
    return [len(fields) for fields in csv.reader(lines, delimiter=separator)] or [1]


def _separator(lines: list[str]) -> str:
    """Choose the separator that cuts both the header and most rows into the most fields."""

    def fields(separator: str) -> tuple[int, int]:
        widths = _widths(lines, separator)
        usual = mode(widths[::-1])
        return min(widths[0], usual), usual

    best = max(_SEPARATORS, key=fields)
    return " " if fields(best)[1] == 1 and fields(" ")[0] > 1 else best


def _refuse_shifted_columns(
    frame: pd.DataFrame, lines: list[str], path: Path, options: Mapping[str, Any]
) -> None:
    """Refuse rows that are longer than the header, whose first fields pandas makes the index."""
    separator = options.get("sep") or options.get("delimiter") or ""
    if {"index_col", "usecols"} & set(options) or frame.empty:
        return
    has_index = not frame.index.equals(pd.RangeIndex(len(frame)))
    widths = _widths(lines, separator)[1:] if len(separator) == 1 else []
    are_longer = bool(widths) and min(widths) == frame.shape[1] + 1 and separator != " "
    # R writes row names so, but then every row is longer, and the last column holds values.
    if (has_index or are_longer) and not (are_longer and frame.iloc[:, -1].notna().any()):
        raise DataError(
            f"Rows of {path} have more fields than its header, so pandas shifts every column. "
            "If the rows end in a separator, pass index_col=False. If they begin with row names, "
            "pass index_col=0. If a title stands above the header, pass skiprows=."
        )

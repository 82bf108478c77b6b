"""From whatever the user has to a pandas DataFrame, with its cells left as they are."""

import csv
import inspect
import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from ...errors import DataError, UsageError, listing, unknown
from .csv_files import read_csv
from .duckdb_tables import from_duckdb
from .folders import joined, require_alike_parquet, text_files_in
from .misreads import refuse_repeated_names, refuse_thousands_points
from .polars_tables import from_polars

EXCEL_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}
PARQUET_SUFFIXES = {".parquet", ".pq"}
_WHOLE_FILE_OPTIONS = "engine", "skipfooter", "dtype_backend"
_TABLE_CLASSES = {
    "polars": ("polars", "DataFrame"),
    "polars-lazy": ("polars", "LazyFrame"),
    "duckdb": ("duckdb", "DuckDBPyRelation"),
}


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def library_of_table(source: object) -> str:
    """Name the library whose tables the team's code expects."""
    for library, (package, kind) in _TABLE_CLASSES.items():
        if isinstance(source, getattr(sys.modules.get(package), kind, ())):
            return library
    return "pandas"


def takes_text_options(source: Any) -> bool:
    """Tell whether the source's reader knows `decimal=` and `date_format=`."""
    return is_path(source) and _reader_of(Path(source).expanduser()) is not pd.read_parquet


def read_source(
    source: Any,
    options: Mapping[str, Any],
    own_arguments: Iterable[str] = (),
    na_values: Any = None,
) -> pd.DataFrame:
    """Return what pandas' reader gives for a path, or a pandas copy of a table.

    Args:
        source: A path, or a table of pandas, polars, Arrow or DuckDB.
        options: Arguments for the reader.
        own_arguments: The caller's other arguments, to suggest for a misspelt option.
        na_values: Passed to the readers that take it.
    """
    if is_path(source):
        frame = _read_file(Path(source).expanduser(), options, own_arguments, na_values)
    elif options:
        raise unknown("argument", next(iter(options)), own_arguments)
    elif (frame := as_frame(source)) is None:
        raise UsageError(
            "source must be a DataFrame or the path of a CSV, Parquet or Excel file, "
            f"not {type(source).__name__}."
        )
    if frame.empty:
        raise DataError(f"{source if is_path(source) else 'The frame'} has no rows of data.")
    if repeated := repeated_names(frame):
        raise DataError(f"More than one column is called {repeated}. Rename or drop one.")
    return frame


def as_frame(table: Any) -> pd.DataFrame | None:
    """Make a pandas frame that later edits to `table` do not reach, or None if it is no table."""
    if isinstance(table, pd.DataFrame):
        # From pandas 3 on, a shallow copy is copied on write.
        return table.copy(deep=pd.__version__.startswith("2."))
    match library_of_table(table):
        case "polars":
            return from_polars(table)
        case "polars-lazy":
            return from_polars(table.collect())
        case "duckdb":
            return from_duckdb(table)
    if hasattr(table, "to_pandas") and isinstance(frame := table.to_pandas(), pd.DataFrame):
        return frame
    return None


def repeated_names(frame: pd.DataFrame) -> str:
    return listing(frame.columns[frame.columns.duplicated()].unique())


def _read_file(
    path: Path, options: Mapping[str, Any], own: Iterable[str], na_values: Any
) -> pd.DataFrame:
    if not path.exists():
        raise DataError(f"There is no file at {path.absolute()}.")
    if files := text_files_in(path):
        return joined(files, lambda file: _read_file(file, options, own, na_values))
    reader = _reader_of(path)
    accepted = list(inspect.signature(pd.read_csv if reader is read_csv else reader).parameters)
    if "na_values" in accepted and na_values is not None:
        options = {**options, "na_values": na_values}
    for name in options:
        if name not in accepted:
            raise unknown("argument", name, [*own, *accepted])
    frame = _call(reader, path, options)
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(
            f"These options read {path} in several parts. Name one sheet in sheet_name=, and "
            "leave out chunksize= and iterator=."
        )
    if reader is pd.read_parquet:
        if path.is_dir():
            require_alike_parquet(path)
        return frame

    def reread(**changes: Any) -> pd.DataFrame:
        kept = {name: each for name, each in options.items() if name not in _WHOLE_FILE_OPTIONS}
        return _call(reader, path, {**kept, "dtype": object, **changes})

    if "names" not in options:
        refuse_repeated_names(frame, str(path), options.get("header", 0), reread)
    if not {"thousands", "decimal"} & set(options):
        refuse_thousands_points(frame, str(path), reread)
    return frame


def _reader_of(path: Path) -> Any:
    if path.suffix.lower() in PARQUET_SUFFIXES or (path.is_dir() and not text_files_in(path)):
        return pd.read_parquet
    return pd.read_excel if path.suffix.lower() in EXCEL_SUFFIXES else read_csv


def _call(reader: Any, path: Path, options: Mapping[str, Any]) -> Any:
    try:
        # A column of mixed types is what we are here to look at.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return reader(path, **options)
    except UnicodeError as error:
        raise DataError(
            f"{path} is not text in the expected encoding ({error}). "
            "Name the one it has, such as encoding='cp1252' or encoding='utf-16'."
        ) from None
    except (ValueError, OSError, ImportError, EOFError, csv.Error, BadZipFile) as error:
        hint = "Is it empty or damaged?"
        if reader is read_csv:
            hint += (
                " If a title stands above the header, pass skiprows=. To name the separator, pass "
                "sep=, and if a space follows it, skipinitialspace=True."
            )
        raise DataError(f"Cannot read {path}: {str(error).strip()}. {hint}") from None

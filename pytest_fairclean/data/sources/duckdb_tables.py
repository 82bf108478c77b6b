"""Between DuckDB and pandas, keeping what pandas lacks: some types, and NaN apart from NULL."""

import json
from decimal import Decimal
from typing import Any

import pandas as pd

from .nans import true_nans, with_true_nans

DUCKDB_TYPES = "DuckDB types"
"""A key of `attrs`. It holds text, since pandas copies `attrs` often and writes it as JSON."""
_FLOATS = ("FLOAT", "DOUBLE")
_EXACT_NUMBERS = ("DECIMAL", "HUGEINT", "UHUGEINT")
"""The types that DuckDB turns into floats for pandas."""


def from_duckdb(relation: Any) -> pd.DataFrame:
    """Run a relation once, so that `to_duckdb` can undo it for any selection of rows."""
    types = [str(kind) for kind in relation.types]
    losses = {place: sql for place, kind in enumerate(types) if (sql := _loss(place, kind))}
    fetched = relation.project(", ".join(["*", *losses.values()])).df()
    frame = fetched.iloc[:, : len(types)].copy()
    for place, (_, lost) in zip(losses, fetched.iloc[:, len(types) :].items(), strict=True):
        cells = frame.iloc[:, place]
        if types[place] in _FLOATS:
            frame[cells.name] = with_true_nans(cells, lost.to_numpy(dtype=bool))
        elif lost.notna().any():
            written = lost.where(lost.notna(), cells.map(str, na_action="ignore"))
            frame[cells.name] = written.map(Decimal, na_action="ignore")
    frame.attrs[DUCKDB_TYPES] = json.dumps(dict(zip(frame.columns, types, strict=True)))
    return frame


def _loss(place: int, kind: str) -> str | None:
    """Write SQL for what a column would lose: which cells are NaN, or digits beyond a float's."""
    column = f"#{place + 1}"
    if kind in _FLOATS:
        return f"coalesce(isnan({column}), false)"
    if _is_exact_number(kind):
        return f"if({_survives(column, kind, 'DOUBLE')}, NULL, {column}::VARCHAR)"
    return None


def to_duckdb(frame: pd.DataFrame) -> Any:
    """Convert a pandas frame. Columns that came from DuckDB get their types and NaNs back."""
    import duckdb

    types = json.loads(frame.attrs.get(DUCKDB_TYPES, "{}"))
    given = frame.reset_index(drop=True)
    columns = []
    for place, (name, cells) in enumerate(frame.items()):
        column = f"#{place + 1}"
        if (is_nan := true_nans(cells)).any():
            flags = pd.Series(is_nan, name=f"NaN in column {place}")
            given = pd.concat([given, flags], axis=1)
            column = f"if(#{given.shape[1]}, 'NaN'::FLOAT, {column})"
        elif cells.dtype == object and _is_exact_number(types.get(name, "")):
            given[name] = given[name].map(str, na_action="ignore")
            column = f"{column}::{types[name]}"
        columns.append(f"{column} AS {quoted(name)}")
    return _cast_where_exact(duckdb.from_df(given).project(", ".join(columns)), types)


def _cast_where_exact(relation: Any, wanted: dict[str, str]) -> Any:
    """Give columns other types, unless a cell would change by it, as a filled-in mean may."""
    casts = [
        f"{quoted(name)}::{wanted[name]} AS {quoted(name)}"
        for name, kind in zip(relation.columns, map(str, relation.types), strict=True)
        if wanted.get(name, kind) != kind and _is_exact(relation, name, kind, wanted[name])
    ]
    return relation.project(f"* REPLACE ({', '.join(casts)})") if casts else relation


def _is_exact(relation: Any, name: str, kind: str, wanted: str) -> bool:
    import duckdb

    try:
        changed = relation.filter(f"NOT {_survives(quoted(name), kind, wanted)}")
        return not changed.aggregate("count(*)").fetchall()[0][0]
    except duckdb.Error:  # there is no cast between the two types
        return False


def _survives(column: str, kind: str, other: str) -> str:
    """Write SQL for whether a cell is the same after a cast to another type and back."""
    return f"(try_cast(try_cast({column} AS {other}) AS {kind}) IS NOT DISTINCT FROM {column})"


def _is_exact_number(kind: str) -> bool:
    return kind.startswith(_EXACT_NUMBERS) and not kind.endswith("]")


def quoted(name: object) -> str:
    """Write a column's name for SQL."""
    return '"' + str(name).replace('"', '""') + '"'

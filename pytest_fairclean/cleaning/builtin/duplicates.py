"""A detector of repeated records."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Array, mask_of
from ...data.columns.tidy import frame_of, is_number
from ...data.groups.values import fold
from ...data.roles.identity import first_equal_rows, is_identifier, is_saved_index
from ...data.roles.people import copies_beyond_chance
from ...data.truth import COPIES
from ...errors import DataError
from ..detection import Detection, TableDetector, chosen_columns
from ..table import Table


@dataclass
class Duplicates(TableDetector):
    """Flag the later copies of a row, whatever their case, spaces and identifiers.

    Where a model is trained, only its training rows are compared and flagged.

    Args:
        columns: The columns in which copies are equal. By default, all but `id=`, other
            identifiers and those in `ignore=`.
    """

    columns: Sequence[Hashable] | None = None
    name = "duplicates"

    def flag(self, table: Table) -> Detection:
        rows = np.flatnonzero(table.training) if table.scoring else np.arange(len(table))
        chosen = chosen_columns(self, table)
        data = table.data
        names = chosen or [name for name in table.raw_names if name not in data.ignored]
        tidy = {name: _cells(table, name).take(rows).reset_index(drop=True) for name in names}
        if chosen:
            is_copy, notes = _is_later(_first_equal(_folded(tidy), len(rows))), []
        else:
            is_copy, left_out = _copies_whatever_their_ids(tidy, table)
            notes = [f"copies may differ in {table.listing(left_out)}"] if left_out else []
        cells = frame_of({COPIES: mask_of(rows[is_copy], len(table))}, len(table))
        return Detection(cells, notes, again=self.flag)


def _cells(table: Table, name: Hashable) -> pd.Series:
    """Give a tidy column. The label comes from where a step that may not know it finds it blank."""
    if table.scoring and name in table.label_columns:
        return pd.Series(table.labels, dtype=float)
    return table.tidy([name])[name]


def _copies_whatever_their_ids(
    tidy: dict[Hashable, pd.Series], table: Table
) -> tuple[Array, list[Hashable]]:
    """Mark the copies, and list the columns that were not compared."""
    identifiers = [name for name, cells in tidy.items() if _names_rows(name, cells, table)]
    columns = _folded({name: cells for name, cells in tidy.items() if name not in identifiers})
    if not columns:
        raise DataError("Duplicates has only identifiers to compare. Name some in columns=.")
    length = len(next(iter(tidy.values())))
    # Whole numbers that never repeat may be record numbers, or may be all that tells people apart.
    serial = [name for name in columns if name != table.data.entity and _is_serial(tidy[name])]
    if not serial or len(serial) == len(columns):
        return _is_later(_first_equal(columns, length)), identifiers
    others = {name: cells for name, cells in columns.items() if name not in serial}
    is_copy = _is_later(copies_beyond_chance(list(others.values()), _first_equal(others, length)))
    return is_copy, identifiers + (serial if is_copy.any() else [])


def _names_rows(name: Hashable, cells: pd.Series, table: Table) -> bool:
    data = table.data
    if name in (data.label, data.entity, data.time, *data.sensitive, *(data.named_features or ())):
        return False
    if name == data.id or name in data.identifiers or is_saved_index(name, cells):
        return True
    return name not in table.features and is_identifier(name, cells, np.arange(len(cells)))


def _is_serial(cells: pd.Series) -> bool:
    return is_number(cells) and not (cells.dropna() % 1).any() and cells.is_unique


def _folded(tidy: dict[Hashable, pd.Series]) -> dict[Hashable, pd.Series]:
    """Give words that differ only in case and spaces the same code."""
    folded = dict(tidy)
    for name, cells in tidy.items():
        if not is_number(cells):
            words = [fold(level).replace(" ", "") for level in cells.array.categories]
            merged = pd.factorize(np.array(words, dtype=object))[0]
            folded[name] = pd.Series(np.append(merged, -1)[cells.array.codes])
    return folded


def _first_equal(columns: dict[Hashable, pd.Series], length: int) -> Array:
    return first_equal_rows(columns.values(), length)


def _is_later(first: Array) -> Array:
    return first != np.arange(len(first))

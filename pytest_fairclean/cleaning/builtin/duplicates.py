"""A detector of repeated records."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Array, mask_of
from ...data.columns.tidy import frame_of, is_number
from ...data.groups.values import fold
from ...data.parsed import ParsedData
from ...data.roles.all_identifiers import names_rows
from ...data.roles.identity import first_equal_rows
from ...data.roles.people import copies_beyond_chance
from ...data.truth import COPIES
from ...errors import DataError
from ..detection import Detection, TableDetector, chosen_columns
from ..table import Table

_MOST_REPEATS = 0.01
"""The share of its values that may repeat in a column that numbers the records."""


@dataclass
class Duplicates(TableDetector):
    """Flag the later copies of a row, whatever their case, spaces and identifiers.

    Where a model is trained, only its training rows are compared and flagged. If the copies depend
    on whether a column of whole numbers is a record number, an audit asks for `id=`.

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
        notes: list[str] = []
        doubt = None
        if chosen:
            is_copy = _is_later(first_equal_rows(map(_folded, tidy.values()), len(rows)))
        else:
            is_copy, notes, doubt = _copies_whatever_their_ids(tidy, table, len(rows))
        cells = frame_of({COPIES: mask_of(rows[is_copy], len(table))}, len(table))
        return Detection(cells, notes, again=self.flag, doubt=doubt)


def _cells(table: Table, name: Hashable) -> pd.Series:
    """Give a tidy column. The label comes from where a step that may not know it finds it blank."""
    if table.scoring and name in table.label_columns:
        return pd.Series(table.labels, dtype=float)
    return table.tidy([name])[name]


def _copies_whatever_their_ids(
    tidy: dict[Hashable, pd.Series], table: Table, length: int
) -> tuple[Array, list[str], str | None]:
    """Mark the copies, and give notes on how sure that is, and any question that is left."""
    data = table.data
    rows = np.arange(length)
    stated = data.entity, *(data.named_features or ())
    others = [name for name in tidy if name not in stated]
    left_out = [name for name in others if names_rows(data, name, tidy[name], rows)]
    folded = {name: _folded(cells) for name, cells in tidy.items() if name not in left_out}
    first_exact = first_equal_rows(folded.values(), length)
    is_exact = _is_later(first_exact)
    # Values that hardly repeat may number the records, or be all that tells people apart.
    serial = _serial_columns({name: tidy[name][~is_exact] for name in folded}, data, stated)
    columns = [cells for name, cells in folded.items() if name not in serial]
    first = first_equal_rows(columns, length) if serial else first_exact
    is_sure = _is_later(copies_beyond_chance(columns, first))
    is_copy = is_sure | is_exact if serial else is_exact
    by_chance = 0 if serial else np.count_nonzero(is_copy & ~is_sure)
    if not columns or 2 * by_chance > length:
        raise DataError(
            "Identifiers aside, the columns cannot tell people apart, so most rows would count "
            "as copies. Name those that can, as in Duplicates(columns=['name', 'born'])."
        )
    left_out += serial if (is_copy & ~is_exact).any() else []
    notes = [f"copies may differ in {table.listing(left_out)}"] if left_out else []
    if by_chance and not table.scoring:
        notes.append(f"{by_chance:,} of the copies may be other people who are equal by chance")
    doubt = None
    if unsure := np.count_nonzero(_is_later(first) & ~is_copy):
        doubt = (
            f"earlier rows equal {unsure:,} more in all but {table.listing(serial)}; if that is a "
            "record number, name it in id= or ignore=, and if it describes the person, in features="
        )
    return is_copy, notes, doubt


def _serial_columns(
    tidy: dict[Hashable, pd.Series], data: ParsedData, stated: Collection[Hashable]
) -> list[Hashable]:
    """List the whole numbers and dates that hardly repeat, in all rows or within each period."""
    serial = []
    for name, cells in tidy.items():
        if name in (*stated, data.time) or not is_number(cells):
            continue
        is_date = name in data.specs and data.specs[name].kind == "date"
        if not is_date and (cells.dropna() % 1).any():
            continue
        is_nearly_unique = cells.duplicated().mean() <= _MOST_REPEATS
        if is_nearly_unique or (data.time in tidy and _restarts(cells, tidy[data.time])):
            serial.append(name)
    return serial


def _restarts(cells: pd.Series, times: pd.Series) -> bool:
    """Tell whether values repeat within a period far less often than shuffled ones would."""
    shuffled = np.random.default_rng(0).permutation(cells)
    own, by_chance = (
        pd.DataFrame({"time": times, "cell": each}).duplicated().sum() for each in (cells, shuffled)
    )
    return own + 1 <= _MOST_REPEATS * by_chance


def _folded(cells: pd.Series) -> pd.Series:
    """Give words that differ only in case and spaces the same code."""
    if is_number(cells):
        return cells
    words = [fold(level).replace(" ", "") for level in cells.array.categories]
    merged = pd.factorize(np.array(words, dtype=object))[0]
    return pd.Series(np.append(merged, -1)[cells.array.codes])


def _is_later(first: Array) -> Array:
    return first != np.arange(len(first))

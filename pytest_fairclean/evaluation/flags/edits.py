"""The cells that a cleaning has changed, in any column, as they are written."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...arrays import Array, positions_in
from ...cleaning.changes import share_rewritten
from ...cleaning.table import Table
from ...data.columns.tidy import changed_cells
from ...errors import DataError

_NEARLY_ALL = 0.9
_PADDED_NUMBER = r"^\s|\s$|^[+-]?0\d"


@dataclass
class Edits:
    cells: dict[Hashable, Array] = field(default_factory=dict)
    """By column, the changed rows as positions in the source."""
    rewritten: list[Hashable] = field(default_factory=list)
    """The columns in which nearly every value is another."""


def audited_columns(table: Table) -> list[Hashable]:
    """List every column but those in `ignore=`, by the source's names."""
    ignored = table.data.ignored
    return [name for name, now in table.raw_names.items() if not {name, now} & ignored]


def tidy_or_text(table: Table, name: Hashable) -> pd.Series:
    """Read a column as a model would or, if no model could take it, as categories."""
    try:
        return table.tidy([name])[name]
    except DataError:
        return table.data.conventions.categories(table.raw[table.raw_names[name]], name)


def edits_of(cleaned: Table, among: Array) -> Edits:
    """Compare a cleaned table with its source, in those of the rows `among` that it keeps."""
    data = cleaned.data
    source = Table.of(data, cleaned.seed)
    places = positions_in(cleaned.rows, among, len(data))
    rows = among[places >= 0]
    places = places[places >= 0]
    edits = Edits()
    for name in audited_columns(cleaned):
        if name not in source.raw_names:
            continue
        before = source.raw[name].take(rows).reset_index(drop=True)
        after = cleaned.raw[cleaned.raw_names[name]].take(places).reset_index(drop=True)
        if before.equals(after):
            continue
        changed = _respelt(before, after)
        if name != data.label:  # whose outcomes may be recoded, and are compared elsewhere
            old = tidy_or_text(source, name).take(rows)
            new = tidy_or_text(cleaned, name).take(places)
            differs = changed_cells(old, new)
            changed |= differs
            if share_rewritten(old, new, differs) > _NEARLY_ALL:
                edits.rewritten.append(name)
        if changed.any():
            edits.cells[name] = rows[changed]
    return edits


def _respelt(before: pd.Series, after: pd.Series) -> Array:
    """Mark the cells that are written differently, unless every one is, which sets no one apart."""
    was_known = before.notna().to_numpy()
    is_known = after.notna().to_numpy()
    both = was_known & is_known
    old, new = (cells[both].astype(object) for cells in (before, after))
    was_text, is_text = (cells.map(lambda cell: isinstance(cell, str)) for cells in (old, new))
    differs = np.zeros(len(old), dtype=bool)
    texts = (was_text & is_text).to_numpy(bool)
    differs[texts] = old[texts] != new[texts]
    for text, number, retyped in (old, new, was_text & ~is_text), (new, old, is_text & ~was_text):
        retyped = retyped.to_numpy(bool)
        differs[retyped] = ~_spells(text[retyped], number[retyped])
    respelt = was_known != is_known
    respelt[both] = differs & ~differs.all()
    return respelt


def _spells(texts: pd.Series, values: pd.Series) -> Array:
    """Tell where a text is no more than the plain spelling of a value, as "1.50" is of 1.5."""
    numbers = pd.to_numeric(texts, errors="coerce").astype(object)
    is_plain = ~texts.astype(str).str.contains(_PADDED_NUMBER)
    return ((texts == values.map(str)) | (is_plain & (numbers == values))).to_numpy(bool)

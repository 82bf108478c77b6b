"""A detector of words among numbers or dates."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.columns.cells import factorize
from ...data.columns.dates import looks_like_date
from ...data.columns.numbers import split_number
from ...data.columns.specs import ColumnSpec
from ...data.columns.tidy import frame_of, is_number
from ...data.roles.identity import is_named_like_an_id
from ..detection import Detection, TableDetector, chosen_columns, refuse_label
from ..table import Table

_SAMPLE = 1000
_MANY = 20
"""With fewer distinct numbers than this, "0, 1, 2, 3+" are categories."""


@dataclass
class Unreadable(TableDetector):
    """Flag the cells that hold something else among numbers or dates, such as `1.2o5`.

    Args:
        columns: The columns to look at. By default, the features. An audit also covers the other
            columns, but for ids and those in `ignore=`.
    """

    columns: Sequence[Hashable] | None = None
    name = "unreadable cells"

    def flag(self, table: Table) -> Detection:
        names = chosen_columns(self, table)
        refuse_label(self, names, table)
        names = names or _default_columns(table)
        flags = {
            name: unread_cells(table, name, column)
            if is_number(column)
            else _words_among_numbers(column.array, is_named=self.columns is not None)
            for name, column in table.tidy(names).items()
        }
        return Detection(frame_of(flags, len(table)), again=self.flag)


def _default_columns(table: Table) -> list[Hashable]:
    """List more than the features for an audit, as many typos make numbers look like free text."""
    data = table.data
    if table.scoring:
        return list(table.features.columns)
    unwanted = data.id, data.entity, *data.ignored, *table.label_columns
    others = [
        name for name in table.raw_names if not (name in unwanted or is_named_like_an_id(name))
    ]
    return list(dict.fromkeys([*table.features.columns, *others]))


def unread_cells(table: Table, name: Hashable, numbers: pd.Series) -> Array:
    """Mark the cells of a tidy column of numbers that are missing only as they cannot be read."""
    spec = table.data.specs.get(name)
    unread = numbers.isna().to_numpy(copy=True)
    if spec is None or not spec.lenient or not unread.any():
        return np.zeros(len(table), dtype=bool)
    codes, distinct = factorize(table.raw[table.raw_names[name]][unread])
    is_word = [not _is_missing(spec, value) for value in distinct.tolist()]
    unread[unread] = np.array([*is_word, False])[codes]
    return unread


def _is_missing(spec: ColumnSpec, value: object) -> bool:
    return not spec.numbers_of([value])[1]


def _words_among_numbers(cells: pd.Categorical, is_named: bool) -> Array:
    """Flag the words of a column that has so many that it was read as categories."""
    is_gap = ColumnSpec(None, "number").is_gap
    known = cells.dropna()
    sample = [word for word in known[:: 1 + len(known) // _SAMPLE] if not is_gap(word)]
    for reads in split_number, looks_like_date:
        read = list(filter(reads, sample))
        if 2 * len(read) > len(sample) and (is_named or len(set(read)) >= _MANY):
            is_word = [not (reads(level) or is_gap(level)) for level in cells.categories]
            return np.array([*is_word, False])[cells.codes]
    return np.zeros(len(cells), dtype=bool)

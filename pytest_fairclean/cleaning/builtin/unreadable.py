"""A detector of words among numbers or dates."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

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

_is_gap = ColumnSpec(None, "number").is_gap
_SAMPLE = 1000
_MANY = 20
"""With fewer distinct numbers than this, a range such as "3+" is a value like the others."""
_RANGE = re.compile(r"([<>≤≥]=? ?[\d.]+|[\d.]+ ?(\+|or \w+|(-|\u2013|to) ?[\d.]+))( \D+)?")
_STRAY_SHARE = 0.05
"""Fewer numbers than this among words are names, such as a car's "500"."""

_TAKEN = "the words in {} count as unreadable; if they are categories, say so in categorical="
_UNSURE = (
    "some cells of {} are numbers or dates, but most are words; if those are errors, name the "
    "column in Unreadable(columns=[...]), and if not, in categorical= or ignore="
)


@dataclass
class Unreadable(TableDetector):
    """Flag the cells that hold something else among numbers or dates, such as `1.2o5`.

    Where most of a column is words, an audit asks whether it should hold numbers.

    Args:
        columns: The columns to look at. By default, the features. An audit also covers the other
            columns, but for ids and those in `ignore=` or `categorical=`.
    """

    columns: Sequence[Hashable] | None = None
    name = "unreadable cells"

    def flag(self, table: Table) -> Detection:
        columns = self._columns_of(table)
        is_named = self.columns is not None
        stated = () if is_named else table.data.conventions.categorical
        readings = {
            name: reading
            for name, column in columns.items()
            if not (is_number(column) or name in stated)
            and (reading := _reading_of(column.array, is_named))
        }
        sure = {name: each for name, each in readings.items() if each.is_sure}
        mixed = [name for name, each in readings.items() if each.words(columns[name].array).any()]
        taken = [name for name in mixed if name in sure and not is_named]
        unsure = [name for name in mixed if name not in sure]
        return Detection(
            _flags(table, columns, sure),
            [_TAKEN.format(table.listing(taken))] if taken else [],
            # A decision must not depend on who else is decided on.
            again=partial(self._flag_new_rows, sure) if table.scoring else self.flag,
            doubt=_UNSURE.format(table.listing(unsure)) if unsure else None,
        )

    def _flag_new_rows(self, readings: dict[Hashable, "_Reading"], table: Table) -> Detection:
        return Detection(_flags(table, self._columns_of(table), readings))

    def _columns_of(self, table: Table) -> pd.DataFrame:
        names = chosen_columns(self, table)
        refuse_label(self, names, table)
        return table.tidy(names or _default_columns(table))


@dataclass(frozen=True)
class _Reading:
    """How to tell the numbers or dates from the words, in a column that was read as categories."""

    reads: Callable[[str], object]
    has_ranges: bool
    is_sure: bool
    """Whether the column is known to be meant for numbers or dates."""

    def words(self, cells: pd.Categorical) -> Array:
        return np.array([*map(self._is_word, cells.categories), False])[cells.codes]

    def _is_word(self, level: str) -> bool:
        is_range = self.has_ranges and _RANGE.fullmatch(level)
        return not (self.reads(level) or _is_gap(level) or is_range)


def _flags(table: Table, columns: pd.DataFrame, readings: dict[Hashable, _Reading]) -> pd.DataFrame:
    flags = {name: np.zeros(len(table), dtype=bool) for name in columns}
    for name, column in columns.items():
        if is_number(column):
            flags[name] = unread_cells(table, name, column)
        elif name in readings:
            flags[name] = readings[name].words(column.array)
    return frame_of(flags, len(table))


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


def _reading_of(cells: pd.Categorical, is_named: bool) -> _Reading | None:
    """Find the numbers or dates among categories, if there are enough to mean anything."""
    known = cells.dropna()
    sample = [word for word in known[:: 1 + len(known) // _SAMPLE] if not _is_gap(word)]
    by_kind = {reads: list(filter(reads, sample)) for reads in (split_number, looks_like_date)}
    reads, read = max(by_kind.items(), key=lambda each: len(each[1]))
    distinct = len(set(read))
    if is_named:
        return _Reading(reads, has_ranges=False, is_sure=True) if read else None
    is_sure = 2 * len(read) > len(sample) or 2 * distinct > len(set(sample))
    if distinct < 2 or not (is_sure or len(read) >= _STRAY_SHARE * len(sample)):
        return None
    return _Reading(reads, has_ranges=distinct < _MANY, is_sure=is_sure)

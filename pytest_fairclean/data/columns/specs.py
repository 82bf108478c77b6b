"""How a column is read. That is decided once, from all its values, and then only applied.

A tidy column is float64, or a Categorical of text, and its only missing value is NaN.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import DataError, listing
from .cells import as_text, category_column, factorize
from .dates import DateFormat, days
from .numbers import NumberFormat

_SPREADSHEET_ERRORS = "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"
_GAPS = frozenset(
    ["", "?", "nan", "NaN", "NaT", "<NA>", "n/a", "N/A", "null", "NULL", *_SPREADSHEET_ERRORS]
)
DASHES = frozenset(["-", "--", "\u2013", "\u2014"])
# Among numbers and dates these can only mean "missing". Among words they may be real values.
_GAPS_AMONG_NUMBERS = re.compile(
    r"[-.\u2013\u2014]+|None|(?i:n\.?/?a\.?|nan|null|missing|unknown|[-+]?inf(inity)?)"
)


@dataclass(frozen=True)
class ColumnSpec:
    """What one column holds, and how it writes it."""

    name: Hashable
    kind: Literal["number", "date", "category"]
    why: str = ""
    """The reason for `kind`. It quotes no cell, so reports may show it."""
    markers: frozenset[str] = frozenset()
    """What else means missing, beside the usual markers."""
    text_format: NumberFormat | DateFormat | None = None
    """How numbers or dates are written, if the column has them as text."""
    numerals: frozenset[str] = frozenset()
    """The categories that look like numbers, such as the 1 and 2 beside a "3+"."""
    doubt: str | None = None
    """If the column can be read two ways, the question to ask. Until then it is a category."""
    without_words: "ColumnSpec | None" = None
    """If the doubt is only about a few words among numbers or dates, the lenient reading."""
    lenient: bool = False
    """Whether such words read as missing. Only a call that looks for them may use the column."""
    strays: frozenset[str] | None = None
    """The words that `lenient` covers, or None for any. Others, as from a cleaning, are errors."""

    def read(self, cells: pd.Series) -> pd.Series:
        """Tidy any cells of this column, however few. A word among numbers is an error."""
        cells = typed(cells)
        if self.kind != "category" and (stored := stored_numbers(cells)) is not None:
            return pd.Series(self._blanked(stored), copy=False)
        codes, distinct = factorize(cells)
        return self.read_coded(codes, distinct.tolist())

    def read_coded(self, codes: Array, values: list[Any]) -> pd.Series:
        """Tidy cells that are given as positions in a list of distinct values."""
        if self.kind == "category":
            return self._categories(codes, values)
        numbers, unread = self.numbers_of(values)
        if self.lenient:
            unread = [] if self.strays is None else [w for w in unread if w not in self.strays]
        if unread:
            raise DataError(
                f"{self.name!r} held {self.kind}s, but now has {listing(sorted(unread), 5)}. "
                "If that means missing, name it in na_values=."
            )
        return pd.Series(np.append(self._blanked(numbers), np.nan)[codes], copy=False)

    def numbers_of(self, values: Sequence[Any]) -> tuple[Array, list[str]]:
        """Read each value as a number or a day, and list the other words, missing ones aside."""
        read = self._format.read
        numbers = np.full(len(values), np.nan)
        unread = []
        for place, value in enumerate(values):
            if is_stored_number(value) or isinstance(value, bool):
                numbers[place] = value
            elif not self.is_gap(word := str(value).strip()):
                numbers[place] = number = read(word)
                if number != number:
                    unread.append(word)
        return numbers, unread

    def is_gap(self, word: str) -> bool:
        """Tell whether a stripped word means missing in a column of numbers or dates."""
        return word in _GAPS or word in self.markers or bool(_GAPS_AMONG_NUMBERS.fullmatch(word))

    @property
    def _format(self) -> NumberFormat | DateFormat:
        return self.text_format or (DateFormat() if self.kind == "date" else NumberFormat())

    def _blanked(self, numbers: Array) -> Array:
        """Make infinities and markers missing, however the markers were written."""
        missing = np.isinf(numbers)
        plain = DateFormat() if self.kind == "date" else NumberFormat()
        for marker in self.markers:
            missing |= numbers == plain.read(marker)
        return np.where(missing, np.nan, numbers) if missing.any() else numbers

    def _categories(self, codes: Array, values: list[Any]) -> pd.Series:
        gaps = _GAPS | self.markers | {"inf", "-inf"}
        words = [None if word in gaps else word for word in map(as_text, values)]
        merged, levels = pd.factorize(np.array(words, dtype=object))
        return category_column(np.append(merged, -1)[codes], levels)


def refuse_doubts(specs: Iterable[ColumnSpec]) -> None:
    """Ask at once about all of these columns that are in doubt."""
    if doubts := [spec.doubt for spec in specs if spec.doubt]:
        raise DataError("\n".join(doubts))


def typed(cells: pd.Series) -> pd.Series:
    """Give a column of Python objects the dtype of its values."""
    return cells.infer_objects() if cells.dtype == object else cells


def is_stored_number(value: object) -> bool:
    return not isinstance(value, str | bool) and isinstance(value, Real | Decimal)


def holds_dates(cells: pd.Series) -> bool:
    """Tell whether the dtype is one of dates."""
    return cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype)


def stored_numbers(cells: pd.Series) -> Array | None:
    """Return the cells as floats if their dtype is one of numbers. Times are in days."""
    if cells.dtype == np.float64:
        return cells.to_numpy()
    if isinstance(cells.dtype, pd.PeriodDtype):
        return days(cells.dt.to_timestamp())
    if cells.dtype.kind == "M":
        return days(cells)
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan) / 86_400
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(dtype=float, na_value=np.nan)
    return None

"""The values of a label or sensitive column, however each row happens to spell them."""

import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import DataError, listing
from ..columns.cells import as_text
from ..columns.conventions import Conventions
from ..columns.tidy import is_number


def fold(value: object) -> str:
    """Spell "Male", " male" and "male." alike, and True as 1."""
    text = " ".join(unicodedata.normalize("NFKC", as_text(value)).casefold().split()).rstrip(".")
    return {"true": "1", "false": "0"}.get(text, text)


@dataclass(frozen=True)
class Values:
    column: Hashable
    codes: Array
    """Each row's value as a position in `names`, or -1 where it is missing."""
    names: list[str]
    """The commonest spelling of each value."""
    spellings: dict[str, int]

    @classmethod
    def of(cls, categories: pd.Series, column: Hashable) -> "Values":
        levels, codes = categories.array.categories, categories.array.codes
        value_of_level, folded = pd.factorize(levels.map(fold))
        names = dict(zip(value_of_level, levels, strict=True))
        if len(folded) < len(levels):
            counts = np.bincount(codes[codes >= 0], minlength=len(levels))
            names = {value_of_level[i]: levels[i] for i in np.argsort(counts, kind="stable")}
            codes = np.append(value_of_level, -1)[codes]
        spellings = dict(zip(levels, value_of_level.tolist(), strict=True))
        return cls(column, codes, [names[i] for i in range(len(folded))], spellings)

    def find(self, wanted: Iterable[object]) -> Array:
        """Find the position of each wanted value in `names`, or -1."""
        known = {fold(name): code for code, name in enumerate(self.names)}
        return np.array([known.get(fold(value), -1) for value in wanted], dtype=int)

    def among(self, wanted: list[object], argument: str) -> Array:
        """Mark the values that are `wanted`, all of which must occur."""
        found = self.find(wanted)
        if absent := [value for value, code in zip(wanted, found, strict=True) if code < 0]:
            raise DataError(
                f"{listing(absent)} never occurs in column {self.column!r}, which has "
                f"{listing(self.names) or 'no values'}. Change {argument}=."
            )
        return np.isin(np.arange(len(self.names)), found)

    def per_row(self, per_value: Array, missing: object) -> Array:
        """Give each row the entry of its value, or `missing`."""
        return np.append(per_value, np.array(missing, dtype=per_value.dtype))[self.codes]


def values_of(raw: pd.Series, tidy: pd.Series, conventions: Conventions) -> Values:
    """Read a label or sensitive column as values. What its tidy form lacks is missing here too."""
    if not is_number(tidy):
        return Values.of(tidy, raw.name)
    known = raw.where(tidy.notna().to_numpy()) if tidy.hasnans else raw
    return Values.of(conventions.categories(known, raw.name), raw.name)

"""How a column writes its values, so that a few new cells are read as the training rows were."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, listing
from .columns import changed_cells, factorize, is_number, tidy_column
from .values import fold

_STRAY_WORDS = 5
_POINTS, _COMMAS = (tuple(f"{whole}{mark}5" for whole in range(20)) for mark in ".,")


@dataclass(frozen=True)
class Notation:
    is_number: bool
    examples: tuple[str, ...] = ()
    """For numbers or dates in text: words that settle what 3,875 or 03/04/2026 means."""

    @classmethod
    def of(cls, cells: pd.Series, tidy: pd.Series, markers: Iterable[str]) -> "Notation":
        if is_number(tidy) and _is_text(cells):
            late_in_month = pd.to_datetime(tidy.clip(-9e4, 9e4), unit="D").dt.day.to_numpy() > 12
            for examples in _POINTS, _COMMAS, tuple(map(str, cells[late_in_month][:1])):
                with suppress(DataError):
                    read = _read_after(examples, cells, markers)
                    own, rest = read[: len(examples)], read[len(examples) :]
                    is_read = is_number(read) and own.notna().all()
                    if is_read and not changed_cells(tidy, rest).any():
                        return cls(True, examples)
        return cls(is_number(tidy))

    def parsed(self, cells: pd.Series, markers: Iterable[str]) -> pd.Series:
        if not (self.examples and _is_text(cells)):
            return cells
        read = _read_after(self.examples, cells, markers)[len(self.examples) :]
        return read.set_axis(cells.index).rename(cells.name) if is_number(read) else cells

    def imposed(self, tidy: pd.Series, cells: pd.Series) -> pd.Series:
        """A few cells cannot tell whether their column holds numbers or categories."""
        if is_number(tidy) == self.is_number:
            return tidy
        if self.is_number:
            numbers = pd.to_numeric(tidy.astype(object), errors="coerce").astype(float)
            if len(words := tidy[numbers.isna()].dropna().unique()) > _STRAY_WORDS:
                raise DataError(f"{cells.name!r} held numbers, but now has {listing(words, 3)}.")
            return numbers
        cells = cells.reset_index(drop=True).astype(object).mask(tidy.isna())
        return tidy_column(cells, cells.name, categorical=True)


def _is_text(cells: pd.Series) -> bool:
    return cells.dtype.kind in "OU" and any(isinstance(cell, str) for cell in cells)


def _read_after(examples: tuple[str, ...], cells: pd.Series, markers: Iterable[str]) -> pd.Series:
    together = pd.concat([pd.Series(examples, dtype=object), cells.astype(object)])
    return tidy_column(together.reset_index(drop=True), cells.name, markers)


def truth_values(cells: pd.Series) -> dict[str, Any]:
    """If a column holds only yes and no, as True or 1 or "true", its own way to write each."""
    distinct = factorize(cells)[1]
    written = {fold(value): value for value in distinct.tolist()} if len(distinct) <= 2 else {}
    return written if set(written) <= {"0", "1"} else {}


def respelt(cells: pd.Series, truths: dict[str, Any]) -> pd.Series:
    if not truths:
        return cells
    codes, distinct = factorize(cells)
    values = [*(truths.get(fold(value), value) for value in distinct.tolist()), np.nan]
    written = pd.Series(values, dtype=object, name=cells.name).take(codes)
    return written.set_axis(cells.index).infer_objects()

"""New rows without a label, read the way the data that a model learnt from was read."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import DataError, listing
from .columns import Conventions, frame_of, is_number, tidy_column
from .dataset import Dataset
from .groups import Attribute
from .values import Values

_STRAY_WORDS = 5


def of_kind(tidy: pd.Series, cells: pd.Series, as_number: bool) -> pd.Series:
    """A few cells cannot tell what kind their column is, so the training rows' kind is imposed."""
    if is_number(tidy) == as_number:
        return tidy
    if as_number:
        numbers = pd.to_numeric(tidy.astype(object), errors="coerce").astype(float)
        if len(words := tidy[numbers.isna()].dropna().unique()) > _STRAY_WORDS:
            raise DataError(f"{cells.name!r} held numbers, but now has {listing(words, 3)}.")
        return numbers
    cells = cells.reset_index(drop=True).astype(object).mask(tidy.isna())
    return tidy_column(cells, cells.name, categorical=True)


def kinds_of(tidy: pd.DataFrame) -> dict[Hashable, bool]:
    """For each column, whether it holds numbers."""
    return {name: is_number(column) for name, column in tidy.items()}


@dataclass(frozen=True)
class _Settled(Conventions):
    kinds: Mapping[Hashable, bool] = field(default_factory=dict)

    def tidy(self, values: pd.Series, name: Hashable) -> pd.Series:
        if self.kinds.get(name) is False:
            return self.categories(values, name)
        tidy = super().tidy(values, name)
        return of_kind(tidy, values, True) if name in self.kinds else tidy


class _Membership:
    """The group of each value of a sensitive column."""

    def __init__(self, data: Dataset, name: Hashable, attribute: Attribute) -> None:
        self.name, self.attribute = name, replace(attribute, codes=attribute.codes[:0])
        known = attribute.codes >= 0
        tidy = data.conventions.tidy(data.raw[name][known], name)
        self.by_number = is_number(tidy) and attribute.has_privileged
        if self.by_number:
            codes = pd.Series(attribute.codes[known]).groupby(tidy).first()
            self.codes = codes[(codes != codes.shift(1)) | (codes != codes.shift(-1))]
        else:
            values = Values.of(data.conventions.categories(data.raw[name][known], name), name)
            self.codes = pd.Series(attribute.codes[known]).groupby(values.codes).first()
            self.values = replace(values, codes=values.codes[:0])

    def among(self, cells: pd.Series, conventions: Conventions) -> Attribute:
        """A new number is in the group of the nearest known one, and a new word is in none."""
        if self.by_number:
            numbers = of_kind(conventions.tidy(cells, self.name), cells, True)
            nearest = self.codes.reindex(numbers.fillna(0), method="nearest")
            codes: Array = np.where(numbers.isna(), -1, nearest)
        else:
            found = self.values.find(conventions.categories(cells, self.name))
            codes = self.codes.reindex(found, fill_value=-1).to_numpy()
        return replace(self.attribute, codes=codes)


class Intake:
    """What a `Dataset` has settled about its columns, without its rows."""

    def __init__(self, data: Dataset) -> None:
        self.label, self.id, self.features = data.label, data.id, list(data.features.columns)
        self.dtypes = data.raw.dtypes.to_dict()
        self.blanks = {
            name: next(iter(cells[cells.isna()]), np.nan) for name, cells in data.raw.items()
        }
        self.placeholder = data.raw[data.label].array.take(data.rows[:1])
        self.conventions = _Settled(
            data.conventions.categorical, data.conventions.na_values, kinds_of(data.features)
        )
        self.memberships = [
            _Membership(data, name, attribute)
            for name, attribute in zip(data.sensitive, data.attributes, strict=False)
        ]

    def columns_of(self, frame: pd.DataFrame, needs_all: bool) -> pd.DataFrame:
        """The known columns in their order. A function may expect a label, so it gets any one."""
        needed = self.dtypes if needs_all else self.features
        if absent := [name for name in needed if name not in frame and name != self.label]:
            raise DataError(f"The rows to decide on lack {listing(absent)}, which fit was given.")
        columns = {
            name: self.placeholder.repeat(len(frame))
            if name == self.label
            else _retyped(frame[name].reset_index(drop=True), dtype, self.blanks[name])
            for name, dtype in self.dtypes.items()
            if name in frame or name == self.label
        }
        return frame_of(columns, len(frame))


def _retyped(cells: pd.Series, dtype: Any, blank: Any) -> pd.Series:
    """Undo what pandas guesses from few cells, and write a missing value as training did."""
    if cells.isna().all():
        kept = float if dtype.kind in "iu" else object if dtype.kind == "b" else dtype
        cells = pd.Series(np.nan, cells.index, name=cells.name).astype(kept)
    if cells.dtype == object:  # to scikit-learn, None is a category and NaN is not
        return pd.Series(np.where(cells.isna(), blank, cells), name=cells.name, dtype=object)
    return cells.astype(dtype) if dtype.kind == "f" and cells.dtype.kind in "iu" else cells


class Arrivals(Dataset):
    """As much of a `Dataset` as fitted cleaning steps read."""

    def __init__(self, raw: pd.DataFrame, intake: Intake) -> None:
        self.raw, self.label, self.id = raw, intake.label, intake.id
        self.conventions = conventions = intake.conventions
        self.rows, self.labels = np.arange(0), np.zeros(len(raw), dtype=bool)
        tidy = {name: conventions.tidy(raw[name], name) for name in intake.features}
        self.features = frame_of(tidy, len(raw))
        given = [each for each in intake.memberships if each.name in raw]
        self.sensitive = [each.name for each in given]
        self.attributes = [each.among(raw[each.name], conventions) for each in given]

"""New rows without a label, read the way the data that a model learnt from was read."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..data.columns.cells import factorize
from ..data.columns.conventions import Conventions
from ..data.columns.tidy import frame_of, is_number
from ..data.groups.attributes import Attribute
from ..data.groups.values import Values, fold
from ..data.parsed import ParsedData
from ..errors import DataError, listing


class _Membership:
    """The group of each value of a sensitive column."""

    def __init__(self, data: ParsedData, name: Hashable, attribute: Attribute) -> None:
        self.name = name
        self.attribute = replace(attribute, codes=attribute.codes[:0])
        self.spec = data.specs[name]
        known = attribute.codes >= 0
        tidy = data.tidy(name)[known].reset_index(drop=True)
        self.by_number = is_number(tidy) and attribute.cuts_numbers
        if self.by_number:
            codes = pd.Series(attribute.codes[known]).groupby(tidy).first()
            self.codes = codes[(codes != codes.shift(1)) | (codes != codes.shift(-1))]
        else:
            values = Values.of(data.conventions.categories(data.raw[name][known], name), name)
            self.codes = pd.Series(attribute.codes[known]).groupby(values.codes).first()
            self.values = replace(values, codes=values.codes[:0])

    def among(self, cells: pd.Series, conventions: Conventions) -> Attribute:
        """Put a new number in the group of the nearest known one, and a new word in none."""
        if self.by_number:
            numbers = self.spec.read(cells)
            nearest = self.codes.reindex(numbers.fillna(0), method="nearest")
            codes: Array = np.where(numbers.isna(), -1, nearest)
        else:
            found = self.values.find(conventions.categories(cells, self.name))
            codes = self.codes.reindex(found, fill_value=-1).to_numpy()
        return replace(self.attribute, codes=codes)


class Intake:
    """What a `Dataset` has settled about its columns, without its rows."""

    def __init__(self, data: ParsedData) -> None:
        self.label = data.label
        self.features = list(data.features.columns)
        self.dtypes = data.raw.dtypes.to_dict()
        self.blanks = {
            name: next(iter(cells[cells.isna()]), np.nan) for name, cells in data.raw.items()
        }
        self.placeholder = data.raw[data.label].array.take(data.rows[:1])
        self.truths = {name: _truth_values(cells) for name, cells in data.raw.items()}
        self.template = _without_rows(data)
        self.memberships = [
            _Membership(data, name, attribute)
            for name, attribute in zip(data.sensitive, data.attributes, strict=False)
        ]

    def columns_of(self, frame: pd.DataFrame, needs_all: bool) -> pd.DataFrame:
        """Take the known columns in their order. A function may expect a label, so add any one."""
        needed = self.dtypes if needs_all else self.features
        if absent := [name for name in needed if name not in frame and name != self.label]:
            raise DataError(f"The rows to decide on lack {listing(absent)}, which fit was given.")
        columns = {
            name: self.placeholder.repeat(len(frame))
            if name == self.label
            else _retyped(
                _respelt(frame[name].reset_index(drop=True), self.truths[name]),
                dtype,
                self.blanks[name],
            )
            for name, dtype in self.dtypes.items()
            if name in frame or name == self.label
        }
        return frame_of(columns, len(frame))


def _truth_values(cells: pd.Series) -> dict[str, Any]:
    """Find how a column of only yes and no writes each: as True, 1 or "true"."""
    distinct = factorize(cells)[1]
    written = {fold(value): value for value in distinct.tolist()} if len(distinct) <= 2 else {}
    return written if set(written) <= {"0", "1"} else {}


def _respelt(cells: pd.Series, truths: dict[str, Any]) -> pd.Series:
    """Write yes and no as the training rows did."""
    if not truths:
        return cells
    codes, distinct = factorize(cells)
    values = [*(truths.get(fold(value), value) for value in distinct.tolist()), np.nan]
    written = pd.Series(values, dtype=object, name=cells.name).take(codes)
    return written.set_axis(cells.index).infer_objects()


def _retyped(cells: pd.Series, dtype: Any, blank: Any) -> pd.Series:
    """Undo what pandas guesses from few cells, and write a missing value as training did."""
    if cells.isna().all():
        kept = float if dtype.kind in "iu" else object if dtype.kind == "b" else dtype
        cells = pd.Series(np.nan, cells.index, name=cells.name).astype(kept)
    if cells.dtype == object:  # to scikit-learn, None is a category and NaN is not
        return pd.Series(np.where(cells.isna(), blank, cells), name=cells.name, dtype=object)
    return cells.astype(dtype) if dtype.kind == "f" and cells.dtype.kind in "iu" else cells


def _without_rows(data: ParsedData) -> ParsedData:
    """Keep the roles of the columns, and nothing of any person."""
    no_rows = np.arange(0)
    return replace(
        data,
        raw=pd.DataFrame(),
        features=pd.DataFrame(),
        label_values=replace(data.label_values, codes=no_rows),
        labels=no_rows,
        rows=no_rows,
        counted_rows=no_rows,
        attributes=[],
        weights=None,
        times=None,
        holdout=None,
        known_person_ids=None,
        truth=None,
    )


def parse_new_rows(raw: pd.DataFrame, intake: Intake) -> ParsedData:
    """Read rows that have no label yet."""
    conventions = intake.template.conventions
    tidy = {name: conventions.specs[name].read(raw[name]) for name in intake.features}
    given = [each for each in intake.memberships if each.name in raw]
    return replace(
        intake.template,
        raw=raw,
        features=frame_of(tidy, len(raw)),
        label_values=replace(intake.template.label_values, codes=np.full(len(raw), -1)),
        labels=np.zeros(len(raw), dtype=bool),
        counted_rows=np.arange(len(raw)),
        sensitive=[each.name for each in given],
        attributes=[each.among(raw[each.name], conventions) for each in given],
        known_person_ids=np.arange(len(raw)),
    )

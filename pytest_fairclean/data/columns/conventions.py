"""What the user told us about their columns, and how each raw column is read."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from ...errors import DataError, UsageError
from ..roles.stated import require_columns
from .cells import as_text
from .inference import infer
from .numbers import split_number
from .specs import ColumnSpec, holds_dates, stored_numbers, typed
from .tidy import as_list, is_number, tidy_column


@dataclass(frozen=True)
class Conventions:
    """The arguments of `Dataset` that say how to read cells, and the specs that they led to."""

    categorical: frozenset[Hashable] = frozenset()
    na_values: Any = None
    date_format: Any = None
    decimal: str | None = None
    specs: Mapping[Hashable, ColumnSpec] = field(default_factory=dict)

    def check(self, raw: pd.DataFrame, features: Iterable[Hashable]) -> None:
        """Refuse names that are neither raw columns nor features that a cleaning may add."""
        by_column = [
            each for each in (self.na_values, self.date_format) if isinstance(each, Mapping)
        ]
        require_columns(raw, self.categorical.union(*by_column) - set(features), is_file=False)
        if self.decimal not in (None, ".", ","):
            raise UsageError(f"decimal= must be '.' or ',', not {self.decimal!r}.")

    def markers(self, name: Hashable) -> set[str]:
        """Return the words of `na_values=` that apply to a column."""
        return {as_text(value) for value in as_list(_for_column(self.na_values, name))}

    def infer(
        self, cells: pd.Series, name: Hashable, categorical: bool
    ) -> tuple[ColumnSpec, pd.Series]:
        """Decide how a column is read, and read it."""
        return infer(
            cells,
            name,
            self.markers(name),
            categorical=categorical,
            decimal=self.decimal,
            date_pattern=_for_column(self.date_format, name),
        )

    def tidy(self, values: pd.Series, name: Hashable) -> pd.Series:
        """Read a raw or cleaned column by its spec, unless a cleaning has made it another kind."""
        categorical = name in self.categorical
        spec = self.specs.get(name)
        if spec is not None and (categorical or _still_applies(spec, typed(values))):
            with suppress(DataError):
                tidy = spec.read(values)
                if is_number(tidy) or categorical or set(tidy.array.categories) <= spec.numerals:
                    return tidy
        return self.infer(values, name, categorical)[1]

    def cleaned(self, values: pd.Series, name: Hashable) -> pd.Series:
        """Read what a team's code made of a column, in which any number may be a computed one.

        So no number counts as a marker, and none as a code, whatever `categorical=` says.
        """
        words = {each for each in self.markers(name) if not split_number(each)}
        specs = {}
        if spec := self.specs.get(name):
            specs[name] = replace(spec, markers=spec.markers - (self.markers(name) - words))
        relaxed = replace(self, categorical=frozenset(), na_values=words, specs=specs)
        return relaxed.tidy(values, name)

    def categories(self, values: pd.Series, name: Hashable) -> pd.Series:
        """Read any column as categories."""
        return tidy_column(values, name, self.markers(name), categorical=True)

    def read_as(self, values: pd.Series, name: Hashable, *, number: bool) -> pd.Series:
        """Read further cells of a column that is known to hold numbers, or categories."""
        return self.tidy(values, name) if number else self.categories(values, name)

    def plain(self, cells: pd.Series, argument: str) -> tuple[ColumnSpec, pd.Series]:
        """Read a whole raw column for `argument`, which takes number codes as numbers."""
        if (known := self.specs.get(cells.name)) and known.lenient:
            return known, known.read(cells)
        spec, tidy = self.infer(cells, cells.name, categorical=False)
        if spec.doubt and cells.name not in self.categorical:
            raise DataError(f"{argument}= cannot use this column. {spec.doubt}")
        return spec, tidy


def _for_column(option: Any, name: Hashable) -> Any:
    return option.get(name) if isinstance(option, Mapping) else option


def _still_applies(spec: ColumnSpec, cells: pd.Series) -> bool:
    """Tell whether the cells are stored in a way that the spec was made for."""
    if cells.dtype.kind == "b":
        return spec.kind == "category"
    if stored_numbers(cells.iloc[:0]) is None:
        return spec.kind != "category" or bool(spec.numerals)
    return spec.kind == ("date" if holds_dates(cells) else "number")

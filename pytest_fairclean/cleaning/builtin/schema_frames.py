"""What the rules of a schema ask of a frame, for pandas and for polars. Rows are positions."""

from __future__ import annotations

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import suppress
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd

from ...arrays import Array, mask_of
from ...data.sources.handing import in_library
from ...data.sources.polars_tables import POLARS_TYPES, cast_if_exact

_NO_ROWS = np.empty(0, dtype=int)
_FIRST_MARK = -(2**52)
"""Row labels counted from here are nothing that a check could group by."""


class SchemaFrame(ABC):
    """A frame of the library for which a schema is written."""

    def __init__(self, native: Any) -> None:
        self.native = native
        self.names: list[Any] = list(native.columns)

    def __len__(self) -> int:
        return len(self.native)

    @abstractmethod
    def matching(self, column: Any) -> list[Hashable]:
        """List the columns that a schema's column describes, by name or by pattern."""

    @abstractmethod
    def take(self, rows: Array) -> Self: ...

    @abstractmethod
    def without(self, name: Hashable) -> Self: ...

    @abstractmethod
    def coerced(self, name: Hashable, dtype: Any) -> tuple[Self, Array]:
        """Convert a column, and list the rows that cannot be. A sound cell stands in for each."""

    @abstractmethod
    def has_type(self, name: Hashable, dtype: Any) -> bool: ...

    @abstractmethod
    def type_name(self, name: Hashable) -> str:
        """Name a column's type, without its categories."""

    @abstractmethod
    def null_rows(self, name: Hashable) -> Array: ...

    @abstractmethod
    def duplicate_rows(self, names: list[Hashable], keep: Any) -> Array: ...

    @abstractmethod
    def apply(self, check: Any, name: Hashable | None) -> Any:
        """Run a check on one column, or on the table, and give its output."""

    @abstractmethod
    def failing_rows(self, check: Any, name: Hashable | None) -> Array | None:
        """List the rows that fail a check, or give None if it fails with no rows of its own."""

    def failing_columns(self, check: Any) -> list[Hashable]:
        """List the columns in which a check of every cell fails, or else all."""
        return self.names

    def _by_position(self, check: Any, name: Hashable | None, passed: Array) -> Array | None:
        """Read unlabelled results as one for each row, unless they ignore the rows' order."""
        if passed.shape != (len(self),):
            return None
        moved = self.take(np.roll(np.arange(len(self)), 1)).apply(check, name)
        if passed.any() and np.array_equal(_passed(moved), passed):
            return None
        return np.flatnonzero(~passed)

    def _donors(self, unreadable: Array) -> Array:
        """Give each row's own position, and a sound row's for those that are unreadable."""
        bad = mask_of(unreadable, len(self))
        return np.where(bad, bad.argmin(), np.arange(len(self)))


def _passed(output: Any) -> Array:
    """Turn a check's output into booleans: one for each of its rows, or just one."""
    if isinstance(output, pd.DataFrame):
        output = output.all(axis=1)
    if isinstance(output, pd.Series):
        return output.to_numpy(dtype=bool, na_value=False)
    return np.asarray(output, dtype=bool)


class PandasFrame(SchemaFrame):
    def matching(self, column: Any) -> list[Hashable]:
        if not column.regex:
            return [column.name] if column.name in self.names else []
        if isinstance(column.name, tuple):
            return list(column.get_regex_columns(self.native))
        return [name for name in self.names if re.match(column.name, str(name))]

    def take(self, rows: Array) -> Self:
        return type(self)(self.native.iloc[rows])

    def without(self, name: Hashable) -> Self:
        return type(self)(self.native.drop(columns=[name]))

    def coerced(self, name: Hashable, dtype: Any) -> tuple[Self, Array]:
        from pandera.engines.utils import numpy_pandas_coercible
        from pandera.errors import ParserError

        column = self.native[name].reset_index(drop=True)
        unreadable = _NO_ROWS
        try:
            column = dtype.try_coerce(column)
        except ParserError:
            unreadable = np.flatnonzero(~_passed(numpy_pandas_coercible(column, dtype)))
            column = dtype.try_coerce(column.iloc[self._donors(unreadable)].reset_index(drop=True))
        frame = self.native.copy(deep=False)
        frame[name] = column.set_axis(frame.index)
        return type(self)(frame), unreadable

    def invalid_records(self, model: Any) -> Array:
        """List the rows that a Pydantic model refuses."""
        records = enumerate(self.native.to_dict("records"))
        return np.array([row for row, record in records if _refuses(model.type, record)], dtype=int)

    def has_type(self, name: Hashable, dtype: Any) -> bool:
        from pandera.engines.pandas_engine import Engine

        column = self.native[name]
        return bool(np.all(dtype.check(Engine.dtype(column.dtype), column)))

    def type_name(self, name: Hashable) -> str:
        return str(self.native[name].dtype)

    def null_rows(self, name: Hashable) -> Array:
        return np.flatnonzero(self.native[name].isna())

    def duplicate_rows(self, names: list[Hashable], keep: Any) -> Array:
        return np.flatnonzero(self.native.duplicated(names, keep=keep))

    def apply(self, check: Any, name: Hashable | None) -> Any:
        # The check gets a copy, since it may write to it.
        needs_all = name is None or check.groupby is not None
        frame = self.native if needs_all else self.native[[name]]
        return _call(check, "pandas", frame.copy(), name).check_output

    def failing_rows(self, check: Any, name: Hashable | None) -> Array | None:
        output = self.apply(check, name)
        passed = _passed(output)
        if passed.all():
            return _NO_ROWS
        if not passed.ndim:
            return None
        # The keys of a groupby or value_counts can look like row labels, but not like these.
        marks = pd.RangeIndex(_FIRST_MARK, _FIRST_MARK + len(self))
        marked = None
        with suppress(Exception):
            marked = type(self)(self.native.set_axis(marks)).apply(check, name)
        if marked is None or not np.array_equal(_passed(marked), passed):  # it reads the index
            return np.flatnonzero(~passed) if output.index.equals(self.native.index) else None
        labels = marked.index
        if labels.nlevels > 1:  # as from groupby().apply() or groupby().rolling()
            labels = labels.get_level_values(-1)
        if labels.isin(marks).all():
            return np.unique(marks.get_indexer(labels[~passed]))
        if isinstance(labels, pd.RangeIndex):
            return self._by_position(check, name, passed)
        return None

    def failing_columns(self, check: Any) -> list[Hashable]:
        with suppress(Exception):
            if isinstance(output := self.apply(check, None), pd.DataFrame):
                return [name for name in output.columns[~output.all()] if name in self.names]
        return self.names


def _refuses(model: Any, record: dict[str, Any]) -> bool:
    try:
        model(**record)
    except ValueError:
        return True
    return False


class PolarsFrame(SchemaFrame):
    @classmethod
    def from_pandas(cls, raw: pd.DataFrame, schema: Any) -> Self:
        """Convert a frame, and restore the types that pandas lacks where the schema has them."""
        frame = cls(in_library(raw, "polars"))
        if POLARS_TYPES in raw.attrs:  # it has its own
            return frame
        for column in schema.columns.values():
            if column.dtype is not None:
                names = frame.matching(column)
                restored = [_restored(frame.native[name], column.dtype.type) for name in names]
                frame = cls(frame.native.with_columns(restored))
        return frame

    def matching(self, column: Any) -> list[Hashable]:
        if column.regex:
            return list(self.native.select(column.selector).columns)
        return [column.name] if column.name in self.names else []

    def take(self, rows: Array) -> Self:
        return type(self)(self.native[rows])

    def without(self, name: Hashable) -> Self:
        return type(self)(self.native.drop(name))

    def coerced(self, name: Hashable, dtype: Any) -> tuple[Self, Array]:
        from pandera.api.polars.types import PolarsData

        def converted(frame: Any) -> Any:
            return dtype.coerce(PolarsData(frame.lazy(), name)).collect()[name]

        unreadable = _NO_ROWS
        try:
            column = converted(self.native)
        except Exception:  # polars has several errors for a cast
            column = self.native[name]
            lost = column.cast(dtype.type, strict=False).is_null() & column.is_not_null()
            unreadable = np.flatnonzero(lost.to_numpy())
            column = converted(self.native[self._donors(unreadable)])
        return type(self)(self.native.with_columns(column)), unreadable

    def has_type(self, name: Hashable, dtype: Any) -> bool:
        return bool(dtype.check(self.native.schema[name]))

    def type_name(self, name: Hashable) -> str:
        return str(self.native.schema[name].base_type())

    def null_rows(self, name: Hashable) -> Array:
        column = self.native[name]
        if column.dtype.is_float():
            column = column.fill_nan(None)
        return np.flatnonzero(column.is_null().to_numpy())

    def duplicate_rows(self, names: list[Hashable], keep: Any) -> Array:
        return np.flatnonzero(self.native.select(names).is_duplicated().to_numpy())

    def apply(self, check: Any, name: Hashable | None) -> Any:
        output = _call(check, "polars", self.native.lazy(), name).check_output
        return output.collect().to_series().fill_null(True).to_numpy()

    def failing_rows(self, check: Any, name: Hashable | None) -> Array | None:
        passed = _passed(self.apply(check, name))
        return _NO_ROWS if passed.all() else self._by_position(check, name, passed)


def _restored(column: Any, wanted: Any) -> Any:
    """Give a column the schema's type, where pandas could not have held that."""
    import polars as pl

    is_date = column.dtype == pl.Datetime and wanted == pl.Date
    is_whole = column.dtype.is_float() and column.null_count() and wanted.is_integer()
    return cast_if_exact(column, wanted) if is_date or is_whole else column


def _call(check: Any, library: str, frame: Any, name: Hashable | None) -> Any:
    """Run a check on the library's own back end, even if pandera is set to use Narwhals."""
    from pandera.api.hypotheses import Hypothesis

    import_module(f"pandera.backends.{library}.builtin_checks")
    if isinstance(check, Hypothesis):
        import_module("pandera.backends.pandas.builtin_hypotheses")
        backend = import_module("pandera.backends.pandas.hypotheses").PandasHypothesisBackend
    else:
        module = import_module(f"pandera.backends.{library}.checks")
        backend = getattr(module, f"{library.title()}CheckBackend")
    check = copy.copy(check)
    check.get_backend = lambda _: backend
    return check(frame, name)

"""A team's function of any shape, as one from a pandas frame to a pandas frame."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ....arrays import Array
from ....data.sources.handing import in_library
from ....errors import CleaningError, hint_on_error
from ....models.team.estimators import name_of, seeded
from ....models.team.libraries import first_that_works
from ...table import Table
from ..rows.tracing import same_cells
from .input_files import InputFiles
from .returned import Expected, Returned, read_result
from .signatures import AS_A_PROJECT, Arguments, Form, Wrapper, forms_of, wants_path_object

_FORMS = {
    "pandas": "a pandas frame, where '?' and numbers stored as text are still text",
    "polars": "a polars DataFrame",
    "polars-lazy": "a polars LazyFrame",
    "duckdb": "a DuckDB relation",
    "arrow": "an Arrow table",
    "path": "the path of a temporary file, in the format of Dataset's file or else as CSV",
}


class NoRows(CleaningError):
    """An error for a whole table, but not for a few new rows."""


class NoTable(CleaningError):
    """A function returned something else."""


class FunctionCaller:
    """Calls `function` on `table.raw`, or on a variant of it, with a fixed random state."""

    def __init__(
        self, function: Callable[..., Any], arguments: Arguments, table: Table, form: Form | None
    ) -> None:
        self.name = name_of(function)
        self.form = form
        """None until a call has shown which form the function takes."""
        self.returned = Returned([])
        """The tables of the last call."""
        self.sides = _sides(table, arguments)
        """Which rows go to the function's second table, or to its second call."""
        self._function = function
        self._arguments = arguments
        self._table = table
        self._label = next(iter(table.label_columns.values()), None)
        weight = table.raw_names.get(table.data.weight)
        attributes = frozenset(table.raw_names.values()) - {self._label, weight}
        self.expected = Expected(Wrapper(function, arguments), self._label, attributes)

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.form is not None:
            return self._call(frame, self.form)
        forms = forms_of(self._function, self._table.data.source_library)

        def attempt(form: Form) -> tuple[Form, pd.DataFrame]:
            try:
                return form, self._call(frame, form)
            except NoTable as error:
                if form == "path" != forms[0]:  # a last resort must not hide the team's own error
                    raise TypeError from error
                raise

        with hint_on_error(
            f"{self.name} got the source as {_FORMS[forms[0]]}. For another kind, annotate its "
            "parameter. If your script reads the file in another way, read it so for Dataset too. "
            + AS_A_PROJECT
        ):
            self.form, result = first_that_works(forms, attempt)
        return result

    def _call(self, frame: pd.DataFrame, form: Form) -> pd.DataFrame:
        if "test" in self._arguments or not self.sides.any():
            return self._call_once(frame, form)
        train, test = (self._call_once(frame[side], form) for side in (~self.sides, self.sides))
        return self._in_place([train, _with_columns_of(train, test)])

    def _call_once(self, frame: pd.DataFrame, form: Form) -> pd.DataFrame:
        tables = self._tables(frame)
        given: list[Any]
        with ExitStack() as files:
            if form == "path":
                kind = Path if wants_path_object(self._function) else str
                given = [
                    kind(files.enter_context(self._files.holding(each, self._file_name)))
                    for each in tables
                ]
            else:
                given = [in_library(each, form) for each in tables]
            with seeded(self._table.seed):
                returned = self._function(*given, *self._labels(frame, form))
            if returned is None and form == "pandas":
                returned = self._edited(tables, given)
            self.returned = read_result(returned, self.expected)
        parts = [part.rows for part in self.returned.parts]
        if not parts:
            raise self._no_table(returned, form)
        if not any(map(len, parts)):
            raise NoRows(f"{self.name} returned no rows.")
        if len(parts) == 1:
            return parts[0]
        return self._in_place(parts) if "test" in self._arguments else pd.concat(parts)

    def _no_table(self, returned: Any, form: Form) -> NoTable:
        what = "None" if returned is None else f"a {type(returned).__name__}"
        text = f"{self.name} returned {what}. It must return a table."
        if form != "path":
            return NoTable(text)
        wrapper = self.expected.wrapper
        reading = wrapper.returning(f"({wrapper.call}, pd.read_csv(...))[1]")
        return NoTable(f"{text} If it writes a file, read that back:{reading}\n{AS_A_PROJECT}")

    def _tables(self, frame: pd.DataFrame) -> list[pd.DataFrame]:
        if self._arguments.startswith("X"):
            frame = frame.drop(columns=list(self._table.label_columns.values()))
        if "test" in self._arguments:
            return [frame[~self.sides], frame[self.sides]]
        return [frame]

    def _labels(self, frame: pd.DataFrame, form: Form) -> list[Any]:
        if self._arguments != "X, y":
            return []
        if self._label is None:
            raise CleaningError(f"{self.name} takes (X, y), and the table has no label here.")
        return [in_library(frame[[self._label]], form)[self._label]]

    def _edited(self, tables: list[pd.DataFrame], given: list[pd.DataFrame]) -> list[pd.DataFrame]:
        """Take the frames that the function edited in place, unless it only forgot to return."""
        if self.form is None and all(map(same_cells, tables, given)):
            raise CleaningError(
                f"{self.name} returned None and left its frame as it was. Return the cleaned "
                f"frame. {AS_A_PROJECT}"
            )
        return given

    def _in_place(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        """Join the results for the two sides, in the input's order if they keep every row."""
        joined = pd.concat(parts)
        if list(map(len, parts)) != np.bincount(self.sides, minlength=2).tolist():
            return joined
        places = np.argsort(self.sides, kind="stable")
        return joined.iloc[np.argsort(places)]

    @property
    def _file_name(self) -> str:
        data = self._table.data
        if data.path and data.path.is_dir():
            return f"{data.path.stem}.parquet"
        return data.name if data.path or Path(data.name).suffix else "data.csv"

    @cached_property
    def _files(self) -> InputFiles:
        data = self._table.data
        in_file = data.raw
        if data.holdout_is_apart and data.holdout is not None:
            in_file = data.raw[~data.holdout]
        return InputFiles(in_file, data.path)


def _with_columns_of(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """Give test rows the training rows' columns. A dummy that they lack is 0, as scripts do it."""
    aligned = test.reindex(columns=train.columns)
    for name, cells in train.items():
        if name not in test.columns and cells.isin([0, 1]).all():
            aligned[name] = pd.Series(0, aligned.index).astype(cells.dtype).array
    return aligned


def _sides(table: Table, arguments: Arguments) -> Array:
    if "test" in arguments:
        return ~table.training
    data = table.data
    if data.holdout_is_apart and data.holdout is not None:
        is_held = data.holdout[table.rows] & (table.rows >= 0)
        if not is_held.all():
            return is_held
    return np.zeros(len(table), dtype=bool)

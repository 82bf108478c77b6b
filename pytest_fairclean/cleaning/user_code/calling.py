"""A team's function of any shape, as one from a pandas frame to a pandas frame."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import CleaningError, hint_on_error
from ...models.team.estimators import name_of, seeded
from ..table import Table
from .input_files import InputFiles
from .returned import Expected, parts_of
from .signatures import Arguments, Form, first_that_works, forms_of, in_library, names_in
from .tracing import same_cells

_FORMS = {
    "pandas": "a pandas frame, where '?' and numbers stored as text are still text",
    "polars": "a polars DataFrame",
    "polars-lazy": "a polars LazyFrame",
    "duckdb": "a DuckDB relation",
    "path": "the path of a temporary file",
}
_SAVING = re.compile(r"to_(csv|parquet|pickle|excel|feather|json|sql)|open|(dump|save|write)\w*")


class NoRows(CleaningError):
    """An error for a whole table, but not for a few new rows."""


class FunctionCaller:
    """Calls `function` on `table.raw`, or on a variant of it, with a fixed random state."""

    def __init__(
        self, function: Callable[..., Any], arguments: Arguments, table: Table, form: Form | None
    ) -> None:
        self.name = name_of(function)
        self.form = form
        """None until a call has shown which form the function takes."""
        self.first_part: int | None = None
        """If the function splits its one table, how many rows the first part has."""
        self.gives_features = False
        """Whether it parts a table from its labels, as for a model that reads all the rest."""
        self.sides = _sides(table, arguments)
        """Which rows go to the function's second table, or to its second call."""
        self._function = function
        self._arguments = arguments
        self._table = table
        self._label = next(iter(table.label_columns.values()), None)
        self._last_was_plain = True

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        self._last_was_plain = frame is self._table.raw
        if self.form is not None:
            return self._call(frame, self.form)
        forms = forms_of(self._function, self._table.data.source_library)
        with hint_on_error(
            f"{self.name} got the source as {_FORMS[forms[0]]}. For another kind, annotate its "
            "parameter. If your script reads the file in another way, read it so for Dataset too."
        ):
            self.form, result = first_that_works(
                forms, lambda form: (form, self._call(frame, form))
            )
        return result

    @contextmanager
    def ending_plainly(self) -> Iterator[None]:
        """Make the last call a plain one, so that a file which the function saves is right."""
        try:
            yield
        finally:
            if not self._last_was_plain:
                # It worked the first time, and must hide no error of ours.
                with suppress(Exception), warnings.catch_warnings(action="ignore"):
                    self(self._table.raw)

    @cached_property
    def may_save(self) -> bool:
        """Whether the function's code names anything that writes a file or a database."""
        return any(map(_SAVING.fullmatch, names_in(self._function)))

    def _call(self, frame: pd.DataFrame, form: Form) -> pd.DataFrame:
        if "test" in self._arguments or not self.sides.any():
            return self._call_once(frame, form)
        train, test = (self._call_once(frame[side], form) for side in (~self.sides, self.sides))
        return self._in_place([train, _with_columns_of(train, test)])

    def _call_once(self, frame: pd.DataFrame, form: Form) -> pd.DataFrame:
        tables = self._tables(frame)
        with ExitStack() as files:
            if form == "path":
                given = [files.enter_context(self._files.holding(each)) for each in tables]
            else:
                given = [in_library(each, form) for each in tables]
            with seeded(self._table.seed):
                returned = self._function(*given, *self._labels(frame, form))
            if returned is None and form == "pandas":
                returned = self._edited(tables, given)
            expected = Expected(self.name, self._label, frame.columns, self._is_split)
            parts, has_labels_apart = parts_of(returned, expected)
        self.gives_features = has_labels_apart and not self._arguments.startswith("X")
        if not parts:
            what = "None" if returned is None else f"a {type(returned).__name__}"
            raise CleaningError(f"{self.name} returned {what}. It must return a table.")
        if not any(map(len, parts)):
            raise NoRows(f"{self.name} returned no rows.")
        return self._joined(parts, is_plain=frame is self._table.raw)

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
                f"{self.name} returned None and left its frame as it was. Return the cleaned frame."
            )
        return given

    def _joined(self, parts: list[pd.DataFrame], is_plain: bool) -> pd.DataFrame:
        if len(parts) == 1:
            return parts[0]
        if "test" in self._arguments:
            return self._in_place(parts)
        if is_plain:
            self.first_part = len(parts[0])
        return pd.concat(parts)

    def _in_place(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        """Join the results for the two sides, in the input's order if they keep every row."""
        joined = pd.concat(parts)
        if list(map(len, parts)) != np.bincount(self.sides, minlength=2).tolist():
            return joined
        places = np.argsort(self.sides, kind="stable")
        return joined.iloc[np.argsort(places)]

    @cached_property
    def _is_split(self) -> bool:
        """Two like tables look the same whether they are kept and dropped, or train and test."""
        names = " ".join(names_in(self._function))
        words = set(map(str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+", names)))
        has_train = any(re.fullmatch(r"(x|df)?train(ing|set|df|data)?", word) for word in words)
        has_test = any(re.fullmatch(r"(x|df)?(test|val)(ing|set|df|data)?", word) for word in words)
        is_named_so = has_train and (has_test or bool(words & {"holdout", "valid", "validation"}))
        return "test" in self._arguments or is_named_so

    @cached_property
    def _files(self) -> InputFiles:
        data = self._table.data
        in_file = data.raw
        if data.holdout_is_apart and data.holdout is not None:
            in_file = data.raw[~data.holdout]
        return InputFiles(in_file, data.path, self._function)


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

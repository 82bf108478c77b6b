"""Applying a user's predicate to the values of a label or a sensitive column."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import DataError, UsageError, listing
from ..columns.conventions import Conventions
from ..columns.dates import as_moments
from ..columns.numbers import split_number
from ..columns.specs import ColumnSpec
from .values import Values

Predicate = Callable[[Any], Any]


def ask_of_values(
    predicate: Predicate, raw: pd.Series, values: Values, conventions: Conventions, argument: str
) -> Array:
    """Return the predicate's answer for each of `values`, which it gets as numbers if they are."""
    spec, tidy = conventions.plain(raw, argument)
    if spec.kind != "category":
        codes, first = np.unique(values.codes, return_index=True)
        cells = as_asked(raw, spec, tidy).iloc[first[codes >= 0]]
        return ask(predicate, cells, raw.name, argument)
    if set(values.names) <= {"True", "False"}:
        return ask(predicate, pd.Series(values.names) == "True", raw.name, argument)
    chosen = ask(predicate, pd.Series(values.names), raw.name, argument)
    answers = ask(predicate, pd.Series(list(values.spellings)), raw.name, argument)
    owners = np.array(list(values.spellings.values()))
    if (disputed := owners[answers != chosen[owners]]).size:
        # The predicate names one spelling. Its answer is the one that other words do not get.
        chosen[disputed] = not ask(predicate, pd.Series(["~"]), raw.name, argument)[0]
    return chosen


def as_asked(raw: pd.Series, spec: ColumnSpec, tidy: pd.Series) -> pd.Series:
    """Give a predicate numbers as numbers and dates as dates, however they were written."""
    if raw.dtype.kind in "Mm":
        return raw
    return as_moments(tidy) if spec.kind == "date" else tidy


def ask(predicate: Predicate, cells: pd.Series, column: Hashable, argument: str) -> Array:
    """Apply a predicate that was written for a whole column, or for one value."""
    try:
        answers = predicate(cells.copy())
    except (AttributeError, TypeError, ValueError):  # written for one value, as in 25 < age < 60
        answers = None
    if np.ndim(answers) == 0:
        try:
            answers = cells.map(predicate)
        except TypeError as error:
            seen = sorted(cells.unique().tolist(), key=lambda each: bool(split_number(str(each))))
            raise DataError(
                f"The predicate in {argument}= cannot be applied to {column!r}, which has "
                f"{listing(seen, 5)}: {error}."
            ) from error
    if np.shape(answers) != cells.shape or not np.isin(answers, [False, True]).all():
        raise UsageError(f"The predicate for {column!r} must give True or False for each row.")
    return np.array(answers, dtype=bool)

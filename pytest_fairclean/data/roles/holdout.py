"""The fixed test rows that `test=` names."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import DataError, UsageError, listing
from ..columns.cells import factorize
from ..groups.values import fold
from ..sources.nans import true_nans, with_true_nans
from .stated import Roles


def holdout_column(test: Any, raw: pd.DataFrame) -> Hashable | None:
    """Return the column that `test=` names, if it is a name."""
    if isinstance(test, bool) or not isinstance(test, str | int):
        return None
    is_file = test not in raw.columns and Path(str(test)).expanduser().is_file()
    return None if is_file else test


def with_holdout(
    raw: pd.DataFrame, test: Any, read: Callable[[Any], pd.DataFrame], roles: Roles
) -> tuple[pd.DataFrame, Array | None]:
    """Return all rows, and which of them are held out.

    Args:
        raw: The source.
        test: A predicate on it, its answers, a second table, or True for all its rows.
        read: Reads a second table as the source was read.
        roles: What was said of the columns.
    """
    if test is None:
        return raw, None
    if test is True:
        return raw, np.ones(len(raw), dtype=bool)
    if callable(test) or isinstance(test, pd.Series | np.ndarray | list):
        return raw, _mask(test, raw)
    both = _appended(raw, read(test), roles)
    return both, np.arange(len(both)) >= len(raw)


def _mask(test: Any, raw: pd.DataFrame) -> Array:
    """Turn a predicate on the frame, or its answers, into a mask by row."""
    answers = test(raw.copy()) if callable(test) else test
    if np.shape(answers) != (len(raw),):
        raise UsageError(f"test= must give True or False for each of the {len(raw):,} rows.")
    if isinstance(answers, pd.Series) and not answers.index.equals(raw.index):
        raise UsageError("test= must give its answers in the data's order, under the data's index.")
    codes, distinct = factorize(pd.Series(answers))
    words = np.array([fold(value) for value in distinct.tolist()], dtype=object)
    if (codes < 0).any() or not set(words) <= {"0", "1"}:
        raise DataError(
            f"test= needs True or False in every row, and got {listing(distinct.tolist(), 3)}, "
            f"with {(codes < 0).sum():,} missing. Pass a predicate, as in "
            "test=lambda frame: frame['split'] == 'test'."
        )
    return np.array(words == "1", dtype=bool)[codes]


def _appended(raw: pd.DataFrame, test: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Put the test rows below the training rows. They may lack the label, and add columns."""
    if lacking := [name for name in raw.columns if name not in (*test.columns, roles.label)]:
        raise DataError(
            f"test= must have the data's columns, but for the label. It lacks {listing(lacking)}."
        )
    further = [name for name in test.columns if name not in raw.columns]
    if named := [name for name in further if name in (roles.features or ())]:
        raise DataError(f"Only test= has {listing(named)}, so it cannot be in features=.")
    # An empty column has whatever type its reader guessed, which must not change the other's.
    empty = [name for name, cells in test.items() if cells.isna().all()]
    renumber = raw.index.name is None and raw.index.isin(test.index).any()
    both = pd.concat([raw, test.drop(columns=empty)], ignore_index=renumber)
    both.attrs = raw.attrs
    # A part with no number in a column has been written anew, with nulls for its NaNs.
    for name in raw.columns.intersection(test.columns):
        is_nan = np.append(true_nans(raw[name]), true_nans(test[name]))
        if is_nan.any() and both[name].dtype == raw[name].dtype:
            both[name] = with_true_nans(both[name], is_nan)
    return both


def require_both_parts(holdout: Array, rows: Array) -> None:
    """Refuse a holdout that leaves nothing to test on, or nothing to train on."""
    held = np.count_nonzero(holdout[rows])
    if held in (0, len(rows)):
        raise DataError(
            f"test= holds out {'all' if held else 'none'} of the {len(rows):,} usable rows. "
            "It must leave some to train on and some to test on. For a frozen model that has seen "
            "none of the rows, pass test=True."
        )


def require_apart(holdout: Array, people: pd.Series, name: Hashable) -> None:
    """Refuse a holdout that shares a value of the tidy column `people` with the training rows."""
    codes = people.array.codes
    shared = np.intersect1d(codes[holdout & (codes >= 0)], codes[~holdout])
    if len(shared):
        raise DataError(
            f"test= shares {len(shared):,} values of {name!r} with the training rows, so the model "
            "would be tested on people whom it has seen. Hold out all of a person's rows or none. "
            "If it does decide again on the same people, pass entity=False and no such id=."
        )

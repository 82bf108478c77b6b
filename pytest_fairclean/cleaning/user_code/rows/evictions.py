"""Keeping a test row from pushing a training row out, as it can in `drop_duplicates`."""

import numpy as np
import pandas as pd

from ....arrays import Array
from ...table import Table
from .tracing import Function, Tracer, attempt, unmarked


def held_out(table: Table) -> Array:
    """Mark the rows that are known by now to be test rows."""
    if (table.folds >= 0).any():
        return ~table.training
    if table.data.holdout is None:
        return np.zeros(len(table), dtype=bool)
    return table.data.holdout[table.rows]


def evicted_rows(function: Function, tracer: Tracer, frame: pd.DataFrame, kept: Array) -> Array:
    """Find rows that were dropped for the sake of a like one, by giving the rows backwards."""
    backwards = np.arange(len(frame))[::-1]
    again = _kept(function, tracer, frame, backwards)
    if again is None or not len(np.setxor1d(kept, backwards[again])):  # it keeps certain places
        return kept[:0]
    evicted = np.setdiff1d(again, kept)
    return evicted if len(evicted) and _drops_copies(function, frame.iloc[kept[::2]]) else kept[:0]


def _drops_copies(function: Function, rows: pd.DataFrame) -> bool:
    """Tell a choice among like rows from a quota, which training rows would fill by themselves."""
    once = attempt(unmarked, function, pd.concat([rows, rows], ignore_index=True))
    return once is not None and len(once[0]) <= len(rows)


def can_stay_unsplit(table: Table, kept: Array, evicted: Array) -> bool:
    """Tell whether each evicted row has a kept copy to stand in for it, or its person stays.

    A person's rows are never on both sides of a split.
    """
    data = table.data
    is_covered = np.zeros(len(evicted), dtype=bool)
    for kinds in data.first_duplicate[table.rows], data.person_ids[table.rows]:
        is_covered |= np.isin(kinds[evicted], kinds[kept])
    return bool(is_covered.all())


def order_sparing_training_rows(
    function: Function, tracer: Tracer, frame: pd.DataFrame, kept: Array, is_test: Array
) -> Array | None:
    """Put the test rows last or first, if the function keeps more training rows that way."""
    for goes_last in is_test, ~is_test:
        order = np.argsort(goes_last, kind="stable")
        again = _kept(function, tracer, frame, order)
        if again is not None and np.sum(~is_test[again]) > np.sum(~is_test[kept]):
            return order
    return None


def _kept(function: Function, tracer: Tracer, frame: pd.DataFrame, order: Array) -> Array | None:
    """Find the rows of `frame` that are kept when they come in this order."""
    traced = attempt(tracer, function, frame.iloc[order])
    return None if traced is None or traced[1].min() < 0 else order[traced[1]]

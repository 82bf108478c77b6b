"""Keeping a test row from pushing a training row out, as it can in `drop_duplicates`."""

import numpy as np
import pandas as pd

from ...arrays import Array
from ..table import Table
from .tracing import Function, Tracer, attempt


def held_out(table: Table) -> Array:
    """Mark the rows that are known by now to be test rows."""
    if (table.folds >= 0).any():
        return ~table.training
    if table.data.holdout is None:
        return np.zeros(len(table), dtype=bool)
    return table.data.holdout[table.rows]


def depends_on_order(function: Function, tracer: Tracer, frame: pd.DataFrame, kept: Array) -> bool:
    """Tell whether the function chooses among rows by which comes first, and not by place alone."""
    backwards = np.arange(len(frame))[::-1]
    again = _kept(function, tracer, frame, backwards)
    if again is None:
        return False
    return all(len(np.setxor1d(kept, each)) for each in (again, backwards[again]))


def order_sparing_training_rows(
    function: Function, tracer: Tracer, frame: pd.DataFrame, kept: Array, is_test: Array
) -> Array | None:
    """Put the test rows last or first, if the function keeps more training rows that way."""
    best = None
    most = np.count_nonzero(~is_test[kept])
    for goes_last in is_test, ~is_test:
        order = np.argsort(goes_last, kind="stable")
        again = _kept(function, tracer, frame, order)
        if again is not None and (count := np.count_nonzero(~is_test[again])) > most:
            best, most = order, count
    return best


def _kept(function: Function, tracer: Tracer, frame: pd.DataFrame, order: Array) -> Array | None:
    """Find the rows of `frame` that are kept when they come in this order."""
    traced = attempt(tracer, function, frame.iloc[order])
    return None if traced is None or traced[1].min() < 0 else order[traced[1]]

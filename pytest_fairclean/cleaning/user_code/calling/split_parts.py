"""A function that splits its table: when its parts may be joined and split anew."""

import numpy as np
import pandas as pd

from ....arrays import Array
from ....data.columns.tidy import is_number
from ....errors import CleaningError
from ...table import Table
from ..rows.tracing import Tracer, attempt
from .caller import FunctionCaller
from .returned import which_table

_BINS = 20
_FEWEST_ROWS = 5
_NOTICEABLE = 0.25
"""In standard deviations. Figures learnt from two random parts differ by far less."""
_BEYOND_CHANCE = 4
"""In standard errors."""


def require_random_parts(function: FunctionCaller, tracer: Tracer, table: Table) -> None:
    """Ask what the parts are, unless shuffling the rows shows that chance decides who is in which.

    A filter that returns its kept and its dropped rows puts each person in the same part again.
    """
    question = which_table(function.returned.parts, function.expected)
    order = np.random.default_rng(table.seed).permutation(len(table))
    before = in_first_part(function, tracer, table.raw)[order]
    now = in_first_part(function, tracer, table.raw.iloc[order])
    both = np.array([before, now])[:, (before >= 0) & (now >= 0)]
    if not (both.size and both.std(axis=1).all()):
        raise question
    if np.corrcoef(both)[0, 1] > min(_BEYOND_CHANCE / np.sqrt(both.shape[1]), 0.5):
        raise question


def in_first_part(function: FunctionCaller, tracer: Tracer, frame: pd.DataFrame) -> Array:
    """Give 1 for each row that comes back in the first part, 0 in a later one, and else -1."""
    marks = np.full(len(frame), -1)
    if (traced := attempt(tracer, function, frame)) is not None:
        positions = traced[1]
        marks[positions] = np.arange(len(positions)) < len(function.returned.parts[0].rows)
    return marks


def require_sides_apart(function: FunctionCaller, positions: Array) -> None:
    """Refuse two tables from a function of `(train, test)` that are not its two sides."""
    sizes = [len(part.rows) for part in function.returned.parts]
    if len(sizes) == 2 and function.sides[positions].sum() not in sizes:
        raise CleaningError(
            f"{function.name} mixes training and test rows in the two tables that it returns. "
            "Return the training rows in one and the test rows in the other."
        )


def refuse_unlike_parts(name: str, before: Table, cleaned: Table, in_first: Array) -> None:
    """Refuse a function that gives like cells other values in its first part than in the rest."""
    unlike = [
        source
        for source, old in before.features.items()
        if source in cleaned.features and _differ(old, cleaned.features[source], in_first)
    ]
    if unlike:
        raise CleaningError(
            f"{name} splits its table and treats {cleaned.listing(unlike)} differently in each "
            "part, which joining the parts would hide. Pass the steps after the split, as a "
            "function of (train, test)."
        )


def _differ(old: pd.Series, new: pd.Series, in_first: Array) -> bool:
    values = new if is_number(new) else pd.Series(new.array.codes).mask(new.isna())
    by_cell = values.groupby([_like_cells(old), in_first])
    is_enough = (by_cell.size().unstack() >= _FEWEST_ROWS).all(axis=1)
    medians = by_cell.median().unstack()[is_enough]
    spread = (by_cell.quantile(0.9) - by_cell.quantile(0.1)).unstack()[is_enough].max(axis=1)
    distance = medians.max(axis=1) - medians.min(axis=1)
    is_missing_in_one = medians.isna().sum(axis=1) == 1
    return bool((is_missing_in_one | (distance > spread + _NOTICEABLE * values.std())).any())


def _like_cells(tidy: pd.Series) -> Array:
    """Number the categories, or bins of about equal numbers. Missing cells get -1."""
    if not is_number(tidy):
        return tidy.array.codes
    return np.floor(_BINS * tidy.rank(pct=True)).fillna(-1).to_numpy()

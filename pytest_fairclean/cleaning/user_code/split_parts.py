"""A function that splits its table: when its parts may be joined and split anew."""

import numpy as np
import pandas as pd

from ...arrays import Array, positions_in
from ...data.columns.tidy import is_number
from ...errors import CleaningError
from ..table import Table
from .calling import FunctionCaller
from .returned import Returned, which_table
from .tracing import Tracer, attempt

_BINS = 20
_FEWEST_ROWS = 5
_NOTICEABLE = 0.25
"""In standard deviations. Figures learnt from two random parts differ by far less."""
_BEYOND_CHANCE = 4
"""In standard errors."""


def require_random_parts(
    function: FunctionCaller, tracer: Tracer, table: Table, returned: Returned, positions: Array
) -> None:
    """Ask what the parts are, unless shuffling the rows shows that chance decides who is in which.

    A filter that returns its kept and its dropped rows puts each person in the same part again.
    """
    order = np.random.default_rng(table.seed).permutation(len(table))
    shuffled = attempt(tracer, function, table.raw.iloc[order])
    if shuffled is not None and len(function.returned.parts) == len(returned.parts):
        place = positions_in(order[shuffled[1]], positions, len(table))
        now = in_first_part(function.returned)[place[place >= 0]]
        before = in_first_part(returned)[place >= 0]
        if before.std() and now.std():
            agreement = np.corrcoef(before, now)[0, 1]
            if agreement < min(_BEYOND_CHANCE / np.sqrt(len(now)), 0.5):
                return
    raise which_table(returned.parts, function.expected)


def in_first_part(returned: Returned) -> Array:
    """Mark the first part's rows among those of all the parts."""
    sizes = [len(part.rows) for part in returned.parts]
    return np.arange(sum(sizes)) < sizes[0]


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

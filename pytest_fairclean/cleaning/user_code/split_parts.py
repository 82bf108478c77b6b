"""A function that splits its table: its parts may be joined only if it cleans them alike."""

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.columns.tidy import is_number
from ...errors import CleaningError
from ..table import Table

_BINS = 20
_FEWEST_ROWS = 5
_NOTICEABLE = 0.25
"""In standard deviations. Figures learnt from two random parts differ by far less."""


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

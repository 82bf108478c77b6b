"""Proving that a project learns from the rows that we give it."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from ..arrays import Array
from ..models.model import Scored

MOST_CORRELATION = -0.2
"""Well below what chance gives between two fits that have nothing to do with our labels."""


def with_flipped_labels(rows: pd.DataFrame, label: Hashable, outcomes: Array) -> pd.DataFrame:
    """Give each row the other outcome, or the amount at the opposite rank."""
    if outcomes.dtype == bool:
        donors = np.empty(len(rows), dtype=int)
        for side in outcomes, ~outcomes:
            donors[side] = np.resize(np.flatnonzero(~side), side.sum())
    else:
        order = np.argsort(outcomes, kind="stable")
        donors = order[::-1][np.argsort(order)]
    flipped = rows.copy()
    flipped[label] = rows[label].array.take(donors)
    return flipped


def agreement(plain: Scored, flipped: Scored) -> float:
    """Correlate the ranks of two results. One that is the same for all shows only by moving."""
    before, after = (
        (each.decisions if np.isnan(each.scores).any() else each.scores).astype(float)
        for each in (plain, flipped)
    )
    if np.ptp(before) and np.ptp(after):
        return float(spearmanr(before, after).statistic)
    return 1 - 2 * float(np.mean(before != after))

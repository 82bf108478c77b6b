"""Proving that a project learns from the rows that we give it, and keeps their order."""

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from ...arrays import Array
from ...errors import UsageError
from ...models.model import Scored
from ...models.problem import Training
from ..recipe import Recipe

_MOST_CORRELATION = -0.2
"""Well below what chance gives between two fits that have nothing to do with our labels."""
_LEAST_AGREEMENT = 0.9
"""Between two runs of one model. It leaves room for scores that are drawn, or depend on a batch."""
_KEEP_THE_ORDER = "keep the order of the rows, even where they are not sorted by any column"

Run = Callable[[pd.DataFrame, pd.DataFrame, str], Scored]
"""From training rows, test rows and a title."""


def prove(recipe: Recipe, run: Run, training: Training, test: pd.DataFrame, scored: Scored) -> None:
    """Run once more, with the test rows shuffled and any training labels flipped."""
    order = np.random.default_rng(training.seed).permutation(len(test))

    def agreement_with(train: pd.DataFrame, purpose: str) -> float:
        again = run(train, test.iloc[order], f"{recipe.title}, with {purpose}")
        return _agreement(Scored(scored.scores[order], scored.decisions[order]), again)

    if recipe.train is None:
        correlation = agreement_with(training.rows.raw, "shuffled rows to prove their order")
        if correlation < _LEAST_AGREEMENT:
            raise UsageError(
                f"{recipe.title} gives people other scores when the rows are shuffled: the two "
                f"runs correlate at {correlation:+.2f}. Have predict= {_KEEP_THE_ORDER}."
            )
        return
    label = training.label.name
    flipped = _with_flipped_labels(training.rows.raw, label, training.outcomes)
    purpose = f"flipped labels to prove that it learns from {recipe.data}"
    if (correlation := agreement_with(flipped, purpose)) > _MOST_CORRELATION:
        raise UsageError(
            f"{recipe.title} does not learn from the rows in {recipe.data}: with {label!r} "
            "flipped and the test rows shuffled, its scores should turn around, but correlate at "
            f"{correlation:+.2f}. "
            "Set data= to the file that training reads first, from the top of the repository. "
            "Have train= run every stage, with no cache. Have predict= load the model that "
            f"training writes, and {_KEEP_THE_ORDER}."
        )


def _with_flipped_labels(rows: pd.DataFrame, label: Hashable, outcomes: Array) -> pd.DataFrame:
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


def _agreement(first: Scored, second: Scored) -> float:
    """Correlate the ranks of two results. One that is the same for all shows only by moving."""
    before, after = (
        (each.decisions if np.isnan(each.scores).any() else each.scores).astype(float)
        for each in (first, second)
    )
    if np.ptp(before) and np.ptp(after):
        return float(spearmanr(before, after).statistic)
    return 1 - 2 * float(np.mean(before != after))

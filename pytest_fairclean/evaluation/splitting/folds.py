"""What the first few folds tell of the splits that have not been run."""

from itertools import combinations

import numpy as np

from ...arrays import Array, mask_of
from ..systems.dropped import decide
from ..trial import Run, Trial

_BY_CHANCE = 1.95
"""Kolmogorov's distance, in its own scale, that one pair of samples in 1,000 exceeds."""
_STEADY = 0.01
"""The share of people by which the scores of two steady fits may be spread differently."""
_SHIFT = 0.05
"""In standard deviations of the scores."""
_WORTH_A_SECOND = 0.4
"""The share of the variance that must be noise between repeats. A second one halves that."""


def may_stop_within_repeat(trial: Trial) -> bool:
    """Tell whether the folds so far can stand for the rest, given narrow enough intervals.

    Sides that agree so far may be `unchanged`, which only all the folds can show.
    """
    if trial.splits.whole_repeat is None:
        return False
    before, after = (vars(run.output).values() for run in trial.runs)
    if all(np.array_equal(*pair, equal_nan=True) for pair in zip(before, after, strict=True)):
        return False
    return _has_its_share_of_weight(trial) and all(map(_scores_alike_in_each_fold, trial.runs))


def second_repeat_helps(trial: Trial) -> bool:
    """Compare what a change does to the rows of the last split with what it did to them before."""
    task = trial.data.task
    decisions = decide(trial)
    before, after = (np.asarray(task.predicted(*side), dtype=float) for side in decisions.sides)
    changes = np.subtract(after, before, out=np.zeros(len(after)), where=decisions.counted)
    rows = trial.splits.layout.row
    last = trial.splits.slices[-1]
    first = np.zeros(len(trial.data))
    first[rows[: last.start]] = changes[: last.start]
    noise = np.square(changes[last] - first[rows[last]]).mean() / 2
    return bool(noise > _WORTH_A_SECOND * changes.var())


def _scores_alike_in_each_fold(run: Run) -> bool:
    """Two fits can agree on a gap by chance, and hardly on the whole spread of their scores."""
    values = np.where(np.isnan(run.output.scores), run.output.decisions, run.output.scores)
    folds = [np.sort(values[part]) for part in run.splits.slices]
    return all(_are_spread_alike(*pair) for pair in combinations(folds, 2))


def _are_spread_alike(first: Array, second: Array) -> bool:
    """Test as Kolmogorov does, but let a lump of equal scores shift a little."""
    both = np.append(first, second)
    both = both[np.isfinite(both)]
    if not len(both):
        return False

    def share_up_to(scores: Array, shift: float) -> Array:
        return np.searchsorted(scores, both + shift, side="right") / len(scores)

    leads = [
        share_up_to(one, 0) - share_up_to(other, _SHIFT * both.std())
        for one, other in ((first, second), (second, first))
    ]
    chance = _BY_CHANCE * (1 / len(first) + 1 / len(second)) ** 0.5
    return bool(np.max(leads) <= chance + _STEADY)


def _has_its_share_of_weight(trial: Trial) -> bool:
    """Tell whether no group has its heaviest people among those who are still to be tested."""
    data = trial.data
    rows = trial.splits.all_rows
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    people = data.person_ids[rows]
    heaviness = weights * np.bincount(people, weights)[people]
    is_tested = mask_of(trial.splits.tested_rows, len(data))[rows]
    for attribute in data.attributes:
        codes = attribute.codes[rows] + 1
        whole = np.bincount(codes, heaviness)[1:]
        if (np.bincount(codes, heaviness * is_tested)[1:] < whole * is_tested.mean() / 2).any():
            return False
    return True

"""How many repeats a run needs, judged by the noise in its decisions and never by a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...data.parsed import ParsedData
from ..systems.dropped import decide
from ..trial import Trial

FEWEST_PEOPLE = 100
"""Behind a rate. With fewer, a change of 3 points cannot be ruled out even if none is seen."""

_STEPS = (1, 2, 4, 8, 12)
LARGE_ROWS = 10_000
_MOST_PREDICTIONS = 100_000
"""Rows times repeats. Beyond it, a steady model gets two repeats at most."""
_MOST_FOR_A_GATE = 250_000
"""The same where an interval is too wide for a gate, which a few more fits may keep green."""
_UNSTEADY_REPEATS = 8
_NARROW = 0.0075
"""The standard error at which a change of nothing nearly always rules out 3 points."""
_WORTH_AVERAGING = 0.2
"""The least share of the variance that more repeats must be able to remove."""
# The variance between splits, as a multiple of what their different test rows explain.
_FOLDS_AGREE = 3
_FOLDS_DISAGREE = 8
_SLIGHT = 0.004
"""Splits whose means lie this close agree, however many rows show that they are not equal."""
_REFITS_DISAGREE = 0.02
"""The variance between refits, over that between rows: about 1 decision in 100 differs."""


def has_fixed_splits(data: ParsedData) -> bool:
    return data.holdout is not None or data.times is not None


def first_repeats(rows: int, is_refit: bool) -> int:
    """Choose the repeats to start with. It takes two refits to show whether seeds matter."""
    if is_refit:
        return 2
    return 1 if rows >= LARGE_ROWS else 4


def next_step(done: int) -> int:
    """Give the repeats to run up to next, or those done if they are the most."""
    return next((step for step in _STEPS if step > done), done)


class Unsteady(NamedTuple):
    """Whose fits differ in how many people they select, far more than their test rows do."""

    baseline: bool = False
    cleaned: bool = False
    change: bool = False

    @classmethod
    def of(cls, trial: Trial) -> "Unsteady":
        if has_fixed_splits(trial.data) or trial.splits.repeats < 2:  # it takes repeats to tell
            return cls()
        return cls(*(each > _FOLDS_DISAGREE for each in Repeats.of(trial).variances_of_splits()))


@dataclass(frozen=True)
class Repeats:
    """Both sides' decisions so far. The last axis of each array is the tested rows."""

    values: Array
    """By side and repeat: decisions as 0 and 1, or amounts in standard deviations."""
    folds: Array
    """By repeat."""
    person_ids: Array
    weights: Array
    groups: Sequence[Array]
    """For each attribute, the group of the rows behind a recall or a mean, and else -1."""
    is_refit: bool
    """Whether the repeats share their splits, and differ only in their seeds."""

    @classmethod
    def of(cls, trial: Trial) -> "Repeats":
        data = trial.data
        layout = trial.splits.layout
        rows = trial.splits.tested_rows
        order = np.lexsort([layout.row, layout.repeat]).reshape(-1, len(rows))
        decisions = decide(trial)
        values = np.array([data.task.predicted(*side) for side in decisions.sides], dtype=float)
        values /= data.task.unit(data.labels[data.rows]) or 1
        counts = data.task.behind_main_figure(data.labels[rows])
        return cls(
            np.where(decisions.counted, values, 0)[:, order],
            layout.fold[order],
            data.person_ids[rows],
            np.ones(len(rows)) if data.weights is None else data.weights[rows],
            [np.where(counts, attribute.codes[rows], -1) for attribute in data.attributes],
            has_fixed_splits(data),
        )

    def wanted(
        self, is_narrow: bool | None = None, second_helps: Callable[[], bool] = lambda: True
    ) -> int:
        """Return the repeats to have run before asking again, or those done if they are enough.

        Args:
            is_narrow: Whether a gate's intervals are. By default, that of a recall gap is measured.
            second_helps: Asked after one repeat, which cannot show the noise between repeats.
        """
        done, rows = self.folds.shape
        more = next_step(done)
        if self.is_refit:
            is_unsteady = self._variance_of_refits() > _REFITS_DISAGREE
        else:
            bound = _FOLDS_AGREE if done == 1 else _FOLDS_DISAGREE
            is_unsteady = max(self.variances_of_splits()) > bound
        # The noise of whole fits is measured between repeats, which takes several.
        if is_unsteady and done < _UNSTEADY_REPEATS:
            return more
        most = _MOST_PREDICTIONS if is_narrow is None else _MOST_FOR_A_GATE
        if done > 1 and more * rows > most:
            return done
        changes = self.values[1] - self.values[0]
        if is_narrow is None:
            is_narrow = self._widest_error(changes.mean(axis=0)) <= _NARROW
        if is_narrow:
            return done
        if done == 1:
            return more if second_helps() else done
        removable = changes.var(axis=0, ddof=1).mean() / done
        return more if removable > _WORTH_AVERAGING * changes.mean(axis=0).var() else done

    def _variance_of_refits(self) -> float:
        between = self.values.var(axis=1, ddof=1).mean(axis=1)
        return (between / self.values.var(axis=(1, 2)).clip(min=1e-12)).max()

    def variances_of_splits(self) -> list[float]:
        """Divide the variance between splits by what their test rows explain.

        There is one ratio for each side's mean, and one for their difference.
        """
        ratios = []
        for values in *self.values, self.values[1] - self.values[0]:
            between = 0.0
            within = 1.0  # a few changed decisions in one split are no sign of anything
            for centred, folds in zip(values - values.mean(), self.folds, strict=True):
                totals = np.bincount(folds, centred)
                between += float(totals @ totals)
                rest = centred - (totals / np.bincount(folds))[folds]
                within += np.square(np.bincount(self.person_ids, rest)).sum()
            splits = len(self.folds) * (int(self.folds.max()) + 1)
            spread = (between * splits) ** 0.5 / values.size
            ratios.append(between / within * splits / (splits - 1) if spread > _SLIGHT else 0)
        return ratios

    def _widest_error(self, changes: Array) -> float:
        """Find the largest standard error of a change in a gap that has enough people."""
        widest = 0.0
        for codes in self.groups:
            variances = []
            for group in np.unique(codes[codes >= 0]):
                own = np.flatnonzero(codes == group)
                people, person = np.unique(self.person_ids[own], return_inverse=True)
                if len(people) >= FEWEST_PEOPLE:
                    shares = self.weights[own] / self.weights[own].sum()
                    influence = shares * (changes[own] - shares @ changes[own])
                    variances.append(np.square(np.bincount(person, influence)).sum())
            widest = max(widest, sum(sorted(variances)[-2:]) ** 0.5)
        return widest

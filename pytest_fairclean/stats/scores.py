"""Measures of scores, whatever the cut-off."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ..arrays import Array
from ..data.task import DECISIONS, Task
from ..errors import UsageError
from .estimates import MIN_PEOPLE, Outcomes, Series

_MOST_POINTS = 10
_PEOPLE_PER_POINT = 30
_ROUNDING = 1e-6
_ENOUGH_FOR_QUANTILES = 20_000


@dataclass(frozen=True)
class Auc:
    """ROC AUC. A row's influence is its share of rightly ordered pairs (DeLong)."""

    name: str = "roc auc"
    higher_is_better: bool = True
    task: ClassVar[Task] = DECISIONS
    needs_labels: ClassVar[bool] = True

    def series(self, outcomes: Outcomes, codes: Array, n: int) -> Iterator[Series]:
        require_scores(outcomes, "AUC")
        labels = outcomes.labels[outcomes.row]
        weight = np.ones(len(labels)) if outcomes.weight is None else outcomes.weight
        shape = outcomes.repeats, n + 1
        slots = outcomes.repeat * (n + 1) + codes[outcomes.row]
        counts, totals = (
            np.bincount(2 * slots + labels, each, 2 * np.prod(shape)).reshape(*shape, 2)
            for each in (None, outcomes.weight)
        )
        members = [np.flatnonzero(slots == slot) for slot in range(np.prod(shape))]
        rarer = counts.min(axis=2).mean(axis=0)[:n]
        step = 1 / (2 * totals.min(axis=2).mean(axis=0)[:n].clip(min=1e-9))

        def measured(scores: Array) -> Series:
            values = np.empty(len(members))
            influence = np.empty(len(labels))
            for slot, at in enumerate(members):
                values[slot], influence[at] = _auc(scores[at], labels[at], weight[at])
            return Series(values.reshape(shape)[:, :n], outcomes.by_row(influence), step, rarer)

        before, after = outcomes.scores
        yield (baseline := measured(before))
        yield baseline if np.array_equal(before, after) else measured(after)


@dataclass(frozen=True)
class Calibration:
    """The mean outcome less the mean score. Above zero, the scores underrate a group."""

    name: str = "outcome minus score"
    higher_is_better: bool = False
    task: ClassVar[Task] = DECISIONS
    needs_labels: ClassVar[bool] = True

    def series(self, outcomes: Outcomes, codes: Array, n: int) -> Iterator[Series]:
        shape = outcomes.repeats, n + 1
        slots = outcomes.repeat * (n + 1) + codes[outcomes.row]
        weight = 1 if outcomes.weight is None else outcomes.weight
        rows = np.bincount(slots, minlength=np.prod(shape)).reshape(shape).mean(axis=0)[:n]
        totals = np.bincount(slots, outcomes.weight, np.prod(shape)).clip(min=1e-9)
        step = 1 / totals.reshape(shape).mean(axis=0)[:n]
        for side in 0, 1:
            terms = outcomes.labels[outcomes.row] - probabilities(outcomes, side)
            values = np.bincount(slots, terms * weight, totals.size) / totals
            influence = outcomes.by_row((terms - values[slots]) / totals[slots])
            yield Series(values.reshape(shape)[:, :n], influence, step, rows)


AUC = Auc()
CALIBRATION = Calibration()
OF_SCORES = (AUC, CALIBRATION)


class Point(NamedTuple):
    """People with similar scores, on a calibration curve."""

    score: float
    outcome: float
    people: int


def calibration_curve(outcomes: Outcomes, side: int) -> list[Point]:
    """Cut a side's scores into equal parts, and leave out any of too few people."""
    if not len(outcomes.row):
        return []
    scores = probabilities(outcomes, side)
    persons = outcomes.person_ids[outcomes.row]
    people = np.count_nonzero(np.bincount(persons))
    count = np.clip(people // _PEOPLE_PER_POINT, 1, _MOST_POINTS)
    some = scores[:: len(scores) // _ENOUGH_FOR_QUANTILES + 1]
    parts = np.searchsorted(np.quantile(some, np.arange(1, count) / count), scores)
    is_in = np.zeros((count, len(outcomes.person_ids)), dtype=bool)
    is_in[parts, persons] = True
    weight = 1 if outcomes.weight is None else outcomes.weight
    totals = np.bincount(parts, outcomes.weight, count)
    score, outcome = (
        np.bincount(parts, each * weight, count) for each in (scores, outcomes.labels[outcomes.row])
    )
    return [
        Point(score[part] / totals[part], outcome[part] / totals[part], int(size))
        for part, size in enumerate(map(np.count_nonzero, is_in))
        if size >= MIN_PEOPLE
    ]


def require_scores(outcomes: Outcomes, what: str) -> None:
    """Refuse a side that gives decisions alone."""
    if any(np.isnan(scores).any() for scores in outcomes.scores):
        raise UsageError(
            f"{what} needs scores, and one side gives only decisions. Give Predictions a column "
            "of scores, or use a model with predict_proba."
        )


def probabilities(outcomes: Outcomes, side: int) -> Array:
    """Give a side's scores. Those who are denied or approved without one get 0 or 1."""
    require_scores(outcomes, "calibration_parity")
    scores = outcomes.scores[side].astype(float)
    require_probabilities(scores)
    return scores.clip(0, 1)


def require_probabilities(scores: Array) -> None:
    """Refuse scores on any other scale."""
    given = scores[np.isfinite(scores)]
    if given.min(initial=0) < -_ROUNDING or given.max(initial=1) > 1 + _ROUNDING:
        raise UsageError(
            "calibration_parity needs probabilities, and one side's scores are not all between 0 "
            "and 1. Convert them, as CalibratedClassifierCV does, or check auc_parity, which "
            "takes scores on any scale."
        )


def _auc(scores: Array, labels: Array, weight: Array) -> tuple[float, Array]:
    if labels.all() or not labels.any():
        return np.nan, np.zeros(len(labels))
    rank = np.unique(scores, return_inverse=True)[1]
    good, bad = (np.bincount(rank, weight * side) for side in (labels, ~labels))
    beats = (np.cumsum(bad) - bad / 2) / bad.sum()
    loses_to = 1 - (np.cumsum(good) - good / 2) / good.sum()
    auc = good @ beats / good.sum()
    return auc, np.where(
        labels, (beats[rank] - auc) / good.sum(), (loses_to[rank] - auc) / bad.sum()
    )

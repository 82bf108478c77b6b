"""Measures of scores, whatever the cut-off."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array
from ..data.task import DECISIONS, Task
from ..errors import UsageError
from .estimates import Outcomes, Series


@dataclass(frozen=True)
class Auc:
    """ROC AUC. A row's influence is its share of rightly ordered pairs (DeLong)."""

    name: str = "roc auc"
    higher_is_better: bool = True
    task: ClassVar[Task] = DECISIONS
    needs_labels: ClassVar[bool] = True

    def series(self, outcomes: Outcomes, codes: Array, n: int) -> Iterator[Series]:
        if any(np.isnan(scores).any() for scores in outcomes.scores):
            raise UsageError("roc_auc needs scores, and one side gives only decisions.")
        labels = outcomes.labels[outcomes.row]
        weight = np.ones(len(labels)) if outcomes.weight is None else outcomes.weight
        shape = outcomes.repeats, n + 1
        slots = outcomes.repeat * (n + 1) + codes[outcomes.row]
        counts = np.bincount(2 * slots + labels, minlength=2 * np.prod(shape)).reshape(-1, 2)
        members = np.split(np.argsort(slots, kind="stable"), counts.sum(axis=1).cumsum()[:-1])
        rarer = counts.min(axis=1).reshape(shape).mean(axis=0)[:n]
        for scores in outcomes.scores:
            values = np.empty(len(members))
            influence = np.empty(len(labels))
            for slot, at in enumerate(members):
                values[slot], influence[at] = _auc(scores[at], labels[at], weight[at])
            step = 1 / (2 * rarer.clip(min=1))
            yield Series(values.reshape(shape)[:, :n], outcomes.by_row(influence), step, rarer)


AUC = Auc()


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

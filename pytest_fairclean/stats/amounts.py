"""Means of predicted amounts and of their errors, in standard deviations of the label."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array
from ..data.task import AMOUNTS, Task
from .estimates import Outcomes, Series

_ALLOWANCE = 1.1
"""Widens the intervals of amounts, whose skew makes plain ones miss a little over `alpha`."""


@dataclass(frozen=True)
class Mean:
    """The mean of a term over a group's rows. Like a rate, it is a ratio of sums over people."""

    name: str
    term: Callable[[Array, Array], Array]
    """From predictions and true amounts to each row's term."""
    _: KW_ONLY
    higher_is_better: bool = False
    needs_labels: bool = True
    is_root: bool = False
    """Whether the square root of the mean is taken."""
    task: ClassVar[Task] = AMOUNTS

    def terms(self, outcomes: Outcomes, side: int) -> Array:
        """Give each of a side's predicted amounts its term."""
        assert outcomes.scale is not None
        predicted = outcomes.scores[side].astype(float) / outcomes.scale
        return self.term(predicted, outcomes.labels[outcomes.row] / outcomes.scale)

    def series(self, outcomes: Outcomes, codes: Array, n: int) -> Iterator[Series]:
        """A person's outcome is taken to change by one standard deviation."""
        shape = (outcomes.repeats, n + 1)
        slots = outcomes.repeat * (n + 1) + codes[outcomes.row]
        weight = 1 if outcomes.weight is None else outcomes.weight
        rows = np.bincount(slots, minlength=np.prod(shape)).reshape(shape)
        totals = np.bincount(slots, outcomes.weight, rows.size).clip(min=1e-300)
        for side in 0, 1:
            terms = self.terms(outcomes, side)
            values = np.bincount(slots, terms * weight, rows.size) / totals
            influence = (terms - values[slots]) / totals[slots]
            if self.is_root:
                values = np.sqrt(values)
                influence /= 2 * values[slots].clip(min=1e-12)
            yield Series(
                values.reshape(shape)[:, :n],
                _ALLOWANCE * outcomes.by_row(influence),
                1 / totals.reshape(shape).mean(axis=0)[:n].clip(min=1),
                rows.mean(axis=0)[:n],
            )


BIAS = Mean("bias", lambda predicted, true: predicted - true)
ABSOLUTE_ERROR = Mean("mean absolute error", lambda predicted, true: np.abs(predicted - true))
SQUARED_ERROR = Mean("rmse", lambda predicted, true: (predicted - true) ** 2, is_root=True)
PREDICTION = Mean("mean prediction", lambda predicted, true: predicted, needs_labels=False)

"""Rates of the confusion matrix, and the metrics that are built from them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ..arrays import Array
from ..data.task import DECISIONS, Task
from ..errors import UsageError, unknown
from .amounts import ABSOLUTE_ERROR, BIAS, PREDICTION, SQUARED_ERROR, Mean
from .estimates import Measure, Outcomes, Series, confusions
from .scores import AUC, CALIBRATION, OF_SCORES

TN, FP, FN, TP = range(4)
"""A cell's number is 2 * label + decision."""


@dataclass(frozen=True)
class Rate:
    """A rate of the confusion matrix. Given as a metric, its gap between groups is checked.

    Args:
        name: What tables and messages call it.
        formula: Gets the arrays `tp`, `fp`, `fn` and `tn` by name, as shares of a group's rows,
            where positive means favorable.
        higher_is_better: Whether a group gains when its rate rises.

    Example:
        Rate("false omission", lambda tp, fp, fn, tn: fn / (fn + tn), higher_is_better=False)
    """

    name: str
    formula: Callable[..., Any]
    _: KW_ONLY
    higher_is_better: bool = True
    task: ClassVar[Task] = DECISIONS

    def __post_init__(self) -> None:
        try:
            value = self.of(np.arange(1.0, 9).reshape(2, 4))
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"The formula of {self.name!r} must take the arrays tp, fp, fn and tn: {error}"
            ) from error
        if value.shape != (2,) or not np.isfinite(value).all():
            raise UsageError(
                f"The formula of {self.name!r} must compute a rate from its arguments."
            )

    def of(self, cells: Array) -> Array:
        """Compute the rate from four totals along the last axis, or NaN where it is undefined."""
        with np.errstate(all="ignore"):
            tn, fp, fn, tp = np.moveaxis(cells / cells.sum(axis=-1, keepdims=True), -1, 0)
            value = np.asarray(self.formula(tp=tp, fp=fp, fn=fn, tn=tn), dtype=float)
        return np.where(np.isfinite(value), value, np.nan)

    def series(self, outcomes: Outcomes, codes: Array, n: int) -> Iterator[Series]:
        """Measure the rate on each side, as a `Measure` does."""
        for counts, totals, places in confusions(outcomes, codes, n):
            series = self.in_cells(counts, totals)
            yield series._replace(influence=outcomes.by_row(series.influence.ravel()[places]))

    def in_cells(self, counts: Array, totals: Array) -> Series:
        """Measure the rate from confusion matrices. The influence is by cell."""
        gradient = np.nan_to_num(self.gradient(totals))
        slope = gradient.mean(axis=0)[:-1]
        return Series(
            self.of(totals)[:, :-1],
            gradient,
            np.abs(slope[:, [TP, FP]] - slope[:, [FN, TN]]).max(axis=1),
            counts[:, :-1, self.cells].sum(axis=2).mean(axis=0),
        )

    def gradient(self, cells: Array) -> Array:
        """Measure how far the rate moves for one more unit of weight in each cell."""
        step = 1e-7 * np.maximum(cells.sum(axis=-1, keepdims=True), 1)
        nudged = cells[..., None, :] + step[..., None] * np.eye(4)
        return (self.of(nudged) - self.of(cells)[..., None]) / step

    def slope_by_label(self, cells: Array) -> Array:
        """Measure how far the rate moves when a decision turns favorable, for each label."""
        gradient = np.nan_to_num(self.gradient(cells)) * self.cells
        return gradient[..., [FP, TP]] - gradient[..., [TN, FN]]

    @property
    def cells(self) -> Array:
        """Which cells the rate depends on. Their rows are its evidence."""
        return np.abs(self.gradient(np.array([7.0, 2, 3, 5]))) > 1e-6

    @cached_property
    def needs_labels(self) -> bool:
        """Whether the rate depends on the labels, and not on the decisions alone."""
        same_decisions = self.of(np.array([[7.0, 2, 3, 5], [4, 6, 6, 1], [1, 3, 9, 4]]))
        return not np.allclose(same_decisions, same_decisions[0])


RECALL = Rate("recall", lambda tp, fp, fn, tn: tp / (tp + fn))
PRECISION = Rate("precision", lambda tp, fp, fn, tn: tp / (tp + fp))
SELECTION = Rate("selection rate", lambda tp, fp, fn, tn: tp + fp)
FALSE_POSITIVES = Rate(
    "false positive rate", lambda tp, fp, fn, tn: fp / (fp + tn), higher_is_better=False
)
ACCURACY = Rate("accuracy", lambda tp, fp, fn, tn: tp + tn)
BALANCED = Rate("balanced accuracy", lambda tp, fp, fn, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2)
F1 = Rate("f1", lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn))


@dataclass(frozen=True)
class Metric:
    name: str
    rates: tuple[Measure, ...]
    """A fairness metric is the largest gap among them."""
    is_overall: bool = False

    @property
    def task(self) -> Task:
        return self.rates[0].task


METRICS = {
    metric.name: metric
    for metric in [
        Metric("equal_opportunity", (RECALL,)),
        Metric("predictive_parity", (PRECISION,)),
        Metric("demographic_parity", (SELECTION,)),
        Metric("false_positive_parity", (FALSE_POSITIVES,)),
        Metric("equalized_odds", (RECALL, FALSE_POSITIVES)),
        Metric("accuracy_parity", (ACCURACY,)),
        Metric("auc_parity", (AUC,)),
        Metric("calibration_parity", (CALIBRATION,)),
        Metric("accuracy", (ACCURACY,), is_overall=True),
        Metric("balanced_accuracy", (BALANCED,), is_overall=True),
        Metric("f1", (F1,), is_overall=True),
        Metric("roc_auc", (AUC,), is_overall=True),
        Metric("bias_parity", (BIAS,)),
        Metric("error_parity", (ABSOLUTE_ERROR,)),
        Metric("mean_parity", (PREDICTION,)),
        Metric("mae", (ABSOLUTE_ERROR,), is_overall=True),
        Metric("rmse", (SQUARED_ERROR,), is_overall=True),
    ]
}
RATES = {rate.name.replace(" ", "_"): rate for each in METRICS.values() for rate in each.rates}


def need_labels(rates: tuple[Measure, ...]) -> bool:
    """Tell whether any of a metric's rates needs labels."""
    return any(rate.needs_labels for rate in rates)


def is_of_scores(metric: Metric) -> bool:
    """Tell whether a metric is the same at every cut-off."""
    return metric.rates[0] in OF_SCORES


def is_adjustable(metric: Metric) -> bool:
    """Tell whether a metric is a gap in selection rates or in mean amounts."""
    first, *others = metric.rates
    is_mean = isinstance(first, Mean) and first.term is PREDICTION.term
    return not others and (first == SELECTION or is_mean)


def metrics_named(names: Sequence[str | Rate]) -> list[Metric]:
    flat = [each for name in names for each in (name if isinstance(name, list | tuple) else [name])]
    return list(dict.fromkeys(map(metric_named, flat or DECISIONS.default_metrics(True))))


def metric_named(name: str | Rate) -> Metric:
    if isinstance(name, Rate):
        return Metric(name.name, (name,))
    if isinstance(name, str) and name in METRICS:
        return METRICS[name]
    for metric in METRICS.values():
        if isinstance(name, str) and metric.rates == (RATES.get(name),):
            raise UsageError(f"{name!r} is a rate. The metric for its gap is {metric.name!r}.")
    raise unknown("metric", name, METRICS)


def fairness_metric_named(name: str | Rate) -> Metric:
    if (metric := metric_named(name)).is_overall:
        valid = [each.name for each in METRICS.values() if not each.is_overall]
        raise unknown("metric of a gap between groups", name, valid)
    return metric


def rates_named(name: str | Rate) -> tuple[Measure, ...]:
    """A rate, or those behind a metric."""
    if isinstance(name, Rate):
        return (name,)
    choices: dict[str, tuple[Measure, ...]] = {key: (rate,) for key, rate in RATES.items()}
    choices |= {key: metric.rates for key, metric in METRICS.items()}
    if not isinstance(name, str) or name not in choices:
        raise unknown("rate", name, choices)
    return choices[name]

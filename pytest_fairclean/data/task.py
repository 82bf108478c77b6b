"""All that differs between a model that makes decisions and one that predicts amounts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array
from ..errors import UsageError

_LEAST_OF_EACH_OUTCOME = 5


@dataclass(frozen=True)
class Task(ABC):
    """What a model is to predict. Labels are True for favorable, or else amounts."""

    name: ClassVar[str]
    prediction: ClassVar[str]
    """What one prediction is called."""
    has_outcomes: ClassVar[bool]
    """Whether each label is favorable or not."""
    label_dtype: ClassVar[str]
    """One that allows for missing labels."""
    estimator_type: ClassVar[str]
    built_in_models: ClassVar[tuple[str, ...]]
    """The first stands in for a model that was not named."""
    gaps: ClassVar[tuple[str, str, str]]
    """The usual metrics of a gap. The last needs no labels."""
    group_figures: ClassVar[tuple[str, str]]
    """What a group must not lose, with labels and without."""
    score: ClassVar[str]
    """The usual overall metric."""

    @staticmethod
    def of(labels: Array) -> "Task":
        """Tell the task by its labels."""
        return AMOUNTS if labels.dtype.kind == "f" else DECISIONS

    def default_metrics(self, has_labels: bool) -> tuple[str, ...]:
        """Name what an assertion checks if it names nothing."""
        return (*self.gaps[:2], self.score) if has_labels else self.gaps[2:]

    def require_outcomes(self, what: str, advice: str = "") -> None:
        """Refuse something that needs favorable and unfavorable outcomes, unless there are."""
        if not self.has_outcomes:
            raise UsageError(f"{what}, which has no meaning for {self.name}. {advice}".strip())

    @abstractmethod
    def strata(self, labels: Array, known: Array) -> Array:
        """Put each row into one of two classes, by the labels of the rows `known`."""

    @abstractmethod
    def behind_main_figure(self, labels: Array) -> Array:
        """Mark the rows on which a group's recall, or its mean, rests."""

    @abstractmethod
    def predicted(self, scores: Array, decisions: Array) -> Array:
        """Choose, of a model's two outputs, the one that people feel."""

    @abstractmethod
    def unit(self, amounts: Array) -> float | None:
        """Give the unit of figures and limits, or None where they are shares."""

    @abstractmethod
    def score_of_the_denied(self, scores: Array) -> float:
        """Choose the score of someone who is turned away, given everyone else's."""

    @abstractmethod
    def closeness(self, labels: Array, predicted: Array) -> float:
        """Measure how near the predictions are to the labels, where 1 is perfect."""


class Decisions(Task):
    name = "decisions"
    prediction = "decision"
    has_outcomes = True
    label_dtype = "boolean"
    estimator_type = "classifier"
    built_in_models = ("log-reg", "knn", "xgboost")
    gaps = ("equal_opportunity", "predictive_parity", "demographic_parity")
    group_figures = ("recall", "selection_rate")
    score = "accuracy"

    def strata(self, labels: Array, known: Array) -> Array:
        return labels

    def behind_main_figure(self, labels: Array) -> Array:
        return labels

    def predicted(self, scores: Array, decisions: Array) -> Array:
        return decisions

    def unit(self, amounts: Array) -> None:
        return None

    def score_of_the_denied(self, scores: Array) -> float:
        return -np.inf

    def closeness(self, labels: Array, predicted: Array) -> float:
        """Take the balanced accuracy. It is a half where one outcome is nearly absent."""
        if min(labels.sum(), (~labels).sum()) < _LEAST_OF_EACH_OUTCOME:
            return 0.5
        return (predicted[labels].mean() + 1 - predicted[~labels].mean()) / 2


class Amounts(Task):
    name = "amounts"
    prediction = "amount"
    has_outcomes = False
    label_dtype = "float64"
    estimator_type = "regressor"
    built_in_models = ("linear", "xgboost")
    gaps = ("bias_parity", "error_parity", "mean_parity")
    group_figures = ("bias", "mean_prediction")
    score = "mae"

    def strata(self, labels: Array, known: Array) -> Array:
        median = np.median(labels[known])
        return labels > median if median < labels.max() else labels == median

    def behind_main_figure(self, labels: Array) -> Array:
        return np.ones(len(labels), dtype=bool)

    def predicted(self, scores: Array, decisions: Array) -> Array:
        return scores

    def unit(self, amounts: Array) -> float:
        return float(amounts.std())

    def score_of_the_denied(self, scores: Array) -> float:
        """An amount cannot be denied, so take one that says nothing about the person."""
        return float(scores.mean())

    def closeness(self, labels: Array, predicted: Array) -> float:
        """Take the share of the labels' variance that the predictions explain."""
        return 1 - np.mean((predicted - labels) ** 2) / max(labels.var(), 1e-300)


DECISIONS = Decisions()
AMOUNTS = Amounts()

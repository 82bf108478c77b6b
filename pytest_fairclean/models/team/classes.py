"""The label as a team's estimator gets it: its own values, wherever the estimator takes them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...authorship import library_of
from ...errors import UsageError, listing
from ..problem import Training
from .estimators import is_sklearn, tags_of

MAX_CLASSES = 20
"""A label with more values is an amount, and a classifier is trained on its outcome."""


@dataclass(frozen=True)
class Classes:
    name: str
    values: Array
    """Sorted, as in an estimator's `classes_`."""
    is_favorable: Array
    note: str | None = None

    def read(self, predicted: Array) -> Array:
        """Tell for each predicted class whether it is favorable."""
        codes, distinct = pd.factorize(predicted, use_na_sentinel=False)
        known = dict(zip(self.values.tolist(), self.is_favorable.tolist(), strict=True))
        known |= {str(value): good for value, good in known.items()}  # CatBoost's "True"
        if strange := [value for value in distinct.tolist() if value not in known]:
            raise UsageError(
                f"{self.name} predicts {listing(strange, 3)}, and was trained on "
                f"{listing(self.values.tolist(), 5)}."
            )
        return np.array([known[value] for value in distinct.tolist()], dtype=bool)[codes]


@dataclass(frozen=True)
class Target:
    """What a classifier asks of its label."""

    name: str
    most_classes: int
    is_numbered: bool
    """Whether the classes must be 0, 1 and so on."""

    @classmethod
    def of(cls, name: str, parts: list[Any]) -> "Target":
        """Ask the libraries' estimators that the label reaches."""
        most = 2 if any(map(_is_binary, parts)) else MAX_CLASSES
        return cls(name, most, "xgboost" in map(library_of, parts))


def label_for(target: Target, training: Training) -> tuple[pd.Series, Classes]:
    """Return the `y` to fit an estimator on, and what its classes mean."""
    codes, values = pd.factorize(training.label, use_na_sentinel=False)
    values = values.astype(object).infer_objects()
    is_favorable = np.zeros(len(values), dtype=bool)
    is_favorable[codes] = training.outcomes
    is_consistent = (is_favorable[codes] == training.outcomes).all()
    note = None
    if is_consistent and len(values) <= target.most_classes and _can_be_classes(values):
        values, order = values.sort_values(return_indexer=True)
        is_favorable = is_favorable[order]
        codes = np.argsort(order)[codes]
    else:
        note = "the label as 1 for favorable and 0 for the rest"
        values = pd.Index([0, 1])
        is_favorable = np.array([False, True])
        codes = training.outcomes.astype(int)
    if target.is_numbered and values.tolist() != list(range(len(values))):
        note = f"the label's values {listing(values.tolist(), 5)} numbered from 0"
        values = pd.Index(np.arange(len(values)))
    label = pd.Series(values.take(codes), training.label.index, name=training.label.name)
    return label, Classes(target.name, values.to_numpy(), is_favorable, note)


def _can_be_classes(values: pd.Index) -> bool:
    kind = values.inferred_type
    is_whole = kind == "floating" and (values % 1 == 0).all()
    return not values.hasnans and (is_whole or kind in ("string", "integer", "boolean"))


def _is_binary(part: Any) -> bool:
    if is_sklearn(part, "FixedThresholdClassifier", "TunedThresholdClassifierCV"):
        return True
    if library_of(part) == "lightgbm":
        return part.objective == "binary"
    tags = tags_of(part)
    return not getattr(getattr(tags, "classifier_tags", None), "multi_class", True)

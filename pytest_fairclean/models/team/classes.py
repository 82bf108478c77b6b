"""The label as a team's estimator gets it: its own values, wherever the estimator takes them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import UsageError, listing
from ..problem import Training
from .estimators import estimators_in, is_a, library_of, model_name, tags_of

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


def target_of(estimator: Any, training: Training) -> tuple[pd.Series, Classes]:
    """Return the `y` to fit an estimator on, and what its classes mean."""
    codes, values = pd.factorize(training.label, use_na_sentinel=False)
    values = values.astype(object).infer_objects()
    is_favorable = np.zeros(len(values), dtype=bool)
    is_favorable[codes] = training.outcomes
    is_consistent = (is_favorable[codes] == training.outcomes).all()
    note = None
    if is_consistent and _can_be_classes(estimator, values):
        values, order = values.sort_values(return_indexer=True)
        is_favorable = is_favorable[order]
        codes = np.argsort(order)[codes]
    else:
        note = "the label as 1 for favorable and 0 for the rest"
        values = pd.Index([0, 1])
        is_favorable = np.array([False, True])
        codes = training.outcomes.astype(int)
    is_xgboost = any(library_of(part) == "xgboost" for part in estimators_in(estimator))
    if is_xgboost and values.tolist() != list(range(len(values))):
        note = f"the label's values {listing(values.tolist(), 5)} numbered from 0"
        values = pd.Index(np.arange(len(values)))
    label = pd.Series(values.take(codes), training.label.index, name=training.label.name)
    return label, Classes(model_name(estimator), values.to_numpy(), is_favorable, note)


def _can_be_classes(estimator: Any, values: pd.Index) -> bool:
    kind = values.inferred_type
    is_whole = kind == "floating" and (values % 1 == 0).all()
    if values.hasnans or not (is_whole or kind in ("string", "integer", "boolean")):
        return False
    is_binary = any(map(_is_binary, estimators_in(estimator)))
    return len(values) <= (2 if is_binary else MAX_CLASSES)


def _is_binary(part: Any) -> bool:
    if is_a(part, "BaseThresholdClassifier"):
        return True
    if library_of(part) == "lightgbm":
        return part.objective == "binary"
    tags = tags_of(part)
    return not getattr(getattr(tags, "classifier_tags", None), "multi_class", True)

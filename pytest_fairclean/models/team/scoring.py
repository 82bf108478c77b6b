"""Asking a team's fitted estimator for its scores and decisions, or its amounts."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...authorship import library_of
from ...data.task import Task
from ...errors import UsageError
from ...settings import Settings
from ..model import Scored
from ..outputs import missing_scores, read_amounts
from .estimators import is_sklearn, model_name, pipeline_steps, tags_of

_PREDICT_THE_LIKELIEST = {
    ("lightgbm", "LGBMClassifier"),
    ("xgboost", "XGBClassifier"),
    ("sklearn", "RandomForestClassifier"),
}
"""Their `predict` takes the likeliest class of `predict_proba`, which need not run twice."""


def require_fit_for_task(estimator: Any, settings: Settings, task: Task) -> None:
    """Refuse an estimator of the wrong kind, or one without the scores that the cut-off needs."""
    name = model_name(estimator)
    kind = task.estimator_type
    if getattr(tags_of(estimator), "estimator_type", None) not in (kind, None):
        hint = " For amounts, pass Dataset(task='regression')." if task.has_outcomes else ""
        raise UsageError(f"model= takes a {kind} or a function here, not a {name}.{hint}")
    if not hasattr(estimator, "predict"):  # it shows its methods only once it is fitted
        return
    has_chances = hasattr(estimator, "predict_proba")
    if settings.threshold is not None and not has_chances:
        raise UsageError(f"threshold= needs predict_proba, which {name} does not have.")
    if settings.selection_rate and not (has_chances or hasattr(estimator, "decision_function")):
        raise UsageError(f"selection_rate= needs scores, which {name} does not give.")


def score(
    estimator: Any, features: Any, classes: Array, is_favorable: Callable[[Array], Array]
) -> Scored:
    """Score rows with a fitted classifier. `is_favorable` reads its classes and predictions.

    A step may write to `features`.
    """
    name = model_name(estimator)
    n_rows = features.shape[0]
    estimator, features = _last_step(estimator, features)
    chances = None
    if hasattr(estimator, "predict_proba"):  # each call gets a copy, as it may write to its input
        chances = np.asarray(estimator.predict_proba(copy.deepcopy(features)))
        if chances.shape != (n_rows, len(classes)):
            raise UsageError(f"{name}.predict_proba must give a column for each class.")
    kind = library_of(estimator), type(estimator).__name__
    if chances is not None and kind in _PREDICT_THE_LIKELIEST:
        predicted = classes[chances.argmax(axis=1)]
    else:
        predicted = np.ravel(estimator.predict(copy.deepcopy(features)))
    if len(predicted) != n_rows:
        raise UsageError(f"{name} gives {len(predicted):,} values for {n_rows:,} rows.")
    favorable = is_favorable(classes)
    if chances is not None:
        scores = chances[:, favorable].sum(axis=1)
    elif hasattr(estimator, "decision_function"):
        scores = _favorable_margin(np.asarray(estimator.decision_function(features)), favorable)
    else:
        return Scored(np.full(len(predicted), np.nan), is_favorable(predicted))
    if np.isnan(scores).any():
        raise missing_scores(name, np.isnan(scores))
    return Scored(scores.astype(float), is_favorable(predicted))


def predict_amounts(estimator: Any, features: Any) -> Scored:
    """Predict with a fitted regressor."""
    index = pd.RangeIndex(features.shape[0])
    return read_amounts(np.asarray(estimator.predict(features)), model_name(estimator), index)


def _last_step(estimator: Any, features: Any) -> tuple[Any, Any]:
    """Run a Pipeline's transformers once, for both its scores and its decisions."""
    if library_of(estimator) != "sklearn" or not is_sklearn(estimator, "Pipeline"):
        return estimator, features
    *transformers, last = pipeline_steps(estimator)
    for transformer in transformers:
        features = transformer.transform(features)
    return _last_step(last, features)


def _favorable_margin(margins: Array, favorable: Array) -> Array:
    if len(favorable) == 2:
        return np.ravel(margins) if favorable[1] else -np.ravel(margins)
    return margins[:, favorable].max(axis=1) - margins[:, ~favorable].max(axis=1)

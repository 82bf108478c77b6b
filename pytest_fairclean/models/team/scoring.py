"""Asking a team's fitted estimator for its scores and decisions, or its amounts."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.parsed import ParsedData
from ...errors import UsageError
from ...settings import Settings
from ..model import Scored
from ..outputs import missing_scores, read_amounts
from .estimators import model_name, tags_of


def require_fit_for_task(estimator: Any, settings: Settings, data: ParsedData) -> None:
    """Refuse an estimator of the wrong kind, or one without the scores that the cut-off needs."""
    name = model_name(estimator)
    kind = data.task.estimator_type
    if getattr(tags_of(estimator), "estimator_type", None) not in (kind, None):
        hint = " For amounts, pass Dataset(task='regression')." if data.task.has_outcomes else ""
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
    """Score rows with a fitted classifier. `is_favorable` reads its classes and predictions."""
    name = model_name(estimator)
    # Each call gets a copy, since a step may write to its input.
    predicted = np.ravel(estimator.predict(features.copy()))
    if len(predicted) != features.shape[0]:
        raise UsageError(f"{name} gives {len(predicted):,} values for {features.shape[0]:,} rows.")
    favorable = is_favorable(classes)
    if hasattr(estimator, "predict_proba"):
        chances = np.asarray(estimator.predict_proba(features.copy()))
        if chances.shape != (len(predicted), len(classes)):
            raise UsageError(f"{name}.predict_proba must give a column for each class.")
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
    return read_amounts(
        np.asarray(estimator.predict(features.copy())), model_name(estimator), index
    )


def _favorable_margin(margins: Array, favorable: Array) -> Array:
    if len(favorable) == 2:
        return np.ravel(margins) if favorable[1] else -np.ravel(margins)
    return margins[:, favorable].max(axis=1) - margins[:, ~favorable].max(axis=1)

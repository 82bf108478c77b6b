"""A team's estimator that was fitted elsewhere, and is run as it is."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...authorship import is_of_known_library, library_of
from ...data.groups.values import fold
from ...data.parsed import ParsedData
from ...data.sources.handing import in_library
from ...errors import UsageError, listing
from ...settings import Settings
from ..model import Scored, TeamModel
from ..outputs import LabelValues
from ..problem import Rows, Training
from .estimators import (
    booster_of,
    is_fitted,
    is_frozen_estimator,
    is_sklearn,
    model_name,
    pipeline_steps,
    seeded,
)
from .libraries import first_that_works, libraries_for_estimators
from .scoring import predict_amounts, require_fit_for_task, score

_CLEAR_AGREEMENT = 2.0
"""In standard errors of a correlation."""


class FrozenModel(TeamModel):
    is_frozen = True

    def __init__(self, estimator: Any, settings: Settings, data: ParsedData) -> None:
        self.estimator = estimator
        self.name = model_name(estimator)
        require_fit_for_task(estimator, settings, data.task)
        _require_fitted(estimator)
        self.outcomes = LabelValues.of(data)
        self.label = data.label
        self.task = data.task
        self.libraries = libraries_for_estimators(data.source_library)
        self.feature_names = feature_names_of(estimator)
        self.reads_all_columns = self.feature_names is not None
        is_counted = hasattr(_steps(estimator)[0], "n_features_in_")
        self.reads_by_position = is_counted and self.feature_names is None
        if data.task.has_outcomes and not data.has_labels:
            self.outcomes = self._stated_outcomes(data.favorable_outputs)

    def columns(self, offered: list[Hashable]) -> list[Hashable]:
        if self.feature_names is None:
            return offered
        # LightGBM keeps names with underscores for spaces, and all boosters keep them as text.
        known: dict[Hashable, Hashable] = {str(name).replace(" ", "_"): name for name in offered}
        known |= {name: name for name in offered}
        needed = self.feature_names
        if self.label in needed and self.label not in known:
            if not _drops(_steps(self.estimator)[0], self.label):
                raise UsageError(
                    f"{self.name} was fitted with the label, {self.label!r}, as a feature."
                )
            needed = [name for name in needed if name != self.label]
        if absent := [name for name in needed if name not in known]:
            raise UsageError(
                f"{self.name} was fitted on {listing(absent, 5)}, which the cleaned table lacks. "
                "The cleaning and baseline= must both give the columns that it reads."
            )
        return [known[name] for name in needed]

    def fit(self, training: Training) -> Callable[[Rows], Scored]:
        if not self.task.has_outcomes:
            return partial(self._predict, training.seed)
        classes = self._classes()
        outcomes = self._label_outcomes(classes, training)
        scorer = partial(
            self._score, classes, outcomes or self._coded_outcomes(classes), training.seed
        )
        if outcomes is None and not _agrees(scorer(training.rows), training.outcomes):
            raise self._unknown_class("the labels do not bear out that these number their values")
        return scorer

    def notes(self, training: Training) -> list[str]:
        notes = []
        if self.task.has_outcomes and self._label_outcomes(self._classes(), training) is None:
            classes = self._classes()
            favorable = classes[self._coded_outcomes(classes).read(classes, self.name)]
            notes.append(f"{self.name}'s class {favorable[0]} was read as the favorable outcome")
        if self.feature_names is None:
            notes.append(f"{self.name} knows no column names, so it got the features in order")
        return notes

    def _classes(self) -> Array:
        classes = getattr(_last_step(self.estimator), "classes_", None)
        if classes is None:
            raise UsageError(
                f"{self.name} has no classes_ to say what its output means. Give model= a "
                "function of the rows that returns its scores for the favorable outcome."
            )
        return np.asarray(classes)

    def _stated_outcomes(self, favorable: frozenset[str]) -> LabelValues:
        """Without labels, only the team knows whether class 1 means approved or defaulted."""
        classes = self._classes().tolist()
        is_favorable = {fold(each): fold(each) in favorable for each in classes}
        if not any(is_favorable.values()):
            raise UsageError(
                f"{self.name} predicts {listing(classes, 5)}, and the data has no labels. Say "
                "which of these is good for the person, in Dataset(favorable=...)."
            )
        return LabelValues(is_favorable, "mixed")

    def _label_outcomes(self, classes: Array, training: Training) -> LabelValues | None:
        """Read the classes as values of the label, raw or cleaned, if that is what they are."""
        readings = [self.outcomes, self.outcomes.after_cleaning(training)]
        fitting = [outcomes for outcomes in readings if outcomes.knows(classes)]
        if len(fitting) == 2 and fitting[0].contradicts(fitting[1]):
            raise self._unknown_class("the cleaning swaps their meanings in the label")
        return fitting[0] if fitting else None

    def _coded_outcomes(self, classes: Array) -> LabelValues:
        """Read classes 0 and 1 as the label's values in order. The labels must bear that out."""
        in_order = self.outcomes.in_order().tolist()
        coded = LabelValues({"0": False, "1": True}, "integer")
        if coded.knows(classes) and (classes.dtype == bool or in_order == [False, True]):
            return coded
        if booster_of(_last_step(self.estimator)) == "xgboost" and len(classes) == len(in_order):
            return LabelValues({str(code): good for code, good in enumerate(in_order)}, "integer")
        raise self._unknown_class(f"the outcomes are {listing(self.outcomes.is_favorable, 5)}")

    def _unknown_class(self, reason: str) -> UsageError:
        return UsageError(
            f"{self.name} predicts {listing(self._classes().tolist(), 5)}, and {reason}, so its "
            "favorable class is unknown. Give model= a function of the rows that returns that "
            "class's probability, with refit=False."
        )

    def _score(self, classes: Array, outcomes: LabelValues, seed: int, rows: Rows) -> Scored:
        is_favorable = partial(outcomes.read, name=self.name)
        return self._run(
            lambda given: score(self.estimator, given, classes, is_favorable), seed, rows
        )

    def _predict(self, seed: int, rows: Rows) -> Scored:
        return self._run(partial(predict_amounts, self.estimator), seed, rows)

    def _run(self, scorer: Callable[[Any], Scored], seed: int, rows: Rows) -> Scored:
        raw = rows.raw
        first = _steps(self.estimator)[0]
        with seeded(seed):
            if not isinstance(raw, pd.DataFrame):
                return scorer(raw.copy())
            if _was_fitted_on_an_array(self.estimator):
                return scorer(raw.to_numpy(copy=True))
            if library_of(first) == "lightgbm" and first.booster_.pandas_categorical:
                return scorer(_with_categories(first, raw))
            return first_that_works(self.libraries, lambda kind: scorer(in_library(raw, kind)))


def _agrees(scored: Scored, outcomes: Array) -> bool:
    """Tell whether a model clearly rates those with the favorable outcome higher."""
    ratings = scored.decisions if np.isnan(scored.scores).any() else scored.scores
    if not (len(outcomes) and ratings.std() and outcomes.std()):
        return False
    return bool(np.corrcoef(ratings, outcomes)[0, 1] * len(outcomes) ** 0.5 > _CLEAR_AGREEMENT)


def _with_categories(lightgbm: Any, raw: pd.DataFrame) -> pd.DataFrame:
    """Make categories of text, which LightGBM takes in no other form. It matches their levels."""
    text = [name for name, dtype in raw.dtypes.items() if dtype.kind not in "biuf"]
    if len(text) != (count := len(lightgbm.booster_.pandas_categorical)):
        raise UsageError(
            f"{model_name(lightgbm)} was fitted on {count} category columns, and the cleaned table "
            f"has {len(text)} of categories or text. Give those columns .astype('category'), in "
            "the data or in both the cleaning and baseline=."
        )
    return raw.astype(dict.fromkeys(text, "category"))


def is_marked_frozen(estimator: Any) -> bool:
    """Tell whether a FrozenEstimator does the deciding, so that nothing is left to train."""
    if is_sklearn(estimator, "FixedThresholdClassifier"):
        return is_marked_frozen(estimator.estimator)
    if is_frozen_estimator(estimator):
        return True
    steps = pipeline_steps(estimator)
    return bool(steps) and is_marked_frozen(steps[-1])


def _steps(estimator: Any) -> list[Any]:
    """List what the rows pass through, without the wrappers that only freeze or chain."""
    if is_frozen_estimator(estimator):
        return _steps(estimator.estimator)
    if is_sklearn(estimator, "FixedThresholdClassifier"):
        return _steps(getattr(estimator, "estimator_", estimator.estimator))
    return [inner for step in pipeline_steps(estimator) for inner in _steps(step)] or [estimator]


def _last_step(estimator: Any) -> Any:
    return _steps(estimator)[-1]


def _require_fitted(estimator: Any) -> None:
    *transformers, classifier = _steps(estimator)
    learners = [
        step
        for step in transformers
        if library_of(step) == "sklearn" and step.__sklearn_tags__().requires_fit
    ]
    for step in [*learners, classifier]:
        # The team's own class need not show that it is fitted, and fails by itself if it is not.
        if is_of_known_library(step) and not is_fitted(step):
            raise UsageError(
                f"{model_name(step)} is not fitted, and with refit=False or a FrozenEstimator "
                "nothing is trained. Fit it first, or leave those out."
            )


def feature_names_of(estimator: Any) -> list[Hashable] | None:
    """Return the columns that an estimator was fitted on, or None if it got a bare array."""
    first = _steps(estimator)[0]
    names = getattr(first, "feature_names_in_", getattr(first, "feature_names_", None))
    if names is None:
        return None
    places = range(len(names))
    made_up = [f"Column_{place}" for place in places], [str(place) for place in places]
    if booster_of(first) in ("lightgbm", "catboost") and list(names) in made_up:
        return None
    return [str(name) for name in names]


def _drops(step: Any, name: Hashable) -> bool:
    """Tell whether a step is a ColumnTransformer that gives this column to none of its parts."""
    if not is_sklearn(step, "ColumnTransformer"):
        return False
    from sklearn.utils import _safe_indexing  # public, despite its name

    header = pd.DataFrame(columns=step.feature_names_in_)
    # Unlike `transformers`, these have their selectors resolved. The remainder comes last.
    listed = step.transformers_[: len(step.transformers)]
    takers = [
        part
        for _, part, columns in listed
        if name in pd.DataFrame(_safe_indexing(header, columns, axis=1))
    ]
    return all(part == "drop" for part in takers or [step.remainder])


def _was_fitted_on_an_array(estimator: Any) -> bool:
    """Tell whether an estimator counted its columns but keeps no names, not even made-up ones."""
    first = _steps(estimator)[0]
    has_names = hasattr(first, "feature_names_in_") or hasattr(first, "feature_names_")
    return hasattr(first, "n_features_in_") and not has_names

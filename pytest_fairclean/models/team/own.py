"""A team's own estimator or Pipeline, trained as their script trains it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...data.parsed import ParsedData
from ...data.sources.handing import in_library
from ...errors import UsageError
from ...settings import Settings
from ..model import Scored, TeamModel
from ..problem import Rows, Training
from .adapter import FeatureAdapter
from .classes import Classes, Target, label_for
from .estimators import fresh_copy, is_fitted, model_name, seeded, unfitted
from .frozen import feature_names_of
from .keys import cache_key
from .libraries import first_that_works, libraries_for_estimators
from .needs import Needs
from .scoring import predict_amounts, require_fit_for_task, score
from .threads import is_self_contained, warnings_can_fail
from .weights import fit_weighted, weight_argument

_TRIAL_ROWS = 100


class OwnModel(TeamModel):
    def __init__(self, estimator: Any, settings: Settings, data: ParsedData) -> None:
        self.estimator = estimator
        self.name = self._name()
        if not hasattr(estimator, "fit"):
            raise UsageError(
                f"{self.name} has no fit. To judge it as it is, give model= a function of the rows "
                "that returns its scores for the favorable outcome, with refit=False."
            )
        require_fit_for_task(estimator, settings, data.task)
        if data.weights is not None or settings.class_weight is not None:
            self._require_weights()
        if is_fitted(estimator):
            self.feature_names = feature_names_of(estimator)
        self._libraries = libraries_for_estimators(data.source_library)
        self.key = cache_key(estimator, self._libraries)
        if self.key is not None:  # a later set_params must not reach the fits under this key
            self.estimator = estimator = unfitted(estimator)
        self._needs = Needs(estimator)
        self._target = Target.of(self.name, self._needs.parts) if data.task.has_outcomes else None
        self._is_self_contained = self.key is not None and is_self_contained(estimator)
        self.is_thread_safe = self._is_self_contained and not warnings_can_fail()

    def fit(self, training: Training) -> Callable[[Rows], Scored]:
        raw, tidy = training.rows
        trial = np.arange(min(len(tidy), _TRIAL_ROWS))
        raw = raw.iloc[trial] if isinstance(raw, pd.DataFrame) else raw[trial]
        return self._fit_and_score(training, Rows(raw, tidy.iloc[trial]))[0]

    def scores(self, training: Training, rows: Rows) -> Scored:
        return self._fit_and_score(training, rows)[1]

    def notes(self, training: Training) -> list[str]:
        changes = list(FeatureAdapter.of(self._needs, training).notes(training))
        if (classes := self._label(training)[1]) and classes.note:
            changes.append(classes.note)
        return [f"{self.name} got {change}" for change in changes]

    def _name(self) -> str:
        return model_name(self.estimator)

    def _require_weights(self) -> None:
        weight_argument(self.estimator)

    def _label(self, training: Training) -> tuple[pd.Series, Classes | None]:
        return label_for(self._target, training) if self._target else (training.label, None)

    def _fit_and_score(self, training: Training, rows: Rows) -> tuple["_Fitted", Scored]:
        adapter = FeatureAdapter.of(self._needs, training)
        label, classes = self._label(training)
        global_seed = None if self._is_self_contained else training.seed

        def attempt(library: str) -> tuple[_Fitted, Scored]:
            given = partial(_given, adapter, library)
            with _globally_seeded(global_seed):
                estimator = self._trained(
                    given(training.rows), _series_in(label, library), training, adapter
                )
            fitted = _Fitted(estimator, given, classes, global_seed)
            return fitted, fitted(rows)

        is_frame = isinstance(rows.raw, pd.DataFrame) and not adapter.is_sparse
        # The categories that we make for a booster are pandas'.
        libraries = self._libraries if is_frame and not adapter.categories else ["pandas"]
        return first_that_works(libraries, attempt)

    def _trained(
        self, features: Any, label: Any, training: Training, adapter: FeatureAdapter
    ) -> Any:
        estimator = fresh_copy(self.estimator, training.seed)
        adapter.configure(estimator)
        fit_weighted(estimator, features, label, training.weights)
        return estimator


@dataclass(frozen=True)
class _Fitted:
    estimator: Any
    given: Callable[[Rows], Any]
    classes: Classes | None
    """None for a regressor."""
    global_seed: int | None

    def __call__(self, rows: Rows) -> Scored:
        with _globally_seeded(self.global_seed):
            if self.classes is None:
                return predict_amounts(self.estimator, self.given(rows))
            classes = np.asarray(getattr(self.estimator, "classes_", self.classes.values))
            return score(self.estimator, self.given(rows), classes, self.classes.read)


def _given(adapter: FeatureAdapter, library: str, rows: Rows) -> Any:
    features = adapter(rows)
    if library == "pandas":
        return features
    features.attrs = rows.raw.attrs
    return in_library(features, library)


def _series_in(label: pd.Series, library: str) -> Any:
    if library == "pandas":
        return label.copy()
    return in_library(label.to_frame(), library).to_series()


def _globally_seeded(seed: int | None) -> AbstractContextManager[None]:
    """Seed the global generators, which one thread holds at a time, unless `seed` is None."""
    return nullcontext() if seed is None else seeded(seed)

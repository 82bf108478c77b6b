"""A team's own estimator or Pipeline, trained as their script trains it."""

import importlib
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import pandas as pd

from ...data.parsed import ParsedData
from ...errors import UsageError
from ...settings import Settings
from ..model import Scored, TeamModel, environment
from ..problem import Flaw, Rows, Training
from .adapter import FeatureAdapter
from .classes import Classes, target_of
from .estimators import BOOSTERS, fresh_copy, is_frozen_estimator, model_name, parts_of, seeded
from .scoring import predict_amounts, require_fit_for_task, score
from .threads import is_self_contained, warnings_can_fail
from .weights import fit_weighted, weight_argument

_TRUSTED_LIBRARIES = {"sklearn", "numpy", *BOOSTERS}
_TRIAL_ROWS = 100
_COMPLAINTS: dict[Flaw, str] = {
    "gaps": r"NaN|NAType|[Mm]issing values",
    "text": r"convert|string|'str'|dtype|ufunc|sequence by non-int|DType|Timestamp",
}


class OwnModel(TeamModel):
    def __init__(self, estimator: Any, settings: Settings, data: ParsedData) -> None:
        self.estimator = estimator
        self.name = model_name(estimator)
        self.task = data.task
        if not hasattr(estimator, "fit"):
            raise UsageError(
                f"{self.name} has no fit. To judge it as it is, give model= a function of the rows "
                "that returns its scores for the favorable outcome, with refit=False."
            )
        require_fit_for_task(estimator, settings, data)
        if data.weights is not None or settings.class_weight is not None:
            weight_argument(estimator)
        self.key = _cache_key(estimator)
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
        changes = list(FeatureAdapter.of(self.estimator, training).notes(training))
        if (classes := self._target(self.estimator, training)[1]) and classes.note:
            changes.append(classes.note)
        return [f"{self.name} got {change}" for change in changes]

    def _fit_and_score(self, training: Training, rows: Rows) -> tuple["_Fitted", Scored]:
        """Run the estimator. Code that we cannot see into gets help once it has stumbled."""
        while True:
            adapter = FeatureAdapter.of(self.estimator, training)
            try:
                fitted = self._fit(training, adapter)
                return fitted, fitted(rows)
            except Exception as error:
                if not self._can_help(training, adapter, str(error)):
                    raise

    def _can_help(self, training: Training, adapter: FeatureAdapter, complaint: str) -> bool:
        """Record the flaw that an error complains of, and tell whether that changes the input."""
        given = list(adapter.notes(training))
        for flaw, pattern in _COMPLAINTS.items():
            if flaw not in training.stumbled_over and re.search(pattern, complaint):
                training.stumbled_over.add(flaw)
                if list(FeatureAdapter.of(self.estimator, training).notes(training)) != given:
                    return True
        return False

    def _target(self, estimator: Any, training: Training) -> tuple[pd.Series, Classes | None]:
        return target_of(estimator, training) if self.task.has_outcomes else (training.label, None)

    def _fit(self, training: Training, adapter: FeatureAdapter) -> "_Fitted":
        estimator = fresh_copy(self.estimator, training.seed)
        adapter.configure(estimator)
        target, classes = self._target(estimator, training)
        global_seed = None if self._is_self_contained else training.seed
        with _globally_seeded(global_seed):
            fit_weighted(estimator, adapter(training.rows), target.copy(), training.weights)
        return _Fitted(estimator, adapter, classes, global_seed)


@dataclass(frozen=True)
class _Fitted:
    estimator: Any
    adapter: FeatureAdapter
    classes: Classes | None
    """None for a regressor."""
    global_seed: int | None

    def __call__(self, rows: Rows) -> Scored:
        with _globally_seeded(self.global_seed):
            if self.classes is None:
                return predict_amounts(self.estimator, self.adapter(rows))
            classes = np.asarray(getattr(self.estimator, "classes_", self.classes.values))
            return score(self.estimator, self.adapter(rows), classes, self.classes.read)


def _globally_seeded(seed: int | None) -> AbstractContextManager[None]:
    """Seed the global generators, which one thread holds at a time, unless `seed` is None."""
    return nullcontext() if seed is None else seeded(seed)


def _cache_key(estimator: Any) -> str | None:
    """Identify an estimator by its parameters and libraries, unless the team's code is in it."""
    unfitted = fresh_copy(estimator, 0)
    parts = parts_of(unfitted)
    if not all(map(_is_library_code, parts)):
        return None
    import sklearn

    libraries = {_package(part) for part in parts} & _TRUSTED_LIBRARIES
    versions = [
        importlib.import_module(name).__version__
        for name in sorted({"pandas", "sklearn", *libraries})
    ]
    # Under two seeds, to tell a seed of the team's from one that follows the run's.
    copies = [unfitted, fresh_copy(estimator, 1)]
    return f"{joblib.hash([copies, sklearn.get_config()])} {environment()} {versions}"


def _package(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def _is_library_code(part: Any) -> bool:
    from sklearn.compose import make_column_selector

    if isinstance(part, type):
        return issubclass(part, np.generic) or part in (float, int, bool)
    if isinstance(part, np.ndarray | np.generic):
        return part.dtype != object
    if type(part) in (bool, int, float, str, type(None), dict, list, tuple, slice, range):
        return True
    if type(part) is make_column_selector or _is_splitter(part):
        return True
    is_estimator = hasattr(part, "get_params") and not is_frozen_estimator(part)
    return is_estimator and _package(part) in _TRUSTED_LIBRARIES


def _is_splitter(part: Any) -> bool:
    return _package(part) == "sklearn" and hasattr(part, "get_n_splits")

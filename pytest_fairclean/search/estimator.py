"""A scikit-learn estimator that chooses a cleaning and a model under a fairness constraint."""

from dataclasses import fields, replace
from typing import Any, Self

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Array
from ..checks.describing.description import describe_accuracy
from ..checks.judging.gates import Gate, limits_of
from ..checks.judging.small_groups import announce_small_groups
from ..checks.scopes.scope import Scope
from ..checks.systems.stages import Stages
from ..cleaning.stray_words import parsed_for
from ..data.columns.tidy import as_list
from ..data.dataset import Dataset
from ..data.parsed import ParsedData
from ..data.sources.reading import as_frame, read_source
from ..errors import CheckFailed, DataError, UsageError
from ..evaluation.systems.specs import Predictions, System
from ..models.factory import model_of
from ..models.model import Scored
from ..report.wording import text
from ..report.wording.units import Units
from ..scratch.mirror import mirrored
from ..settings import Settings
from ..stats.metrics import metrics_named
from .candidates import Grid, models_in
from .choice import require_preference
from .deployment import Deployed
from .replay import require_deployable
from .scoped import rank_in_scope
from .standard import standard_cleanings
from .supervised import BadInput, classes_of, dataset_of

_ROLES = ("sensitive", "favorable", "features", "ignore", "categorical", "na_values")


class FairCleaningSearch(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Sweeps cleanings and models, and refits the best pair that is shown to be safe.

    Args:
        cleanings: As for `sweep`. By default, `standard_cleanings()`.
        sensitive, favorable, features, ignore, categorical, na_values: As for `Dataset`. `fit`
            also takes a `Dataset` in place of X and y, which then says all this, and more.
        metrics, tolerance, rule_out, rule_out_people, prefer: As for `Sweep.best`.
        fallback: If nothing is safe, use the baseline with the first model, and do not
            raise an AssertionError.
        models, baseline: As for `sweep`.
        folds, repeats, seed, alpha, threshold, class_weight, undersample, dropped, max_rows,
            min_group_size, n_jobs, cache_dir: As for `compare`.

    After `fit`, `best_cleaning_`, `best_model_`,
    `best_score_` (the cross-validated accuracy), `reason_` and `cv_results_` tell of the choice.
    """

    def __init__(
        self,
        cleanings: Any = None,
        *,
        sensitive: Any = None,
        favorable: Any = None,
        features: Any = None,
        ignore: Any = None,
        categorical: Any = None,
        na_values: Any = None,
        models: Any = "log-reg",
        baseline: Any = None,
        metrics: Any = (),
        tolerance: float = 0,
        rule_out: float | None = None,
        rule_out_people: int | None = None,
        prefer: str = "accuracy",
        fallback: bool = False,
        folds: int = 5,
        repeats: int | None = None,
        seed: int = 0,
        alpha: float = 0.05,
        threshold: float | None = None,
        class_weight: Any = None,
        undersample: bool = False,
        dropped: str | None = None,
        max_rows: int | None = None,
        min_group_size: int | None = None,
        n_jobs: int | None = None,
        cache_dir: Any = None,
    ) -> None:
        self.cleanings = cleanings
        self.sensitive = sensitive
        self.favorable = favorable
        self.features = features
        self.ignore = ignore
        self.categorical = categorical
        self.na_values = na_values
        self.models = models
        self.baseline = baseline
        self.metrics = metrics
        self.tolerance = tolerance
        self.rule_out = rule_out
        self.rule_out_people = rule_out_people
        self.prefer = prefer
        self.fallback = fallback
        self.folds = folds
        self.repeats = repeats
        self.seed = seed
        self.alpha = alpha
        self.threshold = threshold
        self.class_weight = class_weight
        self.undersample = undersample
        self.dropped = dropped
        self.max_rows = max_rows
        self.min_group_size = min_group_size
        self.n_jobs = n_jobs
        self.cache_dir = cache_dir

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose and fit on raw rows `X` and their labels `y`, or on a `Dataset` alone."""
        __tracebackhide__ = True
        with mirrored(self.cleanings, self.models, self.baseline):
            return self._fit(X, y)

    def _fit(self, X: Any, y: Any) -> Self:
        __tracebackhide__ = True
        limits = limits_of(self.tolerance, self.rule_out, Units(), self.rule_out_people)
        gate = Gate(metrics_named(as_list(self.metrics)), limits)
        require_preference(self.prefer, gate)
        given = self.get_params(deep=False)
        settings = Settings(**{f.name: given[f.name] for f in fields(Settings) if f.name in given})
        # The model that is deployed reads the features alone, so the source has no open column.
        data = replace(self._dataset(X, y), open_columns=())
        classes, favorable = classes_of(data)
        cleanings = standard_cleanings() if self.cleanings is None else self.cleanings
        grid = Grid(cleanings, self.models, self.baseline, settings)
        deployable = [*grid.cleanings.values, self.baseline]
        if any(isinstance(each, System | Predictions) for each in deployable):
            raise UsageError("FairCleaningSearch takes plain cleanings, and models in models=.")
        if not self.fallback and self.dropped != "baseline":
            deployable.pop()
        for cleaning in deployable:
            require_deployable(data, cleaning, self.seed)
        for model in grid.models.values:  # the refit takes all rows, despite max_rows
            if model_of(replace(settings, model=model), data, len(data.rows)).is_frozen:
                raise UsageError("FairCleaningSearch trains its models, so none can be frozen.")

        announce_small_groups(data, settings)
        try:
            stages = Stages(data, grid.pairs)
            candidates = grid.candidates(stages.usual, stages)
        except DataError as error:
            raise BadInput(f"{error} (X has {self.n_features_in_} feature(s).)") from None
        ranking = rank_in_scope(candidates, gate, self.prefer, Scope())
        if not (ranking.best or self.fallback):
            raise CheckFailed(text.message(ranking.check))
        best = ranking.best or candidates[0]
        accuracy = describe_accuracy(best.against_reference[1].evidence)
        self.best_cleaning_ = best.cleaning if ranking.best else self.baseline
        self.best_model_ = best.model
        self.best_score_ = float((accuracy.cleaned if ranking.best else accuracy.baseline) or 0)
        self.reason_ = ranking.reason
        self.cv_results_ = ranking.table()
        self.classes_ = classes
        self._favorable = favorable
        self._deployed = Deployed(data, self.best_cleaning_, self.baseline, best.settings)
        return self

    def predict(self, X: Any) -> Array:
        """Predict the label of each raw row, which is cleaned as the training rows were."""
        decisions = self._decide(X).decisions
        return self.classes_[np.where(decisions, self._favorable, 1 - self._favorable)]

    def _gives_chances(self) -> bool:
        models = (
            [self.best_model_] if hasattr(self, "best_model_") else models_in(self.models).values
        )
        return all(isinstance(each, str) or hasattr(each, "predict_proba") for each in models)

    @available_if(_gives_chances)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """Predict the probability of each of `classes_`."""
        chance = self._decide(X).scores.clip(0, 1)
        return np.column_stack([1 - chance, chance] if self._favorable else [chance, 1 - chance])

    def _decide(self, X: Any) -> Scored:
        check_is_fitted(self)
        if (frame := as_frame(X)) is None:
            frame = pd.DataFrame(self._array(X, reset=False), columns=self._columns)
        return self._deployed(read_source(frame, {}))

    def _array(self, X: Any, reset: bool) -> Array:
        least = self.folds if reset else 1
        return validate_data(
            self, X, reset=reset, dtype=None, ensure_all_finite=False, ensure_min_samples=least
        )

    def _dataset(self, X: Any, y: Any) -> ParsedData:
        roles = {name: getattr(self, name) for name in _ROLES}
        if isinstance(X, Dataset):
            data = parsed_for(X, self.cleanings, self.baseline)
            if any(role is not None for role in [y, *roles.values()]):
                raise UsageError("A Dataset has its own label and roles. Give no y, and no others.")
        elif self.sensitive is None or self.favorable is None:
            raise UsageError(
                "Say which groups to treat alike, and which label is the good outcome for a "
                "person, as in sensitive={'sex': 'male'}, favorable='yes'."
            )
        else:
            frame = as_frame(X)
            frame = pd.DataFrame(self._array(X, reset=True)) if frame is None else frame
            data = dataset_of(frame, y, **roles)
        self._columns = [name for name in data.raw.columns if name != data.label]
        self.n_features_in_ = len(self._columns)
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in self._columns):
            self.feature_names_in_ = np.array(self._columns, dtype=object)
        return data

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_deployed")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, bytes]:
        # Predicates and cleanings are often lambdas, which pickle itself refuses.
        return {"state": cloudpickle.dumps(super().__getstate__())}

    def __setstate__(self, state: dict[str, bytes]) -> None:
        super().__setstate__(cloudpickle.loads(state["state"]))

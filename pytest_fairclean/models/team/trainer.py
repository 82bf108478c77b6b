"""A model given as the team's own function that trains one."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...data.parsed import ParsedData
from ...errors import UsageError
from ...settings import Settings
from ..problem import Training
from .adapter import FeatureAdapter
from .estimators import name_of
from .functions import takes
from .own import OwnModel
from .scoring import require_fit_for_task


@dataclass(frozen=True)
class Trainer:
    """Give `model=` a function that trains a model.

    Args:
        learn: Takes `(X, y)`, the cleaned features as they are and the label, and returns a fitted
            model. Under `weight=` or `class_weight=` it also gets `sample_weight=`.

    Example:
        >>> def learn(X, y):
        ...     return DecisionTreeClassifier(max_depth=3).fit(X, y)
        >>> model = Trainer(learn)
    """

    learn: Callable[..., Any]

    def __post_init__(self) -> None:
        if not (callable(self.learn) and takes(self.learn, 2)):
            raise UsageError(
                f"Trainer takes a function of (X, y), and {name_of(self.learn)} is none. "
                "Fill in any other arguments with a lambda. An estimator needs no Trainer."
            )

    def fit(self, features: Any, label: Any, **options: Any) -> Any:
        """Return the model that `learn` makes of these features and labels."""
        model = self.learn(features, label, **options)
        if not hasattr(model, "predict"):
            raise UsageError(
                f"{name_of(self.learn)} must return a fitted model with a predict method, not a "
                f"{type(model).__name__}. If it returns more, pick the model out in a lambda."
            )
        return model


class TrainerModel(OwnModel):
    def __init__(self, trainer: Trainer, settings: Settings, data: ParsedData) -> None:
        if settings.refit is False:
            raise UsageError(
                "refit=False trains nothing, and a Trainer has to be run. Leave refit= out, or "
                "give model= what the trainer returns."
            )
        super().__init__(trainer, settings, data)
        self._settings = settings
        self._task = data.task

    def _name(self) -> str:
        return name_of(self.estimator.learn)

    def _require_weights(self) -> None:
        if "sample_weight" not in inspect.signature(self.estimator.learn).parameters:
            raise UsageError(
                f"weight= and class_weight= need a trainer that takes sample_weight, and "
                f"{self.name} does not. Add that parameter, and pass it on to fit."
            )

    def _trained(
        self, features: Any, label: Any, training: Training, adapter: FeatureAdapter
    ) -> Any:
        options = {} if training.weights is None else {"sample_weight": training.weights}
        model = self.estimator.fit(features, label, **options)
        require_fit_for_task(model, self._settings, self._task)
        return model

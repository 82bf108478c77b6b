"""From the `model` and `refit` settings to a model."""

from importlib import metadata
from typing import Any

from ..data.parsed import ParsedData
from ..errors import UsageError, listing
from ..settings import MODELS, Settings, require_share
from .builtin import boosting, logistic, neighbours, ridge, trees
from .builtin.base import BuiltInModel
from .model import Model, environment
from .team.estimators import is_fitted, model_name
from .team.frozen import FrozenModel, is_marked_frozen
from .team.functions import FunctionModel
from .team.own import OwnModel
from .team.trainer import Trainer, TrainerModel


def model_of(settings: Settings, data: ParsedData, n_rows: int) -> Model:
    """Make the model that `settings` ask for, or say why it cannot run on `n_rows` of `data`."""
    model = model_or_default(settings, data)
    # A function's scores may be on any scale, and a classifier's are probabilities.
    if settings.threshold is not None and (hasattr(model, "fit") or not callable(model)):
        require_share("threshold", settings.threshold)
    if isinstance(model, str):
        if model not in (valid := data.task.built_in_models):
            task = data.task.name
            raise UsageError(f"model={model!r} does not predict {task}. Use {listing(valid)}.")
        return _built_in(model, settings, n_rows)
    if isinstance(model, Trainer):
        return TrainerModel(model, settings, data)
    name = model_name(model)
    if isinstance(model, type):
        raise UsageError(f"model= needs an instance: write {name}().")
    # On the class, since a StackingClassifier may not show its predict until it is fitted.
    is_estimator = hasattr(model, "predict") or hasattr(type(model), "predict")
    if not is_estimator and not callable(model):
        raise UsageError(f"model= takes a classifier, a function or one of {MODELS}, not a {name}.")
    if is_frozen(settings):
        _check_frozen_settings(name, settings)
        return FrozenModel(model, settings, data) if is_estimator else FunctionModel(settings, data)
    if not is_estimator:
        return FunctionModel(settings, data)
    if settings.refit is None and is_fitted(model):
        raise UsageError(
            f"{name} is already fitted. Pass refit=False to judge it as it is, or refit=True to "
            "train a fresh copy of it on each side's cleaned rows."
        )
    return OwnModel(model, settings, data)


def model_or_default(settings: Settings, data: ParsedData) -> Any:
    """Return the `model` setting, or the name of the linear model that stands in for none."""
    if settings.model is not None:
        return settings.model
    return data.task.built_in_models[0]


def is_frozen(settings: Settings) -> bool:
    """Tell whether the settings ask for a model that is used as it was fitted."""
    return settings.refit is False or is_marked_frozen(settings.model)


def second_opinion_model() -> Model:
    """Make the small boosted trees that look for harm which log-reg cannot feel."""
    key = f"boosted trees {environment()} {metadata.version('scikit-learn')}"
    return BuiltInModel("boosted trees", key, trees.fit, trees.MAX_ROWS)


def _built_in(name: str, settings: Settings, n_rows: int) -> Model:
    if settings.refit is False:
        raise UsageError(
            f"refit=False trains nothing, and the built-in {name} has to be trained. "
            "Give model= a fitted estimator or a function of the rows."
        )
    if name == "knn" and n_rows > neighbours.MAX_ROWS:
        raise UsageError(
            f"knn may compare every pair of rows, so it takes at most {neighbours.MAX_ROWS:,}, and "
            f"this data has {n_rows:,}. Pass max_rows={neighbours.MAX_ROWS:_}, or another model."
        )
    key = f"{name} {environment()}"
    if name == "xgboost":
        key += boosting.library().__version__
    module = {"log-reg": logistic, "knn": neighbours, "xgboost": boosting, "linear": ridge}[name]
    return BuiltInModel(name, key, module.fit)


def _check_frozen_settings(name: str, settings: Settings) -> None:
    if settings.refit:
        raise UsageError(
            f"{name} is a FrozenEstimator, so refit=True cannot train it. Leave refit= out, or "
            "give model= the estimator inside."
        )
    for setting in "class_weight", "undersample":
        if getattr(settings, setting):
            raise UsageError(
                f"{setting}= changes how a model is trained, and {name} is not trained here. "
                "Leave it out, or pass refit=True."
            )

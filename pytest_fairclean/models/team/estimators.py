"""Running a team's own objects repeatably, and on one core each."""

import copy
import random
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ...authorship import is_of_known_library, library_of
from ...errors import listing

T = TypeVar("T")

_global_random_state = threading.RLock()

BOOSTERS = frozenset({"catboost", "lightgbm", "xgboost"})


def fresh_copy(original: T, seed: int) -> T:
    """Make an unfitted copy that runs on one core, seeded wherever it would not repeat itself."""
    duplicate = unfitted(original)
    for part in estimators_in(duplicate):
        if not is_frozen_estimator(part):
            _make_repeatable(part, seed)
    if getattr(duplicate, "random_state", 0) is None and not booster_of(duplicate):
        duplicate.random_state = seed
    return duplicate


def unfitted(original: Any) -> Any:
    if not hasattr(original, "get_params"):
        return copy.deepcopy(original)
    from sklearn.base import clone  # already loaded by whoever made the object

    try:
        return clone(original)
    except (AttributeError, RuntimeError, TypeError):  # not built by scikit-learn's rules
        duplicate = copy.deepcopy(original)
    for part in estimators_in(duplicate):
        if booster_of(part) == "catboost":  # it takes no parameters once it is fitted
            part.__dict__ = vars(type(part)(**part.get_params()))
    return duplicate


def _make_repeatable(estimator: Any, seed: int) -> None:
    booster = booster_of(estimator)
    if booster == "catboost":
        estimator.set_params(thread_count=1, allow_writing_files=False)
        return
    parameters = parameters_of(estimator)
    if booster:  # they repeat themselves unseeded, but take every core unasked
        aliases = parameters.keys() & {"nthread", "nthreads", "num_thread", "num_threads"}
        estimator.set_params(n_jobs=1, **dict.fromkeys(aliases, 1))
        return
    if parameters.get("random_state", 0) is None:
        estimator.random_state = seed
    if parameters.get("n_jobs") is not None:
        estimator.n_jobs = 1


def parameters_of(estimator: Any) -> dict[str, Any]:
    """Return an estimator's own parameters, or none if it does not follow scikit-learn's rules."""
    try:
        return estimator.get_params(deep=False)
    except (AttributeError, TypeError):
        return {}


def parts_of(value: Any) -> list[Any]:
    """List a value and everything in its parameters, but for the inside of a frozen estimator."""
    inner = []
    if isinstance(value, dict):
        inner = [*value, *value.values()]
    elif isinstance(value, list | tuple):
        inner = list(value)
    elif not isinstance(value, type) and not is_frozen_estimator(value):
        inner = list(parameters_of(value).values())
    return [value, *(part for item in inner for part in parts_of(item))]


def estimators_in(value: Any) -> list[Any]:
    """List an estimator and all the others in its parameters."""
    parts = [part for part in parts_of(value) if not isinstance(part, type)]
    return [part for part in parts if hasattr(part, "get_params") or hasattr(part, "fit")]


def library_parts(estimator: Any) -> list[Any]:
    """List the estimators of known libraries that the rows reach through no other code."""
    parts = estimators_in(estimator)
    hidden = {
        id(inner)
        for part in parts
        if not is_of_known_library(part)
        for inner in estimators_in(part)
    }
    return [part for part in parts if id(part) not in hidden]


def booster_of(estimator: Any) -> str | None:
    """Name the boosting library of an estimator's class, or of one that it inherits from."""
    libraries = map(library_of, type(estimator).__mro__)
    return next((library for library in libraries if library in BOOSTERS), None)


def is_sklearn(estimator: Any, *class_names: str) -> bool:
    """Test for public classes of scikit-learn's by their names, which spares importing them."""
    kinds = (kind for kind in type(estimator).__mro__ if kind.__name__ in class_names)
    return any(library_of(kind) == "sklearn" for kind in kinds)


def is_frozen_estimator(estimator: Any) -> bool:
    return is_sklearn(estimator, "FrozenEstimator")


def is_search(estimator: Any) -> bool:
    return is_sklearn(
        estimator,
        "GridSearchCV",
        "RandomizedSearchCV",
        "HalvingGridSearchCV",
        "HalvingRandomSearchCV",
    )


def is_fitted(estimator: Any) -> bool:
    """Tell whether an estimator, or the last step of a Pipeline, has been trained."""
    if steps := pipeline_steps(estimator):
        return is_fitted(steps[-1])
    if booster_of(estimator) == "catboost":
        return estimator.is_fitted()
    if hasattr(estimator, "__sklearn_is_fitted__"):
        return estimator.__sklearn_is_fitted__()
    parameters = parameters_of(estimator)
    state = getattr(estimator, "__dict__", {})
    return any(_is_learnt(name, state[name]) for name in state if name not in parameters)


def _is_learnt(name: str, value: Any) -> bool:
    """Tell whether an attribute is named as scikit-learn names what is learnt, or is a model."""
    if name.endswith("_") and not name.startswith("_"):
        return value is not None
    is_model = hasattr(value, "get_params") and hasattr(type(value), "predict")
    return is_model and is_fitted(value)


def tags_of(estimator: Any) -> Any:
    """Return scikit-learn's tags for an estimator, or None if it has none."""
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:
        return None


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators that users' code may draw from, and put them back afterwards."""
    with _global_random_state, ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(int(seed))
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.manual_seed(int(seed))
        if tensorflow := sys.modules.get("tensorflow"):  # it does not show its state
            tensorflow.random.set_seed(int(seed))
        yield


def name_of(code: Any) -> str:
    """Name a function or object for messages."""
    code = code.func if isinstance(code, partial) else code
    return getattr(code, "__name__", type(code).__name__)


def model_name(model: Any) -> str:
    """Name a model by what is in it, such as "GridSearchCV(StandardScaler + SVC)"."""
    if is_frozen_estimator(model):
        return model_name(model.estimator)
    if steps := pipeline_steps(model):
        return " + ".join(map(model_name, steps))
    if members := members_of(model):
        return f"{name_of(model)}({', '.join(map(model_name, members))})"
    return name_of(model)


def members_of(estimator: Any) -> list[Any]:
    """List the estimators that a search, an ensemble or another wrapper hands its rows to."""
    parameters = parameters_of(estimator)
    named = parameters.get("estimators") or []
    members = [parameters.get("estimator"), parameters.get("regressor")]
    members += [pair[1] for pair in named if isinstance(pair, tuple)]
    return [member for member in members if hasattr(member, "fit")]


def pipeline_steps(code: Any) -> list[Any]:
    """List the steps of a Pipeline that do something, and none for any other object."""
    steps = code.steps if isinstance(getattr(code, "steps", None), list) else []
    parts = [step[-1] for step in steps if isinstance(step, tuple)]
    return [part for part in parts if hasattr(part, "fit") or hasattr(part, "fit_transform")]


def only_features(name: str, columns: Iterable[object]) -> str:
    """Write the hint for an error in a team's estimator, which may have expected other columns."""
    return (
        f"{name} gets the features as the source has them: {listing(columns)}. "
        "If it lacks a column, such as a sensitive one, list that in Dataset(features=...)."
    )

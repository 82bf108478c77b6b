"""Running a team's own objects repeatably, and on one core each."""

import copy
import random
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from ...errors import listing

T = TypeVar("T")

_global_random_state = threading.RLock()

BOOSTERS = frozenset({"catboost", "lightgbm", "xgboost"})


def fresh_copy(original: T, seed: int) -> T:
    """Make an unfitted copy that runs on one core, seeded wherever it would not repeat itself."""
    duplicate = _unfitted(original)
    for part in estimators_in(duplicate):
        if not is_frozen_estimator(part):
            _make_repeatable(part, seed)
    if getattr(duplicate, "random_state", 0) is None and library_of(duplicate) not in BOOSTERS:
        duplicate.random_state = seed
    return duplicate


def _unfitted(original: Any) -> Any:
    if not hasattr(original, "get_params"):
        return copy.deepcopy(original)
    from sklearn.base import clone  # already loaded by whoever made the object

    try:
        return clone(original)
    except (AttributeError, RuntimeError, TypeError):  # not built by scikit-learn's rules
        if library_of(original) == "catboost":
            return type(original)(**copy.deepcopy(original.get_params()))
        return copy.deepcopy(original)


def _make_repeatable(estimator: Any, seed: int) -> None:
    library = library_of(estimator)
    if library == "catboost":
        estimator.set_params(thread_count=1, allow_writing_files=False)
        return
    parameters = parameters_of(estimator)
    if library in BOOSTERS:  # they repeat themselves unseeded, but take every core unasked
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


def library_of(value: Any) -> str:
    """Name the package of a value's class. A subclass of a booster counts as that booster."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    return next((package for package in packages if package in BOOSTERS), packages[0])


def is_a(estimator: Any, *class_names: str) -> bool:
    """Test for a class by its name, which spares importing it."""
    return any(kind.__name__ in class_names for kind in type(estimator).__mro__)


def is_frozen_estimator(estimator: Any) -> bool:
    return is_a(estimator, "FrozenEstimator")


def is_fitted(estimator: Any) -> bool:
    """Tell whether an estimator, or the last step of a Pipeline, has been trained."""
    if steps := pipeline_steps(estimator):
        return is_fitted(steps[-1])
    if library_of(estimator) == "catboost":
        return estimator.is_fitted()
    if hasattr(estimator, "__sklearn_is_fitted__"):
        return estimator.__sklearn_is_fitted__()
    # scikit-learn's convention, less what a hand-written __init__ merely declares
    return any(
        name.endswith("_") and not name.startswith("_") and value is not None
        for name, value in getattr(estimator, "__dict__", {}).items()
        if name not in parameters_of(estimator)
    )


def tags_of(estimator: Any) -> Any:
    """Return scikit-learn's tags for an estimator, or None if it has none."""
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:
        return None


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators that users' code may draw from, and put them back afterwards."""
    with _global_random_state:
        states = random.getstate(), np.random.get_state()
        random.seed(int(seed))
        np.random.seed(seed)
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])


def name_of(code: Any) -> str:
    """Name a function or object for messages."""
    code = getattr(code, "func", code) if type(code).__name__ == "partial" else code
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
    return [step[-1] for step in steps if isinstance(step, tuple) and hasattr(step[-1], "fit")]


def only_features(name: str, columns: Iterable[object]) -> str:
    """Write the hint for an error in a team's estimator, which may have expected other columns."""
    return (
        f"{name} gets the features as the source has them: {listing(columns)}. "
        "If it lacks a column, such as a sensitive one, list that in Dataset(features=...)."
    )

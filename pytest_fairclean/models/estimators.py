"""Running a team's own objects repeatably, and on one core each."""

import copy
import random
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from ..errors import listing

T = TypeVar("T")

_global_random_state = threading.RLock()


def fresh_copy(original: T, seed: int) -> T:
    """A copy to fit, with the run's seed wherever none was chosen."""
    duplicate: Any = copy.deepcopy(original)
    if hasattr(original, "get_params"):
        from sklearn.base import clone  # already loaded by whoever made the object

        try:
            duplicate = clone(original)
            parameters = duplicate.get_params()
        except (AttributeError, RuntimeError, TypeError):  # not built by scikit-learn's rules
            parameters = {}
        for path, value in parameters.items():
            name = path.rpartition("__")[2]
            if name == "random_state" and value is None:
                duplicate.set_params(**{path: seed})
            elif name == "n_jobs" and value not in (None, 1):
                duplicate.set_params(**{path: 1})
    if getattr(duplicate, "random_state", 0) is None:
        duplicate.random_state = seed
    return duplicate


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
    """What messages call a function or object."""
    code = getattr(code, "func", code) if type(code).__name__ == "partial" else code
    return getattr(code, "__name__", type(code).__name__)


def pipeline_steps(code: Any) -> list[Any]:
    """The steps of a Pipeline that do something, and none for any other object."""
    steps = code.steps if isinstance(getattr(code, "steps", None), list) else []
    return [step[-1] for step in steps if isinstance(step, tuple) and hasattr(step[-1], "fit")]


def only_features(name: str, columns: Iterable[object]) -> str:
    return (
        f"{name} gets the features as the source has them: {listing(columns)}. "
        "To give it another column, such as a sensitive one, list that in Dataset(features=...)."
    )

"""What evaluation needs of a classifier."""

import hashlib
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..arrays import Array
from .problem import Problem


class Scored(NamedTuple):
    scores: Array
    """Higher is more favorable. NaN where a model has no scores."""
    decisions: Array
    """What the model decides when left to itself."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def key(self) -> str | None:
        """Equal for models that give equal results; None where that cannot be known."""

    @property
    def takes_frame(self) -> bool:
        """Whether it gets the features as the team knows them, not the built-in encoding."""

    def fit(self, problem: Problem[Any]) -> Callable[[Any], Scored]:
        """The fitted model, as a function of features that can be pickled."""


@cache
def environment() -> str:
    """Changes with this folder's code and with the libraries that it computes with."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    return " ".join([digest.hexdigest(), *map(metadata.version, ["numpy", "scipy"])])

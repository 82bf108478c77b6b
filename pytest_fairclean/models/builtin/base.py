"""A model of ours, which is trained on the built-in encoding."""

from collections.abc import Callable
from dataclasses import dataclass

from ...arrays import Array
from ..problem import Problem
from .encoding import Encoded


@dataclass(frozen=True)
class BuiltInModel:
    name: str
    key: str
    fit: Callable[[Problem[Encoded]], Callable[[Encoded], Array]]
    """Trains it, and returns a function that gives the chance of the favorable outcome."""
    max_training_rows: int | None = None
    """Beyond this many, it is trained on a sample."""

    is_thread_safe = True
    is_frozen = False
    reads_all_columns = False

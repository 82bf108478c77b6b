"""What a `Project` runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .authors import Authors

Step = str | Callable[..., Any]
"""A line for the shell, or a function."""

SHAPING = "train", "predict", "data", "env", "cwd", "python", "network", "writable"
"""The arguments that, with the files, decide what comes out."""


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """The arguments of a `Project` that say what to run, after they were checked."""

    title: str
    work_tree: Path
    ref: str | None
    commit: str | None
    predict: Step
    train: Step | None
    data: str | None
    include: tuple[str, ...]
    env: Mapping[str, str]
    cwd: str
    python: str
    network: bool
    writable: tuple[str, ...]
    timeout: float | None
    import_path: tuple[str, ...]
    authors: Authors
    inherited: frozenset[str]
    """The arguments that `at` took over from the work tree's project."""

    @property
    def functions(self) -> dict[str, Callable[..., Any]]:
        steps = {"train": self.train, "predict": self.predict}
        return {name: step for name, step in steps.items() if callable(step)}

    def differing_arguments(self, other: "Recipe") -> list[str]:
        return [name for name in SHAPING if getattr(self, name) != getattr(other, name)]

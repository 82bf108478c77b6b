"""Checking the arguments that name steps, and places in a repository."""

import inspect
import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..scratch.mirror import working_folder
from .copies.repository import work_tree_of
from .recipe import Step

Place = str | os.PathLike[str]
Given = str | Sequence[Place] | Callable[..., Any]


def step_of(given: Given, argument: str) -> Step:
    """Check the value of `train=` or `predict=`."""
    if callable(given):
        count = 1 if argument == "predict" else 0
        try:
            with suppress(ValueError):  # compiled code may have no signature
                inspect.signature(given).bind(*range(count))
        except TypeError:
            wanted = "the test rows" if count else "no arguments, and reads the file in data="
            raise UsageError(f"A function for {argument}= takes {wanted}.") from None
        return given
    if isinstance(given, list | tuple):
        given = shlex.join(map(str, given))
    if not isinstance(given, str) or not given.strip():
        raise UsageError(f"{argument}= takes a command or a function, not {given!r}.")
    if argument == "predict" and not ("{rows}" in given and "{scores}" in given):
        raise UsageError(
            "A command for predict= must name the file that it reads and the one that it writes, "
            'as in predict="python predict.py {rows} {scores}".'
        )
    return given


def repository_at(repo: Place) -> Path:
    """Find the top of the repository that `repo=` names."""
    return work_tree_of(working_folder() / Path(repo).expanduser())


def one_or_more(places: Place | Iterable[Place]) -> list[Place]:
    return [places] if isinstance(places, str | os.PathLike) else list(places)


def name_inside(work_tree: Path, place: Place, argument: str) -> str:
    """Give a place as a path from the top of the repository."""
    path = Path(os.path.normpath(work_tree / place))
    if not path.is_relative_to(work_tree):
        path = path.parent.resolve() / path.name
    if not path.is_relative_to(work_tree):
        raise UsageError(
            f"{argument}={os.fspath(place)!r} is outside the repository, {work_tree}, and only "
            "that is copied. Give a path from its top, and have the code look there."
        )
    return path.relative_to(work_tree).as_posix()


def included(work_tree: Path, include: Place | Iterable[Place]) -> tuple[str, ...]:
    return tuple(name_inside(work_tree, each, "include") for each in one_or_more(include))

"""Checking the arguments that name places in a repository."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..errors import UsageError
from ..scratch.mirror import working_folder
from .copies.repository import work_tree_of

Place = str | os.PathLike[str]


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

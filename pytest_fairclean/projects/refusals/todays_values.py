"""Values that this process may have taken from today's files, and that a ref must not get.

Such a value is followed by its identity, so its name and its type do not matter. If a module of
the repository holds it, the ref must have the same there. If none does, the test must have
written it out. Any other was computed or read, from we cannot tell what.
"""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from pathlib import Path, PurePath
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from ...authorship import is_teams
from ...errors import UsageError
from ...holdings import items_in
from ..authors import Authors
from ..borrowing.loading import from_git
from ..copies.snapshot import Snapshot, take_snapshot
from ..inside.rules import Rules
from ..processes.packing import sent_with, travels_by_value
from ..processes.surroundings import foreign_folders
from ..recipe import Recipe

UNKNOWN = object()
"""The value at a ref that has no such place, or cannot give what is there."""

_COLLECTIONS = dict, list, tuple, set, frozenset
_PLAIN = str, bytes, int, float, type(None), PurePath
_MOST_LEVELS = 6


class Place(NamedTuple):
    """Where a module holds a value: under a name, and within that by attributes and keys."""

    module: str
    name: str
    steps: tuple[tuple[bool, Any], ...] = ()
    """Each tells whether it is an attribute, and which."""

    def __str__(self) -> str:
        return self.target + self._way

    @property
    def target(self) -> str:
        return f"{self.module}:{self.name}"

    @property
    def code(self) -> str:
        """The expression that gives the ref's value."""
        return f'from_git(ref, "{self.target}"){self._way}'

    @property
    def _way(self) -> str:
        return "".join(f".{key}" if is_name else f"[{key!r}]" for is_name, key in self.steps)


@dataclass(frozen=True)
class TodaysModules:
    """The repository's modules that this process has imported, beside those of a commit."""

    work_tree: Path
    commit: str
    authors: Authors
    include: Sequence[str] = ()
    snapshot: Snapshot | None = None

    def owns(self, module: ModuleType | None) -> bool:
        """Tell whether a module is the project's own code, wherever it is installed."""
        names = getattr(module, "__dict__", {})
        file = names.get("__file__")
        if not (module and isinstance(file, str)) or self.authors.include(module):
            return False
        stem = str(names.get("__name__")).partition(".")[0]
        if stem in ("__main__", *sys.stdlib_module_names):
            return False
        return stem in self._namesakes or self._rules.name_in_work_tree(file) is not None

    def places_of(self, value: Any) -> list[Place]:
        return [place for place, held in self.held if held is value]

    def first_changed(self, value: Any, places: list[Place]) -> tuple[Place, Any] | None:
        """Find a place at which the ref is not shown to have this value, and what it has there."""
        for place in places:
            then = self._at_the_ref(place)
            if then is UNKNOWN or repr(then) != repr(value):
                return place, then
        return None

    @cached_property
    def held(self) -> list[tuple[Place, Any]]:
        """All the data in the modules."""
        modules = {name: each for name, each in list(sys.modules.items()) if self.owns(each)}
        return [
            found
            for module, each in modules.items()
            if is_teams(each) or self._is_installed_from_here(each)
            for name, value in _attributes_of(each)
            for found in _within(Place(module, name), value)
        ]

    def _is_installed_from_here(self, module: ModuleType) -> bool:
        """Tell it from the modules of a library that shares the name of one of the files."""
        path = "/" + module.__name__.replace(".", "/")
        files = self._snapshot.files
        return any(f"/{name}".endswith((f"{path}.py", f"{path}/__init__.py")) for name in files)

    def _at_the_ref(self, place: Place) -> Any:
        def step(value: Any, way: tuple[bool, Any]) -> Any:
            return getattr(value, way[1]) if way[0] else value[way[1]]

        try:
            top = from_git(self.commit, place.target, repo=self.work_tree, include=self.include)
            return reduce(step, place.steps, top)
        except Exception:
            return UNKNOWN

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self.snapshot or take_snapshot(self.work_tree, self.commit, self.include)

    @cached_property
    def _namesakes(self) -> Mapping[str, list[str]]:
        return self._snapshot.modules

    @cached_property
    def _rules(self) -> Rules:
        return Rules(work_tree=str(self.work_tree), foreign=foreign_folders(sys.executable))


def _attributes_of(value: Any) -> list[tuple[str, Any]]:
    names = getattr(value, "__dict__", {})
    return [(name, each) for name, each in list(names.items()) if not name.startswith("__")]


def _within(place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, ModuleType | FunctionType):
        return
    yield place, value
    if isinstance(value, _PLAIN) or len(place.steps) == _MOST_LEVELS:
        return
    parts: list[tuple[tuple[bool, Any], Any]] = []
    if isinstance(value, dict):
        parts = [((False, key), each) for key, each in value.items()]
    elif isinstance(value, list | tuple):
        parts = [((False, key), each) for key, each in enumerate(value)]
    elif isinstance(value, SimpleNamespace | Namespace) or is_teams(value):
        parts = [((True, name), each) for name, each in _attributes_of(value)]
    for step, part in parts:
        yield from _within(place._replace(steps=(*place.steps, step)), part)


def refuse_carried_values(recipe: Recipe, snapshot: Snapshot) -> None:
    """Refuse a function that would take today's data to a ref, such as a limit or a model."""
    if recipe.commit is None:
        return
    today = TodaysModules(recipe.work_tree, recipe.commit, recipe.authors, recipe.include, snapshot)
    for argument, function in recipe.functions.items():
        for name, value in sent_with(function, argument, recipe.authors, _is_data):
            if _may_be_todays(value, today):
                raise UsageError(
                    f"{argument}= would take {name!r} from this process to the ref, which would "
                    f"then run with today's. Write {argument} as a function that imports, computes "
                    "or loads it inside."
                )


def _may_be_todays(value: Any, today: TodaysModules) -> bool:
    if isinstance(value, FunctionType | type):
        module = sys.modules.get(value.__module__)
        return travels_by_value(value, today.authors) and today.owns(module)
    if not _is_data(value):  # what holds code is judged by its parts
        is_named = hasattr(value, "__qualname__") and not isinstance(value, MethodType)
        return not (is_named or isinstance(value, (ModuleType, partial, *_COLLECTIONS)))
    if places := today.places_of(value):
        return today.first_changed(value, places) is not None
    if isinstance(value, PurePath):
        value = value.as_posix()
    # The guards see what is read from the work tree.
    is_absolute_path = isinstance(value, str) and PurePath(value).is_absolute()
    return not (is_absolute_path or today.authors.wrote(value))


def _is_data(value: Any) -> bool:
    if isinstance(value, _COLLECTIONS):
        return all(map(_is_data, items_in(value)))
    return isinstance(value, _PLAIN)

"""What the names in a file stand for: the package's exports, or any importable object."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import pytest_fairclean as library

from ..errors import UsageError, unknown

EXPORTS: list[str] = vars(library)["__all__"]
_TARGET = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


@contextmanager
def inside(folder: Path) -> Iterator[None]:
    """Let paths and imports start at a folder."""
    sys.path.insert(0, str(folder))
    invalidate_caches()
    try:
        with chdir(folder):
            yield
    finally:
        with suppress(ValueError):  # the team's code may have replaced the list
            sys.path.remove(str(folder))


def is_target(name: object) -> bool:
    """Tell whether a name has the form "package.module:name"."""
    return isinstance(name, str) and bool(_TARGET.fullmatch(name))


def exported(name: str) -> Any:
    """Look up one of the package's public names."""
    if name not in EXPORTS:
        error = unknown("name", name, EXPORTS)
        raise UsageError(f'{error} Write your own code as "package.module:name".')
    return getattr(library, name)


def imported(target: Any) -> Any:
    """Import "package.module:name", from inside the file's folder."""
    if not is_target(target):
        raise UsageError(f'An import is written as "package.module:name", not {target!r}.')
    module, _, path = target.partition(":")
    try:
        found = import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise _no_module(module) from None
    _refuse_namesake(module)
    for name in path.split("."):
        if not hasattr(found, name):
            raise unknown(f"name in {module}:", name, [n for n in dir(found) if n[0] != "_"])
        found = getattr(found, name)
    return found


def _no_module(module: str) -> UsageError:
    beside = [each.name for each in pkgutil.iter_modules([str(Path.cwd())])]
    return UsageError(
        f"There is no module {module!r}. Put it beside this file, install it, or add its folder "
        f"to pytest's pythonpath. Beside this file are: {', '.join(beside) or 'no modules'}."
    )


def _refuse_namesake(module: str) -> None:
    """Python keeps one module for a name, so another folder's could be judged in place of ours."""
    folders = [str(Path.cwd())]
    parts = module.split(".")
    for depth, part in enumerate(parts, 1):
        if (beside := PathFinder.find_spec(part, folders)) is None:
            return
        name = ".".join(parts[:depth])
        loaded = getattr(sys.modules.get(name), "__file__", None)
        if beside.origin and not (loaded and Path(loaded).samefile(beside.origin)):
            raise UsageError(
                f"{name!r} should be {beside.origin}, but Python has already imported "
                f"{loaded or 'another module'} under that name. Rename one of them."
            )
        folders = [str(Path(folders[0], part))]


def returned_by(function: Callable[..., Any]) -> Any:
    """Give the public class that a function says it returns, if any."""
    annotation = inspect.signature(function).return_annotation
    name = getattr(annotation, "__name__", annotation)
    return getattr(library, name) if name in EXPORTS else None


def exported_functions() -> dict[str, Any]:
    """Give the public functions by name."""
    return {name: getattr(library, name) for name in EXPORTS if name.islower()}


def methods_of(kind: Any) -> dict[str, Any]:
    """Give a class's public methods by name."""
    members = inspect.getmembers(kind, inspect.isfunction) if isinstance(kind, type) else []
    return {name: method for name, method in members if not name.startswith("_")}


def variants_of(kind: Any) -> dict[str, Any]:
    """Give the methods that make another object of the same class, such as `Project.at`."""
    return {name: each for name, each in methods_of(kind).items() if returned_by(each) is kind}

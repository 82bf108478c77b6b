"""Whose code an object is: the team's, or an installed library's."""

import gc
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from .holdings import variables_of

OUR_PACKAGE = __name__.partition(".")[0]

KNOWN_LIBRARIES = frozenset(
    ["catboost", "imblearn", "lightgbm", "numpy", "pandas", "scipy", "sklearn", "xgboost"]
)
"""Those whose behaviour we rely on. Any other may be the team's own package, installed."""

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_ORIGIN = "__fairclean_origin__"
_PLAIN_VALUES = frozenset([str, bytes, int, float, bool, type(None)])


def library_of(value: Any) -> str | None:
    """Name the installed package that defines a module, class, function or object.

    Return None for the team's own code, which includes their subclass of a library's class.
    """
    # functools.wraps gives the team's wrapper the module of the function inside it.
    if isinstance(value, FunctionType) and not _library_named(value.__globals__.get("__name__")):
        return None
    return _library_named(_module_of(value))


def _library_named(module_name: str | None) -> str | None:
    package = (module_name or "").partition(".")[0]
    module = sys.modules.get(package)
    if module is None or package == "__main__":  # a notebook, or code run by exec
        return None
    file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    if package == OUR_PACKAGE or (file is None and package in sys.stdlib_module_names):
        return package
    return package if file and _is_installed(package, file) else None


def is_teams(value: Any) -> bool:
    """Tell whether a module, class, function or object is the team's own code."""
    return library_of(value) is None


def is_of_known_library(value: Any) -> bool:
    """Tell whether its own code, whatever it holds, comes from one of `KNOWN_LIBRARIES`."""
    return library_of(value) in KNOWN_LIBRARIES


def is_ours(value: Any) -> bool:
    """Tell whether it comes with this package."""
    return library_of(value) == OUR_PACKAGE


def distribution_name(package: str) -> str:
    """Give the name under which a package is installed."""
    return _DISTRIBUTIONS.get(package, package)


def origin_of(value: Any) -> Mapping[str, Any] | None:
    """Give the `commit`, `code_hash` and `name` of what stands in for code in another process."""
    if isinstance(value, type) or inspect.getattr_static(value, _ORIGIN, None) is None:
        return None
    return getattr(value, _ORIGIN)


def code_in(value: Any) -> Iterator[type | FunctionType | ModuleType]:
    """Yield the classes, functions and modules that an object holds, however deep, to run here."""
    return filter(_is_code, objects_in(value))


def objects_in(value: Any, *, with_globals: bool = False) -> Iterator[Any]:
    """Yield all but the plain values that an object holds, and perhaps that the team's code reads.

    What stands in for code in another process is not looked into.
    """
    pending = [value]
    seen = {}
    while pending:
        each = pending.pop()
        if type(each) in _PLAIN_VALUES or id(each) in seen:
            continue
        seen[id(each)] = each
        yield each
        if not _is_code(each):
            if not (is_ours(type(each)) and origin_of(each) is not None):
                pending += [type(each), *gc.get_referents(each)]
        elif isinstance(each, FunctionType):
            pending += each.__closure__ or ()
            if with_globals and is_teams(each):
                pending += [variable for _, variable in variables_of(each)]
        elif with_globals and isinstance(each, type) and is_teams(each):
            pending += [*vars(each).values(), *each.__bases__]


def _is_code(value: Any) -> bool:
    return issubclass(type(value), type | FunctionType | ModuleType)


def _module_of(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    is_definition = isinstance(value, type) or hasattr(value, "__qualname__")
    return (is_definition and getattr(value, "__module__", None)) or type(value).__module__


@cache
def _is_installed(package: str, file: str) -> bool:
    path = Path(file).resolve()
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    if path.is_relative_to(_STANDARD_LIBRARY):
        return True
    # Elsewhere, as after `pip install --target` or under Bazel, it has its record beside it.
    home = path.parents[1] if path.stem == "__init__" else path.parent
    beside = metadata.distributions(path=[str(home)])
    if any(_has_files_of(package, each) for each in beside):
        return True
    # A copy that was bundled without its record is known by its name and version.
    version = getattr(sys.modules[package], "__version__", None)
    namesakes = metadata.distributions(name=distribution_name(package))
    return package in KNOWN_LIBRARIES and any(each.version == version for each in namesakes)


def _has_files_of(package: str, distribution: metadata.Distribution) -> bool:
    """Tell whether an installer put the package there. An editable install lists no such file."""
    lines = (distribution.read_text("RECORD") or "").splitlines()
    return any(line.startswith((f"{package}/", f"{package}.py,")) for line in lines)

"""Whose code an object is: the team's, or an installed library's."""

import sys
import sysconfig
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

OUR_PACKAGE = __name__.partition(".")[0]

KNOWN_LIBRARIES = frozenset(
    ["catboost", "imblearn", "lightgbm", "numpy", "pandas", "scipy", "sklearn", "xgboost"]
)
"""Those whose behaviour we rely on. Any other may be the team's own package, installed."""

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()


def library_of(value: Any) -> str | None:
    """Name the installed package that defines a module, class, function or object.

    Return None for the team's own code, which includes their subclass of a library's class.
    """
    package = _module_of(value).partition(".")[0]
    module = sys.modules.get(package)
    if module is None or package == "__main__":  # a notebook, or code run by exec
        return None
    file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    if package == OUR_PACKAGE or (file is None and package in sys.stdlib_module_names):
        return package
    version = str(getattr(module, "__version__", ""))
    return package if file and _is_installed(package, version, file) else None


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


def _module_of(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    is_definition = isinstance(value, type) or hasattr(value, "__qualname__")
    return (is_definition and getattr(value, "__module__", None)) or type(value).__module__


@cache
def _is_installed(package: str, version: str, file: str) -> bool:
    path = Path(file).resolve()
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    if path.is_relative_to(_STANDARD_LIBRARY):
        return True
    # Installed elsewhere, as by `pip install --target`. The team's editable package has no files.
    for found in metadata.distributions(name=distribution_name(package)):
        has_files = any(each.parts[0] == package for each in found.files or ())
        if found.version == version and has_files and found.read_text("RECORD"):
            return True
    return False

"""Describe what a system runs, so that a report can be tied to it a year later.

Only parameters and code are read, never fitted state. A collection among the parameters is
given by its length, because it may list the data's values, as an encoder's `categories` do.
Text is given only where it is an option of a well-known estimator. Any other may be a password.
"""

import dataclasses
import hashlib
import inspect
import sys
from collections.abc import Hashable, Iterable, Mapping, Sized
from contextlib import suppress
from functools import cache, partial
from numbers import Number
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from ...authorship import (
    KNOWN_LIBRARIES,
    OUR_PACKAGE,
    distribution_name,
    is_ours,
    is_teams,
    library_of,
    origin_of,
)
from ...cleaning.plan import Plan
from ...evaluation.systems.specs import SYSTEM_SETTINGS
from ...holdings import codes_in, items_in, operands_in, variables_of
from ...report.records.checks import SystemRecord
from ...report.wording.words import counted
from ...settings import Settings

_SETTINGS = [name for name in SYSTEM_SETTINGS if name != "model"]
_LISTS_OF_NAMES = {"class_weight", "cat_features", "cols", "columns", "subset", "variables"}
_TAKE_NO_SECRETS = KNOWN_LIBRARIES | {"category_encoders", "fairlearn", "feature_engine", "skrub"}
"""Being installed is not enough: so is the client of a scoring service."""
_SCALARS = str, bytes, Number, np.generic, type(None)
_MOST_NUMBERS = 8
_MOST_CHARACTERS = 60
_MOST_LEVELS = 12
_HASH_ROUNDS = 20_000


def describe_system(
    name: str,
    cleaning: Any,
    model: Any,
    settings: Settings | Mapping[str, Any],
    columns: Iterable[Hashable],
) -> SystemRecord:
    """Record a system's parameters, the hash of the team's code, and its libraries' versions.

    Args:
        name: What the report calls the system.
        cleaning: The cleaning as the team gave it: None, one step, or a list of steps.
        model: The model as the team gave it, its name, or None for stored predictions.
        settings: The system's settings. Those that shape its decisions are recorded.
        columns: The columns that the model saw, by their source's name.
    """
    reader = _Reader()
    values = settings if isinstance(settings, Mapping) else vars(settings)
    if values.get("higher_is_better"):  # as it is unless the scores are risks
        values = {**values, "higher_is_better": None}
    steps = [reader.text(step) for step in _steps(cleaning)]
    if not isinstance(model, str | None):
        model = reader.text(model)
    return SystemRecord(
        name=name,
        cleaning=steps,
        model=model,
        settings={key: str(values[key]) for key in _SETTINGS if values.get(key) is not None},
        code_hash=reader.code_hash(),
        commits=sorted(reader.commits),
        libraries=dict(sorted(reader.libraries.items())),
        columns=[str(column) for column in columns],
    )


def code_hash(value: Any) -> str | None:
    """Hash the team's code that a function or object leads to, as `describe_system` does."""
    reader = _Reader()
    reader.text(value)
    return reader.code_hash()


def _steps(cleaning: Any) -> list[Any]:
    if isinstance(cleaning, list | tuple):
        return [step for part in cleaning for step in _steps(part)]
    return [] if cleaning is None else [cleaning]


class _Place(NamedTuple):
    """Where a value stands among a system's parameters."""

    level: int = 0
    shows_text: bool = False
    holds_names: bool = False
    """Whether a list of strings here is no list of cells."""


_ANYWHERE = _Place()


class _Reader:
    """Words objects as calls, and gathers the team's code and the libraries that they use."""

    def __init__(self) -> None:
        self.libraries: dict[str, str] = {}
        self.commits: set[str] = set()
        self._code: list[str] = []
        self._seen: dict[int, Any] = {}

    def code_hash(self) -> str | None:
        if not self._code:
            return None
        content = "\0".join(self._code).encode(errors="backslashreplace")
        return hashlib.sha256(content).hexdigest()[:16]

    def text(self, value: Any, place: _Place = _ANYWHERE) -> str:
        """Word a value."""
        if isinstance(value, _SCALARS):
            return _scalar(value, place.shows_text)
        if place.level > _MOST_LEVELS:
            return "..."
        if isinstance(value, list | tuple | Mapping):
            return self._collection(value, place)
        self._follow(value)
        if isinstance(value, Plan):  # a stress test's, which was run before
            return value.name
        if (origin := origin_of(value)) is not None:
            return str(origin.get("name", type(value).__name__))
        if isinstance(value, partial):
            return self._call(self.text(value.func), value.keywords, place.level, shows_text=False)
        if inspect.isroutine(value) or isinstance(value, type):
            return str(getattr(value, "__name__", "function"))
        is_estimator = hasattr(type(value), "get_params")
        if isinstance(value, Sized) and not is_estimator:
            return f"<{type(value).__name__}>"
        shows_text = is_ours(value) or (is_estimator and library_of(value) in _TAKE_NO_SECRETS)
        return self._call(type(value).__name__, _parameters(value), place.level, shows_text)

    def _call(self, name: str, parameters: Mapping[str, Any], level: int, shows_text: bool) -> str:
        arguments = []
        for key, value in parameters.items():
            place = _Place(level + 1, shows_text, shows_text and key in _LISTS_OF_NAMES)
            arguments.append(f"{key}={self.text(value, place)}")
        return f"{name}({', '.join(arguments)})"

    def _collection(self, items: Any, place: _Place) -> str:
        if isinstance(items, Mapping):
            if place.holds_names and all(isinstance(each, Number) for each in items.values()):
                return str(dict(items))
        else:
            # A Pipeline's steps are (name, estimator) pairs, to which columns may be added.
            has_step = any(map(_is_step, items))
            has_pairs = any(isinstance(each, tuple) and any(map(_is_step, each)) for each in items)
            is_few = len(items) <= _MOST_NUMBERS and all(isinstance(i, Number) for i in items)
            holds_names = place.holds_names or has_step or has_pairs
            if holds_names or is_few:
                inside = _Place(place.level + 1, place.shows_text, holds_names)
                return f"[{', '.join(self.text(each, inside) for each in items)}]"
        self._follow(items)
        return f"<{counted(len(items), 'value')}>"

    def _follow(self, value: Any, in_code: bool = False, level: int = 0) -> None:
        """Take in the team's code that a value leads to, and the constants that this code reads."""
        if isinstance(value, _SCALARS):
            if in_code:
                self._code.append(repr(value))
            return
        if id(value) in self._seen or level > 4 * _MOST_LEVELS:
            return
        self._seen[id(value)] = value
        function = value.func if isinstance(value, partial) else value
        if isinstance(function, FunctionType) and is_teams(function):
            in_code = True
        for part in self._parts(value):
            self._follow(part, in_code, level + 1)

    def _parts(self, value: Any) -> Iterable[Any]:
        if (origin := origin_of(value)) is not None:
            self.commits.update(filter(None, [origin.get("commit")]))
            self._code.extend(filter(None, [origin.get("code_hash")]))
            return []
        if isinstance(value, dict | set | frozenset | list | tuple | partial | MethodType):
            return items_in(value)
        if isinstance(value, property):
            return [value.fget]
        if wrapped := inspect.getattr_static(value, "__wrapped__", None):
            self._follow(getattr(value, "__wrapped__", wrapped))
        if not isinstance(value, FunctionType | type | ModuleType):
            has_parameters = hasattr(type(value), "get_params") or is_teams(type(value))
            return [type(value), *(_parameters(value).values() if has_parameters else ())]
        if library := library_of(value):
            self._note_library(library)
            return []
        with suppress(OSError, TypeError, SyntaxError):  # a notebook's classes have no source
            self._code.append(inspect.getsource(value))
        if isinstance(value, FunctionType):
            self._code.append(value.__name__)
            return _read_by(value)
        members = [each for key, each in vars(value).items() if _is_code(key, each)]
        return [*getattr(value, "__bases__", ()), *members]

    def _note_library(self, package: str) -> None:
        version = getattr(sys.modules.get(package), "__version__", None)
        if isinstance(version, str) and package not in (*sys.stdlib_module_names, OUR_PACKAGE):
            self.libraries[distribution_name(package)] = version


def _scalar(value: Any, shows_text: bool) -> str:
    text = repr(value.item() if isinstance(value, np.generic) else value)
    if isinstance(value, str | bytes) and not shows_text:
        return f"<text {_short_hash(text)}>"
    return text if len(text) <= _MOST_CHARACTERS else f"<{counted(len(text), 'character')}>"


@cache
def _short_hash(text: str) -> str:
    """Hash slowly and keep little: enough to see a change, and a poor way to try out passwords."""
    content = text.encode(errors="backslashreplace")
    return hashlib.pbkdf2_hmac("sha256", content, b"fairclean", _HASH_ROUNDS, dklen=3).hex()


def _is_step(value: Any) -> bool:
    return hasattr(value, "get_params") or (isinstance(value, str) and value == "passthrough")


def _is_code(name: str, value: Any) -> bool:
    kinds = FunctionType, type, ModuleType, property, staticmethod, classmethod
    return isinstance(value, kinds) and (isinstance(value, FunctionType) or name[:2] != "__")


def _parameters(value: Any) -> dict[str, Any]:
    """Return the arguments that an object was made with, but for those left at their default."""
    try:
        declared = inspect.signature(type(value)).parameters
    except (TypeError, ValueError):
        return {}
    given = {name: vars(value)[name] for name in declared if name in getattr(value, "__dict__", ())}
    if not dataclasses.is_dataclass(value):
        with suppress(AttributeError, RuntimeError, TypeError):  # no estimator by the usual rules
            given = value.get_params(deep=False)
    parameters = {}
    for name, argument in given.items():
        default = declared[name].default if name in declared else None
        is_plain = isinstance(argument, _SCALARS) or isinstance(default, tuple)
        is_default = argument is default or (is_plain and repr(argument) == repr(default))
        if not (is_default or name.endswith("_")):
            parameters[name] = argument
    return parameters


def _read_by(function: FunctionType) -> list[Any]:
    """List what a function reads beside its arguments: globals, closures, defaults and imports."""
    found = [value for _, value in variables_of(function)]
    # These tell lambdas on one line apart, and stand in where there is no source.
    for code in codes_in(function.__code__):
        found += [code.co_names, [each for each in code.co_consts if isinstance(each, _SCALARS)]]
    return found + [sys.modules.get(name) for name in operands_in(function.__code__, "IMPORT_NAME")]

"""Pickling a result so that the receiver needs none of the repository's modules.

Each function and class of the repository travels as a description, from which the receiver makes a
stand-in. Its handle is an ordinary pickle, which any process in a copy of that ref can load.
"""

from __future__ import annotations

import inspect
import io
import operator
import sys
from abc import ABCMeta
from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from .pickling import TablePickler
from .rules import is_within

_SPECIAL_METHODS = "__init__", "__call__", "__len__", "__getitem__", "__contains__"
_OWN_PICKLING = {"__reduce__", "__reduce_ex__", "__new__", "__slots__"}
_SCALARS = str, bytes, int, float, bool, type(None)
_CONTAINERS = list, tuple, set, frozenset, dict


class Exporter(TablePickler):
    def __init__(self, root: str) -> None:
        self._file = io.BytesIO()
        super().__init__(self._file)
        self._root = root
        self._is_own: dict[str, bool] = {}
        self._described: dict[int, tuple[Any, Any]] = {}

    def export(self, value: Any) -> bytes:
        self.dump(value)
        return self._file.getvalue()

    def owns(self, module: Any) -> bool:
        """Tell whether the module of this name is the repository's."""
        if not isinstance(module, str):
            return False
        if module not in self._is_own:
            names = getattr(sys.modules.get(module), "__dict__", {})
            places = [names.get("__file__"), *names.get("__path__", ())]
            self._is_own[module] = any(each and is_within(each, self._root) for each in places)
        return self._is_own[module]

    def persistent_id(self, value: Any) -> Any:
        if type(value) in _SCALARS or type(value) in _CONTAINERS:
            return None
        if id(value) not in self._described:
            self._described[id(value)] = value, self._description(value)
        return self._described[id(value)][1]

    def _description(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return ("sealed", b"", "module") if self.owns(value.__name__) else None
        if isinstance(value, type):
            if not self._defines(value):
                return None
            if self._can_stand_in(value):
                return self._class(value)
        elif callable(value) and hasattr(value, "__qualname__") and self._defines(value):
            return "function", *self._function(value, value)
        elif not self._defines(type(value)) or self._can_stand_in(type(value), value):
            return None
        elif callable(value):
            return "function", *self._function(value, value)
        kind = value if isinstance(value, type) else type(value)
        return "sealed", cloudpickle.dumps(value), kind.__name__

    def _defines(self, code: Any) -> bool:
        module = getattr(code, "__module__", None)
        # One that was run from a file, as by runpy, is under no name.
        is_unlisted = isinstance(code, FunctionType | type) and module not in sys.modules
        file = code.__code__.co_filename if isinstance(code, FunctionType) else ""
        return self.owns(module) or is_unlisted or is_within(file, self._root)

    def _can_stand_in(self, kind: type, instance: Any = None) -> bool:
        """Tell whether the state of its instances is all in their `__dict__`."""
        own = {name for each in kind.__mro__ if self._defines(each) for name in vars(each)}
        if type(kind) not in (type, ABCMeta) or own & _OWN_PICKLING:
            return False
        has_own_state = instance is not None and "__getstate__" in own
        return not has_own_state or isinstance(instance.__getstate__(), dict)

    def _function(self, function: Any, handle: Any) -> tuple[Any, ...]:
        name = getattr(function, "__name__", type(function).__name__)
        return cloudpickle.dumps(handle), name, self._signature(function)

    def _signature(self, function: Any) -> inspect.Signature | None:
        try:
            signature = inspect.signature(function)
        except (TypeError, ValueError):
            return None
        with suppress(Exception):  # a name that only type checkers import
            signature = inspect.signature(function, eval_str=True)
        parameters = [
            each.replace(
                annotation=self._annotation(each.annotation),
                default=each.default
                if each.default is each.empty or _is_plain(each.default)
                else ...,
            )
            for each in signature.parameters.values()
        ]
        return inspect.Signature(parameters)

    def _annotation(self, annotation: Any) -> Any:
        is_library_class = isinstance(annotation, type) and not self._defines(annotation)
        return annotation if is_library_class or isinstance(annotation, str) else repr(annotation)

    def _class(self, kind: type) -> tuple[Any, ...]:
        members = {name: (way, what) for name, way, what in self._members(kind)}
        return "class", cloudpickle.dumps(kind), kind.__name__, kind.__bases__, members

    def _members(self, kind: type) -> Iterator[tuple[str, str, Any]]:
        for name, member in vars(kind).items():
            is_special = name.startswith("__") and not name.startswith("__sklearn")
            is_generated = name == "_abc_impl" or "_metadata_requests" in type(member).__module__
            if is_generated or (is_special and name not in _SPECIAL_METHODS):
                continue
            if isinstance(member, FunctionType | staticmethod | classmethod):
                way = "method" if isinstance(member, FunctionType) else "static"
                yield name, way, self._function(getattr(kind, name), _Member(kind, name))
            elif _is_plain(member):
                yield name, "value", member
            else:
                getter = operator.attrgetter(name)
                yield name, "attribute", (cloudpickle.dumps(getter), name, None)

    def exportable(self, error: Exception) -> Exception:
        """Give an error of the repository's own class as one of the nearest other."""
        for kind in type(error).__mro__:
            if issubclass(kind, Exception) and not self._defines(kind):
                with suppress(Exception):
                    if kind is not type(error):
                        return kind(f"{type(error).__name__}: {error}")
                    cloudpickle.loads(cloudpickle.dumps(error))
                    return error
        return RuntimeError(repr(error))


class _Member:
    """Unpickles as a member of a class."""

    def __init__(self, kind: type, name: str) -> None:
        self._place = kind, name

    def __reduce__(self) -> Any:
        return getattr, self._place


def _is_plain(value: Any) -> bool:
    if type(value) in _CONTAINERS:
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return type(value) in _SCALARS

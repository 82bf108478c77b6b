"""Functions and classes that pass each call on to a ref's process.

An object of the repository's own class keeps its attributes here, under a class with the same
bases. So it can be cloned, given parameters and put in a Pipeline as the real one can.
"""

import inspect
import io
import pickle
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from types import MethodType, new_class
from typing import Any

import numpy as np
import pandas as pd

from ...errors import UsageError
from ..inside.pickling import TablePickler
from ..refusals.origins import remember
from .interpreter import Revision

FIND = object()
"""As a function to call, it looks up a module's name."""

_HANDLE = "__fairclean_handle__"
_classes: dict[tuple[str, bytes], type] = {}


def call(revision: Revision, function: Any, arguments: tuple[Any, ...], keywords: Any) -> Any:
    """Call a function in the ref's process, and bring back what it changed in its arguments."""
    __tracebackhide__ = True
    sklearn = sys.modules.get("sklearn")
    torch = sys.modules.get("torch")
    of_torch = torch and bytes(torch.get_rng_state().tolist())
    reply = revision.ask(
        {
            "call": _Sender(revision).pack((function, arguments, keywords)),
            "generators": (random.getstate(), np.random.get_state(), of_torch),
            "options": sklearn.get_config() if sklearn else {},
        }
    )
    if "unsendable" in reply:
        raise cannot_give(revision, f"what cannot be pickled ({reply['unsendable']})")
    random.setstate(reply["generators"][0])
    np.random.set_state(reply["generators"][1])
    result, edited = _Receiver(revision, reply).load()
    if "traceback" in reply:
        if isinstance(result, FileNotFoundError | ImportError):
            result.add_note(
                f"fairclean: The copy of {revision.ref} has no git-ignored file, unless "
                "from_git(include=...) names it. The ref then gets today's."
            )
        raise result from _InTheRef(f"at {revision.ref}\n{reply['traceback']}")
    remember(result, revision.surroundings.snapshot.work_tree, revision.commit)
    given = [*arguments, *keywords.values()]
    originals = {id(returned): given[place] for place, returned in edited.items()}
    for place, returned in edited.items():
        _update(given[place], returned, originals)
    return originals.get(id(result), result)


def cannot_give(revision: Revision, what: str) -> UsageError:
    return UsageError(
        f"from_git gives functions, plain values, transformers and estimators, and not {what}. "
        f"To run any other code as it was, use Project(...).at({revision.ref!r})."
    )


class _InTheRef(Exception):
    """Carries the traceback of an error in the ref's process."""


def _update(original: Any, returned: Any, originals: dict[int, Any]) -> None:
    if hasattr(type(original), _HANDLE) and hasattr(original, "__dict__"):
        # scikit-learn's `clone` requires that an object keeps the very parameters that it got.
        state = {name: originals.get(id(each), each) for name, each in vars(returned).items()}
        vars(original).clear()
        vars(original).update(state)
    elif type(original) is pd.DataFrame:
        original.__init__(returned)
    elif type(original) is np.ndarray and original.flags.writeable:
        with suppress(ValueError):  # it was resized
            original[...] = returned


class Function:
    """A function of the ref."""

    def __init__(
        self, revision: Revision, handle: bytes, name: str, signature: inspect.Signature | None
    ) -> None:
        vars(self).update(_marks(revision, handle, name))
        self._revision = revision
        self.__name__ = self.__qualname__ = name
        self.__signature__ = signature

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return call(self._revision, self, arguments, keywords)

    def __get__(self, instance: Any, kind: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __deepcopy__(self, memo: Any) -> "Function":
        return self

    def __repr__(self) -> str:
        return f"<function {self.__name__} at {self._revision.ref}>"


@dataclass(frozen=True)
class Sealed:
    """An object that cannot be used here, but can be handed back to the ref's code."""

    token: str
    handle: bytes
    kind: str


@dataclass(frozen=True)
class _Attribute:
    """A property or class attribute, which the ref's process reads."""

    getter: Function

    def __get__(self, instance: Any, kind: type | None = None) -> Any:
        return self if instance is None else self.getter(instance)


def _marks(revision: Revision, handle: bytes, name: str) -> dict[str, Any]:
    origin = {"commit": revision.commit, "code_hash": revision.code_hash, "name": name}
    return {
        _HANDLE: (revision.token, handle),
        "__fairclean_origin__": origin,
        "__module__": f"<{revision.commit[:12]}>",  # which nobody can import
    }


def _stand_in_class(
    revision: Revision, handle: bytes, name: str, bases: tuple[type, ...], members: Any
) -> type:
    ways: dict[str, Callable[[Any], Any]] = {
        "value": lambda value: value,
        "method": lambda parts: Function(revision, *parts),
        "static": lambda parts: staticmethod(Function(revision, *parts)),
        "attribute": lambda parts: _Attribute(Function(revision, *parts)),
    }
    if (key := (revision.token, handle)) not in _classes:
        namespace = {member: ways[way](what) for member, (way, what) in members.items()}
        namespace |= _marks(revision, handle, name)
        _classes[key] = new_class(name, bases, exec_body=lambda body: body.update(namespace))
    return _classes[key]


class _Sender(TablePickler):
    def __init__(self, revision: Revision) -> None:
        self._file = io.BytesIO()
        super().__init__(self._file)
        self._token = revision.token

    def pack(self, value: Any) -> bytes:
        self.dump(value)
        return self._file.getvalue()

    def persistent_id(self, value: Any) -> Any:
        if value is FIND:
            return "find"
        if isinstance(value, Sealed) and value.token == self._token:
            return value.handle
        if isinstance(value, Function | type):
            token, handle = vars(value).get(_HANDLE, (None, None))
            return handle if token == self._token else None
        return None


class _Receiver(pickle.Unpickler):
    def __init__(self, revision: Revision, reply: dict[str, Any]) -> None:
        super().__init__(io.BytesIO(reply["outcome"]))
        self._revision = revision
        self._modules = set(reply["modules"])

    def find_class(self, module: str, name: str) -> Any:
        if module in self._modules:  # importing it here would give today's
            raise cannot_give(self._revision, f"{module}.{name}")
        return super().find_class(module, name)

    def persistent_load(self, description: Any) -> Any:
        kind, *parts = description
        if kind == "function":
            return Function(self._revision, *parts)
        if kind == "class":
            return _stand_in_class(self._revision, *parts)
        if not parts[0]:
            raise cannot_give(self._revision, f"a {parts[1]}")
        return Sealed(self._revision.token, *parts)

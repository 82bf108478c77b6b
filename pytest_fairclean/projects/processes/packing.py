"""Pickling a project's function: the tests' code by value, and the repository's by name."""

import sys
from collections.abc import Callable, Iterator
from operator import attrgetter
from types import FunctionType
from typing import Any

import cloudpickle

from ...errors import UsageError
from ...holdings import items_in, variables_of
from ..authors import Authors


def pack(function: Callable[..., Any], argument: str, authors: Authors) -> bytes:
    """Pickle the function that was given for `argument`."""
    code = [each for _, each in sent_with(function, argument, authors) if _is_code(each)]
    names = {each.__module__ for each in code} - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names & sys.modules.keys()]
    modules = list(filter(authors.include, modules))
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(function)
    except Exception as error:
        raise UsageError(
            f"{argument}= cannot be sent to another process ({error}). Make what it needs "
            "inside the function."
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def sent_with(
    value: Any, name: str, authors: Authors, is_whole: Callable[[Any], bool] = lambda _: False
) -> Iterator[tuple[str, Any]]:
    """Yield a value and all that is pickled with it, each by its variable's name.

    The parts of a value that `is_whole` are left out.
    """
    pending = [(name, value)]
    seen = set()
    while pending:
        name, value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        yield name, value
        if is_whole(value):
            continue
        if not travels_by_value(value, authors):
            pending += [(name, each) for each in items_in(value)]
        elif isinstance(value, FunctionType):
            pending += variables_of(value)
        else:
            pending += _members_of(value)


def travels_by_value(value: Any, authors: Authors) -> bool:
    """Tell whether it is a function or class that the receiver will not import."""
    if not _is_code(value):
        return False
    module = sys.modules.get(value.__module__)
    if module is None or authors.include(module):
        return True
    try:
        return attrgetter(value.__qualname__)(module) is not value
    except AttributeError:  # a lambda, or one that a function has made
        return True


def _is_code(value: Any) -> bool:
    return isinstance(value, FunctionType | type)


def _members_of(kind: type) -> list[tuple[str, Any]]:
    members = {name: getattr(each, "__func__", each) for name, each in vars(kind).items()}
    own = [
        (name, each)
        for name, each in members.items()
        if _is_code(each) or not (name.startswith(("__", "_abc_")) or hasattr(each, "__get__"))
    ]
    return own + [(each.__name__, each) for each in kind.__bases__]

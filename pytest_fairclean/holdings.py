"""What an object holds directly. Those who walk further choose where to stop."""

import dis
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any


def items_in(value: Any) -> list[Any]:
    """List the contents of a built-in collection, a partial or a bound method, in a fixed order."""
    if isinstance(value, dict):
        return [part for item in value.items() for part in item]
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, partial):
        return [value.func, *value.args, *items_in(value.keywords)]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    return []


def variables_of(function: FunctionType) -> list[tuple[str, Any]]:
    """List the globals, enclosed variables and defaults that a function reads, by name."""
    code = function.__code__
    names = operands_in(code, "LOAD_GLOBAL", "LOAD_NAME")
    found = [(name, function.__globals__[name]) for name in names if name in function.__globals__]
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            found.append((name, cell.cell_contents))
    positional = code.co_varnames[: code.co_argcount]
    found += zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False)
    return [*found, *(function.__kwdefaults__ or {}).items()]


def operands_in(code: CodeType, *operations: str) -> list[str]:
    """List the names on which code, or any that it defines, performs these operations."""
    steps = (step for part in codes_in(code) for step in dis.get_instructions(part))
    return list(dict.fromkeys(step.argval for step in steps if step.opname in operations))


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """Yield code, and that of the functions and classes inside it."""
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from codes_in(each)

"""A project's `train` and `predict`, each a command or a function."""

import dis
import inspect
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from ..errors import UsageError
from .inside.rules import Rules

Given = str | Sequence[str | os.PathLike[str]] | Callable[..., Any]
Step = str | Callable[..., Any]
"""A line for the shell, or a function."""

_PLAIN = str, bytes, int, float, type(None), PurePath


def step_of(given: Given, argument: str) -> Step:
    """Check the value of `train=` or `predict=`."""
    if callable(given):
        count = 1 if argument == "predict" else 0
        try:
            with suppress(ValueError):  # compiled code may have no signature
                inspect.signature(given).bind(*range(count))
        except TypeError:
            wanted = "the test rows" if count else "no arguments, and reads the file in data="
            raise UsageError(f"A function for {argument}= takes {wanted}.") from None
        return given
    if isinstance(given, list | tuple):
        given = shlex.join(map(str, given))
    if not isinstance(given, str) or not given.strip():
        raise UsageError(f"{argument}= takes a command or a function, not {given!r}.")
    if argument == "predict" and not ("{rows}" in given and "{scores}" in given):
        raise UsageError(
            "A command for predict= must name the file that it reads and the one that it writes, "
            'as in predict="python predict.py {rows} {scores}".'
        )
    return given


def calling_modules() -> frozenset[str]:
    """Name the modules whose code led to this call. Those of the team are its tests."""
    frame: Any = sys._getframe()
    names = set()
    while frame:
        names.add(frame.f_globals.get("__name__", ""))
        frame = frame.f_back
    return frozenset(names)


def is_test_module(module: ModuleType) -> bool:
    """Tell whether pytest has rewritten its assertions, as it does in tests and conftest.py."""
    return "@pytest_ar" in vars(module)


class Packer:
    """Pickles a function: the tests' code by value, and the repository's by name, for the copy."""

    def __init__(self, rules: Rules, test_modules: frozenset[str]) -> None:
        self._rules = rules
        self._test_modules = test_modules

    def pack(self, function: Callable[..., Any], argument: str) -> bytes:
        modules = [each for each in self._modules_of(function) if self._is_test(each)]
        if self._rules.is_ref:
            for name, value in self._held_by(function, argument, set()):
                self._refuse_todays(name, value, argument)
        known = cloudpickle.list_registry_pickle_by_value()
        modules = [each for each in dict.fromkeys(modules) if each.__name__ not in known]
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

    def _modules_of(self, function: Any) -> Iterator[ModuleType]:
        for _, value in self._held_by(function, "", set()):
            if isinstance(value, FunctionType | type) and value.__module__ in sys.modules:
                yield sys.modules[value.__module__]

    def _is_test(self, module: ModuleType) -> bool:
        return module.__name__ in self._test_modules or is_test_module(module)

    def _travels_by_value(self, function: FunctionType) -> bool:
        module = sys.modules.get(function.__module__)
        if module is None or self._is_test(module):
            return True
        try:
            return attrgetter(function.__qualname__)(module) is not function
        except AttributeError:  # a lambda, or one that a function has made
            return True

    def _held_by(self, value: Any, name: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
        """Yield a value and all that would be pickled with it, each by its variable's name."""
        yield name, value
        if id(value) in seen:
            return
        seen.add(id(value))
        parts: list[tuple[str, Any]] = []
        if isinstance(value, partial):
            parts = [(name, each) for each in (value.func, *value.args, *value.keywords.values())]
        elif isinstance(value, dict):
            parts = [(name, each) for each in value.values()]
        elif isinstance(value, list | tuple | set | frozenset):
            parts = [(name, each) for each in value]
        elif isinstance(value, FunctionType) and self._travels_by_value(value):
            parts = _variables_of(value)
        for its_name, part in parts:
            yield from self._held_by(part, its_name, seen)

    def _refuse_todays(self, name: str, value: Any, argument: str) -> None:
        """Refuse what this process may have made from today's files, such as a loaded model."""
        if self._may_be_todays(name, value):
            raise UsageError(
                f"{argument}= would take {name!r} from this process to the ref, which would then "
                f"run with today's. Write {argument} as a function that imports or loads it inside."
            )

    def _may_be_todays(self, name: str, value: Any) -> bool:
        if isinstance(value, FunctionType):
            module = sys.modules.get(value.__module__)
            return self._travels_by_value(value) and self._is_repositorys(module)
        if isinstance(value, ModuleType | type | partial) or hasattr(value, "__qualname__"):
            return inspect.ismethod(value)
        if not isinstance(value, (*_PLAIN, dict, list, tuple, set, frozenset)):
            return True
        return any(
            getattr(module, "__dict__", {}).get(name, module) is value
            and self._is_repositorys(module)
            for module in list(sys.modules.values())
        )

    def _is_repositorys(self, module: ModuleType | None) -> bool:
        """Tell whether a module is the project's own code, wherever it is installed."""
        if module is None or self._is_test(module):
            return False
        file = getattr(module, "__file__", None) or ""
        is_namesake = module.__name__.partition(".")[0] in self._rules.modules
        return is_namesake or self._rules.name_in_work_tree(file) is not None


def _variables_of(function: FunctionType) -> list[tuple[str, Any]]:
    """List the globals, enclosed variables and defaults that a function reads."""
    names = _names_in(function.__code__) & function.__globals__.keys()
    found = [(name, function.__globals__[name]) for name in sorted(names)]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            found.append((name, cell.cell_contents))
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    return found + [(each.name, each.default) for each in parameters]


def _names_in(code: CodeType) -> set[str]:
    names = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    inner = [_names_in(each) for each in code.co_consts if isinstance(each, CodeType)]
    return names.union(*inner)

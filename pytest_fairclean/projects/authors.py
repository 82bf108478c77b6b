"""The tests that describe a project. What they write out holds for every ref."""

import ast
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

from ..authorship import OUR_PACKAGE, is_teams
from ..holdings import codes_in, items_in


@dataclass(frozen=True, eq=False)
class Authors:
    modules: frozenset[str] = frozenset()
    """Those whose code led to the call of `Project` or `at`."""
    constants: tuple[Any, ...] = ()
    """The very objects that the literals in that code stand for."""
    are_declarations: bool = False
    """Whether the arguments come from a TOML file, which can compute nothing."""

    def with_callers(self) -> "Authors":
        """Add the team's code that is running."""
        frames = []
        frame: Any = sys._getframe()
        while frame:
            frames.append((frame.f_globals.get("__name__", ""), frame.f_code))
            frame = frame.f_back
        callers = [(name, code) for name, code in frames if not name.startswith(f"{__package__}.")]
        teams = [
            (name, code)
            for name, code in callers
            if name not in sys.modules or is_teams(sys.modules[name])
        ]
        literals = [each for _, code in teams for part in codes_in(code) for each in part.co_consts]
        return Authors(
            self.modules | {name for name, _ in callers},
            (*self.constants, *literals, *(item for each in literals for item in items_in(each))),
            callers[0][0].partition(".")[0] == OUR_PACKAGE,
        )

    def include(self, module: ModuleType) -> bool:
        """Tell whether a module is a test. pytest marks those whose assertions it rewrites."""
        names = getattr(module, "__dict__", {})
        return names.get("__name__") in self.modules or "@pytest_ar" in names

    def wrote(self, value: Any) -> bool:
        """Tell whether a value stands in their code as a literal."""
        if self.are_declarations or any(value is each for each in self.constants):
            return True
        modules = [each for each in list(sys.modules.values()) if self._may_define(each)]
        return any(
            type(each) is type(value) and repr(each) == repr(value)
            for module in modules
            for each in _definitions_in(module)
        )

    def _may_define(self, module: ModuleType) -> bool:
        """Leave out pytest, its plugins and the tests that have no part in this call."""
        name = getattr(module, "__dict__", {}).get("__name__", "")
        is_shared = name.rpartition(".")[2] == "conftest"
        return (name in self.modules or is_shared) and is_teams(module)


@cache
def _definitions_in(module: ModuleType) -> list[Any]:
    """List the literals that a module assigns, returns or takes as parameters."""
    try:
        tree = ast.parse(inspect.getsource(module))
    except (OSError, TypeError, SyntaxError):  # a notebook has no file
        return []
    found: list[ast.AST | None] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.Return):
            found.append(node.value)
        elif isinstance(node, ast.FunctionDef):
            found += [*node.args.defaults, *node.args.kw_defaults]
            found += [part for each in node.decorator_list for part in ast.walk(each)]
    return [value for node in found if node for value in _literals_in(node)]


def _literals_in(node: Any) -> Iterator[Any]:
    with suppress(ValueError, TypeError):
        yield ast.literal_eval(node)
    parts: list[Any] = []
    match node:
        case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
            pass
        case ast.Call(ast.Name("dict"), _, keywords):
            parts = [each.value for each in keywords]
    for part in parts:
        yield from _literals_in(part)

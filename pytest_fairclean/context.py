"""What surrounds a call: default settings, and who is told of its results.

The plugin sets a context around each test. In a notebook the default one applies.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .settings import Settings

if TYPE_CHECKING:
    from .report.records.checks import AcceptedRisk, Check


def _ignore(*_: Any) -> None:
    pass


@dataclass(frozen=True)
class Context:
    settings: Settings = field(default_factory=Settings)
    on_result: Callable[[Any], None] = _ignore
    on_check: Callable[[Check], None] = _ignore
    terminal: Any = None
    """Where progress bars are drawn. None is standard error."""
    explain: bool = False
    """Whether a failing assertion makes the extra fits that explain it."""
    accepted_risks: Sequence[AcceptedRisk] = ()
    before_comparing: Callable[[Any, Any], None] = _ignore
    """Gets the parsed data and the two systems' specs before any fit, and may refuse them."""


_stack = [Context()]


def current() -> Context:
    return _stack[-1]


@contextmanager
def using(context: Context) -> Iterator[None]:
    _stack.append(context)
    try:
        yield
    finally:
        _stack.pop()

"""Calls that have been checked and not yet made, and the place in the file that an error names."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..errors import FaircleanError, UsageError


class Mistake(UsageError):
    """Something is wrong in a file, at the keys in `place`."""

    def __init__(self, problem: str, place: tuple[str, ...]) -> None:
        super().__init__(problem, place)
        self.problem = problem
        self.place = place

    def __str__(self) -> str:
        return f"{' > '.join(self.place)}: {self.problem}"


@contextmanager
def under(key: str) -> Iterator[None]:
    """Put a key in front of the place that an error names."""
    try:
        yield
    except Mistake as error:
        raise Mistake(error.problem, (key, *error.place)) from None
    except FaircleanError as error:
        raise Mistake(str(error), (key,)) from None


@dataclass(frozen=True, eq=False)
class Call:
    """A function and its arguments, among which may be further calls."""

    function: Callable[..., Any]
    args: list[Any] = field(default_factory=list)
    kwargs: dict[str, Any] = field(default_factory=dict)

    def on(self, first: Any) -> "Call":
        """Put an argument in front, such as the object of a method."""
        return Call(self.function, [first, *self.args], self.kwargs)


@dataclass(frozen=True, eq=False)
class Imported:
    """An object of the team's, which is passed on as it is."""

    value: Any


def is_plain(value: Any) -> bool:
    """Tell whether a value holds neither a call nor an object of the team's."""
    if isinstance(value, list | dict):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Call | Imported)


def made(value: Any, known: dict[Call, Any]) -> Any:
    """Make the calls in a value, the inner ones first. Those in `known` are not made again."""
    __tracebackhide__ = True
    match value:
        case Call():
            if value not in known:
                known[value] = value.function(*made(value.args, known), **made(value.kwargs, known))
            return known[value]
        case Imported():
            return value.value
        case list():
            return [made(each, known) for each in value]
        case dict():
            return {key: made(each, known) for key, each in value.items()}
    return value

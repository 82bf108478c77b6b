"""The kinds of table that a team's estimator is offered."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ...data.sources.handing import libraries_for
from ...errors import FaircleanError

T = TypeVar("T")


def libraries_for_estimators(source_library: str) -> list[str]:
    """List the source's kind of table and then pandas, but none that is only a query."""
    return [each for each in libraries_for(source_library) if each in ("polars", "pandas")]


def first_that_works(libraries: Iterable[str], attempt: Callable[[str], T]) -> T:
    """Try each kind of table until the team's code takes one. If none, raise the first error."""
    errors: dict[str, Exception] = {}
    for library in libraries:
        try:
            return attempt(library)
        except FaircleanError:
            raise
        except Exception as error:
            errors[library] = error
    (_, first), *others = errors.items()
    for library, other in others:
        first.add_note(f"fairclean: given {library}, it raised {other!r}.")
    raise first

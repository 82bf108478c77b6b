"""One family of errors for misuse and unusable data. A failed verdict is not one of them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class FaircleanError(Exception):
    """A check could not be made."""


class UsageError(FaircleanError):
    """An argument, marker or setting is wrong."""


class DataError(FaircleanError):
    """The data cannot be used as it is."""


class CleaningError(FaircleanError):
    """A cleaning breaks a rule that a sound verdict depends on."""


class WorkerError(FaircleanError):
    """A worker process died."""


class CheckFailed(AssertionError):
    """A check was made, and its verdict fails the assertion."""


def listing(values: Iterable[object], limit: int = 10) -> str:
    shown = [repr(value) for value in values]
    more = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more


def unknown(kind: str, name: object, valid: Iterable[object]) -> UsageError:
    """The error for a misspelt name, with the nearest valid one."""
    from difflib import get_close_matches  # Only errors need it, and pytest starts sooner without.

    choices = {str(choice).casefold(): choice for choice in valid}
    close = get_close_matches(str(name).casefold(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {choices[close[0]]!r}?" if close else ""
    return UsageError(
        f"Unknown {kind} {name!r}.{hint} Choose from {listing(choices.values(), 20)}."
    )


@contextmanager
def hint_on_error(hint: str | None, *, first: bool = False) -> Iterator[None]:
    """Let an error in a team's own code through, with a line on what that code was given.

    With `first`, the line goes before any others, as it names the likeliest cause.
    """
    try:
        yield
    except Exception as error:
        if hint and not isinstance(error, FaircleanError):
            error.add_note(f"fairclean: {hint}")
            if first:
                error.__notes__.insert(0, error.__notes__.pop())
        raise

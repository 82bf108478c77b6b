"""A check as a failure message."""

from types import ModuleType

from . import audit, comparison, schema, sweep
from .record import Record
from .words import columns, labelled, printable

_WORDING = {"comparison": comparison, "audit": audit, "schema": schema, "sweep": sweep}


def wording(check: Record) -> ModuleType:
    """The module with `headline`, `tables` and `details` for this kind of check."""
    return _WORDING[check["kind"]]


def headline(check: Record) -> str:
    return printable(wording(check).headline(check))


def message(check: Record) -> str:
    words = wording(check)
    blocks = [[headline(check)], *map(columns, words.tables(check)), labelled(words.details(check))]
    return "\n\n".join("\n".join(block) for block in blocks if block)

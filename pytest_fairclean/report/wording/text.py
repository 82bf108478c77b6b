"""Word a check as a failure message."""

from types import ModuleType

from ..records.checks import Check
from ..records.conversion import normalized
from . import audit, comparison, passes, schema, subgroups, sweep, trend
from .words import page, printable

_WORDING = {
    "assessment": comparison,
    "comparison": comparison,
    "audit": audit,
    "schema": schema,
    "subgroups": subgroups,
    "sweep": sweep,
    "trend": trend,
}


def wording(check: Check) -> ModuleType:
    """Return the module with `headline`, `tables` and `details` for this kind of check."""
    return _WORDING[check.kind]


def headline(check: Check) -> str:
    check = normalized(check)
    return printable(wording(check).headline(check))


def caveats(check: Check) -> list[str]:
    """List what a pass says beside its headline, for where no message is printed."""
    return [f"{label}: {text}" for label, text in passes.summary(normalized(check))]


def message(check: Check) -> str:
    check = normalized(check)
    words = wording(check)
    return page(words.headline(check), words.tables(check), words.details(check))

"""Word a check of a cleaning's output against a schema."""

from ..records.checks import SchemaCheck
from .audit import violation_table
from .words import Detail, Table, counted


def headline(check: SchemaCheck) -> str:
    splits = counted(check.splits, "split")
    output = f"The output of {check.subject}"
    if check.passed:
        return f"{output} meets the schema in all {splits}."
    return f"{output} breaks the schema in {check.failing_splits} of {splits}."


def tables(check: SchemaCheck) -> list[Table]:
    return [violation_table(check.violations)] if check.violations else []


def details(check: SchemaCheck) -> list[Detail]:
    entries = [("note", note) for note in [*check.warnings, *check.notes]]
    if (seed := check.settings.get("seed")) is not None:
        entries.append(("method", f"repeat with --fairclean-seed={seed}"))
    return entries

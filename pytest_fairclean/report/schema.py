"""The words for a check of a cleaning's output against a schema."""

from .audit import violation_table
from .record import Record
from .words import counted


def headline(check: Record) -> str:
    splits = counted(check["splits"], "split")
    output = f"The output of {check['subject']}"
    if check["passed"]:
        return f"{output} meets the schema in all {splits}."
    return f"{output} breaks the schema in {check['failing_splits']} of {splits}."


def tables(check: Record) -> list[list[list[str]]]:
    return [violation_table(check["violations"])] if check["violations"] else []


def details(check: Record) -> list[tuple[str, str]]:
    return [("method", f"repeat with --fairclean-seed={check['settings']['seed']}")]

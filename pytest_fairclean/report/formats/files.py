"""Write a report whole or not at all, and never over a file that is not a report."""

import os
import re
import shutil
import uuid
from pathlib import Path

from ...errors import UsageError
from ..records.run import Run
from . import json_report

# How a report of each format has opened, in this release or an earlier one.
_OPENINGS = {
    ".json": re.compile(rb'\{\s*"version":\s*1,\s*"status":\s*"[a-z ]+",\s*"created":'),
    ".md": re.compile(rb"<!-- pytest-fairclean -->|## Fairness of data cleaning: "),
    ".html": re.compile(
        rb'<!DOCTYPE html>.*("generator" content="pytest-fairclean"'
        rb"| Fairness of data cleaning</title>)",
        re.DOTALL,
    ),
}
_OPENING_BYTES = 1000


def require_report_path(path: Path) -> None:
    """Refuse a path of unknown format, or one that holds anything but a report or an empty file."""
    opening = _OPENINGS.get(path.suffix.lower())
    if opening is None:
        raise UsageError(
            f"cannot tell the format of the report {path}. End its name in .json, .md or .html."
        )
    try:
        if not path.exists():
            return
        if path.is_file():
            with path.open("r+b") as file:  # which also refuses a write-protected file
                start = file.read(_OPENING_BYTES)
            if not start or opening.match(start):
                return
    except OSError as error:
        raise _unwritable(path, error) from None
    raise _unwritable(
        path, "it exists, and is not a fairclean report. Choose another name, or delete it."
    )


def write_report(path: Path, run: Run) -> None:
    """Write the run in the format that the path's suffix names, making any missing folders."""
    require_report_path(path)
    content = _render(path.suffix.lower(), run).encode()
    target = path.resolve()  # so that a symbolic link stays one
    draft = target.with_name(f".fairclean-{uuid.uuid4().hex}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, why: object) -> UsageError:
    return UsageError(f"cannot write the report {path}: {why}")


def _render(suffix: str, run: Run) -> str:
    if suffix == ".json":
        return json_report.render(run)
    if suffix == ".md":
        from . import markdown

        return markdown.render(run)
    from . import html

    return html.render(run)

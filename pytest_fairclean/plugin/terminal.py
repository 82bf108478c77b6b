"""The progress bar's way past output capture, and the summary of a run."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import pytest

from ..report.records.run import Run, cautions
from ..report.wording.text import caveats
from ..report.wording.words import printable

_COLOURS = {"passed": "green", "failed": "red", "error": "red"}


class Terminal:
    """A file for progress bars."""

    encoding = "utf-8"

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def _uncaptured(self) -> Any:
        capture = self._config.pluginmanager.getplugin("capturemanager")
        return capture.global_and_fixture_disabled() if capture else contextlib.nullcontext()

    def isatty(self) -> bool:
        reporter = self._config.pluginmanager.getplugin("terminalreporter")
        is_worker = hasattr(self._config, "workerinput")
        return bool(reporter and not is_worker and reporter.isatty)

    def write(self, text: str) -> None:
        with self._uncaptured():
            sys.stderr.write(text)
            sys.stderr.flush()

    def flush(self) -> None:
        pass


def write_summary(reporter: Any, run: Run) -> None:
    """List each test's verdicts at the end of pytest's output."""
    reporter.section("fairclean")
    entries = sorted([*run.checks, *run.unchecked], key=lambda entry: entry.test)
    width = max((len(entry.label) for entry in entries), default=0)
    test = None
    said = set()
    for entry in entries:
        if entry.test != test:
            reporter.line(printable(test := entry.test))
        colour = _COLOURS.get(entry.standing, "yellow")
        reporter.write(f"  {entry.label:<{width}}  ", **{colour: True})
        reporter.line(printable(entry.headline))
        if entry.check is None or entry.outcome != "passed":
            continue
        # A pass prints no message, so its caveats stand here, with each note said once.
        notes = [note for note in [*caveats(entry.check), *entry.check.notes] if note not in said]
        for note in [*entry.check.warnings, *notes]:
            said.add(note)
            reporter.line(f"  {'':<{width}}  {printable(note)}")
    for caution in cautions(run):
        reporter.line(printable(caution), yellow=True)

"""The progress bar's way past output capture, and the summary of a run."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import pytest

from ..report import run as runs
from ..report.record import Record
from ..report.words import printable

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


def write_summary(reporter: Any, run: Record) -> None:
    reporter.section("fairclean")
    entries = sorted([*run["checks"], *run["unchecked"]], key=lambda entry: entry["test"])
    width, test = max(len(runs.label(entry)) for entry in entries), None
    said = set()
    for entry in entries:
        if entry["test"] != test:
            reporter.line(printable(test := entry["test"]))
        colour = _COLOURS.get(entry["outcome"], "yellow")
        reporter.write(f"  {runs.label(entry):<{width}}  ", **{colour: True})
        reporter.line(printable(entry["headline"]))
        # A pass prints no message, so its caveats stand here, with each note said once.
        notes = [note for note in entry.get("notes", []) if note not in said]
        for note in [*entry.get("warnings", []), *notes] if entry["outcome"] == "passed" else []:
            said.add(note)
            reporter.line(f"  {'':<{width}}  {printable(note)}")
    if run["cut_short"]:
        reporter.line(runs.cautions(run)[0], yellow=True)

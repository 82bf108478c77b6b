"""The progress bar's way past output capture, and the summary of a run."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from typing import Any

import pytest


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


def write_summary(reporter: Any, checks: Sequence[dict[str, Any]]) -> None:
    from ..report.words import printable

    reporter.section("fairclean")
    width, test = max(len(check["verdict"]) for check in checks), None
    for check in checks:
        if check["test"] != test:
            reporter.line(printable(test := check["test"]))
        colour = {True: "green", False: "red", None: "yellow"}[check["passed"]]
        reporter.write(f"  {check['verdict']:<{width}}  ", **{colour: True})
        reporter.line(check["headline"])
        for note in check.get("warnings", []) if check["passed"] else []:
            reporter.line(f"  {'':<{width}}  {printable(note)}")

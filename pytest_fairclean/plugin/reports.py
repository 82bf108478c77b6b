"""Write the report files, GitHub's step summary and the terminal's summary."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from ..errors import UsageError
from ..report.environment import commit_at, new_run
from ..report.formats.files import require_report_path, write_report
from ..report.records.run import DEFAULT_TITLE, Coverage, Run
from . import terminal
from .collector import Collector
from .coverage import LEFT_OUT

STEP_SUMMARY_BYTES = 1024 * 1024


class Reports:
    """The hooks that write reports. Under xdist, only the controller has them."""

    def __init__(self, config: pytest.Config, collector: Collector) -> None:
        self._config = config
        self._collector = collector
        self._paths = [
            config.invocation_params.dir / os.path.expanduser(os.path.expandvars(path))
            for path in dict.fromkeys(config.getoption("fairclean_report"))
        ]
        self._step_summary = None
        if config.getini("fairclean_step_summary"):
            self._step_summary = os.environ.get("GITHUB_STEP_SUMMARY")
        self._git = None
        if self._paths or self._step_summary:  # before any test can change a file
            self._git = commit_at(config.rootpath, self._paths)
        self._run: Run | None = None
        self._lines: list[str] = []

    def _new_run(self) -> Run:
        return replace(
            new_run(self._git),
            title=self._config.getini("fairclean_title") or DEFAULT_TITLE,
            signers=self._config.getini("fairclean_signers"),
            coverage=Coverage(**self._config.stash[LEFT_OUT].fields()),
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        """Prove that each path can be written, and leave no old pass behind a killed run."""
        try:
            for path in self._paths:
                require_report_path(path)
            for path in self._paths:
                cut_short = "pytest was killed, or is still running"
                write_report(path, replace(self._new_run(), cut_short=cut_short))
        except UsageError as error:
            raise pytest.UsageError(f"fairclean: {error}") from None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        run = self._collector.completed(self._new_run(), session)
        if not (self._paths or run.entries or run.unused_risks):
            return
        self._run = run
        for path in self._paths:
            try:
                write_report(path, run)
                self._lines.append(f"fairclean: wrote {path}")
            except UsageError as error:
                self._lines.append(f"fairclean: {error}")
                session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR
        if self._step_summary and (problem := _append(Path(self._step_summary), run)):
            self._lines.append(f"fairclean: GitHub's step summary was not written: {problem}")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._run and (self._run.entries or self._run.unused_risks):
            terminal.write_summary(terminalreporter, self._run)
        for line in self._lines:
            terminalreporter.line(line)


def _append(path: Path, run: Run) -> str | None:
    """Add the run to the step summary, and return what went wrong, if anything."""
    from ..report.formats import markdown

    try:
        with path.open("ab") as file:
            # GitHub rejects a step's whole summary, other tools' parts too, if it is too large.
            if not (text := markdown.render(run, STEP_SUMMARY_BYTES - file.tell() - 2)):
                return "it is full"
            file.write(f"\n\n{text}".encode())
    except OSError as error:
        return str(error)
    return None

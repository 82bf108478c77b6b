"""Collect a TOML file's checks as tests."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from ..config.calls import Call, Mistake, under
from ..config.checks import RISK, Check, read_checks
from ..config.text import assignment
from ..context import current, using
from ..errors import CheckFailed
from ..report.records.checks import AcceptedRisk
from . import markers
from .hooks import users_frames


class ChecksFile(pytest.File):
    """A file of checks. One mistake in it stops the run, as a test file's syntax error does."""

    datasets: dict[Call, Any]

    def collect(self) -> Iterator[pytest.Item]:
        self.datasets = {}
        try:
            items = [self._item(check) for check in read_checks(self.path)]
        except Mistake as mistake:
            raise self.CollectError(str(mistake)) from None
        yield from items

    def teardown(self) -> None:
        self.datasets.clear()

    def _item(self, check: Check) -> pytest.Item:
        item = CheckItem.from_parent(self, name=check.name, check=check, datasets=self.datasets)
        item.add_marker("fairclean")
        for risk in check.accepted_risks:
            keywords = dict(risk)
            metric = keywords.pop("metric", [])
            metrics = metric if isinstance(metric, list) else [metric]
            item.add_marker(pytest.mark.accepted_risk.with_args(*metrics, **keywords))
        with under(self.path.name), under(f"check {check.name!r}"), under(RISK):
            markers.risks_for(item)
        return item

    def _traceback_filter(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
        return users_frames(excinfo) or excinfo.traceback


class CheckItem(pytest.Item):
    """One check, which the hooks treat as any other test."""

    def __init__(self, *, check: Check, datasets: dict[Call, Any], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._check = check
        self._datasets = datasets

    def runtest(self) -> None:
        outer = current()
        offers: list[AcceptedRisk] = []

        def on_check(record: Any) -> None:
            offers.extend(record.offered_risks)
            outer.on_check(record)

        try:
            with using(replace(outer, on_check=on_check)):
                self._check.run(self._datasets)
        except CheckFailed as failure:
            raise CheckFailed(str(failure) + _as_toml(offers)) from None

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _traceback_filter(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
        return users_frames(excinfo) or excinfo.traceback


def _as_toml(risks: list[AcceptedRisk]) -> str:
    """Write the markers that a failure offers as tables, ready to paste."""
    lines = ["\n\nIn TOML, put the marker below the check's last key, like this:"] if risks else []
    for risk in dict.fromkeys(risks):
        given = {key: value for key, value in vars(risk).items() if value is not None}
        lines += ["", f"[[check.{RISK}]]", *(assignment(*each) for each in given.items())]
    return "\n".join(lines)

"""Gather the tests' reports into the record of the run. Under xdist, the controller does this."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pytest

from ..report.records.checks import AcceptedRisk
from ..report.records.conversion import Record, check_from_plain
from ..report.records.run import Entry, Run, UnusedRisk
from ..report.wording.words import counted

_UNEXPLAINED = "The test failed outside its own checks. pytest's output says why."


class Collector:
    """Listens to pytest's reports, on which `Recorder` has put each test's events."""

    def __init__(self, uncollected: int) -> None:
        self._reports: defaultdict[str, list[pytest.TestReport]] = defaultdict(list)
        self._reruns: Counter[str] = Counter()
        self._to_rerun: set[str] = set()
        self._made: dict[str, Record] = {}
        self._asserted: set[str] = set()
        self._finished = 0
        self._uncollected = uncollected

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._uncollected += report.failed

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if nodeid in self._to_rerun:  # Only the last attempt counts.
            self._to_rerun.remove(nodeid)
            self._reports.pop(nodeid, None)
            self._reruns[nodeid] += 1

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if str(report.outcome) == "rerun":
            self._to_rerun.add(report.nodeid)
        self._finished += report.when == "teardown" and report.nodeid not in self._to_rerun
        if events := _events(report):
            self._made |= events["made"]
            self._asserted.update(events["asserted"])
        if events or report.failed:
            self._reports[report.nodeid].append(report)

    def completed(self, run: Run, session: pytest.Session) -> Run:
        """Fill in a run's entries."""
        checks = []
        unchecked = []
        other_failures = 0
        is_used: dict[UnusedRisk, bool] = {}
        for test, reports in sorted(self._reports.items()):
            if not any(map(_events, reports)):
                other_failures += 1
                continue
            own = [each for report in reports for each in _checks(report, self._reruns[test])]
            checks += own
            unchecked += _mishaps(test, reports, own)
            used = [risk for each in own if each.check for risk in each.check.accepted_risks]
            for report in reports:
                for data in _events(report).get("risks", []):
                    marker = UnusedRisk(**data)
                    is_used[marker] = is_used.get(marker) or _is_among(marker, used)
        for key in sorted(self._made.keys() - self._asserted):
            unchecked.append(Entry(outcome="not asserted", **self._made[key]))
        return replace(
            run,
            cut_short=self._cut_short(session),
            other_failures=other_failures,
            checks=checks,
            unchecked=unchecked,
            unused_risks=[marker for marker, used in is_used.items() if not used],
        )

    def _cut_short(self, session: pytest.Session) -> str | None:
        if self._uncollected:
            return "some tests could not be collected"
        if (left := session.testscollected - self._finished) > 0:
            return f"{left:,} of {counted(session.testscollected, 'test')} did not finish"
        codes = pytest.ExitCode
        if session.exitstatus in (codes.INTERRUPTED, codes.INTERNAL_ERROR, codes.USAGE_ERROR):
            return f"pytest stopped with exit status {int(session.exitstatus)}"
        return None


def _events(report: pytest.TestReport) -> Any:
    return getattr(report, "fairclean", {})


def _is_among(marker: UnusedRisk, risks: Sequence[AcceptedRisk]) -> bool:
    return any(vars(risk).items() <= vars(marker).items() for risk in risks)


def _checks(report: pytest.TestReport, reruns: int) -> list[Entry]:
    entries = []
    for each in _events(report).get("checks", []):
        check = check_from_plain(each["check"])
        entry = Entry(
            test=report.nodeid,
            outcome="passed",
            headline=each["headline"],
            check=check,
            reruns=reruns,
        )
        if check.passed:
            entries.append(entry)
        elif report.skipped and hasattr(report, "wasxfail"):
            entries.append(replace(entry, outcome="xfailed", xfail_reason=report.wasxfail))
        else:
            outcome = "caught" if report.passed or report.skipped else "failed"
            entries.append(replace(entry, outcome=outcome))
    return entries


def _mishaps(test: str, reports: Sequence[pytest.TestReport], checks: list[Entry]) -> list[Entry]:
    """List errors and skips. An xfail marker excuses a failed check, but not the lack of one."""
    found = [
        Entry(test=test, outcome=outcome, headline=events[outcome])
        for events in map(_events, reports)
        for outcome in ("error", "skipped")
        if outcome in events
    ]
    outcomes = {each.outcome for each in [*found, *checks]}
    # A crashed worker, a strict xfail that passed, or a shared fixture that failed earlier.
    if any(report.failed for report in reports) and not outcomes & {"failed", "error"}:
        found.append(Entry(test=test, outcome="error", headline=_UNEXPLAINED))
    return found

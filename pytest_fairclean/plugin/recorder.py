"""Put what a test did with us on its reports, as plain data. Under xdist, workers do this."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pytest

from ..errors import CheckFailed, FaircleanError
from ..report.records.checks import AcceptedRisk, Check
from ..report.records.conversion import Record, findings_of, plain
from ..report.records.privacy import totals_only
from ..report.records.run import UnusedRisk
from ..report.wording.text import headline
from . import asks_for_us
from .markers import IncompleteGate

PACKAGE = Path(__file__).parents[1]
_PREFIX = "fairclean."
_FINDING_PROPERTIES = (
    *("metric", "attribute", "group", "reference", "opinion"),
    *("worsening", "low", "high", "p_value"),
)


class Recorder:
    """Gathers checks, results and markers until pytest makes its next report."""

    def __init__(self, with_details: bool) -> None:
        self._with_details = with_details
        self._unasserted: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
        self._events = _no_events()

    def result_recorder(self, maker: str) -> Callable[[Any], None]:
        """Make the callback for the results of one test or fixture. Any test may assert on them."""
        numbers = count()

        def record(result: Any) -> None:
            # The key is the same in each worker that runs the fixture.
            key = f"{maker} {next(numbers):06} {result!r}"
            self._unasserted[result] = key
            text = f"{repr(result).strip('<>')}. None of its assert_ methods was called."
            self._events["made"][key] = {"test": maker, "headline": text}
            result._is_used = False  # Building it and naming it were no reading by the test.

        return record

    def record_check(self, item: pytest.Item, check: Check) -> None:
        if not self._with_details:
            check = totals_only(check)
        text = headline(check)
        self._events["checks"].append({"headline": text, "check": plain(check)})
        _add_properties(item, check, text)
        asserted = [result for result in self._unasserted if result.asserted]
        self._events["asserted"] += [self._unasserted.pop(result) for result in asserted]

    def record_risks(self, risks: Iterable[tuple[str, AcceptedRisk]]) -> None:
        """Note the accepted risks of a test that runs, each with the node that has its marker."""
        self._events["risks"] += [plain(UnusedRisk(test=n, **vars(risk))) for n, risk in risks]

    def take(self, item: pytest.Item, error: Any) -> Record | None:
        """Hand over what has happened since the last report. None if the test is not about us."""
        # Each check rides on one report only, as subtests add reports of their own.
        events = self._events
        self._events = _no_events()
        if not (any(events.values()) or asks_for_us(item) or (error and _came_through_us(error))):
            return None
        return events | (self._describe(error) if error else {})

    def _describe(self, error: Any) -> Record:
        if error.errisinstance(CheckFailed):
            return {}
        if error.errisinstance((pytest.skip.Exception, pytest.xfail.Exception)):
            return {"skipped": f"The test was skipped: {error.value.msg or 'no reason given'}"}
        if error.errisinstance(IncompleteGate):
            return {"error": str(error.value)}
        # A message can quote a cell, as in "could not convert 'Ann Lee' to float".
        rest = f": {error.value}" if self._with_details else ". pytest's output has the message."
        return {"error": plain(f"The test raised {error.typename}{rest}")}


def _no_events() -> Record:
    return {"checks": [], "made": {}, "asserted": [], "risks": []}


def _came_through_us(error: Any) -> bool:
    """Tell whether an error is ours, or was raised by a team's code that we called."""
    paths = (Path(entry.path) for entry in error.traceback)
    return error.errisinstance((FaircleanError, CheckFailed)) or any(
        # Our hooks are around every test.
        path.is_relative_to(PACKAGE) and path.parent.name != "plugin"
        for path in paths
    )


def _add_properties(item: pytest.Item, check: Check, text: str) -> None:
    """Add a check's JUnit properties, numbered within the test."""
    taken = {name.split(".")[1] for name, *_ in item.user_properties if _is_ours(name)}
    values = {
        "assertion": check.assertion,
        "subject": check.subject,
        "verdict": check.verdict,
        "headline": text,
        "passed": str(check.passed).lower(),
        "seed": check.settings.get("seed"),
        "fingerprint": check.data.fingerprint,
    }
    for finding in findings_of(check)[:1]:
        values |= {name: getattr(finding, name, None) for name in _FINDING_PROPERTIES}
    prefix = f"{_PREFIX}{len(taken) + 1}."
    item.user_properties += [(prefix + k, v) for k, v in values.items() if v is not None]


def forget_properties(item: pytest.Item) -> None:
    """Remove the properties of an earlier attempt, to which a rerun would add."""
    item.user_properties[:] = [each for each in item.user_properties if not _is_ours(each[0])]


def _is_ours(name: object) -> bool:
    return str(name).startswith(_PREFIX)

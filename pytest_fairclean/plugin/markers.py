"""Read, validate and enforce the `fairclean`, `must_not_worsen` and `accepted_risk` markers."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime
from difflib import get_close_matches
from typing import Any

import pytest

from ..checks.judging.acceptance import PLACEHOLDERS, has_expired
from ..checks.judging.limits import require_size
from ..errors import CheckFailed, UsageError, unknown
from ..report.records.audits import AUDIT_METRIC
from ..report.records.checks import AcceptedRisk
from ..report.wording.risks import described
from ..report.wording.words import spaced
from ..settings import Settings, require_number, require_share
from . import MARKERS

_NAMES_OF_RISK = ("attribute", "group", "reference", "column")
_REQUIRED_OF_RISK = ("up_to", "until", "by", "reason")
_EXAMPLE_OF_RISK = (
    'accepted_risk("equal_opportunity", up_to=0.06, until="2030-06-30", by="model risk", '
    'reason="ticket 1423")'
)


class IncompleteGate(UsageError):
    """A test ran to its end, and yet must not pass. The message quotes no data."""


def settings_for(node: Any, settings: Settings) -> Settings:
    """Apply a node's `fairclean` markers to the settings. The nearest marker wins."""
    for marker in reversed(list(node.iter_markers("fairclean"))):
        if marker.args:
            raise UsageError("The fairclean marker takes keywords only, as in model='xgboost'.")
        settings = settings.overridden(marker.kwargs)
    return settings


def risks_for(node: Any) -> list[tuple[str, AcceptedRisk]]:
    """Read a node's `accepted_risk` markers, each with the id of the node that has it."""
    return [
        # A parametrized test has one marker for all of its cases.
        (owner.nodeid.partition("[")[0], risk)
        for owner, marker in node.iter_markers_with_node("accepted_risk")
        for risk in _risks(marker)
    ]


def _risks(marker: pytest.Mark) -> list[AcceptedRisk]:
    given = dict(marker.kwargs)
    _require_keywords(marker, [*_NAMES_OF_RISK, "threshold", "adjusted", "gap", *_REQUIRED_OF_RISK])
    missing = [f"{name}=" for name in _REQUIRED_OF_RISK if given.get(name) is None]
    if not marker.args:
        missing.insert(0, "a metric")
    if missing:
        raise UsageError(f"accepted_risk needs {', '.join(missing)}, as in {_EXAMPLE_OF_RISK}.")
    metrics = [_metric_name(metric) for metric in marker.args]
    for name in "up_to", "gap":
        if given.get(name) is not None:
            (require_share if _are_shares(marker.args) else require_size)(name, given[name])
            given[name] = float(given[name])
    for name in *_NAMES_OF_RISK, "by", "reason":
        text = given.get(name)
        if text is not None and not (isinstance(text, str) and text.strip()):
            raise UsageError(f"{name}= of accepted_risk must be some text, not {text!r}.")
    if given.get("threshold") is not None:
        require_number("threshold", given["threshold"])
    if not isinstance(given.get("adjusted"), bool | None):
        raise UsageError(f"adjusted= must be True or False, not {given['adjusted']!r}.")
    for name in PLACEHOLDERS:
        if _is_placeholder(given[name]):
            raise UsageError(
                f"{name}={given[name]!r} of accepted_risk is a placeholder. Reports give who "
                f"accepted a risk and why, so fill it in, as in {_EXAMPLE_OF_RISK}."
            )
    given["until"] = _day(given["until"]).isoformat()
    return [AcceptedRisk(metric=metric, **given) for metric in metrics]


def _are_shares(metrics: Sequence[Any]) -> bool:
    """Tell whether limits on these metrics are shares. Those on amounts have the data's unit."""
    from ..stats.metrics import METRICS, RATES

    tasks = {name: each.task for name, each in METRICS.items()}
    tasks |= {name: each.task for name, each in RATES.items()}
    of_amounts = [spaced(name) for name, task in tasks.items() if not task.has_outcomes]
    return any(spaced(_metric_name(metric)) not in of_amounts for metric in metrics)


def _is_placeholder(text: str) -> bool:
    letters = "".join(filter(str.isalnum, text)).upper()
    return letters in ("", "TODO", "TBD", *PLACEHOLDERS.values())


def _day(until: Any) -> date:
    if isinstance(until, datetime):
        return until.date()
    if isinstance(until, date):
        return until
    try:
        return date.fromisoformat(until)
    except (TypeError, ValueError):
        raise UsageError(f'until= must be a day, as in "2030-06-30", not {until!r}.') from None


def _metric_name(metric: Any) -> str:
    """Refuse a misspelt metric. Any other name may be that of a team's own `Rate`."""
    from ..stats.metrics import METRICS, RATES, Rate

    if isinstance(metric, Rate):
        return metric.name
    known = [*METRICS, *RATES, AUDIT_METRIC]
    if not isinstance(metric, str) or _is_near(metric.replace(" ", "_"), known, cutoff=0.9):
        raise unknown("metric", metric, known)
    return metric


def validate(item: pytest.Item) -> None:
    """Refuse a wrong marker during setup, before any fit."""
    lines = item.config.getini("markers")
    registered = {line.partition(":")[0].partition("(")[0].strip() for line in lines}
    for marker in item.iter_markers():
        if marker.name == "must_not_worsen":
            from ..checks.arguments import KEYWORDS, require_arguments
            from ..stats.metrics import metrics_named

            metrics = metrics_named(marker.args)
            _require_keywords(marker, KEYWORDS)
            are_shares = bool(marker.args) and any(each.task.has_outcomes for each in metrics)
            scope = require_arguments(marker.kwargs, are_shares=are_shares)
            if marker.args:
                scope.require_metrics(metrics)
        elif marker.name not in registered and _is_near(marker.name, list(MARKERS), cutoff=0.8):
            # pytest only warns of an unknown marker, and the test would pass unchecked.
            raise unknown("marker", marker.name, MARKERS)


def require_possible(item: pytest.Item, data: Any, specs: Sequence[Any]) -> None:
    """Refuse, before any fit, a comparison on which `must_not_worsen` could not be computed."""
    from ..checks.arguments import require_arguments
    from ..checks.judging.defaults import metrics_for

    for marker in item.iter_markers("must_not_worsen"):
        scope = require_arguments(marker.kwargs, are_shares=False)
        scope.require_possible(metrics_for(data, scope.named(marker.args, data)), data, specs)


def _require_keywords(marker: pytest.Mark, valid: Sequence[str]) -> None:
    for keyword in marker.kwargs:
        if keyword not in valid:
            raise unknown(f"keyword of {marker.name}", keyword, valid)


def _is_near(name: str, valid: Sequence[str], cutoff: float) -> bool:
    return name not in valid and bool(get_close_matches(name.lower(), valid, cutoff=cutoff))


def enforce(item: pytest.Item, results: Sequence[Any]) -> None:
    """Apply `must_not_worsen` to the comparisons that the test made or was given."""
    if not (markers := list(item.iter_markers("must_not_worsen"))):
        return
    from ..checks.systems.comparison import BaseComparison

    candidates = [*results, *getattr(item, "funcargs", {}).values()]
    comparisons = {id(each): each for each in candidates if isinstance(each, BaseComparison)}
    if not comparisons:
        raise IncompleteGate(
            "This test is marked must_not_worsen but compared nothing. "
            "Call fairclean.compare(data, cleaning) in it."
        )
    failures = []
    for comparison in comparisons.values():
        for marker in markers:
            try:
                comparison.assert_not_worse(*marker.args, **marker.kwargs)
            except CheckFailed as failure:
                failures.append(str(failure))
    if failures:
        raise CheckFailed("\n\n".join(failures))


def require_unexpired(risks: Sequence[AcceptedRisk]) -> None:
    for risk in filter(has_expired, risks):
        raise IncompleteGate(
            f"This test's accepted_risk has expired ({described(risk)}). "
            "Remove the marker, or have the risk accepted anew."
        )


def require_used(results: Sequence[Any]) -> None:
    """Fail a test that would be green whatever its results say."""
    if unused := [repr(each) for each in results if not each._is_used]:
        raise IncompleteGate(
            f"This test made {' and '.join(unused)}, and neither asserted on it nor read it, so "
            "it would pass whatever the result. Call one of its assert_ methods, or print it."
        )

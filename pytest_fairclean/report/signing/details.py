"""Turn the details of a check's message into those of a report: its facts, without its code."""

import re
from collections.abc import Iterator

from ..records.checks import Check
from ..records.run import Entry, data_used
from ..wording.text import wording
from ..wording.units import Units
from ..wording.words import CODE_LABEL, Detail, Table, counted, spaced
from .prose import capitalized, without_advice

_FOR_PROGRAMMERS = {CODE_LABEL, "next", "look"}
_LABELS = {
    "accepted": "accepted risk",
    "also": "other findings",
    "changed": "rows changed",
    "columns": "rows by column",
    "differs": "what differs",
    "dropped": "rows dropped",
    "looser": "small groups",
    "mae": "mean error",
    "moved": "what moved",
    "others": "other candidates",
    "selected": "who is selected",
    "training": "training rows",
    "worst": "worst case",
}
_HEADERS = {
    "baseline": "before",
    "cleaned": "after",
    "favorable": "rows that qualify",
    "flagged": "rows flagged",
    "changed": "rows changed",
    "share": "share of rows",
    "lost": "rows that lose it",
    "wrongly lost": "of which qualify",
    "gained": "rows that gain it",
    "wrongly gained": "of which do not",
    "selected": "people selected",
    "unscored": "people not scored",
    "wrongly favorable": "rows wrongly favorable",
    "wrongly unfavorable": "rows wrongly unfavorable",
}
"""A message's tables have no room to say what each count is of."""
_LIMITS = {"max_rate": "share of rows allowed", "by": "difference allowed"}


def tables(check: Check) -> list[Table]:
    names = dict(_HEADERS)
    if check.scale is None:
        names["change"] = "change, in points"
    return [
        [[header[0], *(names.get(cell, cell) for cell in header[1:])], *rows]
        for header, *rows in wording(check).tables(check)
    ]


def details(entry: Entry, check: Check) -> list[Detail]:
    facts = [
        (_LABELS.get(label, label), without_advice(text))
        for label, text in wording(check).details(check)
        if label not in (*_FOR_PROGRAMMERS, "method")
    ]
    if entry.xfail_reason:
        facts.append(("expected to fail", entry.xfail_reason))
    if entry.reruns:
        facts.append(("reruns", f"the test failed {counted(entry.reruns, 'time')} before"))
    return [(capitalized(label), text) for label, text in facts]


def small_print(check: Check) -> list[Detail]:
    """Say what was asked of which data, and how the figures were made."""
    method = [text for label, text in wording(check).details(check) if label == "method"]
    parts = {
        "Limits": ", ".join(_limits(check)),
        "Method": "; ".join(map(_spelt_out, method)),
        "Data": data_used(check),
    }
    return [(label, text) for label, text in parts.items() if text]


def _limits(check: Check) -> Iterator[str]:
    units = Units.of(check)
    for name, limit in check.limits.items():
        if name == "rule_out_people":
            if check.looser_bounds:
                yield f"or {limit:,.0f} people in a small group"
        elif name == "max_rate" or check.assertion == "assert_ratio_above":
            yield f"{_LIMITS.get(name, 'lowest ratio allowed')} {limit * 100:g}%"
        else:
            yield f"{_LIMITS.get(name, spaced(name))} {units.limit(limit)}"


def _spelt_out(method: str) -> str:
    """Turn settings into words, as "max_rows=900" into "max rows 900"."""
    method = method.replace("repeat with --fairclean-", "")
    return re.sub(r"(\w+)=", lambda setting: f"{spaced(setting[1])} ", method)

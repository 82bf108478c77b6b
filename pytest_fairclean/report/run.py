"""The record of a whole run, which is the JSON report, and the words for it."""

import json
from collections import Counter

from .record import Record
from .words import counted

VERSION = 1

OUTCOMES = {
    "failed": "failed",
    "error": "with an error",
    "xfailed": "failed as expected",
    "caught": "failed and caught",
    "not asserted": "not asserted",
    "skipped": "skipped",
    "passed": "passed",
}
"""From the gravest to the mildest, each with the words that follow a count of it."""

_TITLES = {
    "failed": "Failed",
    "error": "Error: not every check could be made",
    "incomplete": "Incomplete: the run did not finish",
    "empty": "Nothing was checked",
    "passed with exceptions": "Passed, with exceptions",
    "passed": "Passed",
}


def status(run: Record) -> str:
    """Only a whole run in which every check was made and passed is "passed"."""
    outcomes = {each["outcome"] for each in entries(run)}
    applies = {
        "failed": "failed" in outcomes,
        "error": "error" in outcomes,
        "incomplete": run["cut_short"],
        "empty": not run["checks"],
        "passed with exceptions": outcomes != {"passed"} or run["other_failures"],
    }
    return next((name for name, holds in applies.items() if holds), "passed")


def entries(run: Record) -> list[Record]:
    """The checks, and those that were not made, with the gravest first."""
    order = list(OUTCOMES)
    return sorted([*run["checks"], *run["unchecked"]], key=lambda e: order.index(e["outcome"]))


def title(run: Record) -> str:
    return _TITLES[run["status"]]


def summary(run: Record) -> list[str]:
    counts = Counter(each["outcome"] for each in entries(run))
    tally = ", ".join(f"{count:,} {OUTCOMES[outcome]}" for outcome, count in counts.items())
    return [f"Checks: {tally or 'none'}.", *cautions(run)]


def cautions(run: Record) -> list[str]:
    found = []
    if run["cut_short"]:
        found.append(f"Checks may be missing, as the run was cut short: {run['cut_short']}.")
    if run["other_failures"]:
        found.append(f"{counted(run['other_failures'], 'other test')} of this run failed.")
    return found


def label(entry: Record) -> str:
    """An entry's verdict, with what became of it where that is not the obvious."""
    verdict, outcome = entry.get("verdict"), entry["outcome"]
    if verdict is None:
        return outcome
    return verdict if outcome in ("passed", "failed") else f"{verdict} ({outcome})"


def heading(entry: Record) -> str:
    if "verdict" not in entry:
        return entry["outcome"].capitalize()
    return f"{OUTCOMES[entry['outcome']].capitalize()}: {entry['verdict']}"


def circumstances(check: Record) -> list[tuple[str, str]]:
    """What was asked of which data, for a reader who does not have the test at hand."""
    limits = ", ".join(f"{name}={value}" for name, value in check.get("limits", {}).items())
    data = check["data"]
    found = [
        ("check", f"{check['assertion']}({limits})"),
        (
            "data",
            f"{counted(data['rows'], 'row')} of {data['name']}, label {data['label']}, "
            f"fingerprint {data['fingerprint'][:12]}",
        ),
    ]
    if check.get("xfail_reason"):
        found.insert(0, ("expected", check["xfail_reason"]))
    if check.get("reruns"):
        found.insert(0, ("reruns", f"the test failed {counted(check['reruns'], 'time')} before"))
    return found


def as_json(run: Record) -> str:
    return json.dumps(run, indent=1, allow_nan=False) + "\n"

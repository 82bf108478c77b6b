"""The words for a check on a sweep."""

from .comparison import evidence_steps, method, rounded_up
from .record import Record
from .words import counted, percent, points, some, spaced

_MOST_SHOWN = 8


def headline(check: Record) -> str:
    candidates, metrics = check["candidates"], some(map(spaced, check["metrics"]))
    first, total = candidates[0], counted(len(candidates), "candidate")
    if not check["passed"]:
        return (
            f"None of {total} is shown not to worsen {metrics}. "
            f"The closest is {_name(check, first)}: {_obstacle(check, first)}."
        )
    safe = [each for each in candidates if each["safe"]]
    if all(each["verdict"] == "unchanged" for each in safe):
        return (
            f"Of {total}, only those that change nothing, such as {_name(check, first)}, "
            f"are shown not to worsen {metrics}."
        )
    idle = ", and changes nothing" if first["verdict"] == "unchanged" else ""
    return (
        f"{len(safe)} of {total} {'is' if len(safe) == 1 else 'are'} shown not to worsen "
        f"{metrics}. The best, {_name(check, first)}, is {percent(first['accuracy'])} "
        f"accurate{idle}."
    )


def _has_models(check: Record) -> bool:
    return len({each["model"] for each in check["candidates"]}) > 1


def _name(check: Record, candidate: Record) -> str:
    return candidate["cleaning"] + f" with {candidate['model']}" * _has_models(check)


def _topic(candidate: Record) -> str:
    where = "" if candidate["attribute"] is None else f" for {candidate['attribute']}"
    return spaced(candidate["metric"]) + where


def _obstacle(check: Record, candidate: Record) -> str:
    if candidate["verdict"] == "worse":
        return f"it worsens {_topic(candidate)} by {points(candidate['worsening'])} points"
    return candidate["reason"] or (
        f"it may worsen {_topic(candidate)} by {points(candidate['high'])} points, and "
        f"{points(check['limits']['rule_out'])} must be ruled out"
    )


def tables(check: Record) -> list[list[list[str]]]:
    table = [["candidate", "verdict", "accuracy", "change", "worsening", "at worst"]]
    for each in check["candidates"][:_MOST_SHOWN]:
        row = [_name(check, each), each["verdict"], percent(each["accuracy"])]
        row += [points(each[name], "+") for name in ("accuracy_change", "worsening", "high")]
        table.append(row if each["verdict"] == "unchanged" else [*row, _topic(each)])
    return [table]


def details(check: Record) -> list[tuple[str, str]]:
    entries = []
    if rest := [each["verdict"] for each in check["candidates"][_MOST_SHOWN:]]:
        counts = (f"{rest.count(verdict)} {verdict}" for verdict in dict.fromkeys(rest))
        entries.append(("others", some(counts)))
    entries += [("note", note) for note in [*check["warnings"], *check["notes"]]]
    entries += [("next", step) for step in _next_steps(check)]
    if check["chances"] > 1:
        allowance = f"'at worst' allows for choosing among {check['chances']} distinct candidates"
        entries.append(("method", allowance))
    return [*entries, ("method", method(check))]


def _next_steps(check: Record) -> list[str]:
    closest = check["candidates"][0]
    if closest["verdict"] == "worse":
        return [
            "try gentler repairs, or fewer columns. To accept the closest's worsening, pass "
            f"tolerance={rounded_up(closest['worsening'])}."
        ]
    return evidence_steps(check | {"findings": [closest]})

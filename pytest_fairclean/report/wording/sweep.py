"""Word a check on a sweep."""

from collections import Counter

from ..records.checks import CandidateSummary, SweepCheck
from . import advice
from .comparison import method
from .units import Units
from .words import Detail, Table, counted, percent, some, spaced

_MOST_SHOWN = 8
_REMEDY = (
    "try gentler repairs, or fewer columns. To accept the closest's risk, gate it with compare, "
    "whose message has the accepted_risk marker for it."
)


def headline(check: SweepCheck) -> str:
    metrics = some(map(spaced, check.metrics))
    total = counted(len(check.candidates), "candidate")
    first = check.candidates[0]
    if not check.passed:
        return (
            f"None of {total} is shown not to worsen {metrics}. "
            f"The closest is {_name(check, first)}: {_obstacle(check, first)}."
        )
    if tolerance := check.limits.get("tolerance"):
        metrics += f" beyond the tolerance of {Units(check.scale).limit(tolerance)}"
    safe = [each for each in check.candidates if each.safe]
    if all(each.verdict == "unchanged" for each in safe):
        return (
            f"Of {total}, only those that change nothing, such as {_name(check, first)}, "
            f"are shown not to worsen {metrics}."
        )
    merit = "is the first of them"
    if first.mae is not None:
        merit = f"has a mean absolute error of {Units(check.scale).level(first.mae)}"
    elif first.accuracy is not None:
        merit = f"is {percent(first.accuracy)} accurate"
    idle = ", and changes nothing" if first.verdict == "unchanged" else ""
    return (
        f"{len(safe)} of {total} {'is' if len(safe) == 1 else 'are'} shown not to worsen "
        f"{metrics}. The best, {_name(check, first)}, {merit}{idle}."
    )


def _name(check: SweepCheck, candidate: CandidateSummary) -> str:
    if len({each.model for each in check.candidates}) > 1:
        return f"{candidate.cleaning} with {candidate.model}"
    return candidate.cleaning


def _topic(candidate: CandidateSummary) -> str:
    attribute = candidate.attribute and f"for {candidate.attribute}"
    return " ".join(filter(None, [spaced(candidate.metric), attribute, candidate.opinion]))


def _obstacle(check: SweepCheck, candidate: CandidateSummary) -> str:
    units = Units(check.scale)
    if candidate.verdict == "worse":
        harm = f"it worsens {_topic(candidate)} by {units.amount(candidate.worsening)}"
        return "; ".join(filter(None, [harm, candidate.reason]))
    return candidate.reason or (
        f"it may worsen {_topic(candidate)} by {units.amount(candidate.high)}, and "
        f"{units.limit(check.limits['rule_out'])} must be ruled out"
    )


def tables(check: SweepCheck) -> list[Table]:
    units = Units(check.scale)
    score = "accuracy" if check.scale is None else "mae"
    table = [["candidate", "verdict", score, "change", "worsening", "at worst"]]
    for each in check.candidates[:_MOST_SHOWN]:
        row = [_name(check, each), each.verdict, units.level(getattr(each, score))]
        change = getattr(each, f"{score}_change")
        row += [units.number(value, "+") for value in (change, each.worsening, each.high)]
        table.append(row if each.verdict == "unchanged" else [*row, _topic(each)])
    return [table]


def details(check: SweepCheck) -> list[Detail]:
    entries = []
    if rest := Counter(each.verdict for each in check.candidates[_MOST_SHOWN:]):
        entries.append(("others", some(f"{count} {verdict}" for verdict, count in rest.items())))
    closest = check.candidates[:1]
    entries += advice.notes(check, closest)
    entries += advice.next_steps(check, closest, _REMEDY)
    if check.chances > 1:
        allowance = f"'at worst' allows for choosing among {check.chances} distinct candidates"
        entries.append(("method", allowance))
    return [*entries, ("method", method(check, check.baseline))]

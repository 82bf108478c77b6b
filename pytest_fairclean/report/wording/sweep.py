"""Word a check on a sweep."""

from collections import Counter

from ..records.checks import CandidateSummary, SweepCheck
from . import advice, passes, reasons, scores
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
    metrics += f" {passes.claim(check)}"
    if not check.passed:
        return (
            f"None of {total} is shown not to worsen {metrics}. "
            f"The closest is {_name(check, first)}: {_obstacle(check, first)}."
        )
    safe = [each for each in check.candidates if each.safe]
    if all(each.verdict == "unchanged" for each in safe):
        return (
            f"Of {total}, only those that change nothing, such as {_name(check, first)}, "
            f"are shown not to worsen {metrics}."
        )
    idle = ", and changes nothing" if first.verdict == "unchanged" else ""
    return (
        f"{len(safe)} of {total} {'is' if len(safe) == 1 else 'are'} shown not to worsen "
        f"{metrics}. The best by {check.prefer}, {_name(check, first)}, "
        f"{_merit(check, first)}{idle}."
    )


def _merit(check: SweepCheck, best: CandidateSummary) -> str:
    units = Units.of(check)
    if check.prefer == "fairness":
        if best.largest_gap is None:
            return "is the first of them, as none has enough people in every group to tell its gap"
        return (
            f"has the smallest gap: {units.amount(best.largest_gap)}, and at most "
            f"{units.number(best.largest_gap_high)} allowing for the choice"
        )
    if best.mae is not None:
        return f"has a mean absolute error of {units.level(best.mae)}"
    if best.accuracy is not None:
        return f"is {percent(best.accuracy)} accurate"
    return "is the first of them"


def _name(check: SweepCheck, candidate: CandidateSummary) -> str:
    if len({each.model for each in check.candidates}) > 1:
        return f"{candidate.cleaning} with {candidate.model}"
    return candidate.cleaning


def _topic(candidate: CandidateSummary) -> str:
    attribute = candidate.attribute and f"for {candidate.attribute}"
    parts = [spaced(candidate.metric), attribute, scores.at_threshold(candidate), candidate.opinion]
    return " ".join(filter(None, parts))


def _obstacle(check: SweepCheck, candidate: CandidateSummary) -> str:
    units = Units.of(check)
    if candidate.verdict == "worse":
        harm = f"it worsens {_topic(candidate)} by {units.amount(candidate.worsening)}"
        return "; ".join(filter(None, [harm, reasons.why(check, candidate)]))
    return reasons.why(check, candidate) or (
        f"it may worsen {_topic(candidate)} by {units.amount(candidate.high)}, and "
        f"{units.limit(candidate.rule_out or check.limits['rule_out'])} must be ruled out"
    )


def tables(check: SweepCheck) -> list[Table]:
    units = Units.of(check)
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
    entries += [*passes.summary(check), *advice.notes(check, closest)]
    entries += advice.next_steps(check, closest, _REMEDY)
    if check.chances > 1:
        allowance = f"'at worst' allows for choosing among {check.chances} distinct candidates"
        entries.append(("method", allowance))
    varied = check.candidates[0].settings
    entries.append(("method", method(check, check.baseline, without=varied)))
    return entries + [("method", _by_candidate(check, name)) for name in varied]


def _by_candidate(check: SweepCheck, setting: str) -> str:
    values = [(each.settings[setting], _name(check, each)) for each in check.candidates]
    listed = some(f"{'unset' if value is None else value} for {name}" for value, name in values)
    return f"{setting} is {listed}"

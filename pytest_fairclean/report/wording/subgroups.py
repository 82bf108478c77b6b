"""Word a search for subgroups, and the worst subgroup of any other failure."""

from ..records.audits import AuditCheck
from ..records.checks import Check
from ..records.nightly import SubgroupCheck
from ..records.subgroups import SubgroupSummary
from . import advice
from .words import Detail, Table, confidence, counted, percent, points, some, whole

_MOST_ROWS = 12


def headline(check: SubgroupCheck) -> str:
    if check.verdict == "inconclusive":
        doubt = (check.shortfall or check.questions[0]).removesuffix(".")
        return f"Cannot tell whether {check.subject} hits a subgroup: {doubt}."
    if check.subgroups:
        return f"{check.subject} hits a subgroup: {_figures(check.subgroups[0], check.verb)}."
    return (
        f"{check.subject}: no subgroup is clearly hit {points(check.limits['by'])} points harder "
        f"than the rest. {_bounds(check).capitalize()}."
    )


def _bounds(check: SubgroupCheck) -> str:
    first, *others = check.ruled_out
    most = points(first.most)
    text = f"one with {first.share:.0%} of the rows may be hit up to {most} points harder"
    return ", and ".join(
        [text, *(f"one with {b.share:.0%} up to {points(b.most)}" for b in others)]
    )


def _figures(found: SubgroupSummary, verb: str | None) -> str:
    rate = f"a net {percent(found.rate)} lose the favorable decision"
    if verb:
        where = f" in {found.column}" if found.column else ""
        rate = f"{percent(found.rate)} of rows are {verb}{where}"
    return (
        f"where {found.subgroup} ({found.people:,} people), {rate}, "
        f"against {percent(found.rest_rate)} of the rest"
    )


def worst(check: Check) -> list[Detail]:
    """Name the subgroup that is hit hardest, beside a failure of another kind."""
    verb = check.verb if isinstance(check, AuditCheck) else None
    return [
        (
            "subgroup",
            "; ".join(filter(None, [_figures(each, verb), each.caveat, "see .subgroups()"])),
        )
        for each in check.subgroups
    ]


def tables(check: SubgroupCheck) -> list[Table]:
    interval = confidence(check.settings["alpha"])
    table = [
        ["subgroup", "people", check.verb or "net loss", "the rest", f"difference, {interval}"]
    ]
    for each in check.subgroups[:_MOST_ROWS]:
        row = [each.subgroup, whole(each.people), percent(each.rate), percent(each.rest_rate)]
        row.append(f"{points(each.low, '+')} to {points(each.high, '+')}")
        table.append([*row, *filter(None, [each.column and f"in {each.column}", each.caveat])])
    return [table] if check.subgroups else []


def details(check: SubgroupCheck) -> list[Detail]:
    entries = [("also", question) for question in check.questions[1:]]
    if check.ruled_out and not check.passed:
        entries.append(("subgroups", _bounds(check)))
    if check.searched:
        searched = f"one or two conditions on {some(check.searched, 12)}"
        if check.refits > 1:
            searched += f", averaged over {counted(check.refits, 'repeat')}"
        entries.append(("searched", searched))
    entries += advice.notes(check, [])
    if check.subgroups and not check.questions:
        step = "see their rows in .subgroups(). To allow a difference of this size, raise by=."
        entries.append(("next", step))
    return [*entries, ("method", f"repeat with --fairclean-seed={check.settings['seed']}")]

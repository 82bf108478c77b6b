"""Word the parts that checks with findings share: the other failures, notes and next steps."""

import math
from collections.abc import Callable, Sequence

from ..records.checks import Check
from ..records.conversion import FAILING, is_failing
from ..records.findings import Finding
from ..records.reasons import Reason
from . import reasons, risks
from .units import Units
from .words import Detail, counted, some

_MOST_OTHERS = 5
_Words = Callable[[Finding], str]


def why(check: Check, findings: Sequence[Finding]) -> list[Detail]:
    """Give the reasons of the first finding, unless the headline has asked them."""
    doubts = [reasons.why(check, each) for each in findings[:1] if each.verdict != "inconclusive"]
    return [("why", doubt) for doubt in doubts if doubt]


def other_failures(
    check: Check, findings: Sequence[Finding], topic: _Words, figures: _Words
) -> list[Detail]:
    """List the failing findings after the first, with each reason said once."""
    lines = []
    by_reasons: dict[tuple[Reason, ...], list[Finding]] = {}
    for each in findings[1:]:
        if each.verdict == "inconclusive" and each.reasons:
            by_reasons.setdefault(each.reasons, []).append(each)
        elif each.verdict in FAILING:
            state = f"{each.verdict} (accepted)" if each.accepted else each.verdict
            line = f"{topic(each)} is {state}: {figures(each)}"
            if each.reasons and each.reasons != findings[0].reasons:
                line += f"; {reasons.why(check, each)}"
            lines.append((line, 1))
    for shared, alike in by_reasons.items():
        topics = some(dict.fromkeys(map(topic, alike)))
        cause = ", for the same reason"
        if shared != findings[0].reasons:
            cause = f": {reasons.why(check, alike[0])}"
        lines.append((f"cannot judge {topics}{cause}", len(alike)))
    entries = [("also", line) for line, _ in lines[:_MOST_OTHERS]]
    hidden = sum(count for _, count in lines[_MOST_OTHERS:])
    hidden += sum(check.findings_left_out.get(verdict, 0) for verdict in FAILING)
    if hidden:
        entries.append(("also", f"and {counted(hidden, 'more finding')}"))
    return entries


def notes(check: Check, findings: Sequence[Finding]) -> list[Detail]:
    texts = [*check.warnings, *check.notes]
    if findings and findings[0].opinion and findings[0].verdict != "inconclusive":
        texts.insert(0, "this is a second opinion, and it found clear harm")
    if left_out := sum(check.findings_left_out.values()):
        texts.append(f"{counted(left_out, 'milder finding')} left out here; .table() has them all")
    return [("note", text) for text in dict.fromkeys(texts)]


def next_steps(check: Check, findings: Sequence[Finding], remedy: str | None) -> list[Detail]:
    """Say what would settle a failed check. `remedy` is the advice for clear harm."""
    if check.passed or not findings:
        return []
    failing = [each for each in findings if is_failing(each)] or list(findings)
    steps = [step for each in failing for step in reasons.advice(each)]
    if failing[0].verdict == "inconclusive":
        if check.assertion != "assert_improves":  # which ruling out harm would not satisfy
            steps = [*_looser_bounds(failing), *steps, *_more_evidence(check, failing)]
    elif failing[0].verdict in FAILING and remedy and not reasons.advice(failing[0]):
        steps.append(remedy)
    return [*(("next", step) for step in dict.fromkeys(steps)), *risks.offer(check)]


def _looser_bounds(failing: Sequence[Finding]) -> list[str]:
    """Offer the looser bounds of small groups, which a stated `rule_out` turns off."""
    return [
        f"small groups are held to this rule_out too. Add rule_out_people={each.looser_with}, "
        f"and each need only rule out a harm to {each.looser_with} of its people."
        for each in failing
        if each.looser_with and each.verdict == "inconclusive"
    ]


def _more_evidence(check: Check, failing: Sequence[Finding]) -> list[str]:
    wide = [each for each in failing if each.verdict == "inconclusive" and not each.reasons]
    steps = []
    limited = [each for each in wide if each.supported_limit is not None]
    # While a question is open, another limit would leave the check as red as it is.
    if limited and "rule_out" in check.limits and not any(each.reasons for each in failing):
        steps += _supported_limits(check, limited)
    if needed := [each.rows_needed for each in wide if each.rows_needed]:
        steps.append(
            f"about {max(needed):,} rows would decide it in most samples; "
            f"this has {check.data.rows:,}."
        )
    return steps


def _supported_limits(check: Check, wide: Sequence[Finding]) -> list[str]:
    """Give the limits that the data's size supports, and offer them only if they settle this."""
    units = Units.of(check)
    arguments: dict[str, float] = {}
    limit = check.limits["rule_out"]
    if large := [each.supported_limit or 0 for each in wide if each.people is None]:
        arguments["rule_out"] = units.argument_above(max(large))
        limit = units.from_argument(arguments["rule_out"])
    if limit >= 1:
        return []
    # A stated rule_out= turns the looser bounds off, unless they are stated too.
    people = check.limits.get("rule_out_people", 0) if check.looser_bounds else 0
    people = max(people, *((each.supported_limit or 0) * (each.people or 0) for each in wide))
    if people:
        arguments["rule_out_people"] = people = math.ceil(people)
    elif check.looser_bounds:  # an audit has no people to state, so raise its default rule_out
        margin = check.limits["rule_out"] - check.limits["tolerance"]
        arguments = {"tolerance": round(limit - margin, 6)}

    def bound(finding: Finding) -> float:
        return max(limit, people / (finding.people or math.inf))

    furthest = max(wide, key=lambda each: (each.worst_case or 0) - bound(each))
    if (reach := furthest.worst_case or 0) < bound(furthest):
        written = ", ".join(f"{name}={value}" for name, value in arguments.items())
        return [
            f"data of this size can support {written}; {units.missing_argument}pass it "
            "if that is acceptable."
        ]
    return [
        f"data of this size can support a limit of {units.limit(bound(furthest))}, but this "
        f"result reaches {units.number(reach)}, so the harm may be real."
    ]

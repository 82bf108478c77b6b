"""Word the parts that checks with findings share: the other failures, notes and next steps."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..records.audits import AnyFinding
from ..records.checks import Check
from ..records.conversion import FAILING, is_failing
from .acceptance import rounded_up, suggested_markers, worst_case
from .units import Units
from .words import CODE_LABEL, Detail, counted, some

_MOST_OTHERS = 5
_F = TypeVar("_F", bound=AnyFinding)


def other_failures(
    check: Check, findings: Sequence[_F], topic: Callable[[_F], str], figures: Callable[[_F], str]
) -> list[Detail]:
    """List the failing findings after the first, with each reason said once."""
    lines = []
    by_reason: dict[str, list[_F]] = {}
    for each in findings[1:]:
        if each.verdict == "inconclusive" and each.reason:
            by_reason.setdefault(each.reason, []).append(each)
        elif each.verdict in FAILING:
            state = f"{each.verdict} (accepted)" if each.accepted else each.verdict
            line = f"{topic(each)} is {state}: {figures(each)}"
            if each.reason and each.reason != findings[0].reason:
                line += f"; {each.reason}"
            lines.append((line, 1))
    for reason, alike in by_reason.items():
        topics = some(dict.fromkeys(map(topic, alike)))
        why = ", for the same reason" if reason == findings[0].reason else f": {reason}"
        lines.append((f"cannot judge {topics}{why}", len(alike)))
    entries = [("also", line) for line, _ in lines[:_MOST_OTHERS]]
    hidden = sum(count for _, count in lines[_MOST_OTHERS:])
    hidden += sum(check.findings_left_out.get(verdict, 0) for verdict in FAILING)
    if hidden:
        entries.append(("also", f"and {counted(hidden, 'more finding')}"))
    return entries


def notes(check: Check, findings: Sequence[AnyFinding]) -> list[Detail]:
    """List the warnings and notes that no finding's reason has said."""
    reasons = {each.reason for each in findings}
    texts = [note for note in [*check.warnings, *check.notes] if note not in reasons]
    if findings and findings[0].opinion:
        texts.insert(0, "this is a second opinion, which fails a check only for clear harm")
    if left_out := sum(check.findings_left_out.values()):
        texts.append(f"{counted(left_out, 'milder finding')} left out here; .table() has them all")
    return [("note", text) for text in dict.fromkeys(texts)]


def next_steps(check: Check, findings: Sequence[AnyFinding], remedy: str | None) -> list[Detail]:
    """Say what would settle a failed check. `remedy` is the advice for clear harm."""
    if check.passed or not findings:
        return []
    failing = [each for each in findings if is_failing(each)] or list(findings)
    steps = [each.advice for each in failing if each.advice]
    if failing[0].verdict == "inconclusive":
        if check.assertion != "assert_improves":  # which ruling out harm would not satisfy
            steps += _more_evidence(check, failing)
    elif failing[0].verdict in FAILING and remedy and not failing[0].advice:
        steps.append(remedy)
    markers = suggested_markers(check)
    if markers:
        steps.append("to accept the risk for a time, and have reports say so, mark the test:")
    return [
        *(("next", step) for step in dict.fromkeys(steps)),
        *((CODE_LABEL, marker) for marker in markers),
    ]


def _more_evidence(check: Check, failing: Sequence[AnyFinding]) -> list[str]:
    wide = [each for each in failing if each.verdict == "inconclusive" and not each.reason]
    steps = []
    limits = [each.supported_limit for each in wide if each.supported_limit is not None]
    # While a question is open, another limit would leave the check as red as it is.
    if limits and "rule_out" in check.limits and not any(each.reason for each in failing):
        reach = max(worst_case(each) or 0 for each in wide)
        steps += _supported_limit(check, rounded_up(max(limits)), reach)
    if needed := [each.rows_needed for each in wide if each.rows_needed]:
        steps.append(
            f"about {max(needed):,} rows would decide it in most samples; "
            f"this has {check.data.rows:,}."
        )
    return steps


def _supported_limit(check: Check, limit: float, reach: float) -> list[str]:
    """Give the limit that the data's size supports, and offer it only if it would settle this."""
    if limit >= 1:
        return []
    if reach < limit:
        return [f"data of this size can support rule_out={limit}; pass it if that is acceptable."]
    units = Units(check.scale)
    return [
        f"data of this size can support a limit of {units.limit(limit)}, but this result "
        f"reaches {units.number(reach)}, so the harm may be real."
    ]

"""Which findings an `accepted_risk` marker lets pass, and which markers a failure offers."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from ...report.records.checks import (
    AcceptedRisk,
    AssessmentCheck,
    Check,
    ComparisonCheck,
    ExplanationSummary,
)
from ...report.records.conversion import findings_of, is_failing
from ...report.records.findings import Finding
from ...report.wording.risks import scope
from ...report.wording.units import Units
from ...report.wording.words import spaced
from .limits import read_limit

PLACEHOLDERS = {"by": "WHO", "reason": "WHY"}
"""What an offered marker has where the team must write."""

_CLAIMS_A_GAIN = "assert_improves"
_OFFERED_TERM = timedelta(days=90)
_MOST_OFFERS = 20


def with_acceptances(check: Check, risks: Sequence[AcceptedRisk]) -> Check:
    """Mark the findings that the risks cover, and pass the check if no other finding fails."""
    if check.passed or not risks:
        return check
    if not findings_of(check):
        unused = [_does_not_apply(risk, _takes_none(check)) for risk in risks]
        return replace(check, warnings=[*unused, *check.warnings])
    findings = []
    used = []
    refusals = []
    for finding in findings_of(check):
        named = [risk for risk in risks if is_failing(finding) and _names(risk, check, finding)]
        obstacles = {risk: _obstacle(check, finding, risk) for risk in named}
        covering = [risk for risk in named if not obstacles[risk]]
        if covering:
            finding = replace(finding, accepted=True)
            used += covering
        else:
            refusals += [(risk, obstacles[risk]) for risk in named]
        findings.append(finding)
    warnings = [_does_not_apply(risk, why) for risk, why in dict(reversed(refusals)).items()]
    warnings += [
        f"the accepted risk of {scope(risk)} names no finding of this check"
        for risk in risks
        if not used and not any(_names(risk, check, finding) for finding in findings)
    ]
    check = replace(check, warnings=[*warnings, *check.warnings])
    if not used:
        return check
    # The sort is stable, so the gravest finding that still fails comes to lead.
    findings.sort(key=lambda each: not is_failing(each))
    changes: dict[str, Any] = {"findings": findings, "accepted_risks": list(dict.fromkeys(used))}
    if not is_failing(findings[0]):
        return replace(check, passed=True, **changes)
    if isinstance(check, ComparisonCheck) and findings[0] is not check.findings[0]:
        # The fits explain the finding that led before, and the counts are of its opinion.
        decisions = check.explanation.decisions
        if findings[0].opinion != check.findings[0].opinion:
            decisions = []
        changes["explanation"] = ExplanationSummary(decisions=decisions)
    return replace(check, verdict=findings[0].verdict, **changes)


def _does_not_apply(risk: AcceptedRisk, why: str | None) -> str:
    return f"the accepted risk of {scope(risk)} does not apply: {why}"


def _takes_none(check: Check) -> str:
    return f"{check.assertion} takes none"


def has_expired(risk: AcceptedRisk) -> bool:
    return date.fromisoformat(risk.until) < date.today()


def _names(risk: AcceptedRisk, check: Check, finding: Finding) -> bool:
    worse_off, other = finding.sides
    return (
        spaced(risk.metric) == spaced(finding.metric)
        and risk.attribute in (None, finding.attribute)
        and risk.group in (None, worse_off)
        and risk.reference in (None, other)
        and risk.column in (None, finding.column)
        and risk.threshold in (None, finding.threshold)
        and risk.adjusted in (None, bool(_is_adjusted(check)))
    )


def _is_adjusted(check: Check) -> bool | None:
    """Tell an adjusted check from a raw one, or give None where there is only the raw kind."""
    return check.adjusted if isinstance(check, AssessmentCheck) and check.adjusted_gaps else None


def _obstacle(check: Check, finding: Finding, risk: AcceptedRisk) -> str | None:
    """Say why a risk that names a finding does not cover it."""
    if has_expired(risk):
        return f"it expired after {risk.until}"
    if check.assertion == _CLAIMS_A_GAIN:
        return _takes_none(check)
    worst = finding.worst_case
    if worst is None or finding.reasons:
        return "only a risk that was measured, with no open question, can be accepted"
    units = Units.of_harm(check)
    if worst > (most := read_limit("up_to", risk.up_to, units)):
        return f"the harm may reach {units.limit(worst)}, and it allows {units.number(most)}"
    if risk.gap is None or finding.gap is None:
        return None
    units = Units.of(check)
    if finding.gap > (most := read_limit("gap", risk.gap, units)):
        return f"the gap is {units.limit(finding.gap)}, and it allows {units.number(most)}"
    return None


def with_offers(check: Check) -> Check:
    """Add the narrowest markers that would make a failed check pass, if a few can."""
    alike: dict[object, list[Finding]] = {}
    for each in filter(is_failing, findings_of(check)):
        if each.worst_case is None or each.reasons:
            return check
        alike.setdefault((each.pair, each.sides, each.column, each.threshold), []).append(each)
    if check.assertion == _CLAIMS_A_GAIN or len(alike) > _MOST_OFFERS:
        return check
    offers = [_offer(check, findings) for findings in alike.values()]
    if Units.of_harm(check).scale is None and any(each.up_to >= 1 for each in offers):
        return check
    if check.scale is None and any((each.gap or 0) >= 1 for each in offers):
        return check
    return replace(check, offered_risks=offers)


def _offer(check: Check, findings: Sequence[Finding]) -> AcceptedRisk:
    """Cover the findings on one metric and pair of groups, and little more."""
    first = findings[0]
    worse_off, other = first.sides
    gaps = [each.gap for each in findings if each.gap is not None]
    return AcceptedRisk(
        metric=first.metric,
        attribute=first.attribute,
        group=worse_off,
        reference=other if first.of_many else None,
        column=first.column,
        threshold=first.threshold,
        adjusted=_is_adjusted(check),
        up_to=Units.of_harm(check).argument_above(max(each.worst_case or 0 for each in findings)),
        gap=Units.of(check).argument_above(max(gaps)) if gaps else None,
        until=str(date.today() + _OFFERED_TERM),
        by=PLACEHOLDERS["by"],
        reason=PLACEHOLDERS["reason"],
    )

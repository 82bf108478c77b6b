"""Apply `accepted_risk` markers to a check, and word them."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from ..records.audits import AnyFinding, AuditFinding
from ..records.checks import AcceptedRisk, Check, ComparisonCheck, ExplanationSummary, Finding
from ..records.conversion import FAILING, findings_of, is_failing
from .units import Units
from .words import Detail, spaced

AUDIT_METRIC = "disparity"
"""What a marker calls the findings of an audit, which have no metric."""
UNMEASURED = 1.0
"""The harm under a reading that gives no interval. No marker can allow this much."""

# In the others, the interval's high end is not the worst case, or a pass is a claim of a gain.
_ASSERTIONS = (
    "assert_not_worse",
    "assert_no_group_worse",
    "assert_gap_below",
    "assert_no_disparity",
)
_SUGGESTED_TERM = timedelta(days=90)


def with_acceptances(check: Check, risks: Sequence[AcceptedRisk]) -> Check:
    """Mark the findings that the risks cover, and pass the check if no other finding fails."""
    if check.passed or not risks:
        return check
    findings = []
    used = []
    refusals = []
    for finding in findings_of(check):
        named = [risk for risk in risks if is_failing(finding) and _names(risk, finding)]
        obstacles = {risk: _obstacle(check, finding, risk) for risk in named}
        covering = [risk for risk in named if not obstacles[risk]]
        if covering:
            finding = replace(finding, accepted=True)
            used += covering
        else:
            refusals += [(risk, obstacles[risk]) for risk in named]
        findings.append(finding)
    warnings = [
        f"the accepted risk of {_scope(risk)} does not apply: {why}"
        for risk, why in dict(reversed(refusals)).items()
    ]
    warnings += [
        f"the accepted risk of {_scope(risk)} names no finding of this check"
        for risk in risks
        if not used and not any(_names(risk, finding) for finding in findings)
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


def has_expired(risk: AcceptedRisk) -> bool:
    return date.fromisoformat(risk.until) < date.today()


def worst_case(finding: AnyFinding) -> float | None:
    """Return the high end of the interval of the harm, if there is an interval."""
    high = finding.size_high if isinstance(finding, AuditFinding) else finding.high
    if high is None or not math.isfinite(high):
        return None
    if isinstance(finding, Finding) and finding.high_otherwise is not None:
        return max(high, finding.high_otherwise)
    return high


def with_other_reading(finding: Finding, other: Finding) -> Finding:
    """Make any acceptance of a finding cover its counterpart under another reading too."""
    high = worst_case(other)
    if high is None or other.reason:
        high = UNMEASURED
    return replace(finding, high_otherwise=max(high, finding.high_otherwise or high))


def metric_of(finding: AnyFinding) -> str:
    return AUDIT_METRIC if isinstance(finding, AuditFinding) else finding.metric


def _names(risk: AcceptedRisk, finding: AnyFinding) -> bool:
    return (
        spaced(risk.metric) == spaced(metric_of(finding))
        and risk.attribute in (None, finding.attribute)
        and risk.group in (None, finding.group)
    )


def _obstacle(check: Check, finding: AnyFinding, risk: AcceptedRisk) -> str | None:
    """Say why a risk that names a finding does not cover it."""
    worst = worst_case(finding)
    if has_expired(risk):
        return f"it expired after {risk.until}"
    if check.assertion not in _ASSERTIONS:
        return f"{check.assertion} takes none"
    if worst in (None, UNMEASURED) or finding.reason:
        return "only a risk that was measured, with no open question, can be accepted"
    if worst is not None and worst > risk.up_to:
        units = Units(check.scale)
        return f"the harm may reach {units.limit(worst)}, and it allows {units.number(risk.up_to)}"
    return None


def suggested_markers(check: Check) -> list[str]:
    """Write the markers that would make a failed check pass, if any can."""
    failing = [each for each in findings_of(check) if is_failing(each)]
    if check.assertion not in _ASSERTIONS:
        return []
    worst: dict[tuple[str, str | None], float] = {}
    for finding in failing:
        high = worst_case(finding)
        if high is None or finding.reason or rounded_up(high) >= 1:
            return []
        key = metric_of(finding), finding.attribute
        worst[key] = max(worst.get(key, 0), high)
    until = date.today() + _SUGGESTED_TERM
    markers = []
    for (metric, attribute), high in worst.items():
        arguments = [_literal(metric)]
        if attribute is not None:
            arguments.append(f"attribute={_literal(attribute)}")
        arguments.append(f'up_to={rounded_up(high)}, until="{until}", by="WHO", reason="WHY"')
        markers.append(f"@pytest.mark.accepted_risk({', '.join(arguments)})")
    return markers


def _literal(name: str) -> str:
    return json.dumps(name, ensure_ascii=False) if name.isprintable() else repr(name)


def rounded_up(share: float) -> float:
    """Round to the next half point above."""
    return (math.floor(share * 200) + 1) / 200


def _scope(risk: AcceptedRisk) -> str:
    scope = spaced(risk.metric)
    if risk.attribute is not None:
        scope += f" for {risk.attribute}"
    if risk.group is not None:
        scope += f" ({risk.group})"
    return scope


def described(risk: AcceptedRisk, scale: float | None = None) -> str:
    return (
        f"{_scope(risk)}, up to {Units(scale).limit(risk.up_to)}, until {risk.until}, "
        f"by {risk.by}: {risk.reason}"
    )


def details(check: Check) -> list[Detail]:
    return [("accepted", described(risk, check.scale)) for risk in check.accepted_risks]


def suffix(check: Check) -> str:
    """Return what follows the headline of a check that passes only by acceptance."""
    if not (check.passed and check.verdict in FAILING and check.accepted_risks):
        return ""
    who = " and ".join(dict.fromkeys(risk.by for risk in check.accepted_risks))
    until = min(risk.until for risk in check.accepted_risks)
    return f" The risk is accepted by {who} until {until}."

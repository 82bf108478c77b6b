"""The JSON report, in format 1."""

import json

from ..records.audits import AuditCheck, audit_fields
from ..records.checks import Check, SweepCheck
from ..records.conversion import Record, findings_of, normalized, plain
from ..records.findings import Finding
from ..records.run import Entry, Run
from ..signing.opening import opening
from ..wording import reasons

VERSION = 1


def render(run: Run) -> str:
    data = {
        "version": VERSION,
        "status": run.status,
        **vars(run),
        "summary": opening(run).outcome,
        "checks": [_entry(each) for each in run.checks],
        "unchecked": [_entry(each) for each in run.unchecked],
    }
    return json.dumps(plain(data), indent=1, allow_nan=False) + "\n"


def _entry(entry: Entry) -> Record:
    data: Record = {"test": entry.test, "outcome": entry.outcome, "headline": entry.headline}
    if entry.xfail_reason is not None:
        data["xfail_reason"] = entry.xfail_reason
    if entry.check is None:
        return data
    return data | {"reruns": entry.reruns} | as_stored(entry.check)


def as_stored(check: Check) -> Record:
    """Give a check as the report holds it."""
    check = normalized(check)
    data = dict(vars(check))
    if findings := findings_of(check):
        data["findings"] = [_finding(check, each) for each in findings]
    if isinstance(check, SweepCheck):
        data["candidates"] = [_finding(check, each) for each in check.candidates]
    return {key: plain(value) for key, value in data.items()}


def _finding(check: Check, finding: Finding) -> Record:
    """Give a finding's fields, with its reasons also in words."""
    fields = audit_fields(finding) if isinstance(check, AuditCheck) else vars(finding)
    advice = " Also ".join(reasons.advice(finding))
    return fields | {"reason": reasons.why(check, finding), "advice": advice or None}

"""The typed record of a check on an audit."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .checks import Check, ViolationSummary
from .findings import Finding
from .reasons import Figure

AUDIT_METRIC = "disparity"
"""What findings and markers call the metric of an audit."""


def audit_fields(finding: Finding) -> dict[str, Any]:
    """Give a finding's fields, also under the names of an audit's table and JSON."""
    return vars(finding) | {
        "rate": finding.group_rate,
        "size": finding.worsening,
        "earlier_difference": finding.baseline,
    }


@dataclass(frozen=True, kw_only=True)
class AuditGroup:
    attribute: str
    group: str
    rows: int
    flagged: int
    rate: Figure
    judged: bool
    wrongly_favorable: int | None = None
    wrongly_unfavorable: int | None = None
    precision: Figure = None
    recall: Figure = None
    people: int | None = None
    """How many people the rows belong to. None if each row is one."""


@dataclass(frozen=True, kw_only=True)
class FlaggedColumn:
    column: str
    share: float


@dataclass(frozen=True, kw_only=True)
class DetectorSummary:
    detector: str
    flagged: int
    rate: float


@dataclass(frozen=True, kw_only=True)
class RuleSummary:
    """A dependency between columns, stated or found, and how many cells break it."""

    rule: str
    cells: int


@dataclass(frozen=True, kw_only=True)
class AuditCheck(Check):
    kind: Literal["audit"] = "audit"
    verb: str
    flagged: int
    rate: float
    blind: str | None
    """Why the flags may be incomplete."""
    findings: list[Finding]
    groups: list[AuditGroup]
    columns: list[FlaggedColumn]
    violations: list[ViolationSummary]
    detectors: list[DetectorSummary] = field(default_factory=list)
    """Empty unless there are several."""
    rules: list[RuleSummary] = field(default_factory=list)
    baseline: str | None = None
    """The name of the earlier batch, if the check is of how much the disparity grew."""

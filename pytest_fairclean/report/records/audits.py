"""The typed record of a check on an audit."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from .checks import Check, Figure, Finding, ViolationSummary


@dataclass(frozen=True, kw_only=True)
class AuditFinding:
    """The verdict on one pair of groups, for whole rows or for one column."""

    attribute: str
    group: str
    reference: str
    column: str | None = None
    rate: Figure
    reference_rate: Figure
    low: Figure
    high: Figure
    p_value: Figure
    size: Figure
    """The size of the difference, or with an earlier batch, how much it grew."""
    size_high: Figure
    verdict: str
    reason: str | None = None
    advice: str | None = None
    rows_needed: int | None = None
    opinion: str | None = None
    earlier_difference: Figure = None
    """`rate - reference_rate` in an earlier batch. With one, `low` and `high` bound `size`."""
    supported_limit: Figure = None
    """The tightest `rule_out` that data of this size can support, whatever the result."""
    accepted: bool = False
    """Whether an `accepted_risk` marker lets it pass despite its verdict."""


AnyFinding: TypeAlias = Finding | AuditFinding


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
class AuditCheck(Check):
    kind: Literal["audit"] = "audit"
    verb: str
    flagged: int
    rate: float
    blind: str | None
    """Why the flags may be incomplete."""
    findings: list[AuditFinding]
    groups: list[AuditGroup]
    columns: list[FlaggedColumn]
    violations: list[ViolationSummary]
    baseline: str | None = None
    """The name of the earlier batch, if the check is of how much the disparity grew."""

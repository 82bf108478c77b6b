"""The typed records of checks on subgroups and on trends."""

from dataclasses import dataclass, field
from typing import Literal

from .checks import Check
from .reasons import Figure
from .subgroups import RuledOut


@dataclass(frozen=True, kw_only=True)
class SubgroupCheck(Check):
    kind: Literal["subgroups"] = "subgroups"
    verb: str | None = None
    """What an audit does to rows. None for a comparison."""
    baseline: str | None = None
    searched: list[str]
    """The columns that may describe a subgroup."""
    refits: int = 1
    ruled_out: list[RuledOut] = field(default_factory=list)
    """The largest subgroups first. Empty if one is hit."""
    questions: list[str] = field(default_factory=list)
    """What the team must settle before the search can give a pass."""
    shortfall: str | None = None
    """Why the rows are too few for a pass."""


@dataclass(frozen=True, kw_only=True)
class PeriodSummary:
    period: str
    position: int
    """Among all periods, from 0. Those with under ten people in a group are withheld."""
    rate: float
    reference_rate: float
    low: float
    high: float
    """The interval of `rate - reference_rate`."""


@dataclass(frozen=True, kw_only=True)
class Drift:
    """What became of the disparity between two groups, over the periods."""

    rate: str
    attribute: str
    group: str | None = None
    reference: str | None = None
    is_together: bool = False
    """Whether the group is everyone but the reference. It has no `periods`."""
    column: str | None = None
    verdict: str
    reason: str | None = None
    """Why there are no figures."""
    is_sudden: bool = False
    """Whether the figures set the `later_periods` against the others, or else follow a line."""
    later_periods: int = 0
    is_erratic: bool = False
    """Whether it grew by more than sampling explains, and only its scatter leaves a doubt."""
    start: Figure = None
    end: Figure = None
    """The group's rate less the reference's."""
    growth: Figure = None
    low: Figure = None
    high: Figure = None
    most: Figure = None
    """The most that it may have grown, slowly or suddenly."""
    has_latest: bool = False
    """Whether the latest period has enough people to be judged by itself."""
    periods: list[PeriodSummary] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TrendCheck(Check):
    kind: Literal["trend"] = "trend"
    time: str
    periods: int
    drifts: list[Drift]
    """The gravest first."""
    small_groups: list[str] = field(default_factory=list)
    """Those that are too small to be followed, and are judged only within everyone else."""
    most_otherwise: Figure = None
    """The most that a gap may have grown under other readings of what was left unsaid."""
    questions: list[str] = field(default_factory=list)
    """Why the figures cannot give a pass, and what would settle that."""

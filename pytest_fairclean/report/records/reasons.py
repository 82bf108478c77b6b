"""Why a finding's figures cannot settle its verdict. `wording/reasons.py` puts each into words."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Figure: TypeAlias = float | None


@dataclass(frozen=True, kw_only=True)
class TooFewGroups:
    """`min_group_size` leaves no pair of groups to compare."""

    kind: Literal["too few groups"] = "too few groups"


@dataclass(frozen=True, kw_only=True)
class TooFewPeople:
    kind: Literal["too few people"] = "too few people"
    group: str
    rate: str | None = None
    """The rate that rests on them. None if they are the whole group."""
    people: int
    needed: int
    is_earlier: bool = False
    """Whether this is so in the earlier batch of an audit."""


@dataclass(frozen=True, kw_only=True)
class Undefined:
    kind: Literal["undefined"] = "undefined"
    group: str
    rate: str


@dataclass(frozen=True, kw_only=True)
class Dominated:
    """A few people make most of the uncertainty in a group's mean."""

    kind: Literal["dominated"] = "dominated"
    group: str
    rate: str
    people: int
    share: float


@dataclass(frozen=True, kw_only=True)
class Withheld:
    """Stands in for a reason that would say too much about the members of a small group."""

    kind: Literal["withheld"] = "withheld"
    group: str
    rate: str | None = None
    """The rate that has too few people, if the group itself may have more."""
    needed: int


@dataclass(frozen=True, kw_only=True)
class Degenerate:
    """A model hardly decides, or a few amounts set the scale, so that gaps mean nothing."""

    kind: Literal["degenerate"] = "degenerate"
    how: Literal["inverted", "guessing", "one-sided", "constant", "dominated"]
    side: int
    """0 for the baseline, 1 for the side under test."""
    share: float
    """Of people who get the rarer outcome, or of the variance that a few `people` make."""
    true_share: float
    rarer_is_favorable: bool
    people: int


@dataclass(frozen=True, kw_only=True)
class Saturated:
    """An audit flags nearly every row."""

    kind: Literal["saturated"] = "saturated"


@dataclass(frozen=True, kw_only=True)
class Question:
    """Something about the set-up is open, and no figure can answer it. It brings its own words."""

    kind: Literal["question"] = "question"
    why: str
    advice: str | None = None


Obstacle: TypeAlias = (
    TooFewGroups
    | TooFewPeople
    | Undefined
    | Dominated
    | Withheld
    | Degenerate
    | Saturated
    | Question
)
"""A reason that holds within one reading."""


@dataclass(frozen=True, kw_only=True)
class Way:
    """How a finding comes out under one reading. With no rate, a second opinion found nothing."""

    conditions: tuple[str, ...]
    """Each as in "if the people who are dropped are denied"."""
    rate: str | None = None
    baseline: Figure = None
    cleaned: Figure = None
    high: Figure = None
    """The high end of the harm."""
    obstacle: Obstacle | None = None


@dataclass(frozen=True, kw_only=True)
class Disagreement:
    """The verdict depends on something that the team left unsaid."""

    kind: Literal["disagreement"] = "disagreement"
    questions: tuple[str, ...]
    """Each names the argument that settles it."""
    ways: tuple[Way, ...]


Reason: TypeAlias = Obstacle | Disagreement

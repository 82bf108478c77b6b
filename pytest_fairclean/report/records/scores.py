"""What a check records about scores, cut-offs and controls."""

from dataclasses import dataclass

from .reasons import Figure

OVER_SMALLER_GROUP = "over the smaller group's own people"
"""Ends the `opinion` of a finding whose adjusted gap is not averaged over both groups."""


@dataclass(frozen=True, kw_only=True)
class CalibrationPoint:
    """At least ten people with similar scores."""

    score: float
    outcome: float
    people: int


@dataclass(frozen=True, kw_only=True)
class CalibrationCurve:
    attribute: str
    group: str
    baseline: list[CalibrationPoint]
    """Empty in an assessment."""
    cleaned: list[CalibrationPoint]


@dataclass(frozen=True, kw_only=True)
class AdjustedGap:
    """A gap among people with like controls, beside the raw one. Both are reference minus group."""

    attribute: str
    group: str
    reference: str
    rate: str
    threshold: float | None = None
    raw_baseline: Figure
    raw: Figure
    raw_ratio: Figure
    adjusted_baseline: Figure
    adjusted: Figure
    adjusted_ratio: Figure
    low: Figure
    high: Figure
    """With `low`, the interval of the size of `adjusted`."""
    rows: int
    left_out: int
    """Of the two groups' `rows`, those with no counterpart in the other group."""
    group_rows: int = 0
    group_left_out: int = 0
    """The part of `rows` and of `left_out` that is the group's. The rest is the reference's."""


@dataclass(frozen=True, kw_only=True)
class GapAtThreshold:
    """One finding's figures at one of the thresholds, named as in `Finding`."""

    threshold: float
    baseline: Figure
    cleaned: Figure
    low: Figure
    high: Figure
    verdict: str


@dataclass(frozen=True, kw_only=True)
class ThresholdCurve:
    """The leading finding at every threshold."""

    rate: str
    attribute: str | None
    group: str | None
    reference: str | None
    points: list[GapAtThreshold]

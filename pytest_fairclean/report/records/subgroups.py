"""The typed record of a subgroup that a search found, and of what a search rules out."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SubgroupSummary:
    subgroup: str
    """Its one or two conditions."""
    column: str | None = None
    """In an audit, where the flags are. None for whole rows."""
    people: int
    rate: float
    """The share that is flagged, or that loses the favorable decision less that which gains it."""
    rest_rate: float
    low: float
    high: float
    """The interval of `rate - rest_rate`, which allows for the search."""
    caveat: str | None = None
    """Why the figures are less than a whole search's, or under which reading they hold."""


@dataclass(frozen=True, kw_only=True)
class RuledOut:
    """No subgroup of this `share` of the rows or more is hit over `most` harder than the rest."""

    share: float
    most: float

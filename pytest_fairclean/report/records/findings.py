"""The typed record of one verdict, and of the groups that are held to a looser bound."""

import math
from dataclasses import dataclass, replace
from typing import Self

from .reasons import Figure, Reason


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The verdict on one metric, for one pair of groups, one group, or everyone.

    In an audit the metric is the disparity, the baseline is the earlier batch, and a gap is the
    group's share of flagged rows less the reference's.
    """

    metric: str
    rate: str
    attribute: str | None = None
    group: str | None = None
    reference: str | None = None
    is_reference_worse_off: bool = False
    """Which way the gap runs on the side under test."""
    of_many: bool = False
    """Whether the attribute has more than two groups, so that a message must name the pair."""
    is_together: bool = False
    """Whether the group is several, taken together: everyone else, or the `members`."""
    members: tuple[str, ...] = ()
    """The smallest groups, if the finding is on those together."""
    column: str | None = None
    """In an audit, the column that is judged. None for whole rows."""
    opinion: str | None = None
    """For a second opinion, where it looked, as in "with boosted trees"."""
    threshold: float | None = None
    """Which of the assertion's `thresholds` it is judged at."""
    group_rate: Figure = None
    reference_rate: Figure = None
    """In an audit, the two groups' shares."""
    baseline: Figure = None
    cleaned: Figure = None
    gap: Figure = None
    """The size of the gap on the side under test: the greatest under any reading."""
    worsening: Figure = None
    low: Figure = None
    high: Figure = None
    size_high: Figure = None
    """The high end of the harm, where `low` and `high` bound a ratio or a signed difference."""
    high_otherwise: Figure = None
    """The same under the other readings of what was left unsaid. Infinite if one has none."""
    rule_out: Figure = None
    """The harm that it must rule out, which is the check's own unless a group is small."""
    people: Figure = None
    """Where `rule_out_people` sets that bound, how many stand behind the smaller group's rate."""
    looser_with: int | None = None
    """Where `rule_out_people` is off, the usual value of it, if that would loosen this bound."""
    is_new_gap: bool = False
    """Whether the gap changed sides, so that all of it counts as the worsening."""
    p_value: Figure = None
    verdict: str = "inconclusive"
    reasons: tuple[Reason, ...] = ()
    """Why the figures cannot settle the verdict."""
    opinion_advice: str | None = None
    """What a second opinion says about itself, as a sentence."""
    rows_needed: int | None = None
    people_needed: int | None = None
    """If a group is too small for any change to pass, about how many people it needs."""
    supported_limit: Figure = None
    """The tightest `rule_out` that data of this size can support, whatever the result."""
    accepted: bool = False
    """Whether an `accepted_risk` marker lets it pass despite its verdict."""

    @property
    def pair(self) -> tuple[str | None, ...]:
        """The metric and the groups that the finding is about."""
        return self.metric, self.attribute, self.group, self.reference

    @property
    def sides(self) -> tuple[str | None, str | None]:
        """The group that is worse off and the other one, whichever is the reference."""
        pair = self.group, self.reference
        return pair[::-1] if self.is_reference_worse_off else pair

    @property
    def subject(self) -> tuple[str | None, ...]:
        """What the finding is about, which is the same under every reading."""
        return *self.pair, self.column, self.opinion

    @property
    def worst_case(self) -> float | None:
        """The most that the harm may be under any reading. None if one has no interval."""
        own = self.high if self.size_high is None else self.size_high
        if own is None:
            return None
        worst = own if self.high_otherwise is None else max(own, self.high_otherwise)
        return worst if math.isfinite(worst) else None

    def having(self, **changes: object) -> Self:
        """Copy it with changes. For thousands of pairs, `dataclasses.replace` is too slow."""
        assert changes.keys() <= vars(self).keys()
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed

    def covering(self, other: "Finding") -> Self:
        """Make any acceptance of this finding cover its counterpart under another reading too."""
        high = other.worst_case
        if high is None or other.reasons:
            high = math.inf
        if self.high_otherwise is not None:
            high = max(high, self.high_otherwise)
        gaps = [gap for gap in (self.gap, other.gap) if gap is not None]
        return replace(self, high_otherwise=high, gap=max(gaps, default=None))


@dataclass(frozen=True, kw_only=True)
class LooserBound:
    """A group that is too small to rule out as little as the check's `rule_out`."""

    attribute: str
    group: str
    rate: str
    rule_out: Figure
    """The harm that is ruled out. None if that is done only within everyone else."""

"""Following each pair of groups through the periods, and judging whether their gap grew."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.columns.dates import as_moments
from ...data.groups.attributes import Attribute
from ...data.parsed import ParsedData
from ...errors import DataError, UsageError
from ...report.records.nightly import Drift, PeriodSummary
from ...settings import LEAST_PEOPLE
from ...stats.trend import Course, Periods, Trend, trend
from ...stats.verdicts import INCONCLUSIVE, WORSE, Judgement, Limits, critical_value, judge
from ..judging.groups import everyone_else

NO_DRIFT = "no drift"
TOO_SMALL = "too small"
_GRAVITY = [WORSE, INCONCLUSIVE, NO_DRIFT, TOO_SMALL]
_SMALL_GROUP = 3 * LEAST_PEOPLE
"""A group with this many in one half of the periods, and too few in the other, came or went."""


@dataclass(frozen=True)
class Followed:
    """A value for each row, whose mean is compared between an attribute's groups."""

    rate: str
    attribute: Attribute
    judged: Array
    """A mask of the groups that are compared."""
    values: Array
    among: Array | None = None
    """A mask of the rows that the rate is of, if not all."""
    column: str | None = None


@dataclass(frozen=True)
class Pair:
    """Two groups through the periods. With no `trend`, the drift's reason says why."""

    drift: Drift
    trend: Trend | None = None
    courses: Sequence[Course] = ()
    """The line, and then the latest period against the others, if it has enough people."""


class Timeline:
    """Some rows of a table, cut into periods."""

    def __init__(self, data: ParsedData, rows: Array, alpha: float) -> None:
        if data.times is None:
            raise UsageError(
                "A trend needs to know when each row is from. Put all periods into one table or "
                "folder, and name the column of dates in Dataset(time=)."
            )
        times = data.times[rows]
        if undated := int(np.isnan(times).sum()):
            raise DataError(f"{data.time!r} is missing in {undated:,} rows, and a trend needs all.")
        self._data = data
        self._rows = rows
        self._people = data.person_ids[rows]
        self._z = critical_value(alpha)
        self._periods = Periods.of(times)
        is_late = 2 * self._periods.codes >= len(self._periods)
        self._halves = {"earlier": ~is_late, "later": is_late}
        self.names = _names(self._periods, data.specs[data.time].kind == "date")

    def judged_pairs(self, followed: Followed) -> Iterator[Pair]:
        """Add everyone else, who answer for the groups that are too small to be followed."""
        together = everyone_else(followed.attribute, followed.judged)
        yield from self.pairs(followed, is_covered=together is not None)
        if together is not None:
            (pair,) = self.pairs(replace(followed, attribute=together, judged=np.ones(2, bool)))
            # Less those of the large groups, their periods would give the small groups' away.
            yield replace(pair, drift=replace(pair.drift, is_together=True, periods=[]))

    def pairs(self, followed: Followed, *, is_covered: bool = False) -> Iterator[Pair]:
        attribute = followed.attribute
        drift = Drift(
            rate=followed.rate,
            attribute=attribute.name,
            column=followed.column,
            verdict=INCONCLUSIVE,
        )
        pairs = list(zip(*attribute.pairs(followed.judged), strict=True))
        if not pairs:
            yield Pair(replace(drift, reason="fewer than two groups are left to compare"))
        codes = attribute.codes[self._rows]
        if followed.among is not None:
            codes = np.where(followed.among, codes, -1)
        for reference, group in pairs:
            names = attribute.groups
            named = replace(drift, group=names[group], reference=names[reference])
            masks = codes == group, codes == reference
            pair = self._pair(named, followed.values, *masks)
            if is_covered and pair.trend is None and any(map(self._is_small, masks)):
                small = group if self._is_small(masks[0]) else reference
                pair = Pair(replace(drift, verdict=TOO_SMALL, group=names[small]))
            yield pair

    def _is_small(self, own: Array) -> bool:
        people = self._people_by_half(own).values()
        return min(people) < LEAST_PEOPLE and max(people) < _SMALL_GROUP

    def _people_by_half(self, own: Array) -> dict[str, int]:
        return {
            half: len(pd.unique(self._people[own & rows])) for half, rows in self._halves.items()
        }

    def _pair(self, drift: Drift, values: Array, group: Array, reference: Array) -> Pair:
        if reason := self._too_few(drift, group, reference):
            return Pair(replace(drift, reason=reason))
        weights = None if self._data.weights is None else self._data.weights[self._rows]
        found = trend(
            values, self._periods, group, reference, weights=weights, person_ids=self._people
        )
        if found.line is None or found.latest is None:
            return Pair(replace(drift, reason="fewer than two periods have both groups"))
        differences = found.rates - found.reference_rates
        periods = [
            PeriodSummary(
                period=self.names[at],
                position=at,
                rate=found.rates[at],
                reference_rate=found.reference_rates[at],
                low=differences[at] - self._z * found.errors[at],
                high=differences[at] + self._z * found.errors[at],
            )
            for at in np.flatnonzero(found.people >= LEAST_PEOPLE).tolist()
        ]
        has_latest = found.people[-1] >= LEAST_PEOPLE
        courses = [found.line, found.latest] if has_latest else [found.line]
        return Pair(replace(drift, periods=periods, has_latest=has_latest), found, courses)

    def _too_few(self, drift: Drift, group: Array, reference: Array) -> str | None:
        """A line must rest on enough people at each end, also lest it give their outcomes away."""
        if len(self.names) < 2:
            return f"{self._data.time} has only one value"
        for name, own in (drift.group, group), (drift.reference, reference):
            for half, people in self._people_by_half(own).items():
                if people < LEAST_PEOPLE:
                    return f"{name} has under {LEAST_PEOPLE} people in the {half} periods"
        return None


def judged(pairs: Sequence[Pair], limits: Limits, alpha: float) -> list[Drift]:
    """Judge all pairs together, and list the gravest first."""
    growths = [course.growth for pair in pairs for course in pair.courses]
    judgements = iter(judge(growths, limits, alpha))
    drifts = [_decided(pair, islice(judgements, len(pair.courses))) for pair in pairs]
    return sorted(drifts, key=_gravity)


def _gravity(drift: Drift) -> tuple[int, bool, float]:
    """A named group says more about a failure than everyone else does."""
    figure = drift.low if drift.verdict == WORSE else drift.most
    is_vague = drift.is_together and drift.verdict != NO_DRIFT
    return _GRAVITY.index(drift.verdict), is_vague, -(figure or 0)


def _decided(pair: Pair, judgements: Iterable[Judgement]) -> Drift:
    own = list(judgements)
    if not own:
        return pair.drift
    verdicts = [each.verdict if each.verdict in _GRAVITY else NO_DRIFT for each in own]
    verdict = min(verdicts, key=_GRAVITY.index)
    # A jump in the latest period also tilts the line, and a slope also lifts the latest period.
    at = int(np.argmax([each.low for each in own])) if verdict == WORSE else 0
    return replace(
        pair.drift,
        verdict=verdict,
        is_sudden=at > 0,
        start=pair.courses[at].start,
        end=pair.courses[at].end,
        growth=own[at].estimate,
        low=own[at].low,
        high=own[at].high,
        most=max(0, *(each.high for each in own)),
    )


def _names(periods: Periods, are_dates: bool) -> list[str]:
    """Name each period by its start, no more exactly than it takes to tell them apart."""
    if not are_dates:
        for digits in range(12):
            names = [f"{each:.{digits}f}" for each in periods.first]
            if len(set(names)) == len(names):
                break
        return names
    moments = as_moments(pd.Series(periods.first))
    for layout in "%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S":
        names = moments.dt.strftime(layout).tolist()
        if len(set(names)) == len(names):
            break
    return names

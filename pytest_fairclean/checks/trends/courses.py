"""Following each pair of groups through the periods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.columns.dates import as_moments
from ...data.groups.attributes import Attribute
from ...data.parsed import ParsedData
from ...errors import DataError, UsageError
from ...report.records.nightly import Drift, PeriodSummary
from ...settings import LEAST_PEOPLE
from ...stats.trend import Course, Periods, trend
from ...stats.verdicts import INCONCLUSIVE, critical_value
from ..judging.groups import everyone_else, is_finer

TOO_SMALL = "too small"
_SMALL_GROUP = 3 * LEAST_PEOPLE
"""A group with this many in one half of the periods, and too few in the other, came or went."""
_MONTH = 30
"""Over more days than this, the hours are dropped, so that the last day can be a period."""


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
    is_finer: bool = False
    """Whether the attribute is one of `finer_attributes`."""


@dataclass(frozen=True)
class Pair:
    """Two groups through the periods. With no `courses`, the drift's reason says why."""

    drift: Drift
    courses: Sequence[Course] = ()
    """The line comes first."""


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
        are_dates = data.specs[data.time].kind == "date"
        is_by_day = are_dates and np.ptp(times) > _MONTH
        self._periods = Periods.of(np.floor(times) if is_by_day else times)
        is_late = 2 * self._periods.codes >= len(self._periods)
        self._halves = {"earlier": ~is_late, "later": is_late}
        self.names = _names(self._periods, are_dates)

    def earliest(self, share: float) -> Array:
        """List the rows of the fewest earliest periods that hold `share` of all."""
        codes = self._periods.codes
        return self._rows[codes <= np.quantile(codes, share, method="lower")]

    def finer_pairs(self, followed: Followed) -> Iterator[Pair]:
        """Set each pooled value, and the unknown group, against the first."""
        attribute = replace(followed.attribute, is_against_first=True)
        for pair in self.pairs(replace(followed, attribute=attribute)):
            names = pair.drift.group, pair.drift.reference
            if pair.courses and is_finer(self._data, attribute.name, *names):
                yield pair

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
            if is_covered and not pair.courses and any(map(self._is_small, masks)):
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
        if found.line is None:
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
        return Pair(replace(drift, periods=periods, has_latest=bool(found.latest)), found.courses)

    def _too_few(self, drift: Drift, group: Array, reference: Array) -> str | None:
        """A line must rest on enough people at each end, also lest it give their outcomes away."""
        if len(self.names) < 2:
            return f"{self._data.time} has only one value"
        for name, own in (drift.group, group), (drift.reference, reference):
            for half, people in self._people_by_half(own).items():
                if people < LEAST_PEOPLE:
                    return f"{name} has under {LEAST_PEOPLE} people in the {half} periods"
        return None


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

"""Whether the disparity between two groups has grown over a run of periods.

A slow drift shows in a line through all periods, and a sudden one in a step between the earlier
periods and the later. The line, the latest step and the gravest of the other steps are judged. So
are steps within the recent periods, as an old fault that was mended would hide its return.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtr, ndtri, stdtrit

from ..arrays import Array
from ..settings import LEAST_PEOPLE
from .intervals import Interval

_MOST_TIMES = 60
_PARTS = 30
_ENOUGH_TO_SHOW_SCATTER = 5
"""With fewer spare periods than this, only the noise of sampling is counted."""
_MIXES = np.array([[-1, 1], [0, 1], [1, 2]])
"""Of a start and an end. A disparity has grown if all three lie on one side of zero."""


@dataclass(frozen=True)
class Periods:
    codes: Array
    """Each row's period, from the earliest."""
    first: Array
    last: Array
    """The earliest and the latest time in each period."""

    @classmethod
    def of(cls, times: Array) -> "Periods":
        """Take each distinct time as a period, or cut more than 60 into 30 equal parts.

        The latest full batch is then a period too, lest the batches before it water it down.
        """
        ranks, distinct = pd.factorize(times, sort=True)
        count = len(distinct) if len(distinct) <= _MOST_TIMES else _PARTS
        period = np.arange(len(distinct)) * count // len(distinct)
        sizes = np.bincount(ranks)
        is_full = sizes >= max(np.median(sizes) / 2, 2 * LEAST_PEOPLE)
        within_last = np.flatnonzero(period == count - 1)[1:]
        for start in within_last[is_full[within_last]][-1:]:
            period[start:] = count
        starts = period.searchsorted(np.arange(period[-1] + 2))
        return cls(period[ranks], distinct[starts[:-1]], distinct[starts[1:] - 1])

    def __len__(self) -> int:
        return len(self.first)


@dataclass(frozen=True)
class Course:
    """The disparity at the start and at the end, by each of some fits through the periods."""

    ends: Array
    """For each fit, the start and the end."""
    sampling: Array
    scatter: Array
    """The errors of their `_MIXES`: by the noise of sampling, and by the periods' misfit."""
    spare_periods: int
    later_periods: Array
    """For each fit, the number of periods after its step, or 0 for a line."""

    @property
    def start(self) -> float:
        return self.ends[self._clearest, 0]

    @property
    def end(self) -> float:
        return self.ends[self._clearest, 1]

    @property
    def since(self) -> int:
        return self.later_periods[self._clearest]

    @property
    def _clearest(self) -> int:
        return int(self._reached(-self._reach(self._corrected(np.array(2.0)))).argmax())

    def high(self, z: float) -> float:
        """Bound the growth from `start` to `end`, whatever the worse fits allow."""
        return self._reached(self._reach(np.array(z)))[self._clearest]

    def without_scatter(self) -> "Course":
        return replace(self, scatter=0 * self.scatter)

    def growth(self, z: Array) -> tuple[Array, Array]:
        """Bound how much further behind the group that is behind at the end has fallen.

        A disparity that changed sides counts from zero, unless its size fell by more than half.
        The low end allows for the choice among the fits, and the high end holds for them all.
        """
        z = np.asarray(z)
        low = self._reached(-self._reach(self._corrected(z))).max(axis=-1)
        high = self._reached(self._reach(z)).max(axis=-1)
        return np.atleast_1d(low), np.atleast_1d(high)

    def _corrected(self, z: Array) -> Array:
        return np.where(z > 0, -ndtri(ndtr(-z) / len(self.ends)), 0)

    def _reach(self, z: Array) -> Array:
        z = z[..., None, None]
        t = -stdtrit(max(self.spare_periods, 1), ndtr(-z.clip(max=20)))
        return np.maximum(z * self.sampling, t * self.scatter)

    def _reached(self, reach: Array) -> Array:
        values = self.ends @ _MIXES.T
        return np.maximum((values + reach).min(axis=-1), (reach - values).min(axis=-1))


@dataclass(frozen=True)
class Trend:
    """One group against its reference. Arrays go by period, and are NaN where a group is absent."""

    rates: Array
    reference_rates: Array
    errors: Array
    """The standard error of each period's difference."""
    people: Array
    """The number of people in the smaller of the two groups."""
    line: Course | None = None
    """None unless two periods have both groups."""
    latest: Course | None = None
    """None unless the latest period has enough people."""
    steps: Course | None = None
    """Every earlier step that has enough people on both sides."""
    recent: tuple[Course, ...] = ()
    """The later steps within the last half of the periods, within the last quarter, and so on."""

    @property
    def courses(self) -> list[Course]:
        return [each for each in (self.line, self.latest, self.steps, *self.recent) if each]

    @property
    def growths(self) -> list[Interval]:
        """What `verdicts.judge` takes. The most that it may have grown is the largest high end."""
        return [each.growth for each in self.courses]


def trend(
    values: Array,
    periods: Periods,
    group: Array,
    reference: Array,
    *,
    weights: Array | None = None,
    person_ids: Array | None = None,
) -> Trend:
    """Follow a group's mean less its reference's through the periods.

    Args:
        values: For each row, a flag, a decision or an amount.
        periods: The rows' periods.
        group: A mask of the group's rows. For a rate such as recall, only those that it is of.
        reference: The same for the reference.
        weights: The rows' weights.
        person_ids: Equal for the rows of one person, who may be in many periods.
    """
    rows = np.flatnonzero(group | reference)
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    people = np.arange(len(rows)) if person_ids is None else pd.factorize(person_ids[rows])[0]
    cells = _Cells(values[rows] * 1.0, periods.codes[rows], group[rows], weights, len(periods))
    reference_rates, rates = cells.means.T
    covariance = cells.covariance(people)
    errors = np.where(np.isnan(cells.differences), np.nan, covariance.diagonal() ** 0.5)
    found = Trend(rates, reference_rates, errors, cells.fewest(people))
    has_both = np.flatnonzero(~np.isnan(cells.differences))
    if len(has_both) < 2:
        return found

    def course(progresses: Array) -> Course | None:
        return cells.course(has_both, progresses, covariance) if len(progresses) else None

    cuts = cells.cuts(people, has_both)
    steps = has_both >= cuts[:, None]
    is_latest = cuts == len(periods) - 1
    # The line goes by rank, so that a few rows with a stray date cannot lever it.
    line = (has_both - has_both[0]) / np.ptp(has_both)
    return replace(
        found,
        line=course(line[None]),
        latest=course(steps[is_latest]),
        steps=course(steps[~is_latest]),
        recent=tuple(_recent_courses(cells, people, has_both, covariance)),
    )


def _recent_courses(
    cells: "_Cells", people: Array, periods: Array, covariance: Array
) -> Iterator[Course]:
    while len(periods := periods[len(periods) // 2 :]) >= _ENOUGH_TO_SHOW_SCATTER + 2:
        cuts = cells.cuts(people, periods)
        if len(cuts := cuts[cuts >= np.median(periods)]):
            yield cells.course(periods, periods >= cuts[:, None], covariance)


class _Cells:
    """The rows of two groups, by period and group."""

    def __init__(
        self, values: Array, periods: Array, in_group: Array, weights: Array, count: int
    ) -> None:
        self._periods = periods
        self._count = count
        self._cells = 2 * periods + in_group
        sizes = self._sums(self._cells, weights)
        shares = weights / sizes.flat[self._cells]
        self._pulls = np.where(in_group, shares, -shares)
        """How far each row moves its period's difference."""
        self._largest_pulls = np.zeros(count)
        np.maximum.at(self._largest_pulls, periods, shares)
        with np.errstate(all="ignore"):
            self.means = self._sums(self._cells, weights * values) / sizes
            self._precisions = 1 / self._sums(self._cells, shares**2).sum(axis=1)
        self.differences = self.means[:, 1] - self.means[:, 0]
        # The mean of a cell of a few rows would hide their spread.
        self._residuals = _centred(_centred(values, in_group * 1, weights), periods, weights)
        self._unit = abs(self._residuals).max(initial=0) or 1

    def _sums(self, cells: Array, terms: Array | None = None) -> Array:
        return np.bincount(cells, terms, 2 * self._count).reshape(-1, 2)

    def covariance(self, people: Array) -> Array:
        """Give the covariance of the periods' differences, by the noise of sampling."""
        shape = people.max(initial=0) + 1, self._count
        by_person = csr_array((self._pulls * self._residuals, (people, self._periods)), shape)
        return (by_person.T @ by_person).toarray()

    def fewest(self, people: Array) -> Array:
        """Count the people of the smaller group in each period."""
        visits = pd.unique(people * 2 * self._count + self._cells)
        return self._sums(visits % (2 * self._count)).min(axis=1)

    def cuts(self, people: Array, periods: Array) -> Array:
        """List the `periods` before which a cut leaves enough of both groups on both sides."""
        kept = np.isin(self._periods, periods)
        members = people[kept] * 2 + self._cells[kept] % 2
        spans = pd.Series(self._cells[kept]).groupby(members, sort=False)
        arrived = self._sums(spans.min().to_numpy()).cumsum(axis=0)
        staying = self._sums(spans.max().to_numpy())[::-1].cumsum(axis=0)[::-1]
        fewest = np.minimum(arrived[periods[:-1]], staying[periods[1:]]).min(axis=1)
        return periods[1:][fewest >= LEAST_PEOPLE]

    def course(self, periods: Array, progresses: Array, covariance: Array) -> Course:
        """Fit the differences of `periods`, which each fit lays at a progress from 0 to 1."""
        precisions, differences = self._precisions[periods], self.differences[periods]
        designs = np.stack([1.0 - progresses, progresses], axis=1)
        inverses = np.linalg.inv(designs * precisions @ designs.swapaxes(1, 2))
        mixes = inverses @ (designs * precisions)
        ends = mixes @ differences
        sampling = mixes @ covariance[np.ix_(periods, periods)] @ mixes.swapaxes(1, 2)
        # Rows that are all alike do not show that nobody could differ, so one who does is added.
        unseen = (abs(mixes) * self._largest_pulls[periods]).max(axis=-1) * self._unit
        sampling += np.eye(2) * unseen[:, None] ** 2
        spare = len(periods) - 2
        scatter = np.zeros(len(ends))
        if spare >= _ENOUGH_TO_SHOW_SCATTER:
            misfits = differences - np.einsum("fe,fep->fp", ends, designs)
            scatter = misfits**2 @ precisions / spare
        later = progresses.sum(axis=1) if progresses.dtype == bool else np.zeros(1, int)
        return Course(
            ends, _errors(sampling), _errors(scatter[:, None, None] * inverses), spare, later
        )


def _errors(covariances: Array) -> Array:
    return np.einsum("mi,fij,mj->fm", _MIXES, covariances, _MIXES).clip(0) ** 0.5


def _centred(values: Array, codes: Array, weights: Array) -> Array:
    return values - np.bincount(codes, weights * values)[codes] / np.bincount(codes, weights)[codes]

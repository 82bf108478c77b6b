"""Whether the disparity between two groups has grown over a run of periods.

A slow drift shows in a line through all periods, and a sudden one in the latest period against
the earlier ones. Both are judged.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from ..arrays import Array
from .intervals import Interval

_MOST_TIMES = 60
_PARTS = 30
_ENOUGH_TO_SHOW_SCATTER = 5
"""With fewer spare periods than this, only the noise of sampling is counted."""


@dataclass(frozen=True)
class Periods:
    codes: Array
    """Each row's period, from the earliest."""
    first: Array
    last: Array
    """The earliest and the latest time in each period."""

    @classmethod
    def of(cls, times: Array) -> "Periods":
        """Take each distinct time as a period, or cut more than 60 into 30 equal parts."""
        ranks, distinct = pd.factorize(times, sort=True)
        count = len(distinct) if len(distinct) <= _MOST_TIMES else _PARTS
        period = np.arange(len(distinct)) * count // len(distinct)
        starts = period.searchsorted(np.arange(count + 1))
        return cls(period[ranks], distinct[starts[:-1]], distinct[starts[1:] - 1])

    def __len__(self) -> int:
        return len(self.first)


@dataclass(frozen=True)
class Course:
    """The disparity at the start and at the end, by one way to look at the periods."""

    start: float
    end: float
    covariances: Array
    """Of those two: by the noise of sampling, and by the scatter of the periods."""
    spare_periods: int

    def growth(self, z: Array) -> tuple[Array, Array]:
        """Bound how much further behind the group that is behind at the end has fallen.

        A disparity that changed sides counts from zero, unless its size fell by more than half.
        """
        mixes = np.array([[-1, 1], [0, 1], [1, 2]])
        values = mixes @ [self.start, self.end]
        sampling, scatter = (
            np.einsum("mi,kij,mj->km", mixes, self.covariances, mixes).clip(0) ** 0.5
        )
        z = np.asarray(z)[..., None]
        t = -stdtrit(max(self.spare_periods, 1), ndtr(-z.clip(max=20)))
        reach = np.maximum(z * sampling, t * scatter)
        low, high = (
            np.maximum((values + end).min(axis=-1), (end - values).min(axis=-1))
            for end in (-reach, reach)
        )
        return np.atleast_1d(low), np.atleast_1d(high)


@dataclass(frozen=True)
class Trend:
    """One group against its reference. Arrays go by period, and are NaN where a group is absent."""

    rates: Array
    reference_rates: Array
    errors: Array
    """The standard error of each period's difference."""
    people: Array
    """The number of people in the smaller of the two groups."""
    line: Course | None
    latest: Course | None
    """Both are None unless two periods have both groups."""

    @property
    def growths(self) -> list[Interval]:
        """What `verdicts.judge` takes. The most that it may have grown is the larger high end."""
        return [each.growth for each in (self.line, self.latest) if each]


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
    has_both = np.flatnonzero(~np.isnan(cells.differences))
    line = latest = None
    if len(has_both) > 1:
        times = (periods.first + periods.last)[has_both]
        progress = (times - times[0]) / np.ptp(times)
        line, latest = (cells.course(has_both, each, people) for each in (progress, progress == 1))
    reference_rates, rates = cells.means.T
    return Trend(rates, reference_rates, *cells.errors_and_people(people), line, latest)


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
        with np.errstate(all="ignore"):
            self.means = self._sums(self._cells, weights * values) / sizes
            self._precisions = 1 / self._sums(self._cells, shares**2).sum(axis=1)
        self.differences = self.means[:, 1] - self.means[:, 0]
        # The mean of a cell of a few rows would hide their spread.
        self._residuals = _centred(_centred(values, in_group * 1, weights), periods, weights)
        self._unit = abs(self._residuals).max(initial=0) or 1

    def _sums(self, cells: Array, terms: Array | None = None) -> Array:
        return np.bincount(cells, terms, 2 * self._count).reshape(-1, 2)

    def errors_and_people(self, people: Array) -> tuple[Array, Array]:
        visits, keys = pd.factorize(people * 2 * self._count + self._cells)
        cells = keys % (2 * self._count)
        variances = self._sums(cells, np.bincount(visits, self._pulls * self._residuals) ** 2)
        errors = np.where(np.isnan(self.differences), np.nan, np.sqrt(variances.sum(axis=1)))
        return errors, self._sums(cells).min(axis=1)

    def course(self, periods: Array, progress: Array, people: Array) -> Course:
        """Fit the differences of `periods`, which lie at `progress` from 0 to 1."""
        design = np.c_[1.0 - progress, progress]
        precisions, differences = self._precisions[periods], self.differences[periods]
        inverse = np.linalg.inv(design.T * precisions @ design)
        mixes = np.zeros((2, self._count))
        mixes[:, periods] = inverse @ (design.T * precisions)
        ends = mixes[:, periods] @ differences
        pulls = mixes[:, self._periods] * self._pulls
        by_person = np.array([np.bincount(people, each * self._residuals) for each in pulls])
        # Rows that are all alike do not show that nobody could differ, so one who does is added.
        unseen = np.diag(abs(pulls).max(axis=1) ** 2) * self._unit**2
        spare = len(periods) - 2
        scatter = 0.0
        if spare >= _ENOUGH_TO_SHOW_SCATTER:
            scatter = precisions @ (differences - design @ ends) ** 2 / spare
        covariances = np.array([by_person @ by_person.T + unseen, scatter * inverse])
        return Course(ends[0], ends[1], covariances, spare)


def _centred(values: Array, codes: Array, weights: Array) -> Array:
    return values - np.bincount(codes, weights * values)[codes] / np.bincount(codes, weights)[codes]

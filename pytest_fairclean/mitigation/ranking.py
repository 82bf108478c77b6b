"""Ordering training rows by how much their repair closes the gaps."""

import math

import numpy as np
from scipy.special import expit

from ..arrays import Array
from ..models.builtin.encoding import Encoded
from ..models.builtin.influence import Influence, calibrated, cut_of, soft_decisions, under_quota
from ..models.problem import Problem
from .gaps import LEAST_LIFT, Gaps, Standing

_BATCHES = 20
"""In how many steps a whole budget is spent. The rows are valued afresh before each."""
_GAP_PER_ACCURACY = 5
"""How many points of a gap a point of accuracy is worth, when rows are ranked."""


class RepairOrder:
    """Ranks rows a batch at a time, and follows what each batch does to the margins.

    Beside the ranking of all rows it keeps one for each inner fold, made without that fold's rows,
    so that they can judge it. Arrays have a column for each fold, and a last one for all rows.

    Args:
        problem: The training rows.
        influence: Theirs, on their own held-out margins.
        decisions: Their held-out decisions.
        is_held_out: By row and inner fold.
        gaps: What is to be closed.
        most: How many rows may be ranked.
        flips: Whether a repair flips a row's label. Otherwise it drops the row.
        has_quota: Whether a fixed share of the rows is selected.
    """

    def __init__(
        self,
        problem: Problem[Encoded],
        influence: Influence,
        decisions: Array,
        is_held_out: Array,
        gaps: Gaps,
        *,
        most: int,
        flips: bool,
        has_quota: bool,
    ) -> None:
        margins = influence.margins
        self._influence = influence
        self._gaps = gaps
        self._decisions = decisions
        self._most = most
        self._flips = flips
        self._has_quota = has_quota
        self._labels = problem.labels[:, None].astype(float)
        self._weights = problem.row_weights[:, None]
        is_real = is_held_out.any(axis=1, keepdims=True)
        self._sees = np.hstack([is_real & ~is_held_out, is_real])
        self._shares = self._sees.sum(axis=0) / is_real.sum()
        self._margins = np.tile(margins[:, None], len(self._shares))
        self._cut = cut_of(margins, decisions)
        self._chances = calibrated(margins, problem.labels)
        # What a favorable decision adds to accuracy, as the system weighs its two errors.
        self._accuracy_gain = 2 * (expit(margins) - expit(self._cut)) * gaps.shares
        self._first_residuals = self._weights * (self._labels - expit(margins[:, None]))
        self._places = np.full(self._sees.shape, np.inf)
        self.count = 0
        """How many rows are ranked."""

    def first(self, count: int) -> Array:
        """Mark the first rows of each ranking. A fold's has fewer, as it sees fewer rows."""
        return self._places < np.round(count * self._shares)

    def extend(self, measured: Standing) -> None:
        """Rank more rows, until the gaps are expected to close from where they were `measured`."""
        gaps = self._gaps
        anchor = gaps.standing(self._soft()[0][:, -1])
        expected = measured
        while self.count < self._most and self._rank_batch(expected):
            soft = gaps.standing(self._soft()[0][:, -1])
            previous = expected
            expected = Standing(
                measured.rates + soft.rates - anchor.rates,
                measured.accuracy + soft.accuracy - anchor.accuracy,
            )
            is_stuck = gaps.left(expected) >= gaps.left(previous)
            if is_stuck or gaps.are_closed(expected) or not gaps.is_within_bounds(expected):
                break

    def _soft(self) -> tuple[Array, Array]:
        """Give the smoothed decisions at the present margins, and their slopes."""
        if not self._has_quota:
            return soft_decisions(self._margins, self._cut)
        cuts = [cut_of(column, self._decisions) for column in self._margins.T]
        return soft_decisions(self._margins, np.array(cuts))

    def _rank_batch(self, standing: Standing) -> bool:
        """Add the rows whose repair helps most, and tell whether there were any."""
        decisions, slopes = self._soft()
        worth, lifting = self._gaps.worth(standing, decisions[:, -1], self._chances)
        closing = self._values(worth + _GAP_PER_ACCURACY * self._accuracy_gain, slopes)
        lift = self._values(lifting, slopes)
        # Twice the least, so that what the real model does still meets it.
        helps = (closing > 0) & (lift > 2 * LEAST_LIFT * closing) & np.isinf(self._places)
        helps &= self._sees
        size = min(math.ceil(self._most / _BATCHES), self._most - self.count, helps[:, -1].sum())
        for column, share in enumerate(self._shares):
            taken = np.isfinite(self._places[:, column]).sum()
            rows = np.flatnonzero(helps[:, column])
            rows = rows[np.argsort(-closing[rows, column], kind="stable")]
            rows = rows[: round((self.count + size) * share) - taken]
            self._places[rows, column] = taken + np.arange(len(rows))
        self.count += int(size)
        self._follow_repairs()
        return bool(size)

    def _values(self, worth: Array, slopes: Array) -> Array:
        """Give what the loss of each row gains, where `worth` is that of a favorable decision."""
        slopes = slopes * self._sees
        gradient = worth[:, None] * slopes
        if self._has_quota:
            gradient = under_quota(gradient, slopes * self._gaps.shares[:, None])
        residuals = self._weights * (self._labels - expit(self._margins))
        return -residuals * self._influence.of(gradient)

    def _follow_repairs(self) -> None:
        """Move the margins by one Newton step towards the fit on the repaired rows."""
        repaired = np.isfinite(self._places)
        chances = expit(self._margins)
        residuals = self._labels - chances
        after = 1 - self._labels - chances if self._flips else 0
        pull = self._weights * np.where(repaired, after, residuals) - self._first_residuals
        start = self._influence.margins[:, None]
        pull += self._weights * expit(start) * expit(-start) * (self._margins - start)
        self._margins = start + self._influence.of(pull * self._sees / self._shares)

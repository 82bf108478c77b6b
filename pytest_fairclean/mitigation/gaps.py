"""The gaps that a repair is to close, measured on held-out decisions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from ..arrays import Array
from ..data.groups.attributes import Attribute
from ..stats.estimates import Outcomes, estimate_rates
from ..stats.metrics import Rate

LEAST_LIFT = 0.25
"""The share of a closing that must come from the gain of the groups that were behind."""

_MAX_ACCURACY_LOSS = 0.004
_MAX_GROWTH = 0.02
"""How far another gap may grow, unless chance explains more."""
_LEAST_CLOSED = 0.1
_CLOSED = 0.07
"""A gap counts as closed within this share of its first size, on either side of zero."""


@dataclass(frozen=True)
class Standing:
    """How the groups fare under some decisions."""

    rates: Array
    """For each rate and group, flattened, and signed so that higher is better."""
    accuracy: float
    growth: float = 0
    """The largest growth of a gap, as a share of what is allowed."""
    is_clearly_narrower: bool = False

    def towards(self, other: "Standing", share: float) -> "Standing":
        """Go a share of the way to another standing."""
        return Standing(
            self.rates + share * (other.rates - self.rates),
            self.accuracy + share * (other.accuracy - self.accuracy),
            self.growth + share * (other.growth - self.growth),
        )


class Gaps:
    """Every pair of groups. The clear gaps are to be closed, and the others must not grow.

    Args:
        before: The held-out decisions without any repair, on both sides.
        targets: The attributes whose gaps are to be closed, with codes for the same rows.
        others: Those whose gaps are only watched.
        rates: Those of the metric.
        alpha: The chance of finding a clear gap where there is none.
    """

    def __init__(
        self,
        before: Outcomes,
        targets: Sequence[Attribute],
        others: Sequence[Attribute],
        rates: Sequence[Rate],
        alpha: float,
    ) -> None:
        self._before = before
        self._attributes = [*targets, *others]
        self._rates = rates
        self._alpha = alpha
        weights = np.ones(len(before.row)) if before.weights is None else before.weights
        self.shares = weights / weights.sum()
        """Each row's share of all the weight."""

        # The groups of all attributes are numbered in one run, with one more for the unknown.
        counts = [len(each.groups) for each in self._attributes]
        self._n_groups = sum(counts)
        starts = np.cumsum(counts) - counts
        codes = np.array([each.codes for each in self._attributes], dtype=int)
        self._groups = np.where(codes < 0, self._n_groups, codes + starts[:, None])
        self.start = self.standing(before.decisions[0])

        pairs = [np.array(each.pairs()) for each in self._attributes]
        one_rate = np.hstack([own + at for own, at in zip(pairs, starts, strict=True)])
        ends = np.hstack([one_rate + number * self._n_groups for number in range(len(rates))])
        gaps, errors = self._estimate(before, np.array([1, 0]))
        self._known = np.isfinite(gaps)
        ends = ends[:, self._known]
        is_in_order = self.start.rates[ends[0]] >= self.start.rates[ends[1]]
        self._ahead, self._behind = np.where(is_in_order, ends, ends[::-1])
        self._sizes = np.abs(gaps[self._known])
        self._errors = errors[self._known]

        # Attributes share alpha equally, so that one of many groups does not drown the others.
        attribute = np.searchsorted(starts, ends[0] % self._n_groups, side="right") - 1
        tests = len(targets) * np.bincount(attribute)[attribute]
        is_significant = self._sizes > -ndtri(alpha / 2 / tests) * self._errors
        self._clear = is_significant & (attribute < len(targets))

    @property
    def any_clear(self) -> bool:
        """Whether any gap is larger than chance explains."""
        return bool(self._clear.any())

    def standing(self, decisions: Array) -> Standing:
        """Measure decisions, which may be shares between 0 and 1."""
        totals = self._totals(decisions)
        rates = [_sign(rate) * rate.of(totals) for rate in self._rates]
        right = np.where(self._before.labels, decisions, 1.0 - decisions)
        return Standing(np.concatenate(rates), float(right @ self.shares))

    def judged(self, decisions: Array) -> Standing:
        """Measure a model's decisions, and test how each gap has moved."""
        standing = self.standing(decisions)
        both = replace(self._before, decisions=(self._before.decisions[0], decisions))
        errors = self._estimate(both, np.array([1, -1]))[1][self._known]
        growth = np.abs(self._gaps(standing)) - self._sizes
        by_chance = max(2, -ndtri(0.5 / len(growth)))  # among many pairs, some grow by luck
        critical = -ndtri(self._alpha / self._clear.sum())
        return replace(
            standing,
            growth=np.nan_to_num(growth / np.maximum(_MAX_GROWTH, by_chance * errors)).max(),
            is_clearly_narrower=(-growth > critical * errors)[self._clear].any(),
        )

    def left(self, standing: Standing) -> float:
        """Give the share of the clear gaps that is left. It is infinite if a rate has been lost."""
        gaps = self._gaps(standing)[self._clear]
        left = np.linalg.norm(gaps) / np.linalg.norm(self._sizes[self._clear])
        return float(np.nan_to_num(left, nan=np.inf))

    def are_closed(self, standing: Standing) -> bool:
        return self.left(standing) <= _CLOSED

    def is_within_bounds(self, standing: Standing) -> bool:
        """Tell whether accuracy has held, and no gap has grown or opened to the other side."""
        return bool(
            self._gaps(standing)[self._clear].min() >= -_CLOSED * self._sizes[self._clear].max()
            and self.start.accuracy - standing.accuracy <= _MAX_ACCURACY_LOSS
            and standing.growth <= 1
        )

    def are_helped(self, standing: Standing) -> bool:
        """Tell whether the gaps narrow by more than chance, and partly as those behind gain."""
        closed = (self._sizes - self._gaps(standing))[self._clear]
        gains = (standing.rates - self.start.rates)[self._behind][self._clear]
        return bool(
            standing.is_clearly_narrower
            and self.left(standing) <= 1 - _LEAST_CLOSED
            and gains.sum() > LEAST_LIFT * closed.sum()
        )

    def worth(self, standing: Standing, decisions: Array, chances: Array) -> tuple[Array, Array]:
        """Give what a favorable decision for each row does to close the gaps, and as a lift.

        The lift is the part that comes from the groups that are behind. Each row's chance of a
        favorable label stands in for the label, whose noise would only blur the direction.
        """
        excess = self._excess(standing)
        urgency = np.abs(excess) / (np.abs(excess).sum() or 1)
        behind = np.where(excess > 0, self._behind, self._ahead)
        ahead = np.where(excess > 0, self._ahead, self._behind)
        lift = np.bincount(behind, urgency, len(standing.rates))
        fall = np.bincount(ahead, urgency, len(standing.rates))
        totals = self._totals(decisions)
        return self._by_row(lift - fall, totals, chances), self._by_row(lift, totals, chances)

    def _by_row(self, coefficients: Array, totals: Array, chances: Array) -> Array:
        """Give the slope of a weighted sum of the groups' rates in each row's decision."""
        by_label = np.zeros((self._n_groups + 1, 2))
        for rate, part in zip(self._rates, np.split(coefficients, len(self._rates)), strict=True):
            by_label[:-1] += _sign(rate) * part[:, None] * rate.slope_by_label(totals)
        if_unfavorable, if_favorable = by_label[self._groups].sum(axis=0).T
        return self.shares * (chances * if_favorable + (1 - chances) * if_unfavorable)

    def _totals(self, decisions: Array) -> Array:
        """Sum the confusion matrix of each group."""
        size = 2 * (self._n_groups + 1)
        totals = np.zeros((size, 2))
        for groups in self._groups:
            slots = 2 * groups + self._before.labels
            totals[:, 0] += np.bincount(slots, self.shares * (1.0 - decisions), size)
            totals[:, 1] += np.bincount(slots, self.shares * decisions, size)
        return totals.reshape(-1, 4)[:-1]

    def _gaps(self, standing: Standing) -> Array:
        return standing.rates[self._ahead] - standing.rates[self._behind]

    def _excess(self, standing: Standing) -> Array:
        """Give each clear gap, and what the others have grown by. Noisy ones count for less."""
        gaps = np.nan_to_num(self._gaps(standing))
        trust = np.minimum(self._errors[self._clear].max() / self._errors, 1)
        allowed = self._sizes + _MAX_GROWTH / 2
        grown = gaps - gaps.clip(-allowed, allowed)
        return np.where(self._clear, gaps, trust * grown)

    def _estimate(self, outcomes: Outcomes, sides: Array) -> tuple[Array, Array]:
        """Estimate a mix of the two sides' gaps for every pair, with its standard error."""
        parts = []
        for rate in self._rates:
            for each in self._attributes:
                estimates = estimate_rates(outcomes, [rate], each.codes, len(each.groups))
                parts.append(estimates.combine(sides, *each.pairs()))
        values, errors = map(np.concatenate, zip(*parts, strict=True))
        return values, errors


def _sign(rate: Rate) -> int:
    return 1 if rate.higher_is_better else -1

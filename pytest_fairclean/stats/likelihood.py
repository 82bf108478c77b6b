"""Bounds on the mean of values that lie in a known range, by empirical likelihood.

A search among thousands of subgroups needs intervals that hold far out in the tails, where the
normal curve fails for a few people with rare flags. For plain flags, these are the binomial
likelihood's. They also take changes of decisions, weights, and people with several rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from ..arrays import Array

_NEARLY = 1 - 1e-9


@dataclass(frozen=True)
class Sample:
    """Independent people. Those with the same weight and total are listed once, with a count."""

    weights: Array
    totals: Array
    counts: Array

    @classmethod
    def of(cls, values: Array, weights: Array, people: Array) -> "Sample":
        """Gather rows by `people`, which numbers them from 0."""
        sums = np.bincount(people, weights) + 1j * np.bincount(people, weights * values)
        kinds, counts = np.unique(sums[sums.real > 0], return_counts=True)
        return cls(kinds.real, kinds.imag, counts)

    @property
    def people(self) -> int:
        return int(self.counts.sum())

    @property
    def mean(self) -> float:
        return float(self.counts @ self.totals / (self.counts @ self.weights))

    def z(self, mean: float, limit: float) -> float:
        """Say by how many standard errors the sample speaks against a true `mean`.

        Args:
            mean: It lies between the sample's mean and `limit`.
            limit: The end of the values' range, which people outside the sample may reach.
        """
        room = (mean - limit) * self.weights.max()
        if not room:
            return np.inf
        gains = ((self.totals - mean * self.weights) / room).clip(min=-1)  # but for rounding

        def slope(stake: float) -> float:
            return self.counts @ (gains / (1 + stake * gains))

        if slope(0) <= 0:
            return 0.0
        stake = _NEARLY if slope(_NEARLY) >= 0 else brentq(slope, 0, _NEARLY, rtol=1e-6)
        return float(np.sqrt(2 * max(self.counts @ np.log1p(stake * gains), 0)))

    def reach(self, z: float, limit: float) -> float:
        """Say how far towards `limit` the true mean may be, at `z` standard errors."""
        mean = self.mean

        def excess(share: float) -> float:
            return self.z(mean + share * (limit - mean), limit) - z

        if np.isclose(mean, limit) or excess(_NEARLY) <= 0:
            return abs(limit - mean)
        return brentq(excess, 0, _NEARLY, xtol=1e-6) * abs(limit - mean)

"""Intervals for the quantities that checks are about. In each, larger is worse."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..arrays import Array
from .estimates import Estimates

Interval: TypeAlias = Callable[[Array], tuple[Array, Array]]
"""From standard errors z to the low and high ends, for several checks along the last axis.
At z = 0 the low end is the estimate."""


def _around(
    estimates: Estimates, mix: Array, groups: Array, against: Array | None = None
) -> Interval:
    """Make a normal interval, stretched on the side to which the influences lean.

    When a few people changed, all in one direction, more of them may have by chance stayed out of
    the sample. As in a score interval, the variance is taken at the end, not at the estimate.
    """
    value, error = estimates.combine(mix, groups, against)
    lean = estimates.third_moment(mix, groups, against) / np.maximum(error**2, 1e-300)

    def reach(z: Array, towards: Array) -> Array:
        stretch = z**2 * towards.clip(min=0) / 2
        return stretch + np.hypot(stretch, z * error)

    return lambda z: (value - reach(z, -lean), value + reach(z, lean))


def among(whole: Interval, kept: Array) -> Interval:
    """Keep the checks that a mask marks."""

    def interval(z: Array) -> tuple[Array, Array]:
        everywhere = np.zeros((*z.shape[:-1], len(kept)))
        everywhere[..., kept] = z
        low, high = whole(everywhere)
        return low[..., kept], high[..., kept]

    return interval


def either(is_first: Array, first: Interval, second: Interval) -> Interval:
    """Take each check from the first interval where a mask marks it, and else from the second."""

    def interval(z: Array) -> tuple[Array, Array]:
        low, high = np.where(is_first, first(z), second(z))
        return low, high

    return interval


def magnitude(signed: Interval) -> Interval:
    """Bound the absolute value of a quantity."""

    def interval(z: Array) -> tuple[Array, Array]:
        low, high = signed(z)
        return np.maximum(np.maximum(low, -high), 0), np.maximum(high, -low)

    return interval


def _across(pick: np.ufunc, parts: list[Interval]) -> Interval:
    def interval(z: Array) -> tuple[Array, Array]:
        low, high = pick.reduce([part(z) for part in parts])
        return low, high

    return interval


def _series(estimates: Estimates) -> tuple[Array, Array]:
    baseline, cleaned = np.split(np.eye(len(estimates.values)), 2)
    return baseline, cleaned


def loss(estimates: Estimates, groups: Array, higher_is_better: bool = True) -> Interval:
    """Bound how much of one rate each group loses."""
    (baseline,), (cleaned,) = _series(estimates)
    sign = 1 if higher_is_better else -1
    return _around(estimates, sign * (baseline - cleaned), groups)


def gap_growth(
    estimates: Estimates, references: Array, groups: Array, rate: int | None = None
) -> Interval:
    """Bound the largest absolute gap after cleaning, or that of one rate, less the largest before.

    A rate that rests on too few people is passed over.
    """

    def growth(before: Array, after: Array) -> Interval:
        difference = _around(estimates, after - before, references, groups)
        total = _around(estimates, after + before, references, groups)
        return growth_of_size(difference, total)

    baseline, cleaned = _series(estimates)
    least = [_across(np.fmin, [growth(b, c) for b in baseline]) for c in cleaned]
    return _across(np.fmax, least) if rate is None else least[rate]


def growth_of_size(difference: Interval, total: Interval) -> Interval:
    """Bound |after| - |before| from the intervals of after - before and after + before.

    This stays valid near zero, where the absolute value has its corner.
    """

    def interval(z: Array) -> tuple[Array, Array]:
        d_low, d_high = difference(z)
        s_low, s_high = total(z)
        return (
            np.minimum(_worsening(d_low, s_high), _worsening(d_high, s_low)),
            np.maximum(_worsening(d_high, s_high), _worsening(d_low, s_low)),
        )

    return interval


def gap_shift(estimates: Estimates, references: Array, groups: Array) -> Interval:
    """Bound the largest move of a signed gap, in either direction."""
    moves = [after - before for before, after in zip(*_series(estimates), strict=True)]
    shifts = [magnitude(_around(estimates, move, references, groups)) for move in moves]
    return _across(np.maximum, shifts)


def gap_turn(estimates: Estimates, references: Array, groups: Array) -> Interval:
    """Bound the size of one rate's gap where it has changed sides."""
    (before,), (after,) = _series(estimates)
    mixes = before, after, after - before
    return turned(*(_around(estimates, mix, references, groups) for mix in mixes))


def turned(before: Interval, after: Interval, change: Interval) -> Interval:
    """Bound the size of a gap that has changed sides. Others get zero.

    The low end is above zero only if the change is significant too.
    """
    old, new = (each(np.zeros(1))[0] for each in (before, after))
    has_turned = old * new < 0

    def interval(z: Array) -> tuple[Array, Array]:
        low, high = magnitude(after)(z)
        low = np.minimum(low, magnitude(change)(z)[0])
        return np.where(has_turned, low, 0), np.where(has_turned, high, 0)

    return interval


def independent_sum(first: Interval, second: Interval, sign: int) -> Interval:
    """Bound first + sign * second, for independent samples, as Newcombe's method does."""
    own = first(np.zeros(1))[0]
    other = sign * second(np.zeros(1))[0]

    def interval(z: Array) -> tuple[Array, Array]:
        low, high = first(z)
        other_low, other_high = (sign * end for end in second(z)[::sign])
        value = own + other
        return (
            value - np.hypot(own - low, other - other_low),
            value + np.hypot(high - own, other_high - other),
        )

    return interval


def _worsening(d: Array, s: Array) -> Array:
    return np.maximum(np.minimum(d, s), np.minimum(-d, -s))


def gap_size(estimates: Estimates, references: Array, groups: Array) -> Interval:
    """Bound the largest absolute gap after cleaning."""
    gaps = [_around(estimates, mix, references, groups) for mix in _series(estimates)[1]]
    return _across(np.maximum, [magnitude(gap) for gap in gaps])


def ratio_to_reference(
    estimates: Estimates, series: int, references: Array, groups: Array
) -> Interval:
    """Bound each group's rate over its reference's, in one series, by Fieller's method."""
    covariance, unseen = estimates.spread(np.eye(len(estimates.values))[series])
    covariance += np.diag(unseen)
    own = estimates.values[series, groups]
    other = estimates.values[series, references]

    def interval(z: Array) -> tuple[Array, Array]:
        square = other**2 - z**2 * covariance[references, references]
        middle = own * other - z**2 * covariance[groups, references]
        constant = own**2 - z**2 * covariance[groups, groups]
        with np.errstate(all="ignore"):
            root = np.sqrt((middle**2 - square * constant).clip(min=0))
            low = (middle - root) / square
            high = (middle + root) / square
        # With a reference's rate that may be zero, the ratio may be anything.
        return np.where(square <= 0, 0, low.clip(min=0)), np.where(square <= 0, np.inf, high)

    return interval


def ratio_shortfall(estimates: Estimates, references: Array, groups: Array) -> Interval:
    """Bound one minus the lower group's rate over the higher's, on the cleaned side."""

    def shortfall(series: int) -> Interval:
        rates = estimates.values[series]
        swap = rates[references] < rates[groups]
        lower = np.where(swap, references, groups)
        higher = np.where(swap, groups, references)
        ratio = ratio_to_reference(estimates, series, higher, lower)

        def interval(z: Array) -> tuple[Array, Array]:
            low, high = ratio(z)
            with np.errstate(all="ignore"):
                low = np.minimum(low, 1 / high)  # either group may be the lower one
            return 1 - high.clip(0, 1), 1 - low.clip(0, 1)

        return interval

    count = len(estimates.values)
    return _across(np.maximum, [shortfall(series) for series in range(count // 2, count)])

"""From intervals to verdicts. A check passes on evidence, never for the lack of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from ..arrays import Array
from ..errors import UsageError
from ..settings import require_share
from .intervals import Interval

WORSE = "worse"
INCONCLUSIVE = "inconclusive"
BETTER = "better"
NOT_WORSE = "not worse"
UNCHANGED = "unchanged"


@dataclass(frozen=True)
class Limits:
    tolerance: float
    rule_out: float
    rule_out_people: float = 0
    """A small group need only rule out a harm to so many of its people."""
    is_stated: bool = False
    """Whether the team gave `rule_out`, which then holds for small groups too."""

    @property
    def arguments(self) -> dict[str, float]:
        """The limits that are in force, under the names of an assertion's arguments."""
        people = {"rule_out_people": self.rule_out_people} if self.rule_out_people else {}
        return {"tolerance": self.tolerance, "rule_out": self.rule_out} | people

    @classmethod
    def of(cls, tolerance: float, rule_out: float | None, margin: float = 0.03) -> "Limits":
        require_share("tolerance", tolerance, zero=True)
        if rule_out is None:
            return cls(float(tolerance), round(tolerance + margin, 12))
        require_share("rule_out", rule_out)
        if rule_out < tolerance:
            raise UsageError(f"rule_out ({rule_out}) cannot be below tolerance ({tolerance}).")
        return cls(float(tolerance), float(rule_out), is_stated=True)


@dataclass(frozen=True)
class Judgement:
    estimate: float
    low: float
    high: float
    p_value: float
    verdict: str
    growth: float
    """About how many times the rows it would take to decide an inconclusive check."""


def critical_value(alpha: float) -> float:
    return -ndtri(alpha / 2)


def judge(
    intervals: Sequence[Interval],
    limits: Limits,
    alpha: float,
    among: Array | None = None,
    bounds: Sequence[Array] | None = None,
) -> list[Judgement]:
    """Judge all the checks of one assertion together. Only those `among` can be worse or better.

    `bounds` gives, for each interval, what its checks must rule out in place of `rule_out`.
    """
    if not intervals:
        return []
    z = critical_value(alpha)
    columns = [_read(interval, z, limits) for interval in intervals]
    estimate, low, high, z_worse, z_better, z_safe = np.hstack(columns)
    p_worse = 2 * ndtr(-z_worse)
    p_better = 2 * ndtr(-z_better)
    bound = limits.rule_out if bounds is None else np.concatenate(bounds)
    verdicts = np.select(
        [holm(p_worse, among) < alpha, ~(high < bound), holm(p_better, among) < alpha],
        [WORSE, INCONCLUSIVE, BETTER],
        NOT_WORSE,
    )
    nearest = np.maximum(z_safe / z, z_worse / critical_value(alpha / max(len(low), 1)))
    growth = np.where(nearest > 0.01, nearest, np.nan) ** -2.0
    p_worse[np.isnan(estimate)] = np.nan
    rows = zip(estimate, low, high, p_worse, verdicts.tolist(), growth, strict=True)
    return [Judgement(*row) for row in rows]


def _read(interval: Interval, z: float, limits: Limits) -> Array:
    """Find the estimate, the interval, and how wide it may grow before it touches a limit."""
    lows, highs = interval(np.array([[0], [z]]))
    reach = np.zeros((2, lows.shape[1]))
    for step in 32 * 0.5 ** np.arange(26):
        low, high = interval(reach + step)
        is_clear = (low[0] > limits.tolerance) | (high[0] < 0)
        reach += step * np.array([is_clear, high[1] < limits.rule_out])
    clear, safe = reach
    is_gain = highs[0] < 0
    return np.vstack([lows[0], lows[1], highs[1], clear * ~is_gain, clear * is_gain, safe])


def growth_for_change(judgement: Judgement, floor: float, limits: Limits, alpha: float) -> float:
    """Forecast `growth` for a change, given the least variance that its groups allow.

    An inconclusive estimate is too noisy to aim at, so aim at the width that decides most checks.
    The floor's share of the width falls as 1 / rows. The rest falls faster than the usual square
    root, because models of more rows also disagree less; the power is from the calibration.
    """
    room = limits.rule_out - min(limits.tolerance, max(judgement.estimate, 0))
    if room <= 0:
        return judgement.growth
    reach = (judgement.high - judgement.low) / 2
    least = critical_value(alpha) * floor**0.5
    rest = max(reach**2 - least**2, 0) ** 0.5
    return np.hypot(least / (0.85 * room), (rest / (0.85 * room)) ** 1.5)


def as_new_gap(size: Judgement, before: float, rule_out: float, bound: float) -> Judgement | None:
    """Judge a gap that may have changed sides, or return None if it counts as the old one.

    It is new if it is `rule_out` or more, and has kept half of its size. Once the change of sides
    is significant, a pass must rule that out.

    Args:
        size: The size of the gap on its new side, judged against zero.
        before: The gap before.
        rule_out: The least size of a new gap.
        bound: What this pair of groups must rule out.
    """
    if size.verdict != WORSE:
        return None
    half = abs(before) / 2
    if size.estimate >= max(rule_out, half):
        return size
    if size.high >= max(bound, half):
        return replace(size, verdict=INCONCLUSIVE, growth=np.nan)
    return None


def holm(p_values: Array, among: Array | None = None) -> Array:
    """Adjust p-values by Holm's method. Those outside the mask `among` become 1."""
    order = np.argsort(p_values)
    if among is not None:
        order = order[among[order]]
    adjusted = np.ones(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)

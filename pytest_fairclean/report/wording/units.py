"""Format a check's figures: shares as percentages and points, amounts in the label's units."""

import math
from dataclasses import dataclass

from ..records.checks import Check
from .words import percent, points

_FINEST = 0.002
"""The smallest difference of amounts that is shown, in standard deviations."""


@dataclass(frozen=True)
class Units:
    scale: float | None = None
    """For amounts, the standard deviation in which figures and limits are recorded."""
    limits_in: str | None = None
    """For amounts, the unit in which the team writes limits."""

    @staticmethod
    def of(check: Check) -> "Units":
        return Units(check.scale, check.limits_in)

    @staticmethod
    def of_harm(check: Check) -> "Units":
        """Those of a check's limits and intervals. A ratio is a share, whatever it is of."""
        return Units() if check.assertion == "assert_ratio_above" else Units.of(check)

    @property
    def name(self) -> str:
        return "points" if self.scale is None else "the label's units"

    def level(self, value: float | None) -> str:
        """Format a rate or a mean, as in "60.9%" or "41,250"."""
        return percent(value) if self.scale is None else self.number(value)

    def number(self, value: float | None, sign: str = "") -> str:
        """Format a gap or a change for a table, as in "4.4" or "1,250"."""
        if self.scale is None or value is None:
            return points(value, sign)
        return f"{self.rounded(value) + 0.0:{sign},.{self._decimals}f}"

    def amount(self, value: float | None, sign: str = "") -> str:
        """Format a gap or a change for a sentence, as in "4.4 points" or "1,250"."""
        return self.number(value, sign) + (" points" if self.scale is None else "")

    def limit(self, value: float) -> str:
        """Format a limit, as in "3.0 points" or "0.03 standard deviations (850)"."""
        if self.scale is None or self.limits_in == "label":
            return self.amount(value)
        return f"{round(value, 3):g} standard deviations ({self.number(value)})"

    def from_argument(self, value: float) -> float:
        """Convert a limit as the team writes it to the unit of the figures."""
        return value / self._per_figure

    def as_argument(self, value: float) -> float:
        return value * self._per_figure

    def argument_above(self, value: float) -> float:
        """Give a round limit just above a figure, as the team would write it."""
        if self._per_figure == 1:
            return (math.floor(max(value, 0) * 200) + 1) / 200
        digits = -math.floor(math.log10(_FINEST * self._per_figure))
        steps = math.floor(self.as_argument(max(value, 0)) * 10.0**digits) + 1
        return round(steps / 10.0**digits, digits)

    @property
    def missing_argument(self) -> str:
        """What must be said before any limit can be written, as the start of a clause."""
        is_needed = self.scale is not None and self.limits_in is None
        return "set Dataset(limits_in='label'), " if is_needed else ""

    @property
    def _per_figure(self) -> float:
        return 1 if self.scale is None or self.limits_in == "sd" else self.scale

    def rounded(self, value: float) -> float:
        """Give the number that `number` prints."""
        return round(value * (self.scale or 100), self._decimals)

    def plotted(self, value: float | None) -> float | None:
        """Convert a figure for the plots, which multiply by 100."""
        return value if self.scale is None or value is None else value * self.scale / 100

    @property
    def _decimals(self) -> int:
        return 1 if self.scale is None else max(0, math.ceil(-math.log10(_FINEST * self.scale)))

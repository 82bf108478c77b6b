"""Names for the groups that a rule makes. None gives away one person's value."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...arrays import Array

_CROWD = 10
"""A number that this many people share is nobody's own."""


def name_sides(names: list[str], privileged: Array) -> list[str]:
    """Name the privileged values and the others."""
    inside = [name for name, chosen in zip(names, privileged, strict=True) if chosen]
    outside = [name for name, chosen in zip(names, privileged, strict=True) if not chosen]
    first = "privileged" if len(inside) > 3 else " or ".join(sorted(inside))
    return [first, outside[0] if len(outside) == 1 else f"not {first}"]


def name_bands(edges: Sequence[float]) -> list[str]:
    """Name the bands that begin at `edges`, and the one below them."""
    written = [_written(edge) for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(written)]
    return [f"under {written[0]}", *between, f"from {written[-1]}"]


def name_shared(numbers: Array) -> dict[float, str]:
    """Name the numbers that a crowd shares, the commonest first."""
    distinct, counts = np.unique(numbers, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return {distinct[at]: _written(distinct[at]) for at in order if counts[at] >= _CROWD}


def name_ranges(first: Array, second: Array) -> list[str] | None:
    """Name two groups of numbers by the bound between them, or return None if they overlap."""
    if first.max() < second.min():
        return _name_low_and_high(first, second)
    if second.max() < first.min():
        return _name_low_and_high(second, first)[::-1]
    return None


def _name_low_and_high(low: Array, high: Array) -> list[str]:
    top = low.max()
    bottom = high.min()
    top_is_shared = (low == top).sum() >= _CROWD
    bottom_is_shared = (high == bottom).sum() >= _CROWD
    if (top_is_shared and bottom_is_shared) or (bottom - top == 1 and _is_coarse(low, high)):
        return [
            _written(top) if low.min() == top else f"up to {_written(top)}",
            _written(bottom) if high.max() == bottom else f"from {_written(bottom)}",
        ]
    if bottom_is_shared:
        return [f"under {_written(bottom)}", f"from {_written(bottom)}"]
    bound = top if top_is_shared else _roundest_between(top, bottom)
    return [f"up to {_written(bound)}", f"over {_written(bound)}"]


def _is_coarse(low: Array, high: Array) -> bool:
    """Tell whether values are shared as a rule, as ages in years are."""
    return len(low) + len(high) >= _CROWD / 2 * (len(np.unique(low)) + len(np.unique(high)))


def _roundest_between(low: float, high: float) -> float:
    """Find the number with the fewest digits that lies strictly between two others."""
    middle = float(low + high) / 2
    candidates = (round(middle, digits) + 0.0 for digits in range(-18, 18))
    return next((each for each in candidates if low < each < high), middle)


def _written(number: float) -> str:
    return np.format_float_positional(number, precision=12, fractional=False, trim="-")

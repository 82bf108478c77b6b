"""Ways to make groups that `sensitive=` takes, beside values and predicates."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pandas.api import types

from ...errors import UsageError
from ..columns.specs import is_stored_number
from ..columns.tidy import as_list


@dataclass(frozen=True)
class Against:
    """Make every value a group, and compare each with one of them only.

    Args:
        reference: The value that the others are compared with, as in `Against("White")`.
    """

    reference: Any

    def __post_init__(self) -> None:
        if self.reference is None or callable(self.reference) or types.is_list_like(self.reference):
            raise UsageError(
                f"Against takes one value of the column, such as Against('White'), not "
                f"{self.reference!r}. To pool several, give sensitive= their list without Against."
            )


class Bands:
    """Make a group of each band of a number. Every pair of bands is compared.

    Args:
        edges: The numbers at which a new band begins, in rising order. `Bands([25, 62])` gives
            "under 25", "25 to under 62" and "from 62".
    """

    def __init__(self, edges: Iterable[float]) -> None:
        given = as_list(edges)
        are_numbers = all(is_stored_number(edge) and math.isfinite(edge) for edge in given)
        if not (given and are_numbers and all(low < high for low, high in pairwise(given))):
            raise UsageError(
                f"Bands takes numbers in rising order, such as Bands([25, 40, 62]), not {edges!r}."
            )
        self.edges = tuple(map(float, given))

    def __repr__(self) -> str:
        return f"Bands({list(self.edges)})"


def takes_numbers(rule: Any) -> bool:
    """Tell whether a rule of `sensitive=` gets a column of numbers as numbers."""
    return callable(rule) or isinstance(rule, Bands)

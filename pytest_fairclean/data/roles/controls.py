"""Which columns can serve as controls."""

from collections.abc import Hashable

import pandas as pd

from ...errors import DataError
from ..columns.tidy import is_number

MOST_CATEGORIES = 100


def require_comparable(tidy: pd.Series, name: Hashable) -> None:
    """Refuse a control in which everyone is alike, or hardly anyone."""
    if tidy.isna().all():
        raise DataError(f"The control {name!r} has no values. Take it out of controls=.")
    if not is_number(tidy) and (count := tidy.nunique()) > MOST_CATEGORIES:
        raise DataError(
            f"The control {name!r} has {count:,} categories, so few people are alike in it. "
            f"Merge them into at most {MOST_CATEGORIES}, or take it out of controls=."
        )

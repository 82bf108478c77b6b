"""Numbering and spelling the cells of a column, whatever their type."""

import re
from collections.abc import Iterable

import pandas as pd

from ...arrays import Array

STRAY = 20
"""Values in another format are typos if the usual format has this many times as many."""
_WHOLE = re.compile(r"(-?\d+)\.0+")


def factorize(values: pd.Series) -> tuple[Array, pd.Index]:
    """Number the values by first appearance, with -1 for missing."""
    try:
        return pd.factorize(values)
    except (TypeError, NotImplementedError):  # cells that hold lists or dicts
        return pd.factorize(values.astype(object).map(str, na_action="ignore"))


def as_text(value: object) -> str:
    """Spell 1, 1.0 and " 1" alike."""
    text = str(value).strip()
    if ".0" in text and (whole := _WHOLE.fullmatch(text)):
        return whole[1]
    return text


def category_column(codes: Array, levels: Iterable[str]) -> pd.Series:
    """Make a tidy column of categories from each row's position in `levels`, or -1."""
    categories = pd.Index(list(levels), dtype=object)
    return pd.Series(pd.Categorical.from_codes(codes, categories, validate=False), copy=False)

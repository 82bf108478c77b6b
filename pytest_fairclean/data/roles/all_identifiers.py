"""Identifiers among all columns. `Dataset` looks for them only among its default features."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ...arrays import Array
from ..parsed import ParsedData
from .identity import is_saved_index, is_unique_text, looks_like_identifier


def names_rows(data: ParsedData, name: Hashable, column: pd.Series, rows: Array) -> bool:
    """Tell whether a tidy column identifies the distinct `rows`, or holds names or free text."""
    if name == data.id or name in data.identifiers or is_saved_index(name, column):
        return True
    if name in (data.label, data.time, *data.sensitive):
        return False
    no_labels = np.zeros(len(column), dtype=bool)
    return is_unique_text(column, rows) or looks_like_identifier(name, column, rows, no_labels)

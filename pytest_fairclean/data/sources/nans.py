"""Keeping NaN apart from null in pandas, which writes both as NaN.

A true NaN has one more bit set. pandas sees no difference, and the bit follows its cell through
every selection of rows.
"""

import numpy as np
import pandas as pd

from ...arrays import Array

_MARK = np.uint64(1 << 50)
"""A bit that a float32 has too."""
_TRUE_NAN = (np.array(np.nan).view(np.uint64) | _MARK).view(np.float64)


def with_true_nans(cells: pd.Series, is_nan: Array) -> Array:
    """Mark these cells of a float column as NaN, and its other missing cells as null."""
    numbers = cells.to_numpy(copy=True)
    numbers[np.isnan(numbers)] = np.nan
    numbers[is_nan] = _TRUE_NAN
    return numbers


def true_nans(cells: pd.Series) -> Array:
    """Find the cells that `with_true_nans` marked as NaN."""
    if cells.dtype not in (np.float64, np.float32):
        return np.zeros(len(cells), dtype=bool)
    numbers = cells.to_numpy(np.float64)
    return np.isnan(numbers) & (numbers.view(np.uint64) & _MARK > 0)

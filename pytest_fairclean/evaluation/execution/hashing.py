"""Hashes of what a model gets. Equal hashes mean equal data."""

from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array, digest
from ...data.columns.tidy import category_columns, number_blocks


def hash_tidy(features: pd.DataFrame, rows: Array) -> str:
    """Hash the values in some rows of a tidy frame, whatever its columns are called."""
    hashes = [repr([isinstance(dtype, np.dtype) for dtype in features.dtypes])]
    for block in number_blocks(features, rows):
        block += 0.0  # one form of zero...
        block[np.isnan(block)] = np.nan  # ...and of NaN
        hashes += [digest(column) for column in block]
    for cells in category_columns(features).values():
        hashes.append(_hash_levels(cells.codes.take(rows), [*cells.categories.tolist(), None]))
    return digest(*hashes)


def _hash_levels(codes: Array, levels: list[str | None]) -> str:
    """Hash a category column in one form, whatever the order of its levels and those unused."""
    is_dummy = len(levels) == 3 and len(codes) and codes.min() == 0 < codes.max()
    if is_dummy:  # spares the search below, as there may be thousands
        return digest(codes != codes[0], levels[codes[0]], levels[1 - codes[0]])
    codes, seen = pd.factorize(codes)
    if len(seen) == 2:
        return digest(codes > 0, levels[seen[0]], levels[seen[1]])
    return digest(codes, repr([levels[code] for code in seen]))


def hash_raw(features: Any) -> str:
    """Hash a sparse matrix, or a frame with its names and dtypes."""
    if not isinstance(features, pd.DataFrame):
        return digest(features.data, features.indices, features.indptr, str(features.shape))
    parts: list[str | Array] = [str(len(features))]
    for name, column in features.items():
        parts.append(repr((name, column.dtype)))
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            parts.append(column.to_numpy())
            continue
        # Factorizing alone would take 1 for True, and None for NaN.
        if column.dtype == object and pd.api.types.infer_dtype(column, skipna=False) != "string":
            column = column.map(repr)
        codes, values = pd.factorize(column)
        parts += [codes, repr(values.tolist())]
        if isinstance(column.dtype, pd.CategoricalDtype):
            parts.append(repr(column.dtype.categories.tolist()))
    return digest(*parts)

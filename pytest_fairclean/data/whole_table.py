"""All columns of a source, for a result whose call had read only some of them."""

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import DataError
from .dataset import Dataset, parsed
from .parsed import ParsedData


def width_of(source: Dataset | None, part: ParsedData) -> int:
    """Count the source's columns, without reading them."""
    return part.raw.shape[1] if source is None else source._loader.width


def whole_table(source: Dataset | None, part: ParsedData) -> tuple[ParsedData, Array]:
    """Give the table with all its columns, and the position in it of each row of `part`."""
    places = np.arange(len(part))
    if width_of(source, part) == part.raw.shape[1]:
        return part, places
    whole = parsed(source, unreadable_ok=True)
    # A query may give its rows in another order. Rows that `part` cannot tell apart may swap.
    before, after = (_row_hashes(each.raw[part.raw.columns]) for each in (part, whole))
    places[np.argsort(before, kind="stable")] = np.argsort(after, kind="stable")
    if (before != after[places]).any():
        raise DataError(
            "Subgroups need all columns, and the source gave other rows when it was read again. "
            "Give Dataset a table in memory, as from lazy_frame.collect() or relation.pl()."
        )
    return whole, places


def _row_hashes(frame: pd.DataFrame) -> Array:
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()

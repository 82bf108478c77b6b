"""Records that were entered twice."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, mask_of
from ..cleaning.table import Table, rows_of
from ..data.groups.attributes import Attribute
from ..data.parsed import ParsedData
from ..data.truth import Truth


def with_copies(data: ParsedData, copied: Array) -> ParsedData:
    """Append a copy of some rows, each under an id of its own. It is still the same person."""
    sources = np.append(np.arange(len(data)), copied)

    def taken(values: Any) -> Any:
        return None if values is None else values[sources]

    def extended(rows: Array) -> Array:
        return np.flatnonzero(mask_of(rows, len(data))[sources])

    longer = replace(
        data,
        raw=_appended(data.raw, sources, data),
        features=rows_of(data.features, sources),
        label_values=replace(data.label_values, codes=taken(data.label_values.codes)),
        labels=taken(data.labels),
        rows=extended(data.rows),
        counted_rows=extended(data.counted_rows),
        attributes=[_regrouped(each, sources) for each in data.attributes],
        weights=taken(data.weights),
        times=taken(data.times),
        holdout=taken(data.holdout),
        known_person_ids=taken(data.person_ids),
    )
    copies = np.arange(len(sources)) >= len(data)
    if data.truth is not None and data.truth.copies is not None:
        copies |= taken(data.truth.copies)
    clean = longer.raw if data.truth is None else _appended(data.truth.raw, sources, data)
    return replace(longer, truth=Truth.of(longer, clean, copies))


def _regrouped(attribute: Attribute, sources: Array) -> Attribute:
    pooled = attribute.pooled and _regrouped(attribute.pooled, sources)
    return replace(attribute, codes=attribute.codes[sources], pooled=pooled)


def _appended(raw: pd.DataFrame, sources: Array, data: ParsedData) -> pd.DataFrame:
    longer = raw.take(sources)
    count = len(sources) - len(raw)
    if raw.index.dtype.kind == "i":
        longer.index = pd.Index(_continued(raw.index.to_series(), count), name=raw.index.name)
    if data.id in raw.columns:
        longer[data.id] = _continued(raw[data.id], count).array
    return longer


def _continued(ids: pd.Series, count: int) -> pd.Series:
    """Add ids that are not in use."""
    steps = np.arange(1, count + 1)
    if ids.dtype.kind in "iuf":
        return pd.concat([ids, pd.Series(int(ids.max()) + steps)])
    return pd.concat([ids.astype(object), pd.Series([f"copy-{len(ids) + n}" for n in steps])])


@dataclass(frozen=True)
class WithoutCopies:
    """A step that keeps the known copies from the model of the truth."""

    copies: Array
    name = "without the copies"
    is_thread_safe = True

    def apply(self, table: Table) -> Table:
        return table.take(np.flatnonzero(~(self.copies[table.rows] & table.training)))

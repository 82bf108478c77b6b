"""How one table differs from another: a cleaned one from the raw data, or from the baseline's."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from ..arrays import Array, positions_in
from ..data.columns.tidy import (
    Column,
    changed_cells,
    columns_of,
    is_number,
    number_blocks,
    number_names,
)
from .table import Table


@dataclass(frozen=True)
class Changes:
    """Rows are given as positions in the source."""

    cells: dict[Hashable, Array]
    rewritten: dict[Hashable, float]
    """For each column of `cells`, the share of its known cells that changed."""
    dropped: Array
    restored: Array
    """Rows that only the earlier table lacks."""
    relabelled: Array
    added_rows: int
    added_columns: list[Hashable]
    removed_columns: list[Hashable]
    is_wide: bool


def changes_of(
    after: Table,
    trained: Array,
    decided: Array,
    *,
    before: Table | None = None,
) -> Changes:
    """Compare `after` with `before`, which is the raw data by default.

    Rows and labels are counted among the `trained` source rows, and cells among the `decided`.
    """
    if before is None:
        before = Table.of(after.data, after.seed)
    old = _places(before)
    new = _places(after)
    kept = trained[(old[trained] >= 0) & (new[trained] >= 0)]
    shared = decided[(old[decided] >= 0) & (new[decided] >= 0)]
    names = [name for name in after.features.columns if name in before.features.columns]
    equal = _equal_numbers(before, after, old[shared], new[shared])
    names = [name for name in names if name not in equal]

    cells = {}
    rewritten = {}
    old_columns = columns_of(before.tidy(names))
    for name, column in columns_of(after.tidy(names)).items():
        old_cells = old_columns[name].take(old[shared])
        changed = changed_cells(old_cells, column.take(new[shared]))
        if changed.any():
            cells[name] = shared[changed]
            rewritten[name] = share_rewritten(old_cells, column, changed)

    added = [name for name in after.features.columns if name not in before.features.columns]
    if after.wide is not None and before.wide is None:
        added.append(f"{after.wide.shape[1]:,} sparse columns")
    return Changes(
        cells,
        rewritten,
        dropped=trained[(old[trained] >= 0) & (new[trained] < 0)],
        restored=trained[(old[trained] < 0) & (new[trained] >= 0)],
        relabelled=kept[after.labels[new[kept]] != before.labels[old[kept]]],
        added_rows=max(_added_rows(after, new) - _added_rows(before, old), 0),
        added_columns=added,
        removed_columns=[name for name in before.features if name not in after.features.columns],
        is_wide=before.wide is not None or after.wide is not None,
    )


def _equal_numbers(before: Table, after: Table, old: Array, new: Array) -> set[Hashable]:
    """Find the number features that are the same in these rows, faster than one by one."""
    was_number = set(number_names(before.features))
    names = [name for name in number_names(after.features) if name in was_number]
    left = chain.from_iterable(number_blocks(before.features, old, names))
    right = chain.from_iterable(number_blocks(after.features, new, names))
    return {
        name for name, a, b in zip(names, left, right, strict=True) if a.tobytes() == b.tobytes()
    }


def _places(table: Table) -> Array:
    """Give each source row's position in the table, or -1."""
    return positions_in(table.rows, np.arange(len(table.data)), len(table.data))


def _added_rows(table: Table, places: Array) -> int:
    return len(table) - int((places >= 0).sum())


def share_rewritten(before: Column, after: Column, changed: Array) -> float:
    """Give the share of a column's known cells that `changed`. A change of kind rewrites all."""
    if is_number(before) != is_number(after):
        return 1.0
    known = np.asarray(pd.notna(before))
    return changed[known].sum() / max(known.sum(), 1)

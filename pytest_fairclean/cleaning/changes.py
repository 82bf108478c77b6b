"""What a cleaning did to a table."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, positions_in
from ..data.columns import changed_cells
from .table import Table


@dataclass(frozen=True)
class Changes:
    """Rows are given as positions in the source."""

    cells: dict[Hashable, Array]
    dropped: Array
    relabelled: Array
    added_rows: int
    added_columns: list[Hashable]
    removed_columns: list[Hashable]

    @property
    def alters_values(self) -> bool:
        """Whether a raw row may mean something else to a model of the cleaned rows."""
        return bool(self.cells or self.added_columns)


def changes_of(cleaned: Table, trained: Array, decided: Array) -> Changes:
    """Rows and labels are counted among the `trained` source rows, cells among the `decided`."""
    data = cleaned.data
    place = positions_in(cleaned.rows, np.arange(len(data)), len(data))
    kept, seen = trained[place[trained] >= 0], decided[place[decided] >= 0]
    cells = {}
    for name, after in cleaned.features.items():
        if name in data.features.columns:
            before = data.features[name]
            if (changed := changed_cells(before.take(seen), after.take(place[seen]))).any():
                cells[name] = seen[changed]
    added = [name for name in cleaned.features.columns if name not in data.features.columns]
    if cleaned.wide is not None:
        added.append(f"{cleaned.wide.shape[1]:,} sparse columns")
    return Changes(
        cells,
        dropped=trained[place[trained] < 0],
        relabelled=kept[cleaned.labels[place[kept]] != data.labels[kept]],
        added_rows=len(cleaned) - int((place >= 0).sum()),
        added_columns=added,
        removed_columns=[name for name in data.features if name not in cleaned.features.columns],
    )

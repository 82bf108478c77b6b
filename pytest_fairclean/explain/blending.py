"""Tables that are part cleaned and part baseline, to find which part of a cleaning does harm."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, positions_in
from ..cleaning.changes import Changes
from ..cleaning.table import LazyFrame, Table
from ..data.columns.tidy import frame_of, stack
from ..evaluation.trial import union


@dataclass(frozen=True)
class Differences:
    """How a cleaned table differs from the baseline's."""

    repaired: list[Hashable]
    """Columns with some cells changed."""
    recoded: list[Hashable]
    """Columns with most cells changed. Their two versions cannot be mixed."""
    added: list[Hashable]
    removed: list[Hashable]
    drops_rows: bool
    adds_rows: bool
    relabels: bool
    is_wide: bool

    @classmethod
    def over(cls, splits: Sequence[Changes]) -> "Differences":
        """Join what changed in any of the splits."""
        recoded = union(
            [n for n, share in each.rewritten.items() if share > 0.5] for each in splits
        )
        return cls(
            [name for name in union(each.cells for each in splits) if name not in recoded],
            recoded,
            union(each.added_columns for each in splits),
            union(each.removed_columns for each in splits),
            drops_rows=any(len(each.dropped) for each in splits),
            adds_rows=any(each.added_rows or len(each.restored) for each in splits),
            relabels=any(len(each.relabelled) for each in splits),
            is_wide=any(each.is_wide for each in splits),
        )

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @property
    def reshaped(self) -> list[Hashable]:
        """Columns in which training rows and decided rows must come from the same side."""
        return [*self.recoded, *self.added, *self.removed]


def overlaid(table: Table, donor: Table, names: Iterable[Hashable]) -> Table:
    """`table`, with the named columns as `donor` has them. Rows that it lacks keep their cells."""
    place = _places(donor, table)
    names = set(names)
    given = [name for name in donor.features.columns if name in names]
    order = dict.fromkeys([*table.features.columns, *given])
    kept = [name for name in order if name in given or name not in names]
    mixed = [name for name in given if name in table.features.columns and (place < 0).any()]
    source = np.where(place < 0, len(donor) + np.arange(len(table)), place)

    def view(own: pd.DataFrame, other: pd.DataFrame, join: Callable[..., Any]) -> pd.DataFrame:
        columns = {name: column.array for name, column in own.items()}
        columns |= {name: other[name].array.take(place, allow_fill=True) for name in given}
        if mixed:
            both = join(other[mixed], own[mixed])
            columns |= {name: both[name].array.take(source) for name in mixed}
        return frame_of({name: columns[name] for name in kept}, len(table))

    raw_names = donor.raw_names | table.raw_names

    def raw() -> pd.DataFrame:
        features = view(_raw(table), _raw(donor), _concat).rename(columns=raw_names)
        # A model that is a function may read the other columns too.
        others = table.raw.drop(columns=[*table.raw_features, *features], errors="ignore")
        return pd.concat([features, others.reset_index(drop=True)], axis=1)

    features = view(table.features, donor.features, stack)
    return replace(table, features=features, get_raw=LazyFrame(raw), raw_names=raw_names)


def joined(trains: Table, decides: Table) -> Table:
    """The training rows of one table and the test rows of another, which has the same columns."""
    top = trains.take(np.flatnonzero(trains.training))
    bottom = decides.take(np.flatnonzero(~decides.training))
    # A column that only some splits' cleaning adds or removes is left out.
    names = [name for name in top.features.columns if name in bottom.features.columns]

    def raw() -> pd.DataFrame:
        renamed = {now: top.raw_names.get(name, now) for name, now in bottom.raw_names.items()}
        both = [top.raw, bottom.raw.rename(columns=renamed)]
        return pd.concat(both, join="inner", ignore_index=True)

    return replace(
        top,
        features=stack(top.features[names], bottom.features),
        get_raw=LazyFrame(raw),
        rows=np.append(top.rows, bottom.rows),
        labels=np.append(top.labels, bottom.labels),
        training=np.append(top.training, bottom.training),
        folds=np.append(top.folds, bottom.folds),
        drops_by_label=False,
    )


def _places(known: Table, wanted: Table) -> Array:
    return positions_in(known.rows, wanted.rows, len(known.data))


def _raw(table: Table) -> pd.DataFrame:
    """The features as the team knows them, under the source's names."""
    columns = {name: table.raw[table.raw_names[name]].array for name in table.features.columns}
    return frame_of(columns, len(table))


def _concat(top: pd.DataFrame, bottom: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([top, bottom], ignore_index=True)

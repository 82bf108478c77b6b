"""A table on its way through a cleaning, seen both normalised and as the team knows it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from ..arrays import Array, mask_of
from ..data.columns.cells import factorize
from ..data.columns.tidy import columns_of, frame_of, stack
from ..data.columns.write_back import write_back
from ..data.groups.values import fold
from ..data.parsed import ParsedData
from ..data.roles.stated import column_named
from ..errors import listing, unknown
from ..settings import Settings
from .column_names import summarised


class Step(Protocol):
    """One part of a cleaning: it learns from a table's training rows and cleans all its rows."""

    @property
    def name(self) -> str: ...

    def apply(self, table: Table) -> Table: ...


class LazyFrame:
    """A frame that is built on first use. Built-in steps never need the raw one."""

    def __init__(self, build: Callable[[], pd.DataFrame]) -> None:
        self._build = build
        self._frame: pd.DataFrame | None = None

    def __call__(self) -> pd.DataFrame:
        if self._frame is None:
            self._frame = self._build()
        return self._frame


class _LocalList(list[Any]):
    """A list that arrives empty in another process, which has no use for it."""

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), ()


@dataclass(frozen=True, eq=False)
class Table:
    """Rows in the order that the last step gave, as tidy `features` and as a `raw` frame."""

    data: ParsedData
    features: pd.DataFrame
    """Tidy, in the model's order, and under the source's names even after a renaming."""
    get_raw: LazyFrame
    raw_names: dict[Hashable, Hashable]
    """Each column's name in the source, and what the raw frame calls it now."""
    rows: Array
    """Positions in the source, or -1 for a row that a cleaning made up."""
    labels: Array
    training: Array
    """The rows that steps may learn from."""
    folds: Array
    seed: int
    wide: sparse.csr_array | None = None
    """Features that a transformer gave as a sparse matrix too wide for a frame."""
    notes: tuple[str, ...] = ()
    scoring: bool = True
    """Whether a model will be scored on the result. An audit need not look for leaks."""
    repairs_drop_test_rows: bool = True
    """Whether `DropRows` also drops flagged rows that are to be decided on."""
    open_columns: tuple[Hashable, ...] = ()
    """Columns outside `features` that the team's model may read. Some may since be replaced."""
    replaced: Mapping[Hashable, frozenset[Hashable]] = field(default_factory=dict)
    """For an added column, those whose place it has taken, and from which alone it is made."""
    unread_notes: tuple[str, ...] = ()
    """The `notes` that do not hold for a model that picks its own columns."""
    origins: Mapping[Hashable, Hashable] = field(default_factory=dict)
    """What messages call an added column by, such as the source of a dummy."""
    settings: Settings = field(default_factory=Settings)
    """Those of the system that it is cleaned for, where a step asks what its model does."""
    drops_by_label: bool = False
    """Whether a function's choice of rows depends on their labels."""
    label_copies: tuple[Hashable, ...] = ()
    """Added columns that recode the label, and are as much of a secret."""
    written: tuple[Hashable, ...] = ()
    """Columns that steps have written to, so that others need not be searched for changes."""
    detections: list[Any] = field(default_factory=list, init=False)
    """What detectors found in this very table, so that each runs once for all its repairs."""
    function_results: list[tuple[Any, Table]] = field(default_factory=_LocalList, init=False)
    """What functions made of this very table, so that each runs once for a whole sweep."""

    @classmethod
    def of(cls, data: ParsedData, seed: int, *, scoring: bool = True) -> Table:
        """Make the table of all the source's rows, of which the labelled ones are for training."""
        return cls(
            data,
            data.features,
            LazyFrame(partial(getattr, data, "raw")),
            {name: name for name in data.raw.columns},
            np.arange(len(data)),
            data.labels,
            mask_of(data.rows, len(data)),
            np.full(len(data), -1, dtype=np.int8),
            seed,
            scoring=scoring,
            open_columns=data.open_columns if scoring else (),
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def raw(self) -> pd.DataFrame:
        """Every column, as the team's own code expects it."""
        return self.get_raw()

    @property
    def label_columns(self) -> dict[Hashable, Hashable]:
        """The part of `raw_names` that holds the label."""
        names = self.data.label, *self.label_copies
        return {name: self.raw_names[name] for name in names if name in self.raw_names}

    @property
    def has_label(self) -> Array:
        """Which rows have a label. A row that a cleaning made up has one."""
        return (self.data.label_values.codes[self.rows] >= 0) | (self.rows < 0)

    @property
    def feature_names(self) -> list[Hashable]:
        """The features in order, under their cleaned names."""
        return [self.raw_names[name] for name in self.features.columns]

    @property
    def has_only_features(self) -> bool:
        """Whether the raw frame holds nothing but the features and the label."""
        return len(self.raw_names) == self.features.shape[1] + len(self.label_columns)

    @property
    def raw_features(self) -> pd.DataFrame:
        """The features as the team's transformer or model expects them, in the same order."""
        return self.raw[self.feature_names]

    def label_cells(self) -> pd.Series:
        """Give `raw_label` with one spelling a value, and numbered afresh."""
        cells = self.raw_label().reset_index(drop=True)
        return _in_commonest_spelling(cells) if self.data.task.has_outcomes else cells

    def raw_label(self) -> pd.Series:
        """Give the label as the cleaning left it or, failing that, as the source has it."""
        data = self.data
        if not data.task.has_outcomes:
            return pd.Series(self.labels, self.raw.index, name=data.label)
        if names := list(self.label_columns.values()):
            return self.raw[names[0]]
        examples = [data.rows[(data.labels[data.rows] == side).argmax()] for side in (0, 1)]
        is_own = (self.rows >= 0) & (data.labels[self.rows] == self.labels)
        donors = np.where(is_own, self.rows, np.take(examples, self.labels.astype(int)))
        return data.raw[data.label].iloc[donors].set_axis(self.raw.index)

    def listing(self, names: Iterable[Hashable]) -> str:
        """List the source's names for a message, without the cells that added names may hold."""
        names = list(names)
        given = [name for name in names if name in self.data.raw.columns]
        added = [name for name in names if name not in self.data.raw.columns]
        plain = set(map(str, added))
        parts = [repr(each) if each in plain else each for each in summarised(added, self.origins)]
        return ", ".join(filter(None, [listing(given), *parts]))

    def source_name(self, name: Hashable) -> Hashable:
        """Find the source's name for a column that the user names, before or after any renaming."""
        sources = {now: source for source, now in self.raw_names.items()}
        if name not in sources:
            name = column_named(self.data.raw, name)
        if name not in sources and name not in self.raw_names:
            raise unknown("column", name, sources)
        return sources.get(name, name)

    def tidy(self, names: Iterable[Hashable]) -> pd.DataFrame:
        """Normalise any columns, features or not."""
        names = list(names)
        features = columns_of(self.features, [name for name in names if name in self.features])
        columns = {
            name: features[name]
            if name in features
            else self.data.conventions.tidy(self.raw[self.raw_names[name]], name)
            for name in names
        }
        return frame_of(columns, len(self))

    def noting(self, notes: Iterable[str]) -> Table:
        """Add remarks for the report."""
        return replace(self, notes=(*self.notes, *notes))

    def noting_unread(self, note: str) -> Table:
        """Remark on columns that are not among the features."""
        return replace(self, notes=(*self.notes, note), unread_notes=(*self.unread_notes, note))

    def opening(self, names: Iterable[Hashable]) -> Table:
        """Add to `open_columns`, if there is a model that could read them."""
        if not self.scoring:
            return self
        return replace(self, open_columns=tuple(dict.fromkeys([*self.open_columns, *names])))

    def take(self, positions: Array) -> Table:
        """Select rows by position."""
        if len(positions) == len(self) and (positions == np.arange(len(self))).all():
            return self
        return replace(
            self,
            features=rows_of(self.features, positions),
            get_raw=LazyFrame(lambda: self.raw.iloc[positions]),
            rows=self.rows[positions],
            labels=self.labels[positions],
            training=self.training[positions],
            folds=self.folds[positions],
            wide=None if self.wide is None else self.wide[positions],
        )

    def extended(
        self,
        features: pd.DataFrame,
        get_raw: LazyFrame,
        rows: Array,
        labels: Array,
        *,
        training: bool,
    ) -> Table:
        """Append rows that belong to no inner fold. `get_raw` gives the old and the new."""
        return replace(
            self,
            features=stack(self.features, features),
            get_raw=get_raw,
            rows=np.append(self.rows, rows),
            labels=np.append(self.labels, labels),
            training=np.append(self.training, np.full(len(rows), training)),
            folds=np.append(self.folds, np.full(len(rows), -1, dtype=self.folds.dtype)),
        )

    def with_cells(self, after: pd.DataFrame) -> Table:
        """Write repaired tidy columns into both views."""

        def patched() -> pd.DataFrame:
            raw = self.raw.copy()
            for name, before in self.tidy(after.columns).items():
                now = self.raw_names[name]
                spec = self.data.specs.get(name)
                raw[now] = write_back(raw[now], before, after[name], spec).array
            return raw

        repaired = columns_of(after, [name for name in after if name in self.features])
        features = frame_of(columns_of(self.features) | repaired, len(self))
        written = (*self.written, *after.columns)
        return replace(self, features=features, get_raw=LazyFrame(patched), written=written)

    def cells_for(self, labels: Array, column: Hashable) -> Any:
        """Write outcomes or amounts as one of the raw frame's `label_columns` does."""
        if not self.data.task.has_outcomes:
            return labels
        examples = [(self.training & (self.labels == side)).argmax() for side in (0, 1)]
        return self.raw[column].array.take(np.take(examples, labels.astype(int)))

    def with_flipped(self, flips: Array) -> Table:
        """Give the marked rows the other outcome, in both views."""
        return self.with_labels(self.labels ^ flips, flips)

    def with_labels(self, labels: Array, rewritten: Array) -> Table:
        """Set the outcomes. In the raw frame, only the `rewritten` rows change."""

        def patched() -> pd.DataFrame:
            raw = self.raw.copy()
            places = np.where(rewritten, len(self), 0) + np.arange(len(self))
            for name in self.label_columns.values():
                both = pd.concat([raw[name], pd.Series(self.cells_for(labels, name))])
                raw[name] = both.array.take(places)
            return raw

        return replace(self, labels=labels, get_raw=LazyFrame(patched))


def rows_of(tidy: pd.DataFrame, positions: Array) -> pd.DataFrame:
    """Select rows of a tidy frame by positions or a mask, and number them afresh."""
    if positions.dtype == bool:
        if positions.all():
            return tidy.copy(deep=False)
        positions = np.flatnonzero(positions)
    return tidy.take(positions).reset_index(drop=True)


def _in_commonest_spelling(cells: pd.Series) -> pd.Series:
    codes, distinct = factorize(cells)
    values = pd.Series([fold(value) for value in distinct.tolist()])
    if values.is_unique:
        return cells
    counts = pd.Series(np.bincount(codes[codes >= 0]))
    commonest = counts.groupby(values).transform("idxmax")
    first_rows = np.array([(codes == code).argmax() for code in commonest])
    donors = np.where(codes < 0, np.arange(len(cells)), first_rows[codes])
    return cells.iloc[donors].reset_index(drop=True)

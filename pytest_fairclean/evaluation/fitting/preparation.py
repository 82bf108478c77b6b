"""From a cleaning and a split to the rows that a model trains on and scores."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Array, mask_of, positions_in
from ...cleaning.changes import Changes, changes_of
from ...cleaning.plan import Plan, run_steps
from ...cleaning.table import LazyFrame, Table, rows_of
from ...errors import CleaningError
from ...models.factory import is_frozen
from ...scratch.mirror import mirrored_again
from ...settings import Settings
from ..splitting.splits import UNUSED, Split
from .model_data import ModelData


def on_split(table: Table, split: Split) -> Table:
    """Take the rows of a split, with only its training rows open to learning."""
    table = _with_evicted_copies(table, split)
    table = table.take(np.flatnonzero(split.roles[table.rows] != UNUSED))
    roles = split.roles[table.rows]
    return replace(table, training=roles >= 0, folds=roles, seed=split.seed)


def _with_evicted_copies(table: Table, split: Split) -> Table:
    """Bring back one training row of each kind that was dropped for a copy outside training.

    Functions ran on the whole table, where `drop_duplicates` may have kept a test row's copy.
    """
    data = table.data
    if len(table) == len(data):
        return table
    kinds = data.first_duplicate
    is_trained = mask_of(kinds[table.rows[split.roles[table.rows] >= 0]], len(data))
    lacking = split.train[~is_trained[kinds[split.train]]]
    lacking = lacking[np.unique(kinds[lacking], return_index=True)[1]]
    copies = positions_in(kinds[table.rows], kinds[lacking], len(data))
    if not (copies >= 0).any():
        return table
    places = np.append(np.arange(len(table)), copies[copies >= 0])
    rows = np.append(table.rows, lacking[copies >= 0])
    order = np.argsort(places, kind="stable")
    return replace(table.take(places[order]), rows=rows[order])


@mirrored_again()
def cleaned_by(plan: Plan, split: Split) -> Table:
    """Run a cleaning's remaining steps on a split."""
    return run_steps(plan.per_split, on_split(plan.start, split))


class Prepared:
    """A cleaned table, and where the source rows `test` stand in it."""

    def __init__(self, name: str, table: Table, test: Array, settings: Settings) -> None:
        self.table = table
        self.name = name
        self._test = test
        self._settings = settings
        self._places = _places_of(test, table, by_person=settings.dropped == "deny")
        self.dropped = self._places < 0
        if not is_frozen(settings):
            self._require_both_outcomes()
        if self.dropped.any():
            self._refuse_impossible_fate()

    @cached_property
    def can_score_dropped(self) -> bool:
        """Whether the model gets the dropped rows as they came."""
        if not self.dropped.any() or self._settings.withholds_dropped_rows:
            return False
        return can_score_raw_rows(self._changes, self._settings.dropped)

    @property
    def lacks_columns(self) -> bool:
        """Whether a dropped row lacks columns that the cleaning adds for the others."""
        return not can_score_raw_rows(self._changes, "score")

    @cached_property
    def kept_rows(self) -> ModelData:
        """What a model gets if it scores only the rows that the cleaning kept."""
        return ModelData(self.table, self._places[~self.dropped], self._settings)

    @cached_property
    def all_rows(self) -> ModelData:
        """What a model gets if it also scores the dropped rows as they came."""
        places = self._places.copy()
        places[self.dropped] = len(self.table) + np.arange(self.dropped.sum())
        table = _with_source_rows(self.table, self._test[self.dropped])
        return ModelData(table, places, self._settings)

    @cached_property
    def _changes(self) -> Changes:
        rows = self.table.rows[self.table.rows >= 0]
        return changes_of(self.table, rows[:0], rows)

    def _require_both_outcomes(self) -> None:
        labels = self.table.labels[self.table.training]
        if not len(labels):
            raise CleaningError(f"{self.name} leaves no training rows.")
        if labels.min() == labels.max():
            raise CleaningError(
                f"{self.name} leaves training rows of only one outcome, and a model needs two. "
                f"Does it treat the label {self.table.data.label!r} like the other columns, as a "
                "rule for outliers might?"
            )

    def _refuse_impossible_fate(self) -> None:
        if self.table.drops_by_label and not self.table.data.task.has_outcomes:
            raise CleaningError(
                f"{self.name} drops rows because of their label, which is unknown when an amount "
                "is predicted. To drop the label's outliers, move that step into TrainingOnly(...)."
            )
        if self.table.drops_by_label and (self._changes.cells or not self.can_score_dropped):
            raise CleaningError(
                f"{self.name} drops rows because of their label, so what becomes of a test row "
                "would give its label away. Move that step into TrainingOnly(...)."
            )
        if self._settings.dropped != "score" or self.can_score_dropped:
            return
        people = self.table.data.person_ids
        # A person's other records may turn out to be superseded, and need no decision.
        if not np.isin(people[self._test[self.dropped]], people[self.table.rows]).all():
            raise CleaningError(
                f"Rows that {self.name} drops cannot be scored as they came: they lack the "
                "columns that it adds. Use dropped='deny' or dropped='baseline'."
            )


def can_score_raw_rows(changes: Changes, fate: str | None) -> bool:
    """Tell whether a model of the cleaned rows can decide on a row that was not cleaned.

    Where the cleaning changes values, a raw row may mean something else to the model, so only
    `dropped="score"` sends it there.
    """
    return not changes.added_columns and (fate == "score" or not changes.cells)


def _places_of(rows: Array, table: Table, by_person: bool) -> Array:
    """Find source rows in a table, or -1. A dropped copy stands where its kept copy does.

    With `by_person`, it does so only if the two are one person's.
    """
    data = table.data
    places = positions_in(table.rows, rows, len(data))
    if places.min(initial=0) >= 0:
        return places
    kept = np.where(table.rows < 0, -1, data.first_duplicate[table.rows])
    copies = positions_in(kept, data.first_duplicate[rows], len(data))
    if by_person:
        copies[data.person_ids[table.rows[copies]] != data.person_ids[rows]] = -1
    return np.where(places < 0, copies, places)


def _with_source_rows(table: Table, rows: Array) -> Table:
    """Append source rows as they came, as test rows."""
    data = table.data

    def raw() -> pd.DataFrame:
        names = {name: now for name, now in table.raw_names.items() if name in data.raw}
        came = data.raw.iloc[rows][list(names)].rename(columns=names)
        # The cleaned columns keep their dtypes, by which a Pipeline may choose among them.
        for name, column in came.items():
            dtype = table.raw[name].dtype
            if isinstance(dtype, pd.CategoricalDtype):
                came[name] = (
                    column.astype(object).where(column.isin(dtype.categories)).astype(dtype)
                )
            elif dtype.kind in "iuf" and column.dtype.kind not in "iuf":
                came[name] = pd.to_numeric(column, errors="coerce")
        return pd.concat([table.raw, came])

    features = rows_of(data.features, rows)
    return table.extended(features, LazyFrame(raw), rows, data.labels[rows], training=False)

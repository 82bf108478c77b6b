"""From a cleaned split to what a model gets, with a decision for everyone in the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, digest, positions_in
from ..cleaning.changes import changes_of
from ..cleaning.plan import Plan, run_steps
from ..cleaning.table import Table, rows_of
from ..data.columns import stack
from ..data.dataset import Dataset
from ..errors import CleaningError, UsageError, listing
from ..models.encoding import Encoded, Encoder
from ..models.problem import Problem
from ..settings import Settings
from .splits import UNUSED, Split


def on_split(table: Table, split: Split) -> Table:
    """The rows of a split, with only its training rows open to learning."""
    table = table.take(np.flatnonzero(split.roles[table.rows] != UNUSED))
    roles = split.roles[table.rows]
    return replace(table, training=roles >= 0, folds=roles, seed=split.seed)


def cleaned_by(plan: Plan, split: Split) -> Table:
    return run_steps(plan.per_split, on_split(plan.start, split))


@dataclass(frozen=True)
class Task:
    problem: Problem[Any]
    test: Any
    key: str
    """Equal for equal tasks."""


class Prepared:
    """One side's training rows, and the test rows that its model scores."""

    def __init__(self, name: str, cleaned: Table, split: Split, settings: Settings) -> None:
        self.table, data = cleaned, cleaned.data
        # Source order, so that a cleaning which only sorts changes nothing.
        train = np.flatnonzero(cleaned.training)
        self.train = train[np.argsort(cleaned.rows[train], kind="stable")]
        if not len(self.train):
            raise CleaningError(f"{name} leaves no training rows.")
        if settings.undersample:
            self.train = _undersampled(cleaned, self.train, split.seed)

        test, survivors = split.test, np.flatnonzero(~cleaned.training)
        place = positions_in(cleaned.rows[survivors], test, len(data))
        if (place < 0).any():  # a dropped copy is decided as the copy that was kept
            twin = positions_in(data.twins[cleaned.rows[survivors]], data.twins[test], len(data))
            place = np.where(place < 0, twin, place)
        self.dropped = place < 0
        self.raw_rows = (
            test[self.dropped] if self._scores_dropped(name, split, settings) else test[:0]
        )
        self.scored = ~self.dropped | bool(len(self.raw_rows))
        position = np.append(survivors, -1)[place]
        position[self.dropped] = len(cleaned) + np.arange(self.dropped.sum())
        self.test = position[self.scored]

        labels, rows = cleaned.labels[self.train], cleaned.rows[self.train]
        weights = None if data.weights is None else np.where(rows < 0, 1.0, data.weights[rows])
        weights = _with_class_weight(data, labels, weights, settings.class_weight)
        features = cleaned.features
        if len(self.raw_rows):
            features = stack(features, rows_of(data.features, self.raw_rows))
        self.encoder = Encoder(features, self.train, cleaned.wide)
        encoded, self._encoded_test = (
            self.encoder.encode(features, rows, cleaned.wide) for rows in (self.train, self.test)
        )
        folds = np.where(rows < 0, -1, split.roles[rows])
        self._problem: Problem[Any] = Problem(encoded, labels, weights, folds, split.seed)
        self._rest = digest(labels, weights, self._problem.folds, self.scored, str(split.seed))
        self._task: dict[bool, Task] = {}

    def task(self, takes_frame: bool) -> Task:
        if takes_frame not in self._task:
            train, test = (
                self._frames() if takes_frame else (self._problem.features, self._encoded_test)
            )
            key = digest(self._rest, *_parts(train), *_parts(test))
            self._task[takes_frame] = Task(replace(self._problem, features=train), test, key)
        return self._task[takes_frame]

    def _frames(self) -> tuple[Any, Any]:
        table = self.table
        if table.wide is not None:
            return table.wide[self.train], table.wide[self.test]
        frame = table.raw_features
        if len(self.raw_rows):
            names = {name: table.raw_names[name] for name in table.features.columns}
            as_they_came = table.data.raw.iloc[self.raw_rows][list(names)].rename(columns=names)
            frame = pd.concat([frame, as_they_came])
        train, test = (frame.iloc[rows].reset_index(drop=True) for rows in (self.train, self.test))
        return train, test

    def _scores_dropped(self, name: str, split: Split, settings: Settings) -> bool:
        """Whether dropped test rows go to the model as they came."""
        table = self.table
        if not self.dropped.any():
            return False
        rows = np.flatnonzero(split.roles != UNUSED)
        changes = changes_of(table, rows[:0], rows)
        if table.drops_by_label and (
            changes.alters_values or settings.dropped not in (None, "score")
        ):
            raise CleaningError(
                f"{name} drops rows because of their label, so what becomes of a test row would "
                "give its label away. Move that step into TrainingOnly(...)."
            )
        if changes.alters_values and settings.dropped is None:
            raise CleaningError(
                f"{name} drops rows ({self.dropped.mean():.1%} of a test split) and also changes "
                f"{listing([*changes.cells, *changes.added_columns], 5)}, so a raw row may mean "
                "nothing to its model. Say what becomes of those people: dropped='deny', "
                "dropped='baseline' (they keep the baseline's decision) or dropped='score' "
                "(the model scores them as they came)."
            )
        if settings.dropped == "score" and changes.added_columns:
            raise CleaningError(
                f"Rows that {name} drops cannot be scored as they came: they lack "
                f"{listing(changes.added_columns, 5)}. Use dropped='deny', or on the cleaned side "
                "dropped='baseline'."
            )
        return settings.dropped in (None, "score")


def _undersampled(table: Table, train: Array, seed: int) -> Array:
    """As many rows of each outcome as the rarer has. A row draws the same lot on every side."""
    lots = np.random.default_rng(seed).random(len(table.data) + len(train))
    rows = table.rows[train]
    order = np.argsort(lots[np.where(rows < 0, len(table.data) + np.arange(len(rows)), rows)])
    by_outcome = [order[table.labels[train[order]] == outcome] for outcome in (False, True)]
    count = min(map(len, by_outcome)) or len(train)
    return train[np.sort(np.concatenate([each[:count] for each in by_outcome]))]


def _parts(features: Any) -> Sequence[str | Array]:
    if isinstance(features, Encoded):
        return features.arrays()
    if not isinstance(features, pd.DataFrame):
        return [features.data, features.indices, features.indptr, str(features.shape)]
    parts: list[str | Array] = []
    for name, column in features.items():
        parts += [repr((name, column.dtype))]
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            parts.append(column.to_numpy())
        else:
            cells = column.map(repr) if column.dtype == object else column
            codes, values = pd.factorize(cells)
            parts += [codes, repr(values.tolist())]
            if isinstance(column.dtype, pd.CategoricalDtype):
                parts.append(repr(column.dtype.categories.tolist()))
    return parts


def _with_class_weight(
    data: Dataset,
    labels: Array,
    weights: Array | None,
    class_weight: str | Mapping[Any, float] | None,
) -> Array | None:
    if class_weight is None:
        return weights
    weights = np.ones(len(labels)) if weights is None else weights
    if isinstance(class_weight, Mapping):
        by_outcome = outcome_weights(data, class_weight)
    else:
        totals = np.bincount(labels, weights, minlength=2)
        by_outcome = totals.sum() / (2 * np.where(totals > 0, totals, 1))
    return weights * by_outcome[labels.astype(int)]


def outcome_weights(data: Dataset, class_weight: Mapping[Any, float]) -> Array:
    """The weights of the unfavorable and the favorable outcome, from weights by label value."""
    by_outcome = np.ones(2)
    for value, weight in class_weight.items():
        if not (isinstance(weight, int | float | np.number) and 0 < weight < np.inf):
            raise UsageError(f"class_weight needs numbers above 0, not {weight!r}.")
        chosen = data.label_values.among([value], "class_weight")
        by_outcome[int(data.favorable[chosen][0])] = weight
    return by_outcome

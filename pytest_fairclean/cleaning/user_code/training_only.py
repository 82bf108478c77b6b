"""Steps that drop, add or relabel training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...authorship import library_of
from ...data.columns.cells import factorize
from ...data.columns.tidy import frame_of, is_number
from ...data.roles.identity import first_equal_rows, match_in_order
from ...errors import CleaningError, UsageError, listing
from ...models.team.estimators import fresh_copy, name_of, pipeline_steps
from ..table import LazyFrame, Table
from .calling.caller import FunctionCaller
from .calling.signatures import Form, arguments_of
from .leaks import fills_labels, unrepeatable, way_to_change_amounts
from .rows.tracing import (
    content_order,
    differing_columns,
    same_cells,
    same_rows,
    traces,
    with_exact_numbers,
)


@dataclass(frozen=True)
class TrainingOnly:
    """Run a step on the training rows alone, labels included.

    It may drop, add or relabel rows. It may not change columns or the values of kept rows.

    Args:
        step: A function of the table, a function of `(X, y)` that returns `(X, y)`, or an
            imbalanced-learn sampler. `X` holds the features, and `y` the label's own values.
    """

    step: Any

    def __post_init__(self) -> None:
        if isinstance(self.step, type) or not (
            callable(self.step) or hasattr(self.step, "fit_resample")
        ):
            raise UsageError(
                "TrainingOnly takes a function, or a sampler such as RandomUnderSampler(), "
                f"not {name_of(self.step)}."
            )
        if not all(hasattr(step, "fit_resample") for step in pipeline_steps(self.step)):
            raise UsageError(
                "This Pipeline also transforms, which test rows need too. Pass it as the cleaning "
                "itself, without TrainingOnly: its samplers then see training rows alone."
            )

    @property
    def name(self) -> str:
        return f"{name_of(self.step)} (training only)"


class TrainingStep:
    """Carries out a `TrainingOnly`. It probes the team's code in the first split only."""

    def __init__(self, given: TrainingOnly) -> None:
        self.step = given.step
        self.name = given.name
        self._is_sampler = hasattr(self.step, "fit_resample")
        self._is_library_sampler = library_of(self.step) == "imblearn"
        self._takes_x_y = self._is_sampler or arguments_of(self.step, training_only=True) == "X, y"
        self._form: Form | None = None
        self._order_varies: bool | None = None
        self._keeps_values = False

    def apply(self, table: Table) -> Table:
        train = table.take(np.flatnonzero(table.training))
        if not table.data.has_labels:
            raise UsageError(f"{self.name} needs labels. Name their column in Dataset(label=...).")
        if self._is_sampler:
            table.data.task.require_outcomes(f"{self.name} balances outcomes")
        given = _features_and_label(train) if self._takes_x_y else train
        label = given.raw_names.get(table.data.label)
        if label is None:
            raise CleaningError(f"{self.name} needs the label, which an earlier step removed.")
        function = self._adapter(given)
        result = self._call(function, given)
        labels = self._outcomes(train, given.raw[label], result[label])
        cells = result.drop(columns=label)
        before = train.raw[cells.columns]
        origins = _match(before, train.labels, cells, labels, not self._is_library_sampler)
        is_new = ~np.isin(labels, train.labels)
        if is_new.mean() > 0.5:
            raise CleaningError(
                f"{self.name} changes most amounts, so its model would predict on another "
                f"scale than the test rows have. {way_to_change_amounts(is_new)}"
            )
        if not (self._takes_x_y or self._keeps_values):
            self._refuse_changed_values(function, train, result, origins)
        if table.data.label in train.raw_names:  # made-up rows keep their own label values
            cells[train.raw_names[table.data.label]] = result[label].array
        return _with_training_rows(table, cells, labels, origins)

    def _adapter(self, given: Table) -> FunctionCaller:
        if self._is_sampler:
            return FunctionCaller(self._resampler(given.seed), "X, y", given, "pandas")
        return FunctionCaller(self.step, "X, y" if self._takes_x_y else "table", given, self._form)

    def _resampler(self, seed: int) -> Callable[..., Any]:
        def resample(features: pd.DataFrame, labels: pd.Series) -> Any:
            return fresh_copy(self.step, seed).fit_resample(features, labels)

        resample.__name__ = name_of(self.step)
        return resample

    def _call(self, function: FunctionCaller, given: Table) -> pd.DataFrame:
        result = function(given.raw)
        self._form = function.form
        if len(function.returned.parts) > 1:
            raise self._misuse("splits its table")
        if self._order_varies is None:
            is_known = self._is_library_sampler
            self._order_varies = not is_known and self._probe(function, given, result)
        if self._order_varies:
            result = result.iloc[content_order(result)]
        if self._takes_x_y and result.shape[1] == given.raw.shape[1]:
            is_nameless = str(result.columns[0]) == "output 0"
            result = result.set_axis(given.raw.columns, axis=1) if is_nameless else result
        if changed := set(result.columns) ^ set(given.raw.columns):
            columns = given.listing(sorted(changed, key=str))
            raise self._misuse(f"adds or removes the columns {columns}")
        return result

    def _probe(self, function: FunctionCaller, given: Table, result: pd.DataFrame) -> bool:
        """Refuse code that fills in labels or has no seed. Tell whether its row order varies."""
        label = given.raw_names[given.data.label]
        has_unlabelled_rows = len(given.data.rows) < len(given.data)
        if has_unlabelled_rows and not self._takes_x_y and label in result.columns:
            # It never gets the rows without a label, so see what it would do to one.
            probe = given.raw.iloc[[*range(len(given)), 0]].reset_index(drop=True)
            probe[label] = probe[label].where(probe.index < len(given))
            if function(probe)[label].count() > function(probe[:-1])[label].count():
                raise fills_labels(self.name)
        again = function(given.raw)
        if same_cells(result, again):
            return False
        if not same_rows(result, again):
            raise unrepeatable(self.name)
        return True

    def _outcomes(self, train: Table, old: pd.Series, new: pd.Series) -> Array:
        """Read the returned label cells as amounts, or as the outcomes that the step got."""
        if not train.data.task.has_outcomes:
            amounts = train.data.conventions.tidy(new, train.data.label)
            if not is_number(amounts) or amounts.isna().any():
                raise self._misuse("leaves rows without an amount")
            return amounts.to_numpy()
        codes = factorize(pd.concat([old.astype(object), new.astype(object)]))[0]
        outcome = np.full(codes.max() + 2, -1)
        outcome[codes[: len(train)]] = train.labels
        labels = outcome[codes[len(train) :]]
        if (labels < 0).any():
            strange = new[labels < 0].unique().tolist()
            raise self._misuse(f"gives the label values that it did not have: {listing(strange)}")
        return labels.astype(bool)

    def _refuse_changed_values(
        self, function: FunctionCaller, train: Table, result: pd.DataFrame, origins: Array
    ) -> None:
        """Check that a row that went and one that came are not one row with other values."""
        vanished = np.setdiff1d(np.arange(len(train)), origins)
        if not len(vanished) or origins.min() >= 0:
            return
        id = train.raw_names.get(train.data.id)
        for _, (traced, positions) in traces(function, train.raw, result, id):
            if traced is not result:  # it came back in another order
                positions = positions[content_order(traced)][np.argsort(content_order(result))]
            changed = (origins < 0) & np.isin(positions, vanished)
            if not changed.any():
                self._keeps_values = True
                return
            before = train.raw.iloc[positions[changed]].drop(
                columns=train.raw_names[train.data.label]
            )
            columns = differing_columns(before, result[changed])
            raise self._misuse(f"changes values of {train.listing(columns)}")
        raise self._misuse(
            "seems to change values (if it drops some rows and adds others, split it)"
        )

    def _misuse(self, what: str) -> CleaningError:
        return CleaningError(
            f"{name_of(self.step)} {what}, so the test rows would not match. TrainingOnly may "
            "only drop, add or relabel rows. Put the rest in a step of its own, as in "
            "[clean, TrainingOnly(...)]."
        )


def _features_and_label(train: Table) -> Table:
    """Keep only what a sampler gets."""
    label = train.data.label
    frame = train.raw_features.reset_index(drop=True).copy()
    frame[label] = train.label_cells()
    names = {name: train.raw_names[name] for name in train.features.columns}
    return replace(train, get_raw=LazyFrame(lambda: frame), raw_names=names | {label: label})


def _with_training_rows(table: Table, cells: pd.DataFrame, labels: Array, origins: Array) -> Table:
    """Replace the training rows by `cells`, in their order. An origin of -1 is a made-up row."""
    made_up = origins < 0
    positions = np.flatnonzero(table.training)[origins[~made_up]]
    kept = table.take(np.concatenate([positions, np.flatnonzero(~table.training)]))
    relabelled = np.append(labels[~made_up], kept.labels[len(positions) :])
    if (is_changed := relabelled != kept.labels).any():
        kept = kept.with_labels(relabelled, is_changed)
    if not made_up.any():
        return kept
    places = np.empty(len(cells), dtype=int)
    places[~made_up] = np.arange(len(positions))
    places[made_up] = len(kept) + np.arange(made_up.sum())
    order = np.append(places, np.arange(len(positions), len(kept)))
    return _extended(kept, cells[made_up], labels[made_up]).take(order)


def _match(
    before: pd.DataFrame, old_labels: Array, after: pd.DataFrame, labels: Array, may_relabel: bool
) -> Array:
    """Find each row among the old ones by its values, or give -1 if it is new."""
    after = with_exact_numbers(after, before)
    both = pd.concat([before.astype(object), after.astype(object)], ignore_index=True)
    keys = first_equal_rows((column for _, column in both.items()), len(both))
    old = keys[: len(before)]
    new = keys[len(before) :]
    codes, values = pd.factorize(np.append(old_labels, labels))
    labelled = keys * len(values) + codes
    origins = match_in_order(labelled[: len(before)], labelled[len(before) :])
    # Only a row that went can have come back with another label.
    free = np.setdiff1d(np.arange(len(old)), origins)
    unmatched = np.flatnonzero(origins < 0)
    if may_relabel and len(free) and len(unmatched):
        origins[unmatched] = np.append(free, -1)[match_in_order(old[free], new[unmatched])]
    # What is left is a copy of the first row with its values and its label, or else made up.
    _, first, kinds = np.unique(labelled, return_index=True, return_inverse=True)
    originals = first[kinds[len(before) :]]
    return np.where((origins < 0) & (originals < len(before)), originals, origins)


def _extended(table: Table, raw: pd.DataFrame, labels: Array) -> Table:
    """Append made-up training rows."""
    conventions = table.data.conventions
    added = {
        name: conventions.read_as(raw[table.raw_names[name]], name, number=is_number(column))
        for name, column in table.features.items()
    }
    count = len(raw)

    def all_raw() -> pd.DataFrame:
        new = raw.copy()
        for label in table.label_columns.values():
            if label not in new.columns:
                new[label] = table.cells_for(labels, label)
        return pd.concat([table.raw, new], ignore_index=True)

    made_up = np.full(count, -1)
    features = frame_of(added, count)
    return table.extended(features, LazyFrame(all_raw), made_up, labels, training=True)

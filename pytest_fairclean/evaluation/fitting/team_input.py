"""Taking from a cleaned table what the team's own script would give its model."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...cleaning.table import Table
from ...cleaning.user_code.calling.signatures import forms_of
from ...data.columns.tidy import is_number
from ...data.sources.handing import in_library
from ...errors import UsageError, listing
from ...models.model import TeamModel
from ...models.problem import Rows, Training
from ...models.team.libraries import first_that_works

_SAMPLE = 5000


def columns_for(model: TeamModel, table: Table) -> list[Hashable]:
    """List the columns that `model` scores by. The label and its copies are never among them."""
    if model.reads_by_position:
        _require_stated_order(model, table)
    if not model.reads_all_columns:
        return model.columns(table.feature_names)
    secret = set(table.label_columns.values())
    return model.columns([name for name in table.raw.columns if name not in secret])


def _require_stated_order(model: TeamModel, table: Table) -> None:
    """Refuse to take the order of the source's columns for that of the model's."""
    names = table.feature_names
    is_from_source = any(name in table.data.raw.columns for name in names)
    if table.data.named_features is None and is_from_source and len(names) > 1:
        raise UsageError(
            f"{model.name} was fitted without column names, so the order of its columns is "
            f"unknown. List them in that order, as in Dataset(features=[{listing(names)}])."
        )


def rows_for(model: TeamModel, table: Table, positions: Array) -> Rows:
    """Take the rows that `model` is to score."""
    tidy = table.features.iloc[positions].set_axis(table.feature_names, axis=1)
    if table.wide is not None:
        return Rows(table.wide[positions], tidy)
    return Rows(table.raw[columns_for(model, table)].iloc[positions], tidy)


def training_for(
    model: TeamModel, table: Table, train: Array, test: Array, weights: Array | None
) -> Training:
    """Take the rows that `model` is to learn from. A function gets the label among them."""
    if model.is_frozen:
        train = _labelled_sample(table)
    rows = rows_for(model, table, train)
    if model.reads_all_columns and not model.is_frozen and table.wide is None:
        rows = Rows(table.raw.iloc[train], rows.tidy)
    return Training(
        rows,
        table.raw_label().iloc[train] if table.data.has_labels else pd.Series([], dtype=object),
        table.labels[train],
        weights,
        table.seed,
        _columns_with_gaps(table, np.append(train, test)),
        partial(_call, table.data.source_library),
    )


def _labelled_sample(table: Table) -> Array:
    """Choose rows that show a frozen model's classes: each value of the label, and a sample."""
    labelled = np.flatnonzero(table.has_label & (table.rows >= 0))
    if not len(labelled) or not table.data.task.has_outcomes:
        return labelled[:0]
    is_chosen = np.random.default_rng(table.seed).random(len(labelled)) * len(labelled) < _SAMPLE
    return labelled[is_chosen | ~table.raw_label().iloc[labelled].duplicated().to_numpy()]


def weights_of(table: Table, train: Array) -> Array | None:
    """Return the weights in their column's own units. A made-up row gets the mean weight."""
    data = table.data
    if data.weight is None or not len(train):
        return None
    rows = table.rows[train]
    source = data.conventions.tidy(data.raw[data.weight], data.weight).to_numpy()
    weights = np.where(rows < 0, source[data.rows].mean(), source[rows])
    if data.weight in table.raw_names:  # the cleaning may have changed them
        cleaned = table.tidy([data.weight])[data.weight]
        if is_number(cleaned):
            values = cleaned.to_numpy()[train]
            weights = np.where(np.isnan(values) | (rows < 0), weights, values)
    return weights


def _call(source_library: str, function: Callable[..., Any], *frames: pd.DataFrame) -> Any:
    forms = [form for form in forms_of(function, source_library) if form != "path"] or ["pandas"]
    if "polars-lazy" in forms:  # no model is fitted on a lazy frame
        forms.insert(1, "polars")
    return first_that_works(
        forms, lambda form: function(*(in_library(frame, form) for frame in frames))
    )


def _columns_with_gaps(table: Table, rows: Array) -> frozenset[Hashable]:
    if table.wide is not None:
        matrix = table.wide[rows]
        return frozenset(matrix.indices[~np.isfinite(matrix.data)].tolist())
    has_gaps = table.features.isna().to_numpy()[rows].any(axis=0)
    return frozenset(name for name, gap in zip(table.feature_names, has_gaps, strict=True) if gap)

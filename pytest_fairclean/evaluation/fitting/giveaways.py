"""Columns that give the label away, which make any model look fair."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from ...arrays import Array
from ...cleaning.changes import changes_of
from ...cleaning.table import Table
from ...data.columns.tidy import is_number
from ...data.task import DECISIONS

NEARLY_PERFECT = 0.98
"""The balanced accuracy from which a column or a frozen model is taken to know the label."""

_LEAST_ROWS = 50
_MOST_ROWS = 20_000
_FOLDS = 5


def giveaway_features(table: Table, names: Iterable[Hashable]) -> list[Hashable]:
    """List those of the named features that alone predict the label nearly perfectly."""
    places = np.flatnonzero(table.has_label & (table.rows >= 0))
    favorable = table.data.classes[table.rows[places]].mean()
    rarer = min(favorable, 1 - favorable) * len(places)
    columns = {name: table.features[name] for name in names}
    return [
        name
        for name, column in columns.items()
        if _count_unusual(column) >= rarer / 2 and _gives_away(table, column, places)
    ]


def _count_unusual(column: pd.Series) -> int:
    """Bound the cells that differ from the commonest. Too few cannot mark an outcome's rows."""
    values = column.to_numpy() if is_number(column) else column.array.codes
    return min(int(np.count_nonzero(values != value)) for value in values[[0, -1]])


def giveaway_cells(table: Table) -> list[Hashable]:
    """List the features whose changed cells predict the label, as the raw cells did not."""
    data = table.data
    if table.features is data.features:
        return []
    source = Table.of(data, table.seed)
    return [
        name
        for name, rows in changes_of(table, data.rows[:0], data.rows).cells.items()
        if _gives_away(table, table.features[name], np.flatnonzero(np.isin(table.rows, rows)))
        and not _gives_away(source, data.features[name], rows)
    ]


def _gives_away(table: Table, column: pd.Series, places: Array) -> bool:
    if len(places) < _LEAST_ROWS:
        return False
    places = places[:: len(places) // _MOST_ROWS + 1]
    rows = table.rows[places]
    labels = table.data.classes[rows]
    folds = pd.factorize(table.data.person_ids[rows])[0] % _FOLDS
    return any(
        DECISIONS.closeness(labels, _out_of_fold_votes(levels, labels, folds)) >= NEARLY_PERFECT
        for levels in _levels(column.take(places), labels)
    )


def _levels(cells: pd.Series, labels: Array) -> Iterable[Array]:
    """Yield ways to group the cells: by value, and numbers also by their side of the best cut."""
    yield pd.factorize(cells, use_na_sentinel=False)[0]
    if is_number(cells) and labels.any() and not labels.all():
        values = cells.to_numpy()
        order = np.argsort(values)[: cells.count()]
        lead = np.cumsum(np.where(labels[order], 1 / labels.sum(), -1 / (~labels).sum()))
        if len(lead):
            cut = values[order[np.abs(lead).argmax()]]
            yield np.where(np.isnan(values), 2, values > cut)


def _out_of_fold_votes(levels: Array, labels: Array, folds: Array) -> Array:
    """Predict each label from the other folds' rows of its level, weighing both outcomes alike."""
    votes = np.where(labels, 1 / max(labels.sum(), 1), -1 / max((~labels).sum(), 1))
    slots = levels * _FOLDS + folds
    return np.bincount(levels, votes)[levels] - np.bincount(slots, votes)[slots] > 1e-12

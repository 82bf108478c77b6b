"""Proof that a function's result does not depend on the labels of the rows that it cleans."""

import warnings
from collections.abc import Callable, Hashable, Iterator

import numpy as np
import pandas as pd

from ...arrays import Array, positions_in
from ...data.columns.cells import factorize
from ...data.columns.tidy import changed_cells, is_number
from ...data.roles.identity import cell_hashes, first_equal_rows
from ...errors import CleaningError
from ..table import Table
from .calling.returned import OpenResult
from .calling.signatures import AS_A_PROJECT
from .rows.tracing import Traced, differing_columns, same_rows

_WAY_OUT = (
    "A test row's label is unknown when its decision is made. To learn from labels, write a "
    "transformer, whose fit gets the training labels; to drop or relabel rows by their label, "
    "use TrainingOnly(...)."
)


def with_other_labels(table: Table, among: Array | bool = True) -> Iterator[pd.DataFrame]:
    """Yield the raw frame twice, so that each row `among` marks has another label at least once.

    Labels are rotated by a hash of the features: equal rows stay equal, and the classes mix.
    """
    if not (names := list(table.label_columns.values())):
        return
    keys = np.zeros(len(table), dtype=np.uint64)
    for _, column in table.features.items():
        keys = pd.util.hash_array(keys ^ cell_hashes(column))
    known = np.flatnonzero(table.has_label & table.raw[names[0]].notna())
    values = first_equal_rows((table.raw[name].iloc[known] for name in names), len(known))
    examples, codes = np.unique(values, return_inverse=True)
    turns = np.unique(keys[known], return_inverse=True)[1]
    for further in 0, 1:
        raw = table.raw.copy()
        donors = np.arange(len(table))
        donors[known] = known[examples[(codes + turns + further) % len(examples)]]
        donors = np.where(among, donors, np.arange(len(table)))
        for name in names:
            raw[name] = raw[name].array.take(donors)
        yield raw


def refuse_other_roles(name: str, before: Table, cleaned: Table) -> None:
    """Refuse changes to labels and weights, which are taken from the raw data."""
    data = cleaned.data
    changed = labels_after(before, cleaned) != cleaned.labels
    if changed.any() and not data.task.has_outcomes:
        raise CleaningError(
            f"{name} changes the amounts in {data.label!r}, and test rows must keep the amount "
            f"that they are scored against. {way_to_change_amounts(changed)}"
        )
    if changed.any():
        raise CleaningError(
            f"{name} changes the label {data.label!r} of single rows, and test rows must keep the "
            "label that they are scored against. Move that step into TrainingOnly(...), as in "
            "[TrainingOnly(fix_labels), clean]."
        )
    if data.weight in before.raw_names and data.weight in cleaned.raw_names:
        old, new = (table.tidy([data.weight])[data.weight] for table in (before, cleaned))
        if changed_cells(old, new)[np.isin(cleaned.rows, data.rows)].any():
            raise CleaningError(
                f"{name} changes the weights in {data.weight!r}, which both sides must share. "
                "Leave that column as it is."
            )
    if data.label in cleaned.raw_names and _gains_labels(before, cleaned):
        raise fills_labels(name)


def _gains_labels(before: Table, cleaned: Table) -> bool:
    old, new = (table.raw[table.raw_names[table.data.label]] for table in (before, cleaned))
    known = cleaned.has_label
    return bool((old.isna().to_numpy() & new.isin(new[known].dropna()).to_numpy()).any())


def fills_labels(name: str) -> CleaningError:
    return CleaningError(
        f"{name} fills in missing labels. Rows without a label are in no split, so what training "
        "on them does cannot be measured. Leave the label out of the fill, or drop those rows."
    )


def way_to_change_amounts(changed: Array) -> str:
    """Advise on a step that changes the marked amounts: all of them, or only outliers."""
    if changed.mean() > 0.5:
        return (
            "To train on a logarithm or another scale, wrap the model in scikit-learn's "
            "TransformedTargetRegressor, which turns its predictions back."
        )
    return "To cap the label's outliers, move that step into TrainingOnly(...)."


def labels_after(before: Table, cleaned: Table) -> Array:
    """Read the labels that a step left. Recoding all outcomes alike changes none of them."""
    label = cleaned.data.label
    if label in cleaned.raw_names:
        return _labels_in(label, before, cleaned)
    # The team trains on what took the label's place. Of several dummies, one must say the same.
    versions = [_labels_in(name, before, cleaned) for name in cleaned.label_columns]
    return min(versions, key=lambda each: (each != cleaned.labels).sum(), default=cleaned.labels)


def _labels_in(column: Hashable, before: Table, cleaned: Table) -> Array:
    known = cleaned.has_label
    if not cleaned.data.task.has_outcomes:
        return amounts_in(cleaned.tidy([column])[column], cleaned.labels, known)
    new = factorize(cleaned.raw[cleaned.raw_names[column]])[0]
    flips = _unusual(cleaned.labels, new, known) & (new >= 0)
    if column in before.raw_names:
        flips |= _unusual(new, factorize(before.raw[before.raw_names[column]])[0], known)
    return cleaned.labels ^ (known & flips)


def amounts_in(tidy: pd.Series, amounts: Array, among: Array) -> Array:
    """Take a column's numbers where they differ from `amounts` by more than rounding."""
    if not is_number(tidy):
        raise CleaningError("A cleaning turns the label's amounts into words. Leave it as it is.")
    return np.where(among & changed_cells(pd.Series(amounts), tidy), tidy, amounts)


def _unusual(values: Array, keys: Array, among: Array) -> Array:
    """Mark where a value is not the commonest of those with its key."""
    counts = pd.DataFrame({"key": keys[among], "value": values[among]}).value_counts()
    usual = counts.reset_index().drop_duplicates("key").set_index("key")["value"]
    return values != usual.reindex(keys).to_numpy()


def refuse_leak(
    name: str,
    call: Callable[[pd.DataFrame], Traced],
    table: Table,
    traced: Traced,
    cleaned: Table,
    among: Array,
) -> bool:
    """Call the function with other labels, and refuse it if its features move.

    Returns whether it keeps other rows then.
    """
    result, positions = traced
    drops_by_label = False
    for other in with_other_labels(table, among):
        try:
            with warnings.catch_warnings(action="ignore"):
                again, other_positions = call(other)
        except OpenResult:
            raise
        except Exception as error:
            raise CleaningError(
                f"{name} fails when the rows have other labels, so it depends on them. {_WAY_OUT}"
            ) from error
        place = positions_in(other_positions, positions, len(table))
        shared = np.flatnonzero(place >= 0)
        keeps_rows = len(shared) == len(result) == len(again)
        again = again.iloc[place[shared]]
        given = other.iloc[positions[shared]]
        before = table.take(positions[shared])
        _refuse_stored_result(name, before, cleaned.take(shared), given, again)
        features = cleaned.raw_features.iloc[shared]
        leaking = differing_columns(features, again)
        splits_by_label = keeps_rows and not np.array_equal(positions, other_positions)
        if splits_by_label:
            incomplete = table.features.isna().to_numpy().any(axis=1)[positions]
            leaking = [
                now
                for now in leaking
                if not _is_refitted(features[now], again.get(now), incomplete)
            ]
        if (leaking or not keeps_rows) and not same_rows(result, call(table.raw)[0]):
            raise unrepeatable(name)
        if leaking:
            sources = [source for source, now in cleaned.raw_names.items() if now in leaking]
            raise _leak(name, cleaned, sources, splits_by_label)
        drops_by_label |= not keeps_rows
    return drops_by_label


def _refuse_stored_result(
    name: str, before: Table, cleaned: Table, other: pd.DataFrame, again: pd.DataFrame
) -> None:
    """Refuse a function that gives back the old labels, since no probe reaches its code."""
    label = before.data.label
    if label not in before.raw_names or cleaned.raw_names.get(label) not in again.columns:
        return
    given = other[[before.raw_names[label]]]
    returned = again[[cleaned.raw_names[label]]]
    if differing_columns(given, before.raw) and not differing_columns(returned, cleaned.raw):
        raise stored_result(name, "labels")


def stored_result(name: str, what: str) -> CleaningError:
    return CleaningError(
        f"{name} returns the same {what} whichever it gets, so it cannot be checked for a leak. "
        "If it keeps its result in a file or a variable, switch that off for the test. If it "
        f"reads a file of its own, have it read the one that it is given. {AS_A_PROJECT}"
    )


def _is_refitted(old: pd.Series, new: pd.Series | None, incomplete: Array) -> bool:
    """Tell whether a column has only been scaled or filled by other figures, as after a split.

    No row's own label can be in such a column.
    """
    if new is None:
        return False
    pairs = pd.DataFrame({"old": old.array, "new": new.array})
    if old.dtype.kind in "iuf" and new.dtype.kind in "iuf":
        pairs = pairs.astype(float)
        complete = pairs[~incomplete].dropna()
        if complete["old"].nunique() < 2:
            return False
        slope, offset = np.polyfit(complete["old"], complete["new"], 1)
        fitted = slope * pairs["old"] + offset
        tolerance = 1e-5 * complete["new"].std()
        follows = np.isclose(fitted, pairs["new"], 1e-5, tolerance, equal_nan=True) & (slope > 0)
    else:
        follows = (pairs["old"].astype(str) == pairs["new"].astype(str)).to_numpy()
    return bool(incomplete[~follows].all()) and len(pairs[~follows].drop_duplicates()) <= 1


def _leak(
    name: str, cleaned: Table, sources: list[Hashable], splits_by_label: bool
) -> CleaningError:
    columns = cleaned.listing(sources)
    if splits_by_label:
        return CleaningError(
            f"{name} orders or splits rows by the label {cleaned.data.label!r}, as stratify= does, "
            f"and with other labels {columns} come out differently. That cannot be told from a "
            "leak. Pass the steps after the split, as a function of (train, test)."
        )
    is_added = not set(sources) & set(cleaned.data.raw.columns)
    return CleaningError(
        f"{name} leaks the label {cleaned.data.label!r} into {columns}: with other labels, those "
        f"columns come out differently. {_WAY_OUT}"
        + (" If the model does not read them, name them in ignore=." if is_added else "")
    )


def unrepeatable(name: str) -> CleaningError:
    return CleaningError(
        f"{name} gives another result each time it is called, so it cannot be checked. "
        "Give its random steps a seed."
    )

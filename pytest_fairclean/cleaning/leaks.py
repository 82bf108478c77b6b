"""Proof that a function's result does not depend on the labels of the rows that it cleans."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Array, positions_in
from ..data.columns import factorize
from ..data.identity import cell_hashes
from ..errors import CleaningError, listing
from .table import Table
from .tracing import Function, Traced, Tracer, differing_columns, same_cells


def with_other_labels(table: Table) -> pd.DataFrame:
    """The raw frame, with labels rotated by a hash of the features: equal rows stay equal."""
    raw = table.raw.copy()
    if (label := table.raw_names.get(table.data.label)) is None:
        return raw
    keys = np.zeros(len(table), dtype=np.uint64)
    for _, column in table.features.items():
        keys = pd.util.hash_array(keys ^ cell_hashes(column))
    known = np.flatnonzero((table.data.label_values.codes[table.rows] >= 0) & raw[label].notna())
    _, example, codes = np.unique(
        factorize(raw[label].iloc[known])[0], return_index=True, return_inverse=True
    )
    donors = np.arange(len(table))
    donors[known] = known[
        example[(codes + (keys[known] >> 1).astype(np.int64) % len(example)) % len(example)]
    ]
    raw[label] = raw[label].array.take(donors)
    return raw


def refuse_relabelling(name: str, table: Table, cleaned: Table) -> None:
    """Recoding the label is fine, as long as each new value stands for one outcome."""
    if (label := cleaned.raw_names.get(table.data.label)) is None:
        return
    if relabelled(cleaned).any():
        raise CleaningError(
            f"{name} changes the label {label!r} of single rows, and test rows must keep the label "
            "that they are scored against. Move that step into TrainingOnly(...), as in "
            "[TrainingOnly(fix_labels), clean]."
        )


def relabelled(cleaned: Table) -> Array:
    """Rows whose new label value mostly stands for the other outcome."""
    if (label := cleaned.raw_names.get(cleaned.data.label)) is None:
        return np.zeros(len(cleaned), dtype=bool)
    codes = factorize(cleaned.raw[label])[0]
    known = (codes >= 0) & (cleaned.data.label_values.codes[cleaned.rows] >= 0)
    votes = np.bincount(codes[known], 2.0 * cleaned.labels[known] - 1, minlength=codes.max() + 2)
    return known & ((votes[codes] > 0) != cleaned.labels)


def refuse_leak(
    name: str, function: Function, tracer: Tracer, table: Table, traced: Traced, cleaned: Table
) -> Table:
    """Call the function again with other labels. Its features must not move."""
    if table.data.label not in table.raw_names:
        return cleaned
    result, positions = traced
    way_out = (
        "A test row's label is unknown when its decision is made. To learn from labels, write a "
        "transformer, whose fit gets the training labels; to drop or relabel rows by their label, "
        "use TrainingOnly(...)."
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            again, other_positions = tracer(function, with_other_labels(table))
    except Exception as error:
        raise CleaningError(
            f"{name} fails when the rows have other labels, so it depends on them. {way_out}"
        ) from error
    place = positions_in(other_positions, positions, len(table))
    features = result[cleaned.raw_features.columns]
    leaking = differing_columns(features[place >= 0], again.iloc[place[place >= 0]])
    same_rows = (place >= 0).all() and len(again) == len(result)
    if (leaking or not same_rows) and not same_cells(result, function(table.raw)):
        raise unrepeatable(name)
    if leaking:
        raise CleaningError(
            f"{name} leaks the label {table.data.label!r} into {listing(leaking)}: with other "
            f"labels, those columns come out differently. {way_out}"
        )
    return cleaned if same_rows else replace(cleaned, drops_by_label=True)


def unrepeatable(name: str) -> CleaningError:
    return CleaningError(
        f"{name} gives another result each time it is called, so it cannot be checked. "
        "Give its random steps a seed."
    )

"""The clean values of a data set whose errors are known."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import DataError, listing
from .columns.tidy import changed_cells, frame_of, is_number
from .roles.identity import match_ids, require_unique

if TYPE_CHECKING:
    from .parsed import ParsedData

COPIES = "(duplicate rows)"
"""The key of `Truth.wrong` and `Truth.known` for whole rows."""


@dataclass(frozen=True)
class Truth:
    """Row for row with the data. A cell that is missing here has no known clean value."""

    raw: pd.DataFrame
    features: pd.DataFrame
    labels: Array
    wrong: dict[Hashable, Array]
    """For each feature and the label, where the data is known to be wrong."""
    known: dict[Hashable, Array]
    copies: Array | None = None
    """The rows that are known to be spurious copies of others."""

    @classmethod
    def of(cls, data: ParsedData, raw: pd.DataFrame, copies: Array | None = None) -> Truth:
        """Compare the data with `raw`, its clean rows. A column that `raw` lacks has no errors.

        Without `copies`, those of the data's present truth stay.
        """
        features = {}
        wrong = {}
        known = {}
        for name, dirty in data.features.items():
            if name not in raw.columns:
                raw = raw.copy(deep=False)
                raw[name] = data.raw[name].array
            clean = data.conventions.read_as(raw[name], name, number=is_number(dirty))
            features[name] = clean
            if is_number(dirty) and not is_number(clean):
                raise DataError(f"{name!r} holds numbers in the data, but words in truth=.")
            known[name] = clean.notna().to_numpy()
            wrong[name] = changed_cells(dirty, clean) & known[name]
        labels = data.labels
        if data.has_labels:
            labels, known[data.label] = _labels(data, raw[data.label])
        wrong[data.label] = labels != data.labels
        if copies is None and data.truth is not None:
            copies = data.truth.copies
        if copies is not None:
            wrong[COPIES], known[COPIES] = copies, np.ones(len(raw), dtype=bool)
        return cls(raw, frame_of(features, len(raw)), labels, wrong, known, copies)


def matched(data: ParsedData, clean: pd.DataFrame) -> pd.DataFrame:
    """Put the clean rows in the order of the data's."""
    needed = [name for name in (*data.features, data.label) if name is not None]
    if absent := [name for name in needed if name not in clean.columns]:
        raise DataError(f"truth= needs the label and every feature, and lacks {listing(absent)}.")
    if data.id is not None and data.id in clean.columns:
        require_unique(clean[data.id], "truth=")
        places = match_ids(clean[data.id], data.raw[data.id])
        if (places < 0).any():
            lacking = listing(data.raw[data.id][places < 0])
            raise DataError(f"truth= lacks the rows with the ids {lacking}.")
        return clean.iloc[places].set_axis(data.raw.index)
    if not clean.index.equals(data.raw.index):
        raise DataError(
            f"truth= must have the data's {len(data):,} rows, in order and under their index "
            f"(it has {len(clean):,}). Or give both a column that id= names."
        )
    return clean


def _labels(data: ParsedData, raw: pd.Series) -> tuple[Array, Array]:
    """Return the true labels, or the data's where they are unknown, and where they are known."""
    if not data.task.has_outcomes:
        amounts = data.conventions.tidy(raw, data.label).to_numpy()
        is_known = ~np.isnan(amounts) & (data.label_values.codes >= 0)
        return np.where(is_known, amounts, data.labels), is_known
    cells = data.conventions.categories(raw, data.label).array
    values = data.label_values.find(cells.categories)
    if (values < 0).any():
        raise DataError(
            f"In truth=, {data.label!r} has {listing(cells.categories[values < 0])}, and the data "
            f"has only {listing(data.label_values.names)}. Spell the labels alike."
        )
    known = (cells.codes >= 0) & (data.label_values.codes >= 0)
    favorable = np.append(data.favorable[values], False)[cells.codes]
    return np.where(known, favorable, data.labels), known

"""Which raw columns the model sees."""

from collections.abc import Hashable
from dataclasses import replace

import pandas as pd

from ..columns.tidy import frame_of
from ..parsed import ParsedData
from .identity import is_filler, is_identifier, is_saved_index, may_be_identifier
from .stated import Roles


def candidates(raw: pd.DataFrame, roles: Roles) -> list[Hashable]:
    """List the raw columns that are features, unless they turn out to be identifiers."""
    if roles.features is not None:
        return [name for name in roles.features if name in raw.columns]
    taken = {*roles.special(), *roles.ignored}
    return [name for name, cells in raw.items() if name not in taken and not is_filler(name, cells)]


def hide_by_default(data: ParsedData, roles: Roles) -> ParsedData:
    """Take identifiers and free text out of the features, and list all that we keep back."""
    identifiers = [name for name in data.features if _identifies_rows(data, name)]
    features = {name: tidy for name, tidy in data.features.items() if name not in identifiers}
    settled = {*features, *roles.ignored, roles.label, roles.weight, roles.test}
    return replace(
        data,
        features=frame_of(features, len(data)),
        identifiers=identifiers,
        hidden=[name for name in data.raw.columns if name not in settled],
    )


def _identifies_rows(data: ParsedData, name: Hashable) -> bool:
    if is_saved_index(name, data.raw[name]):
        return True
    column = data.features[name]
    if name in data.conventions.categorical or data.specs[name].kind == "date":
        return False
    if not may_be_identifier(name, column):
        return False
    rows = data.counted_rows
    if is_identifier(name, column, rows, data.classes):
        return True
    # Copies of a record repeat its id.
    distinct = rows[data.first_duplicate[rows] == rows]
    return len(distinct) < len(rows) and is_identifier(name, column, distinct, data.classes)

"""Which raw columns the model sees."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

import pandas as pd

from ...arrays import Array
from ..columns.tidy import frame_of, is_number
from ..parsed import ParsedData
from .identity import (
    is_filler,
    is_saved_index,
    is_unique_text,
    looks_like_identifier,
    may_be_identifier,
)
from .stated import Roles


def candidates(raw: pd.DataFrame, roles: Roles) -> list[Hashable]:
    """List the raw columns that are features, unless they turn out to be identifiers."""
    if roles.features is not None:
        return [name for name in roles.features if name in raw.columns]
    taken = {*roles.special(), *roles.ignored}
    return [name for name, cells in raw.items() if name not in taken and not is_filler(name, cells)]


def hide_by_default(data: ParsedData, roles: Roles) -> ParsedData:
    """Take identifiers and free text out of the features, and list all that we keep back.

    No model can use text that only names the rows. Whatever else we keep back stays open.
    """
    unique = [name for name in data.features if _is_unique_text(data, name)]
    suspected = [name for name in data.features if name not in unique and _is_suspect(data, name)]
    features = {
        name: tidy for name, tidy in data.features.items() if name not in (*unique, *suspected)
    }
    settled = {*features, *roles.ignored, roles.label, roles.weight, roles.test}
    unread = {*settled, roles.id, roles.entity, roles.time}
    return replace(
        data,
        features=frame_of(features, len(data)),
        identifiers=[name for name in data.features if name not in features],
        hidden=[name for name in data.raw.columns if name not in settled],
        open_columns=tuple(name for name in (*data.sensitive, *suspected) if name not in unread),
    )


def _is_unique_text(data: ParsedData, name: Hashable) -> bool:
    column = data.features[name]
    if is_number(column) or _is_stated(data, name):
        return False
    return _on_distinct_rows(data, column, partial(is_unique_text, column))


def _is_suspect(data: ParsedData, name: Hashable) -> bool:
    if is_saved_index(name, data.raw[name]):
        return True
    column = data.features[name]
    test = partial(looks_like_identifier, name, column, labels=data.classes)
    return not _is_stated(data, name) and _on_distinct_rows(data, column, test)


def _is_stated(data: ParsedData, name: Hashable) -> bool:
    return name in data.conventions.categorical or data.specs[name].kind == "date"


def _on_distinct_rows(data: ParsedData, column: pd.Series, test: Callable[[Array], bool]) -> bool:
    """Test all rows, and then those that are no copies, as copies of a record repeat its id."""
    rows = data.counted_rows
    if test(rows):
        return True
    if not may_be_identifier(column):
        return False
    distinct = rows[data.first_duplicate[rows] == rows]
    return len(distinct) < len(rows) and test(distinct)

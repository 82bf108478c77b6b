"""One frame from whatever a team's function returns: (X, y), (kept, dropped), a split's parts."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...data.sources.reading import as_frame
from ...errors import CleaningError
from .tracing import same_cells


@dataclass(frozen=True)
class Expected:
    """What is known of a function's result before it is read."""

    name: str
    label: Hashable | None
    """The name of the label's column in the table that the function got."""
    columns: pd.Index
    """All the columns of that table."""
    is_split: bool
    """Whether like tables are the parts of a split, and not the kept and the dropped rows."""


def parts_of(returned: Any, expected: Expected) -> tuple[list[pd.DataFrame], bool]:
    """Find the cleaned rows, which may be none, and tell whether their labels came apart.

    Each part gets its labels back.
    """
    items = _items(returned)
    vectors = [vector for item in items if (vector := _as_vector(item)) is not None]
    tables = [table for item in items if (table := _as_table(item, items)) is not None]
    if any(table.shape[1] > 1 for table in tables):
        vectors += [table.iloc[:, 0] for table in tables if table.shape[1] == 1]
        tables = [table for table in tables if table.shape[1] > 1]
    others = set(expected.columns) - {expected.label}
    vectors = [vector for vector in vectors if vector.name not in others]
    labels = [_pop_labels(vectors, len(table)) for table in tables]
    parts = [_with_labels(*pair, expected.label) for pair in zip(tables, labels, strict=True)]
    has_own_labels = len(tables) > 1 and labels[1] is not None
    is_split = expected.is_split or has_own_labels
    chosen = parts[:1]
    for part in parts[1:]:
        if is_split and _is_sibling(parts[0], part, expected.label):
            chosen.append(part)
        elif _is_rival(parts[0], part):
            raise CleaningError(
                f"{expected.name} returns several tables of the same rows. Say which one the "
                f"model gets, as in: lambda frame: {expected.name}(frame)[{_last_key(returned)}]"
            )
    return chosen, bool(labels) and labels[0] is not None


def _is_rival(first: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Tell another version of the same rows from the dropped rows, or from a summary."""
    if len(other) != len(first) or same_cells(first, other):
        return False
    is_fresh = any(each.index.equals(pd.RangeIndex(len(each))) for each in (first, other))
    return is_fresh or bool(first.index.isin(other.index).all())


def _last_key(returned: Any) -> str:
    return repr(list(returned)[-1]) if isinstance(returned, Mapping) else "1"


def _items(returned: Any) -> list[Any]:
    if isinstance(returned, Mapping):
        return list(returned.values())
    if is_dataclass(returned) and not isinstance(returned, type):
        return [getattr(returned, each.name) for each in fields(returned)]
    if isinstance(returned, tuple | list):
        return [each for item in returned for each in (item if type(item) is tuple else [item])]
    return [returned]


def _as_vector(item: Any) -> pd.Series | None:
    if isinstance(item, pd.Series):
        return item
    if isinstance(item, pd.Index) or len(getattr(item, "shape", ())) != 1:
        return None
    return pd.Series(np.asarray(item), name=getattr(item, "name", None))


def _as_table(item: Any, items: list[Any]) -> pd.DataFrame | None:
    if sparse.issparse(item):
        item = item.toarray()
    if not (isinstance(item, np.ndarray) and item.ndim == 2):
        return as_frame(item)
    width = item.shape[1]
    names = [each for each in items if _are_names(each, width)]
    columns = list(names[0]) if names else [f"output {number}" for number in range(width)]
    return pd.DataFrame(item, columns=columns).infer_objects()


def _are_names(item: Any, width: int) -> bool:
    if not (isinstance(item, list | pd.Index | np.ndarray) and len(item) == width):
        return False
    return all(isinstance(name, str) for name in item) and len(set(item)) == width


def _pop_labels(vectors: list[pd.Series], length: int) -> pd.Series | None:
    place = next((place for place, each in enumerate(vectors) if len(each) == length), None)
    return None if place is None else vectors.pop(place)


def _with_labels(
    table: pd.DataFrame, labels: pd.Series | None, name: Hashable | None
) -> pd.DataFrame:
    """Put the labels beside their rows. An array has lost its index, but its labels may have it."""
    if labels is None or (name in table.columns and not _replaces(labels, table[name])):
        return table
    if table.index.equals(pd.RangeIndex(len(table))):
        table = table.set_axis(labels.index)
    if name is None:
        return table
    table = table.copy()
    table[name] = labels.array
    return table


def _replaces(vector: pd.Series, label: pd.Series) -> bool:
    """Tell another version of a table's label from a vector of flags or weights."""
    new, old = (cells.to_numpy(object, na_value=None) for cells in (vector, label))
    return vector.name == label.name or (vector.nunique() > 2 and (new == old).mean() > 0.5)


def _is_sibling(first: pd.DataFrame, other: pd.DataFrame, label: Hashable | None) -> bool:
    """Tell another part of the rows from a summary, or from another version of the same rows."""
    if set(first.columns) - {label} != set(other.columns) - {label}:
        return False
    is_numbered_afresh = first.index.equals(pd.RangeIndex(len(first)))
    return is_numbered_afresh or not first.index.equals(other.index)

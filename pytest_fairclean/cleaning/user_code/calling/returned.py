"""The cleaned rows in whatever a team's function returns, read from the values alone."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ....data.columns.cells import factorize
from ....data.sources.reading import as_frame
from ....errors import CleaningError
from ..rows.tracing import same_cells
from .signatures import Wrapper

_PARTS = "parts"
"""The only key of a dict by which the team says that its tables are the parts of a split."""


class OpenResult(CleaningError):
    """A result can be read in more than one way."""


@dataclass(frozen=True)
class Expected:
    """What is known of a function's result before it is read."""

    wrapper: Wrapper
    label: Hashable | None
    """The name of the label's column in the table that the function got."""
    attributes: frozenset[Hashable]
    """That table's other columns, but for the weights."""


@dataclass(frozen=True)
class Part:
    """A returned table. Keys say how to take an item from the result, such as `[0]`."""

    rows: pd.DataFrame
    key: str
    label_key: str | None = None


@dataclass(frozen=True)
class Returned:
    """The tables that hold the cleaned rows, each with its labels if any came back."""

    parts: list[Part]
    needs_proof: bool = False
    """Whether they only look like the parts of a split, and may be kept and dropped rows."""


def read_result(result: Any, expected: Expected) -> Returned:
    """Find the cleaned rows, which may be none. Ask if there is more than one way to read them."""
    are_parts = isinstance(result, Mapping) and list(result) == [_PARTS]
    tables, vectors = _tables_and_vectors(_items(result[_PARTS] if are_parts else result), expected)
    if not tables:
        return Returned([])
    first, *others = _labelled(tables, vectors, expected)
    parts = [first, *(other for other in others if _may_hold_other_rows(other.rows, first.rows))]
    takes_split = "test" in expected.wrapper.arguments
    if len(parts) == 1:
        return Returned(parts)
    if not (are_parts or (takes_split and len(parts) == 2)):
        if not (all(part.label_key for part in parts) and _have_same_columns(parts, expected)):
            raise which_table(parts, expected)
        return Returned(parts, needs_proof=True)
    if not _have_same_columns(parts, expected):
        raise other_columns(expected.wrapper.name)
    return Returned(parts)


def which_table(parts: list[Part], expected: Expected) -> OpenResult:
    """Make the error that gives a wrapper for each way to read several tables."""
    wrapper = expected.wrapper
    lines = [f"{wrapper.name} returns {len(parts)} tables, and they can be read in several ways."]
    takes_split = "test" in wrapper.arguments
    for chosen in combinations(parts, 2 if takes_split else 1):
        which = " and ".join(f"{part.key} ({len(part.rows):,} rows)" for part in chosen)
        lines.append(
            f"If the model gets only {which}, and anyone else is dropped, pass:"
            + _choosing(wrapper, [key for part in chosen for key in (part.key, part.label_key)])
        )
    if _have_same_columns(parts, expected):
        lines.append(
            "If they are the parts of a split, such as training and test rows, pass:"
            + wrapper.returning(f"{{{_PARTS!r}: {wrapper.call}}}")
        )
    return OpenResult("\n".join(lines))


def other_columns(name: str) -> CleaningError:
    return CleaningError(
        f"{name} must return a training and a test table with the same columns. If it makes "
        "dummies, reindex the test table to the training table's columns."
    )


def _choosing(wrapper: Wrapper, keys: list[str | None]) -> str:
    first, *rest = filter(None, keys)
    if not rest:
        return wrapper.returning(wrapper.call + first)
    others = ", ".join(f"out{key}" for key in rest)
    return wrapper.returning(f"((out := {wrapper.call}){first}, {others})")


def _items(result: Any) -> dict[str, Any]:
    if isinstance(result, Mapping):
        items = {f"[{key!r}]": item for key, item in result.items()}
    elif is_dataclass(result) and not isinstance(result, type):
        items = {f".{each.name}": getattr(result, each.name) for each in fields(result)}
    elif isinstance(result, tuple | list):
        items = {f"[{place}]": item for place, item in enumerate(result)}
    else:
        return {"": result}
    return {
        key + inner: each
        for key, item in items.items()
        for inner, each in (_items(item) if type(item) is tuple else {"": item}).items()
    }


def _tables_and_vectors(
    items: dict[str, Any], expected: Expected
) -> tuple[list[Part], dict[str, pd.Series]]:
    """Sort the items. Beside another table, one of a single column may be a vector of labels."""
    frames = {key: _as_table(item, items) for key, item in items.items()}
    widest = max((frame.shape[1] for frame in frames.values() if frame is not None), default=0)
    tables: list[Part] = []
    vectors = {}
    for key, frame in frames.items():
        if frame is None:
            if (vector := _as_vector(items[key])) is not None:
                vectors[key] = vector
        elif frame.shape[1] == 1 and (widest > 1 or (tables and expected.label in frame.columns)):
            vectors[key] = frame.iloc[:, 0]
        else:
            tables.append(Part(frame, key))
    return tables, vectors


def _as_vector(item: Any) -> pd.Series | None:
    if isinstance(item, pd.Series):
        return item
    if isinstance(item, pd.Index) or len(getattr(item, "shape", ())) != 1:
        return None
    return pd.Series(np.asarray(item), name=getattr(item, "name", None))


def _as_table(item: Any, items: dict[str, Any]) -> pd.DataFrame | None:
    if sparse.issparse(item):
        item = item.toarray()
    if not (isinstance(item, np.ndarray) and item.ndim == 2):
        return as_frame(item)
    width = item.shape[1]
    names = {tuple(each) for each in items.values() if _are_names(each, width)}
    columns = list(*names) if len(names) == 1 else [f"output {place}" for place in range(width)]
    return pd.DataFrame(item, columns=columns).infer_objects()


def _are_names(item: Any, width: int) -> bool:
    if not (isinstance(item, list | pd.Index | np.ndarray) and len(item) == width):
        return False
    return all(isinstance(name, str) for name in item) and len(set(item)) == width


def _labelled(tables: list[Part], vectors: dict[str, pd.Series], expected: Expected) -> list[Part]:
    """Give each table a vector of its length. Whether that is its label is checked later."""
    label = expected.label
    free = dict(vectors)
    parts = []
    for table in tables:
        fitting = [
            key
            for key, each in free.items()
            if len(each) == len(table.rows)
            and each.name not in expected.attributes
            and _may_be_label(each, table.rows, label)
        ]
        if fitting:
            key = next((key for key in fitting if free[key].name == label), fitting[0])
            table = Part(_with_labels(table.rows, free.pop(key), label), table.key, key)
        parts.append(table)
    for part, (key, vector) in product(parts, free.items()):
        # Beside the label, a column such as sex is there for the team's own metrics.
        has_label = label is None or label in part.rows.columns
        is_explained = has_label and vector.name in expected.attributes
        if len(vector) == len(part.rows) > 1 and not is_explained:
            raise _which_vector(parts, key, expected)
    return parts


def _may_be_label(vector: pd.Series, table: pd.DataFrame, label: Hashable | None) -> bool:
    """Tell whether the table needs labels, or the vector is another version of those it has."""
    if label not in table.columns or vector.name == label:
        return True
    pairs = pd.DataFrame({"new": factorize(vector)[0], "old": factorize(table[label])[0]})
    return len(pairs.drop_duplicates()) == pairs["old"].nunique() and pairs["new"].nunique() > 1


def _which_vector(parts: list[Part], key: str, expected: Expected) -> OpenResult:
    wrapper = expected.wrapper
    return OpenResult(
        f"{wrapper.name} returns {key}, with a value for each row, and that may be labels, weights "
        "or a choice of rows. To relabel or choose training rows, use TrainingOnly(...). Weights "
        "go in Dataset(weight=...). If the model has no use for it, pass:"
        + _choosing(wrapper, [each for part in parts for each in (part.key, part.label_key)])
    )


def _with_labels(table: pd.DataFrame, labels: pd.Series, name: Hashable | None) -> pd.DataFrame:
    """Put the labels beside their rows. An array has lost its index, but its labels may have it."""
    if table.index.equals(pd.RangeIndex(len(table))):
        table = table.set_axis(labels.index)
    if name is None:
        return table
    table = table.copy()
    table[name] = labels.array
    return table


def _may_hold_other_rows(other: pd.DataFrame, first: pd.DataFrame) -> bool:
    """Rule out an empty table, a copy of the first, and a smaller one with none of its columns."""
    is_summary = len(other) < len(first) and not other.columns.isin(first.columns).any()
    return not (other.empty or is_summary or same_cells(first, other))


def _have_same_columns(parts: list[Part], expected: Expected) -> bool:
    return len({frozenset(part.rows.columns) - {expected.label} for part in parts}) == 1

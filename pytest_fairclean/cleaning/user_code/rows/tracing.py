"""Which input row each row of a function's result came from.

An index that comes back proves nothing, since a fresh 0..n looks like the user's own. So the
function is called again on marked rows. If the rest of its result is the same, the marks are proof.
"""

import warnings
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd

from ....arrays import Array
from ....data.roles.identity import (
    cell_hashes,
    first_equal_rows,
    match_ids,
    match_in_order,
    occurrences,
)


class Function(Protocol):
    """A team's function, from frame to frame."""

    sides: Array
    """For each row, its part of the input. Rows of different parts may not change places."""

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame: ...


Traced: TypeAlias = tuple[pd.DataFrame, Array]
"""A result, and the input position of each of its rows, or -1."""
Tracer: TypeAlias = Callable[[Function, pd.DataFrame], Traced]

_COLUMN = "fairclean_row"
_OFFSET = 10**9
_LAST_DIGIT = 1e-14


def marked_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Number the rows from so high up that no fresh index looks the same."""
    return frame.set_axis(pd.RangeIndex(_OFFSET, _OFFSET + len(frame), name=frame.index.name))


def has_marked_index(frame: pd.DataFrame) -> bool:
    return frame.index.dtype.kind == "i" and bool((frame.index >= _OFFSET).all())


def read_index(result: pd.DataFrame, length: int) -> Array:
    """Give the position that each row's mark stands for, or -1."""
    marks = pd.RangeIndex(_OFFSET, _OFFSET + length)
    return marks.get_indexer(result.index.get_level_values(-1))


def unmarked(function: Function, frame: pd.DataFrame) -> Traced:
    """Call the function, and trace no row."""
    result = function(frame)
    return result, np.full(len(result), -1)


def by_index(function: Function, frame: pd.DataFrame) -> Traced:
    result = function(marked_index(frame))
    return result, read_index(result, len(frame))


def _with_marks(
    function: Function, frame: pd.DataFrame, marks: Array
) -> tuple[pd.DataFrame, Array]:
    result = function(frame.assign(**{_COLUMN: marks}))
    (name,) = [name for name in result.columns if "fairclean" in str(name).lower()]
    return result.drop(columns=name), result[name].to_numpy()


def _first_copies(function: Function, frame: pd.DataFrame) -> Array:
    columns = [pd.Series(function.sides), *(column for _, column in frame.items())]
    return first_equal_rows(columns, len(frame))


def _by_date(function: Function, frame: pd.DataFrame) -> Traced:
    # Code that scales numbers or encodes text leaves dates alone. Equal rows get equal marks.
    first = _first_copies(function, frame)
    result, marks = _with_marks(function, frame, first.astype("datetime64[s]"))
    return result, match_in_order(first, marks.astype("datetime64[s]").astype(np.int64))


class _Tag:
    """Equal to every other tag, so that drop_duplicates cannot see it."""

    def __init__(self, position: int) -> None:
        self.position = position

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Tag)

    def __hash__(self) -> int:
        return 0


def _by_tag(function: Function, frame: pd.DataFrame) -> Traced:
    result, marks = _with_marks(function, frame, np.array([_Tag(i) for i in range(len(frame))]))
    return result, np.array([getattr(mark, "position", -1) for mark in marks], dtype=int)


def _by_order(function: Function, frame: pd.DataFrame) -> Traced:
    """If shuffling the input shuffles the result alike, every row stays in its place."""
    order = np.arange(len(frame))
    for side in np.unique(function.sides):
        rows = np.flatnonzero(function.sides == side)
        order[rows] = np.random.default_rng(0).permutation(rows)
    result = function(frame.iloc[order].set_axis(frame.index))
    if len(result) != len(frame):
        return result, np.full(len(result), -1)
    return result.iloc[np.argsort(order)], np.arange(len(frame))


def _by_last_digits(name: Hashable, sign: int, function: Function, frame: pd.DataFrame) -> Traced:
    """Mark the rows in a column's last digits, for code that keeps neither index nor new column."""
    first = _first_copies(function, frame)
    numbers = _merge_neighbours(frame[name].to_numpy(dtype=float))
    marks = numbers + sign * _step(numbers) * occurrences(numbers)[first]
    result = function(frame.assign(**{str(name): marks}))
    positions = match_in_order(marks, _nearest(marks, result[name].to_numpy(dtype=float)))
    if positions.min() < 0:  # it computes with this column
        return result, np.full(len(result), -1)
    return result.assign(**{str(name): frame[name].array.take(positions)}), positions


def _step(numbers: Array) -> Array:
    return _LAST_DIGIT * np.maximum(np.abs(numbers), 1)


def _merge_neighbours(numbers: Array) -> Array:
    """Make equal what differs by too little to be marked apart, such as 0.1 + 0.2 and 0.3."""
    distinct, places = np.unique(numbers, return_inverse=True)
    is_new = np.append(True, ~(np.diff(distinct) < _step(distinct[1:])))
    return distinct[is_new][np.cumsum(is_new) - 1][places]


def _nearest(known: Array, numbers: Array) -> Array:
    """Undo the slight moves of a reader of text. A number that is near no known one stays."""
    levels = np.unique(known[np.isfinite(known)])
    nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, numbers)]
    return np.where(np.abs(nearest - numbers) < _step(nearest) / 4, nearest, numbers)


def with_exact_numbers(result: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """Give numbers that went through text the last digits that they have in `frame`."""
    exact = result.copy(deep=False)
    for name, cells in result.items():
        if cells.dtype == np.float64 == frame[name].dtype and np.isfinite(frame[name]).any():
            exact[name] = _nearest(frame[name].to_numpy(), cells.to_numpy())
    return exact


def _comes_through(old: pd.Series, new: pd.Series) -> bool:
    if new.dtype.kind not in "iuf":
        return False
    known, numbers = (cells.to_numpy(dtype=float, na_value=np.nan) for cells in (old, new))
    is_markable = np.isfinite(known).any() and np.isfinite(numbers).all()
    return bool(is_markable and np.isin(_nearest(known, numbers), known).all())


def _markable(frame: pd.DataFrame, result: pd.DataFrame) -> list[Hashable]:
    """Choose the most varied columns of numbers that seem to come through unchanged."""
    numbers = [name for name in frame.select_dtypes("number") if name in result.columns]
    kept = (name for name in numbers if _comes_through(frame[name], result[name]))
    return sorted(islice(kept, 10), key=lambda name: -frame[name].nunique())[:2]


def may_miss_stored_result(tracer: Tracer) -> bool:
    """Tell whether a tracer can succeed without a mark, on a function that ignores its table."""
    return isinstance(tracer, partial)


def _by_id(name: Hashable, function: Function, frame: pd.DataFrame) -> Traced:
    result = function(frame)
    ids = result[name] if name in result.columns else result.index.get_level_values(name)
    return result, match_ids(frame[name], pd.Series(ids))


def traces(
    function: Function, frame: pd.DataFrame, result: pd.DataFrame, id: Hashable | None
) -> Iterator[tuple[Tracer, Traced]]:
    """Yield each tracer that does not disturb `function`, and `result` as traced by it."""
    tracers: list[Tracer] = [by_index, _by_date, _by_tag, _by_order]
    if id is not None:
        tracers.insert(3, partial(_by_id, id))
    for tracer in chain(tracers, _tracers_by_digits(frame, result)):
        marked = attempt(tracer, function, frame)
        if marked is not None and (traced := confirmed(tracer, marked, result)):
            yield tracer, traced


def _tracers_by_digits(frame: pd.DataFrame, result: pd.DataFrame) -> Iterator[Tracer]:
    for name in _markable(frame, result):
        for sign in 1, -1:  # one of them may push a number over a filter's limit
            yield partial(_by_last_digits, name, sign)


def attempt(tracer: Tracer, function: Function, frame: pd.DataFrame) -> Traced | None:
    """Run a tracer, or give None if the function fails on what it gets."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return tracer(function, frame)
    except Exception:
        return None


def confirmed(tracer: Tracer, marked: Traced, result: pd.DataFrame) -> Traced | None:
    """Trace the plain `result` by a tracer's, if the two have the same rows."""
    again, positions = marked
    if not (positions >= 0).any():
        return None
    if same_cells(result, again):
        return result, positions
    if tracer is _by_order or not same_rows(result, again):
        return None
    # The order varies from call to call, as in SQL, so the input's order takes its place.
    found = np.empty_like(positions)
    found[content_order(result)] = positions[content_order(again)]
    order = np.argsort(found, kind="stable")
    return result.iloc[order], found[order]


def content_order(frame: pd.DataFrame) -> Array:
    """Order the rows by their cells alone."""
    keys = np.zeros(len(frame), dtype=np.uint64)
    for _, column in frame.items():
        if column.dtype.kind == "f":  # rounded, since sums in another order end in other digits
            hashes = cell_hashes(column.astype(np.float32).astype(float))
        else:
            hashes = pd.util.hash_array(column.astype(str).to_numpy(dtype=object))
        keys = pd.util.hash_array(keys ^ hashes)
    return np.argsort(keys, kind="stable")


def same_rows(left: pd.DataFrame, right: pd.DataFrame) -> bool:
    """Tell whether two frames are equal but for the order of their rows."""
    if left.shape != right.shape:
        return False
    return same_cells(left.iloc[content_order(left)], right.iloc[content_order(right)])


def same_cells(left: pd.DataFrame, right: pd.DataFrame) -> bool:
    """Tell whether two frames are equal, whatever their index."""
    return (
        left.shape == right.shape
        and list(left.columns) == list(right.columns)
        and not differing_columns(left, right)
    )


def differing_columns(
    left: pd.DataFrame, right: pd.DataFrame, precision: float = 1e-9
) -> list[Hashable]:
    """List the columns of `left` that `right` lacks or has other cells in, row by row."""
    return [
        name for name in left if name not in right or not _same(left[name], right[name], precision)
    ]


def _same(left: pd.Series, right: pd.Series, precision: float) -> bool:
    if left.dtype.kind in "iuf" and right.dtype.kind in "iuf":
        # Sums taken in another order differ in their last digits.
        if np.float32 in (left.dtype, right.dtype):
            precision = max(precision, 1e-5)
        a, b = (cells.to_numpy(dtype=float, na_value=np.nan) for cells in (left, right))
        return np.allclose(a, b, rtol=precision, atol=precision / 100, equal_nan=True)
    left = left.reset_index(drop=True)
    right = right.reset_index(drop=True)
    return left.equals(right) or left.astype(object).equals(right.astype(object))

"""The conditions on columns that may describe a subgroup, such as `age > 75`.

Reports print them. So none comes from an identifier, names a rare value, or cuts at one person's
number.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Array
from ...settings import LEAST_PEOPLE
from ..columns.cells import as_text
from ..columns.dates import as_moments
from ..columns.tidy import is_number
from ..parsed import ParsedData
from ..roles.all_identifiers import names_rows
from ..roles.identity import is_named_like_an_id
from .values import Values

_LEAST_SHARE = 0.005
"""A rarer value may be one person's, even if it has many rows."""
_TAIL = np.array([0, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.075])
"""Each step adds at most half, so that some cut fits a small subgroup at either end."""
_QUANTILES = np.r_[_TAIL, np.arange(2, 19) / 20, 1 - _TAIL]
_MOST_CODES = 20
_MOST_DIGITS_LOST = 3


@dataclass(frozen=True)
class Conditions:
    """One column's rows sorted into bins, and the sets of bins that have a name."""

    column: Hashable
    bins: Array
    """Each row's bin."""
    members: Array
    """For each condition and bin, whether the bin's rows meet it."""
    names: list[str]

    def rows(self, condition: int) -> Array:
        return self.members[condition][self.bins]


def conditions_of(data: ParsedData, rows: Array, *, missing: bool = True) -> list[Conditions]:
    """List the conditions on each column that may be named.

    Args:
        data: The table, as it was before any cleaning.
        rows: The rows that will be searched. The bins go by these.
        missing: Whether "is missing" is a condition. It explains nothing about missing values.
    """
    people = data.person_ids[rows]
    found = []
    for name, column in _nameable(data, rows[~pd.Series(people).duplicated()]):
        cells = column.take(rows)
        if not is_number(cells):
            bins, named = _of_categories(Values.of(cells, name), people)
        else:
            write = _as_date if data.specs[name].kind == "date" else _as_number
            bins, named = _of_numbers(cells.to_numpy(), people, write, is_named_like_an_id(name))
        if missing and _is_common(bins, people)[0]:
            named["is missing"] = np.arange(bins.max() + 1) == 0
        if named:
            members = np.array(list(named.values()))
            found.append(Conditions(name, bins, members, [f"{name} {each}" for each in named]))
    return found


def _nameable(data: ParsedData, one_each: Array) -> Iterator[tuple[Hashable, pd.Series]]:
    barred = {data.entity, data.weight, data.test, *data.ignored}
    for name in data.raw.columns:
        if name in data.sensitive or name not in barred:
            column = data.tidy(name)
            if not names_rows(data, name, column, one_each):
                yield name, column
            if (numbers := _numbers_among_typos(data, name, column)) is not None:
                yield name, numbers


def _numbers_among_typos(data: ParsedData, name: Hashable, column: pd.Series) -> pd.Series | None:
    """Read a column of mostly numbers as numbers too, though its typos made it text."""
    if is_number(column) or name in (data.id, *data.conventions.categorical):
        return None
    levels = pd.to_numeric(column.array.categories, errors="coerce").to_numpy(float)
    if np.isfinite(levels).sum() <= _MOST_CODES or is_named_like_an_id(name):
        return None
    numbers = pd.Series(np.append(levels, np.nan)[column.array.codes])
    numbers = numbers.where(np.isfinite(numbers))
    return numbers if 2 * numbers.count() > column.count() else None


def _is_common(bins: Array, people: Array) -> Array:
    """Tell for each bin whether enough people are in it for its value to be shown."""
    size = bins.max() + 1
    distinct = pd.unique(people.astype(np.int64) * size + bins) % size
    has_enough = np.bincount(distinct, minlength=size) >= LEAST_PEOPLE
    return has_enough & (np.bincount(bins) >= _LEAST_SHARE * len(bins))


def _of_categories(values: Values, people: Array) -> tuple[Array, dict[str, Array]]:
    """Bin 0 is for missing cells, and bin 1 for all rare values."""
    codes = values.codes.astype(np.intp) + 1
    is_common = _is_common(codes, people)[1:]
    bins = np.append(0, np.where(is_common, is_common.cumsum() + 1, 1))[codes]
    places = np.arange(bins.max() + 1)
    common = enumerate(np.flatnonzero(is_common), 2)
    return bins, {f"= {values.names[code]}": places == place for place, code in common}


def _of_numbers(
    numbers: Array, people: Array, write: Callable[[float], str], are_codes: bool
) -> tuple[Array, dict[str, Array]]:
    """Bin 0 is for missing cells. Each common code is a bin, and a few numbers may be codes."""
    is_known = ~np.isnan(numbers)
    distinct = np.sort(pd.unique(numbers[is_known]))
    are_codes = are_codes or len(distinct) <= _MOST_CODES
    if are_codes:
        codes = np.where(is_known, distinct.searchsorted(numbers) + 1, 0)
        cuts = distinct[_is_common(codes, people)[1:]]
        # The rare numbers between two cuts are in a bin of their own.
        bins = cuts.searchsorted(numbers) + cuts.searchsorted(numbers, "right") + 1
    else:
        cuts = _round_cuts(numbers[is_known], people[is_known])
        bins = cuts.searchsorted(numbers) + 1
    bins[~is_known] = 0
    places = np.arange(bins.max() + 1)
    named = {}
    for rank, cut in enumerate(cuts, 1):
        last = 2 * rank if are_codes else rank
        if are_codes:
            named[f"= {write(cut)}"] = places == last
        if last < places[-1] and len(distinct) > 2:
            named[f"<= {write(cut)}"] = (places > 0) & (places <= last)
            named[f"> {write(cut)}"] = places > last
    return bins, named


def _round_cuts(numbers: Array, people: Array) -> Array:
    """Cut at quantiles, as roundly as the distance between them allows and privacy needs."""
    one_each = np.sort(numbers[~pd.Series(people).duplicated()])
    marks = np.unique(np.quantile(numbers, _QUANTILES, method="lower"))
    gaps = np.diff(marks)
    room = np.minimum(gaps, np.append(np.inf, gaps[:-1]))
    digits = -np.floor(np.log10(room)).astype(int)
    starts = zip(marks.tolist(), digits.tolist(), strict=False)
    cuts = np.unique([_shared_by_many(*each, one_each) for each in starts])
    return cuts[~np.isnan(cuts)]


def _shared_by_many(mark: float, digits: int, ordered: Array) -> float:
    """Round a number until enough people's would round to the same. NaN if they never do."""
    for places in range(digits, digits - _MOST_DIGITS_LOST, -1):
        for multiple in 1, 5:
            step = multiple * 10.0**-places
            cut = round(round(mark / step) * step, places)
            first, end = ordered.searchsorted([cut - step / 2, cut + step / 2])
            if end - first >= LEAST_PEOPLE:
                return cut
    return np.nan


def _as_number(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def _as_date(day: float) -> str:
    return as_text(as_moments(pd.Series([day])).iloc[0]).removesuffix(" 00:00:00")

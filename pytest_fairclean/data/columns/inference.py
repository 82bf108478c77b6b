"""Deciding from all its values whether a column holds numbers, dates or categories."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from ...errors import listing
from .cells import as_text, factorize
from .dates import DateFormat, date_format, iso_days, looks_like_date
from .numbers import number_format, split_number
from .specs import DASHES, ColumnSpec, holds_dates, is_stored_number, stored_numbers, typed

_MANY = 20
"""With fewer distinct numbers than this, "0, 1, 2, 3+" are categories and raise no question."""


def infer(
    cells: pd.Series,
    name: Hashable,
    markers: Iterable[str] = (),
    *,
    categorical: bool = False,
    decimal: str | None = None,
    date_pattern: str | None = None,
) -> tuple[ColumnSpec, pd.Series]:
    """Decide how a column is read, and read it. The order of the cells does not matter.

    Args:
        cells: The whole column.
        name: Its name, for messages.
        markers: Further words that mean missing.
        categorical: Read it as categories, whatever it holds.
        decimal: The decimal mark of numbers in text, where the values leave it open.
        date_pattern: The strptime format of dates in text.
    """
    cells = typed(cells)
    spec = ColumnSpec(name, "number", "stored as numbers", frozenset(markers))
    if not categorical and holds_dates(cells):
        spec = replace(spec, kind="date", why="stored as dates")
        return spec, spec.read(cells)
    if not categorical and (numbers := stored_numbers(cells)) is not None:
        return spec, spec.read(pd.Series(numbers, copy=False))
    if not (categorical or date_pattern) and (iso := iso_days(cells)) is not None:
        spec = replace(spec, kind="date", why="dates in text", text_format=DateFormat())
        return spec, spec.read(pd.Series(iso, copy=False))
    codes, distinct = factorize(cells)
    values = distinct.tolist()
    if categorical:
        spec = _category(spec, values, "named in categorical=")
    else:
        spec = _of_values(spec, values, decimal, date_pattern)
    return spec, spec.read_coded(codes, values)


def _of_values(
    plain: ColumnSpec, values: list[Any], decimal: str | None, date_pattern: str | None
) -> ColumnSpec:
    """Decide on a column whose dtype does not say what it holds."""
    most_others = max(5, len(values) // 50)

    def words() -> Iterable[str]:
        texts = (str(value).strip() for value in values if not is_stored_number(value))
        return (word for word in texts if not plain.is_gap(word))

    def nearly_all(test: Callable[[str], object]) -> bool:
        others = (word for word in words() if not test(word))
        return next(islice(others, most_others, None), None) is None

    if not any(words()):
        return _without_words(plain, values)
    if date_pattern:
        stated = DateFormat(pattern=date_pattern)
        if all(stated.matches_pattern(word) for word in words()):
            return replace(plain, kind="date", why="fits date_format=", text_format=stated)
    if nearly_all(looks_like_date) and any(map(looks_like_date, words())):
        dates, doubt = date_format(list(words()), date_pattern)
        spec = replace(plain, kind="date", why="dates in text", text_format=dates)
        return _confirmed(spec, values, doubt)
    if nearly_all(split_number) and (any(map(split_number, words())) or _has_numbers(values)):
        numbers, doubt = number_format(list(words()), decimal)
        mark = "comma" if numbers.decimal == "," else "point"
        spec = replace(plain, why=f"numbers in text, with a decimal {mark}", text_format=numbers)
        return _confirmed(spec, values, doubt)
    return _category(plain, values, "words")


def _has_numbers(values: list[Any]) -> bool:
    return any(map(is_stored_number, values))


def _without_words(plain: ColumnSpec, values: list[Any]) -> ColumnSpec:
    """Decide on a column of stored numbers and words that may mean missing, such as "None"."""
    if _has_numbers(values):
        return plain
    categories = _category(plain, values, "words")
    if categories.read(pd.Series(values, dtype=object)).notna().any():
        return categories
    return replace(plain, why="empty")


def _confirmed(spec: ColumnSpec, values: list[Any], doubt: str | None) -> ColumnSpec:
    """Keep a reading as numbers or dates only if it is beyond doubt and loses no value."""
    numbers, unread = spec.numbers_of(values)
    if spec.kind == "date":
        unread += [as_text(value) for value in values if _is_unmarked_number(spec, value)]
    count = int(pd.notna(numbers).sum())
    has_stray_words = bool(unread) and not doubt and count >= max(_MANY, len(unread))
    if has_stray_words:
        doubt = (
            f"has {spec.kind}s, and also {listing(sorted(unread))}. If that means missing, name it "
            "in na_values=. Otherwise replace it, or name the column in categorical=. To count or "
            "repair such cells, use Unreadable()."
        )
    if not (unread or doubt):
        return spec
    why = f"{spec.kind}s and other words" if count else "words"
    categories = _category(spec, values, "can be read two ways" if doubt else why)
    read = (value for value, number in zip(values, numbers, strict=True) if number == number)
    question = doubt and f"Column {spec.name!r} {doubt}"
    lenient = replace(spec, lenient=True, strays=frozenset(unread), doubt=question)
    return replace(
        categories,
        numerals=frozenset(map(as_text, read)),
        doubt=question,
        without_words=lenient if has_stray_words else None,
    )


def _is_unmarked_number(spec: ColumnSpec, value: object) -> bool:
    return is_stored_number(value) and as_text(value) not in spec.markers


def _category(spec: ColumnSpec, values: list[Any], why: str) -> ColumnSpec:
    # Beside a plus, a dash is a result, as of a medical test.
    has_plus = any(isinstance(value, str) and value.strip() == "+" for value in values[:_MANY])
    is_signs = has_plus and len(values) <= _MANY
    return ColumnSpec(
        spec.name, "category", why, spec.markers if is_signs else spec.markers | DASHES
    )

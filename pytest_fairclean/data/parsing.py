"""Recognising numbers and dates that are stored as text."""

import re
import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import DataError, listing

# Among numbers these can only mean "missing". Among words they may be real categories.
_GAPS = r"(?i)[-.*\u2013\u2014]+|n\.?/?a\.?|nan|nat|<na>|null|none|nil|missing|unknown|#.+"
_DECORATION = "[$€£¥%'\u2019\\s\u00a0\u202f]"
_POINT = r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_COMMA = r"[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?(?:[eE][-+]?\d+)?"
_DATE = re.compile(r"\d{1,4}([-/. ])(\d{1,2}|[A-Za-z]{3,9})\1\d{2,4}|[A-Za-z]{3,9} \d{1,2},? \d{4}")
_MANY_NUMBERS = 20


def parse_numbers(words: pd.Series, counts: Array, column: Hashable) -> Array | None:
    """The number that each distinct word stands for, or None if this is no number column."""
    if not words.head(200).str.contains(r"^\W*\d").any():
        return None
    numbers = pd.to_numeric(words, errors="coerce").to_numpy(dtype=float, copy=True)
    is_gap = np.isinf(numbers)
    unread = np.isnan(numbers)
    is_gap[unread] = words[unread].str.fullmatch(_GAPS).to_numpy(dtype=bool)
    if (unread & ~is_gap).any() or has_thousands_points(numbers):
        numbers = _parse_formatted(words, counts, column)
    numbers[is_gap] = np.nan
    stray = np.isnan(numbers) & ~is_gap
    if not stray.any():
        return numbers
    # "0, 1, 2, 3+" are categories. Hundreds of amounts and a "refused" are numbers.
    distinct = int(np.isfinite(numbers).sum())
    if distinct >= _MANY_NUMBERS and stray.sum() <= max(5, distinct // 50):
        return numbers
    return None


def _parse_formatted(words: pd.Series, counts: Array, column: Hashable) -> Array:
    bare = words
    units = words.str.extract(r"\d\s+([^\W\d_]{1,6})$")[0].dropna()
    if units.nunique() == 1:  # as in "72 kg"
        bare = bare.str.removesuffix(units.iloc[0])
    bare = bare.str.replace(_DECORATION, "", regex=True).str.replace("\u2212", "-")
    bare = bare.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    point, comma = (bare.str.fullmatch(form).to_numpy(dtype=bool) for form in (_POINT, _COMMA))
    if (point | comma).mean() > 0.5 and (point & ~comma).any() and (comma & ~point).any():
        raise DataError(
            f"Column {column!r} mixes decimal points and decimal commas: "
            f"{listing([words[point & ~comma].iloc[0], words[comma & ~point].iloc[0]])}. "
            "Use one of them, or name the column in categorical=."
        )
    as_written = pd.to_numeric(bare, errors="coerce").to_numpy(dtype=float)
    lead = counts[comma].sum() - counts[point].sum()
    if lead > 0 or (lead == 0 and has_thousands_points(as_written)):
        plain = bare.where(comma).str.replace(".", "").str.replace(",", ".")
    else:
        plain = bare.where(point).str.replace(",", "")
    return pd.to_numeric(plain).to_numpy(dtype=float, copy=True)


def has_thousands_points(numbers: Array) -> bool:
    """Whether these look like 1.234, 12.500 and 987 read with a decimal point."""
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)][:10_000])
    whole, broken = sizes[sizes % 1 == 0], sizes[sizes % 1 > 0]
    return bool(
        len(np.unique(whole[whole >= 100])) >= 3
        and len(broken)
        and 1 < broken.min() <= sizes.max() < 1000
        and np.allclose(broken, broken.round(3), rtol=0, atol=1e-9)
        and np.quantile(whole, 0.75) > 10 * np.median(broken)
    )


def looks_like_date(word: str) -> bool:
    return bool(_DATE.match(word.strip()))


def parse_dates(words: pd.Series, column: Hashable) -> Array | None:
    """The day that each distinct word stands for, or None if this is no date column."""
    examples = [word for word in words.head(50) if looks_like_date(word)]
    if 2 * len(examples) <= len(words.head(50)):
        return None
    dates = words.mask(words.str.fullmatch(_GAPS))
    readings = [days(pd.to_datetime(dates, format="ISO8601", errors="coerce", utc=True))]
    if np.isnan(readings[0]).mean() > 0.5:
        readings = [_read_dates(dates, examples, dayfirst) for dayfirst in (False, True)]
    readings.sort(key=lambda reading: np.isnan(reading).sum())
    best, other = readings[0], readings[-1]
    if np.isnan(best).mean() > 0.5:
        return None
    if np.isnan(best).sum() == np.isnan(other).sum() and differ(best, other).any():
        raise DataError(
            f"Column {column!r} has dates such as {words[differ(best, other)].iloc[0]!r}, where "
            "the day or the month may come first. Convert them with pandas.to_datetime, or for a "
            f"file pass parse_dates=[{column!r}] and date_format=."
        )
    return best


def _read_dates(dates: pd.Series, examples: list[str], dayfirst: bool) -> Array:
    with warnings.catch_warnings(action="ignore"):  # pandas warns when it overrules `dayfirst`
        form = pd.tseries.api.guess_datetime_format(examples[0], dayfirst=dayfirst)
        parsed = pd.to_datetime(
            dates, format=form or "mixed", dayfirst=dayfirst, errors="coerce", utc=True
        )
    return days(parsed)


def days(moments: pd.Series) -> Array:
    """Dates as days since 1970."""
    elapsed = pd.to_datetime(moments, utc=True).dt.tz_localize(None).to_numpy()
    return (elapsed - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def differ(left: Array, right: Array) -> Array:
    """Where two number arrays differ by more than storing them in 32 bits would explain."""
    unequal = left != right
    at = np.flatnonzero(unequal)
    unequal[at] = ~np.isclose(left[at], right[at], rtol=2e-7, atol=0, equal_nan=True)
    return unequal

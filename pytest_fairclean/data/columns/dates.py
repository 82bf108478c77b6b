"""Dates, stored or written as text, as days since 1970."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Array
from .cells import STRAY

_DATE = re.compile(
    r"(?P<date>\d{1,4}[-/. ]+(?:\d{1,2}|[A-Za-z]{3,9})[-/., ]+\d{1,4}"
    r"|[A-Za-z]{3,9}[-/. ]+(?:\d{1,2}[-/, ]+\d\d(?:\d\d)?|\d{4})"
    r"|\d{4}[-/]\d\d|\d{1,2}[-/]\d{4})"
    r"(?:(?:T|,? +)(?P<time>\d{1,2}:\d\d.*))?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_CLEAR_LAYOUTS = (
    *("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y"),
    *("%b %Y", "%m %Y", "%Y %m"),
)
_ORDERS = {"day": "%d %m ", "month": "%m %d "}
_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M:%S%p", "%I:%M%p", "%H:%M:%S.%f", "%H:%M:%S%z", "%H:%M:%S%Z")
_DAY = 86_400


def days(moments: pd.Series) -> Array:
    """Turn stored dates into days since 1970."""
    elapsed = pd.to_datetime(moments, utc=True, cache=False).dt.tz_localize(None).to_numpy()
    return (elapsed - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def as_moments(day_numbers: pd.Series) -> pd.Series:
    """Turn days since 1970 into dates, to the millisecond."""
    milliseconds = (day_numbers.to_numpy() * (1000 * _DAY)).round()
    return pd.Series(milliseconds.astype("datetime64[ms]"), day_numbers.index)


def iso_days(cells: pd.Series) -> Array | None:
    """Read a column of nothing but ISO dates in one go, or return None."""
    first = cells.iloc[:100].dropna()
    if first.empty or not isinstance(first.iloc[0], str) or not _ISO.match(first.iloc[0]):
        return None
    with suppress(pa.ArrowException):
        moments = pa.array(cells, pa.string(), from_pandas=True).cast(pa.timestamp("us"))
        return days(moments.to_pandas())
    return None


def looks_like_date(word: str) -> bool:
    return bool(_DATE.fullmatch(word))


@dataclass(frozen=True)
class DateFormat:
    """How one column writes its dates. ISO dates and named months are always understood."""

    first: str | None = None
    """Which comes first in 03/04/2026: "day" or "month"."""
    first_year: int = 1969
    """The earliest year that two digits can stand for."""
    pattern: str | None = None
    """The user's `date_format=`."""

    def read(self, word: str) -> float:
        """Return the day that a word stands for, or NaN if it is not in this format."""
        if self.pattern and (moment := _parse(word, [self.pattern])):
            return _day_of(moment)
        if not (parts := _DATE.fullmatch(word)):
            return np.nan
        with suppress(ValueError):
            return _day_of(datetime.fromisoformat(word))
        return _read_date(parts["date"], self) + _read_time(parts["time"] or "0:00")

    def matches_pattern(self, word: str) -> bool:
        """Tell whether a word is written as the user said."""
        return bool(self.pattern and _parse(word, [self.pattern]))


def date_format(words: Sequence[str], pattern: str | None) -> tuple[DateFormat, str | None]:
    """Find the format of distinct words that look like dates, and any reason to doubt it."""
    stated = DateFormat(pattern=pattern)
    others = (word for word in words if not stated.matches_pattern(word))
    dates = sorted({parts["date"] for word in others if (parts := _DATE.fullmatch(word))})
    fields = {date: re.split(r"\W+", date) for date in dates}
    short = [each for each in fields.values() if _has_short_year(each)]
    first_year, spare_years = _century_window(int(each[2]) for each in short)
    formats = [DateFormat(first, first_year, pattern) for first in _ORDERS]
    by_day = np.array([_read_date(date, formats[0]) for date in dates])
    by_month = np.array([_read_date(date, formats[1]) for date in dates])
    needs_day_first = (np.isnan(by_month) & ~np.isnan(by_day)).any()
    needs_month_first = (np.isnan(by_day) & ~np.isnan(by_month)).any()
    is_settled = needs_day_first != needs_month_first
    found = formats[0] if needs_day_first else formats[1]
    is_open = (by_day != by_month) & ~(np.isnan(by_day) & np.isnan(by_month))
    if is_open.any() and not is_settled:
        if is_open.sum() * STRAY <= len(dates) and not (needs_day_first or short):
            return stated, None
        return found, _doubt(dates[is_open.argmax()], "the day or the month may come first")
    if spare_years < 5:
        return found, _doubt(dates[0], "the century is unclear")
    if short and _year_may_come_first(short, spare_years):
        return found, _doubt(dates[0], "the year may come first")
    return found, None


def _has_short_year(fields: list[str]) -> bool:
    begins_with_year = fields[0].isdigit() and len(fields[0]) == 4
    return len(fields) == 3 and len(fields[2]) == 2 and not begins_with_year


def _century_window(years: Iterable[int]) -> tuple[int, int]:
    """Place two-digit years so that they lie close together, with their middle in 1940 to 2039.

    Returns the first year of that century, and how many years in a row do not occur.
    """
    used = np.unique(np.fromiter(years, dtype=int))
    if not len(used):
        return DateFormat.first_year, 100
    gaps = np.diff(used, append=used[0] + 100)
    opposite = (used[gaps.argmax()] + (gaps.max() + 1) // 2) % 100
    return int(1890 + (opposite - 90) % 100), int(gaps.max()) - 1


def _year_may_come_first(short: list[list[str]], spare_years: int) -> bool:
    """Tell whether dates such as 21/05/13 span far fewer years when read the other way round."""
    if not all(len(each[0]) == 2 and each[1].isdigit() and int(each[2]) <= 31 for each in short):
        return False
    return 2 * (100 - _century_window(int(each[0]) for each in short)[1]) < 100 - spare_years


def _doubt(example: str, reason: str) -> str:
    return (
        f"has dates such as {example!r}, where {reason}. Pass date_format=, such as '%d/%m/%Y', "
        "or convert them with pandas.to_datetime."
    )


@lru_cache(maxsize=2**16)
def _read_date(text: str, form: DateFormat) -> float:
    fields = [each if each.isdigit() else each[:3] for each in re.split(r"\W+", text)]
    layouts = list(_CLEAR_LAYOUTS)
    if form.first:
        layouts[:0] = [_ORDERS[form.first] + year for year in ("%Y", "%y")]
    if not (moment := _parse(" ".join(fields), layouts)):
        return np.nan
    if _has_short_year(fields):
        year = form.first_year + (moment.year - form.first_year) % 100
        with suppress(ValueError):  # 1900 had no 29 February
            moment = moment.replace(year=year)
    return _day_of(moment)


@lru_cache(maxsize=2**17)
def _read_time(text: str) -> float:
    moment = _parse(text.replace(" ", ""), _CLOCKS)
    return _day_of(moment.replace(year=1970)) if moment else np.nan


def _parse(text: str, patterns: Iterable[str]) -> datetime | None:
    for pattern in patterns:
        with suppress(ValueError):
            return datetime.strptime(text, pattern)
    return None


def _day_of(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / _DAY

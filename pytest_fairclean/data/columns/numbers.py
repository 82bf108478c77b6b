"""Numbers that are written as text, such as 3,75 or $1,200 or 72 kg."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .cells import STRAY

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DRESSED = re.compile(
    r"(?P<sign>[-+(]?)(?P<prefix>[$€£¥₹] ?|(?:USD|EUR|GBP|CHF) |)(?P<inner_sign>[-(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?(?:[eE][-+]?\d+)?)"
    r"(?P<suffix> ?[%$€£¥₹]| [^\W\d_]{1,6}|)(?P<end>[-)]?)"
)
_DIGITS = {
    ".": re.compile(r"([1-9]\d{0,2}([,' ]\d{2,3})*[,' ]\d{3}|\d*)(\.\d*)?([eE][-+]?\d+)?"),
    ",": re.compile(r"([1-9]\d{0,2}([.' ]\d{3})+|\d*)(,\d+)?([eE][-+]?\d+)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_TYPOGRAPHY = str.maketrans("\u2212\u2019", "-'")


class WrittenNumber(NamedTuple):
    """The parts of a number in text. What its points and commas mean is still open."""

    is_negative: bool
    prefix: str
    digits: str
    suffix: str

    def fits(self, decimal: str) -> bool:
        """Tell whether the digits make sense with this decimal mark."""
        return bool(_DIGITS[decimal].fullmatch(self.digits))


def split_number(word: str) -> WrittenNumber | None:
    """Take a word apart, or return None if it is no number under any decimal mark."""
    if not word.isascii():  # full-width digits, no-break spaces
        word = unicodedata.normalize("NFKC", word).translate(_TYPOGRAPHY)
    if not (parts := _DRESSED.fullmatch(word)):
        return None
    signs = parts["sign"] + parts["inner_sign"] + parts["end"]
    if signs not in ("", "+", "-", "()"):
        return None
    number = WrittenNumber(signs in ("-", "()"), parts["prefix"], parts["digits"], parts["suffix"])
    return number if number.fits(".") or number.fits(",") else None


@dataclass(frozen=True)
class NumberFormat:
    """How one column writes its numbers."""

    decimal: str = "."
    prefix: str = ""
    suffix: str = ""

    def read(self, word: str) -> float:
        """Return the number that a word stands for, or NaN if it is not in this format."""
        if self.decimal == "." and _PLAIN.fullmatch(word):
            return float(word)
        number = split_number(word)
        if number is None or not number.fits(self.decimal):
            return np.nan
        if (number.prefix + number.suffix).strip() not in ("", self.unit):
            return np.nan
        size = float(number.digits.translate(_TO_PLAIN[self.decimal]))
        return -size if number.is_negative else size

    def write(self, number: float) -> str:
        """Write a number as the column's other cells are written."""
        digits = np.format_float_positional(number, trim="-").replace(".", self.decimal)
        return f"{self.prefix}{digits}{self.suffix}"

    @property
    def unit(self) -> str:
        return (self.prefix + self.suffix).strip()


def number_format(words: Sequence[str], decimal: str | None) -> tuple[NumberFormat, str | None]:
    """Find the format of distinct words that are all numbers, and any reason to doubt it.

    Args:
        words: Words that `split_number` can take apart.
        decimal: The decimal mark, if the user named it.
    """
    numbers = [number for word in words if (number := split_number(word))]
    prefix, suffix = _dressing(numbers)
    only_point = [number.digits for number in numbers if not number.fits(",")]
    only_comma = [number.digits for number in numbers if not number.fits(".")]
    doubt = None
    fewer, more = sorted(map(len, (only_point, only_comma)))
    if fewer * STRAY > more:
        doubt = (
            f"mixes decimal points and decimal commas, as in {min(only_point)!r} and "
            f"{min(only_comma)!r}. Use one of them, or name the column in categorical=."
        )
    elif more:
        decimal = "." if len(only_point) == more else ","
    elif decimal is None and has_thousands_points([number.digits for number in numbers]):
        doubt = (
            f"has values such as {max(word for word in words if '.' in word)!r}, whose points may "
            "separate thousands. If they do, pass decimal=','. If not, pass decimal='.'."
        )
    return NumberFormat(decimal or ".", prefix, suffix), doubt


def _dressing(numbers: list[WrittenNumber]) -> tuple[str, str]:
    """Find the currency or unit. A few numbers with a unit, such as "5 k", are on another scale."""
    counts = Counter((number.prefix, number.suffix) for number in numbers)
    bare = counts.pop(("", ""), 0)
    prefix, suffix = max(sorted(counts), key=counts.__getitem__, default=("", ""))
    is_currency = bool(prefix) or suffix.strip() in tuple("$€£¥₹")
    return (prefix, suffix) if is_currency or counts.total() > bare else ("", "")


def has_thousands_points(digits: Sequence[str]) -> bool:
    """Tell whether distinct numbers look like 987, 1.234 and 12.500.

    Three fixed decimals would give 987.000, and the shortest form would give 12.5.
    """
    pointed = [each for each in digits if "." in each]
    is_mixed = any(each.strip("0") and "." not in each for each in digits)
    if not (is_mixed and fits_thousands_points(digits)):
        return False
    return len(pointed) >= 20 or any(each.endswith("0") for each in pointed)


def fits_thousands_points(digits: Sequence[str]) -> bool:
    """Tell whether some numbers have points, and each point could separate thousands."""
    pointed = [each for each in digits if "." in each]
    return bool(pointed) and all(_DIGITS[","].fullmatch(each) for each in pointed)

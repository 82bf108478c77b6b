"""Small turns of English, and the removal of advice that only a programmer can follow."""

import re
from collections.abc import Iterable

from ..wording.words import some

_CLAUSE = re.compile(r"(?<=;) |(?<=\.) (?=[A-Z])")
_CODE = re.compile(r"\b[a-z_]+=|(?<!\S)\.[a-z_]+|--fairclean|\bassert_")
_MOST_LISTED = 6


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """Join the distinct items, as in "a, b and c"."""
    names = list(dict.fromkeys(items))
    if not 1 < len(names) <= _MOST_LISTED:
        return some(names, _MOST_LISTED)
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"


def without_advice(text: str) -> str:
    """Drop the closing clauses that name code. A message gives its facts first, and they stay."""
    clauses = _CLAUSE.split(text)
    while len(clauses) > 1 and _CODE.search(clauses[-1]):
        clauses.pop()
    kept = " ".join(clauses)
    if kept == text:
        return text
    return kept.rstrip(";.") + "." * text.endswith(".")

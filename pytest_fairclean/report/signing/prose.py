"""Small turns of English, and the removal of advice that only a programmer can follow."""

import re
from collections.abc import Iterable

from ..wording.words import some, spaced

_CLAUSE = re.compile(r"(?<=;) |(?<=\.) (?=[A-Z])")
_SETTING = re.compile(r"\b([a-z_]+)=(?=[\s.,)]|$)")
_CODE = re.compile(rf"{_SETTING.pattern}|[a-z]=(True|False|['\"{{\[])|\s\.[a-z]|--[a-z]|\bassert_")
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
    """Drop the clauses that name code. A message opens with its fact, so the first one stays."""
    fact, *others = _CLAUSE.split(text)
    kept = " ".join([fact, *(each for each in others if not _CODE.search(each))])
    if kept != text:
        kept = kept.rstrip(";.") + "." * text.endswith(".")
    return _SETTING.sub(lambda setting: f"the {spaced(setting[1])} setting", kept)

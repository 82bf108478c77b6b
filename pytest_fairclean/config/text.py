"""Reading a TOML file, and writing values into one."""

import json
import re
import tomllib
from collections.abc import Mapping
from datetime import date, time
from pathlib import Path
from typing import Any

from ..errors import UsageError

BACKSLASHES = 'Between double quotes a backslash escapes, so write a path as "data/loans.csv".'
_CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e"


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a file, or say what keeps it from being TOML."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError:
        raise UsageError("The file is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        raise UsageError(f"This is not TOML: {error}.\n  {line}\n{_advice(line)}") from None


def _advice(line: str) -> str:
    if "\\" in line:
        return BACKSLASHES
    if set(line) & set(_CURLY_QUOTES):
        return "Replace the curly quotes with straight ones."
    if "\N{NO-BREAK SPACE}" in line:
        return "The line has a no-break space, as text from a web page may. Type it again."
    return (
        "Text needs quotes, true and false are in lower case, and None is {}. A key comes once in "
        "a table, and a table in braces stays on one line."
    )


def literal(value: Any) -> str:
    """Write a value on one line. None is written as `{}`, since TOML has no word for it."""
    match value:
        case None:
            return "{}"
        case bool():
            return str(value).lower()
        case str():
            return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
        case int() | float():
            return str(value)
        case date() | time():
            return value.isoformat()
        case Mapping():
            pairs = ", ".join(assignment(str(key), each) for key, each in value.items())
            return f"{{ {pairs} }}" if pairs else "{}"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
    raise UsageError(f"{value!r} cannot be written in TOML.")


def assignment(key: str, value: Any) -> str:
    """Write `key = value`."""
    is_bare = re.fullmatch(r"[\w-]+", key, re.ASCII)
    return f"{key if is_bare else literal(key)} = {literal(value)}"

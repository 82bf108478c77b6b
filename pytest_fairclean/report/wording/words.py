"""Format numbers, names and tables as text."""

import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import TypeAlias

Table: TypeAlias = list[list[str]]
"""A header and its rows. Cells past the header's width are remarks."""
Detail: TypeAlias = tuple[str, str]
"""A short label and its text."""

CODE_LABEL = "accept"
"""Details under this label are code to paste, so no format may wrap or escape them."""

_WIDTH = 100


def printable(text: object) -> str:
    """Escape line breaks and terminal codes, so that users' names stay text."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def percent(share: float | None) -> str:
    if share is None:
        return "n/a"
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}"


def points(value: float | None, sign: str = "") -> str:
    return "n/a" if value is None else f"{round(100 * value, 1) + 0.0:{sign}.1f}"


def ratio(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def whole(count: float | None) -> str:
    return "n/a" if count is None else f"{count:,.0f}"


def difference(first: float | None, second: float | None) -> float | None:
    if first is None or second is None:
        return None
    return first - second


def size(gap: float | None) -> float | None:
    return None if gap is None else abs(gap)


def confidence(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}% interval"


def led_by(opinion: str | None, sentence: str) -> str:
    """Open a sentence with where a second opinion looked, if it is one."""
    if not opinion:
        return sentence
    return f"{opinion[0].upper()}{opinion[1:]}, {sentence}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def between(first: str | None, second: str | None, is_together: bool = False) -> str:
    """Name two groups, in quotes if one has several words, such as "25 to under 40"."""
    if is_together or " " not in f"{first}{second}":
        return f"between {first} and {second}"
    return f'between "{first}" and "{second}"'


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Iterable[str], limit: int = 6) -> str:
    items = list(items)
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more


def columns(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Lay out an indented table, aligned right but for the first `left` columns."""
    cells = [[printable(cell) for cell in row] for row in rows]
    count = len(cells[0])
    widths = [max(len(row[i]) for row in cells) for i in range(count)]
    lines = []
    for row in cells:
        padded = [
            cell.ljust(width) if i < left else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=False))
        ]
        lines.append(("  " + "   ".join([*padded, *row[count:]])).rstrip())
    return lines


def rectangular(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Give the remarks of a table a column without a name."""
    width = max(map(len, rows))
    return [[*row, *[""] * (width - len(row))] for row in rows]


def labelled(entries: Iterable[tuple[str, str]]) -> list[str]:
    """Wrap each text beside its label."""
    lines = []
    previous = None
    for label, text in entries:
        head = f"  {'' if label == previous else label:<11}"
        lines += textwrap.wrap(
            printable(text),
            sys.maxsize if label == CODE_LABEL else _WIDTH,
            initial_indent=head,
            subsequent_indent=" " * len(head),
            break_on_hyphens=False,
            break_long_words=False,
        )
        previous = label
    return lines


def page(headline: str, tables: Iterable[Table], details: Iterable[Detail]) -> str:
    """Join the parts of a message."""
    blocks = [[printable(headline)], *map(columns, tables), labelled(details)]
    return "\n\n".join("\n".join(block) for block in blocks if block)

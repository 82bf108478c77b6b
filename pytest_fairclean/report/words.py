"""Numbers, names and tables as text."""

import textwrap
from collections.abc import Iterable, Sequence

_WIDTH = 100


def printable(text: object) -> str:
    """Users' names stay text: no line break or terminal escape in one takes effect."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def percent(share: float | None) -> str:
    if share is None:
        return "n/a"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def points(value: float | None, sign: str = "") -> str:
    return "n/a" if value is None else f"{round(100 * value, 1) + 0.0:{sign}.1f}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Iterable[str], limit: int = 6) -> str:
    items = list(items)
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more


def columns(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """An indented table, aligned right but for `left` columns. Cells past the header's trail."""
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
    """A table whose trailing cells get a column without a name."""
    width = max(map(len, rows))
    return [[*row, *[""] * (width - len(row))] for row in rows]


def labelled(entries: Iterable[tuple[str, str]]) -> list[str]:
    """Wrapped lines under short labels."""
    lines, previous = [], None
    for label, text in entries:
        head = f"  {'' if label == previous else label:<11}"
        lines += textwrap.wrap(
            printable(text),
            _WIDTH,
            initial_indent=head,
            subsequent_indent=" " * len(head),
            break_on_hyphens=False,
            break_long_words=False,
        )
        previous = label
    return lines

"""A run as GitHub's Markdown."""

import re

from . import run as runs
from .record import Record
from .text import wording
from .words import printable, rectangular

COMMENT_BYTES = 65_000
"""A comment on a pull request holds 65,536 characters."""

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
# GitHub finds mentions, issues and emoji after it has undone escapes, so these need a break.
_REFERENCE = re.compile(r"(@|#|\bGH-|:(?=[\w+-]+:))(?=\S)", re.I)
_LEFT_OUT = "\n**{:,} more left out for lack of room.** The JSON and HTML reports have them all.\n"


def escaped(text: str) -> str:
    return _REFERENCE.sub(r"\1&#8203;", _MARKUP.sub(r"\\\g<0>", printable(text)))


def render(run: Record, room: int = COMMENT_BYTES) -> str:
    """At most `room` bytes, as the mildest entries give way. Empty if the title does not fit."""
    text = f"## Fairness of data cleaning: {runs.title(run)}\n\n"
    text += " ".join(map(escaped, runs.summary(run))) + "\n"
    entries = runs.entries(run)
    room -= len(text.encode()) + len(_LEFT_OUT.format(len(entries)))
    if room < 0:
        return ""
    for shown, entry in enumerate(entries):
        block = _entry(entry)
        if (room := room - len(block.encode())) < 0:
            return text + _LEFT_OUT.format(len(entries) - shown)
        text += block
    return text


def _entry(entry: Record) -> str:
    heading, test = runs.heading(entry), _code(entry["test"])
    if "verdict" not in entry:
        return f"\n**{heading}** in {test}: {escaped(entry['headline'])}\n"
    words = wording(entry)
    blocks = [_table(table) for table in words.tables(entry)]
    details = [*words.details(entry), *runs.circumstances(entry)]
    blocks.append("\n".join(f"- **{escaped(name)}**: {escaped(text)}" for name, text in details))
    if entry["passed"]:
        blocks = ["<details><summary>Details</summary>", *blocks, "</details>"]
        # A pass can come with a warning, which must not be folded away.
        blocks[:0] = [f"**Note**: {escaped(note)}" for note in entry.get("warnings", [])]
    opening = f"### {heading}\n\n{test}: {escaped(entry['headline'])}"
    return "\n" + "\n\n".join([opening, *blocks]) + "\n"


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {printable(text)} {fence}"


def _table(table: list[list[str]]) -> str:
    header, *rows = [[escaped(cell) for cell in row] for row in rectangular(table)]
    rule = [":--", *("--:" if name else ":--" for name in header[1:])]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])

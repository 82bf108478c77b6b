"""Render a run as GitHub's Markdown."""

import re

from ..records.run import Entry, Run, circumstances, summary
from ..wording import systems
from ..wording.text import wording
from ..wording.words import CODE_LABEL, Detail, Table, printable, rectangular

COMMENT_BYTES = 65_000
"""A comment on a pull request holds 65,536 characters."""

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
# GitHub finds mentions, issues and emoji after it has undone escapes, so these need a break.
_REFERENCE = re.compile(r"(@|#|\bGH-|:(?=[\w+-]+:))(?=\S)", re.I)
_LEFT_OUT = "\n**{:,} more left out for lack of room.** The JSON and HTML reports have them all.\n"


def escaped(text: str) -> str:
    return _REFERENCE.sub(r"\1&#8203;", _MARKUP.sub(r"\\\g<0>", printable(text)))


def render(run: Run, room: int = COMMENT_BYTES) -> str:
    """Fit the run into `room` bytes, leaving out the mildest entries. Empty if nothing fits."""
    text = f"## Fairness of data cleaning: {run.heading}\n\n"
    text += " ".join(map(escaped, summary(run))) + "\n"
    entries = run.entries
    room -= len(text.encode()) + len(_LEFT_OUT.format(len(entries)))
    if room < 0:
        return ""
    for shown, entry in enumerate(entries):
        block = _entry(entry)
        if (room := room - len(block.encode())) < 0:
            return text + _LEFT_OUT.format(len(entries) - shown)
        text += block
    return text


def _entry(entry: Entry) -> str:
    test = _code(entry.test)
    check = entry.check
    if check is None:
        return f"\n**{entry.heading}** in {test}: {escaped(entry.headline)}\n"
    words = wording(check)
    blocks = [_table(table) for table in words.tables(check)]
    blocks.append(_list([*words.details(check), *circumstances(entry, check)]))
    for system in check.systems:
        blocks += [f"What ran as **{escaped(system.name)}**:", _list(systems.details(system))]
    if entry.standing == "passed":
        blocks = ["<details><summary>Details</summary>", *blocks, "</details>"]
        # A pass can come with a warning, which must not be folded away.
        blocks[:0] = [f"**Note**: {escaped(note)}" for note in check.warnings]
    opening = f"### {entry.heading}\n\n{test}: {escaped(entry.headline)}"
    return "\n" + "\n\n".join([opening, *blocks]) + "\n"


def _list(details: list[Detail]) -> str:
    return "\n".join(
        f"- **{escaped(label)}**: {_code(text) if label == CODE_LABEL else escaped(text)}"
        for label, text in details
    )


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {printable(text)} {fence}"


def _table(table: Table) -> str:
    header, *rows = [[escaped(cell) for cell in row] for row in rectangular(table)]
    rule = [":--", *("--:" if name else ":--" for name in header[1:])]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])

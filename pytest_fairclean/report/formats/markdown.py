"""Render a run as GitHub's Markdown."""

import re
from collections.abc import Iterator

from ..records.run import Run, circumstances
from ..signing.opening import Line, Opening, opening
from ..wording import risks, systems
from ..wording.text import wording
from ..wording.words import CODE_LABEL, Detail, Table, printable, rectangular

COMMENT_BYTES = 65_000
"""A comment on a pull request holds 65,536 characters."""

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
# GitHub finds mentions, issues and emoji after it has undone escapes, so these need a break.
_REFERENCE = re.compile(r"(@|#|\bGH-|:(?=[\w+-]+:))(?=\S)", re.I)
_LEFT_OUT = "\n**{} left out for lack of room.** The HTML report has everything.\n"
_MOST_LINES = 60
"""A longer list of checks would leave no room for the details of those that fail."""


def escaped(text: str) -> str:
    return _REFERENCE.sub(r"\1&#8203;", _MARKUP.sub(r"\\\g<0>", printable(text)))


def render(run: Run, room: int = COMMENT_BYTES) -> str:
    """Fit the run into `room` bytes, leaving out the mildest details. Empty if nothing fits."""
    first_page = opening(run)
    text = _head(first_page)
    room -= len(text.encode()) + len(_LEFT_OUT.format("The rest is"))
    if room < 0:
        return ""
    for block in _blocks(run, first_page):
        if (room := room - len(block.encode())) < 0:
            return text + _LEFT_OUT.format("The rest is")
        text += block
    return text


def _head(page: Opening) -> str:
    counts = "\n".join(f"- **{count}**: {meaning}." for count, meaning in page.counts)
    parts = [
        f"<!-- pytest-fairclean -->\n## {escaped(page.title)}",
        escaped(page.stamp),
        f"### {page.outcome}",
        counts,
        *map(escaped, page.cautions),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _blocks(run: Run, page: Opening) -> Iterator[str]:
    """Give all that follows the outcome, in pieces after which the report may end."""
    if page.tested:
        yield f"\n**What was tested.** {escaped(' '.join(page.tested))}\n"
    if page.lines:
        yield "\n| | Result | What was found | Test, system and cut-off |\n|--:|:--|:--|:--|\n"
    for line in page.lines[:_MOST_LINES]:
        tested = ": ".join(filter(None, [f"“{line.name}”", line.system]))
        yield _row([str(line.number), _result(line), line.found, tested]) + "\n"
    if (hidden := len(page.lines) - _MOST_LINES) > 0:
        yield _LEFT_OUT.format(f"The lines of the {hidden:,} mildest checks are")
    if page.terms:
        terms = (f"{term.capitalize()}: {meaning}." for term, meaning in page.terms)
        yield f"\n<sub>{' '.join(terms)}</sub>\n"
    accepted = "".join(f"\n- {escaped(risk)}" for risk in page.risks)
    yield f"\n**Accepted risks.**{accepted or ' None.'}\n"
    signatures = [_row([signer, "☐ Approve ☐ Reject", "", ""]) for signer in page.signers]
    yield "\n| Signed by | Decision | Signature | Date |\n|:--|:--|:--|:--|\n{}\n".format(
        "\n".join(signatures)
    )
    for risk in run.unused_risks:
        yield f"\nNo check needed this accepted risk: {escaped(risks.described(risk))}\n"
    yield from map(_details, page.lines)


def _result(line: Line) -> str:
    return ", ".join(filter(None, [line.result.label, line.remark]))


def _details(line: Line) -> str:
    """Give a check as its message does, since those who read a pull request can act on advice."""
    entry = line.entry
    heading = (
        f"### {line.number}. {_result(line)}\n\n{_code(entry.test)}: {escaped(entry.headline)}"
    )
    check = entry.check
    if check is None:
        return f"\n{heading}\n"
    words = wording(check)
    blocks = [_table(table) for table in words.tables(check)]
    blocks.append(_list([*words.details(check), *circumstances(entry, check)]))
    for system in check.systems:
        blocks += [f"What ran as **{escaped(system.name)}**:", _list(systems.details(system))]
    if entry.standing == "passed":
        blocks = ["<details><summary>Details</summary>", *blocks, "</details>"]
        # A pass can come with a warning, which must not be folded away.
        blocks[:0] = [f"**Note**: {escaped(note)}" for note in check.warnings]
    return "\n" + "\n\n".join([heading, *blocks]) + "\n"


def _list(details: list[Detail]) -> str:
    return "\n".join(
        f"- **{escaped(label)}**: {_code(text) if label == CODE_LABEL else escaped(text)}"
        for label, text in details
    )


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {printable(text)} {fence}"


def _table(table: Table) -> str:
    header, *rows = rectangular(table)
    rule = [":--", *("--:" if name else ":--" for name in header[1:])]
    return "\n".join(map(_row, [header, rule, *rows]))


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(map(escaped, cells))} |"

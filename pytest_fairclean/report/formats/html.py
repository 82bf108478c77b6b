"""Render a run as one HTML file that needs no network, and a check as a fragment for notebooks."""

from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Undefined
from markupsafe import Markup

from ..records.checks import Check, DataSummary, SystemRecord
from ..records.run import Entry, Run, circumstances
from ..signing import details, glossary
from ..signing.opening import Line, line_of, opening
from ..signing.prose import without_advice
from ..wording import risks, systems
from ..wording.text import wording
from ..wording.words import CODE_LABEL, Detail, Table, counted, printable

MOST_PLOTTED = 40
"""Plots are slow to draw, so only the gravest checks of a large suite get them."""


def render(run: Run) -> str:
    """Write the report for its signer: the page to sign, the checks, and what exactly they ran."""
    first_page = opening(run)
    checks = [(line, line.entry.check) for line in first_page.lines if line.entry.check]
    records: list[SystemRecord] = []
    cards = []
    for place, (line, check) in enumerate(checks):
        records += [each for each in check.systems if each not in records]
        small_print = details.small_print(check)
        if ran := [f"{each.name} (S{records.index(each) + 1})" for each in check.systems]:
            small_print.append(("Systems", ", ".join(ran)))
        facts = details.details(line.entry, check)
        card = _card(line, check, details.tables(check), facts, place < MOST_PLOTTED)
        cards.append(card | {"small_print": small_print})
    datasets = {check.data.fingerprint: check.data for _, check in checks if check.data.columns}
    return _render(
        "report.html",
        run=run,
        opening=first_page,
        cards=cards,
        unchecked=[line for line in first_page.lines if line.entry.check is None],
        unused_risks=[risks.described(each) for each in run.unused_risks],
        systems=[(each.name, systems.details(each)) for each in records],
        datasets=[(each, _columns(each)) for each in datasets.values()],
        terms=glossary.all_terms(" ".join(map(_words_of, cards))),
        most_plotted=MOST_PLOTTED,
    )


def fragment(entry: Entry, check: Check) -> str:
    """Write one check for the programmer who made it, with the advice of its message."""
    words = wording(check)
    facts = [*words.details(check), *circumstances(entry, check)]
    card = _card(line_of(entry, 0), check, words.tables(check), facts, plotted=True)
    described = [(each.name, systems.details(each)) for each in check.systems]
    return _render("fragment.html", card=card, systems=described)


def _card(
    line: Line, check: Check, tables: Iterable[Table], facts: Iterable[Detail], plotted: bool
) -> dict[str, Any]:
    """Gather what the template shows of one check."""
    from .charts import charts  # matplotlib is slow to load, and an empty report needs none

    return {
        "line": line,
        "tables": [_table(table) for table in tables],
        "details": [
            (label, [text for _, text in group])
            for label, group in groupby(facts, lambda detail: detail[0])
        ],
        "charts": list(charts(check)) if plotted else [],
    }


def _words_of(card: dict[str, Any]) -> str:
    line = card["line"]
    parts = card["tables"], card["details"], card["small_print"]
    return f"{line.entry.headline} {line.system} {parts}"


def _table(table: Table) -> dict[str, Any]:
    """Split the remarks off the rows. They go under them, to fit a narrow screen."""
    header, *rows = table
    width = len(header)
    return {"header": header, "rows": [(row[:width], " ".join(row[width:])) for row in rows]}


def _columns(data: DataSummary) -> list[Detail]:
    """List the columns by their role, each with its kind and its missing cells."""
    by_role: dict[str, list[str]] = {}
    for each in data.columns:
        missing = f", {counted(each.missing, 'cell')} missing" if each.missing else ""
        by_role.setdefault(each.role, []).append(f"{each.column} ({each.kind}{missing})")
    return [(role, ", ".join(columns)) for role, columns in by_role.items()]


def _text(value: object) -> object:
    if isinstance(value, Markup | Undefined):
        return value
    return printable(value).replace(" -> ", " → ")


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda text: Markup(b64encode(text.encode()).decode())
    environment.filters["without_advice"] = without_advice
    environment.globals["code_label"] = CODE_LABEL
    return environment

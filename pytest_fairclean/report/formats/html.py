"""Render a run as one HTML file that needs no network, and a check as a fragment for notebooks."""

from base64 import b64encode
from functools import cache
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Undefined
from markupsafe import Markup

from ..records.checks import Check
from ..records.run import Entry, Run, circumstances, summary
from ..wording import systems
from ..wording.text import wording
from ..wording.words import CODE_LABEL, Table, printable

MOST_PLOTTED = 40
"""Plots are slow to draw, so only the gravest checks of a large suite get them."""


def render(run: Run) -> str:
    overview = []
    cards: list[dict[str, Any]] = []
    for entry in run.entries:
        anchor = None
        if entry.check:
            cards.append(_card(entry, entry.check, plotted=len(cards) < MOST_PLOTTED))
            anchor = f"check-{len(cards)}"
        overview.append((entry, anchor))
    described = [each.check.data for each in run.checks if each.check and each.check.data.columns]
    template = _templates().get_template("report.html")
    return template.render(
        run=run,
        summary=summary(run),
        overview=overview,
        cards=cards,
        datasets={each.fingerprint: each for each in described}.values(),
        most_plotted=MOST_PLOTTED,
    )


def fragment(entry: Entry, check: Check) -> str:
    return _templates().get_template("fragment.html").render(card=_card(entry, check))


def _card(entry: Entry, check: Check, plotted: bool = True) -> dict[str, Any]:
    """Gather what the template shows of one check."""
    from .charts import charts  # matplotlib is slow to load, and an empty report needs none

    words = wording(check)
    details = [*words.details(check), *circumstances(entry, check)]
    return {
        "entry": entry,
        "tables": [_table(table) for table in words.tables(check)],
        "details": [
            (label, [text for _, text in group])
            for label, group in groupby(details, lambda detail: detail[0])
        ],
        "systems": [(each.name, systems.details(each)) for each in check.systems],
        "charts": list(charts(check)) if plotted else [],
    }


def _table(table: Table) -> dict[str, Any]:
    """Split the remarks off the rows. They go under them, to fit a narrow screen."""
    header, *rows = table
    width = len(header)
    return {"header": header, "rows": [(row[:width], " ".join(row[width:])) for row in rows]}


def _text(value: object) -> object:
    return value if isinstance(value, Markup | Undefined) else printable(value)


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
    environment.globals["code_label"] = CODE_LABEL
    return environment

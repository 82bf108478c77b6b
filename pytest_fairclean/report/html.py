"""A run as one HTML file that needs no network, and a check as a fragment for notebooks."""

from base64 import b64encode
from functools import cache
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined, Undefined
from markupsafe import Markup

from . import run as runs
from .record import Record
from .text import wording
from .words import printable

MOST_PLOTTED = 40
"""Plots are slow to draw, so only the gravest checks of a large suite get them."""


def render(run: Record) -> str:
    entries = runs.entries(run)
    checks = [entry for entry in entries if "verdict" in entry]
    cards = [_card(check, plotted=i < MOST_PLOTTED) for i, check in enumerate(checks)]
    anchors = {id(check): f"check-{number}" for number, check in enumerate(checks, 1)}
    return (
        _templates()
        .get_template("report.html")
        .render(
            run=run,
            runs=runs,
            overview=[(entry, anchors.get(id(entry))) for entry in entries],
            cards=cards,
            most_plotted=MOST_PLOTTED,
        )
    )


def fragment(check: Record) -> str:
    check = check | {"outcome": "passed" if check["passed"] else "failed", "test": None}
    return _templates().get_template("fragment.html").render(card=_card(check), runs=runs)


def _card(check: Record, plotted: bool = True) -> Record:
    from .charts import charts  # matplotlib is slow to load, and an empty report needs none

    words = wording(check)
    details = [*words.details(check), *runs.circumstances(check)]
    return {
        "check": check,
        "tables": [_table(table) for table in words.tables(check)],
        "details": [
            (label, [text for _, text in group])
            for label, group in groupby(details, lambda d: d[0])
        ],
        "charts": list(charts(check)) if plotted else [],
    }


def _table(table: list[list[str]]) -> Record:
    """Cells past the header's are remarks, which go under their row to fit a narrow screen."""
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
    return environment

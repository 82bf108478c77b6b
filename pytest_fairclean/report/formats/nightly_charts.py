"""The plots of a trend and of a search for subgroups."""

from collections.abc import Iterator

import numpy as np

from ..records.checks import Check
from ..records.nightly import Drift, SubgroupCheck, TrendCheck
from ..wording.trend import topic
from ..wording.units import Units
from ..wording.words import confidence, points, printable
from . import plots
from .plots import Chart, Estimate, Line

_MOST_ROWS = 12
_TICKS = 3


def charts(check: Check) -> Iterator[Chart]:
    if isinstance(check, TrendCheck):
        yield from (_trend(check, each) for each in check.drifts if each.periods)
    if isinstance(check, SubgroupCheck) and check.subgroups:
        yield _subgroups(check)


def _trend(check: TrendCheck, drift: Drift) -> Chart:
    units = Units.of(check)
    periods = drift.periods
    unit = units.scale or 100
    places = [each.position for each in periods]
    differences = [each.rate - each.reference_rate for each in periods]
    lows, highs = unit * np.array([(each.low, each.high) for each in periods]).T
    mark = plots.mark_of(drift.verdict)
    with plots.canvas(2.2, left=0.8) as axes:
        axes.axhline(0, color=plots.INK, lw=0.8)
        axes.vlines(places, lows, highs, color=mark["color"], lw=0.8)
        axes.plot(places, unit * np.array(differences), ls="none", **mark | {"markersize": 4})
        ticks = [
            periods[at] for at in np.unique(np.linspace(0, len(periods) - 1, _TICKS).astype(int))
        ]
        axes.set_xticks([each.position for each in ticks], [each.period for each in ticks])
        axes.margins(x=0.1)
        axes.set(xlabel=printable(check.time), ylabel=f"difference, in {units.name}")
        svg = plots.as_svg(axes)
    caption = f"Each line is a period's {confidence(check.settings['alpha'])}."
    if len(periods) < check.periods:
        caption += " Periods with under ten people of a group are withheld."
    spoken = (
        f"{p.period} {units.number(d, '+')}" for p, d in zip(periods, differences, strict=True)
    )
    return Chart(f"Trend of {topic(drift)}", caption, "; ".join(spoken), svg)


def _subgroups(check: SubgroupCheck) -> Chart:
    rows = [
        Estimate(
            ", in ".join(filter(None, [each.subgroup, each.column])),
            check.verdict,
            each.rate - each.rest_rate,
            each.low,
            each.high,
        )
        for each in check.subgroups[:_MOST_ROWS]
    ]
    by = check.limits["by"]
    return Chart(
        "Subgroups against the rest",
        f"Each line is a {confidence(check.settings['alpha'])} that allows for the search.",
        "; ".join(f"{row.label}, {points(row.value, '+')}" for row in rows),
        plots.forest(rows, [Line(f"by {points(by)}", [by])], "difference from the rest, in points"),
    )

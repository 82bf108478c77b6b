"""Draw three kinds of plot as SVG. Shape and fill carry the meaning, and colour only repeats it.

Labels go above their rows, so that long names fit and a plot stays legible on a phone.
Values are shares, and are shown as percentage points.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from ..records.conversion import FAILING
from ..wording.words import printable

INK = "#1f2328"
_RED = "#b3261e"
_AMBER = "#8a5a00"
_BLUE = "#1b4f8a"

# In inches. The side margins hold half of a tick's label.
_WIDTH = 4.6
_SIDE = 0.25
_BELOW = 0.58
_ABOVE = 0.3
_BETWEEN = 0.1

_CHARACTERS = 52
_LEGEND_CHARACTERS = 22
_STYLE = {
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans"],
    "svg.fonttype": "none",  # The browser's fonts cover more scripts than matplotlib's.
    "svg.hashsalt": "fairclean",
    "text.parse_math": False,  # "$10k to $20k" is a group, not a formula.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
}
_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 1}


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    alt: str
    svg: str


@dataclass(frozen=True)
class Estimate:
    label: str
    verdict: str
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Line:
    label: str
    at: Sequence[float]


@dataclass(frozen=True)
class Bars:
    label: str
    values: Sequence[float | None]
    texts: Sequence[str]


def forest(rows: Sequence[Estimate], lines: Sequence[Line], axis: str) -> str:
    """Draw each row's interval against the limits."""
    with _rows([row.label for row in rows], axis, 0.26) as (axes, places):
        drawn = []
        for y, row in zip(places, rows, strict=True):
            if row.value is None or row.low is None or row.high is None:
                _write(axes, y, "no interval", style="italic", va="center")
                continue
            mark = mark_of(row.verdict)
            axes.plot([100 * row.low, 100 * row.high], [y, y], color=mark["color"], lw=2)
            axes.plot(100 * row.value, y, **mark)
            drawn.append(y)
        _draw_lines(partial(_upright, axes, drawn, 0.26), lines)
        return as_svg(axes)


def bars(rows: Sequence[Bars], series: Sequence[str], axis: str) -> str:
    """Draw a bar for each row and series, with its figure beside it."""
    thickness = 0.17
    labels = [row.label for row in rows]
    with _rows(labels, axis, thickness * len(series) + 0.02) as (axes, places):
        for i, name in enumerate(series):
            shift = (i - (len(series) - 1) / 2) * thickness
            drawn = axes.barh(
                [y + shift for y in places],
                [100 * (row.values[i] or 0) for row in rows],
                0.85 * thickness,
                label=legend_label(name),
                color=_BLUE if i == len(series) - 1 else "white",
                edgecolor=_BLUE,
            )
            axes.bar_label(drawn, [row.texts[i] for row in rows], padding=3, fontsize=9)
        low, high = min(axes.dataLim.x0, 0), max(axes.dataLim.x1, 0)
        room = 0.2 * (high - low) or 1  # for the bars' labels
        axes.set_xlim(low - room * (low < 0), high + room)
        _upright(axes, places, thickness * len(series) + 0.04, 0, color=INK, lw=0.8)
        return as_svg(axes)


def scatter(
    xs: Sequence[float | None],
    rows: Sequence[Estimate],
    lines: Sequence[Line],
    axis: str,
    unit: str,
) -> str:
    """Draw the rows' intervals upright at `xs`, numbered from 1."""
    with canvas(3, left=0.8) as axes:
        tops = {}
        for number, (x, row) in enumerate(zip(xs, rows, strict=True), 1):
            if x is None or row.value is None or row.low is None or row.high is None:
                continue
            mark = mark_of(row.verdict)
            axes.plot([100 * x] * 2, [100 * row.low, 100 * row.high], color=mark["color"], lw=0.8)
            axes.plot(100 * x, 100 * row.value, **mark)
            tops[number] = 100 * x, 100 * row.high
        _draw_lines(axes.axhline, lines)
        axes.margins(0.12)
        axes.set(xlabel=f"{axis}, in {unit}", ylabel=f"worsening, in {unit}")
        axes.locator_params(nbins=5)
        _number(axes, tops)
        return as_svg(axes)


@contextmanager
def _rows(labels: Sequence[str], axis: str, room: float) -> Iterator[tuple[Any, list[float]]]:
    """Yield axes whose y is inches from the top, and the middle of the `room` under each label."""
    wrapped = [textwrap.wrap(printable(label), _CHARACTERS, max_lines=3) for label in labels]
    tops = [0.05]
    for lines in wrapped:
        tops.append(tops[-1] + 0.16 * len(lines) + room + _BETWEEN)
    with canvas(tops[-1], _SIDE) as axes:
        for top, lines in zip(tops, wrapped, strict=False):
            _write(axes, top, "\n".join(lines), va="top")
        axes.set(ylim=(tops[-1], 0), yticks=[], xlabel=axis)
        axes.spines["left"].set_visible(False)
        axes.locator_params("x", nbins=6)
        yield axes, [top - _BETWEEN - room / 2 for top in tops[1:]]


@contextmanager
def canvas(height: float, left: float, legend_rows: int = 1) -> Iterator[Any]:
    # A user's own style must not apply, nor a warning about a glyph fail a run under -W error.
    with style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        total = _BELOW + height + _ABOVE * legend_rows
        figure = Figure(figsize=(_WIDTH, total))
        box = left / _WIDTH, _BELOW / total, 1 - (left + _SIDE) / _WIDTH, height / total
        yield figure.add_axes(box)


def as_svg(axes: Any) -> str:
    if axes.get_legend_handles_labels()[0]:
        axes.figure.legend(loc="upper left", ncols=3, borderaxespad=0.2)
    axes.figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()


def mark_of(verdict: str) -> dict[str, Any]:
    if verdict == "inconclusive":
        return {"marker": "D", "color": _AMBER, "markerfacecolor": "white", "markersize": 7}
    if verdict in FAILING:
        return {"marker": "s", "color": _RED, "markersize": 7}
    return {"marker": "o", "color": _BLUE, "markersize": 7}


def _write(axes: Any, y: float, text: str, **options: Any) -> None:
    axes.text(0, y, text, transform=axes.get_yaxis_transform(), **options)


def _upright(axes: Any, places: Sequence[float], height: float, x: float, **options: Any) -> None:
    """Draw a vertical line through the rows at `places`, broken wherever a label stands."""
    ends = [end for y in places for end in (y - height / 2, y + height / 2, math.nan)]
    axes.plot([x] * len(ends), ends, **options)


def legend_label(name: str) -> str:
    text = printable(name)
    if len(text) > _LEGEND_CHARACTERS:
        text = text[: _LEGEND_CHARACTERS - 1] + "…"
    # matplotlib leaves out a label that starts with an underscore.
    return f" {text}" if text.startswith("_") else text


def _draw_lines(draw: Any, lines: Sequence[Line]) -> None:
    for line, dashes in zip(lines, ["-", "--"], strict=False):
        for i, at in enumerate(line.at):
            draw(100 * at, color=INK, lw=1, ls=dashes, zorder=1, label=None if i else line.label)


def _number(axes: Any, tops: dict[int, tuple[float, float]]) -> None:
    """Number the points. Those that nearly coincide share a label, as theirs would overprint."""
    left, right = axes.get_xlim()
    bottom, top = axes.get_ylim()
    width = 0.12 * (right - left)
    height = 0.07 * (top - bottom)
    clusters: dict[tuple[float, float], list[int]] = {}
    for number, (x, y) in sorted(tops.items(), key=lambda item: -item[1][1]):
        near = (at for at in clusters if abs(at[0] - x) < width and abs(at[1] - y) < height)
        clusters.setdefault(next(near, (x, y)), []).append(number)
    for at, numbers in clusters.items():
        first, *others = sorted(numbers)
        is_range = others and others[-1] - first == len(others)
        text = f"{first}-{others[-1]}" if is_range else f"{first}{', ...' * bool(others)}"
        axes.annotate(text, at, (0, 6), textcoords="offset points", ha="center", bbox=_BACKING)

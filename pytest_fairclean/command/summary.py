"""What `fairclean init` says of the test that it wrote, and of what the rows can show."""

import math
import textwrap
from pathlib import Path

import numpy as np

from ..data.groups.attributes import Attribute
from ..data.groups.rules import Bands
from ..data.parsed import ParsedData
from ..errors import listing
from ..settings import Settings
from ..stats.verdicts import critical_value
from .first_test import STAND_IN, edges_of, gate_for, rules_of
from .questions import Start

_FLIPPED = 0.05
"""The share of decisions that the change in the forecast flips."""
_MOST_LISTED = 100


def summary(start: Start, target: Path) -> str:
    """Word what was written, what the user should look at, and what to run."""
    data = start.data
    features = listing(data.features.columns, _MOST_LISTED)
    paragraphs = [
        f"Wrote {target} for the {len(data.rows):,} labelled rows of {data.name}.",
        f"It lists these features: {features}. Delete those that your model does not read, "
        "above all any that is known only after the outcome.",
    ]
    if start.left_out:
        paragraphs.append(
            f"These look like identifiers, and are left out: {listing(start.left_out)}."
        )
    paragraphs += [
        f"{name!r} has many numbers, so it is cut into bands at {listing(edges_of(rule))}. "
        "Move the edges to where your rules or the law put them. If the numbers are codes, "
        f"bands would hide a group's harm, so start again with --set categorical={name}."
        for name, rule in rules_of(start).items()
        if isinstance(rule, Bands)
    ]
    paragraphs += [_reach(start, attribute) for attribute in data.attributes]
    paragraphs += [
        f"One check counts missing cells by group. The other trains {STAND_IN}. "
        "The comments in the file show how to put yours in.",
        f"Now run: pytest {target}",
    ]
    return "\n\n".join(textwrap.fill(each, 100, break_on_hyphens=False) for each in paragraphs)


def _reach(start: Start, attribute: Attribute) -> str:
    """Say how closely the smallest group can be compared with the largest."""
    data = start.data
    sizes = _people_behind_the_gap(data, attribute)
    order = np.argsort(sizes, kind="stable")
    fewest, most = sizes[order[0]], sizes[order[-1]]
    kind = "people with the favorable outcome" if data.task.has_outcomes else "people"
    count = (
        f"By {attribute.name!r}, the group {attribute.groups[order[0]]!r} has the fewest "
        f"{kind}: {fewest:,}."
    )
    pool = "To pool small groups, name the privileged value, as in --sensitive race=White."
    pool = f" {pool}" * (len(sizes) > 2 and not attribute.cuts_numbers)
    if fewest < 10:
        return f"{count} That is too few to rule out any gap.{pool}"
    reach = critical_value(Settings().alpha) * math.sqrt(1 / fewest + 1 / most)
    if not data.task.has_outcomes:
        return f"{count} Its gap is known to about {reach:.2f} standard deviations."
    # A rate's standard deviation is at most a half.
    gap, change = reach / 2, reach * math.sqrt(_FLIPPED)
    text = (
        f"{count} Its gap in recall is known to about {100 * gap:.1f} points either way. For a "
        f"change that flips {_FLIPPED:.0%} of decisions, these rows can rule out a worsening of "
        f"about {100 * change:.1f} points at best."
    )
    limit = gate_for(start).limit
    if gap >= limit:
        text += f" So the limit of {100 * limit:g} points is unlikely to pass on these rows.{pool}"
    return text


def _people_behind_the_gap(data: ParsedData, attribute: Attribute) -> np.ndarray:
    rows = data.rows if data.holdout is None else data.rows[data.holdout[data.rows]]
    if data.task.has_outcomes:
        rows = rows[data.labels[rows]]
    _, first = np.unique(data.person_ids[rows], return_index=True)
    return attribute.sizes(rows[first])

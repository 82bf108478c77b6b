"""Telling a person at the terminal, before any fit, that a group is too small for a pass."""

import sys

import numpy as np

from ...context import current
from ...data.parsed import ParsedData
from ...evaluation.splitting.repeats import FEWEST_PEOPLE
from ...evaluation.splitting.splits import sampled_rows
from ...report.wording.words import printable, some
from ...settings import Settings
from .groups import judged_groups


def announce_small_groups(data: ParsedData, settings: Settings) -> None:
    """Write a line where progress bars go. A warning would fail those who run with `-W error`."""
    terminal = current().terminal or sys.stderr
    if not (data.has_labels and terminal and terminal.isatty()):
        return
    rows = sampled_rows(data, data.rows, settings)
    if data.holdout is not None:
        rows = rows[data.holdout[rows]]
    behind = rows[data.task.behind_main_figure(data.labels[rows])]
    small = []
    for attribute in data.attributes:
        for group in np.flatnonzero(judged_groups(data, attribute, rows, settings)):
            people = len(np.unique(data.person_ids[behind[attribute.codes[behind] == group]]))
            if people < FEWEST_PEOPLE:
                small.append(f"{attribute.groups[group]} ({people})")
    if small:
        figure = data.task.group_figures[0]
        line = (
            f"fairclean: under {FEWEST_PEOPLE} people stand behind the {figure} of {some(small)}, "
            "too few to pass the default rule_out. Raise it, or set min_group_size=."
        )
        terminal.write(f"\n{printable(line)}\n")

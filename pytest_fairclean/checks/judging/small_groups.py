"""Telling a person at the terminal, before any fit, that a group is too small for a pass."""

import sys

import numpy as np

from ...context import current
from ...data.parsed import ParsedData
from ...evaluation.splitting.repeats import FEWEST_PEOPLE
from ...evaluation.splitting.splits import sampled_rows
from ...report.wording.words import printable, some
from ...settings import Settings
from .groups import everyone_else, judged_groups


def announce_small_groups(data: ParsedData, settings: Settings) -> None:
    """Name the groups that are held to the full `rule_out`, and are too small for it.

    The line goes where progress bars go. A warning would fail those who run with `-W error`.
    """
    terminal = current().terminal or sys.stderr
    if not (data.has_labels and terminal and terminal.isatty()):
        return
    rows = sampled_rows(data, data.rows, settings)
    if data.holdout is not None:
        rows = rows[data.holdout[rows]]
    behind = rows[data.task.behind_main_figure(data.labels[rows])]
    small = []
    for attribute in data.attributes:
        judged = judged_groups(data, attribute, rows, settings)
        together = everyone_else(attribute, judged) if data.task.has_outcomes else None
        held = together or attribute
        for group in (0, 1) if together else np.flatnonzero(judged):
            people = len(np.unique(data.person_ids[behind[held.codes[behind] == group]]))
            if people < FEWEST_PEOPLE:
                small.append(f"{held.groups[group]} ({people})")
    if small:
        figure = data.task.group_figures[0]
        line = (
            f"fairclean: under {FEWEST_PEOPLE} people stand behind the {figure} of {some(small)}, "
            "too few to pass the default rule_out. Raise it, or bring more rows."
        )
        terminal.write(f"\n{printable(line)}\n")

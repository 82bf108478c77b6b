"""Which detector and which rule flagged each cell."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...cleaning.builtin.schema import SchemaViolations
from ...cleaning.detection import Cause
from ...evaluation.flags.flagging import Flagged
from ...report.records.audits import DetectorSummary, RuleSummary


def cells_of(flagged: Flagged) -> pd.DataFrame:
    """List the flags by row. A cell that breaks two rules is listed twice."""
    found = [(part.name, each) for part in flagged.parts or [flagged] for each in _causes(part)]
    names = [(cause.column, cause.rule, detector) for detector, cause in found]
    rows = [cause.rows for _, cause in found]
    cells = pd.DataFrame(names, columns=["column", "rule", "detector"])
    cells = cells.take(np.repeat(np.arange(len(rows)), np.array([*map(len, rows)], dtype=int)))
    cells.insert(0, "row", np.concatenate([np.empty(0, dtype=int), *rows]))
    return cells.sort_values("row", kind="stable", ignore_index=True)


def describe_detectors(flagged: Flagged) -> list[DetectorSummary]:
    counts = {part.name: int(part.rows().sum()) for part in flagged.parts}
    return [
        DetectorSummary(detector=name, flagged=count, rate=count / len(flagged.among))
        for name, count in counts.items()
    ]


def describe_rules(flagged: Flagged) -> list[RuleSummary]:
    """List the rules, the most broken first. A schema's are its violations."""
    rules = [
        RuleSummary(rule=each.rule, cells=len(each.rows))
        for part in flagged.parts or [flagged]
        if not isinstance(part.subject, SchemaViolations)
        for each in _causes(part)
        if each.rule != part.name
    ]
    return sorted(rules, key=lambda each: -each.cells)


def _causes(flagged: Flagged) -> Iterator[Cause]:
    """Give the counted flags by rule. A detector that names no rule is one itself."""
    for column, flags in flagged.columns.items():
        own = [each for each in flagged.causes if each.column == column]
        for each in own or [Cause(column, flagged.name, np.flatnonzero(flags))]:
            yield each._replace(rows=each.rows[flags[each.rows]])

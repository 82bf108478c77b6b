"""Keep the record of a check small, however many groups and columns it has."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..wording.acceptance import metric_of, worst_case
from .audits import AnyFinding, AuditFinding
from .checks import Check, ComparisonCheck
from .conversion import findings_of

MOST_FINDINGS = 200
_MOST_COLUMNS_BY_GROUP = 20


def shortened(check: Check) -> Check:
    """Keep the gravest findings, and count the rest. The verdict and the advice stay the same."""
    changes: dict[str, Any] = {}
    findings = findings_of(check)
    if len(findings) > MOST_FINDINGS and not check.findings_left_out:
        kept = {*range(MOST_FINDINGS), *_extremes(findings)}
        left_out = Counter(each.verdict for i, each in enumerate(findings) if i not in kept)
        changes["findings"] = [findings[i] for i in sorted(kept)]
        changes["findings_left_out"] = dict(left_out)
    if isinstance(check, ComparisonCheck):
        columns = check.changes.columns
        totals = [replace(each, groups=[]) for each in columns[_MOST_COLUMNS_BY_GROUP:]]
        columns = [*columns[:_MOST_COLUMNS_BY_GROUP], *totals]
        changes["changes"] = replace(check.changes, columns=columns)
    return replace(check, **changes)


def _extremes(findings: Sequence[AnyFinding]) -> set[int]:
    """Find, in each kind of finding, those with the largest figures that a message quotes."""
    largest: dict[tuple[object, ...], tuple[float, int]] = {}
    for position, each in enumerate(findings):
        kind = metric_of(each), each.attribute, each.verdict, each.accepted, bool(each.reason)
        harm = each.size if isinstance(each, AuditFinding) else each.worsening
        figures = worst_case(each), harm, each.rows_needed, each.supported_limit
        for which, figure in enumerate(figures):
            key = *kind, each.advice, which
            if figure is None or math.isnan(figure):
                figure = -math.inf
            if key not in largest or figure > largest[key][0]:
                largest[key] = figure, position
    return {position for _, position in largest.values()}

"""Keep the record of a check small, however many groups and columns it has."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from .checks import Check, ComparisonCheck
from .conversion import findings_of
from .findings import Finding
from .reasons import Disagreement, Question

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


def _extremes(findings: Sequence[Finding]) -> set[int]:
    """Find, in each kind of finding, those with the largest figures that a message quotes."""
    largest: dict[tuple[object, ...], tuple[float, int]] = {}
    for position, each in enumerate(findings):
        kind = each.metric, each.attribute, each.verdict, each.accepted, *_kinds_of_advice(each)
        figures = each.worst_case, each.worsening, each.rows_needed, each.supported_limit
        for which, figure in enumerate(figures):
            key = *kind, which
            if figure is None or math.isnan(figure):
                figure = -math.inf
            if key not in largest or figure > largest[key][0]:
                largest[key] = figure, position
    return {position for _, position in largest.values()}


def _kinds_of_advice(finding: Finding) -> Iterator[object]:
    yield finding.opinion, finding.people_needed
    for reason in finding.reasons:
        if isinstance(reason, Disagreement):
            yield reason.questions
        else:
            yield reason if isinstance(reason, Question) else reason.kind

"""The order in which findings are shown."""

from collections.abc import Callable, Sequence

import numpy as np

from ...report.records.conversion import FAILING
from ...report.records.findings import Finding


def gravest_first(
    findings: Sequence[Finding], size: Callable[[Finding], float | None]
) -> list[Finding]:
    """Sort by verdict, then questions before mere lack of rows, then by `size`."""

    def rank(finding: Finding) -> tuple[int, bool, bool, bool, bool, float]:
        verdict = finding.verdict
        gravity = FAILING.index(verdict) if verdict in FAILING else len(FAILING)
        figure = size(finding)
        return (
            gravity + (verdict == "better"),
            finding.attribute is None,  # fairness leads accuracy, as it is what the gate is for
            finding.opinion is not None,
            # A small group's noise would lead every pass.
            verdict not in FAILING and (finding.people is not None or finding.rule_out is None),
            verdict == "inconclusive" and not finding.reasons,
            -np.inf if figure is None or np.isnan(figure) else -figure,
        )

    return sorted(findings, key=rank)

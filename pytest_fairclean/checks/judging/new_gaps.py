"""A gap that changes sides is a new gap, though its size has not grown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...report.records.findings import Finding
from ...stats.verdicts import Judgement, Limits, as_new_gap
from .evidence import Evidence
from .pending import Pending


def new_gaps(
    pending: Sequence[Pending], evidence: Evidence, limits: Limits, alpha: float
) -> Iterator[tuple[int, Finding, Judgement]]:
    """Find the gaps that have changed sides significantly, and are new gaps or may be.

    Each comes with the place of its source in `pending`.
    """
    turns = [(place, turn) for place, each in enumerate(pending) for turn in each.turns]
    if not any(turn.interval(np.zeros(1))[0].any() for _, turn in turns):
        return
    findings = [(place, finding) for place, turn in turns for finding in turn.findings]
    sizes = evidence.judgements([turn for _, turn in turns], Limits(0, np.inf), alpha, False)
    for (place, finding), size in zip(findings, sizes, strict=True):
        bound = finding.rule_out or limits.rule_out
        new = as_new_gap(size, finding.baseline or 0, limits.rule_out, bound)
        if new and not finding.reasons:
            yield place, replace(finding, rule_out=bound, is_new_gap=True), new

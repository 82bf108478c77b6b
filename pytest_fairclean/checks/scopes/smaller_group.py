"""An adjusted gap must also pass when it is averaged over the smaller group's own people.

Averaged over both groups, it is mostly the gap at the larger group's controls. That can hide a
wide gap where the smaller group is.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...report.records.findings import Finding
from ...report.records.scores import OVER_SMALLER_GROUP
from ...stats.verdicts import WORSE
from ..judging.evidence import Evidence
from ..judging.gates import Gate
from .evidence import ScopedEvidence

_ADVICE = (
    "the larger group's controls dominate an adjusted gap, so it is also averaged over the smaller "
    "group alone. Look for the gap at the controls that are common in that group."
)


def over_smaller_group(evidence: Evidence) -> Evidence:
    assert isinstance(evidence, ScopedEvidence)
    assert evidence.adjusted is not None
    return replace(evidence, adjusted=evidence.adjusted.over_smaller_group())


def with_graver(
    over_both: Sequence[Finding], over_smaller: Sequence[Finding], gate: Gate
) -> list[Finding]:
    """Add the findings over the smaller group that are graver. For the rest, the others speak."""

    def gravity(finding: Finding) -> tuple[bool, bool]:
        return finding.verdict == WORSE, not gate.passes(finding)

    findings = list(over_both)
    places = {(each.subject, each.threshold): place for place, each in enumerate(findings)}
    for own in over_smaller:
        place = places.get((own.subject, own.threshold))
        if place is not None and gravity(findings[place]) >= gravity(own):
            findings[place] = findings[place].covering(own)
        elif not gate.passes(own):
            opinion = ", ".join(filter(None, [own.opinion, OVER_SMALLER_GROUP]))
            advice = own.opinion_advice or _ADVICE
            findings.append(replace(own, opinion=opinion, opinion_advice=advice))
    return findings

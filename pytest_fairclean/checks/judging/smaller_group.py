"""An adjusted gap must also pass when it is averaged over the smaller group's own people.

Averaged over both groups, it is mostly the gap at the larger group's controls. That can hide a
wide gap where the smaller group is.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace

from ...report.records.checks import Finding
from ...stats.verdicts import WORSE
from .evidence import Evidence
from .gates import Gate
from .readings import Readings
from .scoped import ScopedEvidence

_WHERE = "over the smaller group's own people"
_ADVICE = (
    "the larger group's controls dominate an adjusted gap, so it is also averaged over the smaller "
    "group alone. Look for the gap at the controls that are common in that group."
)


def over_smaller_group(evidence: Evidence) -> Evidence:
    assert isinstance(evidence, ScopedEvidence)
    assert evidence.adjusted is not None
    return replace(evidence, adjusted=evidence.adjusted.over_smaller_group())


@dataclass(frozen=True, eq=False)
class AdjustedReadings(Readings):
    """The gaps over both groups give the figures. Those of `smaller` show where they are graver."""

    smaller: Readings = field(kw_only=True)

    @classmethod
    def of(cls, readings: Readings, smaller: Readings) -> "AdjustedReadings":
        given = {each.name: getattr(readings, each.name) for each in fields(readings)}
        return cls(**given, smaller=smaller)

    def findings(self, gate: Gate, alpha: float | None = None) -> list[Finding]:
        def gravity(finding: Finding) -> tuple[bool, bool]:
            return finding.verdict == WORSE, not gate.passes(finding)

        findings = {each.subject: each for each in super().findings(gate, alpha)}
        graver = []
        for own in self.smaller.findings(gate, alpha):
            both = findings.get(own.subject)
            if both is not None and gravity(both) >= gravity(own):
                findings[own.subject] = both.covering(own)
            elif not gate.passes(own):
                advice = own.opinion_advice or _ADVICE
                graver.append(replace(own, opinion=_placed(own.opinion), opinion_advice=advice))
        return [*findings.values(), *graver]

    def _opinions(self) -> Iterator[tuple[str, Evidence]]:
        for name, evidence in super()._opinions():
            yield name, evidence
            yield _placed(name), evidence


def _placed(opinion: str | None) -> str:
    return ", ".join(filter(None, [opinion, _WHERE]))

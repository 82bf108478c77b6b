"""Judging a gate under each reading of what the team left unsaid.

One reading gives the figures. An `Alternative` could equally be what they ship, so a pass needs it
too, or else a question is asked. A `SecondOpinion` only looks for clear harm.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...report.records.checks import Finding
from ...report.wording.acceptance import with_other_reading
from ...report.wording.units import Units
from ...stats.verdicts import INCONCLUSIVE, NOT_WORSE, UNCHANGED, WORSE, Limits, judge
from .evidence import Evidence
from .gates import Gate, with_judgement
from .reasons import Objection, objection_to


@dataclass(frozen=True)
class Alternative:
    readings: "Readings"
    condition: str
    """As in "if the dropped people are denied"."""
    otherwise: str
    """The same for the reading that gives the figures."""
    question: str
    """Names the argument that settles it."""
    allows_small_harm: bool = False
    """Whether ruling out `rule_out` is enough, where a pass also needs no significant harm."""


@dataclass(frozen=True)
class SecondOpinion:
    evidence: Evidence
    name: str
    """Where it looks, as in "with boosted trees"."""
    advice: str
    concerns: Callable[[Finding], bool] = lambda _: True
    """Tells its own findings from those that the main reading has made."""


@dataclass(frozen=True, eq=False)
class Readings:
    evidence: Evidence
    alternatives: Sequence[Alternative] = ()
    opinions: Sequence[SecondOpinion] = ()
    objections: Sequence[Objection] = ()
    notes: Sequence[str] = ()

    def findings(self, gate: Gate, alpha: float | None = None) -> list[Finding]:
        """Judge the main reading, and add the second opinions that find clear harm."""
        findings = [self._objected(each, gate) for each in gate.judge(self.evidence, alpha)]
        harms = _clear_harms(self.opinions, gate, self.evidence.alpha)
        harms = [each for each in harms if self._objected(each, gate) is each]
        findings = _joined(findings, harms)
        for alternative in self.alternatives:
            findings = _weighed(findings, alternative, gate, alpha)
        return findings

    def evidence_for(self, finding: Finding) -> Evidence:
        """Return the evidence that a finding's figures come from."""
        return next((e for name, e in self._opinions() if name == finding.opinion), self.evidence)

    def warnings(self) -> list[str]:
        """List the doubts about a model that hardly decides, which matter even to a pass."""
        return [objection_to(doubt).reason for doubt in self.evidence.doubts]

    def _opinions(self) -> Iterator[tuple[str, Evidence]]:
        for opinion in self.opinions:
            yield opinion.name, opinion.evidence
        for alternative in self.alternatives:
            for name, evidence in alternative.readings._opinions():
                yield _qualified(name, alternative), evidence

    def _objected(self, finding: Finding, gate: Gate) -> Finding:
        for objection in self.objections:
            applies = gate.needs_labels(finding) or not objection.concerns_labels
            if applies and finding.verdict != UNCHANGED:
                return _asking(finding, INCONCLUSIVE, objection.reason, objection.advice)
        return finding


def _weighed(
    findings: list[Finding], alternative: Alternative, gate: Gate, alpha: float | None
) -> list[Finding]:
    """Ask the alternative's question in each finding whose verdict depends on the answer."""
    others = {each.subject: each for each in alternative.readings.findings(gate, alpha)}
    weighed = []
    for own in findings:
        other = others.pop(own.subject, None)
        if other is not None:
            own = with_other_reading(_weigh(own, other, alternative, gate), other)
        weighed.append(own)
    units = _units(alternative)
    harms = [  # those that only the alternative's second opinions found
        _asking(
            replace(harm, opinion=_qualified(harm.opinion or "", alternative)),
            INCONCLUSIVE,
            gate.figure(harm, units),
            alternative.question,
        )
        for harm in others.values()
    ]
    return _joined(weighed, harms)


def _weigh(own: Finding, other: Finding, alternative: Alternative, gate: Gate) -> Finding:
    holds = gate.shows_no_real_harm if alternative.allows_small_harm else gate.passes
    if gate.passes(own) and holds(other):
        if own.verdict == UNCHANGED and other.verdict != UNCHANGED:
            return replace(own, verdict=NOT_WORSE, low=other.low, high=other.high)
        return own
    if gate.passes(own):
        verdict = INCONCLUSIVE
    elif own.verdict == WORSE:
        if not gate.passes(other):
            return own
        verdict = WORSE
    elif other.verdict == WORSE and not holds(other):
        verdict = INCONCLUSIVE
    else:
        return own
    reason = f"{alternative.condition}, {gate.figure(other, _units(alternative))}"
    if not own.reason:
        reason += f"; {alternative.otherwise}, {gate.figure(own, _units(alternative))}"
    return _asking(own, verdict, reason, alternative.question)


def _asking(finding: Finding, verdict: str, reason: str, advice: str) -> Finding:
    """Add a reason and advice to any that the finding has, so that all is asked at once."""
    if advice in (finding.advice or ""):
        return replace(finding, verdict=verdict)
    return replace(
        finding,
        verdict=verdict,
        reason="; ".join(filter(None, [finding.reason, reason])),
        advice=" Also ".join(filter(None, [finding.advice, advice])),
        rows_needed=None,
        supported_limit=None,
    )


def _clear_harms(opinions: Sequence[SecondOpinion], gate: Gate, alpha: float) -> list[Finding]:
    """Find estimates of `rule_out` or more whose signed change is significant among them all."""
    opinions = [each for each in opinions if _can_speak(each.evidence, gate)]
    asked = [(each, pending) for each in opinions for pending in gate.pending(each.evidence)]
    findings = [(each, finding) for each, pending in asked for finding in pending.findings]
    if not findings:
        return []
    is_own = np.array([each.concerns(found) and not found.reason for each, found in findings])
    sizes = judge([pending.interval for _, pending in asked], gate.limits, alpha, is_own)
    tolerance = Limits(gate.limits.tolerance, 1)
    changes = judge([pending.signed for _, pending in asked], tolerance, alpha, is_own)
    return [
        replace(
            with_judgement(finding, replace(size, verdict=WORSE, p_value=change.p_value)),
            opinion=opinion.name,
            advice=opinion.advice,
        )
        for (opinion, finding), size, change in zip(findings, sizes, changes, strict=True)
        if change.verdict == WORSE and size.estimate >= gate.limits.rule_out
    ]


def _joined(findings: Sequence[Finding], harms: Sequence[Finding]) -> list[Finding]:
    """Add second opinions' harms. Where a main finding is worse too, it speaks for them."""
    joined = list(findings)
    shown = {each.subject[:-1]: i for i, each in enumerate(findings) if each.verdict == WORSE}
    for harm in harms:
        place = shown.get(harm.subject[:-1])
        if place is None:
            joined.append(harm)
        else:
            joined[place] = with_other_reading(joined[place], harm)
    return joined


def _can_speak(evidence: Evidence, gate: Gate) -> bool:
    if gate.of_change and evidence.is_unchanged:
        return False
    return all(len(evidence.outcomes_for(metric.rates).row) for metric in gate.metrics)


def _units(alternative: Alternative) -> Units:
    return Units(alternative.readings.evidence.outcomes.scale)


def _qualified(opinion: str, alternative: Alternative) -> str:
    return f"{opinion}, {alternative.condition}"

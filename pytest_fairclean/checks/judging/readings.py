"""Judging a gate under each reading of what the team left unsaid.

One reading gives the figures. An `Alternative` could equally be what they ship, so a verdict needs
it too, or else a question is asked. A `SecondOpinion` only looks for clear harm. An `Objection`
asks whatever the figures are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...report.records.findings import Finding
from ...report.records.reasons import Degenerate, Disagreement, Question, Reason, Way
from ...report.wording.reasons import worded
from ...stats.verdicts import INCONCLUSIVE, NOT_WORSE, UNCHANGED, WORSE
from .evidence import Evidence
from .gates import Gate
from .obstacles import Objection, degenerate
from .opinions import SecondOpinion, harms_found

__all__ = ["Alternative", "Readings", "SecondOpinion"]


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


class _Weighed(NamedTuple):
    """A finding as one reading has it, and where the alternatives to that reading differ."""

    finding: Finding
    disagreements: tuple[Disagreement, ...] = ()


@dataclass(frozen=True, eq=False)
class Readings:
    evidence: Evidence
    alternatives: Sequence[Alternative] = ()
    opinions: Sequence[SecondOpinion] = ()
    objections: Sequence[Objection] = ()
    notes: Sequence[str] = ()

    def findings(self, gate: Gate, alpha: float | None = None) -> list[Finding]:
        """Judge the main reading, add what second opinions find, and ask all that is open."""
        findings = []
        for finding, disagreements in self._weighed(gate, alpha):
            questions = self._questions(finding, gate)
            if not (questions and finding.opinion):
                findings.append(asking(finding, [*questions, *disagreements]))
        return findings

    def evidence_for(self, finding: Finding) -> Evidence:
        """Return the evidence that a finding's figures come from."""
        return next((e for name, e in self._opinions() if name == finding.opinion), self.evidence)

    def warnings(self, findings: Sequence[Finding]) -> list[str]:
        """Word the doubts about a model that no finding gives, as they matter even to a pass."""
        given = {r for each in findings for r in each.reasons if isinstance(r, Degenerate)}
        doubts = map(degenerate, self.evidence.doubts)
        return [worded(doubt)[0] for doubt in doubts if doubt not in given]

    def _opinions(self) -> Iterator[tuple[str, Evidence]]:
        for opinion in self.opinions:
            yield opinion.name, opinion.evidence
        for alternative in self.alternatives:
            yield _qualified(None, alternative), alternative.readings.evidence
            for name, evidence in alternative.readings._opinions():
                yield _qualified(name, alternative), evidence

    def _questions(self, finding: Finding, gate: Gate) -> list[Question]:
        if finding.verdict == UNCHANGED:
            return []
        return [
            Question(why=each.reason, advice=each.advice)
            for each in self.objections
            if gate.needs_labels(finding) or not each.concerns_labels
        ]

    def _judged(self, gate: Gate, alpha: float | None) -> list[Finding]:
        """Judge this reading's own evidence."""
        return gate.judge(self.evidence, alpha)

    def _weighed(self, gate: Gate, alpha: float | None) -> list[_Weighed]:
        """Weigh each alternative by itself, so that no open question hides another."""
        main = [_Weighed(each) for each in self._judged(gate, alpha)]
        harms = [_Weighed(each) for each in harms_found(self.opinions, self.evidence, gate)]
        weighed = _joined(main, harms)
        elsewhere: list[_Weighed] = []
        for alternative in self.alternatives:
            others = self._under(alternative, gate, alpha)
            weighed = [_weigh(own, others, alternative, gate) for own in weighed]
            known = {own.finding.subject for own in [*weighed, *elsewhere]}
            elsewhere += [
                _found_only_under(alternative, other)
                for subject, other in others.items()
                if subject not in known and not gate.passes(other.finding)
            ]
        return _joined(weighed, elsewhere)

    def _under(
        self, alternative: Alternative, gate: Gate, alpha: float | None
    ) -> dict[tuple[str | None, ...], _Weighed]:
        """Judge an alternative, with the objections that only it has."""
        readings = alternative.readings
        others = {}
        for finding, disagreements in readings._weighed(gate, alpha):
            shared = self._questions(replace(finding, verdict=INCONCLUSIVE), gate)
            own = [each for each in readings._questions(finding, gate) if each not in shared]
            others[finding.subject] = _Weighed(asking(finding, own), disagreements)
        return others


def _weigh(
    weighed: _Weighed,
    others: dict[tuple[str | None, ...], _Weighed],
    alternative: Alternative,
    gate: Gate,
) -> _Weighed:
    """Add the alternative's question to a finding whose verdict depends on the answer."""
    own, asked = weighed
    if own.subject not in others:
        if not _is_cleared(own, others, alternative):
            return weighed
        cleared = Way(conditions=(alternative.condition,))
        return _Weighed(own, _added(asked, _between(own, cleared, alternative)))
    other, nested = others[own.subject]
    if _disagree(own, other, alternative, gate):
        asked = _added(asked, _between(own, _way(other, alternative.condition), alternative))
    for each in nested:
        within = tuple(
            replace(way, conditions=(alternative.condition, *way.conditions)) for way in each.ways
        )
        questions = alternative.question, *each.questions
        asked = _added(asked, Disagreement(questions=questions, ways=within))
    if own.verdict == UNCHANGED and other.verdict != UNCHANGED:
        own = replace(own, verdict=NOT_WORSE)
        if not asked:  # the pass then rests on the other reading's interval
            own = replace(own, low=other.low, high=other.high)
    return _Weighed(own.covering(other), asked)


def _between(own: Finding, other: Way, alternative: Alternative) -> Disagreement:
    ways = (other,) if own.reasons else (other, _way(own, alternative.otherwise))
    return Disagreement(questions=(alternative.question,), ways=ways)


def _disagree(own: Finding, other: Finding, alternative: Alternative, gate: Gate) -> bool:
    holds = gate.shows_no_real_harm if alternative.allows_small_harm else gate.passes
    if gate.passes(own):
        return not holds(other)
    if any(isinstance(each, Question) for each in other.reasons):
        return True
    if own.verdict != WORSE:
        return other.verdict == WORSE and not holds(other)
    # A reading that points to the same harm, and merely lacks the rows, does not gainsay it.
    points_to_harm = not (other.worsening or 0) <= gate.limits.tolerance
    return other.verdict != WORSE and (gate.passes(other) or not points_to_harm)


def _is_cleared(
    harm: Finding, others: dict[tuple[str | None, ...], _Weighed], alternative: Alternative
) -> bool:
    """Tell whether a second opinion looked under the alternative too, and the harm was gone."""
    if harm.verdict != WORSE:
        return False
    main = others.get(replace(harm, opinion=None).subject)
    has_looked = any(each.name == harm.opinion for each in alternative.readings.opinions)
    return has_looked and not (main and main.finding.verdict == WORSE)


def _found_only_under(alternative: Alternative, weighed: _Weighed) -> _Weighed:
    """Turn what fails only under an alternative, and has no counterpart, into its question."""
    harm = weighed.finding
    nested = [question for each in weighed.disagreements for question in each.questions]
    disagreement = Disagreement(questions=(alternative.question, *nested), ways=(_way(harm),))
    opinion = _qualified(harm.opinion, alternative)
    return _Weighed(replace(harm, opinion=opinion, reasons=()), (disagreement,))


def _way(finding: Finding, *conditions: str) -> Way:
    obstacles = [each for each in finding.reasons if not isinstance(each, Disagreement)]
    return Way(
        conditions=conditions,
        rate=finding.rate,
        baseline=finding.baseline,
        cleaned=finding.cleaned,
        high=finding.high,
        obstacle=obstacles[-1] if obstacles else None,
    )


def _added(asked: tuple[Disagreement, ...], new: Disagreement) -> tuple[Disagreement, ...]:
    """Keep one disagreement for each thing that is open: the one with the fewest conditions."""

    def rivals(each: Disagreement) -> bool:
        return each.questions[-1] == new.questions[-1]

    if any(rivals(each) and len(each.questions) <= len(new.questions) for each in asked):
        return asked
    return *(each for each in asked if not rivals(each)), new


def asking(finding: Finding, reasons: Sequence[Reason]) -> Finding:
    """Make a finding inconclusive, if there are any such reasons."""
    if not reasons:
        return finding
    return replace(
        finding,
        verdict=INCONCLUSIVE,
        reasons=(*finding.reasons, *reasons),
        rows_needed=None,
        supported_limit=None,
    )


def _joined(findings: Sequence[_Weighed], harms: Sequence[_Weighed]) -> list[_Weighed]:
    """Add second opinions' harms. A finding that is worse the same way speaks for them."""
    joined = list(findings)
    shown = {(own.pair, own.sides): i for i, (own, _) in enumerate(joined) if own.verdict == WORSE}
    for harm in harms:
        place = shown.get((harm.finding.pair, harm.finding.sides))
        if place is None:
            joined.append(harm)
        else:
            finding, disagreements = joined[place]
            joined[place] = _Weighed(finding.covering(harm.finding), disagreements)
    return joined


def _qualified(opinion: str | None, alternative: Alternative) -> str:
    return ", ".join(filter(None, [opinion, alternative.condition]))

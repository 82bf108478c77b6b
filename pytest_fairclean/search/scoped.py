"""A sweep's candidates in an assertion's scope, on the splits that it needs."""

from collections.abc import Sequence
from dataclasses import replace

from ..checks.judging.gates import Gate
from ..checks.judging.readings import Readings
from ..checks.scopes.checks import Scoped
from ..checks.scopes.scope import Scope
from ..evaluation.trial import Trial
from ..report.wording.units import Units
from ..report.wording.words import some
from ..stats.verdicts import WORSE
from .candidates import Candidate
from .choice import Ranking, rank_candidates


def each_scoped(
    results: Sequence[tuple[Trial, Readings]], gate: Gate, scope: Scope
) -> list[Scoped]:
    """Put each result in the scope. Those that shared their readings still do."""
    trials = {readings: trial for trial, readings in results}
    scoped = {
        readings: Scoped.of(trial, readings, gate, scope) for readings, trial in trials.items()
    }
    return [scoped[readings] for _, readings in results]


def rank_in_scope(
    candidates: Sequence[Candidate], gate: Gate, prefer: str, scope: Scope
) -> Ranking:
    """Rank the candidates, on more repeats if the first one's verdict may be owed to luck."""
    scoped = each_scoped([each.against_reference for each in candidates], gate, scope)
    judged = [
        replace(candidate, against_reference=(candidate.against_reference[0], own.readings))
        for candidate, own in zip(candidates, scoped, strict=True)
    ]
    ranking = rank_candidates(judged, gate, prefer)
    first = ranking.check.candidates[0]
    leader = [(each.name, each.model_name) for each in candidates].index(
        (first.cleaning, first.model)
    )
    own = scoped[leader]
    may_pass = first.verdict != WORSE
    if may_pass and candidates[leader].further and (repeats := own.repeats_for_luck()):
        return rank_in_scope([_with_repeats(c, repeats) for c in candidates], gate, prefer, scope)
    check = replace(
        ranking.check,
        warnings=[*ranking.check.warnings, *_notes(own, first.cleaning)],
        looser_bounds=own.looser_bounds() if scope else ranking.check.looser_bounds,
        thresholds=list(scope.thresholds),
        adjusted=scope.adjusted,
    )
    return Ranking(ranking.best and candidates[leader], check)


def _with_repeats(candidate: Candidate, repeats: int) -> Candidate:
    assert candidate.further is not None
    return replace(candidate, against_reference=candidate.further.with_repeats(repeats))


def _notes(scoped: Scoped, name: str) -> list[str]:
    gaps = scoped.adjusted_gaps()
    notes = scoped.warnings(gaps)
    if thresholds := [f"{each:g}" for each in scoped.scope.thresholds]:
        notes.append(f"the verdicts hold only at the thresholds {some(thresholds, 12)}")
    if gaps:
        widest = max(gaps, key=lambda each: abs(each.raw or 0))
        units = Units(scoped.readings.evidence.outcomes.scale)
        notes.append(
            f"{'adjusted' if scoped.scope.adjusted else 'raw'} gaps are judged. Under {name}, the "
            f"widest raw gap is {units.amount(widest.raw)} ({widest.reference} and "
            f"{widest.group}), and {units.number(widest.adjusted)} among people alike in "
            f"{some(map(str, scoped.trial.data.controls))}"
        )
    return notes

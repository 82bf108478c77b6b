"""Choosing among a sweep's candidates, with allowance for their number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ..checks.describing.description import (
    describe_accuracy,
    describe_data,
    describe_error,
    describe_notes,
    describe_settings,
    describe_systems,
)
from ..checks.judging.gates import GapLimitGate, Gate
from ..checks.judging.ranking import gravest_first
from ..checks.judging.readings import Readings
from ..checks.scopes.scope import main_evidence
from ..checks.systems.judged import as_table
from ..errors import UsageError, unknown
from ..report.records.checks import Accuracies, CandidateSummary, SweepCheck
from ..report.records.conversion import FAILING
from ..report.records.findings import Finding
from ..report.records.privacy import without_small_groups
from ..report.records.reasons import Disagreement, Question
from ..report.wording import text
from ..report.wording.words import difference
from ..stats.verdicts import INCONCLUSIVE, WORSE, Limits
from .candidates import Candidate, findings_of

_PREFERENCES = ("accuracy", "fairness")
_COLUMNS = [
    *("cleaning", "model", "verdict", "safe", "chosen", "accuracy", "accuracy_change"),
    *("metric", "attribute", "worsening", "low", "high"),
]


class Gap(NamedTuple):
    """A candidate's largest gap, and a bound on it that holds for all candidates at once."""

    size: float
    high: float


@dataclass(frozen=True)
class Ranking:
    best: Candidate | None
    check: SweepCheck

    @property
    def reason(self) -> str:
        return text.headline(self.check)

    def table(self) -> pd.DataFrame:
        scale = self.check.scale
        columns = _COLUMNS if scale is None else [c.replace("accuracy", "mae") for c in _COLUMNS]
        table = as_table(self.check.candidates, columns, scale)
        if self.check.prefer == "fairness":
            gaps = [(each.largest_gap, each.largest_gap_high) for each in self.check.candidates]
            table[["gap", "gap_high"]] = np.array(gaps) * (scale or 1)
        return table


def require_preference(prefer: str, gate: Gate) -> None:
    """Refuse an unknown `prefer`, and a preference for fairness without a metric of it."""
    if prefer not in _PREFERENCES:
        raise unknown("value of prefer", prefer, _PREFERENCES)
    if prefer == "fairness" and all(metric.is_overall for metric in gate.metrics):
        raise UsageError(
            "prefer='fairness' picks the smallest gap, and none of these metrics is a gap. "
            "Add one, such as 'equal_opportunity'."
        )


def rank_candidates(candidates: Sequence[Candidate], gate: Gate, prefer: str) -> Ranking:
    """Judge every candidate against the first model's baseline, and put the best first."""
    require_preference(prefer, gate)
    readings = [each.against_reference[1] for each in candidates]
    # Only a distinct candidate that changes something has a chance to pass by luck.
    chances = max(1, len({each for each in readings if not each.evidence.is_unchanged}))
    alone = findings_of(readings, gate)
    among_many = findings_of(readings, gate, candidates[0].settings.alpha / chances)
    described = [_describe(*each) for each in zip(candidates, alone, among_many, strict=True)]
    described = [
        replace(each, settings=own)
        for each, own in zip(described, _own_settings(candidates), strict=True)
    ]
    order = sorted(range(len(candidates)), key=lambda i: _rank(described[i]))
    if prefer == "fairness":
        gaps = _largest_gaps(readings, gate)
        order.sort(key=lambda i: (not described[i].safe, gaps[i].size if described[i].safe else 0))
        described = [
            replace(each, largest_gap=gap.size, largest_gap_high=gap.high)
            for each, gap in zip(described, gaps, strict=True)
        ]
    ranked = [described[i] for i in order]
    first = ranked[0] = replace(ranked[0], chosen=ranked[0].safe)
    verdict = first.verdict
    if not first.safe and any(each.verdict == INCONCLUSIVE for each in ranked):
        verdict = INCONCLUSIVE

    leader = candidates[order[0]]
    trial, reading = leader.against_reference
    models = " / ".join(dict.fromkeys(each.model_name for each in candidates))
    check = SweepCheck(
        assertion="assert_any_safe",
        subject=f"{len({each.name for each in candidates})} cleanings",
        baseline=trial.baseline.side.name,
        data=describe_data(trial.data, reading.evidence.outcomes.scored),
        settings=describe_settings(trial) | {"model": models},
        passed=first.safe,
        verdict=verdict,
        limits=gate.arguments,
        looser_bounds=gate.looser_bounds(reading.evidence),
        metrics=[metric.name for metric in gate.metrics],
        chances=chances,
        prefer=prefer,
        scale=reading.evidence.outcomes.scale,
        limits_in=trial.data.limits_in,
        candidates=ranked,
        warnings=reading.warnings([first]),
        notes=describe_notes(trial),
        systems=describe_systems(trial),
    )
    return Ranking(leader if first.safe else None, cast(SweepCheck, without_small_groups(check)))


def _own_settings(candidates: Sequence[Candidate]) -> list[dict[str, Any]]:
    """Give each candidate the settings in which they differ, apart from the model."""
    settings = [describe_settings(each.against_reference[0]) for each in candidates]
    varied = [
        name
        for name, first in settings[0].items()
        if name != "model" and any(each.get(name) != first for each in settings)
    ]
    return [{name: each.get(name) for name in varied} for each in settings]


def _largest_gaps(readings: Sequence[Readings], gate: Gate) -> list[Gap]:
    """Measure each reading's largest gap. The smallest of many is lucky, so bounds are wider."""
    distinct = dict.fromkeys(readings)
    no_limit = Limits(np.inf, np.inf)
    gates = [GapLimitGate([each], no_limit, np.inf) for each in gate.metrics if not each.is_overall]
    gaps = {}
    for reading in distinct:
        alpha = reading.evidence.alpha / len(distinct)
        findings = [
            found
            for evidence in main_evidence(reading)
            for each in gates
            for found in each.judge(evidence, alpha)
        ]
        figures = np.array([(each.worsening, each.high) for each in findings], dtype=float)
        gaps[reading] = Gap(*np.nan_to_num(figures, nan=np.inf).max(axis=0))
    return [gaps[each] for each in readings]


def _describe(
    candidate: Candidate, alone: list[Finding], among_many: list[Finding]
) -> CandidateSummary:
    """The wider interval may only make passing harder: what is worse on its own stays worse."""
    strict = {(each.subject, each.threshold): each for each in among_many}
    findings = [_stricter(own, strict.pop((own.subject, own.threshold), own)) for own in alone]
    findings += strict.values()  # some findings show only where they fail
    verdict = gravest_first(findings, lambda each: each.high)[0].verdict
    gravest = gravest_first(findings, lambda f: f.worsening if verdict == WORSE else _excess(f))[0]
    evidence = candidate.against_reference[1].evidence
    accuracy = describe_accuracy(evidence)
    error = describe_error(evidence) or Accuracies(baseline=None, cleaned=None)
    return CandidateSummary(
        **vars(gravest),
        cleaning=candidate.name,
        model=candidate.model_name,
        safe=verdict not in FAILING,
        accuracy=accuracy.cleaned,
        accuracy_change=difference(accuracy.cleaned, accuracy.baseline),
        mae=error.cleaned,
        mae_change=difference(error.cleaned, error.baseline),
    )


def _excess(finding: Finding) -> float | None:
    """Measure how far a finding's high end is above its own bound."""
    return difference(finding.high, finding.rule_out)


def _stricter(own: Finding, strict: Finding) -> Finding:
    if own.verdict == WORSE:
        return own
    leading = strict if strict.verdict in FAILING else own
    return replace(leading, low=own.low, high=strict.high)


def _rank(candidate: CandidateSummary) -> tuple[int, float]:
    if candidate.safe:
        return 0, (candidate.mae or 0) - (candidate.accuracy or 0)
    is_answerable = all(isinstance(each, Question | Disagreement) for each in candidate.reasons)
    if not is_answerable or candidate.high is None or np.isnan(candidate.high):
        return 3, 0
    return 1 + (candidate.verdict == WORSE), _excess(candidate) or 0

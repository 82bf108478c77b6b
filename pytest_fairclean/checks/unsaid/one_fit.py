"""Whether the one fit that ships will do as the average of many does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from ...arrays import Array, digest
from ...evaluation.splitting.repeats import Unsteady
from ...report.records.findings import Finding
from ...report.records.reasons import Question
from ...report.wording.units import Units
from ...stats.estimates import Estimates, Measure, Outcomes
from ...stats.one_fit import degrees_of_freedom, spreads
from ...stats.verdicts import BETTER, INCONCLUSIVE, NOT_WORSE, WORSE, critical_value
from ..judging.evidence import Evidence
from ..judging.gates import Gate
from ..judging.readings import Readings, asking

_BEYOND_DOUBT = 0.005
"""The level at which luck is taken for real."""
_SUSPICIOUS = 0.15
"""The level at which luck is worth more fits to measure."""
_UNSEEN = 4 / 3
"""Forty splits understate the variance between fits by more than this about one time in seven."""
_LEAST_RATIO = 2
"""Enough splits show the slight luck of a steady model too, which the intervals already cover."""
_LEAST_SHARE = 0.5
"""Luck that reaches less of the way to the bound is not why a finding comes near it."""
_ADVICE = (
    "fits of this model differ, and you ship one. Fit both models yourself, and "
    "compare them with refit=False on rows that they have not seen. Or use a steadier model."
)

Subject = tuple[str | None, ...]


class Luck(NamedTuple):
    """How far single fits move a finding, beyond what their test rows explain."""

    reach: float
    """To either side, at the level of the intervals."""
    most: float
    """The same with an allowance, as the splits measure it only roughly."""
    p_value: float
    """Corrected for the number of findings."""
    ratio: float
    """The variance between fits, over that which their test rows explain."""

    @property
    def is_plain(self) -> bool:
        return self.p_value < _BEYOND_DOUBT and self.ratio >= _LEAST_RATIO

    @property
    def is_suspected(self) -> bool:
        return self.p_value < _SUSPICIOUS and self.ratio >= _LEAST_RATIO


@dataclass(frozen=True, eq=False)
class FittedReadings(Readings):
    """Readings of trained models, which pass only if a single fit would."""

    is_refit: bool = False
    """Whether the repeats share their splits, and differ only in their seeds."""
    unsteady: Unsteady = field(default_factory=Unsteady)

    def luck(self, gate: Gate) -> list[dict[Subject, Luck]]:
        """Measure the luck in each of a gate's findings, under each reading that has fits."""
        others = (each.readings for each in self.alternatives)
        fitted = (each for each in others if isinstance(each, FittedReadings))
        return [self._own_luck(gate), *(luck for each in fitted for luck in each.luck(gate))]

    @cached_property
    def _luck(self) -> dict[tuple[object, ...], dict[Subject, Luck]]:
        return {}

    def _own_luck(self, gate: Gate) -> dict[Subject, Luck]:
        key = type(gate), gate.limits, *gate.metrics
        if key not in self._luck:
            self._luck[key] = _luck_in(self.evidence, gate, self.is_refit)
        return self._luck[key]

    def _judged(self, gate: Gate, alpha: float | None) -> list[Finding]:
        """Luck is the model's, so once it shows anywhere, it counts in every finding."""
        findings = super()._judged(gate, alpha)
        luck = self._own_luck(gate)
        is_unsteady = any(self.unsteady) if gate.of_change else self.unsteady.cleaned
        if not (is_unsteady or any(each.is_plain for each in luck.values())):
            return findings
        return [self._for_one_fit(each, luck.get(each.subject), gate) for each in findings]

    def _for_one_fit(self, finding: Finding, luck: Luck | None, gate: Gate) -> Finding:
        if not (luck and luck.most) or finding.high is None or finding.rule_out is None:
            return finding
        wider = _widened(finding, luck.most, gate)
        if finding.verdict == INCONCLUSIVE:
            is_the_cause = luck.most >= _LEAST_SHARE * gate.room_of(finding)
        else:
            loses_its_pass = gate.passes(finding) and not gate.passes(wider)
            is_the_cause = loses_its_pass or wider.verdict == INCONCLUSIVE
        amount = Units(self.evidence.outcomes.scale).amount(luck.most)
        why = f"the luck of a single fit may move this by {amount} either way"
        return asking(wider, [Question(why=why, advice=_ADVICE)] if is_the_cause else [])


def _widened(finding: Finding, reach: float, gate: Gate) -> Finding:
    """Make an interval about one fit. It may weaken a verdict, but never turns harm into a pass."""
    figures = finding.worsening, finding.low, finding.high, finding.rule_out
    estimate, low, high, bound = np.array(figures, dtype=float)
    below = np.hypot(estimate - low, reach)
    p_value = finding.p_value and 2 * ndtr(ndtri(finding.p_value / 2) * (estimate - low) / below)
    low = estimate - below
    high = estimate + np.hypot(high - estimate, reach)
    verdict = finding.verdict
    if verdict == WORSE:
        verdict = WORSE if low > gate.limits.tolerance else INCONCLUSIVE
    elif high >= bound:
        verdict = INCONCLUSIVE
    elif verdict == BETTER and high >= 0:
        verdict = NOT_WORSE
    return replace(
        finding,
        low=low if gate.of_change else max(low, 0),
        high=high,
        p_value=p_value,
        verdict=verdict,
        rows_needed=None,  # more rows do not end luck
        supported_limit=finding.supported_limit and gate.limits.tolerance + high - low,
    )


def may_be_lucky(readings: Readings, gate: Gate, share: float = 1) -> bool:
    """Tell whether single fits seem to differ by enough to matter, or by a share of that."""
    if not isinstance(readings, FittedReadings):
        return False
    suspected = [
        (subject, luck.reach)
        for by_subject in readings.luck(gate)
        for subject, luck in by_subject.items()
        if luck.is_suspected
    ]
    if not suspected:
        return False
    findings = [each for pending in gate.pending(readings.evidence) for each in pending.findings]
    least = {each.subject: share * _LEAST_SHARE * gate.room_of(each) for each in findings}
    return any(reach > least.get(subject, np.inf) for subject, reach in suspected)


def _luck_in(evidence: Evidence, gate: Gate, is_refit: bool) -> dict[Subject, Luck]:
    degrees = degrees_of_freedom(evidence.outcomes, is_refit)
    if not degrees or (gate.of_change and evidence.is_unchanged):
        return {}
    known: dict[tuple[object, ...], list[Estimates]] = {}

    def variances(part: int) -> Iterator[tuple[Subject, float]]:
        """Read one of the two spreads off the gate's own intervals, whatever they are about."""

        def estimator(
            outcomes: Outcomes, rates: Sequence[Measure], codes: Array, n: int
        ) -> Estimates:
            if (key := (*rates, n, digest(codes, outcomes.row))) not in known:
                known[key] = spreads(outcomes, rates, codes, n, is_refit)
            return known[key][part]

        for pending in gate.pending(replace(evidence, estimator=estimator)):
            lows, highs = pending.signed(np.array([[0.0], [1.0]]))
            squares = np.nan_to_num(highs[1] - lows[0]) ** 2
            yield from zip((each.subject for each in pending.findings), squares, strict=True)

    z = critical_value(evidence.alpha)
    of_rows = dict(variances(1))
    found = {}
    for subject, between in variances(0):
        ratio = between / max(of_rows[subject], 1e-18)
        reach, most = (
            z * max(each * between - of_rows[subject], 0) ** 0.5 for each in (1, _UNSEEN)
        )
        p_value = min(len(of_rows) * chdtrc(degrees, degrees * ratio), 1)
        found[subject] = Luck(reach, most, p_value, ratio)
    return found

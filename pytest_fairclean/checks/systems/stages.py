"""Running a comparison's splits until its intervals are narrow enough for a gate.

Each gate walks the stages from the start, so it stops at the same one whatever was run before.
It looks only at the widths of intervals. Were it to look at verdicts, each stage would be another
chance to pass.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...data.parsed import ParsedData
from ...evaluation.evaluate import Evaluation, Pair
from ...evaluation.execution.luck import ENOUGH_REPEATS, need_more_repeats
from ...evaluation.execution.resuming import Occasion
from ...evaluation.splitting.folds import may_stop_within_repeat, second_repeat_helps
from ...evaluation.splitting.repeats import LARGE_ROWS, Repeats, has_fixed_splits, next_step
from ...evaluation.trial import Trial
from ...report.records.checks import Finding
from ...stats.verdicts import critical_value
from ..judging.evidence import Evidence
from ..judging.gates import Gate, GroupLossGate
from ..judging.readings import Readings
from ..unsaid.gathering import evidence_of
from ..unsaid.one_fit import FittedReadings
from ..unsaid.training import other_pairs, other_trainings
from ..unsaid.trials import readings_of

_FEWEST_FOLDS = 2
_NARROW_FOR_FOLDS = 0.4
"""The share of the room up to its bound that an interval may reach, to leave rows untested.
A change of nothing then fails about once in 700 findings."""
_NARROW_FOR_REPEATS = 0.5
_SUSPICIOUS = 0.15
"""The level at which luck is worth more repeats to measure."""


class Stage(NamedTuple):
    trial: Trial
    readings: Readings


class Stages:
    """One pair of systems on its first splits, for any number of those."""

    def __init__(self, data: ParsedData, pair: Pair, spare_equal: bool) -> None:
        """Run what every gate needs. With `spare_equal`, that is no fit for two equal systems."""
        self._evaluation = Evaluation(data, [pair])
        self._study = study = self._evaluation.study
        self._folds = study.folds
        self._is_open_ended = (
            study.is_trained
            and len(study.rows) >= LARGE_ROWS
            and not (study.settings.repeats or has_fixed_splits(data))
        )
        self._stages: dict[int, Stage] = {}
        self._other_trainings: dict[str, Evaluation] = {}
        self._occasion: Occasion | None = None
        self._opening = self._evaluation.first_count
        # A few wild amounts can outweigh all others, so the rows that are tested bound nothing.
        if self._is_open_ended and data.task.has_outcomes:
            self._opening = _FEWEST_FOLDS
        unfitted = self._evaluation.unfitted(self._opening) if spare_equal else None
        if unfitted is None or other_pairs(unfitted):
            self.first = self._at(self._least)
        else:
            self.first = Stage(unfitted, Readings(evidence_of(unfitted)))
        if self._is_open_ended or not self.first.trial.is_fitted:
            self._occasion = Occasion(study)

    @property
    def is_finished(self) -> bool:
        """Whether every gate is judged on the first stage."""
        return self._occasion is None

    def for_gate(self, gate: Gate, *, whole: bool = False) -> Stage:
        """Give the first stage that is enough for a gate and, if `whole`, ends with a repeat."""
        gate.require_meaning(self.first.readings.evidence)
        count = max(self._least, self._folds if whole else 0)
        while self._is_open_ended and (more := self._wanted(count, gate)) > count:
            count = more
        return self._at(count)

    @cached_property
    def _least(self) -> int:
        """The splits that are run whatever the gate."""
        with self._resumed():
            if not self._is_open_ended:
                return self._evaluation.needed_count()
            (trial,) = self._study.trials(self._opening)
            if need_more_repeats([trial]):
                return self._folds * ENOUGH_REPEATS
            return self._opening if may_stop_within_repeat(trial) else self._folds

    def _at(self, count: int) -> Stage:
        if count not in self._stages:
            with self._resumed():
                (trial,) = self._evaluation.trials(count)
                further = other_trainings(trial, readings_of, self._other_trainings)
                self._stages[count] = Stage(trial, readings_of(trial, further))
        return self._stages[count]

    def _resumed(self) -> AbstractContextManager[None]:
        return self._occasion.resumed() if self._occasion else nullcontext()

    def _wanted(self, count: int, gate: Gate) -> int:
        """Return the splits to have run before asking again, or `count` if they are enough."""
        if count < self._folds:
            return self._folds_wanted(count, gate)
        trial, readings = self._at(count)
        done = trial.splits.repeats
        if done < ENOUGH_REPEATS and _may_be_lucky(readings, gate):
            return self._folds * next_step(done)
        if not any(_widths(readings, gate, with_opinions=False)):  # nothing has changed
            return count
        is_narrow = _is_narrow(readings, gate)
        return self._folds * Repeats.of(trial).wanted(is_narrow, lambda: self._second_helps)

    def _folds_wanted(self, count: int, gate: Gate) -> int:
        trial, readings = self._at(count)
        if not all(map(may_stop_within_repeat, trial.variants)):
            return self._folds
        needed = count * (max(_widths(readings, gate, with_opinions=True)) / _NARROW_FOR_FOLDS) ** 2
        if not _is_narrow(readings, gate, (self._folds / count) ** 0.5):
            with self._resumed():  # the split for `_second_helps` is best run with the others
                self._study.trials(self._folds + 1)
        if needed > count:
            return math.ceil(min(needed, self._folds))
        # Few fits may agree by chance, so the fewer they are, the closer they must lie.
        return count + _may_be_lucky(readings, gate, (count - 1) / (self._folds - 1))

    @cached_property
    def _second_helps(self) -> bool:
        """Run one split of a second repeat, to see how much of the noise the rest would remove."""
        with self._resumed():
            return second_repeat_helps(*self._study.trials(self._folds + 1))


def rules_out_harm(gate: Gate) -> bool:
    """Tell whether a gate only asks that a change does no harm.

    Others ask for a gain, or for a limit that a gap may lie just under. No width is enough there.
    """
    return type(gate) in (Gate, GroupLossGate)


def _is_narrow(readings: Readings, gate: Gate, shrinking: float = 1) -> bool:
    """Tell whether intervals need no more repeats, which bring no people to those who lack them."""
    widths = _widths(readings, gate, with_opinions=False)
    return all(each <= shrinking * _NARROW_FOR_REPEATS or each == math.inf for each in widths)


def _widths(readings: Readings, gate: Gate, with_opinions: bool) -> Iterator[float]:
    """Yield how far each interval reaches above its estimate, as a share of the room it has."""
    yield from _widths_in(readings.evidence, gate)
    for opinion in readings.opinions if with_opinions else ():
        yield from _widths_in(opinion.evidence, gate, opinion.concerns)
    for alternative in readings.alternatives:
        yield from _widths(alternative.readings, gate, with_opinions)


def _widths_in(
    evidence: Evidence, gate: Gate, concerns: Callable[[Finding], bool] = lambda _: True
) -> Iterator[float]:
    if evidence.doubts:
        yield math.inf
    if evidence.is_unchanged:
        return
    for pending in gate.pending(evidence):
        z = np.array([[0], [critical_value(evidence.alpha)]])
        (shift, _), (_, far_shift) = pending.signed(z)
        (estimate, _), (_, high) = pending.interval(z)
        # Near a gap of zero, it is not even known which way is worse.
        reaches = np.maximum(far_shift - shift, high - estimate.clip(min=0))
        for finding, reach in zip(pending.findings, reaches, strict=True):
            if concerns(finding):
                is_known = np.isfinite(reach) and not finding.reasons
                yield reach / _room(finding, gate) if is_known else math.inf


def _may_be_lucky(readings: Readings, gate: Gate, share: float = 1) -> bool:
    """Tell whether single fits seem to differ by enough to matter."""
    assert isinstance(readings, FittedReadings)
    findings = [each for pending in gate.pending(readings.evidence) for each in pending.findings]
    return any(
        luck.p_value < _SUSPICIOUS
        and luck.reach > share * _NARROW_FOR_REPEATS * _room(finding, gate)
        for by_subject in readings.luck(gate)
        for finding in findings
        if (luck := by_subject.get(finding.subject))
    )


def _room(finding: Finding, gate: Gate) -> float:
    """Measure how far the bound lies above the worsening that is acceptable."""
    return max((finding.rule_out or gate.limits.rule_out) - gate.limits.tolerance, 1e-9)

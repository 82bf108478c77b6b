"""Running a comparison's splits until its intervals are narrow enough for a gate.

Each gate walks the stages from the start, so it stops at the same one whatever was run before.
It looks only at the widths of intervals. Were it to look at verdicts, each stage would be another
chance to pass.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from ...data.parsed import ParsedData
from ...evaluation.execution.luck import ENOUGH_REPEATS, need_more_repeats
from ...evaluation.splitting.folds import may_stop_within_repeat, second_repeat_helps
from ...evaluation.splitting.repeats import LARGE_ROWS, Repeats, has_fixed_splits
from ...evaluation.study import Pair
from ...evaluation.systems.dropped import decide
from ...evaluation.systems.side import has_one_model
from ...report.records.findings import Finding
from ...stats.verdicts import critical_value
from ..judging.evidence import Evidence
from ..judging.gates import Gate
from ..judging.readings import Readings
from ..unsaid.gathering import are_alike, evidence_of
from ..unsaid.one_fit import may_be_lucky
from ..unsaid.training import other_pairs
from .stages import Stage, Stages, is_unchanged, repeats_for_luck

_FEWEST_FOLDS = 2
_NARROW_FOR_FOLDS = 0.4
"""The share of the room up to its bound that an interval may reach, to leave rows untested.
A change of nothing then fails about once in 700 findings."""
_NARROW_FOR_REPEATS = 0.5


class ComparisonStages(Stages):
    """One pair of systems, which may stop before the usual repeats."""

    def __init__(self, data: ParsedData, pair: Pair, spare_equal: bool) -> None:
        """Run what every gate needs. With `spare_equal`, that is less for two equal systems."""
        super().__init__(data, [pair])
        study = self._study
        self._is_open_ended = (
            study.is_trained
            and len(study.rows) >= LARGE_ROWS
            and not (study.settings.repeats or has_fixed_splits(data))
        )
        self._opening = self._evaluation.first_count
        # A few wild amounts can outweigh all others, so the rows that are tested bound nothing.
        if self._is_open_ended and data.task.has_outcomes:
            self._opening = _FEWEST_FOLDS
        shortcut = self._unfitted if has_one_model(*study.sides) else self._alike
        self.unchanged = shortcut() if spare_equal else None
        """A stage that shows early that the two systems do the same, if they do."""
        self.first = self.unchanged or self._at(self._least)

    def whole(self, gate: Callable[[], Gate]) -> Stage:
        """Give the first stage that ends with a repeat and, if that matters, suits a gate."""
        return self.for_gate(gate(), self._folds) if self._is_open_ended else self._at(self._least)

    def for_gate(self, gate: Gate, at_least: int = 0) -> Stage:
        """Give the first stage that is enough for a gate."""
        gate.require_meaning(self.first.readings.evidence)
        count = max(self._least, at_least)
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

    def _unfitted(self) -> Stage | None:
        """Spare every fit, if one model gets equal data."""
        trial = self._evaluation.unfitted(self._opening)
        if trial is None or other_pairs(trial):
            return None
        return Stage(trial, Readings(evidence_of(trial)))

    def _alike(self) -> Stage | None:
        """Stop after one repeat, if two models give everyone the same under every reading."""
        study = self._study
        if self._opening <= self._folds or study.settings.repeats:
            return None
        if has_fixed_splits(study.data) or not study.is_trained:
            return None
        (trial,) = study.trials(self._folds)
        if not are_alike(*decide(trial).sides):
            return None
        stage = self._at(self._folds)
        return stage if is_unchanged(stage.readings) else None

    def _at(self, count: int) -> Stage:
        return self._all_at(count)[0]

    def _wanted(self, count: int, gate: Gate) -> int:
        """Return the splits to have run before asking again, or `count` if they are enough."""
        if count < self._folds:
            return self._folds_wanted(count, gate)
        trial, readings = self._at(count)
        if repeats := repeats_for_luck(trial, readings, gate):
            return self._folds * repeats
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
        return count + may_be_lucky(readings, gate, (count - 1) / (self._folds - 1))

    @cached_property
    def _second_helps(self) -> bool:
        """Run one split of a second repeat, to see how much of the noise the rest would remove."""
        with self._resumed():
            return second_repeat_helps(*self._study.trials(self._folds + 1))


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
                yield reach / gate.room_of(finding) if is_known else math.inf

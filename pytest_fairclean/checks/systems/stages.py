"""Running and reading more of a call's splits, whenever an assertion needs them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from typing import NamedTuple

from ...data.parsed import ParsedData
from ...evaluation.evaluate import Evaluation
from ...evaluation.execution.luck import ENOUGH_REPEATS
from ...evaluation.execution.resuming import Occasion
from ...evaluation.splitting.repeats import next_step
from ...evaluation.study import Pair
from ...evaluation.trial import Trial
from ..judging.gates import Gate
from ..judging.readings import Readings
from ..unsaid.one_fit import may_be_lucky
from ..unsaid.training import other_trainings
from ..unsaid.trials import readings_of


class Stage(NamedTuple):
    trial: Trial
    readings: Readings


class Further(NamedTuple):
    """How a result goes on fitting, with its systems as they were in its call."""

    with_repeats: Callable[[int], Stage]
    resumed: Callable[[], AbstractContextManager[None]]


class Stages:
    """Pairs of systems on their first splits, for any number of those."""

    def __init__(self, data: ParsedData, pairs: Sequence[Pair]) -> None:
        self._evaluation = Evaluation(data, pairs)
        self._study = self._evaluation.study
        self._folds = self._study.folds
        self._stages: dict[int, list[Stage]] = {}
        self._other_trainings: dict[Pair, dict[str, Evaluation]] = defaultdict(dict)
        self._occasion: Occasion | None = None

    @cached_property
    def usual(self) -> list[Stage]:
        """Each pair on as many whole repeats as any of them needs, whatever the gate."""
        return self._all_at(self._evaluation.needed_count())

    def further(self, pair: Pair) -> Further:
        return Further(partial(self._with_repeats, pair), self._resumed)

    def leave(self) -> None:
        """Note the call's occasion before it returns, as later splits are held to that."""
        if self._study.is_trained:
            self._occasion = Occasion(self._study)

    def _with_repeats(self, pair: Pair, repeats: int) -> Stage:
        return self._all_at(self._folds * repeats)[self._study.pairs.index(pair)]

    def _all_at(self, count: int) -> list[Stage]:
        if count not in self._stages:
            with self._resumed():
                self._stages[count] = list(self._read(self._evaluation.trials(count)))
        return self._stages[count]

    def _read(self, trials: Sequence[Trial]) -> Iterator[Stage]:
        """Let the trials whose models got the very same data share their readings."""
        shared: dict[tuple[object, ...], Readings] = {}
        for pair, trial in zip(self._study.pairs, trials, strict=True):
            side = trial.cleaned.side
            said = side.spec.unsaid, side.settings.dropped, side.settings.higher_is_better
            given = *trial.with_columns.values(), *trial.cleaned.keys
            key = trial.baseline, id(side.model), side.cut_off, said, given
            if key not in shared:
                others = other_trainings(trial, readings_of, self._other_trainings[pair])
                shared[key] = readings_of(trial, others)
            yield Stage(trial, shared[key])

    def _resumed(self) -> AbstractContextManager[None]:
        return self._occasion.resumed() if self._occasion else nullcontext()


def is_unchanged(readings: Readings) -> bool:
    """Tell whether the two sides do the same under every reading."""
    evidence = [readings.evidence, *(each.evidence for each in readings.opinions)]
    return all(each.is_unchanged for each in evidence) and all(
        is_unchanged(each.readings) for each in readings.alternatives
    )


def repeats_for_luck(trial: Trial, readings: Readings, gate: Gate) -> int | None:
    """Give the repeats to go on to, if those so far only hint at luck that matters to a gate."""
    done = trial.splits.repeats
    if trial.settings.repeats or done >= ENOUGH_REPEATS or not may_be_lucky(readings, gate):
        return None
    return next_step(done)

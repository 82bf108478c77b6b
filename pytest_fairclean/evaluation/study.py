"""Pairs of systems on shared splits. Each split is run once, when it is first asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np

from ..data.parsed import ParsedData
from ..errors import UsageError, hint_on_error
from ..models.factory import second_opinion_model
from .experiment import BASELINE_HINT, Experiment, SplitResults
from .splitting.splits import Splits, make_splits, sampled_rows, untrained_split
from .splitting.unlabelled import also_testing, unlabelled_rows
from .systems.features import Names
from .systems.setup import SideBuilder, cache_of, require_labels, require_named_columns
from .systems.side import Side, is_one_system
from .systems.specs import SystemSpec
from .trial import Run, Trial, union

Pair = tuple[SystemSpec, SystemSpec]
"""A baseline and the system that is judged against it. All baselines have one cleaning."""


class Study:
    """Runs each pair under one reading of its columns, with boosted trees too if no model is named.

    A system reads the open columns that `opened` gives it. Where it gets the same data as in one
    of the `earlier` trials, it is not fitted again.
    """

    def __init__(
        self,
        data: ParsedData,
        pairs: Sequence[Pair],
        *,
        opened: Mapping[SystemSpec, Names] | None = None,
        earlier: Sequence[Trial] = (),
        with_trees: bool = True,
    ) -> None:
        specs = union(pairs)
        self.pairs = pairs
        self.settings = settings = specs[0].settings
        stored = [spec.predictions.column for spec in specs if spec.predictions is not None]
        columns = [name for name in stored if name in data.features.columns]
        if columns and data.named_features is None:
            data = data.with_open(columns)
        self.data = data
        n_rows = min(len(data.rows), settings.max_rows or len(data))
        builder = SideBuilder(data, specs, n_rows, opened)
        self.is_trained = builder.needs_training
        if self.is_trained:
            require_labels(data)
            self.rows = sampled_rows(data, data.rows, settings)
            splits = make_splits(data, self.rows, replace(settings, repeats=1))
        else:
            self.rows = sampled_rows(data, data.counted_rows, settings)
            splits = Splits([untrained_split(data, self.rows, settings.seed)])
        self.folds = len(splits)
        sides = {spec: _knowing(builder.side(spec), earlier) for spec in specs}
        # Scores against scores have AUCs and `thresholds=`, so only a gate knows its needs.
        if not all(side.lacks_cut_off for side in sides.values()):
            _require_cut_offs(list(sides.values()))
        if opened is None:
            require_named_columns(data, list(sides.values()), splits[0])

        self._unlabelled = self.rows[:0]
        if self.is_trained:
            plans = [side.plan for side in sides.values()]
            share = len(self.rows) / len(data.rows)
            self._unlabelled = unlabelled_rows(data, plans, share, settings.seed)
        self._splits = also_testing(splits, data, self._unlabelled)

        self._cache = cache_of(settings)
        for spec, side in sides.items():
            if side.model is not None and side.model.is_frozen:
                tested = untrained_split(data, self._splits.tested_rows, settings.seed)
                is_uncleaned = len(specs) > 1 and spec is specs[0] and spec.cleaning is None
                with hint_on_error(BASELINE_HINT if is_uncleaned else None, first=True):
                    sides[spec] = side.frozen_on(tested, self._cache)
        self._sides = sides
        self._second = _second_opinions(pairs if with_trees else [], sides)
        self._seconds_each = 0.0
        self._known_as: dict[int, str] = {}
        self._results: dict[int, SplitResults] = {}

    @property
    def sides(self) -> list[Side]:
        return list(self._sides.values())

    def trials(
        self, count: int, earlier: Sequence[Trial] = (), *, spare_equal: bool = False
    ) -> list[Trial]:
        """Give each pair its trial on the first `count` splits.

        With `spare_equal`, one system that gets the same data on both sides is not fitted.
        """
        splits = self._first(count)
        with_second_model = [trial.second_model for trial in earlier if trial.second_model]
        sides = {spec: _knowing(side, earlier) for spec, side in self._sides.items()}
        second = {spec: _knowing(side, with_second_model) for spec, side in self._second.items()}
        experiment = Experiment([*sides.values(), *second.values()], self._cache, self._known_as)
        if spare_equal and len(sides) == 2 and is_one_system(*sides.values()):
            self._run(replace(experiment, spares_equal=True), splits)
            is_fitted = any(self._results[i].is_fitted for i in range(len(splits)))
        else:
            is_fitted = True
        if is_fitted:
            self._results = {i: each for i, each in self._results.items() if each.is_fitted}
            self._run(experiment, splits)
        runs = experiment.gather(splits, [self._results[i] for i in range(len(splits))])
        return _trials(self.data, self.pairs, runs, sides, second, is_fitted)

    def has_changed(self) -> bool:
        """Run the first split once more, and tell whether a side no longer does as it did."""
        first = self._results[0]
        experiment = Experiment(self.sides, self._cache, spares_equal=not first.is_fitted)

        def again() -> SplitResults:
            return experiment.run_job(experiment.on_split, self._splits[:1])[0]

        now = again()
        # Code that never repeats itself cannot be held to what it did.
        return not _agree(now, first) and _agree(now, again())

    def _first(self, count: int) -> Splits:
        if self.is_trained and count > len(self._splits):
            settings = replace(self.settings, repeats=-(-count // self.folds))
            splits = make_splits(self.data, self.rows, settings)
            self._splits = also_testing(splits, self.data, self._unlabelled)
        return self._splits.first(count)

    def _run(self, experiment: Experiment, splits: Splits) -> None:
        if 0 not in self._results:
            self._results |= enumerate(experiment.begin(splits[0]))
        if rest := [i for i in range(len(splits)) if i not in self._results]:
            started = perf_counter()
            items = [splits[i] for i in rest]
            results = experiment.run_job(experiment.on_split, items, self._seconds_each)
            self._seconds_each = (perf_counter() - started) / len(rest)
            self._results |= zip(rest, results, strict=True)


def _agree(now: SplitResults, earlier: SplitResults) -> bool:
    return all(
        own.key == (then := earlier.by_side[position]).key
        and np.array_equal(own.output.decisions, then.output.decisions)
        and np.allclose(own.output.scores, then.output.scores, equal_nan=True)
        for position, own in now.by_side.items()
    )


def _knowing(side: Side, earlier: Sequence[Trial]) -> Side:
    runs = [run for trial in earlier for run in trial.runs if run.side.spec is side.spec]
    return replace(side, known={key: each for run in runs for key, each in run.by_data.items()})


def _trials(
    data: ParsedData,
    pairs: Sequence[Pair],
    runs: dict[Side, Run],
    sides: dict[SystemSpec, Side],
    second: dict[SystemSpec, Side],
    is_fitted: bool,
) -> list[Trial]:
    for side, run in runs.items():
        if side.model is not None and is_fitted:
            side.cut_off.require_in_range(run.output.scores[run.output.scored], side.name)

    trials = []
    for before, after in pairs:
        opinion = None
        if before in second and after in second:
            opinion = Trial(data, runs[second[before]], runs[second[after]], is_fitted=is_fitted)
        pair = runs[sides[before]], runs[sides[after]]
        trials.append(Trial(data, *pair, opinion, is_fitted=is_fitted))
    return trials


def _second_opinions(
    pairs: Sequence[Pair], sides: dict[SystemSpec, Side]
) -> dict[SystemSpec, Side]:
    """Give boosted trees to the sides whose model is unsaid, and pair them with the others'."""

    def is_unsaid(spec: SystemSpec) -> bool:
        return sides[spec].is_trained and spec.settings.model is None

    specs = union(pair for pair in pairs if any(map(is_unsaid, pair)))
    if not specs:
        return {}
    trees = second_opinion_model()
    return {
        spec: replace(
            sides[spec],
            model=trees if is_unsaid(spec) else sides[spec].model,
            first_repeat_only=True,
        )
        for spec in specs
    }


def _require_cut_offs(sides: Sequence[Side]) -> None:
    for side in sides:
        if side.lacks_cut_off:
            raise no_cut_off(side.name)


def no_cut_off(name: str) -> UsageError:
    return UsageError(
        f"{name} holds scores, not decisions. Say which are favorable, as in production: pass "
        "threshold= or selection_rate= to each Predictions, or once in the settings. To check "
        "several cut-offs, pass thresholds= to the assertion."
    )

"""Running pairs of systems on shared splits, under every reading that needs fits of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..cleaning.plan import Plan
from ..data.parsed import ParsedData
from ..errors import UsageError
from ..models.factory import model_or_default, second_opinion_model
from ..scratch.mirror import mirrored_again
from .execution.luck import ENOUGH_REPEATS, need_more_repeats
from .experiment import Experiment
from .open_columns import with_open_columns
from .splitting.repeats import Repeats, first_repeats, has_fixed_splits
from .splitting.splits import Splits, make_splits, sampled_rows, untrained_split
from .splitting.unlabelled import also_testing, unlabelled_rows
from .systems.features import Names
from .systems.setup import SideBuilder, cache_of, require_labels, require_named_columns
from .systems.side import Side
from .systems.specs import System, SystemSpec
from .trial import Run, Trial, union

Pair = tuple[SystemSpec, SystemSpec]
"""A baseline and the system that is judged against it. All baselines have one cleaning."""


def evaluate(data: ParsedData, pairs: Sequence[Pair], repeats: int | None = None) -> list[Trial]:
    """Run each pair, and run it again with any columns that its models may or may not read."""
    trials = run_pairs(data, pairs, repeats)
    if repeats is None and need_more_repeats(trials):
        trials = run_pairs(data, pairs, ENOUGH_REPEATS)
    return with_open_columns(trials, _run_with_columns)


def _run_with_columns(
    trials: Sequence[Trial], opened: Mapping[SystemSpec, Names], briefly: bool
) -> list[Trial]:
    pairs = [(trial.baseline.side.spec, trial.cleaned.side.spec) for trial in trials]
    return run_pairs(
        trials[0].data,
        pairs,
        1 if briefly else trials[0].splits.repeats,
        opened=opened,
        earlier=[each for trial in trials for each in trial.variants],
        with_trees=not briefly,
    )


def run_pairs(
    data: ParsedData,
    pairs: Sequence[Pair],
    repeats: int | None = None,
    *,
    opened: Mapping[SystemSpec, Names] | None = None,
    earlier: Sequence[Trial] = (),
    with_trees: bool = True,
) -> list[Trial]:
    """Run each pair on the same splits, with boosted trees too where its model is unsaid.

    Unless `repeats` or the settings give their number, repeats are added while any pair needs more.
    A system reads the open columns that `opened` gives it. Where it gets the same data as in one
    of the `earlier` trials, it is not fitted again.
    """
    specs = union(pairs)
    settings = specs[0].settings
    stored = [spec.predictions.column for spec in specs if spec.predictions is not None]
    if columns := [name for name in stored if name in data.features.columns]:
        data = data.without_features(columns)
    n_rows = min(len(data.rows), settings.max_rows or len(data))
    builder = SideBuilder(data, specs, n_rows, opened)
    repeats = repeats or settings.repeats
    if builder.needs_training:
        require_labels(data)
        rows = sampled_rows(data, data.rows, settings)
        first = repeats or first_repeats(len(rows), has_fixed_splits(data))
        splits = make_splits(data, rows, replace(settings, repeats=first))
    else:
        rows = sampled_rows(data, data.counted_rows, settings)
        splits = Splits([untrained_split(data, rows, settings.seed)])
    sides = {spec: _knowing(builder.side(spec), earlier) for spec in specs}
    # Scores against scores have AUCs and `thresholds=`, so only an assertion knows what is needed.
    if not all(side.lacks_cut_off for side in sides.values()):
        _require_cut_offs(list(sides.values()))
    if not earlier:
        require_named_columns(data, list(sides.values()), splits[0])

    unlabelled = rows[:0]
    if builder.needs_training:
        plans = [side.plan for side in sides.values()]
        unlabelled = unlabelled_rows(data, plans, len(rows) / len(data.rows), settings.seed)
    splits = also_testing(splits, data, unlabelled)

    cache = cache_of(settings)
    for spec, side in sides.items():
        if side.model is not None and side.model.is_frozen:
            tested = untrained_split(data, splits.tested_rows, settings.seed)
            sides[spec] = side.frozen_on(tested, cache)
    second = _second_opinions(pairs if with_trees else [], sides)
    with_second_model = [trial.second_model for trial in earlier if trial.second_model]
    second = {spec: _knowing(side, with_second_model) for spec, side in second.items()}
    experiment = Experiment([*sides.values(), *second.values()], cache)
    results = experiment.begin(splits[0])
    while True:
        results += experiment.run_job(experiment.on_split, splits[len(results) :])
        trials = _trials(data, pairs, experiment.gather(splits, results), sides, second)
        if repeats or not builder.needs_training:
            return trials
        wanted = max(Repeats.of(trial).wanted() for trial in trials)
        if wanted == splits.repeats:
            return trials
        splits = make_splits(data, rows, replace(settings, repeats=wanted))
        splits = also_testing(splits, data, unlabelled)


def _knowing(side: Side, earlier: Sequence[Trial]) -> Side:
    runs = [run for trial in earlier for run in trial.runs if run.side.spec is side.spec]
    return replace(side, known={key: each for run in runs for key, each in run.by_data.items()})


def _trials(
    data: ParsedData,
    pairs: Sequence[Pair],
    runs: dict[Side, Run],
    sides: dict[SystemSpec, Side],
    second: dict[SystemSpec, Side],
) -> list[Trial]:
    for side, run in runs.items():
        if side.model is not None:
            side.cut_off.require_in_range(run.output.scores[run.output.scored], side.name)

    trials = []
    for before, after in pairs:
        opinion = None
        if before in second and after in second:
            opinion = Trial(data, runs[second[before]], runs[second[after]])
        trials.append(Trial(data, runs[sides[before]], runs[sides[after]], opinion))
    return trials


@mirrored_again()
def rerun(trial: Trial, baseline: Plan, plans: Sequence[Plan]) -> list[Trial]:
    """Run a trial's two systems again on its splits, with other cleanings and no second opinion."""

    def with_plan(run: Run, plan: Plan) -> SystemSpec:
        spec = run.side.spec
        if spec.predictions is not None:
            return spec
        model = model_or_default(spec.settings, trial.data)
        return SystemSpec(System(plan), replace(spec.settings, model=model), spec.cut_off)

    before = with_plan(trial.baseline, baseline)
    pairs = [(before, with_plan(trial.cleaned, plan)) for plan in plans]
    return run_pairs(trial.data, pairs, trial.splits.repeats)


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

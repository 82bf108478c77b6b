"""Running pairs again with the columns that their models may or may not read."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from ..cleaning.plan import steps_of
from ..cleaning.user_code.transformers import TransformerStep
from ..data.parsed import ParsedData
from ..errors import CleaningError
from ..models.model import TeamModel
from .experiment import Experiment
from .splitting.splits import Split
from .systems.features import Names
from .systems.setup import SideBuilder, cache_of
from .systems.specs import SystemSpec
from .trial import ColumnReading, Run, Trial

Rerun = Callable[[Sequence[Trial], Mapping[SystemSpec, Names], bool], list[Trial]]
"""Runs trials again with these open columns read, and briefly if it is for a second opinion."""


def with_open_columns(trials: Sequence[Trial], rerun: Rerun) -> list[Trial]:
    """Give each trial its other readings, but for those in which both models get the same data."""
    found: list[dict[ColumnReading, Trial | Exception]] = [{} for _ in trials]
    can_read = cache(partial(_can_read, trials[0].data))

    def run(wanted: dict[int, ColumnReading], may_narrow: bool) -> None:
        for batch in _batches(wanted):
            earlier = [replace(trials[i], with_columns=found[i]) for i in batch]
            try:
                others = _run(earlier, list(batch.values()), rerun)
            except Exception as error:
                narrowed = batch
                if may_narrow:
                    narrowed = {i: _runnable(trials[i], batch[i], can_read) for i in batch}
                if narrowed == batch:  # the checks then ask whether the model reads the columns
                    for i, reading in batch.items():
                        found[i][reading] = error
                else:
                    new = {i: r for i, r in narrowed.items() if r.names and r not in found[i]}
                    run(new, may_narrow=False)
                continue
            for (i, reading), trial, other in zip(batch.items(), earlier, others, strict=True):
                if not any(_got_same_data(each, other) for each in trial.variants):
                    found[i][reading] = other

    readings = [_readings(trial) for trial in trials]
    with warnings.catch_warnings(action="ignore"):  # they are about a model that may not exist
        for turn in range(max(map(len, readings))):
            wanted = {i: each[turn] for i, each in enumerate(readings) if turn < len(each)}
            run(wanted, may_narrow=True)
    return [replace(trial, with_columns=each) for trial, each in zip(trials, found, strict=True)]


def _readings(trial: Trial) -> list[ColumnReading]:
    """List the readings with the added columns and with all, as one column can mask another."""
    default = trial.data.open_columns
    before, after = (run.changed_sensitive for run in trial.runs)
    hidden = [name for name in trial.data.sensitive if before.get(name) == after.get(name)]
    added, changed, likely, everything = [], [], [], []
    for run in trial.runs:
        columns = _open_columns(run)
        added.append(tuple(name for name in columns if name not in default))
        changed.append(tuple(name for name in columns if name not in hidden))
        if isinstance(run.side.model, TeamModel):
            likely.append(columns)
        else:
            likely.append(changed[-1])
        is_unsaid = run.side.settings.model is None
        everything.append(columns if is_unsaid else likely[-1])
        if is_unsaid:
            kept = {*added[-1], *trial.data.sensitive}
            likely[-1] = tuple(name for name in likely[-1] if name in kept)
    readings = [ColumnReading(added[0], added[1]), ColumnReading(likely[0], likely[1])]
    if len(hidden) < len(trial.data.sensitive):  # the others may make up for what is done to these
        readings.append(ColumnReading(changed[0], changed[1]))
    if everything != likely:
        readings.append(ColumnReading(everything[0], everything[1], is_second_opinion=True))
    return [reading for reading in dict.fromkeys(readings) if reading.names]


def _open_columns(run: Run) -> Names:
    """List a side's open columns, without those that its first functions drop."""
    side = run.side
    if side.model is None or (side.model.reads_all_columns and not _chooses_columns(run)):
        return ()
    start = side.plan.start
    present = set(start.raw_names).union(*start.replaced.values())
    default = start.data.open_columns
    return tuple(name for name in run.open_columns if name in present or name not in default)


def _chooses_columns(run: Run) -> bool:
    """Tell whether we choose what a transformer gets, on the way to a model function."""
    if getattr(run.side.model, "feature_names", None) is not None:
        return False
    steps = steps_of(run.side.spec.cleaning, run.side.is_trained)
    return any(isinstance(step, TransformerStep) for step in steps)


def _batches(wanted: Mapping[int, ColumnReading]) -> Iterable[dict[int, ColumnReading]]:
    """Group equal readings, whose trials can share their baseline."""
    batches: dict[ColumnReading, dict[int, ColumnReading]] = defaultdict(dict)
    for position, reading in wanted.items():
        batches[reading][position] = reading
    return batches.values()


def _run(trials: Sequence[Trial], readings: Sequence[ColumnReading], rerun: Rerun) -> list[Trial]:
    opened = {}
    for trial, reading in zip(trials, readings, strict=True):
        opened[trial.baseline.side.spec] = reading.baseline
        opened[trial.cleaned.side.spec] = reading.cleaned
    return rerun(trials, opened, readings[0].is_second_opinion)


def _got_same_data(trial: Trial, other: Trial) -> bool:
    runs = zip(trial.runs, other.runs, strict=True)
    return all(old.keys[: len(new.keys)] == new.keys for old, new in runs)


def _runnable(
    trial: Trial, reading: ColumnReading, can_read: Callable[[Run, Hashable], bool]
) -> ColumnReading:
    """Leave out the source's columns on which the team's code fails, as a scaler does on text.

    Their script cannot be giving it those. The baseline follows the system that is judged. A
    column stays if the baseline can read it and the cleaning rewrites it, as that may be a fault.
    """
    default = trial.data.open_columns

    def unreadable(run: Run, names: Names) -> set[Hashable]:
        return {name for name in names if name in default and not can_read(run, name)}

    written = trial.cleaned.side.plan.start.written
    left_out = {
        name
        for name in unreadable(trial.cleaned, reading.cleaned)
        if not (name in written and name in reading.baseline and can_read(trial.baseline, name))
    }
    cleaned = tuple(name for name in reading.cleaned if name not in left_out)
    baseline = tuple(name for name in reading.baseline if name not in left_out)
    left_out = unreadable(trial.baseline, baseline)
    baseline = tuple(name for name in baseline if name not in left_out)
    return replace(reading, baseline=baseline, cleaned=cleaned)


def _can_read(data: ParsedData, run: Run, name: Hashable) -> bool:
    """Run one side with one more column. One split may fail by chance, as on a rare value."""
    return any(_runs_with(data, run, name, split) for split in run.splits[:2])


def _runs_with(data: ParsedData, run: Run, name: Hashable, split: Split) -> bool:
    spec = run.side.spec
    try:
        builder = SideBuilder(data, [spec], len(run.splits.tested_rows), {spec: (name,)})
        Experiment([builder.side(spec)], cache_of(spec.settings)).on_split(split)
    except CleaningError:  # a refusal of ours, such as of a leak, says nothing of their script
        return True
    except Exception:
        return False
    return True

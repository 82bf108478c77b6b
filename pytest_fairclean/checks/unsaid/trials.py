"""From a trial to its readings: one for each thing that the team may have left unsaid."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...data.parsed import ParsedData
from ...evaluation.evaluate import Pair, evaluate
from ...evaluation.splitting.repeats import has_fixed_splits
from ...evaluation.systems.dropped import Decisions, decide
from ...evaluation.trial import Trial
from ...report.wording.words import counted
from ..judging.readings import Alternative, Readings
from ..judging.reasons import Objection
from ..judging.small_groups import announce_small_groups
from .answers import giveaways, seen_rows
from .columns import column_opinions, column_readings
from .cut_offs import other_direction, shared_cut_off
from .dropped import other_fates
from .gathering import evidence_of
from .one_fit import FittedReadings
from .opinions import second_opinions
from .training import other_trainings


def read_trials(data: ParsedData, pairs: Sequence[Pair]) -> list[tuple[Trial, Readings]]:
    """Run each pair. Trials whose models got the very same data share their readings."""
    announce_small_groups(data, pairs[0][1].settings)
    shared: dict[tuple[object, ...], Readings] = {}
    results = []
    for trial in evaluate(data, pairs):
        side = trial.cleaned.side
        said = side.spec.unsaid, side.settings.dropped, side.settings.higher_is_better
        key = trial.baseline, id(side.model), side.cut_off, said
        key_of_data = *trial.with_columns.values(), *trial.cleaned.keys
        if (key, key_of_data) not in shared:
            shared[key, key_of_data] = readings_of(trial, other_trainings(trial, readings_of, {}))
        results.append((trial, shared[key, key_of_data]))
    return results


def readings_of(trial: Trial, further: Iterable[Alternative | Objection] = ()) -> Readings:
    """Build the main reading of a trial, with its alternatives, second opinions and objections."""
    decisions = decide(trial)
    evidence = evidence_of(trial, decisions)
    doubts = [
        *giveaways(trial, evidence),
        *seen_rows(trial, evidence),
        *other_fates(trial),
        *shared_cut_off(trial, readings_of),
        *other_direction(trial, readings_of),
        *column_readings(trial, readings_of),
        *further,
    ]
    objections = [each for each in doubts if isinstance(each, Objection)]
    if objections and not trial.has_equal_inputs:  # a giveaway makes any two models agree
        evidence = replace(evidence, is_unchanged=False)
    return FittedReadings(
        evidence,
        [each for each in doubts if isinstance(each, Alternative)],
        [*second_opinions(trial, evidence), *column_opinions(trial)],
        objections,
        list(_notes(trial, decisions)),
        is_refit=has_fixed_splits(trial.data),
    )


def _notes(trial: Trial, decisions: Decisions) -> Iterator[str]:
    data = trial.data
    rows = trial.splits.layout.row
    if count := len(np.unique(rows[decisions.superseded])):
        yield f"{counted(count, 'superseded record')} got no decision, as both sides drop them"
    if count := len(np.unique(rows[~decisions.counted & ~decisions.superseded])):
        yield f"no side decides on {counted(count, 'dropped row')}, which the figures leave out"
    if data.truth is not None and (data.truth.labels != data.labels).any():
        yield "both sides are scored against the true labels"

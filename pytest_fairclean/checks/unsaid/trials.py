"""From a trial to its readings: one for each thing that the team may have left unsaid."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ...evaluation.splitting.repeats import Unsteady, has_fixed_splits
from ...evaluation.systems.dropped import Decisions, decide
from ...evaluation.trial import Trial
from ...report.wording.words import counted
from ..judging.obstacles import Objection
from ..judging.readings import Alternative, Readings
from .columns import column_opinions, column_readings
from .cut_offs import other_direction, shared_cut_off
from .dropped import other_fates
from .gathering import evidence_of
from .giveaways import giveaways, seen_rows
from .one_fit import FittedReadings
from .opinions import second_opinions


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
        unsteady=Unsteady.of(trial),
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

"""Final decisions: each side's cut-off, and what becomes of the people whom it drops."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array, mask_of
from ...models.model import Scored
from ..trial import Run, Trial

_SIGNS: dict[str | None, np.int8] = {"deny": np.int8(-1), "approve": np.int8(1)}


@dataclass(frozen=True)
class Decisions:
    """Arrays follow the layout of the trial's splits."""

    sides: tuple[Scored, Scored]
    """The baseline's, then the cleaned side's."""
    counted: Array
    """False where neither side has a decision."""
    superseded: Array


def unsaid_drops(run: Run) -> Array:
    """Mark the rows that a side drops, and for which `dropped=` gives no answer."""
    fate = run.side.settings.dropped
    if fate is None:
        return run.output.dropped
    if fate == "score":
        return ~run.output.scored
    return np.zeros(len(run.output.dropped), dtype=bool)


def decide(trial: Trial, *, unsaid: str | None = None) -> Decisions:
    """Give every row both sides' decisions.

    A row that a side has not scored is denied or approved if `dropped=` says so, and otherwise
    gets the other side's decision. `unsaid` is the fate of those on whom `dropped=` is silent.
    """
    superseded = _superseded(trial)
    forced = [_forced(run, unsaid) for run in trial.runs]
    has_own = [run.output.scored | (f != 0) for run, f in zip(trial.runs, forced, strict=True)]
    counted = (has_own[0] | has_own[1]) & ~superseded
    own = [
        _cut(trial, run, counted & has, fates, None)
        for run, has, fates in zip(trial.runs, has_own, forced, strict=True)
    ]
    sides = list(own)
    for side, run in enumerate(trial.runs):
        borrowed = counted & ~has_own[side]
        if borrowed.any():
            sides[side] = _cut(trial, run, counted, forced[side], (borrowed, own[1 - side]))
    return Decisions((sides[0], sides[1]), counted, superseded)


def _forced(run: Run, unsaid: str | None) -> Array:
    """Give 1 for the rows that a side approves without a score, -1 if it denies them, or else 0."""
    fate = run.side.settings.dropped
    if fate in _SIGNS:
        return _SIGNS[fate] * ~run.output.scored
    if unsaid == "approve" and run.side.model is not None:  # only a blank may be a bypass
        unsaid = None
    return _SIGNS.get(unsaid, np.int8(0)) * unsaid_drops(run)


def _cut(
    trial: Trial, run: Run, among: Array, forced: Array, loan: tuple[Array, Scored] | None
) -> Scored:
    """Apply a side's cut-off in each split. `loan` marks rows that take another's decisions."""
    scores = run.output.scores
    denied = forced < 0
    approved = forced > 0
    decisions = run.output.decisions & ~denied | approved
    if approved.any():
        scores = np.where(approved, np.inf, scores)
    if denied.any():
        blank = trial.data.task.score_of_the_denied(scores[run.output.scored])
        scores = np.where(denied, blank, scores)
    ranking = scores
    if loan is not None:
        borrowed, other = loan
        # Borrowed decisions use up their share of a selection rate.
        ranking = np.where(borrowed & other.decisions, np.inf, scores)
        scores = np.where(borrowed, other.scores, scores)
    weights = trial.data.weights
    for split, part in zip(run.splits, run.splits.slices, strict=True):
        kept = among[part]
        batch = Scored(ranking[part][kept], decisions[part][kept])
        batch_weights = None if weights is None else weights[split.test[kept]]
        decisions[part][kept] = run.side.cut_off.decide(batch, batch_weights, split.seed)
    decisions |= approved
    if loan is not None:
        decisions[borrowed] = other.decisions[borrowed]
    return Scored(scores, decisions)


def _superseded(trial: Trial) -> Array:
    """Mark the rows that both sides drop, and whose entity keeps another row.

    That takes a cleaning which keeps one record a person. One that keeps several drops decisions.
    """
    data = trial.data
    both = trial.baseline.output.dropped & trial.cleaned.output.dropped
    if not data.entity or not both.any():
        return np.zeros(len(both), dtype=bool)
    rows = trial.splits.layout.row
    is_kept = np.ones(len(data), dtype=bool)
    for run in trial.runs:
        is_kept &= mask_of(run.side.plan.start.rows, len(data))
        is_kept[rows[run.output.dropped]] = False
    kept_rows = np.bincount(data.person_ids[is_kept], minlength=len(data))
    return both & (kept_rows[data.person_ids[rows]] == 1) & (kept_rows.max() == 1)

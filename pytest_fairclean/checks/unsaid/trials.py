"""From a trial to its readings: one for each thing that the team may have left unsaid."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Array, mask_of
from ...cleaning.column_names import summarised
from ...data.groups.attributes import Attribute
from ...data.parsed import ParsedData
from ...errors import DataError, FaircleanError, listing
from ...evaluation.evaluate import Pair, evaluate
from ...evaluation.fitting.giveaways import (
    NEARLY_PERFECT,
    balanced_accuracy,
    giveaway_cells,
    giveaway_features,
)
from ...evaluation.fitting.preparation import cleaned_by
from ...evaluation.splitting.splits import periods
from ...evaluation.systems.dropped import Decisions, decide, unsaid_drops
from ...evaluation.trial import Run, Trial
from ...models.model import Scored
from ...report.records.checks import Finding
from ...report.wording.words import counted, some
from ...stats.estimates import Outcomes
from ..judging.evidence import Evidence
from ..judging.groups import FINER_GROUPS, finer_attributes, is_finer, judged_groups
from ..judging.readings import Alternative, Readings, SecondOpinion
from ..judging.reasons import Objection
from ..judging.small_groups import announce_small_groups

_SUSPICIOUS = 0.8
"""A model that reads a giveaway column is at least this accurate, so others need no search."""


def read_trials(data: ParsedData, pairs: Sequence[Pair]) -> list[tuple[Trial, Readings]]:
    """Run each pair. Trials whose models got the very same data share their readings."""
    announce_small_groups(data, pairs[0][1].settings)
    shared: dict[tuple[object, ...], Readings] = {}
    results = []
    for trial in evaluate(data, pairs):
        side = trial.cleaned.side
        key = trial.baseline, id(side.model), side.cut_off, side.settings.dropped
        key_of_data = *trial.with_columns.values(), *trial.cleaned.keys
        if (key, key_of_data) not in shared:
            shared[key, key_of_data] = readings_of(trial)
        results.append((trial, shared[key, key_of_data]))
    return results


def readings_of(trial: Trial) -> Readings:
    """Build the main reading of a trial, with its alternatives, second opinions and objections."""
    decisions = decide(trial)
    evidence = evidence_of(trial, decisions)
    objections = [*_giveaways(trial, evidence), *_seen_rows(trial, evidence)]
    alternatives = list(_denied(trial))
    for columns, other in trial.with_columns.items():
        names = _described(trial, columns)
        question = _ask_for_features(trial)
        if isinstance(other, Trial):
            reading = readings_of(other), f"if the model reads {names}", "if it does not"
            alternatives.append(Alternative(*reading, question))
        else:
            cause = str(other) if isinstance(other, FaircleanError) else type(other).__name__
            reason = f"the model may read {names}, and trying that failed ({cause})"
            objections.append(Objection(reason, question))
    opinions = list(_opinions(trial, evidence))
    return Readings(evidence, alternatives, opinions, objections, list(_notes(trial, decisions)))


def evidence_of(trial: Trial, decisions: Decisions | None = None) -> Evidence:
    """Gather a trial's decisions. Labels that are known to be wrong give way to the true ones."""
    data = trial.data
    decisions = decisions or decide(trial)
    before, after = decisions.sides
    layout = trial.splits.layout
    outcomes = Outcomes(
        layout.row,
        layout.repeat,
        (before.decisions, after.decisions),
        (before.scores, after.scores),
        data.labels if data.truth is None else data.truth.labels,
        data.weights,
        data.person_ids,
        _scale(trial) if data.is_regression else None,
    )
    return Evidence(
        outcomes.among(decisions.counted),
        mask_of(data.rows, len(data)) & data.has_labels,
        data.attributes,
        _judged(trial, data.attributes),
        trial.settings.alpha,
        is_unchanged=trial.has_equal_inputs and _are_alike(before, after),
        trusts_selections=not (trial.is_trained or data.is_regression),
    )


def _are_alike(before: Scored, after: Scored) -> bool:
    same_scores = np.array_equal(before.scores, after.scores, equal_nan=True)
    return same_scores and np.array_equal(before.decisions, after.decisions)


def _scale(trial: Trial) -> float:
    """Take the standard deviation of the label, or without one of the baseline's predictions."""
    data = trial.data
    output = trial.baseline.output
    amounts = data.labels[data.rows] if data.has_labels else output.scores[output.scored]
    if not amounts.std():
        raise DataError("The baseline predicts one amount for all, so limits have no scale.")
    return float(amounts.std())


def _judged(trial: Trial, attributes: list[Attribute]) -> dict[str, Array]:
    rows = trial.splits.tested_rows
    return {each.name: judged_groups(trial.data, each, rows, trial.settings) for each in attributes}


def _denied(trial: Trial) -> Iterator[Alternative]:
    """Try the other end for people whom the team's code drops."""
    runs = [run for run in trial.runs if unsaid_drops(run).any()]
    if not runs:
        return
    condition = "if the people who are dropped are denied"
    choices = ["dropped='deny' (they are refused)"]
    if trial.data.is_regression:
        condition = "if the people who are dropped get the average amount"
        choices = []
    if not any(run.cannot_score_dropped or run.side.model is None for run in runs):
        choices.append("dropped='score' (the model scores them as they came)")
    if trial.baseline is not trial.cleaned:
        choices.append("dropped='baseline' (they keep the other side's decision)")
    question = f"say what becomes of the people who are dropped: {' or '.join(choices)}."
    if any(run.drops_by_label for run in runs):
        question = "rows are dropped by their label, so move that step into TrainingOnly(...)."
    elif not choices:
        question = "give the people who are dropped an amount, or take them out of the data."
    elif len(choices) == 1:
        question += " If they are out of scope, take them out of the data."
    otherwise = "if they are scored as they came"
    if not all(run.output.scored.all() for run in runs):
        otherwise = "if their decision stays as it was"
    if not (trial.baseline.output.scored | trial.cleaned.output.scored).all():
        otherwise = "without them"
    evidence = evidence_of(trial, decide(trial, deny_unsaid=True))
    yield Alternative(
        Readings(evidence, opinions=list(_parts_of(trial, evidence))),
        condition,
        otherwise,
        question,
        allows_small_harm=True,
    )


def _described(trial: Trial, names: Sequence[Hashable]) -> str:
    data = trial.data
    origins = trial.origins
    described = some(summarised(names, origins))
    sources = [origins[name] for name in names if origins.get(name) in data.hidden]
    if sources:
        return f"{described} (made from the withheld {listing(dict.fromkeys(sources))})"
    return described


def _ask_for_features(trial: Trial) -> str:
    names = _described(trial, trial.doubtful_columns)
    return (
        f"say whether the model reads {names}: list all that it reads in "
        "Dataset(features=...), or what it does not in Dataset(ignore=...)."
    )


def _opinions(trial: Trial, evidence: Evidence) -> Iterator[SecondOpinion]:
    if trial.second_model is not None:
        yield SecondOpinion(
            evidence_of(trial.second_model),
            "with boosted trees",
            "no model was named, so a linear one and boosted trees were both tried. "
            "Pass the one that you ship as model=.",
        )
    yield from _parts_of(trial, evidence)


def _parts_of(trial: Trial, evidence: Evidence) -> Iterator[SecondOpinion]:
    """Look at people whom the main figures leave out, pool or dilute."""
    data = trial.data
    if finer := finer_attributes(data, evidence.outcomes.scored):

        def is_new(finding: Finding) -> bool:
            return is_finer(data, finding.attribute, finding.group, finding.reference)

        yield SecondOpinion(
            replace(evidence, attributes=finer, judged=_judged(trial, finer)),
            FINER_GROUPS,
            "each pooled value, and people with no value, are checked as groups of their own.",
            is_new,
        )
    if data.times is not None:
        rows = trial.splits.tested_rows
        last = trial.splits[-1].test
        if not trial.is_trained:
            period = periods(data.times[rows], trial.settings.folds)
            last = rows[period == period.max()]
        if len(last) < len(rows):
            recent = evidence.outcomes.among(mask_of(last, len(data))[evidence.outcomes.row])
            yield SecondOpinion(
                replace(evidence, outcomes=recent),
                "in the last period",
                "the last period is the nearest to what is to come, so it is checked by itself.",
            )


def _giveaways(trial: Trial, evidence: Evidence) -> Iterator[Objection]:
    """Object to a default feature, or to filled cells, that alone predict the label."""
    data = trial.data
    features: dict[Hashable, None] = {}
    cells: dict[Hashable, None] = {}
    for side, run in enumerate(trial.runs):
        if run.side.model is None or not data.has_labels:
            continue
        cells |= dict.fromkeys(giveaway_cells(run.side.plan.start))
        unsaid = [name for name in run.features if name not in (data.named_features or ())]
        if unsaid and (data.is_regression or _accuracy(trial, run, evidence, side) >= _SUSPICIOUS):
            table = cleaned_by(run.side.plan, trial.splits[-1])
            names = [name for name in unsaid if name in table.features.columns]
            features |= dict.fromkeys(giveaway_features(table, names))
    if cells:
        yield Objection(
            f"the cells that the cleaning wrote into {listing(cells)} give the label away",
            "compute them without the labels, which are unknown when a decision is made.",
        )
    if names := [name for name in features if name not in cells]:
        described = some(summarised(names, trial.origins))
        yield Objection(
            f"{described} alone gives the label away",
            f"if {described} is only known after the decision, name it in Dataset(ignore=...). "
            "If it is known before, list it in Dataset(features=...).",
        )


def _accuracy(trial: Trial, run: Run, evidence: Evidence, side: int) -> float:
    """Take the better balanced accuracy of a side's model, with its cut-off and without."""
    outcomes = evidence.labelled
    own = balanced_accuracy(trial.data.labels[trial.splits.layout.row], run.output.decisions)
    return max(own, balanced_accuracy(trial.data.labels[outcomes.row], outcomes.decisions[side]))


def _seen_rows(trial: Trial, evidence: Evidence) -> Iterator[Objection]:
    """Object to a frozen model that is nearly always right, unless `test=` vouches for the rows."""
    if not trial.data.has_labels or trial.data.holdout is not None:
        return
    rows = trial.splits.layout.row
    for run in dict.fromkeys(trial.runs):
        if run.side.is_trained:
            continue
        known = evidence.has_label[rows] & run.output.scored
        if known.any() and _fit(run, trial.data.labels[rows[known]], known) >= NEARLY_PERFECT:
            yield Objection(
                f"{run.side.name} is nearly always right, so it has probably seen these rows",
                "judge it on rows that it was not trained on, and name them in Dataset(test=...).",
                concerns_labels=True,
            )
            return


def _fit(run: Run, labels: Array, known: Array) -> float:
    """Measure a side's balanced accuracy, or for amounts the share of variance that it explains."""
    scores = run.output.scores[known]
    if labels.dtype != bool:
        return 1 - np.mean((scores - labels) ** 2) / max(labels.var(), 1e-300)
    own = balanced_accuracy(labels, run.output.decisions[known])
    threshold = run.side.cut_off.threshold
    return own if threshold is None else max(own, balanced_accuracy(labels, scores >= threshold))


def _notes(trial: Trial, decisions: Decisions) -> Iterator[str]:
    data = trial.data
    rows = trial.splits.layout.row
    if count := len(np.unique(rows[decisions.superseded])):
        yield f"{counted(count, 'superseded record')} got no decision, as both sides drop them"
    if count := len(np.unique(rows[~decisions.counted & ~decisions.superseded])):
        yield f"no side decides on {counted(count, 'dropped row')}, which the figures leave out"
    if data.truth is not None and (data.truth.labels != data.labels).any():
        yield "both sides are scored against the true labels"

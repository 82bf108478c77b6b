"""What becomes of the people whom a system gives no decision."""

from collections.abc import Iterator

from ...evaluation.systems.dropped import decide, unsaid_drops
from ...evaluation.trial import Trial
from ..judging.readings import Alternative, Readings
from .gathering import evidence_of
from .opinions import parts_of


def other_fates(trial: Trial) -> Iterator[Alternative]:
    """Try the other ends for people whom the team's code drops."""
    runs = [run for run in trial.runs if unsaid_drops(run).any()]
    if not runs:
        return
    conditions = {"deny": "if the people who are dropped are denied"}
    choices = ["dropped='deny' (they are refused)"]
    if not trial.data.task.has_outcomes:
        conditions = {"deny": "if the people who are dropped get the average amount"}
        choices = []
    elif any(run.side.model is None for run in runs):
        conditions["approve"] = "if the people without a prediction are approved"
        choices.append("dropped='approve' (they bypass the model)")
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
    for fate, condition in conditions.items():
        evidence = evidence_of(trial, decide(trial, unsaid=fate))
        readings = Readings(evidence, opinions=list(parts_of(trial, evidence)))
        yield Alternative(readings, condition, otherwise, question, allows_small_harm=True)

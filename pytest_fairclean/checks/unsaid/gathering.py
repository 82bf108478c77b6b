"""A trial's decisions as evidence."""

import numpy as np

from ...arrays import Array, mask_of
from ...data.groups.attributes import Attribute
from ...errors import DataError
from ...evaluation.systems.dropped import Decisions, decide
from ...evaluation.trial import Trial
from ...models.model import Scored
from ...stats.estimates import Outcomes
from ..judging.evidence import Evidence
from ..judging.groups import judged_groups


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
        _unit(trial),
        layout.fold if trial.is_trained else None,
    )
    return Evidence(
        outcomes.among(decisions.counted),
        mask_of(data.rows, len(data)) & data.has_labels,
        data.attributes,
        judged_by_attribute(trial, data.attributes),
        trial.settings.alpha,
        is_unchanged=_is_complete(trial) and are_alike(before, after),
        trusts_selections=data.task.has_outcomes and not trial.is_trained,
        higher_is_better=(
            trial.baseline.side.cut_off.higher_is_better,
            trial.cleaned.side.cut_off.higher_is_better,
        ),
    )


def _is_complete(trial: Trial) -> bool:
    """Tell whether everyone was tested, under every reading."""
    return trial.splits.whole_repeat is None and not trial.has_failed_reading


def are_alike(before: Scored, after: Scored) -> bool:
    same_scores = np.array_equal(before.scores, after.scores, equal_nan=True)
    return same_scores and np.array_equal(before.decisions, after.decisions)


def _unit(trial: Trial) -> float | None:
    """Take the unit from the label, or without one from the baseline's predictions."""
    data = trial.data
    output = trial.baseline.output
    amounts = data.labels[data.rows] if data.has_labels else output.scores[output.scored]
    unit = data.task.unit(amounts)
    if unit == 0:
        raise DataError("The baseline predicts one amount for all, so limits have no scale.")
    return unit


def judged_by_attribute(trial: Trial, attributes: list[Attribute]) -> dict[str, Array]:
    rows = trial.splits.all_rows
    return {each.name: judged_groups(trial.data, each, rows, trial.settings) for each in attributes}

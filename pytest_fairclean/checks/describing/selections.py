"""Who is selected, so that a reader sees a cut-off that is read the wrong way round."""

from itertools import compress

import numpy as np

from ...arrays import Array
from ...data.parsed import ParsedData
from ...evaluation.systems.side import Side
from ...evaluation.trial import Trial
from ...report.records.checks import Selection
from ...report.wording.words import some
from ..judging.evidence import Evidence


def describe_selections(trial: Trial, evidence: Evidence) -> list[Selection]:
    """Record each side's rule and the share that it selects, the baseline first."""
    if not evidence.task.has_outcomes:
        return []
    outcomes = evidence.outcomes
    selections = [
        Selection(
            score=_score_name(trial.data, run.side, outcomes.scores[i]),
            threshold=run.side.cut_off.threshold,
            selection_rate=run.side.cut_off.selection_rate,
            higher_is_better=run.side.cut_off.higher_is_better,
            share=np.average(outcomes.decisions[i], weights=outcomes.weight),
        )
        for i, run in enumerate(trial.runs)
    ]
    return selections[1:] if trial.baseline is trial.cleaned else selections


def _score_name(data: ParsedData, side: Side, scores: Array) -> str:
    stored = side.spec.predictions
    if stored is not None and stored.column is not None:
        return str(stored.column)
    if not side.cut_off.higher_is_better:
        return "risk"
    given = scores[np.isfinite(scores)]
    favorable = list(compress(data.label_values.names, data.favorable))
    if side.gives_raw_scores or not favorable or ((given < 0) | (given > 1)).any():
        return "score"
    return f"P({some(favorable, 3)})"

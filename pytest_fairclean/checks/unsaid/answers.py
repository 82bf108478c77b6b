"""Models that may have seen the answers, and so look fair."""

from collections.abc import Hashable, Iterator

import numpy as np

from ...arrays import Array
from ...cleaning.column_names import summarised
from ...errors import listing
from ...evaluation.fitting.giveaways import (
    NEARLY_PERFECT,
    balanced_accuracy,
    giveaway_cells,
    giveaway_features,
)
from ...evaluation.fitting.preparation import cleaned_by
from ...evaluation.trial import Run, Trial
from ...report.wording.words import some
from ..judging.evidence import Evidence
from ..judging.reasons import Objection

_SUSPICIOUS = 0.8
"""A model that reads a giveaway column is at least this accurate, so others need no search."""


def giveaways(trial: Trial, evidence: Evidence) -> Iterator[Objection]:
    """Object to a default feature, or to filled cells, that alone predict the label."""
    data = trial.data
    features: dict[Hashable, None] = {}
    cells: dict[Hashable, None] = {}
    for side, run in enumerate(trial.runs):
        if run.side.model is None or not data.has_labels:
            continue
        cells |= dict.fromkeys(giveaway_cells(run.side.plan.start))
        unsaid = [name for name in run.features if name not in (data.named_features or ())]
        is_poor = data.task.has_outcomes and _accuracy(trial, run, evidence, side) < _SUSPICIOUS
        if unsaid and not is_poor:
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


def seen_rows(trial: Trial, evidence: Evidence) -> Iterator[Objection]:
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

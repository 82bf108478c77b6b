"""Models that may have seen the answers, and so look fair."""

from collections.abc import Hashable, Iterator

import numpy as np

from ...cleaning.column_names import summarised
from ...errors import listing
from ...evaluation.fitting.giveaways import NEARLY_PERFECT, giveaway_cells, giveaway_features
from ...evaluation.fitting.preparation import cleaned_by
from ...evaluation.trial import Run, Trial
from ...models.model import Scored
from ...report.wording.words import some
from ..judging.evidence import Evidence
from ..judging.obstacles import Objection

_SUSPICIOUS = 0.8
"""A classifier that reads a giveaway column is at least this accurate, so others need no search."""


def giveaways(trial: Trial, evidence: Evidence) -> Iterator[Objection]:
    """Object to filled cells, or to default features, that predict the label nearly perfectly."""
    data = trial.data
    features: dict[Hashable, None] = {}
    cells: dict[Hashable, None] = {}
    is_too_good = False
    for run in dict.fromkeys(trial.runs):
        if run.side.model is None or not data.has_labels:
            continue
        cells |= dict.fromkeys(giveaway_cells(run.side.plan.start))
        named = run.side.plan.start.data.named_features
        closeness = _closeness(trial, run, evidence)
        is_too_good |= named is None and run.side.is_trained and closeness >= NEARLY_PERFECT
        unsaid = [name for name in run.features if name not in (named or ())]
        is_poor = data.task.has_outcomes and closeness < _SUSPICIOUS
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
    elif is_too_good and not cells:
        yield Objection(
            "the model is nearly always right, so its columns may give the label away",
            "list the columns that are known before the decision in Dataset(features=...).",
        )


def seen_rows(trial: Trial, evidence: Evidence) -> Iterator[Objection]:
    """Object to a system that may have been trained on these rows, unless `test=` says not."""
    if not trial.data.has_labels or trial.data.holdout is not None:
        return
    untrained = [run for run in trial.runs[::-1] if not run.side.is_trained]
    frozen = [run for run in untrained if run.side.model is not None]
    reason = None
    if frozen:  # no test can tell one that has seen the rows from a better one
        reason = f"{frozen[0].side.model_name} may have been trained on these rows"
    elif perfect := [r for r in untrained if _closeness(trial, r, evidence) >= NEARLY_PERFECT]:
        reason = (
            f"{perfect[0].side.name} is nearly always right, so it has probably seen these rows"
        )
    if reason:
        advice = (
            "name the rows that it was not trained on in Dataset(test=...). If that is all of "
            "them, pass test=True."
        )
        yield Objection(reason, advice, concerns_labels=True)


def _closeness(trial: Trial, run: Run, evidence: Evidence) -> float:
    """Measure how near a side is to the labels, by its own decisions or its cut-off's."""
    data = trial.data
    rows = trial.splits.layout.row
    known = np.flatnonzero(evidence.has_label[rows] & run.output.scored)
    if not len(known):
        return 0
    own = Scored(run.output.scores[known], run.output.decisions[known])
    cut = own._replace(decisions=run.side.cut_off.decide(own, None, trial.settings.seed))
    labels = data.labels[rows[known]]
    return max(data.task.closeness(labels, data.task.predicted(*each)) for each in (own, cut))

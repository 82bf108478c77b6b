"""What each training row adds to a finding, by its influence on the model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..arrays import Array, mask_of
from ..cleaning.changes import changes_of
from ..cleaning.plan import Plan
from ..data.groups.attributes import Attribute
from ..evaluation.execution.parallel import run_all
from ..evaluation.fitting.model_data import ModelData
from ..evaluation.fitting.preparation import Prepared, cleaned_by
from ..evaluation.splitting.splits import Split
from ..evaluation.systems.cut_off import CutOff
from ..evaluation.systems.output import Output
from ..evaluation.trial import Trial
from ..models.builtin import logistic
from ..models.builtin.influence import (
    Influence,
    are_graded,
    cut_of,
    margins_of,
    soft_decisions,
    under_quota,
)
from ..models.model import Scored
from ..report.records.findings import Finding
from ..scratch.mirror import mirrored_again
from ..settings import Settings
from ..stats.estimates import Outcomes, confusions
from ..stats.metrics import Rate


def decision_costs(outcomes: Outcomes, finding: Finding, attribute: Attribute, rate: Rate) -> Array:
    """Measure how much worse the finding gets when each source row's decision turns favorable.

    For a rate whose denominator depends on the decisions, this is its slope at the cleaned side.
    """
    if finding.reference is None or finding.group is None:
        signs = {finding.group or attribute.groups[0]: -1 if rate.higher_is_better else 1}
    else:
        direction = 1 if (finding.cleaned or 0) >= 0 else -1
        signs = {finding.reference: direction, finding.group: -direction}
    weights = np.ones(len(outcomes.labels)) if outcomes.weights is None else outcomes.weights
    _, cleaned = confusions(outcomes, attribute.codes, len(attribute.groups))
    costs = np.zeros(len(weights))
    for name, sign in signs.items():
        group = attribute.groups.index(name)
        rows = outcomes.scored[attribute.codes[outcomes.scored] == group]
        by_label = rate.slope_by_label(cleaned.totals[:, group].mean(axis=0))
        costs[rows] = sign * by_label[outcomes.labels[rows].astype(int)] * weights[rows]
    return costs


@mirrored_again()
def value_rows(trial: Trial, costs: Array) -> tuple[Array, Array, Array]:
    """List the source rows that the cleaned side trains on, their values, and if it changed them.

    `costs` is what a favorable decision counts for each source row. A value is about how much of
    the finding would go with the row, over the pooled decisions of the first repeat.
    """
    side = trial.cleaned.side
    splits = trial.splits.first_repeat
    outputs = [trial.cleaned.output.take(np.r_[part]) for part in splits.slices]
    by_split = run_all(
        _Valuation(trial.baseline.side.plan, side.plan, trial.settings, costs),
        list(zip(splits, outputs, strict=True)),
        n_jobs=trial.settings.n_jobs,
        # A cleaning may fit the model, too.
        thread_safe=all(run.side.plan.is_thread_safe for run in trial.runs)
        and bool(side.model and side.model.is_thread_safe),
        title="training rows",
    )
    rows, values, changed = map(np.concatenate, zip(*by_split, strict=True))
    trained = np.unique(rows)
    return trained, np.bincount(rows, values)[trained], mask_of(changed, len(costs))[trained]


@dataclass(frozen=True)
class _Valuation:
    baseline: Plan
    plan: Plan
    settings: Settings
    costs: Array

    def __call__(self, job: tuple[Split, Output]) -> tuple[Array, Array, Array]:
        split, output = job
        table = cleaned_by(self.plan, split)
        prepared = Prepared(self.plan.name, table, split.test, self.settings)
        given = prepared.all_rows if output.scored[prepared.dropped].any() else prepared.kept_rows
        rows = table.rows[given.train]
        values = self._values(given, split.test[output.scored], output.take(output.scored))
        before = table if self.baseline is self.plan else cleaned_by(self.baseline, split)
        changes = changes_of(table, split.train, split.train, before=before)
        changed = np.concatenate([changes.relabelled, *changes.cells.values()])
        return rows[rows >= 0], values[rows >= 0], changed

    def _values(self, given: ModelData, test: Array, output: Output) -> Array:
        """Value one split's training rows, by the model's `output` for the source rows `test`."""
        if not len(test):
            return np.zeros(len(given.train))
        problem, features, _ = given.encoded
        log_reg = logistic.fit(problem)
        scores = output.scores
        if not are_graded(scores):
            scores = log_reg(features)
        margins = margins_of(scores, given.table.data.labels[test])
        cut_off = CutOff.of(self.settings)
        weights = given.table.data.weights
        weights = np.ones(len(test)) if weights is None else weights[test]
        decisions = cut_off.decide(Scored(output.scores, output.decisions), weights, problem.seed)
        _, slopes = soft_decisions(margins, cut_of(margins, decisions))
        gradient = self.costs[test] * slopes
        if cut_off.selection_rate is not None:
            gradient = under_quota(gradient, slopes * weights)
        influence = Influence(problem, margins, log_reg.c, features)
        residuals = problem.row_weights * (problem.labels - expit(influence.margins))
        return residuals * influence.of(gradient)

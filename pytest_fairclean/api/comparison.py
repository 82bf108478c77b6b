"""`compare`, and its result with explanations and stress tests."""

from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from ..checks.call import announced, call_settings, refuse_unused
from ..checks.describing.unfitted import without_figures
from ..checks.judging.defaults import metrics_for
from ..checks.judging.gates import Gate
from ..checks.judging.ranking import gravest_first
from ..checks.judging.readings import Readings
from ..checks.result import uses
from ..checks.scopes.checks import Scoped
from ..checks.scopes.evidence import ScopedEvidence
from ..checks.scopes.scope import Scope, View
from ..checks.systems.stages import Further, Stage
from ..checks.systems.stopping import ComparisonStages
from ..checks.unsaid.trials import readings_of
from ..cleaning.stray_words import parsed_for
from ..context import current
from ..data.dataset import Dataset
from ..errors import UsageError, unknown
from ..evaluation.systems.needed import columns_needed
from ..evaluation.systems.specs import System, specify_pair
from ..evaluation.trial import Trial
from ..explain.explanation import Explanation
from ..explain.variants import Variants
from ..paper.evidence import NoAssertions
from ..projects.refusals.same_commit import refuse_one_project_twice, refuse_todays_code_twice
from ..projects.refusals.todays_settings import refuse_todays_settings
from ..report.records.checks import ComparisonCheck
from ..stats.metrics import Rate
from ..stats.verdicts import Limits
from ..stress.truth import against_truth, distances, repair_errors
from .protocols import comparison_stages, paper_stages
from .subgroups import ComparisonSubgroups


def compare(data: Dataset, cleaning: Any, *, baseline: Any = None, **settings: Any) -> "Comparison":
    """Run a system and its baseline on the same rows, to judge how the gaps between groups change.

    Args:
        data: The rows, their label and their groups.
        cleaning: A cleaning, `System` or `Predictions`. A cleaning is a function, a transformer,
            `Cleaning`, `Cleaned`, `TrainingOnly` or a list of them; `[]` cleans nothing.
        baseline: The same for the other side. By default no cleaning, under the same model.
        settings: Any of the following, over those of the test's markers, flags and ini keys.

    Keyword Args:
        model, refit: As for `System`, for the sides that leave them out. With no model, log-reg
            gives the figures and boosted trees a second opinion.
        threshold, selection_rate, higher_is_better, class_weight, dropped: Likewise.
        folds, repeats: Of the cross-validation. By default 5 folds, and as many splits as an
            assertion's intervals need: from 2 folds on large data, up to 12 repeats on small. With
            `test=` or `time=`, repeats are refits under other seeds.
        seed: Of all randomness, including any `random_state` left at None. It is 0 by default.
        alpha: The significance level: 0.05 by default.
        max_rows: Use a random sample of people.
        min_group_size: List smaller groups without judging them.
        undersample: Cut the commoner outcome's training rows down to the number of the rarer's.
        n_jobs: Fits to run at once. By default, one for each core.
        cache_dir: Where fits are kept. By default in pytest's cache, or else in memory.
        protocol, n_splits, n_seeds: `protocol="paper"` reproduces the study of Guha et al., with
            20 splits and 5 seeds by default. It has tables, and no assertions.

    Example:
        compare(loans, clean, model=LogisticRegression()).assert_not_worse("equal_opportunity")
    """
    if cleaning is None:
        raise UsageError("The cleaning is None. To gate a pipeline that cleans nothing, pass [].")
    if baseline is None and type(cleaning) is System and cleaning.cleaning is None:
        raise UsageError(
            "This System has no cleaning, so it would be compared with itself. Give baseline= "
            "what it replaces, as in baseline=System(threshold=0.5), or judge it alone with assess."
        )
    table = parsed_for(data, cleaning, baseline, only=columns_needed(cleaning, baseline))
    chosen = call_settings(settings)
    pair = specify_pair(cleaning, baseline, chosen)
    refuse_unused(settings, table, pair)
    refuse_one_project_twice(*pair)
    refuse_todays_settings(table, pair[0])
    current().before_comparing(table, pair)
    if chosen.protocol == "paper":
        ((trial, readings),) = paper_stages(table, [pair])
        refuse_todays_code_twice(trial)
        return announced(PaperComparison(trial, readings))
    # Whoever states repeats= and compares with nothing but the raw data is after figures.
    stages = comparison_stages(table, pair, spare_equal=baseline is not None or not chosen.repeats)
    refuse_todays_code_twice(stages.first.trial)
    return announced(Comparison(*stages.first, stages.further(pair), stages)._of(data))


class Comparison(ComparisonSubgroups):
    """Two systems' decisions on the same rows, as `compare` returns them.

    A table or an assertion runs the further splits that it needs, if any.
    """

    def __init__(
        self,
        trial: Trial,
        readings: Readings,
        further: Further | None = None,
        stages: ComparisonStages | None = None,
    ) -> None:
        self._stages = stages
        if stages is None:
            super().__init__(trial, readings, further)
        else:
            self._know(trial, readings, further)

    @uses
    def explain(
        self,
        metric: str | Rate,
        *,
        attribute: str | None = None,
        group: str | None = None,
        tolerance: float = 0,
        rule_out: float | None = None,
        rule_out_people: int | None = None,
    ) -> Explanation:
        """Find the columns, stages, rows and people behind the gravest row of `table(metric)`.

        Args:
            metric: A name or a `Rate`.
            attribute: Explain a row of this sensitive column instead.
            group: Explain a row of this group instead.
            tolerance, rule_out, rule_out_people: As for `assert_not_worse`.
        """
        gate = self._gate([metric], tolerance, rule_out, rule_out_people)
        Scoped.of(self._trial, self._readings, gate, Scope())  # which refuses a missing cut-off
        findings = gravest_first(gate.judge(self._readings.evidence), lambda each: each.worsening)
        for key, wanted in ("attribute", attribute), ("group", group):
            valid = dict.fromkeys(getattr(each, key) for each in findings)
            if wanted is not None and wanted not in valid:
                raise unknown(key, wanted, valid)
            findings = [each for each in findings if wanted in (None, getattr(each, key))]
        return Explanation(self._variants, self._readings.evidence, gate, findings[0])

    @uses
    def repair_errors(self) -> pd.DataFrame:
        """Measure, by column and group, how far the cleaned cells are from the data's truth."""
        return repair_errors(self._trial)

    @uses
    def distance_from_truth(self, *metrics: str | Rate) -> pd.DataFrame:
        """Set both sides' gaps and scores beside those of the same system on the true values.

        Args:
            metrics: As for `assert_not_worse`.
        """
        return distances(
            self._readings.evidence, self._against_truth, metrics_for(self._trial.data, metrics)
        )

    @uses
    def against_truth(self) -> "Comparison":
        """Compare the cleaned side with a model of the truth, to gate the harm that errors do."""
        self.asserted = True  # the duty to assert passes to the new comparison
        further = self._further and self._further._replace(with_repeats=self._repeats_of_truth)
        trial = self._against_truth
        return announced(Comparison(trial, readings_of(trial), further))

    @cached_property
    def _whole(self) -> Stage:
        """The splits of the default assertion, up to the end of their repeat."""
        assert self._stages is not None
        return self._stages.whole(lambda: self._gate([], 0, None))

    @cached_property
    def _trial(self) -> Trial:  # type: ignore[override]
        return self._whole.trial

    @cached_property
    def _readings(self) -> Readings:  # type: ignore[override]
        return self._whole.readings

    def _stage_for(self, gate: Gate, scope: Scope) -> Stage:
        scope.require_possible(gate.metrics, self._data, [side.spec for side in self._sides])
        if self._stages is None or scope or not gate.rules_out_harm:
            return super()._stage_for(gate, scope)
        return self._stages.for_gate(gate)

    def _stage_to_search(self) -> Stage:
        return (self._stages and self._stages.unchanged) or super()._stage_to_search()

    def _assert(self, gate: Gate, scope: Scope) -> None:
        __tracebackhide__ = True
        stage = self._stages.unchanged if self._stages and gate.rules_out_harm else None
        if stage and stage.trial.is_fitted:
            return self._conclude(self._check_in(Scoped.of(*stage, gate, scope)))
        # Only scores can show whether a threshold that is no probability is on their scale.
        if stage is None or not all(0 < each < 1 for each in scope.thresholds):
            return super()._assert(gate, scope)
        scope.require_possible(gate.metrics, self._data, [side.spec for side in self._sides])
        check = replace(
            without_figures(self._seen_in(View(None, *stage))._check(gate)),
            thresholds=list(scope.thresholds),
            controls=[str(name) for name in self._data.controls],
            adjusted=scope.adjusted,
        )
        return self._conclude(check)

    @cached_property
    def _variants(self) -> Variants:
        return Variants(self._trial)

    @cached_property
    def _against_truth(self) -> Trial:
        return self._with_truth(self._trial)

    def _repeats_of_truth(self, repeats: int) -> Stage:
        assert self._further is not None
        trial = self._with_truth(self._further.with_repeats(repeats).trial)
        return Stage(trial, readings_of(trial))

    def _with_truth(self, trial: Trial) -> Trial:
        with self._further.resumed() if self._further else nullcontext():
            return against_truth(trial)

    def _check(self, gate: Gate) -> ComparisonCheck:
        """Add the explanation that `--fairclean-explain` asks for."""
        check = super()._check(gate)
        finding = check.findings[0]
        evidence = self._readings.evidence
        if check.passed or not current().explain or evidence.is_unchanged or finding.opinion:
            return check
        if isinstance(evidence, ScopedEvidence):  # refits explain only the system's own cut-off
            return check
        if not gate.of_change:
            gate = Gate(gate.metrics, Limits.of(0, None))
        try:
            explanation = Explanation(self._variants, evidence, gate, finding).totals()
        except Exception as error:  # a team's model may refuse a blend; the verdict stands
            # Its message may quote cells, which a record never holds.
            note = f"explaining raised {type(error).__name__}; print .explain(metric) to see it"
            explanation = replace(check.explanation, notes=[note])
        return replace(check, explanation=explanation)


class PaperComparison(NoAssertions, Comparison):
    """A comparison under the paper's protocol, which has tables and no further fits."""

    @property
    def _variants(self) -> Variants:
        raise _no_further_fits()

    @property
    def _against_truth(self) -> Trial:
        raise _no_further_fits()


def _no_further_fits() -> UsageError:
    return UsageError("The paper's protocol has no further fits. Leave out protocol='paper'.")

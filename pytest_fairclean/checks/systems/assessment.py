"""Judging one system by itself."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from ...cleaning.stray_words import parsed_for
from ...data.dataset import Dataset
from ...errors import UsageError
from ...evaluation.systems.needed import columns_needed
from ...evaluation.systems.specs import specify
from ...report.records.checks import AssessmentCheck
from ...scratch.mirror import mirrored
from ...stats.intervals import gap_size
from ...stats.metrics import Metric, Rate, fairness_metric_named
from ...stats.verdicts import Limits
from ..call import announced, call_settings, refuse_unused
from ..judging.evidence import Evidence
from ..judging.gates import GapLimitGate, Gate, RatioLimitGate
from ..judging.pending import Pending
from ..result import uses
from ..scopes.checks import Scoped
from ..scopes.scope import Scope
from .judged import as_table
from .stages import Stages
from .trend import AssessmentTrend

_COLUMNS = ["metric", "attribute", "group", "reference", "cleaned", "low", "high"]
_FOUR_FIFTHS = 0.8
_ANY = Limits(1, 1)
"""A table shows no verdict, so any limit will do."""
_SMALL_GAP = 0.2
"""In standard deviations: a small effect, by Cohen's rule of thumb."""


def assess(data: Dataset, system: Any, **settings: Any) -> "Assessment":
    """Measure the gaps of one system, with no baseline.

    Args:
        data: The rows to decide on. Selection rates of an untrained system need no labels.
        system: `Predictions`, a `System`, or a plain cleaning.
        settings: As for `compare`.

    Example:
        assess(applicants, Predictions("hired")).assert_ratio_above("demographic_parity", 0.8)
    """
    table = parsed_for(data, system, only=columns_needed(system))
    spec = specify(system, call_settings(settings))
    if spec.settings.protocol != "default":
        raise UsageError("assess has no protocol= but the default one.")
    if "baseline" in (settings.get("dropped"), getattr(system, "dropped", None)):
        raise UsageError("assess has no baseline. Use dropped='score' or 'deny'.")
    if spec.settings.dropped == "baseline":  # a setting that is meant for the comparisons
        spec = replace(spec, settings=replace(spec.settings, dropped=None))
    refuse_unused(settings, table, [spec])
    with mirrored(system, spec.settings.model):
        stages = Stages(table, [(spec, spec)])
        (stage,) = stages.usual
        stages.leave()
    return announced(Assessment(*stage, stages.further((spec, spec))))


class Assessment(AssessmentTrend):
    """One system's decisions, as `assess` returns them."""

    def __repr__(self) -> str:
        return f"<Assessment: {self._trial.cleaned.side.name}>"

    @cached_property
    @uses
    def predictions(self) -> pd.DataFrame:
        """One row per decided row and repeat. True is favorable; `row` is a source position."""
        return self._predictions({self._trial.data.task.prediction: 1}, ["score"])

    @uses
    def table(
        self,
        *metrics: str | Rate,
        thresholds: Iterable[float] | None = None,
        adjusted: bool = False,
    ) -> pd.DataFrame:
        """List each metric's `gap` (reference minus group), with `low` and `high` for its size.

        Args:
            metrics: Metrics of a gap between groups. By default, equal opportunity, predictive
                parity and demographic parity, or without labels the last alone. For amounts,
                likewise bias parity, error parity and mean parity.
            thresholds, adjusted: As for `assert_gap_below`.
        """
        data = self._trial.data
        scope = Scope.of(thresholds, adjusted)
        usual = data.task.gaps if data.has_labels else data.task.gaps[-1:]
        gate = _GapTable([*map(fairness_metric_named, scope.named(metrics, data) or usual)], _ANY)
        scoped = Scoped.of(self._trial, self._readings, gate, scope)
        findings = scoped.main_findings()
        table = as_table(findings, _COLUMNS, self._scale).rename(columns={"cleaned": "gap"})
        return scoped.table(findings, table)

    def _default_check(self) -> AssessmentCheck:
        gate = RatioLimitGate.of("demographic_parity", _FOUR_FIFTHS)
        if not self._trial.data.task.has_outcomes:  # a mean below zero has no ratio
            gate = GapLimitGate.of("mean_parity", _SMALL_GAP)
        check = self._check_in(Scoped(self._trial, self._readings, gate, Scope()))
        if self._trial.cleaned.side.lacks_cut_off:
            return replace(check, subject=f"{check.subject} above its median")
        return check


class _GapTable(Gate):
    """Bounds the size of each gap of several metrics."""

    of_change = False

    def _asked(self, evidence: Evidence, metric: Metric) -> list[Pending]:
        return evidence.gaps(metric, gap_size)

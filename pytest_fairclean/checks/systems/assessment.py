"""Judging one system by itself."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from ...cleaning.stray_words import parsed_for
from ...data.dataset import Dataset
from ...errors import UsageError
from ...evaluation.evaluate import evaluate, no_cut_off
from ...evaluation.systems.needed import columns_needed
from ...evaluation.systems.specs import specify
from ...report.records.checks import AssessmentCheck
from ...scratch.mirror import mirrored
from ...stats.metrics import Rate
from ..call import announced, call_settings, refuse_unused
from ..judging.gates import GapLimitGate, Gate, RatioLimitGate
from ..result import uses
from ..unsaid.trials import readings_of
from .judged import Judged, as_table

_COLUMNS = ["metric", "attribute", "group", "reference", "cleaned", "low", "high"]
_FOUR_FIFTHS = 0.8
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
        (trial,) = evaluate(table, [(spec, spec)])
        readings = readings_of(trial)
    return announced(Assessment(trial, readings))


class Assessment(Judged):
    """One system's decisions, as `assess` returns them."""

    def __repr__(self) -> str:
        return f"<Assessment: {self._trial.cleaned.side.name}>"

    @cached_property
    @uses
    def predictions(self) -> pd.DataFrame:
        """One row per decided row and repeat. True is favorable; `row` is a source position."""
        return self._predictions({self._trial.data.task.prediction: 1}, ["score"])

    @uses
    def table(self, *metrics: str | Rate) -> pd.DataFrame:
        """List each metric's `gap` (reference minus group), with `low` and `high` for its size.

        Args:
            metrics: Metrics of a gap between groups. By default, equal opportunity, predictive
                parity and demographic parity, or without labels the last alone. For amounts,
                likewise bias parity, error parity and mean parity.
        """
        self._require_cut_off()
        evidence = self._readings.evidence
        if not metrics:
            gaps = evidence.task.gaps
            metrics = gaps if self._trial.data.has_labels else gaps[-1:]
        gates = [GapLimitGate.of(metric, _FOUR_FIFTHS) for metric in metrics]  # any limit will do
        findings = [finding for gate in gates for finding in gate.judge(evidence)]
        return as_table(findings, _COLUMNS, self._scale).rename(columns={"cleaned": "gap"})

    def _check(self, gate: Gate) -> AssessmentCheck:
        self._require_cut_off()
        return super()._check(gate)

    def _default_check(self) -> AssessmentCheck:
        if not self._trial.data.task.has_outcomes:  # a mean below zero has no ratio
            return super()._check(GapLimitGate.of("mean_parity", _SMALL_GAP))
        check = super()._check(RatioLimitGate.of("demographic_parity", _FOUR_FIFTHS))
        if self._trial.cleaned.side.lacks_cut_off:
            return replace(check, subject=f"{check.subject} above its median")
        return check

    def _require_cut_off(self) -> None:
        side = self._trial.cleaned.side
        if side.lacks_cut_off:
            raise no_cut_off(side.name)

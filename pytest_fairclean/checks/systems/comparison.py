"""The tables and assertions of a comparison between two systems."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from ...errors import UsageError, unknown
from ...report.records.checks import ChangeSummary, Check, ComparisonCheck, ExplanationSummary
from ...report.records.privacy import small_groups
from ...stats.metrics import Rate
from ...stats.verdicts import UNCHANGED, Limits
from ..audits.violations import check_output
from ..describing.description import describe_changes, describe_differences, side_names, side_titles
from ..describing.rates import levelling_down, precision_by_denial
from ..describing.switches import describe_switches
from ..judging.defaults import metrics_for, own_rates_for
from ..judging.gates import Gate, GroupLossGate, ImprovementGate, limits_of
from ..result import uses
from ..scopes.scope import Scope
from .judged import Judged, as_table

TABLE_COLUMNS = [
    *("metric", "attribute", "group", "reference", "baseline", "cleaned"),
    *("worsening", "low", "high", "p_value", "verdict", "opinion"),
]
_MOST_ALARMS = 3


class BaseComparison(Judged):
    """Two systems' decisions on the same rows."""

    def __repr__(self) -> str:
        baseline, cleaned = self._sides
        return f"<Comparison: {cleaned.name} against {baseline.name}, {cleaned.model_name}>"

    @cached_property
    @uses
    def predictions(self) -> pd.DataFrame:
        """One row per decided row and repeat. True is favorable; `row` is a source position."""
        return self._predictions({"baseline": 0, "cleaned": 1}, ["baseline_score", "cleaned_score"])

    @uses
    def table(
        self,
        *metrics: str | Rate,
        tolerance: float = 0,
        rule_out: float | None = None,
        rule_out_people: int | None = None,
        thresholds: Iterable[float] | None = None,
        adjusted: bool = False,
    ) -> pd.DataFrame:
        """List each metric, attribute and pair of groups, as `assert_not_worse` judges them.

        It takes that method's arguments. A second opinion that finds harm adds a row, and names
        itself in the column `opinion`.
        """
        scope = Scope.of(thresholds, adjusted)
        gate = self._gate(scope.named(metrics, self._data), tolerance, rule_out, rule_out_people)
        scoped = self._scoped(gate, scope)
        findings = scoped.readings.findings(gate)
        return scoped.table(findings, as_table(findings, TABLE_COLUMNS, self._scale))

    @uses
    def assert_not_worse(
        self,
        *metrics: str | Rate,
        tolerance: float = 0,
        rule_out: float | None = None,
        rule_out_people: int | None = None,
        thresholds: Iterable[float] | None = None,
        adjusted: bool = False,
    ) -> None:
        """Fail if a gap grows or an overall score falls, or if the data cannot rule that out.

        Args:
            metrics: Each a name or a `Rate`. By default, equal opportunity, predictive parity and
                accuracy; for amounts, bias parity, error parity and the MAE. Without labels,
                demographic parity or mean parity.
            tolerance: A worsening that is acceptable, as a share: 0.02 is 2 points. For amounts,
                limits are in the unit that `Dataset(limits_in=)` names.
            rule_out: A worsening that must be ruled out. By default, `tolerance` + 0.03, which
                for amounts is 0.03 standard deviations.
            rule_out_people: Among more than two groups, a small group need only rule out a harm
                to so many of its people. By default 10, or 0 if `rule_out` is given.
            thresholds: Check with both sides' scores cut at each of these. Where the sides' own
                cut-offs differ, they are checked too. A pass claims no other threshold.
            adjusted: Judge gaps among people who are alike in `Dataset(controls=)`. The metric is
                then demographic parity or mean parity.
        """
        __tracebackhide__ = True
        scope = Scope.of(thresholds, adjusted)
        self._assert(
            self._gate(scope.named(metrics, self._data), tolerance, rule_out, rule_out_people),
            scope,
        )

    @uses
    def assert_improves(
        self, *metrics: str | Rate, attribute: str | None = None, adjusted: bool = False
    ) -> None:
        """Fail unless every metric is significantly better, for every pair of groups.

        Args:
            metrics: As for `assert_not_worse`.
            attribute: Judge the gaps of this sensitive column only.
            adjusted: As for `assert_not_worse`.
        """
        __tracebackhide__ = True
        data = self._data
        scope = Scope.of(adjusted=adjusted)
        gate = ImprovementGate(
            metrics_for(data, scope.named(metrics, data)), Limits.of(0, None), attribute
        )
        if attribute is not None:
            if attribute not in (names := [each.name for each in data.attributes]):
                raise unknown("attribute", attribute, names)
            if all(metric.is_overall for metric in gate.metrics):
                raise UsageError(
                    "attribute= picks the gaps to judge, and none of these metrics is a gap. "
                    f"Add one, such as {data.task.gaps[0]!r}, or leave it out."
                )
        self._assert(gate, scope)

    @uses
    def assert_no_group_worse(
        self,
        rate: str | Rate | None = None,
        *,
        tolerance: float = 0,
        rule_out: float | None = None,
        rule_out_people: int | None = None,
        thresholds: Iterable[float] | None = None,
    ) -> None:
        """Fail if any group's own rate worsens, whatever becomes of the gap.

        Args:
            rate: Such as "precision", or a `Rate`. By default recall, or without labels the
                selection rate. For amounts, "bias" (the default), "mean_prediction" or "mae".
            tolerance: As for `assert_not_worse`.
            rule_out: As for `assert_not_worse`.
            rule_out_people: As for `assert_not_worse`.
            thresholds: As for `assert_not_worse`.
        """
        __tracebackhide__ = True
        metrics = own_rates_for(self._data, rate)
        limits = limits_of(tolerance, rule_out, self._units, rule_out_people)
        self._assert(GroupLossGate(metrics, limits), Scope.of(thresholds))

    @uses
    def assert_schema(self, schema: Any) -> None:
        """Fail unless what the cleaning puts out meets a schema in every split.

        Args:
            schema: A pandera `DataFrameSchema`, `DataFrameModel` or YAML file.
        """
        __tracebackhide__ = True
        self._conclude(check_output(self._trial, schema))

    def _gate(
        self,
        metrics: Sequence[str | Rate],
        tolerance: float,
        rule_out: float | None,
        rule_out_people: int | None = None,
    ) -> Gate:
        limits = limits_of(tolerance, rule_out, self._units, rule_out_people)
        return Gate(metrics_for(self._data, metrics), limits)

    def _default_check(self) -> Check:
        return self._check_of(self.assert_not_worse)

    def _check(self, gate: Gate) -> ComparisonCheck:
        trial = self._trial
        check = super()._check(gate)
        switches = describe_switches(self._readings.evidence_for(check.findings[0]))
        levelling = levelling_down(check.findings, check.rates, self._units)
        if check.passed:
            levelling += precision_by_denial(check.findings, self._readings.evidence)
        warnings = [*levelling, *self._alarms(check), *check.warnings]
        shared: dict[str, Any] = vars(check) | {"kind": "comparison", "warnings": warnings}
        if check.verdict != UNCHANGED:
            shared["looser_bounds"] = gate.looser_bounds(self._readings.evidence)
        return ComparisonCheck(
            **shared,
            baseline=side_names(trial)[0],
            sides=side_titles(trial),
            differences=list(describe_differences(trial)),
            changes=self._changes,
            explanation=ExplanationSummary(decisions=switches),
        )

    @cached_property
    def _changes(self) -> ChangeSummary:
        return describe_changes(self._trial)

    def _alarms(self, check: Check) -> list[str]:
        """List what a verdict does not cover, and its reader would want to know."""
        withheld = small_groups(check)
        alarms = [
            f"{each.share:.0%} of the rows of {each.group!r} ({each.attribute}) are dropped"
            for each in self._changes.dropped.groups
            if each.share > 0.5 and (each.attribute, each.group) not in withheld
        ][:_MOST_ALARMS]
        accuracy = self._description["accuracy"]
        if accuracy.baseline is not None and 1 - accuracy.cleaned < (1 - accuracy.baseline) / 2:
            alarms.append("the change halves the model's errors; make sure that no label leaks in")
        return alarms

"""The trend of the gaps of a system that is not trained here."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import UsageError
from ...evaluation.study import no_cut_off
from ...stats.amounts import Mean
from ...stats.estimates import Measure
from ...stats.metrics import Rate, fairness_metric_named
from ...stats.verdicts import WORSE, Limits
from ..judging.evidence import Evidence
from ..judging.gates import Gate
from ..judging.groups import finer_attributes, judged_groups
from ..result import uses
from ..trends.courses import Followed, Timeline
from ..trends.result import drift_check, drift_limits, trend_table
from ..trends.verdicts import NO_DRIFT, drifts_of
from ..unsaid.others import objections_to, other_evidence
from .judged import Judged

_DESCRIBED = ("subject", "data", "settings", "systems", "scale", "limits_in", "notes")


class AssessmentTrend(Judged):
    """Follows the gaps of stored predictions or of a frozen model."""

    @uses
    def trend(self, metric: str | Rate | None = None) -> pd.DataFrame:
        """List each pair of groups' rates in each period of `Dataset(time=)`.

        `of` names the rate. `low` and `high` bound the `difference`, which is
        `rate - reference_rate`. A period with under ten people of either group is left out.

        Args:
            metric: A metric of a gap. By default demographic parity, or for amounts mean parity.
        """
        rates = self._rates_to_follow(metric)
        timeline, followed = self._followed(self._readings.evidence, rates)
        return trend_table(timeline, followed, self._units).drop(columns="column")

    @uses
    def assert_no_drift(
        self,
        tolerance: float = 0,
        *,
        metric: str | Rate | None = None,
        rule_out: float | None = None,
    ) -> None:
        """Fail if a gap has clearly grown or changed sides, slowly or at a step.

        A steady gap passes, however large. A pass gives the most that any may have grown.

        Args:
            tolerance: A growth that is acceptable, as a share: 0.02 is 2 points. For amounts,
                limits are in the unit that `Dataset(limits_in=)` names.
            metric: As for `trend`.
            rule_out: A growth that must be ruled out. By default, none has to be.
        """
        __tracebackhide__ = True
        limits = drift_limits(tolerance, rule_out, self._units)
        rates = self._rates_to_follow(metric)
        readings = self._readings
        alpha = readings.evidence.alpha
        timeline, followed = self._followed(readings.evidence, rates)
        drifts = drifts_of(timeline, followed, limits, alpha)
        needs_labels = any(each.needs_labels for each in rates)
        questions = list(objections_to(readings, of_change=False, needs_labels=needs_labels))
        others = []
        for condition, question, evidence in other_evidence(self._trial, readings):
            gravest = drifts_of(*self._followed(evidence, rates), limits, alpha)[0]
            others.append(gravest.most or 0)
            if gravest.verdict != NO_DRIFT:
                doubt = "a gap grows" if gravest.verdict == WORSE else "a gap may grow"
                questions.append(f"{doubt} {condition}; {question}")
        description = {name: self._description[name] for name in _DESCRIBED}
        description["most_otherwise"] = max(others, default=None)
        self._conclude(drift_check(self._data, timeline, drifts, limits, questions, description))

    def _rates_to_follow(self, name: str | Rate | None) -> Sequence[Measure]:
        side = self._sides[1]
        task = self._data.task
        if side.is_trained:
            raise UsageError(
                f"{side.name} is trained anew for each period, so a trend would mix its drift "
                "with its learning. Assess Predictions(...), or a fitted model with refit=False."
            )
        if side.lacks_cut_off:
            raise no_cut_off(side.name)
        metric = fairness_metric_named(task.gaps[-1] if name is None else name)
        Gate([metric], Limits(0, np.inf)).require_meaning(self._readings.evidence)
        return metric.rates

    def _followed(
        self, evidence: Evidence, rates: Sequence[Measure]
    ) -> tuple[Timeline, Iterator[Followed]]:
        outcomes = evidence.outcomes_for(tuple(rates))
        terms = [
            (rate.terms(outcomes, 1), None)
            if isinstance(rate, Mean)
            else _as_mean(rate, outcomes.cells[1])
            for rate in rates
        ]
        groupings = [(each, evidence.judged[each.name], False) for each in evidence.attributes]
        groupings += [
            (each, judged_groups(self._data, each, outcomes.row, self._trial.settings), True)
            for each in finer_attributes(self._data, outcomes.row)
        ]
        followed = (
            Followed(rate.name, attribute, judged, values, among, is_finer=is_finer)
            for rate, (values, among) in zip(rates, terms, strict=True)
            for attribute, judged, is_finer in groupings
        )
        return Timeline(self._data, outcomes.row, evidence.alpha), followed


def _as_mean(rate: Measure, cells: Array) -> tuple[Array, Array]:
    """Give each row its term of a rate, and mark the rows that the rate is of."""
    if isinstance(rate, Rate):
        terms = rate.of(np.eye(4))
        counts = ~np.isnan(terms)
        totals = np.array([7.0, 2, 3, 5])
        if counts.any() and np.isclose(
            np.average(terms[counts], weights=totals[counts]), rate.of(totals)
        ):
            return np.nan_to_num(terms)[cells], counts[cells]
    raise UsageError(
        f"A trend follows a share of rows, such as recall, and {rate.name} is none. "
        "Use a metric such as equal_opportunity."
    )

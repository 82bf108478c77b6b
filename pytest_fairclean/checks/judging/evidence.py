"""Estimates from decisions and scores by row. Nothing here knows how they were made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...data.groups.attributes import Attribute
from ...data.task import Task
from ...report.records.findings import Finding
from ...report.records.reasons import TooFewGroups
from ...stats import intervals
from ...stats.amounts import BIAS, PREDICTION, Mean
from ...stats.degenerate import Doubt, doubts_about_amounts, doubts_about_decisions
from ...stats.dominance import dominated_groups
from ...stats.estimates import Estimates, Measure, Outcomes, estimate_rates
from ...stats.intervals import Interval
from ...stats.metrics import Metric, need_labels
from ...stats.verdicts import Judgement, Limits, growth_for_change, judge
from .groups import everyone_else, smallest_groups
from .obstacles import too_few, too_uneven
from .pending import Pending

Quantity = Callable[[Estimates, Array, Array], Interval]
"""From estimates and pairs of groups to an interval for each pair."""


@dataclass(frozen=True, eq=False)
class Evidence:
    outcomes: Outcomes
    has_label: Array
    """By source row."""
    attributes: Sequence[Attribute]
    judged: dict[str, Array]
    """For each attribute, which of its groups are large enough to be judged."""
    alpha: float
    is_unchanged: bool = False
    """Whether the two sides are one system that got the same data."""
    trusts_selections: bool = False
    """Whether a selection rate counts even if the decisions say little about the labels."""
    estimator: Callable[[Outcomes, Sequence[Measure], Array, int], Estimates] = estimate_rates
    higher_is_better: tuple[bool, bool] = (True, True)
    """For each side, False if a threshold is on the risk."""

    @property
    def task(self) -> Task:
        return self.outcomes.task

    @cached_property
    def everyone(self) -> Attribute:
        return Attribute("", ["everyone"], np.zeros(len(self.has_label), dtype=np.int8))

    @cached_property
    def together(self) -> "Evidence":
        """The attributes of more than two groups, each as its reference and everyone else."""
        pooled = (everyone_else(each, self.judged[each.name]) for each in self.attributes)
        return self.in_two([each for each in pooled if each is not None])

    def in_two(self, attributes: Sequence[Attribute]) -> "Evidence":
        """Take attributes of two groups each, in place of its own."""
        judged = {each.name: np.ones(2, dtype=bool) for each in attributes}
        return replace(self, attributes=attributes, judged=judged)

    def attribute_of(self, finding: Finding) -> Attribute:
        """Return the attribute whose groups a finding names, or for an overall score `everyone`."""
        source = self.together if finding.is_together and not finding.members else self
        found = next((a for a in source.attributes if a.name == finding.attribute), self.everyone)
        if not finding.members:
            return found
        is_member = np.isin(found.groups, finding.members)
        return smallest_groups(found, self.judged[found.name], is_member) or found

    @cached_property
    def labelled(self) -> Outcomes:
        return self.outcomes.among(self.has_label[self.outcomes.row])

    @cached_property
    def doubts(self) -> list[Doubt]:
        """The sides that hardly decide, and so have no gaps."""
        has_labels = bool(len(self.labelled.row))
        if not self.task.has_outcomes:
            return doubts_about_amounts(self.labelled if has_labels else self.outcomes, has_labels)
        return doubts_about_decisions(self.labelled) if has_labels else []

    @cached_property
    def _estimates(self) -> dict[tuple[str, tuple[Measure, ...]], Estimates]:
        return {}

    def outcomes_for(self, rates: tuple[Measure, ...]) -> Outcomes:
        """Return the labelled rows if the rates need labels, and else all rows."""
        return self.labelled if need_labels(rates) else self.outcomes

    def estimates(self, attribute: Attribute, rates: tuple[Measure, ...]) -> Estimates:
        key = attribute.name, rates
        if key not in self._estimates:
            self._estimates[key] = self._estimate(attribute, rates)
        return self._estimates[key]

    def gap_changes(self, metric: Metric) -> list[Pending]:
        """Ask whether each of a metric's gaps grows or changes sides, for everyone else too."""
        return [
            *self._changes(metric),
            *(each.as_together() for each in self.together._changes(metric)),
        ]

    def group_losses(self, metric: Metric) -> list[Pending]:
        """Ask whether each group's own rate falls, and that of everyone else."""
        together = [self.together.losses(metric, each) for each in self.together.attributes]
        return [
            *(self.losses(metric, each) for each in self.attributes),
            *(each.as_together() for each in together),
        ]

    def gaps(
        self,
        metric: Metric,
        quantity: Quantity,
        *,
        signed: Quantity | None = None,
        as_ratio: bool = False,
    ) -> list[Pending]:
        """Make a finding for each attribute and pair of groups. With `signed`, both sides count."""
        pending = []
        for attribute in self.attributes:
            references, groups = attribute.pairs(self.judged[attribute.name])
            if not len(groups):
                pending.append(_no_groups(metric.name, metric.rates, attribute))
                continue
            estimates = self.estimates(attribute, metric.rates)
            findings = _pair_findings(metric, attribute, estimates, references, groups, as_ratio)
            findings = [
                too_few(finding, estimates, metric.rates, attribute, pair, signed is not None)
                for finding, *pair in zip(findings, groups, references, strict=True)
            ]
            uneven = self._uneven_groups(metric, attribute, of_change=signed is not None)
            findings = [too_uneven(finding, uneven) for finding in findings]
            floors = estimates.floor.max(axis=0)
            pending.append(
                Pending(
                    findings,
                    quantity(estimates, references, groups),
                    (signed or quantity)(estimates, references, groups),
                    np.maximum(floors[references], floors[groups]),
                )
            )
        return pending

    def losses(self, metric: Metric, attribute: Attribute) -> Pending:
        """Ask whether each group's own rate falls, or with `everyone` an overall score."""
        estimates = self.estimates(attribute, metric.rates)
        is_overall = attribute is self.everyone
        groups = np.flatnonzero([True] if is_overall else self.judged[attribute.name])
        if not len(groups):
            return _no_groups(metric.name, metric.rates, attribute)
        findings = []
        for group in groups:
            finding = Finding(
                metric=metric.name,
                rate=metric.rates[0].name,
                baseline=estimates.values[0, group],
                cleaned=estimates.values[1, group],
            )
            if not is_overall:
                finding = replace(finding, attribute=attribute.name, group=attribute.groups[group])
            findings.append(
                too_few(finding, estimates, metric.rates, attribute, [int(group)], True)
            )
        uneven = self._uneven_groups(metric, attribute, of_change=True)
        findings = [too_uneven(finding, uneven) for finding in findings]
        higher_is_better = all(rate.higher_is_better for rate in metric.rates)
        interval = intervals.loss(estimates, groups, higher_is_better)
        return Pending(findings, interval, interval, estimates.floor.max(axis=0)[groups])

    def judgements(
        self, pending: Sequence[Pending], limits: Limits, alpha: float, of_change: bool
    ) -> list[Judgement]:
        """Judge the pending findings together."""
        bounds = [each.bounds for each in pending]
        judgements = judge([each.interval for each in pending], limits, alpha, bounds=bounds)
        if not of_change:
            return judgements
        floors = [floor for each in pending for floor in each.floors]
        return [
            replace(each, growth=growth_for_change(each, floor, limits, alpha))
            for each, floor in zip(judgements, floors, strict=True)
        ]

    def _changes(self, metric: Metric) -> list[Pending]:
        growths = self.gaps(metric, intervals.gap_growth, signed=intervals.gap_shift)
        turns = [
            self.gaps(replace(metric, rates=(rate,)), intervals.gap_turn, signed=intervals.gap_turn)
            for rate in metric.rates
        ]
        return [replace(each, turns=own) for each, *own in zip(growths, *turns, strict=True)]

    def _uneven_groups(
        self, metric: Metric, attribute: Attribute, of_change: bool
    ) -> dict[str, float]:
        """Name the groups whose mean a few people dominate, with their share."""
        outcomes = self.outcomes_for(metric.rates)
        count = len(attribute.groups)
        return {
            attribute.groups[group]: share
            for mean in metric.rates
            if isinstance(mean, Mean)
            for group, share in dominated_groups(
                outcomes, mean, attribute.codes, count, of_change
            ).items()
        }

    def _estimate(self, attribute: Attribute, rates: tuple[Measure, ...]) -> Estimates:
        outcomes = self.outcomes_for(rates)
        return self.estimator(outcomes, rates, attribute.codes, len(attribute.groups))


def _pair_findings(
    metric: Metric,
    attribute: Attribute,
    estimates: Estimates,
    references: Array,
    groups: Array,
    as_ratio: bool,
) -> list[Finding]:
    values = estimates.values.reshape(2, len(metric.rates), -1)
    first = values[..., references]
    second = values[..., groups]
    shown = first - second
    signs = np.array([[1 if _lower_is_worse(rate) else -1] for rate in metric.rates])
    is_reference_behind = signs * shown[1] < 0
    distance = np.abs(shown)
    gaps = np.fmax.reduce(distance[1])
    if as_ratio:
        with np.errstate(all="ignore"):
            shown = np.minimum(first, second) / np.maximum(first, second)
        distance = 1 - shown
    # A metric of several rates shows the one that is furthest from parity.
    leading = np.nan_to_num(distance, nan=-1).argmax(axis=1)
    return [
        Finding(
            metric=metric.name,
            rate=metric.rates[leading[1, i]].name,
            attribute=attribute.name,
            group=attribute.groups[group],
            reference=attribute.groups[reference],
            is_reference_worse_off=bool(is_reference_behind[leading[1, i], i]),
            of_many=len(attribute.groups) > 2,
            baseline=shown[0, leading[0, i], i],
            cleaned=shown[1, leading[1, i], i],
            gap=gaps[i],
        )
        for i, (reference, group) in enumerate(zip(references, groups, strict=True))
    ]


def _lower_is_worse(rate: Measure) -> bool:
    """An amount may be good or bad to get, so markers name the group that gets less."""
    return rate.higher_is_better or (isinstance(rate, Mean) and rate in (BIAS, PREDICTION))


def _no_groups(metric: str, rates: tuple[Measure, ...], attribute: Attribute) -> Pending:
    finding = Finding(
        metric=metric,
        rate=rates[0].name,
        attribute=attribute.name,
        reasons=(TooFewGroups(),),
    )

    def undefined(z: Array) -> tuple[Array, Array]:
        return z * np.nan, z * np.nan

    return Pending([finding], undefined, undefined, np.zeros(1))

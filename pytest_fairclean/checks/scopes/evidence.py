"""Evidence at one of several thresholds, or among people with like controls."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Array
from ...data.groups.attributes import Attribute
from ...report.records.findings import Finding
from ...report.records.reasons import Question
from ...stats.adjusted import Adjusted
from ...stats.estimates import MIN_PEOPLE
from ...stats.intervals import Interval
from ...stats.metrics import Metric, is_adjustable
from ...stats.verdicts import WORSE, Judgement, Limits
from ..judging.evidence import Evidence, Quantity
from ..judging.obstacles import too_uneven
from ..judging.pending import Pending

_MOST_LEFT_OUT = 0.2
_FEW_COUNTERPARTS = (
    "a control nearly tells the groups apart, so it cannot explain their gap. Take it out of "
    "controls=, merge its categories, or judge the raw gap."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScopedEvidence(Evidence):
    adjusted: Adjusted | None = None
    """What stands in for a selection rate or a mean amount in gaps."""
    thresholds: int = 1
    """How many the assertion checks."""

    @classmethod
    def of(cls, evidence: Evidence, **changes: Any) -> "ScopedEvidence":
        given = {each.name: getattr(evidence, each.name) for each in fields(evidence)}
        return cls(**given | changes)

    def judgements(
        self, pending: Sequence[Pending], limits: Limits, alpha: float, *args: Any, **options: Any
    ) -> list[Judgement]:
        """Correct `worse` over the thresholds. A pass needs each of them, and so no correction."""
        judge = super().judgements
        alone = judge(pending, limits, alpha, *args, **options)
        if self.thresholds == 1 or all(each.verdict != WORSE for each in alone):
            return alone
        corrected = judge(pending, limits, alpha / self.thresholds, *args, **options)
        otherwise = judge(pending, replace(limits, tolerance=np.inf), alpha, *args, **options)
        return [
            replace(own, verdict=other.verdict, growth=other.growth)
            if own.verdict == WORSE and strict.verdict != WORSE
            else own
            for own, strict, other in zip(alone, corrected, otherwise, strict=True)
        ]

    def gaps(self, metric: Metric, quantity: Quantity, **options: Any) -> list[Pending]:
        """Adjust one pair of groups at a time, as each pair has its own counterparts."""
        if self.adjusted is None or not is_adjustable(metric):
            return super().gaps(metric, quantity, **options)
        pending = []
        for attribute in self.attributes:
            pairs = list(zip(*attribute.pairs(self.judged[attribute.name]), strict=True))
            if not pairs:
                alone = replace(self, attributes=[attribute], adjusted=None)
                pending += alone.gaps(metric, quantity, **options)
                continue
            uneven = self._uneven_groups(metric, attribute, of_change="signed" in options)
            has_reference = attribute.has_privileged or attribute.is_against_first
            parts = []
            for pair in pairs:
                evidence = self.between(attribute, *pair)
                (part,) = evidence.gaps(
                    replace(metric, rates=(self.adjusted,)), quantity, **options
                )
                finding = replace(part.findings[0], of_many=len(attribute.groups) > 2)
                finding = evidence.questioned(finding, has_reference and pair[0] == 0)
                finding = too_uneven(finding, uneven)
                parts.append(replace(part, findings=[finding]))
            pending.append(_joined(parts))
        return pending

    def between(self, attribute: Attribute, reference: int, group: int) -> "ScopedEvidence":
        """Keep two groups of one attribute."""
        key = attribute.name, reference, group
        if key not in self._pairs:
            places = np.full(len(attribute.groups) + 1, -1, dtype=np.int8)
            places[[reference, group]] = 0, 1
            names = [attribute.groups[reference], attribute.groups[group]]
            two = Attribute(attribute.name, names, places[attribute.codes])
            self._pairs[key] = replace(
                self,
                outcomes=self.outcomes.among(two.codes[self.outcomes.row] >= 0),
                attributes=[two],
                judged={two.name: np.ones(2, dtype=bool)},
            )
        return self._pairs[key]

    @cached_property
    def counterparts(self) -> tuple[Array, Array]:
        """Count the rows of the two groups that `between` kept, and those with counterparts."""
        assert self.adjusted is not None
        (two,) = self.attributes
        rows = self.outcomes.scored
        overlap = self.adjusted.overlap(self.outcomes, two.codes)
        return two.sizes(rows), two.sizes(rows[:0] if overlap is None else rows[overlap.kept])

    def questioned(self, finding: Finding, has_reference: bool) -> Finding:
        """Give a finding a reason if it leaves out much of the smaller or the protected group."""
        rows, kept = self.counterparts
        if rows.min() < MIN_PEOPLE:
            return finding
        concerned = [int(rows.argmin()), *([1] if has_reference else [])]
        own = min(concerned, key=lambda group: kept[group] / rows[group])
        if rows[own] - kept[own] <= _MOST_LEFT_OUT * rows[own]:
            return finding
        groups = self.attributes[0].groups
        why = (
            f"only {kept[own]:,} of the {rows[own]:,} rows of {groups[own]} have "
            f"counterparts with like controls in {groups[1 - own]}"
        )
        return replace(finding, reasons=(Question(why=why, advice=_FEW_COUNTERPARTS),))

    @cached_property
    def _pairs(self) -> dict[tuple[str, int, int], "ScopedEvidence"]:
        return {}


def _joined(parts: Sequence[Pending]) -> Pending:
    """Set the findings, intervals and arrays of several side by side."""

    def joined(values: list[Any]) -> Any:
        if isinstance(values[0], list):
            return [each for value in values for each in value]
        return _side_by_side(values) if callable(values[0]) else np.concatenate(values)

    names = [each.name for each in fields(Pending)]
    return Pending(**{name: joined([getattr(part, name) for part in parts]) for name in names})


def _side_by_side(intervals: Sequence[Interval]) -> Interval:
    """Join intervals of one check each."""

    def interval(z: Array) -> tuple[Array, Array]:
        each_z = np.broadcast_to(z, (*np.shape(z)[:-1], len(intervals)))
        ends = [part(each_z[..., [i]]) for i, part in enumerate(intervals)]
        low, high = np.concatenate(ends, axis=-1)
        return low, high

    return interval

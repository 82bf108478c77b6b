"""Judging how flags fall on groups, and whether that has grown since an earlier batch."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

import numpy as np

from ...arrays import Array, mask_of
from ...data.groups.attributes import Attribute
from ...data.groups.values import fold
from ...evaluation.flags.flagging import Flagged
from ...report.records.audits import AUDIT_METRIC
from ...report.records.checks import Finding
from ...report.records.reasons import Reason, TooFewGroups, TooFewPeople
from ...settings import Settings
from ...stats.estimates import MIN_PEOPLE
from ...stats.intervals import growth_of_size, independent_sum, magnitude
from ...stats.shares import Population, Shares, difference, g_test
from ...stats.verdicts import INCONCLUSIVE, WORSE, Judgement, Limits, critical_value, judge
from ..judging.groups import judged_groups
from ..judging.reasons import rows_needed

DISPARATE = "disparate"
_VERDICTS = {WORSE: DISPARATE, INCONCLUSIVE: INCONCLUSIVE}

FlagSets = Mapping[Hashable, Array]
"""A mask of rows for each column, or under None for whole rows."""


class Grouping:
    """The counted rows of one batch, by the groups of one attribute."""

    def __init__(self, flagged: Flagged, attribute: Attribute, settings: Settings) -> None:
        data = flagged.data
        self.attribute = attribute
        self.judged = judged_groups(data, attribute, flagged.among, settings)
        codes = np.where(mask_of(flagged.among, len(data)), attribute.codes, -1)
        self.population = Population(codes, len(attribute.groups), data.weights, data.person_ids)

    def shares(self, flags: Array) -> Shares:
        return self.population.shares(flags)


@dataclass(frozen=True)
class Counts:
    """Sets of flags, ready to be compared between a grouping's groups."""

    grouping: Grouping
    flag_sets: FlagSets
    earlier: "Counts | None" = None


def disparities(
    counts: Sequence[Counts], limits: Limits, alpha: float, rows: int, only_failing: bool = False
) -> list[Finding]:
    """Judge every set of flags and pair of groups together. `rows` is the number counted."""
    compared = [_Compared(each) for each in counts]
    judgements = iter(judge([each.size for each in compared], limits, alpha))
    findings = []
    for each in compared:
        own = list(islice(judgements, len(each)))
        for finding, judgement in each.findings(own, alpha, only_failing):
            if finding.verdict == INCONCLUSIVE and not finding.reasons:
                finding = replace(
                    finding,
                    rows_needed=rows_needed(judgement.growth, rows),
                    supported_limit=limits.tolerance + (finding.high or 0) - (finding.low or 0),
                )
            findings.append(finding)
    return findings


class _Batch:
    """One batch's shares, by set of flags and group."""

    def __init__(self, counts: Counts, references: Array, groups: Array) -> None:
        grouping = counts.grouping
        self.names = grouping.attribute.groups
        self.has_pairs = bool(len(grouping.attribute.pairs(grouping.judged)[0]))
        self.shares = [grouping.shares(flags) for flags in counts.flag_sets.values()]
        self.rates = np.reshape([each.rate for each in self.shares], (-1, len(self.names)))
        self.people = np.reshape([each.people for each in self.shares], self.rates.shape)
        self.has_enough = (self.people >= MIN_PEOPLE - 1e-9) & self.has_pairs
        self.signed = difference(self.rates, self.people * self.has_enough, references, groups)

    def reasons(self, flags: int, *groups: int, is_earlier: bool = False) -> tuple[Reason, ...]:
        if not self.has_pairs:
            return (TooFewGroups(),)
        for group in groups:
            if not self.has_enough[flags, group]:
                people = int(np.nan_to_num(self.people[flags, group]))
                reason = TooFewPeople(group=self.names[group], people=people, needed=MIN_PEOPLE)
                return (replace(reason, is_earlier=is_earlier),)
        return ()


class _Compared:
    """The differences between one attribute's groups: each set of flags has its pairs in turn."""

    def __init__(self, counts: Counts) -> None:
        attribute = self._attribute = counts.grouping.attribute
        self._columns = [None if name is None else str(name) for name in counts.flag_sets]
        self._pairs = attribute.pairs(counts.grouping.judged)
        if not len(self._pairs[0]):  # one pair stands for them all, to say that none is judged
            self._pairs = attribute.pairs(np.arange(len(attribute.groups)) < 2)
        self._now = _Batch(counts, *self._pairs)
        self._earlier = None if counts.earlier is None else _Batch(counts.earlier, *self._pairs)
        self._shown = signed = self._now.signed
        self.size = magnitude(signed)
        if self._earlier is not None:
            change, total = (independent_sum(signed, self._earlier.signed, s) for s in (-1, 1))
            self._shown = self.size = growth_of_size(change, total)

    def __len__(self) -> int:
        return len(self._columns) * len(self._pairs[0])

    def findings(
        self, judgements: Sequence[Judgement], alpha: float, only_failing: bool
    ) -> Iterator[tuple[Finding, Judgement]]:
        lows, highs = self._shown(np.array(critical_value(alpha)))
        p_values = np.ravel([g_test(shares, *self._pairs) for shares in self._now.shares])
        places = product(range(len(self._columns)), zip(*self._pairs, strict=True))
        for i, ((flags, pair), judgement) in enumerate(zip(places, judgements, strict=True)):
            if judgement.verdict in _VERDICTS or not only_failing:
                finding = Finding(
                    **self._described(flags, *pair),
                    worsening=judgement.estimate,
                    low=lows[i],
                    high=highs[i],
                    size_high=judgement.high,
                    p_value=p_values[i],
                    verdict=_VERDICTS.get(judgement.verdict, "no disparity"),
                )
                yield finding, judgement

    def _described(self, flags: int, reference: int, group: int) -> dict[str, Any]:
        rates = self._now.rates[flags]
        reasons = self._now.reasons(flags, group, reference)
        before = None
        if earlier := self._earlier:
            reasons = reasons or earlier.reasons(flags, group, reference, is_earlier=True)
            before = earlier.rates[flags, group] - earlier.rates[flags, reference]
        names = self._attribute.groups
        return {
            "metric": AUDIT_METRIC,
            "rate": "share of rows",
            "attribute": self._attribute.name,
            "group": names[group],
            "reference": names[reference],
            "of_many": len(names) > 2,
            "column": self._columns[flags],
            "group_rate": rates[group],
            "reference_rate": rates[reference],
            "baseline": before,
            "cleaned": rates[group] - rates[reference],
            "gap": abs(rates[group] - rates[reference]),
            "reasons": reasons,
        }


def in_groups_of(new: Attribute, old: Attribute) -> Attribute:
    """Renumber an earlier batch's groups as the new batch has them."""
    are_two_sides = [each.has_privileged and not each.is_against_first for each in (new, old)]
    if all(are_two_sides) and len(new.groups) == len(old.groups) == 2:
        return replace(new, codes=old.codes)  # a predicate's names vary with the values
    places = {fold(name): place for place, name in enumerate(new.groups)}
    renumbered = np.array([*(places.get(fold(name), -1) for name in old.groups), -1])
    return replace(new, codes=renumbered[old.codes])

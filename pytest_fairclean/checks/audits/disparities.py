"""Judging how flags fall on groups, and whether that has grown since an earlier batch."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np

from ...arrays import Array, mask_of
from ...data.groups.attributes import Attribute
from ...data.groups.values import fold
from ...evaluation.flags.flagging import Flagged
from ...report.records.audits import AUDIT_METRIC
from ...report.records.findings import Finding, LooserBound
from ...report.records.reasons import Reason, TooFewGroups, TooFewPeople
from ...settings import Settings
from ...stats.estimates import MIN_PEOPLE
from ...stats.intervals import Interval, either, growth_of_size, independent_sum, magnitude, turned
from ...stats.shares import Population, Shares, difference, g_test
from ...stats.verdicts import (
    INCONCLUSIVE,
    WORSE,
    Judgement,
    Limits,
    as_new_gap,
    critical_value,
    judge,
)
from ..judging.groups import everyone_else, judged_groups, smallest_groups
from ..judging.obstacles import rows_needed

DISPARATE = "disparate"
_NO_DISPARITY = "no disparity"
_VERDICTS = {WORSE: DISPARATE, INCONCLUSIVE: INCONCLUSIVE}
_FEWEST_ROWS = 1000
"""A smaller group could seldom rule out 2 points, so everyone else answers for it."""

FlagSets = Mapping[Hashable, Array]
"""A mask of rows for each column, or under None for whole rows."""


class Grouping:
    """The counted rows of one batch, by the groups of one attribute."""

    def __init__(self, flagged: Flagged, attribute: Attribute, settings: Settings) -> None:
        data = flagged.data
        self._batch = flagged, settings
        self.attribute = attribute
        self.is_small = attribute.sizes(np.arange(len(data))) < _FEWEST_ROWS
        self.judged = judged_groups(data, attribute, flagged.among, settings)
        codes = np.where(mask_of(flagged.among, len(data)), attribute.codes, -1)
        self.population = Population(codes, len(attribute.groups), data.weights, data.person_ids)

    def shares(self, flags: Array) -> Shares:
        return self.population.shares(flags)

    def regrouped(self, attribute: Attribute | None) -> "Grouping | None":
        flagged, settings = self._batch
        return Grouping(flagged, attribute, settings) if attribute else None


@dataclass(frozen=True)
class Counts:
    """Sets of flags, ready to be compared between a grouping's groups."""

    grouping: Grouping
    flag_sets: FlagSets
    earlier: "Counts | None" = None

    def pooled(self, pool: Callable[[Attribute], Attribute | None]) -> "Counts | None":
        """Count both batches by the two groups that `pool` makes, if it makes any."""
        grouping = self.grouping.regrouped(pool(self.grouping.attribute))
        earlier = self.earlier.pooled(pool) if self.earlier else None
        return Counts(grouping, self.flag_sets, earlier) if grouping else None


def disparities(
    counts: Sequence[Counts], limits: Limits, alpha: float, rows: int, only_failing: bool = False
) -> list[Finding]:
    """Judge every set of flags and pair of groups together. `rows` is the number counted."""
    compared = [part for each in counts for part in _comparisons(each, limits)]
    judgements = iter(judge([each.size for each in compared], limits, alpha))
    turns = iter(
        judge([each.turn for each in compared if each.turn is not None], Limits(0, np.inf), alpha)
    )
    findings = []
    for each in compared:
        own = list(islice(judgements, len(each)))
        own_turns = list(islice(turns, 0 if each.turn is None else len(each)))
        for finding, judgement in each.findings(own, own_turns, limits, alpha, only_failing):
            if finding.verdict == INCONCLUSIVE and not finding.reasons:
                finding = replace(
                    finding,
                    rows_needed=rows_needed(judgement.growth, rows),
                    supported_limit=limits.tolerance + (finding.high or 0) - (finding.low or 0),
                )
            findings.append(finding)
    return findings


def _comparisons(counts: Counts, limits: Limits) -> Iterator["_Compared"]:
    """Compare the groups in pairs, everyone else together, and the small groups together."""
    judged, is_small = counts.grouping.judged, counts.grouping.is_small
    together = counts.pooled(partial(everyone_else, judged=judged))
    is_small = is_small & (together is not None and not limits.is_stated)
    yield _Compared(counts, is_small)
    if together:
        yield _Compared(together, np.array([False, False]), is_together=True)
    if smallest := counts.pooled(partial(smallest_groups, judged=judged, is_small=is_small)):
        yield _Compared(smallest, np.array([False, True]), is_together=True)


def small_groups_in(findings: Sequence[Finding]) -> list[LooserBound]:
    """List the groups that need not rule out a disparity of their own."""
    held = {
        (each.attribute, group)
        for each in findings
        if each.rule_out is not None
        for group in (each.reference, each.group)
    }
    small = (
        LooserBound(attribute=str(each.attribute), group=str(group), rate=each.rate, rule_out=None)
        for each in findings
        if not (each.opinion or each.is_together)
        for group in (each.reference, each.group)
        if (each.attribute, group) not in held
    )
    return sorted(set(small), key=lambda each: (each.attribute, each.group))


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
    """The differences between one attribute's groups: each set of flags has its pairs in turn.

    The groups that `is_small` marks fail only when disparate.
    """

    def __init__(self, counts: Counts, is_small: Array, is_together: bool = False) -> None:
        self._is_together = is_together
        attribute = self._attribute = counts.grouping.attribute
        self._columns = [None if name is None else str(name) for name in counts.flag_sets]
        self._pairs = attribute.pairs(counts.grouping.judged)
        if not len(self._pairs[0]):  # one pair stands for them all, to say that none is judged
            self._pairs = attribute.pairs(np.arange(len(attribute.groups)) < 2)
        self._is_small = np.tile(is_small[np.array(self._pairs)].any(axis=0), len(self._columns))
        self._now = _Batch(counts, *self._pairs)
        self._earlier = None if counts.earlier is None else _Batch(counts.earlier, *self._pairs)
        self._shown = signed = self._now.signed
        self.size = magnitude(signed)
        self.turn: Interval | None = None
        if self._earlier is not None:
            change, total = (independent_sum(signed, self._earlier.signed, s) for s in (-1, 1))
            # All of a disparity is new where the earlier batch hardly had the group.
            is_new = self._is_small & np.isnan(self._earlier.signed(np.ones(1))[0])
            self._shown = self.size = either(is_new, self.size, growth_of_size(change, total))
            self.turn = turned(self._earlier.signed, signed, change)

    def __len__(self) -> int:
        return len(self._columns) * len(self._pairs[0])

    def findings(
        self,
        judgements: Sequence[Judgement],
        turns: Sequence[Judgement],
        limits: Limits,
        alpha: float,
        only_failing: bool,
    ) -> Iterator[tuple[Finding, Judgement]]:
        lows, highs = self._shown(np.array(critical_value(alpha)))
        p_values = np.ravel([g_test(shares, *self._pairs) for shares in self._now.shares])
        befores = (self._earlier or self._now).signed(np.zeros(1))[0]
        places = product(range(len(self._columns)), zip(*self._pairs, strict=True))
        for i, ((flags, pair), judgement) in enumerate(zip(places, judgements, strict=True)):
            ends = lows[i], highs[i]
            new = (
                as_new_gap(turns[i], befores[i], limits.rule_out, limits.rule_out)
                if turns
                else None
            )
            is_new_gap = False
            if new and judgement.verdict not in (WORSE, new.verdict):
                judgement, ends, is_new_gap = new, (new.low, new.high), True
            is_small = self._is_small[i]
            is_excused = is_small and judgement.verdict != WORSE
            verdict = (
                _NO_DISPARITY if is_excused else _VERDICTS.get(judgement.verdict, _NO_DISPARITY)
            )
            if only_failing and verdict == _NO_DISPARITY:
                continue
            finding = Finding(
                **self._described(flags, *pair),
                worsening=judgement.estimate,
                low=ends[0],
                high=ends[1],
                size_high=judgement.high,
                rule_out=None if is_small else limits.rule_out,
                is_new_gap=is_new_gap,
                p_value=p_values[i],
                verdict=verdict,
            )
            yield replace(finding, reasons=()) if is_excused else finding, judgement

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
            "is_reference_worse_off": not reasons and bool(rates[reference] > rates[group]),
            "of_many": len(names) > 2 or self._is_together,
            "is_together": self._is_together,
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

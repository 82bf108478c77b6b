"""Judging how flags fall on groups, and whether that has grown since an earlier batch."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array, mask_of
from ...data.groups.attributes import Attribute, pairs
from ...data.groups.values import fold
from ...evaluation.flags.flagging import Flagged
from ...report.records.audits import AuditFinding
from ...settings import Settings
from ...stats.estimates import MIN_PEOPLE
from ...stats.intervals import Interval, growth_of_size, independent_sum, magnitude
from ...stats.shares import Population, Shares, difference, g_test
from ...stats.verdicts import INCONCLUSIVE, WORSE, Limits, critical_value, judge
from ..judging.groups import judged_groups
from ..judging.reasons import SMALL_GROUP_ADVICE, TOO_FEW_GROUPS, rows_needed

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
    counts: Sequence[Counts], limits: Limits, alpha: float, rows: int
) -> list[AuditFinding]:
    """Judge every set of flags and pair of groups together. `rows` is the number counted."""
    findings: list[AuditFinding] = []
    sizes = []
    for each in counts:
        judged = each.grouping.judged
        references, groups = pairs(judged if judged.sum() > 1 else np.arange(len(judged)) < 2)
        found, signed = _differences(each, references, groups)
        shown = signed
        size = magnitude(signed)
        if each.earlier is not None:
            old, old_signed = _differences(each.earlier, references, groups)
            found = [_with_earlier(*both) for both in zip(found, old, strict=True)]
            change, total = (independent_sum(signed, old_signed, sign) for sign in (-1, 1))
            shown = size = growth_of_size(change, total)
        ends = zip(*shown(np.array(critical_value(alpha))), strict=True)
        findings += [replace(f, low=lo, high=hi) for f, (lo, hi) in zip(found, ends, strict=True)]
        sizes.append(size)

    judged_findings = []
    for finding, judgement in zip(findings, judge(sizes, limits, alpha), strict=True):
        verdict = _VERDICTS.get(judgement.verdict, "no disparity")
        finding = replace(
            finding, verdict=verdict, size=judgement.estimate, size_high=judgement.high
        )
        if verdict == INCONCLUSIVE and finding.low is not None and finding.high is not None:
            finding = replace(
                finding,
                rows_needed=rows_needed(judgement.growth, rows),
                supported_limit=limits.tolerance + finding.high - finding.low,
            )
        judged_findings.append(finding)
    return judged_findings


def _differences(
    counts: Counts, references: Array, groups: Array
) -> tuple[list[AuditFinding], Interval]:
    """Describe each set's pairs in turn, and bound the differences of their shares."""
    grouping = counts.grouping
    counted = [grouping.shares(flags) for flags in counts.flag_sets.values()]
    rates = np.reshape([shares.rate for shares in counted], (-1, len(grouping.judged)))
    people = np.reshape([shares.people for shares in counted], rates.shape)
    has_enough = (people >= MIN_PEOPLE - 1e-9) & (grouping.judged.sum() > 1)
    findings = [
        _finding(grouping, column, shares, enough, *pair)
        for column, shares, enough in zip(counts.flag_sets, counted, has_enough, strict=True)
        for pair in zip(references, groups, g_test(shares, references, groups), strict=True)
    ]
    return findings, difference(rates, people * has_enough, references, groups)


def _finding(
    grouping: Grouping,
    column: Hashable,
    shares: Shares,
    has_enough: Array,
    reference: int,
    group: int,
    p_value: float,
) -> AuditFinding:
    names = grouping.attribute.groups
    reason = advice = None
    if grouping.judged.sum() < 2:
        reason = TOO_FEW_GROUPS
    elif small := [g for g in (group, reference) if not has_enough[g]]:
        people = int(np.nan_to_num(shares.people[small[0]]))
        reason = f"{names[small[0]]} has {people} people, and needs {MIN_PEOPLE}"
        advice = SMALL_GROUP_ADVICE
    return AuditFinding(
        attribute=grouping.attribute.name,
        group=names[group],
        reference=names[reference],
        column=None if column is None else str(column),
        rate=shares.rate[group],
        reference_rate=shares.rate[reference],
        low=None,
        high=None,
        p_value=p_value,
        size=None,
        size_high=None,
        verdict=INCONCLUSIVE,
        reason=reason,
        advice=advice,
    )


def _with_earlier(new: AuditFinding, old: AuditFinding) -> AuditFinding:
    assert old.rate is not None
    assert old.reference_rate is not None
    return replace(
        new,
        earlier_difference=old.rate - old.reference_rate,
        reason=new.reason or (old.reason and f"in the earlier data, {old.reason}"),
        advice=new.advice or old.advice,
    )


def in_groups_of(new: Attribute, old: Attribute) -> Attribute:
    """Renumber an earlier batch's groups as the new batch has them."""
    if new.has_privileged and old.has_privileged and len(new.groups) == len(old.groups) == 2:
        return replace(new, codes=old.codes)  # a predicate's names vary with the values
    places = {fold(name): place for place, name in enumerate(new.groups)}
    renumbered = np.array([*(places.get(fold(name), -1) for name in old.groups), -1])
    return replace(new, codes=renumbered[old.codes])

"""The harm that each finding must rule out: so many points, or in a small group so many people.

A hundred people cannot rule out 3 points. So among more than two groups, everyone else is judged
together against the reference at `rule_out`, and each small group at `rule_out_people` of its own.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...data.groups.attributes import Attribute
from ...report.records.findings import Finding, LooserBound
from ...report.records.reasons import TooFewPeople
from ...stats import intervals
from ...stats.estimates import MIN_PEOPLE, Measure, confusions
from ...stats.intervals import Interval
from ...stats.metrics import Metric, Rate
from ...stats.verdicts import Limits, critical_value
from .evidence import Evidence
from .groups import people_in, smallest_groups
from .pending import Pending

USUAL_PEOPLE = 10
"""The default of `rule_out_people`."""


class _Bounds(NamedTuple):
    """What one attribute's groups must rule out, by rate and group."""

    harm: Array
    """Infinite for a group that is judged only within everyone else."""
    people: Array


def with_bounds(
    ask: Callable[[Evidence, Metric], list[Pending]],
    evidence: Evidence,
    metric: Metric,
    limits: Limits,
) -> Iterator[Pending]:
    """Give each finding that `ask` makes its bound. The smallest groups get one between them."""
    pending = ask(evidence, metric)
    covered = {each.findings[0].attribute for each in pending if each.findings[0].is_together}
    attributes = {each.name: each for each in evidence.attributes}
    for each in pending:
        first = each.findings[0]
        if first.is_together or first.attribute not in covered or not _counts_people(metric):
            yield _at_rule_out(each, limits)
            continue
        attribute = attributes[str(first.attribute)]
        if not limits.rule_out_people:
            marked = _with_small_marked(each, evidence, attribute, metric, limits)
            yield _at_rule_out(marked, limits)
            continue
        if (loosened := _loosened(each, evidence, attribute, metric, limits)).findings:
            yield loosened
        harms = _bounds(evidence, attribute, metric, limits, first.reference is not None).harm
        judged = evidence.judged[attribute.name]
        is_tiny = judged & np.isinf(harms).all(axis=0)
        if pool := smallest_groups(attribute, judged, is_tiny):
            pooled = evidence.in_two([pool])
            members = tuple(compress(attribute.groups, is_tiny))
            (asked,) = ask(pooled, metric)
            loosened = _loosened(asked.as_together(members), pooled, pool, metric, limits)
            if loosened.findings:
                yield loosened


def looser_bounds(
    evidence: Evidence, metrics: Sequence[Metric], limits: Limits, of_gaps: bool = True
) -> list[LooserBound]:
    """List the groups that must rule out less than `rule_out`, and how much."""
    covered = [each.name for each in evidence.together.attributes]
    found = []
    for attribute, metric in product(evidence.attributes, metrics):
        if attribute.name not in covered or not _loosens(metric, limits):
            continue
        harm, people = _bounds(evidence, attribute, metric, limits, of_gaps)
        # A group with a bound and too few people fails, and its bound would give their number away.
        is_looser = np.isinf(harm) | ((harm > limits.rule_out) & (people >= MIN_PEOPLE))
        found += [
            LooserBound(
                attribute=attribute.name,
                group=attribute.groups[group],
                rate=metric.rates[rate].name,
                rule_out=harm[rate, group],
            )
            for rate, group in np.argwhere(is_looser & evidence.judged[attribute.name])
        ]
    return list(dict.fromkeys(found))


def _at_rule_out(pending: Pending, limits: Limits) -> Pending:
    """Hold every finding to the check's own bound."""
    findings = [each.having(rule_out=limits.rule_out) for each in pending.findings]
    return replace(pending, findings=findings)


def _with_small_marked(
    pending: Pending, evidence: Evidence, attribute: Attribute, metric: Metric, limits: Limits
) -> Pending:
    """Mark the findings that the usual `rule_out_people` would hold to a looser bound."""
    usual = replace(limits, rule_out_people=USUAL_PEOPLE)
    of_gaps = pending.findings[0].reference is not None
    harms = _bounds(evidence, attribute, metric, usual, of_gaps).harm
    small = set(compress(attribute.groups, harms.max(axis=0) > limits.rule_out))
    findings = [
        each.having(looser_with=USUAL_PEOPLE) if small & {each.group, each.reference} else each
        for each in pending.findings
    ]
    return replace(pending, findings=findings)


def _loosens(metric: Metric, limits: Limits) -> bool:
    return limits.rule_out_people > 0 and _counts_people(metric)


def _counts_people(metric: Metric) -> bool:
    """Tell whether a harm can be counted in people, which is so for rates of decisions."""
    is_of_rates = all(isinstance(each, Rate) for each in metric.rates)
    return is_of_rates and not metric.is_overall


def _loosened(
    pending: Pending, evidence: Evidence, attribute: Attribute, metric: Metric, limits: Limits
) -> Pending:
    """Hold each finding to the bound of its smaller group."""
    of_gaps = pending.findings[0].reference is not None
    bounds = _bounds(evidence, attribute, metric, limits, of_gaps)
    places = {name: place for place, name in enumerate(attribute.groups)}
    pairs = [[places[str(f.group)], places[str(f.reference or f.group)]] for f in pending.findings]
    harms = bounds.harm[:, pairs].max(axis=2)
    people = bounds.people[:, pairs].min(axis=2)
    deciding = np.zeros(len(pairs), dtype=int)
    interval = pending.interval
    if len(metric.rates) > 1:
        is_broken = _broken_bounds(evidence, attribute, metric, harms)
        deciding = _deciding_rates(harms, is_broken(np.array(critical_value(evidence.alpha))))
        interval = _reaching(interval, harms[deciding, np.arange(len(pairs))], is_broken)
    waived = {
        (metric.rates[rate].name, attribute.groups[group])
        for rate, group in np.argwhere(np.isinf(bounds.harm))
    }
    findings = [
        _held_to(_excused(finding, waived), harms[rate, i], people[rate, i], limits)
        for i, (finding, rate) in enumerate(zip(pending.findings, deciding, strict=True))
    ]
    turns = [
        replace(turn, findings=list(map(partial(_held_to, limits=limits), turn.findings, *own)))
        for turn, *own in zip(pending.turns, harms, people, strict=False)
    ]
    loosened = replace(pending, findings=findings, interval=interval, turns=turns)
    return loosened.only(np.isfinite(harms).any(axis=0))


def _held_to(finding: Finding, harm: float, people: float, limits: Limits) -> Finding:
    if finding.reasons or harm <= limits.rule_out:
        return finding.having(rule_out=limits.rule_out)
    return finding.having(rule_out=harm, people=people)


def _excused(finding: Finding, waived: set[tuple[str, str]]) -> Finding:
    """Let a metric of several rates stand on those that have enough people."""
    reasons = tuple(
        each
        for each in finding.reasons
        if not (isinstance(each, TooFewPeople) and (each.rate, each.group) in waived)
    )
    return finding.having(reasons=reasons)


def _broken_bounds(
    evidence: Evidence, attribute: Attribute, metric: Metric, harms: Array
) -> Callable[[Array], Array]:
    """Tell, at any width of the intervals, which rates of each pair reach their own bound.

    Each rate must keep its own, so that a rate of few people excuses no harm to another.
    """
    alone = replace(evidence, attributes=[attribute])
    parts = [
        alone.gaps(metric, partial(intervals.gap_growth, rate=rate))[0].interval
        for rate in range(len(metric.rates))
    ]
    return lambda z: np.array([part(z)[1] >= harm for part, harm in zip(parts, harms, strict=True)])


def _reaching(whole: Interval, bounds: Array, is_broken: Callable[[Array], Array]) -> Interval:
    """Let the high end reach the bound that is shown, wherever one rate breaks its own."""

    def interval(z: Array) -> tuple[Array, Array]:
        low, high = whole(z)
        return low, np.where(is_broken(z).any(axis=0), np.maximum(high, bounds), high)

    return interval


def _deciding_rates(harms: Array, is_broken: Array) -> Array:
    """Choose whose bound each pair shows: the tightest that is broken, or else the loosest."""
    tightest_broken = np.where(is_broken, harms, np.inf).argmin(axis=0)
    loosest = np.where(np.isfinite(harms), harms, 0).argmax(axis=0)
    return np.where(is_broken.any(axis=0), tightest_broken, loosest)


def _bounds(
    evidence: Evidence, attribute: Attribute, metric: Metric, limits: Limits, of_gaps: bool
) -> _Bounds:
    people = np.array([_people_behind(evidence, attribute, rate) for rate in metric.rates])
    # The side with more people counts, so that turning a group down cannot loosen its bound.
    fewest, most = people.min(axis=1), people.max(axis=1)
    allowed = limits.rule_out_people
    harm = np.maximum(allowed / most.clip(min=1), limits.rule_out)
    values = evidence.estimates(attribute, metric.rates).values.reshape(2, *most.shape)
    is_tiny = (fewest < allowed) & (most - fewest < allowed)
    harm[is_tiny & np.isnan(values).any(axis=0)] = np.inf
    if not of_gaps:  # no finding on everyone else covers the reference's own rate
        harm[:, evidence.judged[attribute.name].argmax()] = limits.rule_out
    return _Bounds(harm, most)


def _people_behind(evidence: Evidence, attribute: Attribute, rate: Measure) -> Array:
    """Count, by side and group, the people behind a rate in all the data, tested or not."""
    assert isinstance(rate, Rate)
    outcomes = evidence.outcomes_for((rate,))
    rows = np.flatnonzero(evidence.has_label | (not rate.needs_labels))

    def count(among: Array) -> Array:
        people = people_in(attribute, among, outcomes.person_ids)
        return attribute.sizes(among) if None in people else np.array(people)

    by_label = np.column_stack([count(rows[outcomes.labels[rows] == label]) for label in (0, 1)])
    is_behind = rate.cells.reshape(2, 2)
    sides = []
    for confusion in confusions(outcomes, attribute.codes, len(attribute.groups)):
        cells = confusion.counts.sum(axis=0)[:-1].reshape(-1, 2, 2)
        tested = cells.sum(axis=2)
        shares = (cells * is_behind).sum(axis=2) / tested.clip(min=1)
        sides.append((by_label * np.where(tested > 0, shares, is_behind.any(axis=1))).sum(axis=1))
    return np.minimum(sides, count(rows)).round(6)

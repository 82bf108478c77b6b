"""The subgroups that flags or a change of decisions hit hardest, though nobody named them.

A fast scan ranks every subgroup of one or two conditions. The best few then get an interval that
is corrected for the number of all of them, so a subgroup is reported by chance in at most `alpha`
of searches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from ..arrays import Array
from ..data.groups.conditions import Conditions
from ..settings import LEAST_PEOPLE
from .likelihood import Sample
from .verdicts import critical_value

LEAST_FOR_FLAGS = 0.05
LEAST_FOR_CHANGES = 0.10
"""Similar people share the noise between two fits, which makes smaller effects out of nothing."""

_MOST_SUBGROUPS = 3
_LARGEST_SHARE = 2 / 3
_SHORTLIST = 30
_LEADING_COLUMNS = 20
"""Of a wide table, only this many columns are paired with all the others."""

_Candidate: TypeAlias = tuple[tuple[int, int], ...]
"""One or two conditions, each as the place of a column and the place among its conditions."""


@dataclass(frozen=True)
class Subgroup:
    conditions: tuple[str, ...]
    rows: Array
    """A mask of the searched rows that are in it."""
    people: int
    rate: float
    """The share that is flagged, or that loses the good decision less the share that gains it."""
    rest_rate: float
    """The same for those who are neither in it nor in a subgroup that is listed before it."""
    low: float
    high: float
    """The interval of `rate - rest_rate`, which allows for the search."""

    @property
    def name(self) -> str:
        return " and ".join(self.conditions)


def flagged_subgroups(
    conditions: Sequence[Conditions],
    flags: Array,
    *,
    weights: Array | None = None,
    person_ids: Array | None = None,
    by: float = LEAST_FOR_FLAGS,
    alpha: float = 0.05,
) -> list[Subgroup]:
    """Find the subgroups that are flagged more often than the rest, the clearest first.

    Args:
        conditions: What may describe a subgroup.
        flags: For each row, whether it is flagged.
        weights: The rows' weights, all above 0.
        person_ids: Equal for the rows of one person.
        by: The least difference to report.
        alpha: The chance of reporting any subgroup if there is none.
    """
    rows = _Rows.of(flags[None].astype(float), 0, weights, person_ids)
    return _search(conditions, rows, by, alpha)


def harmed_subgroups(
    conditions: Sequence[Conditions],
    before: Array,
    after: Array,
    *,
    weights: Array | None = None,
    person_ids: Array | None = None,
    by: float = LEAST_FOR_CHANGES,
    alpha: float = 0.05,
) -> list[Subgroup]:
    """Find the subgroups that lose the good decision more often than the rest, the clearest first.

    Args:
        conditions: What may describe a subgroup.
        before: Whether each row got the good decision: by row, or by refit and row. Trained
            models need four refits, or their noise passes for an effect.
        after: The same after the change.
        weights: The rows' weights, all above 0.
        person_ids: Equal for the rows of one person.
        by: The least difference to report.
        alpha: The chance of reporting any subgroup if there is none.
    """
    losses = np.atleast_2d(before.astype(float) - after)
    return _search(conditions, _Rows.of(losses, -1, weights, person_ids), by, alpha)


@dataclass(frozen=True)
class _Rows:
    refits: Array
    """How badly each row is hit in each refit, from `least` to 1."""
    values: Array
    least: int
    weights: Array
    people: Array

    @classmethod
    def of(cls, refits: Array, least: int, weights: Array | None, ids: Array | None) -> "_Rows":
        length = refits.shape[1]
        people = np.arange(length) if ids is None else pd.factorize(ids)[0]
        weights = np.ones(length) if weights is None else weights
        return cls(refits, refits.mean(axis=0), least, weights, people)

    def sample(self, among: Array) -> Sample:
        return Sample.of(self.values[among], self.weights[among], self.people[among])

    def error_between_refits(self, inside: Array, outside: Array) -> float:
        if len(self.refits) < 2:
            return 0.0
        own, other = self.weights * inside, self.weights * outside
        differences = self.refits @ (own / own.sum() - other / other.sum())
        return differences.std(ddof=1) / np.sqrt(len(differences))

    def crowding(self) -> Array:
        """Give each row the weight that moves with it: its own, and some of its person's."""
        weights = self.weights
        others = np.bincount(self.people, weights)[self.people] - weights
        if not others.any():
            return weights
        centred = self.values - np.average(self.values, weights=weights)
        own = weights * centred
        shared = (np.bincount(self.people, own) ** 2).sum() - own @ own
        correlation = shared / (weights @ others) / np.average(centred**2, weights=weights)
        return weights + np.clip(correlation, 0, 1) * others


def _search(columns: Sequence[Conditions], rows: _Rows, by: float, alpha: float) -> list[Subgroup]:
    count = sum(len(each.names) for each in columns)
    # Only subgroups that are worse off are reported, so all of alpha goes to one side.
    z = critical_value(2 * alpha / max(count * (count + 1) / 2, 2))
    found: list[Subgroup] = []
    left = np.ones(len(rows.values), dtype=bool)
    while count and len(found) < _MOST_SUBGROUPS and len(np.unique(rows.values[left])) > 1:
        shortlist = _Scan(columns, rows, left, by).shortlist(least_score=z**2 / 4)
        confirmed = map(partial(_confirmed, columns, rows, left, by, z), shortlist)
        if not (subgroup := next(filter(None, confirmed), None)):
            break
        found.append(subgroup)
        left = left & ~subgroup.rows
    return found


def _confirmed(
    columns: Sequence[Conditions], rows: _Rows, left: Array, by: float, z: float, parts: _Candidate
) -> Subgroup | None:
    """Describe a candidate, if those in it whom no earlier subgroup covers are clearly hit."""
    inside = np.logical_and.reduce([columns[column].rows(each) for column, each in parts])
    outside = left & ~inside
    new, rest = rows.sample(inside & left), rows.sample(outside)
    if min(new.people, rest.people) < LEAST_PEOPLE or new.z(rest.mean, rows.least) < z:
        return None
    rest_above = rest.reach(z, 1)

    def low(sample: Sample, among: Array) -> float:
        noise = z * rows.error_between_refits(among, outside)
        reach = np.linalg.norm([sample.reach(z, rows.least), rest_above, noise])
        return sample.mean - rest.mean - float(reach)

    whole = rows.sample(inside)
    lowest = low(whole, inside)
    if whole.mean - rest.mean < by or lowest <= 0 or low(new, inside & left) <= 0:
        return None
    noise = z * rows.error_between_refits(inside, outside)
    above = np.linalg.norm([whole.reach(z, 1), rest.reach(z, rows.least), noise])
    highest = whole.mean - rest.mean + float(above)
    names = tuple(columns[column].names[each] for column, each in parts)
    return Subgroup(names, inside, whole.people, whole.mean, rest.mean, lowest, highest)


class _Scan:
    """Ranks subgroups by a binomial likelihood ratio, from the sums in each pair of bins."""

    def __init__(self, columns: Sequence[Conditions], rows: _Rows, among: Array, by: float) -> None:
        self._columns = columns
        self._by = by
        weights = rows.weights * among
        self._terms = [weights, weights * rows.values, weights * rows.crowding()]
        self._totals = [each.sum() for each in self._terms]
        self._is_plain = (self._terms[2] == weights).all()
        # Changes of decisions are ranked as flags of the same variance would be.
        self._base = np.clip(weights @ rows.values**2 / weights.sum(), 1e-9, 1 - 1e-9)

    def shortlist(self, least_score: float) -> list[_Candidate]:
        """List the best candidates. Each condition must earn the freedom that it brings.

        That is the choice among its column's conditions, so a cut of age costs more than a sex.
        """
        singles = [self._scores(place, place).diagonal() for place in range(len(self._columns))]
        costs = [1 + np.log(len(each)) for each in singles]
        ranked: list[tuple[float, _Candidate]] = [
            (scores[each] - costs[place], ((place, each),))
            for place, scores in enumerate(singles)
            for each in np.flatnonzero(scores > least_score).tolist()
        ]
        for first, second in _pairs(np.array([each.max() for each in singles])):
            scores = self._scores(first, second)
            scores = np.triu(scores, 1) if first == second else scores
            good = np.flatnonzero(scores > least_score)
            cost = costs[first] + costs[second]
            for at in good[np.argsort(-scores.flat[good], kind="stable")[:_SHORTLIST]]:
                one, other = divmod(at, scores.shape[1])
                ranked.append((scores.flat[at] - cost, ((first, one), (second, other))))
        ranked.sort(key=lambda each: -each[0])
        return [candidate for _, candidate in ranked[:_SHORTLIST]]

    def _scores(self, first: int, second: int) -> Array:
        """Score each condition on one column together with each on another."""
        one, other = self._columns[first], self._columns[second]
        shape = one.members.shape[1], other.members.shape[1]
        cells = one.bins * shape[1] + other.bins

        def sums(term: Array) -> Array:
            table = np.bincount(cells, term, shape[0] * shape[1]).reshape(shape)
            return one.members @ table @ other.members.T

        size, hits = map(sums, self._terms[:2])
        crowding = size if self._is_plain else sums(self._terms[2])
        all_size, all_hits, _ = self._totals
        with np.errstate(all="ignore"):
            excess = hits / size - (all_hits - hits) / (all_size - size)
            people = size**2 / crowding
        scores = np.zeros(size.shape)
        able = (excess >= self._by) & (people >= 1) & (size <= _LARGEST_SHARE * all_size)
        excess, share = excess[able], size[able] / all_size
        inside = self._divergence((1 - share) * excess)
        outside = self._divergence(-share * excess) * (1 - share) / share
        scores[able] = people[able] * (inside + outside)
        return scores

    def _divergence(self, shift: Array) -> Array:
        rate = (self._base + shift).clip(0, 1)
        return rel_entr(rate, self._base) + rel_entr(1 - rate, 1 - self._base)


def _pairs(best_scores: Array) -> Iterator[tuple[int, int]]:
    leaders = set(np.argsort(-best_scores, kind="stable")[:_LEADING_COLUMNS].tolist())
    for first in range(len(best_scores)):
        for second in range(first, len(best_scores)):
            if first in leaders or second in leaders:
                yield first, second

"""The table of New York City's rule on bias audits (6 RCNY 5-301)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...arrays import Array
from ...data.groups.attributes import Attribute, combinations_of
from ...data.groups.values import fold
from ...errors import listing
from ...evaluation.systems.dropped import decide
from ...evaluation.trial import Trial
from ...report.records.checks import ImpactRatio
from ...stats.estimates import MIN_PEOPLE, confusions, estimate_rates
from ...stats.intervals import ratio_to_reference
from ...stats.metrics import FP, SELECTION, TP
from ...stats.verdicts import critical_value
from ..judging.evidence import Evidence
from ..judging.groups import judged_groups, people_in

_MAY_MEAN_UNKNOWN = re.compile(
    r"\b(unknown|unavailable|undisclosed|unspecified|unreported|missing|declined?|refused|n/a"
    r"|not (available|applicable|known|given|provided|stated|specified|disclosed|reported|recorded)"
    r"|no (answer|response)|(prefer not|not wish) to)\b"
)
_GROUPS_AT_ONCE = 100
"""Estimates hold every pair's covariance, and a crossing may have thousands of groups."""


@dataclass(frozen=True)
class ImpactTable:
    rows: list[ImpactRatio]
    questions: list[str]
    """One for each column in which a value that may mean "unknown" would be the reference."""


def impact_table(trial: Trial, evidence: Evidence) -> ImpactTable:
    """Rate the cleaned side's selections in each attribute's groups, and in each pair of them."""
    data = trial.data
    # The rule asks for every category, so values that a check pools are listed apart.
    own = data.attributes[: len(data.sensitive)]
    columns = [each if each.cuts_numbers else each.pooled or each for each in own]
    unscored = trial.splits.layout.row[~(trial.cleaned.output.scored | decide(trial).superseded)]
    rows: list[ImpactRatio] = []
    questions: dict[str, None] = {}
    for parts in [*combinations(columns, 1), *combinations(columns, 2)]:
        attribute = combinations_of(parts) if len(parts) > 1 else parts[0]
        selections = _Selections(trial, evidence, attribute)
        is_known = np.ones(len(attribute.groups), dtype=bool)
        highest = selections.highest(among=is_known)
        for part in parts:
            is_doubtful = _in_doubtful_group(part, attribute)
            is_known &= ~is_doubtful
            if highest is not None and is_doubtful[highest]:
                questions[_question(part)] = None
        rows += selections.rows(selections.highest(among=is_known), unscored)
    return ImpactTable(rows, list(questions))


class _Selections:
    """Who is selected in one attribute's groups. The last of each array is the unknown."""

    def __init__(self, trial: Trial, evidence: Evidence, attribute: Attribute) -> None:
        outcomes = evidence.outcomes
        self._evidence = evidence
        self._attribute = attribute
        _, cleaned = confusions(outcomes, attribute.codes, len(attribute.groups))
        self._counts = cleaned.counts.sum(axis=2).mean(axis=0)
        self._selected = cleaned.counts[..., [FP, TP]].sum(axis=2).mean(axis=0)
        self._rates = SELECTION.of(cleaned.totals.sum(axis=0))
        sizes = attribute.sizes(outcomes.scored)
        is_judged = judged_groups(trial.data, attribute, outcomes.scored, trial.settings)
        self._is_rated = is_judged & (sizes > 0)
        people = people_in(attribute, outcomes.scored, outcomes.person_ids)
        if not trial.data.entity or None in people:  # equal rows may well be different people
            people = sizes.tolist()
        self._is_large = self._is_rated & (np.array(people) >= MIN_PEOPLE)

    def highest(self, among: Array) -> int | None:
        """Find the group with the highest rate, of those with enough people to be a reference."""
        rates = np.where(among & self._is_large, self._rates[:-1], 0)
        return int(rates.argmax()) if rates.any() else None

    def rows(self, reference: int | None, unscored: Array) -> Iterator[ImpactRatio]:
        """List the groups. `unscored` has a source row once for each repeat that left it so."""
        attribute = self._attribute
        names = [*attribute.groups, f"unknown {attribute.name}"]
        left = np.bincount(attribute.codes[unscored].astype(int) % len(names), minlength=len(names))
        left = np.ceil(left / self._evidence.outcomes.repeats)
        ratios, lows, highs = self._ratios(reference)
        for g in np.flatnonzero(self._counts + left):
            selected = self._selected[g]
            yield ImpactRatio(
                attribute=attribute.name,
                group=names[g],
                people=round(self._counts[g]),
                selected=selected if selected % 1 else int(selected),
                rate=self._rates[g],
                impact_ratio=ratios[g],
                low=lows[g],
                high=highs[g],
                unscored=int(left[g]),
            )

    def _ratios(self, reference: int | None) -> Array:
        """Give each group's ratio to the reference, then the two ends of its interval."""
        figures = np.full((3, len(self._rates)), np.nan)
        if reference is None:
            return figures
        rated = np.flatnonzero(self._is_rated)
        figures[0, rated] = self._rates[rated] / self._rates[reference]
        figures[1:, reference] = 1
        others = np.setdiff1d(np.flatnonzero(self._is_large), [reference])
        for start in range(0, len(others), _GROUPS_AT_ONCE):
            groups = others[start : start + _GROUPS_AT_ONCE]
            figures[1:, groups] = self._interval(reference, groups)
        return figures

    def _interval(self, reference: int, groups: Array) -> tuple[Array, Array]:
        places = np.full(len(self._rates), -1)
        places[[reference, *groups]] = np.arange(len(groups) + 1)
        codes = places[self._attribute.codes]
        outcomes = self._evidence.outcomes
        outcomes = outcomes.among(codes[outcomes.row] >= 0)
        estimates = estimate_rates(outcomes, [SELECTION], codes, len(groups) + 1)
        interval = ratio_to_reference(estimates, 1, np.zeros_like(groups), places[groups])
        return interval(np.array(critical_value(self._evidence.alpha)))


def _doubtful_groups(column: Attribute) -> list[str]:
    return [
        each for each in column.groups if _MAY_MEAN_UNKNOWN.search(fold(each.replace("_", " ")))
    ]


def _in_doubtful_group(column: Attribute, attribute: Attribute) -> Array:
    """Mark the groups of `attribute`, which is the column or a crossing of it."""
    doubtful = np.flatnonzero(np.isin(column.groups, _doubtful_groups(column)))
    return attribute.sizes(np.flatnonzero(np.isin(column.codes, doubtful))) > 0


def _question(column: Attribute) -> str:
    values = _doubtful_groups(column)
    return (
        f"{listing(values)} in {column.name!r} may mean that the value is not known, and would be "
        "the reference of impact ratios, which must be a known group. Pass "
        f"na_values={ {column.name: values} } to Dataset or, if it is a real category, rename it."
    )

"""The table of New York City's rule on bias audits (6 RCNY 5-301)."""

from collections.abc import Iterator

import numpy as np

from ...data.groups.attributes import Attribute, combinations_of
from ...evaluation.trial import Trial
from ...report.records.checks import ImpactRatio
from ...stats.estimates import confusions, estimate_rates
from ...stats.intervals import ratio_to_reference
from ...stats.metrics import FP, SELECTION, TP
from ...stats.verdicts import critical_value
from ..judging.evidence import Evidence
from ..judging.groups import judged_groups


def impact_ratios(trial: Trial, evidence: Evidence) -> list[ImpactRatio]:
    """Rate the cleaned side's selections in each attribute's groups and in their crossing."""
    data = trial.data
    # The rule asks for every category, so values that a check pools are listed apart.
    attributes = [each.pooled or each for each in data.attributes[: len(data.sensitive)]]
    if len(attributes) > 1:
        attributes.append(combinations_of(attributes))
    return [row for attribute in attributes for row in _rows(trial, evidence, attribute)]


def _rows(trial: Trial, evidence: Evidence, attribute: Attribute) -> Iterator[ImpactRatio]:
    outcomes = evidence.outcomes
    count = len(attribute.groups)
    _, cleaned = confusions(outcomes, attribute.codes, count)
    people = cleaned.counts.sum(axis=2).mean(axis=0)
    selected = cleaned.counts[..., [FP, TP]].sum(axis=2).mean(axis=0)
    rates = SELECTION.of(cleaned.totals.sum(axis=0))
    is_rated = judged_groups(trial.data, attribute, outcomes.scored, trial.settings)
    is_rated &= people[:count] > 0
    ratios, lows, highs = np.full((3, count + 1), np.nan)
    if is_rated.any() and rates[:count][is_rated].max() > 0:
        rated = np.flatnonzero(is_rated)
        highest = rated[rates[rated].argmax()]
        ratios[rated] = rates[rated] / rates[highest]
        estimates = estimate_rates(outcomes, [SELECTION], attribute.codes, count)
        interval = ratio_to_reference(estimates, 1, np.full(len(rated), highest), rated)
        lows[rated], highs[rated] = interval(np.array(critical_value(evidence.alpha)))
        lows[highest] = highs[highest] = 1
    for g, group in enumerate([*attribute.groups, f"unknown {attribute.name}"]):
        if people[g]:
            yield ImpactRatio(
                attribute=attribute.name,
                group=group,
                people=round(people[g]),
                selected=selected[g] if selected[g] % 1 else int(selected[g]),
                rate=rates[g],
                impact_ratio=ratios[g],
                low=lows[g],
                high=highs[g],
            )

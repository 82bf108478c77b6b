"""The checks behind an assertion on a comparison: one per metric, attribute and pair of groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..data.groups import Attribute, pairs
from ..errors import UsageError
from ..evaluation.predictions import Trial
from ..report.record import Record
from ..stats import intervals, paired
from ..stats.competence import Doubt, doubts_about
from ..stats.estimates import MIN_PEOPLE, Estimates, Outcomes, estimate_auc, estimate_rates
from ..stats.intervals import Interval
from ..stats.metrics import Metric, Rate
from ..stats.verdicts import INCONCLUSIVE, UNCHANGED, WORSE, Limits, growth_for_change, judge
from .checks import SMALL_GROUP_ADVICE, TOO_FEW_GROUPS, judged_groups, rows_needed

_SIDES = ("the baseline model", "the model of the cleaned data")
PAPER_WARNING = (
    "the p-values of protocol='paper' are too small, as its t-tests take overlapping splits as "
    "independent, and it counts a gap that swings far to the other side as better; use it to "
    "reproduce the study, never as a gate"
)
_BLANK: Record = {
    **dict.fromkeys(["attribute", "group", "reference", "reason", "advice", "rows_needed"]),
    **dict.fromkeys(["baseline", "cleaned", "worsening", "low", "high", "p_value"], np.nan),
    "of_many": False,
    "verdict": INCONCLUSIVE,
}


@dataclass(frozen=True)
class Checks:
    """Findings that await their verdicts, and the interval that decides them."""

    findings: list[Record]
    interval: Interval
    floors: Array
    """The least variance of each."""


class Evidence:
    """Estimates from a trial's stored predictions. Nothing here refits."""

    def __init__(self, trial: Trial) -> None:
        self.trial, data = trial, trial.data
        row, repeat, _ = trial.layout
        sides = trial.baseline, trial.cleaned
        decisions, scores = (
            (sides[0].decisions, sides[1].decisions),
            (sides[0].scores, sides[1].scores),
        )
        self.outcomes = Outcomes(
            row, repeat, decisions, scores, data.labels, data.weights, data.units
        )
        self.everyone = Attribute("", ["everyone"], np.zeros(len(data), dtype=np.int8))
        self.is_paper = trial.settings.protocol == "paper"
        self._estimates: dict[tuple[str, tuple[Rate, ...]], Estimates] = {}

    def estimates(self, attribute: Attribute, rates: tuple[Rate, ...]) -> Estimates:
        if (key := (attribute.name, rates)) not in self._estimates:
            if not rates and np.isnan(self.outcomes.scores[0]).any():
                raise UsageError(f"roc_auc needs scores, which {self.trial.model} does not give.")
            if not rates and self.is_paper:
                raise _not_in_paper("roc_auc")
            estimate = paired.estimate_over_runs if self.is_paper else estimate_rates
            self._estimates[key] = (
                estimate(self.outcomes, rates, attribute.codes, len(attribute.groups))
                if rates
                else estimate_auc(self.outcomes)
            )
        return self._estimates[key]

    def judged(self, attribute: Attribute) -> Array:
        return judged_groups(self.trial.data, attribute, self.outcomes.scored, self.trial.settings)

    def changes(self, metrics: Sequence[Metric]) -> list[Checks]:
        """Does each gap grow, and does each overall score fall?"""
        checks = []
        for metric in metrics:
            if metric.is_overall:
                checks.append(self._losses(metric.name, self.everyone, metric.rates))
            elif not self.is_paper:
                checks += self.gaps(metric, intervals.gap_growth)
            elif len(metric.rates) == 1 and metric.rates[0].higher_is_better:
                checks += self.gaps(metric, paired.signed_growth)
            else:
                raise _not_in_paper(metric.name)
        return checks

    def group_losses(self, rates: Sequence[Rate]) -> list[Checks]:
        attributes = self.trial.data.attributes
        return [self._losses(rate.name, each, (rate,)) for rate in rates for each in attributes]

    def gaps(
        self,
        metric: Metric,
        quantity: Callable[[Estimates, Array, Array], Interval],
        as_ratio: bool = False,
    ) -> list[Checks]:
        checks = []
        for attribute in self.trial.data.attributes:
            estimates = self.estimates(attribute, metric.rates)
            references, groups = pairs(self.judged(attribute))
            values = estimates.values.reshape(2, len(metric.rates), -1)
            first, second = values[..., references], values[..., groups]
            with np.errstate(all="ignore"):
                shown = (
                    np.minimum(first, second) / np.maximum(first, second)
                    if as_ratio
                    else first - second
                )
            # A metric of several rates shows the one that is furthest from parity.
            leading = np.abs(1 - shown if as_ratio else shown).argmax(axis=1)
            findings = [
                _BLANK
                | {
                    "metric": metric.name,
                    "attribute": attribute.name,
                    "group": attribute.groups[group],
                    "reference": attribute.groups[reference],
                    "of_many": len(attribute.groups) > 2,
                    "rate": metric.rates[leading[1, i]].name,
                    "baseline": shown[0, leading[0, i], i],
                    "cleaned": shown[1, leading[1, i], i],
                }
                | _too_few(
                    estimates,
                    metric.rates,
                    attribute,
                    [group, reference],
                    quantity in (intervals.gap_growth, paired.signed_growth),
                )
                for i, (reference, group) in enumerate(zip(references, groups, strict=True))
            ]
            interval, floors = quantity(estimates, references, groups), estimates.floor.max(axis=0)
            checks.append(
                Checks(findings, interval, np.maximum(floors[references], floors[groups]))
                if findings
                else _no_groups(metric.name, metric.rates, attribute)
            )
        return checks

    def _losses(self, metric: str, attribute: Attribute, rates: tuple[Rate, ...]) -> Checks:
        estimates, is_overall = self.estimates(attribute, rates), attribute is self.everyone
        groups = np.flatnonzero([True] if is_overall else self.judged(attribute))
        findings = [
            _BLANK
            | {
                "metric": metric,
                "attribute": None if is_overall else attribute.name,
                "group": None if is_overall else attribute.groups[group],
                "rate": rate_name(rates, 0),
                "baseline": estimates.values[0, group],
                "cleaned": estimates.values[1, group],
            }
            | _too_few(estimates, rates, attribute, [int(group)], both_sides=True)
            for group in groups
        ]
        if not findings:
            return _no_groups(metric, rates, attribute)
        higher_is_better = all(rate.higher_is_better for rate in rates)
        interval = intervals.loss(estimates, groups, higher_is_better)
        return Checks(findings, interval, estimates.floor.max(axis=0)[groups])

    def judge(
        self,
        checks: Sequence[Checks],
        limits: Limits,
        *,
        of_change: bool = True,
        alpha: float | None = None,
    ) -> list[Record]:
        """`of_change` is false for a gate on the cleaned side alone."""
        alpha = alpha or self.trial.settings.alpha
        findings = [dict(finding) for each in checks for finding in each.findings]
        spans = [each.interval for each in checks]
        if not self.is_paper:
            judgements = judge(spans, limits, alpha)
        elif of_change:
            runs = self.outcomes.repeats
            judgements = paired.t_tests(spans, limits, alpha / self.trial.family, runs)
        else:
            raise _not_in_paper("a limit on a gap or ratio")
        doubts = [doubt for doubt in self.doubts if of_change or doubt.side == 1]
        floors = [floor for each in checks for floor in each.floors]
        for finding, judgement, floor in zip(findings, judgements, floors, strict=True):
            finding |= {
                "worsening": judgement.estimate,
                "low": judgement.low,
                "high": judgement.high,
                "p_value": judgement.p_value,
                "verdict": judgement.verdict,
            }
            if of_change and self.trial.unchanged:
                finding |= {"worsening": 0.0, "low": 0.0, "high": 0.0, "p_value": 1.0}
                finding |= {"verdict": UNCHANGED, "reason": None, "advice": None}
            elif doubts and judgement.verdict != WORSE:
                finding |= {"verdict": INCONCLUSIVE, **_word_doubt(doubts[-1])}
            elif judgement.verdict == INCONCLUSIVE and not finding["reason"]:
                growth = judgement.growth
                if of_change and not self.is_paper:
                    growth = growth_for_change(judgement, floor, limits, alpha)
                finding["rows_needed"] = rows_needed(growth, len(self.outcomes.scored))
        return findings

    @cached_property
    def doubts(self) -> list[Doubt]:
        return doubts_about(self.outcomes)

    def doubt_notes(self) -> list[str]:
        """Why no verdict on this trial should be taken at its word."""
        reasons = [_word_doubt(doubt)["reason"] for doubt in self.doubts]
        return reasons + [PAPER_WARNING] * self.is_paper


def _not_in_paper(what: str) -> UsageError:
    return UsageError(f"The paper has no test of {what}. Leave out protocol='paper'.")


def rate_name(rates: tuple[Rate, ...], position: int) -> str:
    return rates[position].name if rates else "roc auc"


def _no_groups(metric: str, rates: tuple[Rate, ...], attribute: Attribute) -> Checks:
    finding = {"metric": metric, "attribute": attribute.name, "rate": rate_name(rates, 0)}
    finding |= {"reason": TOO_FEW_GROUPS, "advice": "lower min_group_size, or merge groups."}
    return Checks([_BLANK | finding], lambda z: (z * np.nan, z * np.nan), np.zeros(1))


def _too_few(
    estimates: Estimates,
    rates: tuple[Rate, ...],
    attribute: Attribute,
    groups: list[int],
    both_sides: bool,
) -> Record:
    count = len(estimates.values) // 2
    for group in groups:
        for series in range(0 if both_sides else count, 2 * count):
            if np.isnan(estimates.values[series, group]):
                what = f"the {rate_name(rates, series % count)} of {attribute.groups[group]}"
                people = int(estimates.people[series, group])
                reason = f"{what} rests on {people} people, and needs {MIN_PEOPLE}"
                reason = reason if people < MIN_PEOPLE else f"{what} is undefined"
                return {"reason": reason, "advice": SMALL_GROUP_ADVICE}
    return {}


def _word_doubt(doubt: Doubt) -> Record:
    if doubt.is_guessing:
        return {
            "reason": f"{_SIDES[doubt.side]} hardly beats guessing, so its gaps mean nothing",
            "advice": "check that the features that it gets still say something about the label.",
        }
    outcome = "favorable" if doubt.rarer_is_favorable else "unfavorable"
    return {
        "reason": (
            f"{_SIDES[doubt.side]} barely decides: it gives the {outcome} outcome to "
            f"{doubt.given:.1%} of people, and {doubt.true:.1%} really have it"
        ),
        "advice": "set threshold= or selection_rate= as in production, or class_weight='balanced'.",
    }

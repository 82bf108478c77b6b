"""Why a check cannot be judged, and what to do about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...data.groups.attributes import Attribute
from ...report.records.checks import Finding
from ...stats.degenerate import Doubt
from ...stats.dominance import FEW
from ...stats.estimates import MIN_PEOPLE, UNSEEN_CHANGES, Estimates
from ...stats.metrics import Measure
from ...stats.verdicts import INCONCLUSIVE, critical_value

TOO_FEW_GROUPS = "min_group_size leaves fewer than two of its groups to compare"
SMALL_GROUP_ADVICE = (
    "bring more rows of the small groups, merge them, or set them aside with min_group_size=."
)
_DOMINANCE_ADVICE = (
    "check the largest amounts, name any that are codes in na_values=, or bring more rows."
)
_SIDES = ("the baseline model", "the model under test")


@dataclass(frozen=True)
class Objection:
    """Why no verdict can be taken at its word, whatever the intervals say."""

    reason: str
    advice: str
    concerns_labels: bool = False
    """Whether it leaves metrics that need no labels standing."""


def too_few(
    finding: Finding,
    estimates: Estimates,
    rates: tuple[Measure, ...],
    attribute: Attribute,
    groups: Sequence[int],
    both_sides: bool,
) -> Finding:
    """Give the finding a reason if one of its groups' rates rests on too few people."""
    count = len(estimates.values) // 2
    for group in groups:
        for series in range(0 if both_sides else count, 2 * count):
            if not np.isnan(estimates.values[series, group]):
                continue
            what = f"the {rates[series % count].name} of {attribute.groups[group]}"
            people = int(estimates.people[series, group])
            reason = f"{what} is undefined"
            if people < MIN_PEOPLE:
                reason = f"{what} rests on {people} people, and needs {MIN_PEOPLE}"
            return replace(finding, reason=reason, advice=SMALL_GROUP_ADVICE)
    return finding


def too_small(finding: Finding, floor: float, rule_out: float, alpha: float) -> Finding:
    """Say so if a group is so small that its least variance, `floor`, forbids a pass."""
    z = critical_value(alpha)
    if finding.verdict != INCONCLUSIVE or finding.reason or z * floor**0.5 < rule_out:
        return finding
    people = float(f"{z * UNSEEN_CHANGES**0.5 / rule_out:.1g}")
    advice = (
        f"no change can pass this rule_out with under about {people:,.0f} people behind a "
        f"group's figure. Raise it, or {SMALL_GROUP_ADVICE}"
    )
    return replace(finding, advice=advice)


def too_uneven(finding: Finding, shares: Mapping[str, float]) -> Finding:
    """Give the finding a reason if a few people dominate the mean of one of its groups."""
    pair = finding.group or "everyone", finding.reference
    groups = [name for name in shares if name in pair]
    if finding.reason or not groups:
        return finding
    reason = (
        f"{FEW} people make {shares[groups[0]]:.0%} of the uncertainty in the {finding.rate} of "
        f"{groups[0]}, so its interval cannot be trusted"
    )
    return replace(finding, reason=reason, advice=_DOMINANCE_ADVICE)


def objection_to(doubt: Doubt) -> Objection:
    """Word the doubt about a model that hardly decides."""
    if doubt.kind == "constant":
        return Objection(
            f"{_SIDES[doubt.side]} predicts nearly a constant, so its gaps mean nothing",
            "check that the features that it gets still say something about the label.",
        )
    if doubt.kind == "dominated":
        return Objection(
            f"{FEW} people make {doubt.share:.0%} of the amounts' variance, so a limit in standard "
            "deviations says little about everyone else",
            _DOMINANCE_ADVICE,
        )
    if doubt.kind == "inverted":
        return Objection(
            f"{_SIDES[doubt.side]} does worse than guessing, so its output is probably read the "
            "wrong way round",
            "give scores that rise with the favorable outcome, and decisions as the label's own "
            "values or as True for favorable.",
        )
    if doubt.kind == "guessing":
        return Objection(
            f"{_SIDES[doubt.side]} hardly beats guessing, so its gaps mean nothing",
            "check that the features that it gets still say something about the label.",
        )
    outcome = "favorable" if doubt.rarer_is_favorable else "unfavorable"
    return Objection(
        f"{_SIDES[doubt.side]} barely decides: it gives the {outcome} outcome to "
        f"{doubt.share:.1%} of people, and {doubt.true_share:.1%} really have it",
        "set threshold= or selection_rate= as in production, or class_weight='balanced'.",
    )


def rows_needed(growth: float, rows: int) -> int | None:
    """Scale the rows by `growth`, to two digits, as the forecast is no more exact than that."""
    if not np.isfinite(growth):
        return None
    return int(float(f"{max(growth, 1.2) * rows:.2g}"))

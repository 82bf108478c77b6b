"""Word why a finding has no plain verdict, and what would settle it."""

from collections.abc import Iterator
from typing import assert_never

from ..records.checks import Check
from ..records.findings import Finding
from ..records.reasons import (
    Degenerate,
    Disagreement,
    Dominated,
    Obstacle,
    Question,
    Reason,
    Saturated,
    TooFewGroups,
    TooFewPeople,
    Undefined,
    Way,
    Withheld,
)
from .units import Units
from .words import ratio, size

_FOR_SMALL_GROUPS = (
    "bring more rows of the small groups, merge them, or set them aside with min_group_size=."
)
_FOR_LARGE_AMOUNTS = (
    "check the largest amounts, name any that are codes in na_values=, or bring more rows."
)
_FOR_WEAK_MODELS = "check that the features that it gets still say something about the label."
_SIDES = ("the baseline model", "the model under test")


def why(check: Check, finding: Finding) -> str | None:
    """Give all of a finding's reasons as one clause."""
    return "; ".join(_clause(check, finding, each) for each in finding.reasons) or None


def advice(finding: Finding) -> list[str]:
    """List what would settle a finding, each step as a sentence."""
    steps = [finding.opinion_advice]
    if finding.people_needed:
        steps.append(
            f"no change can pass this rule_out with under about {finding.people_needed:,} people "
            "behind a group's figure. Raise it, or bring more rows of the small groups."
        )
    steps += [step for reason in finding.reasons for step in _steps(reason)]
    return list(dict.fromkeys(filter(None, steps)))


def _clause(check: Check, finding: Finding, reason: Reason) -> str:
    if not isinstance(reason, Disagreement):
        return worded(reason)[0]
    return "; ".join(
        ", ".join(filter(None, [" and ".join(way.conditions), _outcome(check, finding, way)]))
        for way in reason.ways
    )


def _steps(reason: Reason) -> Iterator[str | None]:
    if not isinstance(reason, Disagreement):
        yield worded(reason)[1]
        return
    yield from reason.questions
    yield from (worded(way.obstacle)[1] for way in reason.ways if way.obstacle)


def _outcome(check: Check, finding: Finding, way: Way) -> str:
    """Word the figure of one reading, to set it beside that of another."""
    if way.obstacle:
        return worded(way.obstacle)[0]
    if way.rate is None:
        return "there is no clear harm"
    units = Units.of(check)
    if check.assertion == "assert_ratio_above":
        worst = None if way.high is None else 1 - way.high
        return f"the ratio is {ratio(way.cleaned)} (at worst {ratio(worst)})"
    gap = units.amount(size(way.cleaned))
    if check.assertion == "assert_gap_below":
        return f"the gap is {gap} (at worst {units.number(way.high)})"
    move = f"{way.rate} goes from {units.level(way.baseline)} to {units.level(way.cleaned)}"
    if finding.reference is not None:
        move = f"the {way.rate} gap goes from {units.number(size(way.baseline))} to {gap}"
    return f"{move} (at worst {units.number(way.high, '+')})"


def worded(obstacle: Obstacle) -> tuple[str, str | None]:
    """Give an obstacle as a clause, with any advice on it as a sentence."""
    match obstacle:
        case Question():
            return obstacle.why, obstacle.advice
        case TooFewGroups():
            return (
                "min_group_size leaves fewer than two of its groups to compare",
                "lower min_group_size, or merge groups.",
            )
        case TooFewPeople():
            return _too_few_people(obstacle), _FOR_SMALL_GROUPS
        case Undefined():
            return f"the {obstacle.rate} of {obstacle.group} is undefined", _FOR_SMALL_GROUPS
        case Withheld():
            return f"{_who_rests(obstacle)} fewer than {obstacle.needed} people", _FOR_SMALL_GROUPS
        case Dominated():
            return (
                f"{obstacle.people} people make {obstacle.share:.0%} of the uncertainty in the "
                f"{obstacle.rate} of {obstacle.group}, so its interval cannot be trusted",
                _FOR_LARGE_AMOUNTS,
            )
        case Saturated():
            return (
                "nearly every row is flagged",
                "leave out the columns that are flagged throughout, with columns=.",
            )
        case Degenerate():
            return _degenerate(obstacle)
    assert_never(obstacle)


def _who_rests(reason: TooFewPeople | Withheld) -> str:
    if reason.rate is None:
        return f"{reason.group} has"
    return f"the {reason.rate} of {reason.group} rests on"


def _too_few_people(reason: TooFewPeople) -> str:
    where = "in the earlier data, " if reason.is_earlier else ""
    return f"{where}{_who_rests(reason)} {reason.people} people, and needs {reason.needed}"


def _degenerate(reason: Degenerate) -> tuple[str, str]:
    model = _SIDES[reason.side]
    match reason.how:
        case "constant":
            return f"{model} predicts nearly a constant, so its gaps mean nothing", _FOR_WEAK_MODELS
        case "guessing":
            return f"{model} hardly beats guessing, so its gaps mean nothing", _FOR_WEAK_MODELS
        case "dominated":
            return (
                f"{reason.people} people make {reason.share:.0%} of the amounts' variance, so a "
                "limit in standard deviations says little about everyone else",
                _FOR_LARGE_AMOUNTS,
            )
        case "inverted":
            return (
                f"{model} does worse than guessing, so its output is probably read the wrong way "
                "round",
                "if its scores are risks, pass higher_is_better=False. Give decisions as the "
                "label's own values, or as True for favorable.",
            )
    outcome = "favorable" if reason.rarer_is_favorable else "unfavorable"
    return (
        f"{model} barely decides: it gives the {outcome} outcome to {reason.share:.1%} of people, "
        f"and {reason.true_share:.1%} really have it",
        "set threshold= or selection_rate= as in production, or class_weight='balanced'.",
    )

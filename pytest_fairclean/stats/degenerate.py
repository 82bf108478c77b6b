"""Whether a model decides at all. One that does not has no gaps, and must not look fair."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .dominance import dominated_scale
from .estimates import Outcomes, estimate_rates
from .metrics import BALANCED

_LEAST_SHARE = 0.1
_BEYOND_CHANCE = 3.0


@dataclass(frozen=True)
class Doubt:
    side: int
    """0 for the baseline, 1 for the cleaned side."""
    kind: Literal["inverted", "guessing", "one-sided", "constant", "dominated"]
    share: float = 0.0
    """Of people who get the rarer outcome, or of the variance that a few amounts make."""
    true_share: float = 0.0
    rarer_is_favorable: bool = True


def doubts_about_decisions(outcomes: Outcomes) -> list[Doubt]:
    """Find the sides that hardly give one outcome, or hardly beat guessing, or do worse."""
    favorable = np.average(outcomes.labels[outcomes.row], weights=outcomes.weight)
    everyone = np.zeros(1, dtype=int)
    skill = estimate_rates(outcomes, [BALANCED], np.zeros(len(outcomes.labels), dtype=np.int8), 1)
    edge = skill.values[:, 0] - 0.5
    # With labels of one outcome, nothing shows whether a model beats guessing.
    has_both_outcomes = 0 < favorable < 1
    doubts = []
    for side, decisions in enumerate(outcomes.decisions):
        given = np.average(decisions, weights=outcomes.weight)
        true = favorable
        # The rarer outcome is the one that the model gives too seldom.
        is_favorable = bool(given < true or not has_both_outcomes)
        if not is_favorable:
            given = 1 - given
            true = 1 - true
        error = skill.combine(np.eye(2)[side], everyone)[1][0]
        if edge[side] < -max(_BEYOND_CHANCE * error, _LEAST_SHARE / 2):
            doubts.append(Doubt(side, "inverted"))
        elif given < _LEAST_SHARE * true:
            doubts.append(Doubt(side, "one-sided", given, true, is_favorable))
        elif has_both_outcomes and not edge[side] > max(
            _BEYOND_CHANCE * error, _LEAST_SHARE * edge[0]
        ):
            doubts.append(Doubt(side, "guessing"))
    return doubts


def doubts_about_amounts(outcomes: Outcomes, has_labels: bool) -> list[Doubt]:
    """Find the sides that predict nearly a constant, and a scale that a few people set."""
    assert outcomes.scale is not None
    spreads = [scores.std() for scores in outcomes.scores]
    least = _LEAST_SHARE * max(spreads[0], outcomes.scale / 2)
    doubts = [Doubt(side, "constant") for side in (0, 1) if spreads[side] < least]
    amounts = outcomes.labels[outcomes.row] if has_labels else outcomes.scores[0]
    if share := dominated_scale(outcomes, amounts):
        doubts.append(Doubt(1, "dominated", share))
    return doubts

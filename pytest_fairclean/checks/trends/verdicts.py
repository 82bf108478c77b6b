"""Judging whether the gaps that were followed have grown."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ...report.records.nightly import Drift
from ...stats.verdicts import INCONCLUSIVE, WORSE, Judgement, Limits, critical_value, judge
from ..judging.groups import FINER_SHARE
from .courses import TOO_SMALL, Followed, Pair, Timeline

NO_DRIFT = "no drift"
_GRAVITY = [WORSE, INCONCLUSIVE, NO_DRIFT, TOO_SMALL]
_USUAL_WOBBLE = 0.02
"""Scatter between the periods may explain away this much growth beyond the tolerance."""


def drifts_of(
    timeline: Timeline, followed: Iterable[Followed], limits: Limits, alpha: float
) -> list[Drift]:
    """Judge all pairs, and list the gravest first. Finer groups count only if their gap grows."""
    pairs: list[Pair] = []
    finer: list[Pair] = []
    for each in followed:
        if each.is_finer:
            finer += timeline.finer_pairs(each)
        else:
            pairs += timeline.judged_pairs(each)
    opinions = _judged(finer, Limits(limits.tolerance, np.inf), FINER_SHARE * alpha)
    grown = [each for each in opinions if each.verdict != NO_DRIFT]
    return sorted([*_judged(pairs, limits, alpha), *grown], key=_gravity)


def _judged(pairs: Sequence[Pair], limits: Limits, alpha: float) -> list[Drift]:
    courses = [course for pair in pairs for course in pair.courses]
    beyond_wobble = Limits(limits.tolerance + _USUAL_WOBBLE, np.inf)
    judgements = zip(
        judge([each.growth for each in courses], limits, alpha),
        judge([each.without_scatter().growth for each in courses], beyond_wobble, alpha),
        strict=True,
    )
    z = critical_value(alpha)
    return [_decided(pair, list(islice(judgements, len(pair.courses))), z) for pair in pairs]


def _gravity(drift: Drift) -> tuple[int, bool, float]:
    """A named group says more about a failure than everyone else does."""
    figure = drift.low if drift.verdict == WORSE else drift.most
    is_vague = drift.is_together and drift.verdict != NO_DRIFT
    return _GRAVITY.index(drift.verdict), is_vague, -(figure or 0)


def _decided(pair: Pair, judgements: Sequence[tuple[Judgement, Judgement]], z: float) -> Drift:
    """Decide by each course's judgement, and by the one that sampling alone would give."""
    if not judgements:
        return pair.drift
    own, by_sampling = zip(*judgements, strict=True)
    verdicts = [each.verdict if each.verdict in _GRAVITY else NO_DRIFT for each in own]
    verdict = min(verdicts, key=_GRAVITY.index)
    is_erratic = verdict != WORSE and any(each.verdict == WORSE for each in by_sampling)
    # A jump also tilts the line, and a slope also lifts the later periods.
    at = int(np.argmax([each.low for each in own])) if verdict == WORSE else 0
    course = pair.courses[at]
    return replace(
        pair.drift,
        verdict=INCONCLUSIVE if is_erratic else verdict,
        is_erratic=is_erratic,
        is_sudden=course.since > 0,
        later_periods=course.since,
        start=course.start,
        end=course.end,
        growth=own[at].estimate,
        low=own[at].low,
        high=course.high(z),
        most=max(0, *(each.high for each in own)),
    )

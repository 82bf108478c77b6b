"""The table of a trend and its check, which audits and assessments share."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ...data.parsed import ParsedData
from ...report.records.nightly import Drift, TrendCheck
from ...report.wording.units import Units
from ...stats.verdicts import INCONCLUSIVE, Limits
from ..judging.limits import read_limit, require_limits
from .courses import TOO_SMALL, Followed, Timeline
from .verdicts import NO_DRIFT

_NAMES = ["column", "attribute", "group", "reference", "period"]
_FIGURES = ["rate", "reference_rate", "difference", "low", "high"]
_MOST_DRIFTS = 50
_MOST_WITH_PERIODS = 3


def trend_table(timeline: Timeline, followed: Iterable[Followed], units: Units) -> pd.DataFrame:
    """List each pair of groups in each period, in the label's units for amounts."""
    rows = [
        vars(pair.drift) | vars(period) | {"of": pair.drift.rate}
        for each in followed
        if not each.is_finer
        for pair in timeline.pairs(each)
        for period in pair.drift.periods
    ]
    table = pd.DataFrame(rows, columns=["of", *_NAMES, *_FIGURES])
    table["difference"] = table["rate"] - table["reference_rate"]
    table[_FIGURES] = table[_FIGURES].astype(float) * (units.scale or 1)
    return table


def drift_limits(tolerance: float, rule_out: float | None, units: Units) -> Limits:
    """Read an assertion's limits. With no `rule_out`, no interval is too wide."""
    require_limits(tolerance, rule_out)
    most = math.inf if rule_out is None else read_limit("rule_out", rule_out, units)
    return Limits(read_limit("tolerance", tolerance, units, zero=True), most)


def drift_check(
    data: ParsedData,
    timeline: Timeline,
    drifts: Sequence[Drift],
    limits: Limits,
    questions: Sequence[str],
    description: dict[str, Any],
) -> TrendCheck:
    """Record the judged `drifts`. Any of the `questions` keeps them from passing."""
    small = [f"{each.group} in {each.attribute}" for each in drifts if each.verdict == TOO_SMALL]
    drifts = [each for each in drifts if each.verdict != TOO_SMALL]
    verdict = drifts[0].verdict
    if verdict == NO_DRIFT and questions:
        verdict = INCONCLUSIVE
    stated = {"tolerance": limits.tolerance, "rule_out": limits.rule_out}
    kept = [
        each if place < _MOST_WITH_PERIODS else replace(each, periods=[])
        for place, each in enumerate(drifts[:_MOST_DRIFTS])
    ]
    return TrendCheck(
        assertion="assert_no_drift",
        passed=verdict == NO_DRIFT,
        verdict=verdict,
        limits={name: at for name, at in stated.items() if math.isfinite(at)},
        time=str(data.time),
        periods=len(timeline.names),
        drifts=kept,
        small_groups=list(dict.fromkeys(small)),
        findings_left_out=dict(Counter(each.verdict for each in drifts[_MOST_DRIFTS:])),
        questions=list(dict.fromkeys(questions)),
        **description,
    )

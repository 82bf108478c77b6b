"""Second opinions, which look elsewhere than the main figures and fail a check only on evidence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...data.groups.attributes import Attribute
from ...report.records.findings import Finding
from ...stats import intervals
from ...stats.verdicts import INCONCLUSIVE, WORSE, Limits, judge
from .evidence import Evidence
from .gates import Gate, with_judgement
from .groups import FINER_GROUPS
from .new_gaps import new_gaps

_POOLED_ADVICE = (
    "this value is pooled with others, and by itself it seems to break the limit. Bring more of "
    "its rows, or list every value as a group in sensitive= to see each one's interval."
)


@dataclass(frozen=True)
class SecondOpinion:
    evidence: Evidence
    name: str
    """Where it looks, as in "with boosted trees"."""
    advice: str
    concerns: Callable[[Finding], bool] = lambda _: True
    """Tells its own findings from those that the main reading has made."""


def harms_found(opinions: Sequence[SecondOpinion], main: Evidence, gate: Gate) -> list[Finding]:
    """List the clear harms, and under a limit the pooled values that seem to break it."""
    opinions = [each for each in opinions if _can_speak(each.evidence, gate)]
    harms = {each.subject: each for each in _clear_harms(opinions, main, gate)}
    for opinion in opinions:
        if opinion.name == FINER_GROUPS and not gate.of_change:
            for doubt in _pooled_doubts(main, opinion.evidence, gate):
                harms.setdefault(doubt.subject, doubt)
    return list(harms.values())


def _can_speak(evidence: Evidence, gate: Gate) -> bool:
    if gate.of_change and evidence.is_unchanged:
        return False
    return all(len(evidence.outcomes_for(metric.rates).row) for metric in gate.metrics)


def _clear_harms(opinions: Sequence[SecondOpinion], main: Evidence, gate: Gate) -> list[Finding]:
    """Find estimates of `rule_out` or more whose signed change is significant among them all."""
    asked = [
        (each, pending)
        for each in opinions
        for pending in gate.pending(each.evidence)
        if not (each.name == FINER_GROUPS and pending.findings[0].is_together)
    ]
    findings = [(each, finding) for each, pending in asked for finding in pending.findings]
    if not findings:
        return []
    alpha = main.alpha
    is_own = np.array([each.concerns(found) and not found.reasons for each, found in findings])
    sizes = judge([pending.interval for _, pending in asked], gate.limits, alpha, is_own)
    tolerance = Limits(gate.limits.tolerance, np.inf)
    changes = judge([pending.signed for _, pending in asked], tolerance, alpha, is_own)
    harms = [
        (opinion, finding, replace(size, verdict=WORSE, p_value=change.p_value))
        for (opinion, finding), size, change in zip(findings, sizes, changes, strict=True)
        if change.verdict == WORSE and size.estimate >= gate.limits.rule_out
    ]
    turned = [
        (asked[place][0], finding, size)
        for place, finding, size in new_gaps([each for _, each in asked], main, gate.limits, alpha)
    ]
    return [
        replace(with_judgement(finding, size), opinion=opinion.name, opinion_advice=opinion.advice)
        for opinion, finding, size in [*turned, *harms]
        if size.verdict == WORSE and opinion.concerns(finding)
    ]


def _pooled_doubts(main: Evidence, finer: Evidence, gate: Gate) -> Iterator[Finding]:
    """Find pooled values whose estimate breaks the limit, and that differ from the privileged."""
    for attribute in main.attributes:
        if attribute.pooled is None:
            continue
        apart, judged = _against_privileged(attribute, finer.judged[attribute.name])
        evidence = replace(main, attributes=[apart], judged={attribute.name: judged})
        (sizes,) = gate.pending(evidence)
        (gaps,) = evidence.gaps(gate.metrics[0], intervals.gap_size)
        is_own = np.array([not each.reasons for each in gaps.findings])
        differences = judge([gaps.interval], Limits(0, np.inf), main.alpha, is_own)
        judgements = judge([sizes.interval], gate.limits, main.alpha)
        for finding, size, difference in zip(sizes.findings, judgements, differences, strict=True):
            if difference.verdict == WORSE and size.estimate >= gate.limits.rule_out:
                doubt = with_judgement(finding, replace(size, verdict=INCONCLUSIVE))
                yield replace(doubt, opinion=FINER_GROUPS, opinion_advice=_POOLED_ADVICE)


def _against_privileged(attribute: Attribute, is_large: Array) -> tuple[Attribute, Array]:
    """Set each value outside the privileged group against that group, and mark those to judge."""
    values = attribute.pooled
    assert values is not None
    codes = np.where(values.codes < 0, -1, values.codes.astype(int) + 1)
    codes[attribute.codes == 0] = 0
    groups = [attribute.groups[0], *values.groups]
    apart = Attribute(attribute.name, groups, codes, has_privileged=True, is_against_first=True)
    has_rows = apart.sizes(np.arange(len(codes))) > 0
    return apart, has_rows & np.append(True, is_large[: len(values.groups)])

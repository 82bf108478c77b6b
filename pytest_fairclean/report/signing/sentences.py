"""Say in one plain line what a check found, and of which system."""

import re
from dataclasses import replace

from ..records.audits import AuditCheck
from ..records.checks import AssessmentCheck, Check, SchemaCheck, SweepCheck
from ..records.conversion import FAILING
from ..records.findings import Finding
from ..records.reasons import Disagreement
from ..records.run import Entry
from ..wording import passes, reasons, risks, scores
from ..wording.comparison import is_behind, movement
from ..wording.units import Units
from ..wording.words import percent, ratio, size, some, spaced
from .prose import capitalized, listed, without_advice

_RATIO = "assert_ratio_above"
_NO_VERDICT = {
    "error": "The test ended in an error, so what it was to check is unknown.",
    "not asserted": "The test computed a result, and held it to no limit.",
}


def name_of(test: str) -> str:
    """Turn a test's id into a title, as "t.py::test_new_model[eu]" into "New model [eu]"."""
    path, bracket, case = test.partition("[")
    name = path.rpartition("::")[2]
    if name.isidentifier():
        name = spaced(re.sub("^test_?", "", name)) or name
    return f"{capitalized(name)} {bracket}{case}".strip()


def found_by(entry: Entry) -> str:
    """Say what was found. A pass brings its warnings, as its details may never be read."""
    check = entry.check
    if check is None:
        return _NO_VERDICT.get(entry.outcome, entry.headline)
    finding = _finding(entry, check)
    if check.passed and check.warnings:
        return f"{finding} Warning: {some(map(without_advice, check.warnings), 2).rstrip('.')}."
    return finding


def _finding(entry: Entry, check: Check) -> str:
    """Word a check on systems anew. For the other kinds, the headline is plain enough."""
    if isinstance(check, AssessmentCheck) and check.findings:
        sentence = capitalized(_of_systems(check, check.findings[0]))
        return f"{sentence}.{passes.clear_loss(check)}{scores.qualifier(check)}"
    return capitalized(without_advice(entry.headline.removesuffix(risks.suffix(check))))


def _of_systems(check: AssessmentCheck, finding: Finding) -> str:
    if check.verdict == "unchanged":
        return "nothing changes: everyone gets the same scores and decisions"
    if finding.verdict == "inconclusive" and finding.reasons:
        return _doubt(check, finding)
    if "limit" in check.limits:
        sentence = _against_limit(check, finding)
    elif check.verdict in FAILING or check.assertion == "assert_improves":
        sentence = _change(check, finding)
    else:
        return _ruled_out(check)
    return ", ".join(filter(None, [finding.opinion, sentence]))


def _doubt(check: AssessmentCheck, finding: Finding) -> str:
    reason = finding.reasons[0]
    if not isinstance(reason, Disagreement):
        return without_advice(reasons.worded(reason)[0])
    gravest = max(reason.ways, key=lambda way: way.high or 0)
    one_way = replace(finding, reasons=(replace(reason, ways=(gravest,)),))
    way = ", ".join(filter(None, [finding.opinion, reasons.why(check, one_way)]))
    return f"the answer depends on what the team has left open: {without_advice(way)}"


def _against_limit(check: AssessmentCheck, finding: Finding) -> str:
    pair = f"{scores.pair_in(finding)} ({finding.attribute})"
    if check.assertion == _RATIO:
        figure = f"the {finding.rate} ratio {pair} is {ratio(finding.cleaned)}"
        worst = ratio(finding.low)
        limit = f"at least {ratio(check.limits['limit'])}"
    else:
        units = Units.of(check)
        figure = f"{scores.gap_of(finding)} {pair} is {units.amount(size(finding.cleaned))}"
        worst = units.number(finding.high)
        limit = f"at most {units.limit(check.limits['limit'])}"
    if finding.verdict == "inconclusive":
        return f"{figure} in this data, and could be {worst}. It must be {limit}"
    return f"{figure}{_who_is_lower(check, finding)}. It must be {limit}"


def _change(check: AssessmentCheck, finding: Finding) -> str:
    moved = _moved(check, finding)
    if finding.verdict == "worse":
        return moved + _who_is_lower(check, finding)
    if check.assertion == "assert_improves":
        return moved if check.passed else f"{moved}, which is no clear improvement"
    units = Units.of(check)
    bound = units.number(finding.rule_out or check.limits["rule_out"])
    return (
        f"{moved}. That is a worsening of {units.amount(finding.worsening, '+')}, which may truly "
        f"be {units.number(finding.high, '+')}. The limit on the worsening is {bound}"
    )


def _moved(check: AssessmentCheck, finding: Finding) -> str:
    return movement(check, replace(finding, of_many=True), named=True)


def _ruled_out(check: AssessmentCheck) -> str:
    measures = listed(map(_measure, check.findings), "or")
    sentence = f"rules out that {measures} worsens {passes.claim(check)}"
    gravest = max(check.findings, key=lambda each: each.low or 0)
    if check.limits["tolerance"] and (gravest.low or 0) > 0:
        sentence += f". A smaller harm is tolerated: {_moved(check, gravest)}"
    return sentence


def _measure(finding: Finding) -> str:
    if finding.reference is not None:
        return scores.gap_of(finding)
    return finding.rate if finding.attribute is None else f"a group's {finding.rate}"


def _who_is_lower(check: AssessmentCheck, finding: Finding) -> str:
    rates = {
        each.group: each.cleaned
        for table in check.rates
        if is_behind(table, finding)
        for each in table.groups
        if each.group in (finding.group, finding.reference) and each.cleaned is not None
    }
    # In a bias or a calibration, the lower figure need not be the worse one.
    is_signed = check.scale is not None or finding.metric == "calibration_parity"
    if finding.verdict not in FAILING or is_signed or len(set(rates.values())) < 2:
        return ""
    return f", with {min(rates, key=rates.__getitem__)} lower"


def system_of(check: Check) -> str:
    """Name the system, what it is set against, its models and its cut-off."""
    subject = check.subject
    if baseline := getattr(check, "baseline", None):
        subject += f", against {'the earlier ' * isinstance(check, AuditCheck)}{baseline}"
    if isinstance(check, AssessmentCheck) and any(each.model for each in check.systems):
        subject += f", with {listed(check.models)}"
    return "; ".join(filter(None, [subject, _cut_off(check)]))


def _cut_off(check: Check) -> str:
    if check.scale is not None:
        return f"amounts of {check.data.label or 'its prediction'}, with no cut-off"
    if isinstance(check, AssessmentCheck | SweepCheck) and check.thresholds:
        return f"cut-off at {listed(f'{each:g}' for each in check.thresholds)}"
    if isinstance(check, AssessmentCheck) and check.selections:
        before, after = (_rule(vars(check.selections[side])) for side in (0, -1))
        rule = after if before == after else f"{after} (before: {before})"
        return f"{rule}, which selects {percent(check.selections[-1].share)}"
    if isinstance(check, SweepCheck):
        rules = [_rule(check.settings | each.settings) for each in check.candidates]
        return f"{rules[0]} for {check.candidates[0].cleaning}" if len(set(rules)) > 1 else rules[0]
    has_decisions = "threshold" in check.settings and not isinstance(check, SchemaCheck)
    return _rule(check.settings) if has_decisions else ""


def _rule(settings: dict[str, float | None]) -> str:
    if (threshold := settings.get("threshold")) is not None:
        is_risk = settings.get("higher_is_better") is False
        return f"cut-off {'at a risk of ' if is_risk else ''}{threshold:g}"
    if (share := settings.get("selection_rate")) is not None:
        return f"cut-off at the best {percent(share)}"
    return "its own cut-off"

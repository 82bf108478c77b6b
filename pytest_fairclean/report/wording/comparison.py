"""Word a check on a comparison of two systems, or on an assessment of one."""

from collections.abc import Container
from functools import partial

from ..records.checks import (
    AssessmentCheck,
    Check,
    ComparisonCheck,
    ImpactRatio,
    RateTable,
    Selection,
)
from ..records.conversion import FAILING
from ..records.findings import Finding
from . import advice, changes, explanation, passes, reasons, risks, scores, subgroups
from .units import Units
from .words import (
    Detail,
    Table,
    confidence,
    difference,
    led_by,
    p_value,
    percent,
    ratio,
    size,
    some,
    spaced,
    whole,
)

_MOST_GROUPS = 12
_MOST_IMPACT_RATIOS = 60
_IMPROVES = "assert_improves"
_GAP = "assert_gap_below"
_RATIO = "assert_ratio_above"


def headline(check: AssessmentCheck) -> str:
    if not check.findings:
        return f"The decisions of {check.subject}, by group. No limit was checked."
    if check.verdict == "unchanged":
        return f"{check.subject} changes nothing: everyone gets the same scores and decisions."
    finding = check.findings[0]
    if check.assertion in (_GAP, _RATIO):
        sentence = _limit_headline(check, finding)
    elif finding.verdict in FAILING or not check.passed:
        sentence = _failure_headline(check, finding)
    else:
        sentence = _pass_headline(check)
    is_stored = check.systems and not any(each.model for each in check.systems)
    if check.passed and check.verdict not in FAILING and check.models and not is_stored:
        sentence += f", judged with {' and '.join(check.models)}"
    return f"{sentence}.{passes.clear_loss(check)}{scores.qualifier(check)}{risks.suffix(check)}"


def _failure_headline(check: AssessmentCheck, finding: Finding) -> str:
    topic = _topic(finding)
    if finding.verdict == "worse":
        verb = "harms" if check.assertion == "assert_no_group_worse" else "worsens"
        return led_by(
            finding.opinion, f"{check.subject} {verb} {topic}: {movement(check, finding)}"
        )
    if finding.verdict == "inconclusive" and (finding.reasons or check.assertion != _IMPROVES):
        bound = Units.of(check).limit(finding.rule_out or check.limits["rule_out"])
        harm = "a new gap" if finding.is_new_gap else "a worsening"
        why = reasons.why(check, finding) or (
            f"{movement(check, finding)}, and {harm} of {bound} is not ruled out"
        )
        return f"Cannot tell whether {check.subject} worsens {_placed_topic(finding)}: {why}"
    return f"{check.subject} is not shown to improve {topic}: {movement(check, finding)}"


def _pass_headline(check: AssessmentCheck) -> str:
    names = some(dict.fromkeys(spaced(each.metric) for each in check.findings))
    if check.verdict == "better":
        finding = check.findings[0]
        return f"{check.subject} improves {names}: {movement(check, finding, named=True)}"
    units = Units.of(check)
    high = max(each.high or 0 for each in check.findings)
    worst = f"at worst {units.amount(passes.worst_at_rule_out(check).high or 0, '+')}"
    if high > (passes.worst_at_rule_out(check).high or 0):
        worst += f", or {units.number(high, '+')} in a small group"
    claim = f"does not worsen {names} {passes.claim(check)}"
    tolerance = check.limits["tolerance"]
    if not tolerance:
        return f"{check.subject} {claim} ({worst})"
    if high <= tolerance:
        claim = f"stays within the tolerance of {units.limit(tolerance)} on {names}"
    gravest = max(check.findings, key=lambda each: each.worsening or 0)
    return f"{check.subject} {claim}: {movement(check, gravest, named=True)} ({worst})"


def _limit_headline(check: AssessmentCheck, finding: Finding) -> str:
    if check.assertion == _GAP:
        what = scores.gap_of(finding)
        units = Units.of(check)
        figure = units.amount(size(finding.cleaned))
        limit = units.limit(check.limits["limit"]).removesuffix(" points")
        worst = units.number(finding.high)
        beyond, within = "above", "below"
    else:
        what = f"the {finding.rate} ratio"
        figure = ratio(finding.cleaned)
        limit = ratio(check.limits["limit"])
        worst = ratio(finding.low)
        beyond, within = "below", "above"
    if finding.group is not None:
        what += f" {scores.pair_in(finding)}"
    what += f" ({finding.attribute})"
    under = f"{'after' if differs_in_cleaning_alone(check) else 'under'} {check.subject}"
    if finding.verdict == "inconclusive":
        place = " ".join(filter(None, [what, finding.opinion, under]))
        if finding.reasons:
            return f"Cannot judge {place}: {reasons.why(check, finding)}"
        return (
            f"Cannot tell whether {place} is {within} the limit of {limit}: it is {figure} in "
            f"these rows, and may be {worst}"
        )
    relation = beyond if finding.verdict == "beyond limit" else within
    claim = f"{what} is {figure}, {relation} the limit of {limit}"
    return led_by(" ".join(filter(None, [finding.opinion, under])), claim)


def differs_in_cleaning_alone(check: AssessmentCheck) -> bool:
    return isinstance(check, ComparisonCheck) and check.is_trained and not check.differences


def _topic(finding: Finding) -> str:
    metric = spaced(finding.metric)
    if finding.attribute is None:
        return metric
    if finding.reference is None and finding.group is not None:
        return f"the group {finding.group} ({finding.attribute})"
    return f"{metric} for {finding.attribute}"


def _placed_topic(finding: Finding) -> str:
    return " ".join(filter(None, [_topic(finding), scores.at_threshold(finding), finding.opinion]))


def movement(check: Check, finding: Finding, named: bool = False) -> str:
    """Say how the figure moves. `named` is for a sentence that has not yet named the topic."""
    units = Units.of(check)
    if finding.reference is None:
        subject = "it" if finding.attribute is None else f"their {finding.rate}"
        if named:
            subject = f"the {finding.rate}"
            if finding.group is not None:
                subject += f" of {finding.group} ({finding.attribute})"
        before = units.level(finding.baseline)
        after = units.level(finding.cleaned)
        if before == after:
            return f"{subject} stays at {after}"
        verb = "falls" if (finding.cleaned or 0) < (finding.baseline or 0) else "rises"
        return f"{subject} {verb} from {before} to {after}"
    subject = scores.gap_of(finding)
    if finding.of_many:
        subject += f" {scores.pair_in(finding)}"
    if named:
        subject += f" ({finding.attribute})"
    # Compare the figures as they are printed, so that the verb never contradicts them.
    first = units.rounded(finding.baseline or 0)
    second = units.rounded(finding.cleaned or 0)
    turn = ", and changes sides" if first * second < 0 else ""
    if finding.is_new_gap:
        return (
            f"{subject} changes sides, from {units.amount(size(finding.baseline))} one way to "
            f"{units.number(size(finding.cleaned))} the other"
        ) + (", which is a new gap" if finding.verdict == "worse" else "")
    end = units.amount(size(finding.cleaned))
    if abs(first) == abs(second):
        return f"{subject} stays at {end}{turn}"
    verb = "grows" if abs(second) > abs(first) else "shrinks"
    return f"{subject} {verb} from {units.number(size(finding.baseline))} to {end}{turn}"


def _interval(check: AssessmentCheck, finding: Finding) -> str:
    if finding.low is None:
        return ""
    number = partial(Units.of(check).number, sign="" if check.assertion == _GAP else "+")
    show = ratio if check.assertion == _RATIO else number
    text = f"{confidence(check.settings['alpha'])} {show(finding.low)} to {show(finding.high)}"
    if finding.p_value is None or finding.p_value >= 1:
        return text
    return f"{text}, {p_value(finding.p_value)}"


def tables(check: AssessmentCheck) -> list[Table]:
    """Tabulate the rates behind the leading finding, its explanation, and any impact ratios."""
    found = []
    for finding in check.findings[:1]:
        found += [_rate_table(check, finding, t) for t in check.rates if is_behind(t, finding)]
        if isinstance(check, ComparisonCheck) and check.verdict in ("not worse", "better"):
            found += passes.tables(check)
        elif isinstance(check, ComparisonCheck):
            found += explanation.tables(check.explanation, finding.attribute)
    found += scores.tables(check)
    for attribute in dict.fromkeys(each.attribute for each in check.impact_ratios):
        rows = [each for each in check.impact_ratios if each.attribute == attribute]
        found.append(_impact_table(check, attribute, rows))
    return found


def is_behind(table: RateTable, finding: Finding) -> bool:
    """Tell whether a finding was made from this table's rates."""
    place = finding.attribute, finding.rate, finding.opinion
    return (table.attribute, table.rate, table.opinion) == place


def _rate_table(check: AssessmentCheck, finding: Finding, rates: RateTable) -> Table:
    units = Units.of(check)
    pair = finding.reference, finding.group
    groups = sorted(rates.groups, key=lambda each: each.group not in pair)[:_MOST_GROUPS]
    sides = check.sides if isinstance(check, ComparisonCheck) else ["", check.subject]
    title = rates.rate if rates.attribute is None else f"{rates.rate} by {rates.attribute}"
    table = [[title, "rows", "favorable", *sides, "change"]]
    for each in groups:
        row = [each.group, whole(each.rows), whole(each.favorable)]
        row += [units.level(each.baseline), units.level(each.cleaned)]
        row.append(units.number(difference(each.cleaned, each.baseline), "+"))
        table.append(row if each.judged else [*row, "set aside"])
    place = 1 + max(1, sum(each.group in pair for each in groups))
    if finding.group or finding.attribute is None:
        name, *figures = _summary_row(check, finding)
        if finding.is_together:
            name, place = f"{name}, {finding.group}", len(table)
        interval = _interval(check, finding)
        if interval and check.assertion == _GAP:
            interval = f"its size: {interval}"
        table.insert(place, [name, *figures, interval])
    unused = set()
    if not check.data.label or check.scale is not None:
        unused.add(2)
    if not isinstance(check, ComparisonCheck):
        unused |= {3, 5}
    return [[cell for i, cell in enumerate(row) if i not in unused] for row in table]


def _summary_row(check: AssessmentCheck, finding: Finding) -> list[str]:
    if check.assertion == _RATIO:
        return ["ratio", "", "", ratio(finding.baseline), ratio(finding.cleaned), ""]
    number = Units.of(check).number
    change = "" if check.assertion == _GAP else number(finding.worsening, "+")
    if finding.reference is None:
        return ["loss", "", "", "", "", change]
    return ["gap", "", "", number(finding.baseline), number(finding.cleaned), change]


def _impact_table(check: AssessmentCheck, attribute: str, rows: list[ImpactRatio]) -> Table:
    interval = confidence(check.settings["alpha"])
    at = scores.at_threshold(check.findings[0]) if check.findings else ""
    title = f"{attribute} {at}".strip()
    table = [[title, "people", "unscored", "selected", "rate", "impact ratio", interval]]
    for each in rows[:_MOST_IMPACT_RATIOS]:
        selected = whole(each.selected) if not (each.selected or 0) % 1 else f"{each.selected:,.2f}"
        row = [each.group, whole(each.people), whole(each.unscored), selected, percent(each.rate)]
        ends = "" if each.low is None else f"{ratio(each.low)} to {ratio(each.high)}"
        table.append([*row, ratio(each.impact_ratio), ends])
    if (hidden := len(rows) - _MOST_IMPACT_RATIOS) > 0:
        table.append([f"and {hidden:,} more", *[""] * 6])
    if any(each.unscored for each in rows):
        return table
    return [[*row[:2], *row[3:]] for row in table]


def details(check: AssessmentCheck) -> list[Detail]:
    entries = risks.details(check)
    leader = check.findings[0] if check.findings else None
    entries += [*passes.summary(check), *advice.why(check, check.findings)]
    entries += advice.other_failures(check, check.findings, _placed_topic, partial(_figures, check))
    # The accuracy is that of the main figures, which a second opinion's headline is not about.
    overall = check.mae or check.accuracy
    if overall.cleaned is not None and not (leader and leader.opinion):
        figures = [overall.cleaned]
        if isinstance(check, ComparisonCheck) and overall.baseline is not None:
            figures.insert(0, overall.baseline)
        text = " -> ".join(map(Units.of(check).level, figures))
        entries.append(("mae" if check.mae else "accuracy", text))
    entries += [*_selected(check), *scores.details(check)]
    if check.scale is not None:
        of_what = check.data.label or "the baseline's predictions"
        one = Units.of(check).number(1)
        limits = "so are limits"
        if check.limits_in != "label":
            limits = f"limits are in its standard deviation, {one}"
        entries.append(("units", f"those of {of_what}; {limits}"))
    if isinstance(check, ComparisonCheck):
        entries += [("differs", text) for text in check.differences]
        entries += changes.details(check.changes, leader.attribute if leader else None)
        entries += explanation.details(check.explanation)
        entries += subgroups.worst(check)
    if leader and not leader.reasons and leader.verdict != "worse" and _is_lopsided(check, leader):
        note = (
            "the interval is lopsided because it is of the gap's size, whoever is ahead, and "
            "these rows cannot tell which group is"
        )
        entries.append(("note", note))
    entries += advice.notes(check, check.findings)
    if isinstance(check, ComparisonCheck):
        entries += explanation.hint(check)
    remedy = "clean less, or more gently." if differs_in_cleaning_alone(check) else None
    if check.assertion in (_GAP, _RATIO):  # The baseline may be beyond the limit too.
        remedy = None
    entries += advice.next_steps(check, check.findings, remedy)
    baseline = check.baseline if isinstance(check, ComparisonCheck) else None
    return [*entries, ("method", method(check, baseline, check.is_trained))]


def _selected(check: AssessmentCheck) -> list[Detail]:
    """Say whom each side selects, in one line if both have one rule."""
    rules = [_rule(each) for each in check.selections]
    shares = [percent(each.share) for each in check.selections]
    if len(set(rules)) == 1:
        return [("selected", f"{rules[0]}: {' -> '.join(dict.fromkeys(shares))} of people")]
    sides = check.sides if isinstance(check, ComparisonCheck) else []
    return [
        ("selected", f"{side}, {rule}: {share} of people")
        for side, rule, share in zip(sides, rules, shares, strict=False)
    ]


def _rule(selection: Selection) -> str:
    score = selection.score
    if selection.threshold is None and selection.selection_rate is None:
        return "by its own decisions"
    if selection.threshold is None:
        return f"those with the {'highest' if selection.higher_is_better else 'lowest'} {score}"
    if selection.higher_is_better:
        return f"{score} of {selection.threshold:g} or more"
    return f"{score} below {selection.threshold:g}"


def _figures(check: AssessmentCheck, finding: Finding) -> str:
    if check.assertion in (_GAP, _RATIO):
        return f"{finding.reference} and {finding.group} ({_interval(check, finding)})"
    return f"{movement(check, finding)} ({_interval(check, finding)})"


def _is_lopsided(check: AssessmentCheck, finding: Finding) -> bool:
    """Tell whether a gap's change is far from the middle of its interval, as its sign is open."""
    if check.assertion in (_GAP, _RATIO) or finding.reference is None or finding.is_new_gap:
        return False
    if finding.worsening is None or finding.low is None or finding.high is None:
        return False
    width = finding.high - finding.low
    offset = abs(finding.worsening - (finding.low + finding.high) / 2)
    nearest = min(abs(finding.baseline or 0), abs(finding.cleaned or 0))
    return offset > max(0.1 * width, 0.002) and nearest < 2 * width


def method(
    check: Check, baseline: str | None, is_trained: bool = True, without: Container[str] = ()
) -> str:
    """Say how the figures were made, and how to repeat them, but for the settings `without`."""
    settings = {name: value for name, value in check.settings.items() if name not in without}
    parts = [settings.get("model")]
    if isinstance(check, AssessmentCheck) and check.models:
        parts = [" and ".join(check.models)]
    parts.append(settings.get("splits") if is_trained else "nothing trained")
    for name in "threshold", "selection_rate", "class_weight", "dropped", "max_rows":
        if settings.get(name) is not None:
            parts.append(f"{name}={settings[name]}")
    if baseline is not None:
        parts.append(f"against {baseline}")
    text = ", ".join(filter(None, parts))
    if is_trained:
        text += f"; repeat with --fairclean-seed={settings['seed']}"
    return text

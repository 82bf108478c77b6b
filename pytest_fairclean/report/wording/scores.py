"""Word what thresholds, controls and calibration add to a check."""

from collections.abc import Iterator, Sequence

from ..records.checks import AssessmentCheck, ComparisonCheck
from ..records.findings import Finding
from ..records.reasons import Figure
from ..records.scores import OVER_SMALLER_GROUP, AdjustedGap, ThresholdCurve
from .units import Units
from .words import Detail, Table, between, confidence, percent, ratio, some, whole

_MOST_ROWS = 24
_MANY_LEFT_OUT = 0.1
_RATIO = "assert_ratio_above"


def at_threshold(finding: Finding | AdjustedGap) -> str:
    return "" if finding.threshold is None else f"at {finding.threshold:g}"


def pair_in(finding: Finding) -> str:
    return between(finding.reference, finding.group, finding.is_together)


def gap_of(finding: Finding) -> str:
    """Name a finding's gap, as in "the recall gap"."""
    return f"the {'calibration' if finding.metric == 'calibration_parity' else finding.rate} gap"


def qualifier(check: AssessmentCheck) -> str:
    """Return the sentences that follow a headline, to say how far its claim goes."""
    finding = check.findings[0]
    text = ""
    if check.adjusted:
        text += f" That is among people alike in {some(check.controls)}{_raw(check, finding)}."
        text += _worst_raw_elsewhere(check, finding)
    named = some((f"{each:g}" for each in check.thresholds), 12)
    noun = "threshold" if len(check.thresholds) == 1 else "thresholds"
    if check.thresholds and check.passed:
        text += f" Only the {noun} {named} {'was' if noun == 'threshold' else 'were'} checked."
    elif finding.threshold is not None:
        count = len(check.thresholds)
        others = f", one of {count} that were checked" if count > 1 else ""
        text += f" The threshold is {finding.threshold:g}{others}."
    return text


def _raw(check: AssessmentCheck, finding: Finding) -> str:
    """Word the raw gap of a finding's own people, who for a second opinion are not everyone."""
    gap = next((each for each in check.adjusted_gaps if _is_of(each, finding)), None)
    raw, raw_ratio = (gap.raw, gap.raw_ratio) if gap else _raw_by_rates(check, finding)
    if raw is None:
        return ""
    pair = f" {pair_in(finding)}" if finding.of_many else ""
    if check.assertion == _RATIO:
        return f"; the raw ratio{pair} is {ratio(raw_ratio)}"
    return f"; the raw gap{pair} is {Units.of(check).amount(abs(raw))}"


def _worst_raw(check: AssessmentCheck) -> AdjustedGap | None:
    """Find the lowest raw ratio, or else the widest raw gap, of any pair at any threshold."""
    if check.assertion == _RATIO:
        gaps = [each for each in check.adjusted_gaps if each.raw_ratio is not None]
        return min(gaps, key=lambda each: each.raw_ratio or 0, default=None)
    return max(check.adjusted_gaps, key=lambda each: abs(each.raw or 0), default=None)


def _worst_raw_elsewhere(check: AssessmentCheck, finding: Finding) -> str:
    gap = _worst_raw(check)
    if gap is None or _is_of(gap, finding):
        return ""
    # A second opinion's own raw figure may be worse still, as it is about other people.
    the = "The" if finding.opinion in (None, OVER_SMALLER_GROUP) else "In the main figures, the"
    place = f"{between(gap.reference, gap.group)} ({gap.attribute}) {at_threshold(gap)}".strip()
    if check.assertion == _RATIO:
        return f" {the} lowest raw ratio is {ratio(gap.raw_ratio)}, {place}."
    return f" {the} widest raw gap is {Units.of(check).amount(abs(gap.raw or 0))}, {place}."


def raw_warnings(check: AssessmentCheck) -> list[str]:
    """Warn if a raw figure breaks the limit to which only the adjusted ones are held."""
    gap = _worst_raw(check)
    if gap is None or not check.adjusted or "limit" not in check.limits:
        return []
    limit = check.limits["limit"]
    if check.assertion == _RATIO:
        is_beyond = (gap.raw_ratio or 0) < limit
        text = f"a raw ratio of {ratio(gap.raw_ratio)} is below the limit of {ratio(limit)}"
    else:
        units, raw = Units.of(check), abs(gap.raw or 0)
        is_beyond = raw > limit
        text = f"a raw gap of {units.amount(raw)} is above the limit of {units.limit(limit)}"
    return [f"{text}, and only adjusted figures are judged"] if is_beyond else []


def _raw_by_rates(check: AssessmentCheck, finding: Finding) -> tuple[Figure, Figure]:
    rates = sorted(
        each.cleaned
        for table in check.rates
        if finding.opinion
        and (table.attribute, table.opinion) == (finding.attribute, finding.opinion)
        for each in table.groups
        if each.group in (finding.group, finding.reference) and each.cleaned is not None
    )
    if len(rates) != 2:
        return None, None
    return rates[1] - rates[0], rates[0] / rates[1] if rates[1] else None


def _is_of(gap: AdjustedGap, finding: Finding) -> bool:
    names = "attribute", "group", "reference", "threshold"
    return finding.opinion in (None, OVER_SMALLER_GROUP) and all(
        getattr(gap, name) == getattr(finding, name) for name in names
    )


def leading_gaps(check: AssessmentCheck) -> list[AdjustedGap]:
    """List the adjusted gaps: that of the gravest finding, and then the widest."""

    def rank(gap: AdjustedGap) -> tuple[bool, float]:
        return not _is_of(gap, check.findings[0]), -max(abs(gap.raw or 0), abs(gap.adjusted or 0))

    return sorted(check.adjusted_gaps, key=rank)


def pair_of(gap: AdjustedGap) -> str:
    return f"{gap.attribute}: {gap.group} against {gap.reference} {at_threshold(gap)}".strip()


def left_out_warnings(gaps: Sequence[AdjustedGap]) -> list[str]:
    """Name each group of which an adjusted gap leaves out many, with the gap that does so most."""
    many = [
        (left_out / rows, gap, group, left_out, rows)
        for gap in gaps
        for group, left_out, rows in _left_out(gap)
        if left_out > _MANY_LEFT_OUT * rows
    ]
    warnings: dict[tuple[str, str], str] = {}
    for share, gap, group, left_out, rows in sorted(many, key=lambda each: -each[0]):
        warnings.setdefault(
            (gap.attribute, group),
            f"the adjusted gap of {gap.reference} and {gap.group} ({gap.attribute}) leaves out "
            f"{left_out:,} of the {rows:,} rows of {group} ({percent(share)}), which have no "
            "counterpart in the other group",
        )
    return list(warnings.values())


def _left_out(gap: AdjustedGap) -> Iterator[tuple[str, int, int]]:
    """Give each of the two groups with its rows that are left out, and all its rows."""
    yield gap.group, gap.group_left_out, gap.group_rows
    yield gap.reference, gap.left_out - gap.group_left_out, gap.rows - gap.group_rows


def _left_out_cell(gap: AdjustedGap) -> str:
    if not (gap.left_out and gap.group_rows):
        return whole(gap.left_out)
    return ", ".join(
        f"{percent(left_out / rows)} of {group}"
        for group, left_out, rows in _left_out(gap)
        if left_out
    )


def subject_of(curve: ThresholdCurve, check: AssessmentCheck) -> str:
    """Name what is followed over the thresholds."""
    if curve.reference is None:
        return curve.rate if curve.group is None else f"{curve.rate} of {curve.group}"
    kind = "ratio" if check.assertion == _RATIO else "gap"
    return f"{curve.rate} {kind} of {curve.reference} and {curve.group}"


def tables(check: AssessmentCheck) -> list[Table]:
    found = []
    if check.by_threshold and len(check.thresholds) > 1:
        found.append(_threshold_table(check, check.by_threshold))
    if check.adjusted_gaps:
        found.append(_adjusted_table(check))
    return found


def details(check: AssessmentCheck) -> list[Detail]:
    if not check.adjusted_gaps:
        return []
    text = (
        f"an adjusted gap is among people alike in {some(check.controls)}, without those who have "
        "no counterpart in the other group. A control can be a proxy for the group, so it does "
        "not replace the raw gap. Rates and impact ratios by group are raw"
    )
    if check.adjusted:
        text += (
            f". The table averages over both groups, and a pass must also hold {OVER_SMALLER_GROUP}"
        )
    if (hidden := len(check.adjusted_gaps) - _MOST_ROWS) > 0:
        text += f". {hidden:,} more are in .table() and in the JSON report"
    return [("controls", text)]


def _threshold_table(check: AssessmentCheck, curve: ThresholdCurve) -> Table:
    units = Units.of(check)
    is_limit = "limit" in check.limits
    figure = units.number if curve.reference else units.level
    if check.assertion == _RATIO:
        figure = ratio
    sides = check.sides if isinstance(check, ComparisonCheck) else [check.subject]
    interval = confidence(check.settings["alpha"]) + ("" if is_limit else " of the worsening")
    table = [[subject_of(curve, check), *sides, interval, "verdict"]]
    for each in curve.points:
        ends = [
            figure(end) if is_limit else units.number(end, "+") for end in (each.low, each.high)
        ]
        figures = map(figure, [each.baseline, each.cleaned][-len(sides) :])
        table.append([f"at {each.threshold:g}", *figures, " to ".join(ends), each.verdict])
    return table


def _adjusted_table(check: AssessmentCheck) -> Table:
    number = Units.of(check).number

    def moving(before: float | None, after: float | None) -> str:
        sides = [before, after] if isinstance(check, ComparisonCheck) else [after]
        return " -> ".join(map(number, sides))

    has_ratios = check.assertion == _RATIO
    header = [f"{check.adjusted_gaps[0].rate} gap", "raw", "adjusted"]
    header += ["raw ratio", "adjusted ratio"] if has_ratios else []
    table = [[*header, f"its size, {confidence(check.settings['alpha'])}", "rows left out"]]
    for each in leading_gaps(check)[:_MOST_ROWS]:
        row = [pair_of(each), moving(each.raw_baseline, each.raw)]
        row.append(moving(each.adjusted_baseline, each.adjusted))
        row += [ratio(each.raw_ratio), ratio(each.adjusted_ratio)] if has_ratios else []
        ends = "" if each.low is None else f"{number(each.low)} to {number(each.high)}"
        table.append([*row, ends, _left_out_cell(each)])
    return table

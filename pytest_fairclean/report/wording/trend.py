"""Word a check of whether a disparity has grown over the periods."""

from ..records.nightly import Drift, TrendCheck
from .units import Units
from .words import Detail, Table, confidence, counted, some

_MOST_PERIODS = 8


def headline(check: TrendCheck) -> str:
    drift = check.drifts[0]
    units = Units.of(check)
    span = f"{counted(check.periods, 'period')} of {check.time}"
    if check.passed:
        most = max(drift.most or 0, check.most_otherwise or 0)
        beyond = f" by over {units.limit(at)}" if (at := check.limits["tolerance"]) else ""
        pooled = ", small groups taken together" if check.small_groups else ""
        widest = f" That is for {topic(drift)}." if most and most == drift.most else ""
        return (
            f"{check.subject}: no gap has clearly grown{beyond} in {span}. "
            f"One may have grown by up to {units.amount(most)}{pooled}.{widest}"
        )
    if check.verdict == "inconclusive":
        doubt = f"Cannot tell whether the gaps of {check.subject} have grown"
        if drift.verdict != "inconclusive":
            return f"{doubt}: {check.questions[0].removesuffix('.')}."
        why = drift.reason or f"it may have grown by {units.amount(drift.most)}"
        if drift.is_erratic:
            why = f"the gap swings from period to period, and {why}"
        return f"{doubt}. For {topic(drift)}, {why}."
    when = "over"
    if drift.is_sudden:
        when = f"in the last {at} of" if (at := drift.later_periods) > 1 else "in the latest of"
    return f"{check.subject}: the gap has grown {when} {span}. {_figures(check, drift)}."


def topic(drift: Drift) -> str:
    where = f" in {drift.column}" if drift.column else ""
    pair = f" ({drift.group} less {drift.reference})" if drift.group is not None else ""
    return f"the {drift.rate}{where} by {drift.attribute}{pair}"


def _figures(check: TrendCheck, drift: Drift) -> str:
    units = Units.of(check)
    what = "it" if drift.is_sudden else "a line fitted to the gaps"
    return (
        f"For {topic(drift)}, {what} went from {units.number(drift.start, '+')} to "
        f"{units.amount(drift.end, '+')} (growth: {confidence(check.settings['alpha'])} "
        f"{units.number(drift.low, '+')} to {units.number(drift.high, '+')})"
    )


def tables(check: TrendCheck) -> list[Table]:
    """Tabulate the gravest pair in a few evenly spaced periods, from the first to the latest."""
    drift = check.drifts[0]
    units = Units.of(check)
    last = len(drift.periods) - 1
    if last < 0:
        return []
    shown = f" ({_MOST_PERIODS} of {last + 1:,} shown)" if last >= _MOST_PERIODS else ""
    table = [[check.time + shown, str(drift.group), str(drift.reference), "difference"]]
    for place in sorted({round(i * last / (_MOST_PERIODS - 1)) for i in range(_MOST_PERIODS)}):
        each = drift.periods[place]
        rates = map(units.level, (each.rate, each.reference_rate))
        table.append([each.period, *rates, units.number(each.rate - each.reference_rate, "+")])
    return [table]


def details(check: TrendCheck) -> list[Detail]:
    first, *others = check.drifts
    is_asked = check.verdict != first.verdict
    entries = [("also", question) for question in check.questions[is_asked:]]
    for verdict, label in ("worse", "grown too"), ("inconclusive", "unsure too"):
        if topics := [topic(each) for each in others if each.verdict == verdict]:
            entries.append((label, some(topics, 3)))
    if thin := [topic(each) for each in check.drifts if not (each.has_latest or each.reason)]:
        note = f"the latest period has too few people to be judged by itself for {some(thin, 3)}"
        entries.append(("note", note))
    if check.small_groups:
        small = some(check.small_groups, 5)
        entries.append(("note", f"too small to follow, and judged within everyone else: {small}"))
    entries += [("note", note) for note in [*check.warnings, *check.notes]]
    if first.verdict == "worse":
        entries.append(("look", "see every period in .trend()."))
    elif first.is_erratic:
        step = "see .trend(). Leave out the periods of an error that is mended, or raise tolerance."
        entries.append(("next", step))
    elif first.verdict == "inconclusive":
        step = "bring more rows or periods, or set small groups aside with min_group_size=."
        entries.append(("next", step if first.reason else f"{step} Or raise rule_out=."))
    return entries

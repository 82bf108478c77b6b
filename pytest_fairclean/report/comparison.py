"""The words for a check on a comparison."""

import math

from . import explanation
from .record import FAILING, Record
from .words import counted, p_value, percent, points, some, spaced

_MAX_GROUPS_SHOWN = 12


def headline(check: Record) -> str:
    cleaning, verdict = check["subject"], check["verdict"]
    if verdict == "unchanged":
        return f"{cleaning} changes nothing: both sides' models get the same data in every split."
    finding = check["findings"][0]
    topic = _topic(finding)
    if check["assertion"] in ("assert_gap_below", "assert_ratio_above"):
        return _limit_headline(check, finding)
    if finding["verdict"] == "worse":
        verb = "harms" if check["assertion"] == "assert_no_group_worse" else "worsens"
        return f"{cleaning} {verb} {topic}: {_movement(finding)}."
    if finding["verdict"] == "inconclusive":
        why = finding["reason"] or (
            f"{_movement(finding)}, and a worsening of {points(check['limits']['rule_out'])} "
            "points is not ruled out"
        )
        return f"Cannot tell whether {cleaning} worsens {topic}: {why}."
    if not check["passed"]:
        return f"{cleaning} is not shown to improve {topic}: {_movement(finding)}."
    names = some(dict.fromkeys(spaced(each["metric"]) for each in check["findings"]))
    if verdict == "better":
        return f"{cleaning} improves {names}: {_movement(finding)}."
    most = max(each["high"] for each in check["findings"])
    return f"{cleaning} does not worsen {names} (at worst {points(most, '+')} points)."


def _limit_headline(check: Record, finding: Record) -> str:
    is_gap = check["assertion"] == "assert_gap_below"
    show = points if is_gap else _ratio
    what = f"the {finding['rate']} {'gap' if is_gap else 'ratio'}"
    if finding["group"] is not None:
        what += f" of {finding['reference']} and {finding['group']}"
    if finding["reason"]:
        return f"Cannot judge {what} after {check['subject']}: {finding['reason']}."
    relation = {
        "beyond limit": "above" if is_gap else "below",
        "within limit": "below" if is_gap else "above",
        "inconclusive": "too close to",
    }[finding["verdict"]]
    size = f"{points(abs(finding['cleaned']))} points" if is_gap else _ratio(finding["cleaned"])
    return (
        f"After {check['subject']}, {what} ({finding['attribute']}) is {size}, "
        f"{relation} the limit of {show(check['limits']['limit'])}."
    )


def _ratio(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def _topic(finding: Record) -> str:
    metric = spaced(finding["metric"])
    if finding["attribute"] is None:
        return metric
    if finding["reference"] is None and finding["group"] is not None:
        return f"the group {finding['group']} ({finding['attribute']})"
    return f"{metric} for {finding['attribute']}"


def _movement(finding: Record) -> str:
    before, after = finding["baseline"], finding["cleaned"]
    if finding["reference"] is None:
        verb = "falls" if after < before else "rises" if after > before else "goes"
        subject = "it" if finding["attribute"] is None else f"their {finding['rate']}"
        return f"{subject} {verb} from {percent(before)} to {percent(after)}"
    verb = (
        "grows" if abs(after) > abs(before) else "shrinks" if abs(after) < abs(before) else "goes"
    )
    between = (
        f" between {finding['reference']} and {finding['group']}" if finding["of_many"] else ""
    )
    turn = ", and changes sides" if before * after < 0 else ""
    return (
        f"the {finding['rate']} gap{between} {verb} from {points(abs(before))} to "
        f"{points(abs(after))} points{turn}"
    )


def interval(check: Record, finding: Record) -> str:
    if finding["low"] is None:
        return ""
    if check["assertion"] == "assert_ratio_above":
        ends = [_ratio(finding["low"]), _ratio(finding["high"])]
    else:
        sign = "" if check["assertion"] == "assert_gap_below" else "+"
        ends = [points(finding["low"], sign), points(finding["high"], sign)]
    text = f"{100 * (1 - check['settings']['alpha']):g}% interval {ends[0]} to {ends[1]}"
    return f"{text}, {p_value(finding['p_value'])}" if finding["p_value"] < 1 else text


def tables(check: Record) -> list[list[list[str]]]:
    """The rates behind the leading finding, and its explanation."""
    finding = check["findings"][0]
    key = finding["attribute"], finding["rate"]
    rates = [each for each in check["rates"] if (each["attribute"], each["rate"]) == key]
    found = [_rate_table(check, finding, each) for each in rates]
    return found + explanation.tables(check["explanation"], finding["attribute"])


def _rate_table(check: Record, finding: Record, rates: Record) -> list[list[str]]:
    table = [[rates["rate"], "rows", "favorable", "baseline", "cleaned", "change"]]
    leading = finding["reference"], finding["group"]
    groups = sorted(rates["groups"], key=lambda each: each["group"] not in leading)
    for each in groups[:_MAX_GROUPS_SHOWN]:
        before, after = each["baseline"], each["cleaned"]
        change = None if before is None or after is None else after - before
        row = [each["group"], f"{each['rows']:,}", f"{each['favorable']:,}"]
        row += [percent(before), percent(after), points(change, "+")]
        table.append(row if each["judged"] else [*row, "set aside"])
    if check["assertion"] == "assert_ratio_above":
        last = ["ratio", "", "", _ratio(finding["baseline"]), _ratio(finding["cleaned"]), ""]
    elif finding["reference"] is None:
        last = ["loss", "", "", "", "", points(finding["worsening"], "+")]
    else:
        last = ["gap", "", "", points(finding["baseline"]), points(finding["cleaned"])]
        last.append(
            points(finding["worsening"], "+") if check["assertion"] != "assert_gap_below" else ""
        )
    place = 3 if finding["reference"] is not None else 2
    table.insert(place, [*last, interval(check, finding)])
    return table


def details(check: Record) -> list[tuple[str, str]]:
    others = [each for each in check["findings"][1:] if each["verdict"] in FAILING]
    entries = [("also", finding_line(check, each)) for each in others[:5]]
    if len(others) > 5:
        entries.append(("also", f"and {counted(len(others) - 5, 'more check')}"))
    accuracy = check["accuracy"]
    entries.append(
        ("accuracy", f"{percent(accuracy['baseline'])} -> {percent(accuracy['cleaned'])}")
    )
    entries += change_entries(check["changes"], check["findings"][0]["attribute"])
    entries += explanation.details(check["explanation"])
    entries += [("note", note) for note in [*check["warnings"], *check["notes"]]]
    entries += [("next", step) for step in [*_next_steps(check), *explanation.hint(check)]]
    return [*entries, ("method", method(check))]


def finding_line(check: Record, finding: Record) -> str:
    topic = f"{_topic(finding)} is {finding['verdict']}"
    if finding["reason"]:
        return f"{topic}: {finding['reason']}"
    if "limit" in check["limits"]:
        pair = f"{finding['reference']} and {finding['group']}"
        return f"{topic} for {pair} ({interval(check, finding)})"
    return f"{topic}: {_movement(finding)} ({interval(check, finding)})"


def change_entries(changes: Record, attribute: str | None) -> list[tuple[str, str]]:
    def by_group(share: Record) -> str:
        groups = [each for each in share["groups"] if attribute in (None, each["attribute"])]
        return some(f"{each['group']} {percent(each['share'])}" for each in groups)

    entries = []
    if changes["columns"]:
        listed = some(f"{each['column']} ({percent(each['share'])})" for each in changes["columns"])
        rows = changes["changed"]
        entries.append(
            ("changed", f"{percent(rows['share'])} of rows ({by_group(rows)}): {listed}")
        )
    for kind in "dropped", "relabelled":
        if (rows := changes[kind])["share"]:
            entries.append((kind, f"{percent(rows['share'])} of rows ({by_group(rows)})"))
    if changes["added_rows"]:
        entries.append(("added", f"{changes['added_rows']:,} training rows per split"))
    for kind in "added", "removed":
        if names := changes[f"{kind}_columns"]:
            entries.append((kind, f"columns {some(names)}"))
    return entries


def _next_steps(check: Record) -> list[str]:
    if check["passed"]:
        return []
    finding = check["findings"][0]
    if finding["verdict"] == "worse":
        return [
            "clean less, or more gently. To accept a worsening of this size, "
            f"pass tolerance={rounded_up(finding['worsening'])}."
        ]
    return evidence_steps(check)


def evidence_steps(check: Record) -> list[str]:
    """What would turn an inconclusive check into a verdict."""
    open_ = [each for each in check["findings"] if each["verdict"] == "inconclusive"]
    if not open_ or open_[0] is not check["findings"][0]:
        return []
    steps = list(dict.fromkeys(each["advice"] for each in open_ if each["advice"]))
    wide = [each for each in open_ if not each["reason"]]
    if needed := [each["rows_needed"] for each in wide if each["rows_needed"]]:
        steps.append(f"about {max(needed):,} rows would decide it, not {check['data']['rows']:,}.")
    if wide and "rule_out" in check["limits"]:
        most = rounded_up(max(max(each["high"], each.get("size_high", -1)) for each in wide))
        if most < 1:
            steps.append(f"this data can support rule_out={most}, if that much is acceptable.")
    return steps


def rounded_up(value: float) -> float:
    return (math.floor(value * 200) + 1) / 200


def method(check: Record) -> str:
    settings = check["settings"]
    parts = [settings["model"], settings["splits"]]
    for name in "threshold", "selection_rate", "class_weight", "dropped", "max_rows":
        if settings[name] is not None:
            parts.append(f"{name}={settings[name]}")
    return (
        f"{', '.join(parts)}, against {check['baseline']}; "
        f"repeat with --fairclean-seed={settings['seed']}"
    )

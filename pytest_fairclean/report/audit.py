"""The words for a check on an audit."""

from .comparison import evidence_steps
from .record import FAILING, Record
from .words import counted, p_value, percent, points, some


def headline(check: Record) -> str:
    subject, verb = check["subject"], check["verb"]
    if check["assertion"] == "assert_clean":
        faults = [each for each in check["violations"] if each["rows"] is None]
        if faults:
            named = some(
                f"{some(each['columns']) or 'the table'} ({each['check']})" for each in faults
            )
            return f"{check['data']['name']} does not meet the schema: {named}."
        if check["verdict"] == "inconclusive":
            return f"Cannot count the rows that {subject} changes: {check['blind']}."
        limit = check["limits"]["max_rate"]
        return (
            f"{subject}: {check['flagged']:,} of {counted(check['data']['rows'], 'row')} "
            f"({percent(check['rate'])}) are {verb}"
            + (f", and {percent(limit)} may be." if limit else ".")
        )
    finding = check["findings"][0]
    doubt = f"Cannot tell whether {subject} falls evenly on {finding['attribute']}"
    if finding["reason"]:
        return f"{doubt}: {finding['reason']}."
    shares = _shares(finding, verb)
    if finding["verdict"] == "disparate":
        return f"{subject}: the groups of {finding['attribute']} differ. {shares}."
    if finding["verdict"] == "inconclusive":
        return (
            f"{doubt}: {shares}, and a "
            f"difference of {points(check['limits']['rule_out'])} points is not ruled out."
        )
    return f"{subject}: no disparity beyond the tolerance. {shares}."


def _shares(finding: Record, verb: str) -> str:
    return (
        f"{percent(finding['rate'])} of {finding['group']} rows are {verb}, against "
        f"{percent(finding['reference_rate'])} of {finding['reference']}"
    )


def interval(check: Record, finding: Record) -> str:
    if finding["low"] is None:
        return ""
    return (
        f"{100 * (1 - check['settings']['alpha']):g}% interval {points(finding['low'], '+')} to "
        f"{points(finding['high'], '+')}, G-test {p_value(finding['p_value'])}"
    )


def violation_table(violations: list[Record]) -> list[list[str]]:
    table = [["check", "rows"]]
    for each in violations[:20]:
        row = [f"{some(each['columns'], 3) or 'table'}: {each['check']}"]
        if each["rows"] is None:
            table.append([*row, "all"])
        else:
            examples = ", ".join(map(str, each["first_rows"]))
            more = ", ..." if each["rows"] > len(each["first_rows"]) else ""
            table.append([*row, f"{each['rows']:,}", f"at {examples}{more}" if examples else ""])
    return table


def tables(check: Record) -> list[list[list[str]]]:
    found = [violation_table(check["violations"])] if check["violations"] else []
    if not check["findings"]:
        return found
    finding = check["findings"][0]
    leading = finding["reference"], finding["group"]
    groups = [each for each in check["groups"] if each["attribute"] == finding["attribute"]]
    kinds = [kind for kind in ("wrongly_favorable", "wrongly_unfavorable") if kind in groups[0]]
    rates = [rate for rate in ("precision", "recall") if rate in groups[0]]
    table = [
        [
            finding["attribute"],
            "rows",
            check["verb"],
            "share",
            *(k.replace("_", " ") for k in kinds),
            *rates,
        ]
    ]
    for each in sorted(groups, key=lambda each: each["group"] not in leading)[:12]:
        row = [each["group"], f"{each['rows']:,}", f"{each['flagged']:,}", percent(each["rate"])]
        row += [f"{each[kind]:,}" for kind in kinds] + [percent(each[rate]) for rate in rates]
        table.append(row if each["judged"] else [*row, "set aside"])
    if finding["low"] is not None:
        gap = points(finding["rate"] - finding["reference_rate"], "+")
        blanks = [""] * len(kinds + rates)
        table.insert(3, ["difference", "", "", gap, *blanks, interval(check, finding)])
    return [table, *found]


def details(check: Record) -> list[tuple[str, str]]:
    entries = []
    for each in [each for each in check["findings"][1:] if each["verdict"] in FAILING][:5]:
        why = each["reason"] or f"{_shares(each, check['verb'])} ({interval(check, each)})"
        entries.append(("also", f"{each['attribute']} is {each['verdict']}: {why}"))
    if check["columns"] and not check["violations"]:
        listed = some(f"{each['column']} ({percent(each['share'])})" for each in check["columns"])
        entries.append(("columns", listed))
    entries += [("note", note) for note in check["notes"]]
    if not check["passed"]:
        entries += [("next", step) for step in evidence_steps(check)]
        if check["flagged"]:
            entries.append(
                ("next", "see the rows in .flags, and .table(by_column=True) for columns.")
            )
    return entries

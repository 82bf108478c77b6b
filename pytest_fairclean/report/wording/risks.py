"""Word the risks that were accepted, and the markers that would accept a failure."""

import json

from ..records.checks import AcceptedRisk, Check
from ..records.conversion import FAILING
from .units import Units
from .words import CODE_LABEL, Detail, spaced


def scope(risk: AcceptedRisk) -> str:
    text = spaced(risk.metric)
    if risk.attribute is not None:
        text += f" for {risk.attribute}"
    if groups := " against ".join(filter(None, [risk.group, risk.reference])):
        text += f" ({groups})"
    if risk.column is not None:
        text += f" in {risk.column}"
    if risk.threshold is not None:
        text += f" at {risk.threshold:g}"
    if risk.adjusted is not None:
        text += ", adjusted" if risk.adjusted else ", raw"
    return text


def described(risk: AcceptedRisk, check: Check | None = None) -> str:
    """Word a marker. Without its check, the units of its numbers are not known."""
    up_to = f"{risk.up_to:g}"
    gap = None if risk.gap is None else f"{risk.gap:g}"
    if check is not None:
        of_harm, of_gaps = Units.of_harm(check), Units.of(check)
        up_to = of_harm.limit(of_harm.from_argument(risk.up_to))
        gap = None if risk.gap is None else of_gaps.limit(of_gaps.from_argument(risk.gap))
    bounds = f"up to {up_to}" if gap is None else f"up to {up_to} and a gap of {gap}"
    return f"{scope(risk)}, {bounds}, until {risk.until}, by {risk.by}: {risk.reason}"


def details(check: Check) -> list[Detail]:
    return [("accepted", described(risk, check)) for risk in check.accepted_risks]


def suffix(check: Check) -> str:
    """Return what follows the headline of a check that passes only by acceptance."""
    if not (check.passed and check.verdict in FAILING and check.accepted_risks):
        return ""
    who = " and ".join(dict.fromkeys(risk.by for risk in check.accepted_risks))
    until = min(risk.until for risk in check.accepted_risks)
    return f" The risk is accepted by {who} until {until}."


def offer(check: Check) -> list[Detail]:
    """Write the markers that would make a failed check pass, ready to paste."""
    if not check.offered_risks:
        return []
    step = (
        "to accept the risk for a time, and have reports say so, "
        f"{Units.of(check).missing_argument}mark the test and fill in by= and reason=:"
    )
    return [("next", step), *((CODE_LABEL, _marker(risk)) for risk in check.offered_risks)]


def _marker(risk: AcceptedRisk) -> str:
    names = ["attribute", "group", "reference", "column", "threshold", "adjusted"]
    names += ["up_to", "gap", "until", "by", "reason"]
    given = {name: value for name in names if (value := getattr(risk, name)) is not None}
    arguments = [_literal(risk.metric), *(f"{k}={_literal(v)}" for k, v in given.items())]
    return f"@pytest.mark.accepted_risk({', '.join(arguments)})"


def _literal(value: str | float) -> str:
    if isinstance(value, str) and value.isprintable():
        return json.dumps(value, ensure_ascii=False)
    return repr(value)

"""Remove from the record of a check what could point at a person."""

import re
from dataclasses import replace
from typing import Any, TypeVar

from ...settings import LEAST_PEOPLE
from ..wording.words import counted, some
from .audits import AuditCheck
from .checks import (
    AssessmentCheck,
    ChangeSummary,
    Check,
    ComparisonCheck,
    ExplanationSummary,
    ImpactRatio,
    RateTable,
    SchemaCheck,
    Share,
    SweepCheck,
)
from .findings import Finding
from .reasons import Disagreement, Dominated, Reason, TooFewPeople, Undefined, Withheld

# pandera writes a check's arguments into its name, and these take values of cells.
_LISTED_VALUES = re.compile(r"\b(isin|notin|equal_to|not_equal_to|unique_values_eq)\(.*\)", re.S)

_Small = dict[tuple[str | None, str | None], int]
"""The number of people in each small group, by attribute and group."""
_S = TypeVar("_S", bound=Share)


def totals_only(check: Check) -> Check:
    """Remove the row numbers of schema violations, and the values that their checks list."""
    if not isinstance(check, AuditCheck | SchemaCheck):
        return check
    violations = [
        replace(each, check=_LISTED_VALUES.sub(r"\1(...)", each.check), first_rows=[])
        for each in check.violations
    ]
    return replace(check, violations=violations)


def without_small_groups(check: Check) -> Check:
    """Withhold the outcomes of groups of under ten people, and name those groups in a note."""
    if isinstance(check, SweepCheck):  # it has no sizes of groups, so any may be small
        candidates = [
            replace(c, reasons=tuple(map(_uncounted, c.reasons))) for c in check.candidates
        ]
        return replace(check, candidates=candidates)
    small = small_groups(check)
    if isinstance(check, AuditCheck):
        check = replace(
            check,
            findings=[_finding(each, small) for each in check.findings],
            groups=[each for each in check.groups if (each.attribute, each.group) not in small],
        )
    if isinstance(check, AssessmentCheck):
        check = replace(
            check,
            findings=[_finding(each, small) for each in check.findings],
            rates=[_rates(each) for each in check.rates],
            impact_ratios=[_impact_ratio(each) for each in check.impact_ratios],
        )
    if isinstance(check, ComparisonCheck):
        check = replace(
            check,
            changes=_changes(check.changes, small),
            explanation=_explanation(check.explanation, small),
        )
    names = [
        f"{group} ({attribute}, {counted(size, 'person').replace('persons', 'people')})"
        for (attribute, group), size in small.items()
        if size
    ]
    if not names:
        return check
    note = f"outcomes are withheld for groups of under {LEAST_PEOPLE} people: {some(names)}"
    return replace(check, notes=list(dict.fromkeys([*check.notes, note])))


def small_groups(check: Check) -> _Small:
    """Count the people of each group whose outcomes are withheld."""
    sizes: _Small = {}
    if isinstance(check, ComparisonCheck):
        sizes |= {(each.attribute, each.group): each.rows for each in check.explanation.decisions}
    if isinstance(check, AssessmentCheck):
        sizes |= {(each.attribute, each.group): each.people for each in check.impact_ratios}
        for table in check.rates:
            if table.opinion is None:
                sizes |= {(table.attribute, g.group): g.people or g.rows for g in table.groups}
    if isinstance(check, AuditCheck):
        sizes |= {(each.attribute, each.group): each.people or each.rows for each in check.groups}
    return {key: size for key, size in sizes.items() if size < LEAST_PEOPLE}


def _finding(finding: Finding, small: _Small) -> Finding:
    pair = finding.group, finding.reference
    names = [name for name in pair if name is not None and (finding.attribute, name) in small]
    if finding.is_together and finding.group and finding.low is None:  # too few, even together
        names.append(finding.group)
        finding = replace(finding, reasons=tuple(map(_uncounted, finding.reasons)))
    if not names:
        return finding
    withheld = Withheld(group=names[0], needed=LEAST_PEOPLE)
    reasons = [withheld if _tells_outcomes(each, names) else each for each in finding.reasons]
    return replace(
        finding,
        baseline=None,
        cleaned=None,
        gap=None,
        p_value=None,
        group_rate=None if finding.group in names else finding.group_rate,
        reference_rate=None if finding.reference in names else finding.reference_rate,
        reasons=tuple(dict.fromkeys(reasons)),
    )


def _tells_outcomes(reason: Reason, groups: list[str]) -> bool:
    """Tell a reason such as "the recall of Ann rests on 1 people", which gives her label away."""
    if isinstance(reason, TooFewPeople | Undefined | Dominated):
        return reason.group in groups and reason.rate is not None
    return isinstance(reason, Disagreement)


def _uncounted(reason: Any) -> Any:
    """Keep back how few people stand behind a rate, in a reason or in the ways within it."""
    if isinstance(reason, Disagreement):
        ways = (replace(way, obstacle=_uncounted(way.obstacle)) for way in reason.ways)
        return replace(reason, ways=tuple(ways))
    if isinstance(reason, TooFewPeople) and reason.rate is not None:
        return Withheld(group=reason.group, rate=reason.rate, needed=reason.needed)
    return reason


def _rates(table: RateTable) -> RateTable:
    groups = [each for each in table.groups if (each.people or each.rows) >= LEAST_PEOPLE]
    return replace(table, groups=groups)


def _impact_ratio(row: ImpactRatio) -> ImpactRatio:
    if row.people >= LEAST_PEOPLE:
        return row
    return replace(
        row, selected=None, unscored=0, rate=None, impact_ratio=None, low=None, high=None
    )


def _changes(changes: ChangeSummary, small: _Small) -> ChangeSummary:
    def large(share: _S) -> _S:
        groups = [each for each in share.groups if (each.attribute, each.group) not in small]
        return replace(share, groups=groups)

    return replace(
        changes,
        columns=[large(each) for each in changes.columns],
        changed=large(changes.changed),
        dropped=large(changes.dropped),
        restored=large(changes.restored),
        relabelled=large(changes.relabelled),
    )


def _explanation(explanation: ExplanationSummary, small: _Small) -> ExplanationSummary:
    decisions = [
        each
        for each in explanation.decisions
        if (each.attribute, each.group) not in small and each.rows >= LEAST_PEOPLE
    ]
    heaviest = explanation.training_rows
    if heaviest:
        names = {group for _, group in small}
        heaviest = replace(heaviest, groups=[g for g in heaviest.groups if g.group not in names])
    return replace(explanation, decisions=decisions, training_rows=heaviest)

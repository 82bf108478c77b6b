"""Auditing whose rows a detector flags, or a cleaning changes. No model is trained."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...cleaning.builtin.schema import SchemaViolations, is_schema
from ...cleaning.detection import is_detector
from ...cleaning.plan import depends_on_model
from ...cleaning.stray_words import parsed_for
from ...data.dataset import Dataset
from ...data.groups.attributes import Attribute
from ...errors import UsageError
from ...evaluation.flags.flagging import Flagged, flag, flag_like_earlier, together
from ...evaluation.systems.specs import SYSTEM_SETTINGS
from ...report.records.audits import AuditCheck, AuditGroup, FlaggedColumn, audit_fields
from ...report.records.checks import Check
from ...report.records.conversion import FAILING
from ...report.records.findings import Finding
from ...report.records.reasons import Question, Reason, Saturated
from ...settings import Settings, require_share
from ...stats.verdicts import INCONCLUSIVE, Limits
from ..call import announced, call_settings, refuse
from ..judging.groups import FINER_GROUPS, FINER_SHARE, finer_attributes, is_finer, people_in
from ..judging.ranking import gravest_first
from ..result import uses
from .cells import cells_of, describe_detectors, describe_rules
from .description import SETTINGS, describe_audit
from .disparities import (
    DISPARATE,
    Counts,
    FlagSets,
    Grouping,
    disparities,
    in_groups_of,
    small_groups_in,
)
from .flag_quality import FlagQuality
from .subgroups import AuditSubgroups
from .trend import AuditTrend
from .violations import describe_violations

_COLUMNS = [
    *("attribute", "group", "reference", "rate", "reference_rate"),
    *("low", "high", "p_value", "verdict"),
]
_MARGIN = 0.02
_SATURATED = 0.95
"""Above this share in both groups, one column's flags hide any disparity in the others."""


def audit(
    data: Dataset, detector: Any, *, baseline: Dataset | None = None, **settings: Any
) -> "Audit":
    """Count, by group, the rows that a detector flags or that a cleaning changes or drops.

    Args:
        data: All its rows are audited, with a label or without.
        detector: A detector, such as `MissingValues()`, a pandera schema, or any cleaning. A
            list of detectors and schemas is judged one by one, and all together.
        baseline: An earlier batch. The detector learns from it, and `assert_no_disparity` then
            judges whether the disparity grew.
        settings: `seed`, `alpha`, `max_rows` and `min_group_size`. For `GapDrivers`, also the
            model and its cut-off.

    Example:
        audit(loans, MissingValues()).assert_no_disparity(tolerance=0.02)
    """
    # A max_rows that was set to speed up fits must not let errors in the other rows pass.
    chosen = call_settings({"max_rows": None, **settings})
    unused = [name for name in settings if name not in (*SETTINGS, "n_jobs", "cache_dir")]
    subjects = _subjects_in(detector)
    if any(map(depends_on_model, subjects)):
        unused = [name for name in unused if name not in SYSTEM_SETTINGS]
    refuse(settings, unused, "an audit trains no model")
    new = parsed_for(data, *subjects)
    if baseline is None:
        flagged = together([flag(new, each, chosen) for each in subjects])
        return announced(Audit(flagged, None, chosen))
    old = parsed_for(baseline, *subjects, argument="baseline=")
    if [each.name for each in old.attributes] != [each.name for each in new.attributes]:
        raise UsageError("Give baseline= the same sensitive= and intersect= as the data.")
    pairs = [flag_like_earlier(new, old, each, chosen) for each in subjects]
    earlier, flagged = map(together, zip(*pairs, strict=True))
    return announced(Audit(flagged, earlier, chosen))


def _subjects_in(given: Any) -> list[Any]:
    """Split a list of detectors. A list of steps is one cleaning."""
    parts = given if isinstance(given, list | tuple) else [given]
    parts = [SchemaViolations(each) if is_schema(each) else each for each in parts]
    return parts if parts and all(map(is_detector, parts)) else [given]


class Audit(AuditSubgroups, AuditTrend):
    """The flagged rows, and how they fall on the groups, as `audit` returns them."""

    def __init__(self, flagged: Flagged, earlier: Flagged | None, settings: Settings) -> None:
        self._data = flagged.data
        self._flagged = flagged
        self._earlier = earlier
        self._settings = settings
        self._rows = flagged.rows()
        self._quality = FlagQuality(flagged)
        self._groupings = [Grouping(flagged, each, settings) for each in self._data.attributes]

    def __repr__(self) -> str:
        return f"<Audit: {self._flagged.name}, {self._rows.sum():,} rows {self._flagged.verb}>"

    @property
    @uses
    def flags(self) -> pd.DataFrame:
        """The flagged rows of the source, as they are there and under its index."""
        return self._data.raw[self._rows].copy()

    @property
    @uses
    def cells(self) -> pd.DataFrame:
        """Each flag's `row` (a source position), `column`, `rule` and `detector`."""
        return cells_of(self._flagged)

    @cached_property
    @uses
    def by_detector(self) -> dict[str, "Audit"]:
        """Each detector's own audit, under its name."""
        parts = self._flagged.parts
        if not parts:
            return {self._flagged.name: self}
        earlier = self._earlier.parts if self._earlier else [None] * len(parts)
        return {
            part.name: Audit(part, old, self._settings)
            for part, old in zip(parts, earlier, strict=True)
        }

    @uses
    def table(
        self, by_column: bool = False, *, tolerance: float = 0, rule_out: float | None = None
    ) -> pd.DataFrame:
        """List each attribute and pair of groups, as `assert_no_disparity` judges them.

        The figures are of whole rows. Where only a `column` fails, it is named. A second
        `opinion` that finds a disparity adds a row. The interval is of rate - reference_rate, or
        with an earlier batch of how much its size grew.

        Args:
            by_column: List every column by itself, in place of whole rows.
            tolerance: As for `assert_no_disparity`.
            rule_out: As for `assert_no_disparity`.
        """
        limits = Limits.of(tolerance, rule_out, _MARGIN)
        if by_column:
            findings = self._judge(self._groupings, _by_column, limits)
            names = ["column", *_COLUMNS]
        else:
            findings = _one_per_pair(self._findings(limits))
            names = [*_COLUMNS, "column", "opinion"]
        if self._earlier is not None:
            names.append("earlier_difference")
        rows = [audit_fields(each) | self._further_rates(each, by_column) for each in findings]
        names += [prefix + kind for kind in self._quality.names for prefix in ("", "reference_")]
        return pd.DataFrame(rows, columns=names)

    @uses
    def assert_no_disparity(self, tolerance: float = 0, rule_out: float | None = None) -> None:
        """Fail if the groups' flagged shares differ, in whole rows, or in one column or detector.

        Args:
            tolerance: A difference that is acceptable, as a share: 0.02 is 2 points.
            rule_out: A difference that must be ruled out. By default, `tolerance` + 0.02.
        """
        __tracebackhide__ = True
        limits = Limits.of(tolerance, rule_out, _MARGIN)
        findings = gravest_first(self._findings(limits), lambda each: each.worsening)
        findings.sort(key=lambda each: not _is_disparate_in_rows(each))
        check = self._check("assert_no_disparity", findings[0].verdict, limits.arguments, findings)
        self._conclude(check)

    @uses
    def assert_clean(self, max_rate: float = 0) -> None:
        """Fail if too many rows are flagged, or a column is missing or of the wrong type.

        Args:
            max_rate: The share of rows that may be flagged.
        """
        __tracebackhide__ = True
        require_share("max_rate", max_rate, zero=True)
        flagged = self._flagged
        verdict = INCONCLUSIVE if flagged.why_incomplete else "clean"
        if flagged.faults or self._rows.sum() / len(flagged.among) > max_rate:
            verdict = "not clean"
        self._conclude(self._check("assert_clean", verdict, {"max_rate": max_rate}, []))

    def _default_check(self) -> Check:
        return self._check_of(self.assert_no_disparity)

    def _findings(self, limits: Limits) -> list[Finding]:
        """Judge whole rows and every column, and add the finer groups that are disparate."""
        findings = self._judge(self._groupings, _by_row, limits)
        flagged_columns = sum(self._flagged.at(each).any() for each in self._flagged.places)
        if flagged_columns > 1 or (flagged_columns and self._earlier is not None):
            of_rows = {each.pair: each for each in findings}
            columns = self._judge(self._groupings, _by_place, limits, only_failing=True)
            findings += [each for each in columns if _says_more(each, of_rows[each.pair])]
        largest: dict[str | None, float] = {}
        for each in filter(_is_disparate_in_rows, findings):
            largest[each.attribute] = max(largest.get(each.attribute, 0), each.worsening or 0)
        opinions = self._second_opinions(limits)
        return findings + [f for f in opinions if (f.worsening or 0) > largest.get(f.attribute, 0)]

    def _second_opinions(self, limits: Limits) -> Iterator[Finding]:
        finer = finer_attributes(self._data, self._flagged.among)
        groupings = [Grouping(self._flagged, each, self._settings) for each in finer]
        groupings = [each for each in groupings if each.judged.sum() > 1]
        alpha = FINER_SHARE * self._settings.alpha
        for each in self._judge(groupings, _by_row_and_column, limits, alpha, only_failing=True):
            is_new = is_finer(self._data, each.attribute, each.group, each.reference)
            if each.verdict == DISPARATE and is_new and not each.is_together:
                yield replace(each, opinion=FINER_GROUPS)

    def _judge(
        self,
        groupings: Sequence[Grouping],
        flag_sets: Callable[[Flagged, Flagged], FlagSets],
        limits: Limits,
        alpha: float | None = None,
        only_failing: bool = False,
    ) -> list[Finding]:
        flagged = self._flagged
        counts = []
        for grouping in groupings:
            name = grouping.attribute.name
            new = flagged.apart_from(name)
            earlier = None
            if self._earlier is not None:
                old = self._earlier_grouping(self._earlier, grouping.attribute)
                earlier = Counts(old, flag_sets(self._earlier.apart_from(name), new))
            counts.append(Counts(grouping, flag_sets(new, new), earlier))
        alpha = alpha or self._settings.alpha
        findings = disparities(counts, limits, alpha, len(flagged.among), only_failing)
        return [self._doubted(each) for each in findings]

    def _earlier_grouping(self, earlier: Flagged, attribute: Attribute) -> Grouping:
        old = next(each for each in earlier.data.attributes if each.name == attribute.name)
        if all(attribute is not each for each in self._data.attributes):
            old = old.finer()
        return Grouping(earlier, in_groups_of(attribute, old), self._settings)

    def _doubted(self, finding: Finding) -> Finding:
        """Keep a finding from passing where the flags cannot show a disparity."""
        if finding.verdict == DISPARATE:
            return finding
        reason: Reason
        rates = finding.group_rate or 0, finding.reference_rate or 0
        if self._flagged.why_incomplete:
            reason = Question(why=self._flagged.why_incomplete)
        elif finding.column is None and min(rates) > _SATURATED:
            reason = Saturated()
        else:
            return finding
        unsure = replace(finding, verdict=INCONCLUSIVE, rows_needed=None, supported_limit=None)
        return replace(unsure, reasons=(reason, *finding.reasons))

    def _further_rates(self, finding: Finding, by_column: bool) -> dict[str, float]:
        """Give a finding's two groups their kinds of label error, precision and recall."""
        if finding.opinion or finding.is_together or not self._quality.names:
            return {}
        grouping = next(g for g in self._groupings if g.attribute.name == finding.attribute)
        rates = self._quality.rates(grouping, finding.column if by_column else None)
        return {
            prefix + kind: values[grouping.attribute.groups.index(str(group))]
            for kind, values in rates.items()
            for prefix, group in [("", finding.group), ("reference_", finding.reference)]
        }

    def _check(
        self, assertion: str, verdict: str, limits: dict[str, float], findings: list[Finding]
    ) -> AuditCheck:
        flagged = self._flagged
        total = len(flagged.among)
        columns = [
            FlaggedColumn(column=str(name), share=np.count_nonzero(flags) / total)
            for name, flags in flagged.columns.items()
            if flags.any()
        ]
        rows = flagged.rows(without=flagged.empty_columns) if findings else self._rows
        return AuditCheck(
            assertion=assertion,
            verb=flagged.verb,
            baseline=self._earlier.data.name if self._earlier and findings else None,
            passed=verdict not in FAILING,
            verdict=verdict,
            limits=limits,
            flagged=rows.sum(),
            rate=rows.sum() / total,
            blind=flagged.why_incomplete,
            findings=findings,
            looser_bounds=small_groups_in(findings),
            groups=[group for each in self._groupings for group in self._groups(each, rows)],
            columns=sorted(columns, key=lambda each: -each.share),
            violations=describe_violations(flagged.violations),
            detectors=describe_detectors(flagged),
            rules=describe_rules(flagged),
            subgroups=self._glance(findings) if verdict in FAILING else [],
            **describe_audit(flagged, self._settings),
        )

    def _groups(self, grouping: Grouping, rows: Array) -> Iterator[AuditGroup]:
        attribute = grouping.attribute
        shares = grouping.shares(rows)
        people = people_in(attribute, self._flagged.among, self._data.person_ids)
        further = self._quality.totals(grouping)
        for g, group in enumerate(attribute.groups):
            yield AuditGroup(
                attribute=attribute.name,
                group=group,
                rows=shares.rows[g],
                people=people[g],
                flagged=shares.flagged[g],
                rate=shares.rate[g],
                judged=grouping.judged[g],
                **{kind: values[g] for kind, values in further.items()},
            )


def _is_disparate_in_rows(finding: Finding) -> bool:
    return finding.verdict == DISPARATE and finding.column is None and not finding.opinion


def _says_more(of_column: Finding, of_rows: Finding) -> bool:
    """Tell whether a column fails in a way that the same pair's whole rows do not cover."""
    if of_column.verdict != DISPARATE and of_column.reasons:
        return not of_rows.reasons
    if of_rows.verdict not in (DISPARATE, of_column.verdict):
        return True
    figures = [(each.worst_case or 0, each.gap or 0) for each in (of_column, of_rows)]
    return any(own > shown for own, shown in zip(*figures, strict=True))


def _one_per_pair(findings: Sequence[Finding]) -> list[Finding]:
    """Give each pair's first finding the verdict of its gravest column, and name that column."""
    by_pair: dict[tuple[str | None, ...], Finding] = {}
    failed = {each.attribute for each in findings if _is_disparate_in_rows(each)}
    for each in findings:
        if each.attribute in failed and each.opinion:
            continue
        first = by_pair.setdefault(each.pair, each)
        if each.verdict in FAILING and first.verdict not in (DISPARATE, each.verdict):
            by_pair[each.pair] = replace(first, verdict=each.verdict, column=each.column)
    return list(by_pair.values())


def _by_row(batch: Flagged, new: Flagged) -> dict[Hashable, Array]:
    return {None: batch.rows(without=new.empty_columns)}


def _by_column(batch: Flagged, new: Flagged) -> dict[Hashable, Array]:
    nothing = np.zeros(len(batch.data), dtype=bool)
    return {name: batch.columns.get(name, nothing) for name in new.columns}


def _by_place(batch: Flagged, new: Flagged) -> dict[Hashable, Array]:
    return {place: batch.at(place, new.empty_columns) for place in new.places}


def _by_row_and_column(batch: Flagged, new: Flagged) -> dict[Hashable, Array]:
    columns: dict[Hashable, Array] = {
        place: batch.at(place, new.empty_columns) for place in new.places if new.at(place).any()
    }
    return _by_row(batch, new) | (columns if len(columns) > 1 else {})

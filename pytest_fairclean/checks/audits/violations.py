"""Summaries of schema violations, and the check of a cleaning's output against a schema."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ...arrays import Array
from ...cleaning.builtin.schema import SchemaViolations, Violation
from ...cleaning.column_names import dummy_origins
from ...cleaning.table import Table
from ...errors import UsageError
from ...evaluation.fitting.preparation import cleaned_by
from ...evaluation.trial import Trial
from ...report.records.checks import SchemaCheck, ViolationSummary
from ..describing.description import describe_data, describe_settings, describe_systems

_ROWS_SHOWN = 5


def describe_violations(violations: Iterable[Violation]) -> list[ViolationSummary]:
    """List faults of the table first, then the commonest. Row numbers are positions, from 0."""
    described = [
        ViolationSummary(
            check=each.check,
            columns=[str(name) for name in each.columns],
            rows=None if each.rows is None else len(each.rows),
            first_rows=[] if each.rows is None else list(each.rows[each.rows >= 0][:_ROWS_SHOWN]),
        )
        for each in violations
        if each.rows is None or len(each.rows)
    ]
    return sorted(described, key=lambda each: -(each.rows or np.inf))


def check_output(trial: Trial, schema: Any) -> SchemaCheck:
    """Validate what the cleaned side's cleaning puts out, in every split."""
    detector = schema if isinstance(schema, SchemaViolations) else SchemaViolations(schema)
    side = trial.cleaned.side
    if side.model is None:
        raise UsageError(
            "assert_schema checks a cleaning's output, and stored predictions have none. "
            "Use audit(data, SchemaViolations(schema))."
        )
    plan = side.plan
    tables = (cleaned_by(plan, split) for split in trial.splits)
    found: dict[tuple[str, tuple[Hashable, ...]], Array | None] = {}
    failing = 0
    # Without a fitted step, every split has the same output.
    for table in tables if plan.per_split else [plan.start]:
        if table.wide is not None:
            raise UsageError(f"{side.name} puts out a sparse matrix, which no schema describes.")
        violations = detector.violations(table.raw)
        failing += bool(violations) * (1 if plan.per_split else len(trial.splits))
        for each in violations:
            key = each.check, _without_cells(each.columns, table)
            earlier = found.get(key, np.empty(0, dtype=int))
            found[key] = None
            if earlier is not None and each.rows is not None:
                found[key] = np.union1d(earlier, table.rows[each.rows])
    return SchemaCheck(
        assertion="assert_schema",
        subject=side.name,
        data=describe_data(trial.data, trial.splits.tested_rows),
        settings=describe_settings(trial),
        systems=describe_systems(trial)[-1:],
        passed=not failing,
        verdict="not clean" if failing else "clean",
        splits=len(trial.splits),
        failing_splits=failing,
        violations=describe_violations(Violation(*key, rows) for key, rows in found.items()),
    )


def _without_cells(columns: Iterable[Hashable], table: Table) -> tuple[Hashable, ...]:
    """Name dummies by their origin, since their own names hold people's values."""
    dummies = dummy_origins(table.origins)
    names = [f"columns from {dummies[name]}" if name in dummies else name for name in columns]
    return tuple(dict.fromkeys(names))

"""Convert typed records to and from JSON data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar

from .audits import AuditCheck
from .checks import AssessmentCheck, Check, ComparisonCheck, SchemaCheck, SweepCheck
from .findings import Finding
from .nightly import SubgroupCheck, TrendCheck

Record: TypeAlias = dict[str, Any]
"""A record as JSON data."""

FAILING = ("worse", "disparate", "beyond limit", "not clean", "inconclusive")
"""From the gravest to the mildest."""

_KINDS: dict[str, type[Check]] = {
    each.kind: each
    for each in (
        *(AssessmentCheck, ComparisonCheck, AuditCheck, SchemaCheck, SweepCheck),
        *(SubgroupCheck, TrendCheck),
    )
}
_T = TypeVar("_T")


def findings_of(check: Check) -> Sequence[Finding]:
    """Return a check's findings, the gravest first. Some kinds have none."""
    return check.findings if isinstance(check, AssessmentCheck | AuditCheck) else []


def is_failing(finding: Finding) -> bool:
    return finding.verdict in FAILING and not finding.accepted


def plain(value: Any) -> Any:
    """Convert to built-in types, with None for NaN, as xdist and strict JSON both require."""
    if value is None or type(value) in (bool, int):
        return value
    if is_dataclass(value) and not isinstance(value, type):
        return plain(vars(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    # A lone surrogate, as from a badly encoded file name, could not be written as UTF-8.
    return str(value).encode(errors="backslashreplace").decode()


def from_plain(kind: type[_T], data: Record) -> _T:
    """Build a record of this class, and the records within it, from JSON data."""
    hashable: type = kind
    return _adapter(hashable).validate_python(data)


def check_from_plain(data: Record) -> Check:
    return from_plain(_KINDS[data["kind"]], data)


def normalized(check: Check) -> Check:
    """Copy a check, with Python's numbers for NumPy's and None for NaN, as renderers expect."""
    return check_from_plain(plain(check))


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter  # slow to load, and a run without checks needs none

    return TypeAdapter(kind)

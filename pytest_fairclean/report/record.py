"""The plain-data record of a check, from which every message and report is rendered."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]

FAILING = ("worse", "disparate", "beyond limit", "not clean", "inconclusive")
"""From the gravest to the mildest."""


def plain(value: Any) -> Any:
    """Built-in types alone, with None for NaN, as xdist and strict JSON both require."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or type(value) in (bool, int, str) else str(value)

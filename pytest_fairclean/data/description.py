"""The table that shows how each column was read, and what it is used for."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from .parsed import ParsedData


def describe(data: ParsedData) -> pd.DataFrame:
    """Give each raw column's role, kind, count of missing cells and the reasons. No cell shows."""
    rows = []
    for name, spec in data.specs.items():
        role, reason = _role(data, name)
        missing = int(data.tidy(name).isna().sum())
        rows.append((name, role, spec.kind, missing, "; ".join(filter(None, [spec.why, reason]))))
    return pd.DataFrame(rows, columns=["column", "role", "kind", "missing", "why"])


def _role(data: ParsedData, name: Hashable) -> tuple[str, str]:
    """Name a column's roles, and say why the model does not see it if no role explains that."""
    arguments = {
        "label": [data.label],
        "sensitive": data.sensitive,
        "id": [data.id],
        "entity": [data.entity],
        "time": [data.time],
        "weight": [data.weight],
        "test": [data.test],
        "control": data.controls,
        "feature": data.features.columns,
    }
    if roles := [role for role, names in arguments.items() if name in names]:
        return ", ".join(roles), ""
    if name in data.open_columns:
        return "identifier", "seems to name rows, so a model is tried with it too"
    if name in data.identifiers:
        return "identifier", "names rows or holds free text"
    if name in data.ignored:
        return "ignored", "named in ignore="
    if name in data.hidden:
        return "unused", "has neither a name nor a value"
    return "unused", "not in features="

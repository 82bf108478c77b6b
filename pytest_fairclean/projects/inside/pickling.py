"""Pickling the tables that cannot be pickled as they are."""

from __future__ import annotations

import importlib
import sys
from typing import Any

import cloudpickle


class TablePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends a query as its result, since it may need a connection or the sender's functions."""

    def reducer_override(self, value: Any) -> Any:
        if _is_a(value, "duckdb", "DuckDBPyRelation"):
            table = importlib.import_module("pyarrow").table(value)
            return _Attribute("duckdb", "from_arrow"), (table,)
        if _is_a(value, "polars", "LazyFrame"):
            return sys.modules["polars"].DataFrame.lazy, (value.collect(),)
        return super().reducer_override(value)


def _is_a(value: Any, library: str, kind: str) -> bool:
    return type(value) is getattr(sys.modules.get(library), kind, None)


class _Attribute:
    """Unpickles as a function of a module. Compiled functions may not pickle by themselves."""

    def __init__(self, module: str, name: str) -> None:
        self._place = sys.modules[module], name

    def __call__(self, *arguments: Any) -> Any:
        return getattr(*self._place)(*arguments)

    def __reduce__(self) -> Any:
        return getattr, self._place

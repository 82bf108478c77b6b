"""The steps of a cleaning with what they have learnt, ready to clean new rows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import pandas as pd

from ..cleaning.detect_repair import Cleaning
from ..cleaning.table import Step, Table
from ..cleaning.user_code.columns.mapping import holding, tidy_cells
from ..cleaning.user_code.functions import FunctionStep
from ..cleaning.user_code.transformers import TransformerStep
from ..data.columns.numbers import split_number
from ..data.columns.specs import ColumnSpec
from ..data.columns.tidy import changed_cells, is_number
from ..errors import CleaningError, DataError

FittedStep: TypeAlias = Callable[[Table], Table]
"""Cleans new rows. It holds no table, and can be pickled."""


class Recorder:
    """Stands in for a step, and keeps in `fitted` what new rows need of it, if anything."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.name = step.name
        self.fitted: FittedStep | None = None

    def apply(self, table: Table) -> Table:
        step = self.step
        if isinstance(step, Cleaning):
            self.fitted, cleaned = step.fit_apply(table)
        elif isinstance(step, TransformerStep):
            transformer, output = step.fit_transform(table)
            cleaned = step.adopt(table, output)
            columns = _Columns.of(step.name, cleaned)
            self.fitted = partial(_transform, step, transformer, output.inputs, columns)
        else:
            cleaned = step.apply(table)
            if isinstance(step, FunctionStep):
                self.fitted = partial(_call, step, _Columns.of(step.name, cleaned))
        return cleaned


@dataclass(frozen=True)
class _Columns:
    """Which column of a step's result is which. A few new rows would not show it again."""

    name: str
    raw_names: dict[Hashable, Hashable]
    origins: dict[Hashable, Hashable]
    specs: dict[Hashable, ColumnSpec]

    @classmethod
    def of(cls, name: str, cleaned: Table) -> "_Columns":
        specs = {source: _spec_of(cleaned, source) for source in cleaned.features.columns}
        return cls(name, cleaned.raw_names, dict(cleaned.origins), specs)

    def adopt(self, table: Table, result: pd.DataFrame) -> Table:
        names = {source: now for source, now in self.raw_names.items() if now in result.columns}
        if absent := [source for source in self.specs if source not in names]:
            columns = replace(table, origins=self.origins).listing(absent)
            raise CleaningError(f"For these rows, {self.name} does not give {columns}.")
        features = {
            source: tidy_cells(table, source, result[names[source]], spec)
            for source, spec in self.specs.items()
        }
        return holding(table, result, names, features)


def _spec_of(cleaned: Table, source: Hashable) -> ColumnSpec:
    """Find a way to read a step's column that gives what the training rows gave."""
    conventions = cleaned.data.conventions
    cells = cleaned.raw[cleaned.raw_names[source]]
    tidy = cleaned.features[source]
    spec = conventions.specs.get(source)
    if not (spec and spec.text_format and is_number(tidy) and _reads(spec, cells, tidy)):
        spec = conventions.infer(cells, source, categorical=not is_number(tidy))[0]
    words = frozenset(marker for marker in spec.markers if not split_number(marker))
    return replace(spec, markers=words)


def _reads(spec: ColumnSpec, cells: pd.Series, tidy: pd.Series) -> bool:
    try:
        return not changed_cells(tidy, spec.read(cells)).any()
    except DataError:
        return False


def _call(step: FunctionStep, columns: _Columns, table: Table) -> Table:
    result, positions = step.call(table)
    table = table.take(positions)
    return columns.adopt(table, result) if len(table) else table


def _transform(
    step: TransformerStep, transformer: Any, inputs: list[Hashable], columns: _Columns, table: Table
) -> Table:
    output = step.transform(transformer, table.raw[inputs], table.seed)
    table = table.take(output.positions)
    return replace(columns.adopt(table, output.beside(table)[0]), wide=output.wide)

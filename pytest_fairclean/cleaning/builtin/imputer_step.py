"""A KNNImputer or IterativeImputer that is given as the whole cleaning."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from ...authorship import library_of
from ...data.columns.tidy import frame_of, is_number
from ...data.columns.write_back import write_back
from ...models.team.estimators import fresh_copy
from ..table import Table
from ..user_code.transformers import Output, TransformerStep
from .imputers import ModelImpute, noting_non_convergence, require_few_distances
from .repairs import flagged_columns


@dataclass(frozen=True)
class ImputerStep(TransformerStep):
    """Run the imputer as the team's script does. Only where it could not, encode text for it."""

    def apply(self, table: Table) -> Table:
        notes: list[str] = []
        with noting_non_convergence(self.transformer, notes):
            fitted, output = self.fit_transform(table)
        if isinstance(fitted, _TextImputer):
            notes += fitted.repair.notes
            notes.append(f"{self.name} cannot read text, so it got indicators and scaled numbers")
        return self.adopt(table, output).noting(notes)

    def fit_transform(self, table: Table) -> tuple[Any, Output]:
        imputer = self.transformer
        incomplete = table.features.isna().any(axis=1)
        require_few_distances(imputer, int(incomplete.sum()), int(table.training.sum()))
        has_text = any(dtype.kind not in "biuf" for dtype in table.raw_features.dtypes)
        if has_text and pd.isna(imputer.missing_values) and not _has_own_methods(imputer):
            return ImputerStep(_TextImputer(imputer, table))._run(table, "pandas")
        return super().fit_transform(table)


def _has_own_methods(imputer: Any) -> bool:
    """Tell whether a team's subclass takes the frame in itself, and so may deal with text."""
    methods = [getattr(imputer, name) for name in ("fit", "transform", "fit_transform")]
    return any(library_of(method) != "sklearn" for method in methods)


class _TextImputer:
    """A transformer that fills missing cells of raw columns of any kind through `ModelImpute`."""

    def __init__(self, imputer: Any, table: Table) -> None:
        self.add_indicator = imputer.add_indicator
        without_indicator = fresh_copy(imputer, table.seed).set_params(add_indicator=False)
        self.repair = ModelImpute(without_indicator, table.seed)
        self.conventions = table.data.conventions
        self.sources = {table.raw_names[name]: name for name in table.features.columns}
        self.numbers = {name for name, column in table.features.items() if is_number(column)}

    def fit(self, raw: pd.DataFrame, labels: pd.Series | None) -> Self:
        tidy = self._tidy(raw)
        self.incomplete = flagged_columns(tidy.isna())
        self.repair.fit(tidy, tidy.isna())
        return self

    def transform(self, raw: pd.DataFrame) -> pd.DataFrame:
        tidy = self._tidy(raw)
        gaps = tidy.isna()
        repaired = self.repair.repair(tidy, gaps)
        for name in flagged_columns(gaps):
            raw[name] = write_back(raw[name], tidy[name], repaired[name]).array
        if self.add_indicator:
            for name in self.incomplete:
                raw[f"missingindicator_{name}"] = gaps[name].to_numpy(dtype=float)
        return raw

    def _tidy(self, raw: pd.DataFrame) -> pd.DataFrame:
        columns: dict[Hashable, pd.Series] = {}
        for name, column in raw.items():
            source = self.sources[name]
            columns[name] = self.conventions.read_as(column, source, number=source in self.numbers)
        return frame_of(columns, len(raw))

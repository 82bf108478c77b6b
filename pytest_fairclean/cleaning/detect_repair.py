"""A detector paired with a repair."""

import inspect
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..authorship import is_ours
from ..data.columns.cells import category_column
from ..data.columns.tidy import frame_of, is_number, tidy_column
from ..errors import CleaningError, UsageError
from ..models.team.estimators import fresh_copy, name_of
from .builtin.dependencies.detector import BrokenDependencies, Vote, voted
from .builtin.duplicates import Duplicates
from .builtin.imputers import ModelImpute, is_model_imputer
from .builtin.labels import FlipLabels
from .builtin.missing import MissingValues
from .builtin.repairs import Clip, DropRows, Impute, flagged_columns
from .builtin.schema import SchemaViolations
from .builtin.unreadable import Unreadable
from .detection import (
    Detection,
    detect,
    flags_training_rows,
    handed_to,
    is_detector,
    seeded_unless_ours,
    title_of,
)
from .protocols import Repair
from .table import Table, rows_of


@dataclass(frozen=True)
class Cleaning:
    """Find errors with a detector and mend them with a repair. Both learn from training rows.

    Args:
        detector: What flags cells, rows or labels, such as `MissingValues()`.
        repair: What mends or drops the flagged ones, such as `Impute()` or `DropRows()`.
    """

    detector: Any
    repair: Any

    def __post_init__(self) -> None:
        for part in self.detector, self.repair:
            if isinstance(part, type):
                raise UsageError(f"Cleaning needs instances: write {part.__name__}().")
        if is_model_imputer(self.repair):
            object.__setattr__(self, "repair", ModelImpute(self.repair))
        if not is_detector(self.detector):
            raise UsageError(
                f"{name_of(self.detector)} is no detector. Write Cleaning(detector, repair), "
                "as in Cleaning(MissingValues(), Impute())."
            )
        if flags_training_rows(self.detector):
            if not isinstance(self.repair, FlipLabels | DropRows):
                raise UsageError("Suspect labels are repaired by FlipLabels() or DropRows().")
        elif isinstance(self.repair, FlipLabels):
            raise UsageError("FlipLabels() needs a detector of labels, such as LabelErrors().")
        elif isinstance(self.repair, Vote):
            if not isinstance(self.detector, BrokenDependencies):
                raise UsageError("Vote() needs rules. Pair it with BrokenDependencies().")
        elif isinstance(self.detector, Duplicates) and not isinstance(self.repair, DropRows):
            raise UsageError("Duplicates are repaired by DropRows().")
        elif not isinstance(self.repair, Repair):
            raise UsageError(f"{name_of(self.repair)} is no repair: it needs fit and repair.")
        elif isinstance(self.detector, MissingValues | Unreadable) and isinstance(
            self.repair, Clip
        ):
            raise UsageError("Clip() cannot repair a missing value. Use Impute() or DropRows().")

    @property
    def name(self) -> str:
        return f"{title_of(self.detector)} -> {self.repair_name}"

    @property
    def __name__(self) -> str:
        """What pytest takes as the id of a parameter."""
        return self.name

    @property
    def is_thread_safe(self) -> bool:
        return all(
            getattr(part, "is_thread_safe", is_ours(part))
            and not isinstance(part, SchemaViolations | ModelImpute)
            for part in (self.detector, self.repair)
        )

    @property
    def repair_name(self) -> str:
        repair = title_of(self.repair)
        flags_categories = isinstance(
            self.detector, MissingValues | SchemaViolations | BrokenDependencies
        )
        if isinstance(self.repair, Impute) and is_ours(self.detector) and not flags_categories:
            repair = repair.replace(f"/{self.repair.categorical}", "")
        return repair

    def __str__(self) -> str:
        return self.name

    def apply(self, table: Table) -> Table:
        return self.fit_apply(table)[1]

    def fit_apply(self, table: Table) -> tuple["FittedCleaning | None", Table]:
        """Learn from the training rows and clean all rows. A repair of labels learns nothing."""
        detection = detect(self.detector, table, flips=isinstance(self.repair, FlipLabels))
        table = table.noting(detection.notes)
        if isinstance(self.repair, FlipLabels):
            return None, table.with_flipped(detection.rows)
        fitted = FittedCleaning(detection.again, fresh_copy(self.repair, table.seed))
        with seeded_unless_ours(self.repair, table.seed):
            fitted.fit(table, detection)
            cleaned = fitted.mend(table, detection)
        if not isinstance(self.repair, DropRows):
            cleaned = _with_repaired_non_features(cleaned, flagged_columns(detection.cells))
        # Copies are dropped from the training rows only.
        cleans_new_rows = detection.again and not isinstance(self.detector, Duplicates)
        return fitted if cleans_new_rows else None, cleaned


def _with_repaired_non_features(table: Table, repaired: list[Hashable]) -> Table:
    """Note the repaired columns that no model reads."""
    known = {*table.features.columns, *table.open_columns}
    if unseen := [name for name in repaired if name not in known]:
        return table.noting_unread(f"repaired, but not among the features: {table.listing(unseen)}")
    return table


class FittedCleaning:
    """A detector and a repair that have learnt from training rows. Call it to clean a table."""

    def __init__(self, detect: Any, repair: Any) -> None:
        self.detect = detect
        self.repair = repair

    def __call__(self, table: Table) -> Table:
        return self.mend(table, self.detect(table))

    def fit(self, table: Table, detection: Detection) -> None:
        """Fit the repair on the training rows and their flags."""
        repair = self.repair
        if type(repair) is DropRows or isinstance(repair, Vote):
            return
        flagged = flagged_columns(detection.cells)
        if isinstance(repair, DropRows):
            columns = table.raw_names.keys() - table.label_columns.keys()
            flagged = [name for name in flagged if name in columns]
        if table.scoring and set(flagged) & set(table.label_columns):
            raise CleaningError(
                f"The label {table.data.label!r} has flags, which {name_of(repair)} cannot repair. "
                "Use DropRows(), or name the other columns in columns=."
            )
        self.columns = dict.fromkeys([*table.features.columns, *flagged])
        _, before, flags = self._input(table, detection)
        before, flags = handed_to(
            repair, rows_of(before, table.training), rows_of(flags, table.training)
        )
        if isinstance(repair, Clip) and "limits" in inspect.signature(repair.fit).parameters:
            repair.fit(before, flags, limits=detection.limits)
        else:
            repair.fit(before, flags)

    def _input(
        self, table: Table, detection: Detection
    ) -> tuple[Table, pd.DataFrame, pd.DataFrame]:
        before = table.tidy(self.columns)
        if (by := getattr(self.repair, "by", None)) is not None:
            table, before[by] = _grouping(table, by)
        if isinstance(self.repair, DropRows):
            return table, before, detection.cells
        return table, before, detection.cells[[name for name in detection.cells if name in before]]

    def mend(self, table: Table, detection: Detection) -> Table:
        """Repair the flagged cells, or drop the flagged rows."""
        repair = self.repair
        if isinstance(repair, Vote):
            return voted(table, detection)
        may_drop = table.training | table.repairs_drop_test_rows
        if type(repair) is DropRows:  # the same as its repair, without a copy of the features
            return table.take(np.flatnonzero(~(detection.rows & may_drop)))
        table, before, flags = self._input(table, detection)
        after = repair.repair(*handed_to(repair, before, flags))
        table = table.noting(getattr(repair, "notes", []))
        if is_ours(repair):
            return table.with_cells(after[flagged_columns(flags)])
        if not (
            isinstance(after, pd.DataFrame)
            and set(after.columns) == set(before.columns)
            and after.index.is_unique
            and after.index.isin(before.index).all()
            and (len(after) == len(before) or _keeps_its_index(after, before, flags))
        ):
            raise CleaningError(
                f"{name_of(repair)}.repair must return the frame it gets, with the same columns "
                "and each row under its own index."
            )
        if isinstance(repair, DropRows):
            spared = before.index[~may_drop].difference(after.index)
            after = pd.concat([after, before.loc[spared]]) if len(spared) else after
        after = after.sort_index()
        columns = {
            name: tidy_column(after[name], name, categorical=not is_number(column))
            for name, column in before.items()
        }
        return table.take(after.index.to_numpy()).with_cells(frame_of(columns, len(after)))


def _grouping(table: Table, by: Hashable) -> tuple[Table, pd.Series]:
    """Give the column that a repair goes by. For a sensitive one, that is its groups."""
    data = table.data
    name = table.source_name(by)
    if name in table.label_columns:
        raise CleaningError(f"by={by!r} is the label, which is unknown when a decision is made.")
    if name in table.features.columns or name not in data.sensitive:
        column = table.tidy([name])[name]
    else:
        attribute = data.attributes[data.sensitive.index(name)]
        column = category_column(np.append(attribute.codes, -1)[table.rows], attribute.groups)
    note = f"the repair needs the sensitive column {name} whenever a decision is made"
    return table.noting([note] if name in data.sensitive else []), column


def _keeps_its_index(after: pd.DataFrame, before: pd.DataFrame, flags: pd.DataFrame) -> bool:
    """Fewer rows numbered 0 to n were renumbered, unless the sound ones are still in place."""
    if after.index.max() >= len(after):
        return True
    sound = after.index[~flags.to_numpy().any(axis=1)[after.index]]
    return after.loc[sound, before.columns].astype(object).equals(before.loc[sound].astype(object))

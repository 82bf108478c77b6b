"""Running any kind of detector on a table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, is_dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, mask_of
from ..authorship import is_ours
from ..data.columns.tidy import as_list, frame_of
from ..errors import CleaningError, UsageError, listing
from ..models.team.estimators import fresh_copy, name_of, seeded
from .builtin.schema import SchemaViolations, Violation
from .protocols import Detector, LabelDetector
from .table import Table, rows_of
from .user_code.leaks import with_other_labels


class Cause(NamedTuple):
    """The rule by which some cells of a column were flagged."""

    column: Hashable
    rule: str
    rows: Array


@dataclass(frozen=True)
class Detection:
    """What a detector found in a table."""

    cells: pd.DataFrame
    """Flags, for each column that was looked at. A label detector flags the label column."""
    notes: list[str] = field(default_factory=list)
    limits: dict[Hashable, tuple[float, float]] | None = None
    """By column, the range outside which numbers are flagged."""
    violations: list[Violation] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    """The rules behind the flags, if the detector has several."""
    elected: dict[Hashable, pd.Series] = field(default_factory=dict)
    """By column and row, the values that a majority would give flagged cells."""
    again: Callable[[Table], "Detection"] | None = None
    """The fitted detector, for new rows. A detector of labels has none."""
    doubt: str | None = None
    """Why the flags may be too few, and what would settle it. No audit passes on them."""

    @property
    def rows(self) -> Array:
        """For each row, whether it has a flag."""
        flagged = np.zeros(len(self.cells), dtype=bool)
        for _, column in self.cells.items():
            flagged |= column.to_numpy()
        return flagged

    def by_rule(self, title: str) -> list[Cause]:
        """Name the rules behind every flag. `title` serves a detector that is a single rule."""
        flagged = {name: np.flatnonzero(flags) for name, flags in self.cells.items()}
        causes = self.causes or [Cause(name, title, rows) for name, rows in flagged.items()]
        return [each for each in causes if len(each.rows) and each.column in flagged]


class TableDetector(ABC):
    """A built-in detector that needs more of a table than its tidy features."""

    @abstractmethod
    def flag(self, table: Table) -> Detection:
        """Learn from the training rows, and flag the table. The detector keeps nothing."""


class ModelDetector(ABC):
    """Flags training rows by what they do to the system's model, which `table.settings` names."""

    @abstractmethod
    def flag(self, table: Table, *, flips: bool) -> tuple[Array, list[str]]:
        """Return a mask of the table's rows, and notes. They will be flipped, or else dropped."""


def flags_training_rows(detector: object) -> bool:
    """Tell whether a detector judges rows with their labels, and so flags no test row."""
    return isinstance(detector, LabelDetector | ModelDetector)


def is_detector(candidate: object) -> bool:
    """Tell whether an object is a detector of cells, labels or schema violations."""
    kinds = Detector | LabelDetector | ModelDetector | TableDetector | SchemaViolations
    return isinstance(candidate, kinds) and not isinstance(candidate, type)


def title_of(part: object) -> str:
    """Say what reports call a detector or repair."""
    name = getattr(part, "name", None)
    return name if isinstance(name, str) else name_of(part)


def seeded_unless_ours(part: object, seed: int) -> AbstractContextManager[None]:
    """Seed the global generators for a team's code. Ours never uses them, and runs in threads."""
    return nullcontext() if is_ours(part) else seeded(seed)


def handed_to(part: object, *frames: pd.DataFrame) -> list[pd.DataFrame]:
    """Copy the frames that go to a team's code, which may write to them."""
    return [frame if is_ours(part) else frame.copy() for frame in frames]


def detect(detector: Any, table: Table, *, flips: bool = False) -> Detection:
    """Fit a copy of a detector on the training rows, and flag the table. Each runs once."""
    if isinstance(detector, ModelDetector):
        _require_labels(detector, table)
        rows, notes = detector.flag(table, flips=flips)
        return Detection(frame_of({table.data.label: rows}, len(table)), notes)
    for known, detection in table.detections:
        if known is detector or (is_ours(detector) and _settings(known) == _settings(detector)):
            return detection
    with seeded_unless_ours(detector, table.seed):
        if isinstance(detector, SchemaViolations):
            detection = _flag_violations(detector, table)
        elif isinstance(detector, TableDetector):
            detection = detector.flag(table)
        elif isinstance(detector, LabelDetector):
            detection = _flag_labels(fresh_copy(detector, table.seed), table)
        else:
            detection = _flag_cells(fresh_copy(detector, table.seed), table)
    table.detections.append((detector, detection))
    return detection


def _settings(detector: Any) -> object:
    """Give a value that is equal for detectors which flag the same cells."""
    if not is_dataclass(detector):
        return id(detector)
    settings = dict(vars(detector))
    if settings.get("columns") is not None:
        settings["columns"] = as_list(settings["columns"])
    return type(detector), settings


def chosen_columns(detector: object, table: Table) -> list[Hashable]:
    """Give the source's names for a detector's `columns=`, or none."""
    chosen = getattr(detector, "columns", None)
    if chosen is not None and not as_list(chosen):
        raise UsageError(f"columns= of {name_of(detector)} is empty, so nothing would be checked.")
    return [table.source_name(name) for name in as_list(chosen)]


def refuse_label(detector: object, names: list[Hashable], table: Table) -> None:
    """Keep the label from a detector whose flags reach a model."""
    if table.scoring and set(names) & set(table.label_columns):
        raise CleaningError(
            f"{name_of(detector)} may not look at the label {table.data.label!r}, which is unknown "
            "when a decision is made. Take it out of the detector's arguments."
        )


def _flag_cells(detector: Any, table: Table) -> Detection:
    names = chosen_columns(detector, table)
    refuse_label(detector, names, table)
    columns = _columns_to_check(names, table)
    labels = pd.Series(table.labels[table.training])
    if not (known := table.has_label[table.training]).all():
        labels = labels.astype(table.data.task.label_dtype).where(known)
    detector.fit(*handed_to(detector, rows_of(columns, table.training)), labels)
    return replace(_flags(detector, columns), again=partial(_flag_new_cells, detector, names))


def _flag_new_cells(detector: Any, names: list[Hashable], table: Table) -> Detection:
    return _flags(detector, _columns_to_check([table.source_name(name) for name in names], table))


def _columns_to_check(names: list[Hashable], table: Table) -> pd.DataFrame:
    return table.tidy(names) if names else table.features


def _flags(detector: Any, columns: pd.DataFrame) -> Detection:
    """Call a fitted detector, and bring its answer into the form of a flag for each cell."""
    flags = detector.detect(*handed_to(detector, columns))
    if np.ndim(flags) == 1 and len(flags) == len(columns):
        flags = pd.DataFrame(dict.fromkeys(columns.columns, flags))
    elif isinstance(flags, np.ndarray) and flags.shape == columns.shape:
        flags = pd.DataFrame(flags, columns=columns.columns)
    if not (
        isinstance(flags, pd.DataFrame)
        and flags.index.sort_values().equals(columns.index)
        and set(flags.columns) <= set(columns.columns)
        and all(dtype.kind == "b" for dtype in flags.dtypes)
    ):
        raise CleaningError(
            f"{name_of(detector)}.detect must give True or False for each cell or each row it gets."
        )
    if not is_ours(detector):
        flags = flags.sort_index().fillna(False).astype(bool)
    return Detection(flags, getattr(detector, "notes", []), getattr(detector, "limits", None))


def _require_labels(detector: object, table: Table) -> None:
    table.data.task.require_outcomes(
        f"{name_of(detector)} judges outcomes",
        "To cap or drop the label's outliers, use a function in TrainingOnly(...).",
    )
    if not table.data.has_labels:
        raise UsageError(
            f"{name_of(detector)} looks for wrong labels, and this data has none. Give the Dataset "
            "label= and favorable=, or use a detector of cells, such as MissingValues()."
        )


def _flag_labels(detector: LabelDetector, table: Table) -> Detection:
    _require_labels(detector, table)
    rows = np.flatnonzero(table.training & table.has_label)
    features = rows_of(table.features, rows)
    found = np.asarray(detector.suspect(features, pd.Series(table.labels[rows]), table.folds[rows]))
    if found.shape != rows.shape or found.dtype != bool:
        raise CleaningError(f"{name_of(detector)}.suspect must give True or False for each row.")
    return Detection(frame_of({table.data.label: mask_of(rows[found], len(table))}, len(table)))


def _flag_violations(detector: SchemaViolations, table: Table) -> Detection:
    detection = _violations_in(table.raw, detector, table)
    if table.scoring:
        _require_repairable(detection)
        _require_no_label_leak(detection, detector, table)
        for name in table.label_columns.keys() & set(detection.cells):
            detection.cells[name] &= table.training  # a test row's label may decide nothing
    return replace(detection, again=partial(_flag_new_violations, detector))


def _flag_new_violations(detector: SchemaViolations, table: Table) -> Detection:
    cells = _flag_violations(detector, table).cells
    return Detection(cells.drop(columns=[table.data.label], errors="ignore"))


def _violations_in(raw: pd.DataFrame, detector: SchemaViolations, table: Table) -> Detection:
    """Check a version of the table's raw frame. Flags go under the source's column names."""
    chosen = chosen_columns(detector, table)
    sources = {now: source for source, now in table.raw_names.items()}
    cells = {name: np.zeros(len(table), dtype=bool) for name in chosen or table.raw_names}
    violations = []
    causes = []
    for violation in detector.violations(raw):
        names = {sources.get(name, name) for name in violation.columns}
        if chosen and names and not names & set(chosen):
            continue
        violations.append(violation)
        if violation.rows is not None:
            for name in cells.keys() & (names or cells):
                cells[name][violation.rows] = True
                causes.append(Cause(name, violation.check, violation.rows))
    return Detection(frame_of(cells, len(table)), violations=violations, causes=causes)


def _require_repairable(detection: Detection) -> None:
    if faults := [each for each in detection.violations if each.rows is None]:
        raise CleaningError(
            "The data breaks the schema in ways that no repair of rows can mend: "
            + "; ".join(f"{listing(each.columns) or 'table'}: {each.check}" for each in faults)
        )


def _require_no_label_leak(detection: Detection, detector: SchemaViolations, table: Table) -> None:
    if not detector.reads_across_columns:
        return
    others = [_violations_in(raw, detector, table).cells for raw in with_other_labels(table)]
    leaking = [
        name
        for name, flags in detection.cells.items()
        if name not in table.label_columns and any((other[name] != flags).any() for other in others)
    ]
    if leaking:
        raise CleaningError(
            f"The schema flags {listing(leaking)} by a check that reads the label, which is "
            "unknown when a decision is made. Audit with this schema, and repair without it."
        )

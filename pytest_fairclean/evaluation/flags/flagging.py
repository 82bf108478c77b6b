"""Running a detector or a cleaning once on the whole table, for an audit."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Array, mask_of
from ...cleaning.builtin.dependencies.detector import BrokenDependencies
from ...cleaning.builtin.missing import MissingValues
from ...cleaning.builtin.schema import SchemaViolations, Violation
from ...cleaning.changes import Changes, changes_of
from ...cleaning.column_names import summarised
from ...cleaning.detect_repair import Cleaning
from ...cleaning.detection import (
    Cause,
    Detection,
    detect,
    flags_training_rows,
    is_detector,
    title_of,
)
from ...cleaning.plan import plan_of, run_steps, steps_of
from ...cleaning.protocols import LabelDetector
from ...cleaning.table import Table
from ...cleaning.user_code.transformers import TransformerStep
from ...data.columns.tidy import frame_of, is_number
from ...data.parsed import ParsedData
from ...errors import DataError, UsageError, listing
from ...models.problem import INNER_FOLDS
from ...scratch.mirror import mirrored
from ...settings import Settings
from ..splitting.splits import sampled_rows, stratified_ranks
from .edits import Edits, audited_columns, edits_of, tidy_or_text

DROPPED = "(dropped rows)"


class Place(NamedTuple):
    """Some of an audit's flags: those of one column, of one of its detectors, or of both."""

    column: Hashable | None
    detector: str | None = None

    @property
    def name(self) -> str | None:
        """What records call it: None for all flags."""
        return None if self == (None, None) else str(self)

    def __str__(self) -> str:
        column = "any column" if self.column is None else str(self.column)
        return f"{column} by {self.detector}" if self.detector else column


@dataclass(frozen=True)
class Flagged:
    data: ParsedData
    subject: Any
    """The detector, list of detectors, or cleaning."""
    name: str
    among: Array
    """The positions of the rows that are counted."""
    columns: dict[Hashable, Array]
    """A mask of rows for each column."""
    notes: list[str]
    is_cleaning: bool = False
    of_labels: bool = False
    violations: list[Violation] = field(default_factory=list)
    why_incomplete: str | None = None
    causes: list[Cause] = field(default_factory=list)
    """The rules behind the flags, if the detector has several."""
    parts: Sequence["Flagged"] = ()
    """Each detector's own flags, if there are several."""

    @property
    def verb(self) -> str:
        return "changed or dropped" if self.is_cleaning else "flagged"

    @property
    def faults(self) -> list[Violation]:
        return [each for each in self.violations if each.rows is None]

    @property
    def looked_at(self) -> set[Hashable]:
        """The columns that were audited, features or not."""
        if self.is_cleaning:
            return set(self.data.raw.columns) - self.data.ignored
        return set(self.columns)

    @property
    def weighty_rows(self) -> Array:
        """The counted rows, less those of no weight, at which only a schema looks."""
        weights = self.data.weights
        return self.among if weights is None else self.among[weights[self.among] > 0]

    @cached_property
    def empty_columns(self) -> list[Hashable]:
        """The columns that are flagged throughout because nobody has a value in them."""
        full = [name for name, flags in self.columns.items() if flags[self.among].all()]
        known = [name for name in full if name in self.data.raw.columns]
        table = Table.of(self.data, 0)
        return [name for name in known if tidy_or_text(table, name).take(self.among).isna().all()]

    def apart_from(self, attribute: str) -> "Flagged":
        """Leave out the missing cells that put people into an attribute's unknown group."""
        if self.parts:
            return together([each.apart_from(attribute) for each in self.parts])
        if not isinstance(self.subject, MissingValues):
            return self
        groups = zip(self.data.sensitive, self.data.attributes, strict=False)
        own = [name for name, each in groups if each.name == attribute] or self.data.sensitive
        return replace(self, columns={n: rows for n, rows in self.columns.items() if n not in own})

    def rows(self, without: list[Hashable] | None = None) -> Array:
        """Mark the rows with a flag in any column, but for those `without`."""
        flagged = np.zeros(len(self.data), dtype=bool)
        for name, flags in self.columns.items():
            if name not in (without or []):
                flagged |= flags
        return flagged

    @cached_property
    def places(self) -> list[Place]:
        """Each column, and each detector whose flags those of the others could mask."""
        places = [Place(name) for name in self.columns]
        flagging = [part for part in self.parts if part.rows().any()]
        for part in flagging if len(flagging) > 1 else ():
            own = [name for name, flags in part.columns.items() if flags.any()]
            shared = [name for name in own if (part.columns[name] != self.columns[name]).any()]
            places += [Place(name, part.name) for name in [None] * (len(own) > 1) + shared]
        return places

    def at(self, place: Place, without: list[Hashable] | None = None) -> Array:
        """Mark the rows with a flag in a place. Whole rows leave out the columns `without`."""
        source = next((part for part in self.parts if part.name == place.detector), self)
        if place.column is None:
            return source.rows(without)
        return source.columns.get(place.column, np.zeros(len(self.data), dtype=bool))

    def telling_places(self) -> list[Place]:
        """List whole rows, and each place with flags that says more than they do."""
        empty = self.empty_columns
        places = [each for each in self.places if each.column not in empty and self.at(each).any()]
        return [Place(None), *(places if len(places) > 1 else ())]


def together(parts: Sequence[Flagged]) -> Flagged:
    """Join the flags of several detectors on the same rows."""
    first, *others = parts
    if not others:
        return first
    columns: dict[Hashable, Array] = {}
    named: dict[str, Flagged] = {}
    for number, part in enumerate(parts, 1):
        if not np.array_equal(part.among, first.among):
            raise UsageError(
                f"{first.name} looks at {len(first.among):,} rows and {part.name} at "
                f"{len(part.among):,}, so their flags cannot be added up. Audit each by itself."
            )
        name = f"{part.name} ({number})" if part.name in named else part.name
        named[name] = replace(part, name=name)
        for column, flags in part.columns.items():
            columns[column] = columns.get(column, False) | flags
    return Flagged(
        first.data,
        [part.subject for part in parts],
        " + ".join(named),
        first.among,
        columns,
        list(dict.fromkeys(note for part in parts for note in part.notes)),
        violations=[each for part in parts for each in part.violations],
        why_incomplete=next(filter(None, (part.why_incomplete for part in parts)), None),
        parts=list(named.values()),
    )


def flag(data: ParsedData, subject: Any, settings: Settings) -> Flagged:
    """Flag every row, labelled or not, by a detector or by what a cleaning does to it."""
    if not is_detector(subject) and not steps_of(subject):
        raise UsageError("audit needs a detector, such as MissingValues(), or a cleaning.")
    table, among = _table_for(data, subject, settings)
    with mirrored(subject, settings.model):
        if not is_detector(subject):
            return _changed_anywhere(subject, table, among)
        return _detected(subject, detect(subject, table), data, among)


def flag_like_earlier(
    data: ParsedData, earlier: ParsedData, detector: Any, settings: Settings
) -> tuple[Flagged, Flagged]:
    """Flag an earlier batch and a new one, by a detector that has learnt from the earlier."""
    if not is_detector(detector) or flags_training_rows(detector):
        raise UsageError(
            "baseline= needs a detector of cells, such as MissingValues(), which can learn from "
            "the earlier data. A cleaning or a detector of labels is audited without it."
        )
    old_table, old_rows = _table_for(earlier, detector, settings)
    table, rows = _table_for(data, detector, settings)
    with mirrored(detector):
        old = detect(detector, old_table)
        new = _detect_again(detector, old, earlier, table)
    return _detected(detector, old, earlier, old_rows), _detected(detector, new, data, rows)


def outvoted_by(flagged: Flagged, voters: Array, settings: Settings) -> dict[Hashable, Array]:
    """Mark, by column, the cells that break a dependency by a clear majority of `voters` alone.

    A column is left out if that tells nothing beyond its own flags.
    """
    size = len(flagged.data)
    outvoted: dict[Hashable, Array] = {}
    for part in flagged.parts or [flagged]:
        if isinstance(part.subject, BrokenDependencies):
            table, _ = _table_for(flagged.data, part.subject, settings)
            detection = detect(part.subject, replace(table, training=mask_of(voters, size)))
            for name, elected in detection.elected.items():
                cells = mask_of(elected.index.to_numpy(), size)
                if not np.array_equal(cells, part.columns.get(name, [])):
                    outvoted[name] = outvoted.get(name, False) | cells
    return outvoted


def _detect_again(detector: Any, old: Detection, earlier: ParsedData, table: Table) -> Detection:
    if isinstance(detector, SchemaViolations):
        return detect(detector, table)
    assert old.again is not None
    new = old.again(_with_features_of(earlier, table))
    if all(name in earlier.features.columns for name in table.features):
        return new
    # A column that the earlier batch lacks is all that the detector can learn it from.
    own = detect(detector, table).cells
    own = own[[name for name in own if name not in new.cells]]
    return replace(new, cells=pd.concat([new.cells, own], axis=1))


def _with_features_of(earlier: ParsedData, table: Table) -> Table:
    if absent := [name for name in earlier.features if name not in table.raw_names]:
        raise DataError(f"The data lacks {listing(absent)}, which the earlier data has.")
    features = table.tidy(earlier.features.columns)
    for name, column in features.items():
        if is_number(earlier.features[name]) and not is_number(column):
            raise DataError(f"{name!r} held numbers in the earlier data, and now holds words.")
    return replace(table, features=features)


def _table_for(data: ParsedData, subject: Any, settings: Settings) -> tuple[Table, Array]:
    """Make the table to run `subject` on, and list the rows that are counted."""
    parts = [subject] if is_detector(subject) else steps_of(subject)
    detectors = [part.detector if isinstance(part, Cleaning) else part for part in parts]
    of_labels = flags_training_rows(subject)
    among = sampled_rows(data, data.rows if of_labels else data.counted_rows, settings)
    if isinstance(subject, SchemaViolations):
        among = np.arange(len(data))
    training = mask_of(among, len(data))
    if not is_detector(subject):  # its steps may learn from labels
        training &= mask_of(data.rows, len(data))
    table = replace(
        Table.of(data, settings.seed, scoring=False), training=training, settings=settings
    )
    if isinstance(subject, MissingValues) and subject.columns is None:
        table = _with_features(table, audited_columns(table))
    if any(flags_training_rows(detector) for detector in detectors):
        rng = np.random.default_rng(settings.seed)
        table.folds[training] = stratified_ranks(data, np.flatnonzero(training), rng) % INNER_FOLDS
    return table, among


def _detected(detector: Any, detection: Detection, data: ParsedData, among: Array) -> Flagged:
    if not len(detection.cells.columns) and not detection.violations:
        raise DataError("No column is left to audit. Name some in features= or columns=.")
    counted = mask_of(among, len(data))
    flagged = Flagged(
        data,
        detector,
        title_of(detector),
        among,
        {name: flags.to_numpy() & counted for name, flags in detection.cells.items()},
        detection.notes,
        of_labels=isinstance(detector, LabelDetector),
        violations=detection.violations,
        why_incomplete=detection.doubt,
        causes=detection.causes,
    )
    if isinstance(detector, BrokenDependencies) and not detection.causes:
        why = "it found no rule to check; state some in BrokenDependencies(...), or leave it out"
        return replace(flagged, why_incomplete=why)
    if not flagged.faults:
        return flagged
    faults = "; ".join(f"{listing(each.columns)}: {each.check}" for each in flagged.faults)
    return replace(flagged, why_incomplete=f"the table breaks the schema ({faults})")


def _with_features(table: Table, names: Iterable[Hashable]) -> Table:
    columns = {name: tidy_or_text(table, name) for name in names}
    return replace(table, features=frame_of(columns, len(table)))


def _changed_anywhere(cleaning: Any, table: Table, among: Array) -> Flagged:
    """Offer a cleaning every column that it can take: all, or all numbers, or else the features."""
    steps = steps_of(cleaning)
    detectors = [step.detector for step in steps if isinstance(step, Cleaning)]
    picks_columns = detectors or any(isinstance(step, TransformerStep) for step in steps)
    if picks_columns and all(isinstance(each, MissingValues) for each in detectors):
        others = [name for name in audited_columns(table) if name != table.data.label]
        wide = _with_features(table, dict.fromkeys([*table.features, *others]))
        numbers = [name for name, cells in wide.features.items() if is_number(cells)]
        for offered in wide, _with_features(table, dict.fromkeys([*table.features, *numbers])):
            with suppress(Exception):  # then the team's script does not give it those either
                return _changed(cleaning, offered, among)
    return _changed(cleaning, table, among)


def _changed(cleaning: Any, table: Table, among: Array) -> Flagged:
    plan = plan_of(cleaning, table)
    cleaned = run_steps(plan.per_split, plan.start)
    changes = changes_of(cleaned, among, among[:0])
    edits = edits_of(cleaned, among)
    touched = edits.cells | {DROPPED: changes.dropped}
    if len(changes.relabelled):
        label = table.data.label
        touched[label] = np.union1d(touched.get(label, among[:0]), changes.relabelled)
    columns = {name: mask_of(rows, len(table)) for name, rows in touched.items() if len(rows)}
    notes = list(cleaned.notes)
    if changes.removed_columns:
        notes.append(f"removed for everyone: {listing(changes.removed_columns)}")
    why = _why_incomplete(changes, edits, cleaned)
    return Flagged(table.data, cleaning, plan.name, among, columns, notes, True, why_incomplete=why)


def _why_incomplete(changes: Changes, edits: Edits, cleaned: Table) -> str | None:
    """Say why the changed rows do not show whom a cleaning touches, if they do not."""
    known = {*cleaned.data.raw.columns, *cleaned.label_copies, *changes.added_columns}
    added = [*changes.added_columns, *(n for n in audited_columns(cleaned) if n not in known)]
    if hidden := [*edits.rewritten, *summarised(added, cleaned.origins)]:
        return (
            f"it adds or wholly rewrites {listing(hidden, 3)}, which hides whose cells it repairs; "
            "audit the steps before any scaling or encoding"
        )
    if changes.added_rows:
        return "it adds rows, which an audit cannot count by group; judge it with compare"
    return None

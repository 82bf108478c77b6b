"""Applying each rule of a pandera schema to the data as it is.

pandera's own list of failures will not do. It mends the data first, omits incomplete rows, and
mixes row labels with group keys, in ways that vary with its version and back end.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Array
from .schema_frames import PandasFrame, SchemaFrame

_KEEP = {"all": False, "exclude_first": "first", "exclude_last": "last"}
_PROBED_ROWS = 20


@dataclass(frozen=True)
class Violation:
    """A rule that the data breaks."""

    check: str
    """The rule's name. It goes into reports, so it quotes the schema and never a cell."""
    columns: tuple[Hashable, ...]
    rows: Array | None
    """Positions of the failing rows; None for a fault of the table, such as a missing column."""


def broken_rules(schema: Any, frame: SchemaFrame) -> list[Violation]:
    """List the rules of a schema that a frame breaks."""
    if repeated := [name for name, count in Counter(frame.names).items() if count > 1]:
        return [Violation("column is repeated", tuple(repeated), None)]
    columns = [
        (name, column) for column in schema.columns.values() for name in frame.matching(column)
    ]
    validation = _Validation(frame)
    found = [
        *_layout(schema, frame, [name for name, _ in columns]),
        *validation.of_types(schema, columns),
        *(each for name, column in columns for each in validation.of_column(name, column)),
        *validation.of_table(schema),
        *_index(schema.index, frame),
    ]
    return [each for each in found if each.rows is None or len(each.rows)]


def _layout(schema: Any, frame: SchemaFrame, described: list[Hashable]) -> Iterator[Violation]:
    for column in schema.columns.values():
        if column.required and not frame.matching(column):
            yield Violation("column is missing", (column.name,), None)
    if schema.strict is True and (extra := [name for name in frame.names if name not in described]):
        yield Violation("column is not in the schema", tuple(extra), None)
    expected = list(dict.fromkeys(described))
    if schema.ordered and [name for name in frame.names if name in expected] != expected:
        yield Violation("columns are out of order", tuple(expected), None)


def _index(index: Any, frame: SchemaFrame) -> Iterator[Violation]:
    """Check each level of the index as a column. Its violations flag whole rows."""
    if index is None:
        return
    labels = frame.native.index
    levels = getattr(index, "indexes", [index])
    for place, level in enumerate(levels):
        if level.name is not None and level.name in labels.names:
            place = labels.names.index(level.name)
        elif level.name is not None or len(levels) != labels.nlevels:
            yield Violation("index has other levels", (), None)
            continue
        validation = _Validation(PandasFrame(labels.get_level_values(place).to_frame(name="index")))
        found = [
            *validation.of_type("index", level.dtype, level.coerce or index.coerce),
            *validation.of_column("index", level),
        ]
        yield from (replace(each, check=f"index {each.check}", columns=()) for each in found)
    if hasattr(index, "indexes") and index.unique:
        found = [*_Validation(PandasFrame(labels.to_frame(index=False))).of_keys(index)]
        yield from (replace(each, columns=()) for each in found)


class _Validation:
    """One pass over a frame. Types come first, since `coerce=` decides what the checks see."""

    def __init__(self, frame: SchemaFrame) -> None:
        self.raw = frame
        self.frame = frame
        self.unreadable: dict[Hashable, Array] = {}
        """By column, the rows that cannot be coerced. A sound cell stands in for each."""

    def of_types(self, schema: Any, columns: list[tuple[Hashable, Any]]) -> Iterator[Violation]:
        if type(schema.dtype).__name__ == "PydanticModel":  # a type of rows, not of cells
            rows = PandasFrame(self.raw.native).invalid_records(schema.dtype)
            yield Violation(f"record is no {schema.dtype.type.__name__}", (), rows)
        elif schema.dtype is not None:
            coerced = {name for name, column in columns if column.coerce}
            for name in dict(columns) or self.raw.names:
                yield from self.of_type(name, schema.dtype, schema.coerce or name in coerced)
        else:
            for name, column in columns:
                yield from self.of_type(name, column.dtype, schema.coerce or column.coerce)

    def of_type(self, name: Hashable, dtype: Any, coerce: bool) -> Iterator[Violation]:
        if dtype is None:
            return
        if coerce:
            try:
                self.frame, self.unreadable[name] = self.frame.coerced(name, dtype)
            except Exception:  # each type fails in its own way
                yield Violation(f"coerce_dtype('{dtype}')", (name,), None)
                return
            yield Violation(f"coerce_dtype('{dtype}')", (name,), self.unreadable[name])
        if not self.frame.has_type(name, dtype):
            yield Violation(f"type is {self.frame.type_name(name)}, not {dtype}", (name,), None)

    def of_column(self, name: Hashable, column: Any) -> Iterator[Violation]:
        frame, rows = self._readable([name])
        if not column.nullable:
            # Coercion can hide a missing cell, as True, or make one, from empty text.
            gaps = np.union1d(self.raw.null_rows(name), rows[frame.null_rows(name)])
            yield Violation("not_nullable", (name,), gaps)
        if column.unique:
            repeats = frame.duplicate_rows([name], _KEEP[column.report_duplicates])
            yield Violation("field_uniqueness", (name,), rows[repeats])
        for check in column.checks:
            title, failing = _run(check, frame, name)
            yield Violation(title, (name,), None if failing is None else rows[failing])

    def of_table(self, schema: Any) -> Iterator[Violation]:
        yield from self.of_keys(schema)
        for check in schema.checks:
            title, failing = _run(check, self.frame, None)
            if failing is None or len(failing):
                names = _columns_read(check, self.frame)
                if failing is not None:
                    failing = np.intersect1d(failing, self._readable(names)[1])
                yield Violation(title, names, failing)

    def of_keys(self, schema: Any) -> Iterator[Violation]:
        """Check `unique=`, which holds one list of columns or several."""
        keys = schema.unique or []
        if not any(isinstance(key, list) for key in keys):
            keys = [keys]
        for key in keys:
            if names := [name for name in key if name in self.frame.names]:
                frame, rows = self._readable(names)
                repeats = frame.duplicate_rows(names, _KEEP[schema.report_duplicates])
                yield Violation("multiple_fields_uniqueness", tuple(names), rows[repeats])

    def _readable(self, names: Iterable[Hashable]) -> tuple[SchemaFrame, Array]:
        """Give the rows that have no stand-in in these columns, and their positions."""
        kept = np.ones(len(self.frame), dtype=bool)
        for name in self.unreadable.keys() & names:
            kept[self.unreadable[name]] = False
        rows = np.flatnonzero(kept)
        return self.frame if kept.all() else self.frame.take(rows), rows


def _run(check: Any, frame: SchemaFrame, name: Hashable | None) -> tuple[str, Array | None]:
    """Run a check, and give its name and its failing rows."""
    title = str(check.error or check.name)
    try:
        return title, frame.failing_rows(check, name)
    except Exception as error:  # the team's code; the message may quote a cell
        return f"{title} raised {type(error).__name__}", None


def _columns_read(check: Any, frame: SchemaFrame) -> tuple[Hashable, ...]:
    """Find the columns without which a check cannot run, or else give all."""
    sample = frame.take(np.arange(min(len(frame), _PROBED_ROWS)))

    def runs(on: SchemaFrame) -> bool:
        try:
            on.apply(check, None)
        except Exception:  # the team's code
            return False
        return True

    needed = [name for name in frame.names if not runs(sample.without(name))]
    return tuple(needed or frame.failing_columns(check))

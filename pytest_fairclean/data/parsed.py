"""A table of people after reading: its cells, labels, groups and people, row for row."""

from collections.abc import Container, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ..arrays import Array, digest
from ..errors import listing
from .columns.conventions import Conventions
from .columns.specs import ColumnSpec
from .columns.tidy import frame_of, is_number, unreadable
from .description import describe
from .groups.attributes import Attribute
from .groups.values import Values
from .roles.identity import first_equal_rows, is_saved_index
from .roles.people import copies_beyond_chance, first_rows_of_entities
from .roles.stated import require_columns
from .task import Task
from .truth import Truth


@dataclass(eq=False, repr=False, kw_only=True)
class ParsedData:
    """What a `Dataset` has read. Rows are positions in `raw`. `building.parse` makes one."""

    name: str
    path: Path | None = None
    """The file that it is the whole of, if any."""
    source_library: str
    """What the source was made with: "pandas", "polars", "polars-lazy" or "duckdb"."""
    raw: pd.DataFrame
    """The cells as the team's code gets them."""
    conventions: Conventions

    features: pd.DataFrame
    """The tidy columns that the model sees, in the order of `features=`. There may be none."""
    named_features: tuple[Hashable, ...] | None
    """`features=` as given. It may name columns that only a cleaning adds."""
    extra_features: tuple[Hashable, ...] = ()
    """The columns, raw or added by a cleaning, that `with_features` made features."""
    ignored: frozenset[Hashable]
    """The columns, raw or added by a cleaning, that the user excluded."""
    hidden: list[Hashable]
    """The raw columns that we kept from the model by default."""
    identifiers: list[Hashable]
    """The hidden columns that name rows or hold free text."""
    open_columns: tuple[Hashable, ...] = ()
    """The hidden columns that the team's model may read all the same."""

    label: Hashable | None
    label_values: Values
    favorable: Array
    """For each of `label_values`, whether it is the good outcome."""
    labels: Array
    """For each row, whether its outcome is favorable, or its amount. Zero without a label."""
    favorable_outputs: frozenset[str] = frozenset()
    """Without a label, the decisions that `favorable=` calls good, as `fold` spells them."""
    higher_is_favorable: bool = True
    limits_in: str | None = None
    """The unit of limits on amounts: "label" or "sd". None if it was left unsaid."""
    rows: Array
    """The rows with a label and a positive weight. If the data has no labels, `counted_rows`."""
    counted_rows: Array
    """The rows with a positive weight, labelled or not. A row that is all blank is nobody."""

    sensitive: list[Hashable]
    attributes: list[Attribute]
    """The groups of each sensitive column, then those of their crossing."""
    controls: tuple[Hashable, ...] = ()
    """The raw columns in which people are alike for an adjusted gap."""
    min_group_size: int

    id: Hashable | None
    entity: Hashable | None
    time: Hashable | None
    test: Hashable | None
    """The column that marks the holdout."""
    weight: Hashable | None
    weights: Array | None
    times: Array | None
    holdout: Array | None
    """For each row, whether `test=` holds it out."""
    holdout_is_apart: bool = False
    """Whether the holdout came as a table of its own, which the team's code cleans by itself."""
    known_person_ids: Array | None = None
    """`person_ids`, where they are not to be worked out from the cells."""

    truth: Truth | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.raw)

    @property
    def specs(self) -> Mapping[Hashable, ColumnSpec]:
        """How each raw column is read."""
        return self.conventions.specs

    def describe(self) -> pd.DataFrame:
        """Tabulate each raw column's role, kind and missing cells, and why it is read so."""
        return describe(self)

    @property
    def task(self) -> Task:
        return Task.of(self.labels)

    @cached_property
    def classes(self) -> Array:
        """Two classes to stratify by: the outcomes, or whether an amount is above the median."""
        return self.task.strata(self.labels, self.rows)

    @property
    def has_labels(self) -> bool:
        return self.label is not None

    def require_columns(self, names: Iterable[Hashable]) -> None:
        """Refuse a name that is no raw column."""
        require_columns(self.raw, names, is_file=self.name != "data")

    def with_features(self, names: Iterable[Hashable]) -> "ParsedData":
        """Make further columns features, be they raw or ones that a cleaning will add."""
        extra = tuple(dict.fromkeys([*self.extra_features, *names]))
        wanted = dict.fromkeys([*self.features, *extra])
        order = self.raw.columns if self.named_features is None else wanted
        chosen = [name for name in order if name in wanted and name in self.raw.columns]
        return replace(
            self._with_columns(chosen, extra),
            extra_features=extra,
            ignored=self.ignored - set(extra),
        )

    def with_only(self, names: Iterable[Hashable]) -> "ParsedData":
        """Make these the features, as if `features=` had named them."""
        names = tuple(names)
        return replace(
            self._with_columns([name for name in names if name in self.raw.columns], names),
            named_features=names,
            extra_features=(),
            ignored=self.ignored - set(names),
            open_columns=(),
        )

    def with_open(self, names: Iterable[Hashable]) -> "ParsedData":
        """Take these default features for columns that a model may or may not read."""
        names = tuple(names)
        other = self._with_columns([name for name in self.features if name not in names], ())
        return replace(
            other, hidden=[*other.hidden, *names], open_columns=(*other.open_columns, *names)
        )

    def _with_columns(self, features: list[Hashable], settled: Iterable[Hashable]) -> "ParsedData":
        """Change the features. The `settled` columns are no longer hidden by default."""
        settled = set(settled)
        columns = {name: self.tidy(name) for name in features}
        other = replace(
            self,
            features=frame_of(columns, len(self)),
            hidden=[name for name in self.hidden if name not in settled],
            identifiers=[name for name in self.identifiers if name not in settled],
            open_columns=tuple(name for name in self.open_columns if name not in settled),
            known_person_ids=self.person_ids,
        )
        return replace(other, truth=self.truth and Truth.of(other, self.truth.raw))

    def tidy(self, name: Hashable) -> pd.Series:
        """Read a raw column by its spec."""
        if name in self.features.columns:
            return self.features[name]
        return self.specs[name].read(self.raw[name])

    @cached_property
    def first_duplicate(self) -> Array:
        """For each row, the first row that equals it in every column."""
        return first_equal_rows(self._compared_columns(), len(self))

    def _compared_columns(self) -> list[pd.Series]:
        columns = [pd.Series(self.label_values.codes), pd.Series(self.labels)]
        for name, raw in self.raw.items():
            if name in self.sensitive and raw.dtype.kind not in "iuf":
                values = Values.of(self.conventions.categories(raw, name), name)
                columns.append(pd.Series(values.codes))
            elif name == self.id or (name != self.label and not is_saved_index(name, raw)):
                columns.append(self.features.get(name, raw))
        return columns

    @cached_property
    def person_ids(self) -> Array:
        """For each row, the first row of the same person. Splits and intervals count these."""
        if self.known_person_ids is not None:
            return self.known_person_ids
        if self.entity is None:
            return self._copies()
        entities = self.conventions.categories(self.raw[self.entity], self.entity)
        people = first_rows_of_entities(entities.array.codes)
        if people.min(initial=0) < 0:
            return np.where(people < 0, self._copies(), people)
        return people

    def _copies(self) -> Array:
        return copies_beyond_chance(self._compared_columns(), self.first_duplicate)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the features, controls, labels, groups, weights, times, holdout and people."""
        parts = [self.labels, self.rows, self.person_ids, self.weights, self.times]
        parts += [attribute.codes for attribute in self.attributes]
        if self.holdout is not None:
            parts.append(self.holdout)
        if self.truth is not None and (self.truth.labels != self.labels).any():
            parts.append(self.truth.labels)
        levels = []
        for column in map(self.tidy, [*self.features, *self.controls]):
            if is_number(column):
                parts.append(column.to_numpy())
            else:
                parts.append(column.array.codes)
                levels.append(list(column.array.categories))
        return digest(*parts, repr(levels))

    def remarks(self, rows: Array | None = None, read: Container[Hashable] = ()) -> list[str]:
        """List what a reader should know about a result on `rows`, by default the labelled ones.

        `read` are the columns that a model may have got, whether or not they are features.
        """
        rows = self.rows if rows is None else rows
        remarks = []
        unlabelled = len(self.counted_rows) - len(self.rows)
        if unlabelled and (self.label_values.codes[rows] >= 0).all():
            remarks.append(f"rows left out for lack of a label: {unlabelled:,}")
        if uncounted := len(self) - len(self.counted_rows):
            reason = "being blank" if self.weights is None else "a weight of 0"
            remarks.append(f"rows left out for {reason}: {uncounted:,}")
        if identifiers := [name for name in self.identifiers if name not in read]:
            remarks.append(f"left out as identifiers or free text: {listing(identifiers)}")
        remarks += self.notes
        for attribute in self.attributes:
            if unplaced := int((attribute.codes[rows] < 0).sum()):
                remarks.append(
                    f"rows in no group, as their {attribute.name} is unknown: {unplaced:,}"
                )
        copies = int((self.person_ids[rows] != rows).sum())
        if self.entity is None and copies > len(rows) / 20:
            remarks.append(
                f"{copies:,} rows repeat another and count as one person with it; "
                "if they are different people, pass entity=False"
            )
        return remarks + self._unreadable

    @cached_property
    def _unreadable(self) -> list[str]:
        counts = {name: unreadable(self.raw[name], tidy) for name, tidy in self.features.items()}
        return [
            f"{name} is no finite number in {count:,} of its cells, which count as missing"
            for name, count in counts.items()
            if count
        ]

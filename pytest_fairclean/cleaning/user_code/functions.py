"""A team's function, and a table that was cleaned elsewhere."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.roles.identity import first_equal_rows, match_ids, require_unique
from ...data.sources.reading import is_path, read_source, repeated_names
from ...errors import CleaningError, listing, unknown
from ...models.team.estimators import name_of
from ..table import Table
from .calling.caller import FunctionCaller, NoRows
from .calling.returned import other_columns
from .calling.signatures import AS_A_PROJECT, Form, Wrapper, arguments_of
from .calling.split_parts import (
    in_first_part,
    refuse_unlike_parts,
    require_random_parts,
    require_sides_apart,
)
from .columns.mapping import adopt_result
from .columns.probe import ColumnProbe, Probed
from .leaks import labels_after, refuse_leak, refuse_other_roles, stored_result, unrepeatable
from .rows.evictions import can_stay_unsplit, evicted_rows, held_out, order_sparing_training_rows
from .rows.tracing import (
    Traced,
    Tracer,
    attempt,
    by_index,
    confirmed,
    may_miss_stored_result,
    same_rows,
    traces,
    unmarked,
)


@dataclass
class _Findings:
    """What probes have shown of a function. Later splits rely on it, and probe no more."""

    form: Form | None = None
    tracer: Tracer | None = None
    drops_by_label: bool | None = None
    evicts: bool | None = None
    evicts_across_splits: bool = False
    has_random_parts: bool = False
    probed: Probed = field(default_factory=dict)


class FunctionStep:
    """A function that cleans a table, or that takes `(train, test)` and learns from the first."""

    def __init__(self, function: Callable[..., Any], *, refit: bool = True) -> None:
        self.function = function
        self.name = name_of(function)
        self._arguments = arguments_of(function)
        self._refit = refit
        self._findings = _Findings()

    @property
    def wrapper(self) -> Wrapper:
        return Wrapper(self.function, self._arguments)

    @property
    def needs_split(self) -> bool:
        return "test" in self._arguments

    @property
    def evicts_across_splits(self) -> bool:
        """Whether a run on the whole table showed that a test row could push a training row out."""
        return self._findings.evicts_across_splits

    def apply(self, table: Table) -> Table:
        if not self.needs_split:
            return self._apply(table, probed=np.ones(len(table), dtype=bool))
        if table.training.all():
            raise CleaningError(
                f"{self.name} takes (train, test), and there are no test rows here. Pass:"
                + self.wrapper.without_split()
            )
        # Its code may expect the label's column in both tables, so test rows get random labels.
        test = ~table.training
        random = np.random.default_rng(table.seed).choice(table.labels[~test], len(table))
        masked = table.with_labels(np.where(test, random, table.labels), test)
        cleaned = self._apply(masked, probed=test)
        if cleaned.training.all():
            raise other_columns(self.name)
        labels = np.where(cleaned.training, cleaned.labels, table.data.labels[cleaned.rows])
        return cleaned.with_labels(labels, ~cleaned.training)

    def call(self, table: Table) -> Traced:
        """Call the function on a few new rows, of which it may keep none."""
        try:
            return self._trace(self._caller(table), table)[1]
        except NoRows:
            return table.raw.iloc[:0], table.rows[:0]

    def _caller(self, table: Table) -> FunctionCaller:
        return FunctionCaller(self.function, self._arguments, table, self._findings.form)

    def _apply(self, table: Table, probed: Array) -> Table:
        """Clean the table. Nothing may depend on the labels of the rows that `probed` marks."""
        findings = self._findings
        function = self._caller(table)
        tracer, traced = self._trace(function, table)
        findings.form = function.form
        findings.tracer = tracer
        if function.returned.needs_proof and not findings.has_random_parts:
            require_random_parts(function, tracer, table)
            findings.has_random_parts = True
        if (order := self._sparing_order(function, tracer, table, traced[1])) is not None:
            table = table.take(order)
            function = self._caller(table)
            tracer, traced = self._trace(function, table)
        is_in_parts = len(function.returned.parts) > 1 and not self.needs_split
        if self.needs_split:
            require_sides_apart(function, traced[1])
        call = partial(tracer, function)
        probe = ColumnProbe(call, table, traced, findings.probed)
        fixed = table.training if self.needs_split else probed
        cleaned = _take_in(self.name, table, traced, probe, fixed)
        if table.scoring and findings.drops_by_label is None:
            findings.drops_by_label = refuse_leak(self.name, call, table, traced, cleaned, probed)
        if is_in_parts:
            in_first = in_first_part(function, tracer, table.raw)[traced[1]] == 1
            refuse_unlike_parts(self.name, table.take(traced[1]), cleaned, in_first)
            note = f"the parts that {self.name} returns were joined, and split anew"
            cleaned = cleaned.noting([note])
        return replace(
            cleaned, drops_by_label=table.drops_by_label or bool(findings.drops_by_label)
        )

    def _sparing_order(
        self, function: FunctionCaller, tracer: Tracer, table: Table, kept: Array
    ) -> Array | None:
        """Give another order of the rows, if test rows push training rows out in this one."""
        if not (self._refit and table.scoring) or function.sides.any() or len(kept) == len(table):
            return None
        findings = self._findings
        is_test = held_out(table)
        if findings.evicts is None:
            evicted = evicted_rows(function, tracer, table.raw, kept)
            findings.evicts = bool(len(evicted))
            if findings.evicts and not is_test.any():
                findings.evicts_across_splits = not can_stay_unsplit(table, kept, evicted)
        if not (findings.evicts and is_test.any()):
            return None
        return order_sparing_training_rows(function, tracer, table.raw, kept, is_test)

    def _trace(self, function: FunctionCaller, table: Table) -> tuple[Tracer, Traced]:
        """Call the function, and find the input row of each row that it returns."""
        frame = table.raw
        result = function(frame)
        known = self._findings.tracer
        traced = None
        if known is by_index and function.form == "pandas" and frame.index.is_unique:
            traced = result, frame.index.get_indexer(result.index.get_level_values(-1))
        elif known is not None and (marked := attempt(known, function, frame)):
            traced = confirmed(known, marked, result)
        if known is not None and traced and _is_one_to_one(traced[1]):
            return known, traced
        return self._search(function, table, result)

    def _search(
        self, function: FunctionCaller, table: Table, result: pd.DataFrame
    ) -> tuple[Tracer, Traced]:
        """Try each tracer, and explain why if none will do."""
        if repeated := repeated_names(result):
            raise CleaningError(f"{self.name} returned more than one column called {repeated}.")
        is_whole = len(function.returned.parts) == 1 and not self.needs_split
        if len(result) > len(table):
            raise self._adds_rows(is_whole)
        id = table.raw_names.get(table.data.id)
        repeats_rows = False
        for tracer, traced in traces(function, table.raw, result, id):
            if _is_one_to_one(traced[1]):
                if may_miss_stored_result(tracer):
                    self._refuse_unread_table(function, table, result, traced[1][:1])
                return tracer, traced
            repeats_rows = True
        if repeats_rows:
            raise self._adds_rows(is_whole)
        if not same_rows(result, function(table.raw)):
            raise unrepeatable(self.name)
        self._refuse_unread_table(function, table, result, np.arange(0, len(table), 2))
        raise CleaningError(
            f"The rows that {self.name} returns cannot be matched to the rows it got. Keep their "
            "index, or name an identifying column in Dataset(id=...) and keep that column"
            + (f", such as {listing(table.data.identifiers)}." if table.data.identifiers else ".")
            + " If it makes rows up, move that step into TrainingOnly(...)."
        )

    def _refuse_unread_table(
        self, function: FunctionCaller, table: Table, result: pd.DataFrame, left_out: Array
    ) -> None:
        """Refuse a function that gives the same result without some of the rows."""
        first = first_equal_rows((column for _, column in table.raw.items()), len(table))
        fewer = table.take(np.flatnonzero(~np.isin(first, first[left_out])))
        caller = FunctionCaller(self.function, self._arguments, fewer, function.form)
        again = attempt(unmarked, caller, fewer.raw)
        if again is not None and same_rows(result, again[0]):
            raise stored_result(self.name, "rows")

    def _adds_rows(self, is_whole: bool) -> CleaningError:
        name = self.wrapper.name
        alone = f"If it only resamples, pass:\n    TrainingOnly({name})\n" if is_whole else ""
        return CleaningError(
            f"{self.name} adds or repeats rows, and each person must get one decision. If it "
            f"merges in a table, make that table's keys unique. {alone}If it both cleans and "
            "resamples, take the resampling out of it and pass that as a step of its own, as in:\n"
            f"    [{name}, TrainingOnly(SMOTE())]\n{AS_A_PROJECT}"
        )


def _is_one_to_one(positions: Array) -> bool:
    return bool(positions.min() >= 0 and np.bincount(positions).max() == 1)


class Cleaned:
    """A table that was cleaned elsewhere, by SQL or a script, and is matched by the column `id`.

    Nothing can check that its cleaning did not read the labels.

    Args:
        source: A frame or a file's path, as for `Dataset`.
        id: The column that tells the rows apart, in both this table and the data.
        read_options: What pandas' reader gets for a path, such as `sep=`.
    """

    def __init__(self, source: Any, *, id: Hashable, **read_options: Any) -> None:
        self.name = Path(source).name if is_path(source) else "the cleaned table"
        self.frame = read_source(source, read_options, ["id"])
        self.id = id
        if id not in self.frame.columns:
            raise unknown(f"column of {self.name}", id, self.frame.columns)
        require_unique(self.frame[id], self.name)

    def __repr__(self) -> str:
        return f"<Cleaned {self.name}: {len(self.frame):,} rows>"

    def apply(self, table: Table) -> Table:
        table.data.require_columns([self.id])
        require_unique(table.raw[self.id], "the data")
        positions = match_ids(table.raw[self.id], self.frame[self.id])
        if (positions < 0).any():
            raise CleaningError(
                f"{self.name} has {(positions < 0).sum():,} rows whose {self.id!r} is not in the "
                f"data, such as {listing(self.frame[self.id][positions < 0].head(3).tolist())}."
            )
        everyone = np.ones(len(table), dtype=bool)
        cleaned = _take_in(self.name, table, (self.frame, positions), None, everyone)
        return cleaned.noting(
            [f"{self.name} was cleaned elsewhere, so a label leak would go unseen"]
        )


def _take_in(
    name: str, table: Table, traced: Traced, probe: ColumnProbe | None, fixed: Array
) -> Table:
    """Make a table of a result, whose labels and weights may not change where `fixed` is true."""
    result, positions = traced
    before = table.take(positions)
    cleaned = adopt_result(name, before, result, probe)
    if not table.scoring:
        return replace(cleaned, labels=labels_after(before, cleaned))
    rows = np.flatnonzero(fixed[positions])
    refuse_other_roles(name, before.take(rows), cleaned.take(rows))
    return cleaned

"""A detector of cells that contradict the rest of their row, and their repair."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ....arrays import Array, mask_of
from ....data.columns.cells import as_text, category_column
from ....data.columns.tidy import frame_of, is_number
from ...detection import Cause, Detection, TableDetector, refuse_label
from ...table import Table
from ..unreadable import unread_cells
from .finding import find_rules, outvoted_whole
from .majorities import MISSING, STRANGE, CarriedMajority, Codes, Majority, Voters, elect
from .rules import Rule, stated_rules


@dataclass
class BrokenDependencies(TableDetector):
    """Flag the cells that break a rule, such as a city that its postcode contradicts.

    An audit with `baseline=` takes the rules and the majorities from the earlier batch. A postcode
    that it lacks is held to the majority of the new batch.

    Args:
        rules: Columns -> the columns that they determine, as in `{"zip": "city"}` or
            `{("a", "b"): ["c", "d"]}`. A list of pairs will do too, as TOML needs for two left
            columns: `[[["a", "b"], "c"]]`. By default, rules are found among the features of the
            training rows, and listed in reports. None of those leads to a sensitive column.
    """

    rules: Mapping[Any, Any] | Sequence[Sequence[Any]] | None = None

    def __post_init__(self) -> None:
        if self.rules is not None:
            stated_rules(self.rules)

    @property
    def name(self) -> str:
        if self.rules is None:
            return "broken dependencies"
        first, *others = stated_rules(self.rules)
        return f"broken dependencies ({first}{f' and {len(others)} more' if others else ''})"

    def flag(self, table: Table) -> Detection:
        if self.rules is None:
            return _by_found_rules(table)
        rules = [
            Rule(tuple(map(table.source_name, left)), table.source_name(right))
            for left, right in stated_rules(self.rules)
        ]
        refuse_label(self, _columns_in(rules), table)
        values, codes = _numbered(table, _columns_in(rules))
        checked = [rule.right for rule in rules]
        learnt = _Learnt(rules, values, codes, table, checked, is_stated=True)
        return learnt.flag(table, codes, [])


@dataclass
class Vote:
    """Give each cell that breaks a dependency the value of a clear majority of the training rows.

    That is over half of the rows with the same left side, and twice as many as have any other
    value. Without one, or if the rules disagree, the cell stays as it is.
    """

    name = "vote"


def _by_found_rules(table: Table) -> Detection:
    values, codes = _numbered(table, table.features.columns)
    sensitive = table.data.sensitive
    targets = [name for name in codes if table.origins.get(name, name) not in sensitive]
    # One person's rows agree in everything, which shows no rule.
    training = np.flatnonzero(table.training)
    people = pd.Series(table.data.person_ids[table.rows[training]])
    rules = find_rules(_of_rows(codes, training[~people.duplicated()]), values, targets)
    learnt = _Learnt(rules, values, codes, table, targets, is_stated=False)
    return learnt.flag(table, codes, _listed(rules, table))


def _listed(rules: list[Rule], table: Table) -> list[str]:
    rights: dict[tuple[Hashable, ...], list[str]] = {}
    for left, right in rules:
        rights.setdefault(left, []).append(table.listing([right]))
    found = [f"{table.listing(left)} -> {', '.join(each)}" for left, each in rights.items()]
    if not found:
        return ["no rule was found, so nothing is flagged; state rules in BrokenDependencies(...)"]
    return [f"rules found: {'; '.join(found)}"]


class _Learnt:
    """The majorities of the training rows. Call it to flag new rows."""

    def __init__(
        self,
        rules: list[Rule],
        values: Mapping[Hashable, pd.Index],
        codes: Codes,
        table: Table,
        checked: list[Hashable],
        *,
        is_stated: bool,
    ) -> None:
        training = _of_rows(codes, table.training)
        self._is_audit = not table.scoring
        self._majorities = [Majority(rule, training, is_stated=is_stated) for rule in rules]
        self._spared = [] if is_stated else outvoted_whole(self._majorities, training)
        needed = [*_columns_in(rules), *(each.column for each in self._spared)]
        self._values = {name: values[name] for name in needed}
        self._checked = checked

    def __call__(self, table: Table) -> Detection:
        values, codes = {}, {}
        for name, known in self._values.items():
            values[name], codes[name] = _numbered_after(known, table, table.source_name(name))
        voters: Voters = self._majorities
        if self._is_audit:  # a decision must not depend on who else is decided on
            batch = _of_rows(codes, table.training)
            voters = [CarriedMajority(each, batch) for each in self._majorities]
        return self._flag(table, voters, values if self._is_audit else self._values, codes)

    def flag(self, table: Table, codes: Codes, notes: list[str]) -> Detection:
        return replace(self._flag(table, self._majorities, self._values, codes), notes=notes)

    def _flag(
        self, table: Table, voters: Voters, values: Mapping[Hashable, pd.Index], codes: Codes
    ) -> Detection:
        election = elect(voters, codes)
        flags = {name: np.zeros(len(table), dtype=bool) for name in self._checked}
        causes = []
        for rule, blamed in election.blamed.items():
            rows = election.rows[blamed]
            flags[rule.right][rows] = True
            causes.append(Cause(rule.right, str(rule), rows))
        elected = {}
        for name, after in election.codes.items():
            changed = after != codes[name][election.rows]
            for kind in (each for each in self._spared if each.right == name):
                changed &= ~np.isin(codes[kind.column][election.rows], kind.values)
            if changed.any():
                elected[name] = pd.Series(values[name][after[changed]], election.rows[changed])
        cells = frame_of(flags, len(table))
        return Detection(cells, causes=causes, elected=elected, again=self)


def voted(table: Table, detection: Detection) -> Table:
    """Write the values that the majorities chose."""
    columns = {}
    for name, column in table.tidy(detection.elected).items():
        new = detection.elected[name]
        if is_number(column):
            columns[name] = column.to_numpy(copy=True)
            columns[name][new.index] = pd.to_numeric(new, errors="coerce")
        else:
            words = new if new.dtype == object else new.map(as_text)
            levels = column.array.categories.append(pd.Index(words.unique(), object)).unique()
            codes = column.array.codes.astype(np.int32)
            codes[new.index] = levels.get_indexer(words)
            columns[name] = category_column(codes, levels)
    return table.with_cells(frame_of(columns, len(table))) if columns else table


def _columns_in(rules: Iterable[Rule]) -> list[Hashable]:
    return list(dict.fromkeys(name for rule in rules for name in (*rule.left, rule.right)))


def _of_rows(codes: Codes, rows: Array) -> Codes:
    if rows.dtype == bool and rows.all():
        return codes
    return {name: column[rows] for name, column in codes.items()}


def _numbered(table: Table, names: Iterable[Hashable]) -> tuple[dict[Hashable, pd.Index], Codes]:
    """List the values that the training rows have in each column, and code all rows by them."""
    values, codes = {}, {}
    for name in names:
        cells, distinct = _own_codes(table, name)
        is_known = mask_of(cells[table.training], len(distinct) + 2)[:-2]
        values[name] = distinct[is_known]
        codes[name] = _recoded(cells, np.where(is_known, is_known.cumsum() - 1, -1))
    return values, codes


def _numbered_after(known: pd.Index, table: Table, name: Hashable) -> tuple[pd.Index, Array]:
    """Code new rows by the known values. Those that only they have are added at the end."""
    cells, distinct = _own_codes(table, name)
    if (known.dtype == object) != (distinct.dtype == object):  # one batch has words among codes
        places = known.map(as_text).get_indexer(distinct.map(as_text))
    else:
        places = known.get_indexer(distinct)
    is_new = places < 0
    places[is_new] = len(known) + np.arange(is_new.sum())
    return known.astype(object).append(distinct[is_new].astype(object)), _recoded(cells, places)


def _own_codes(table: Table, name: Hashable) -> tuple[Array, pd.Index]:
    column = table.tidy([name])[name]
    if not is_number(column):
        return column.array.codes, column.array.categories
    cells, distinct = pd.factorize(column)
    cells[unread_cells(table, name, column)] = STRANGE
    return cells, distinct


def _recoded(cells: Array, places: Array) -> Array:
    return np.append(np.where(places < 0, STRANGE, places), [STRANGE, MISSING])[cells]

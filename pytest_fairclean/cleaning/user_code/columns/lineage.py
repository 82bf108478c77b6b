"""What a function's added columns are made from, and so whether the model reads them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....arrays import Array, digest
from ....data.columns.cells import as_text, factorize
from ....data.groups.values import fold
from ...table import Table
from .probe import ColumnProbe


@dataclass(frozen=True)
class Lineage:
    """What probes have shown of added columns. Those that are in neither field are open."""

    read: set[Hashable]
    replaced: dict[Hashable, Hashable]
    """The columns that take the place of a source, and have its role."""

    @classmethod
    def of(
        cls,
        table: Table,
        added: Mapping[Hashable, pd.Series],
        vanished: Iterable[Hashable],
        probe: ColumnProbe | None,
    ) -> "Lineage":
        """Probe the `added` columns, which the function gave in place of the `vanished` ones."""
        if probe is None or not added:
            return cls(set(), {})
        features = set(table.features.columns)
        read: set[Hashable] = set()
        candidates = [source for source in vanished if source not in table.label_columns]
        if table.data.named_features is None:
            read = probe.made_from(features, list(added)) - _backups(table, added)
            candidates = [source for source in candidates if source not in features]
        made_from = defaultdict(list)
        undecided = [name for name in added if name not in read]
        for name, source in probe.sole_inputs(candidates, undecided).items():
            made_from[source].append(name)
        replaced = {}
        for source, names in made_from.items():
            if source in features:
                read.update(names)
            else:  # anything but its dummies, such as a postcode's mean income, is a new feature
                names = _dummies(table.raw[table.raw_names[source]], {n: added[n] for n in names})
            replaced.update(dict.fromkeys(names, source))
        return cls(read, replaced)


def _backups(table: Table, added: Mapping[Hashable, pd.Series]) -> set[Hashable]:
    """Find the copies of a feature as it came, which would hide what is then done to it."""
    originals = {_cells_hash(cells) for _, cells in table.raw_features.items()}
    return {name for name, cells in added.items() if _cells_hash(cells) in originals}


def _cells_hash(cells: pd.Series) -> str:
    codes, values = factorize(cells)
    is_number = values.dtype.kind in "iuf"
    return digest(codes, values.to_numpy(float) if is_number else repr(values.tolist()))


def _dummies(cells: pd.Series, added: Mapping[Hashable, pd.Series]) -> list[Hashable]:
    """List the columns that each mark one value of `cells`, if they leave out one at most."""
    codes, values = factorize(cells)
    folded, levels = pd.factorize(pd.Series([fold(value) for value in values.tolist()]))
    is_known = codes >= 0
    known = folded[codes[is_known]]
    marked = {}
    for name, column in added.items():
        marks = factorize(column)[0][is_known]
        if not marks.size or (marks == marks[0]).all():
            marked[name] = -1  # it marks the missing cells
        elif (level := _marked_level(known, marks)) is not None:
            marked[name] = level
    return list(marked) if len(set(marked.values()) - {-1}) >= len(levels) - 1 else []


def _marked_level(levels: Array, marks: Array) -> int | None:
    """Find the level that has one of the two values of `marks` to itself."""
    like_first = marks == marks[0]
    if np.ptp(marks[~like_first]):
        return None
    for rows in like_first, ~like_first:
        level = levels[rows.argmax()]
        if np.array_equal(levels == level, rows):
            return int(level)
    return None


def label_copies(
    table: Table, added: Mapping[Hashable, pd.Series], probe: ColumnProbe | None
) -> list[Hashable]:
    """List the added columns that the label determines, unless a probe shows another source."""
    if not (added and table.label_columns):
        return []
    label = table.raw[next(iter(table.label_columns.values()))]
    codes, values = factorize(label)
    is_amount = not table.data.task.has_outcomes
    if is_amount and label.dtype.kind not in "iuf":
        return []
    order = values.argsort() if is_amount else None
    copies = [name for name, cells in added.items() if _follows(codes, order, cells)]
    if probe is None or not copies:
        return copies
    moved = probe.moved_by(table.label_columns, copies)
    return [name for name in copies if name in moved]


def _follows(labels: Array, order: Array | None, cells: pd.Series) -> bool:
    """Tell whether the coded `labels` determine `cells`.

    Amounts that never repeat determine any column, so theirs must also keep the `order`.
    """
    codes, values = factorize(cells)
    image = np.full(labels.max() + 2, -1)
    image[labels] = codes
    if not np.ptp(codes) or (image[labels] != codes).any():
        return False
    if order is None:
        return True
    if cells.dtype.kind in "iuf":
        image = np.append(values.to_numpy(dtype=float), np.nan)[image]
    elif len(values) > 2:
        return False
    steps = np.diff(image[order])
    return not ((steps > 0).any() and (steps < 0).any())


def origins_by_name(table: Table, added: Iterable[Hashable]) -> dict[Hashable, Hashable]:
    """Map the names that join a column's name and one of its cells, as "job_chef" does, to it.

    This only keeps people's values out of messages. It gives no column a role.
    """
    added = list(added)
    sources = {str(now): source for source, now in table.raw_names.items()}
    cells: dict[Hashable, set[str]] = {}
    origins = {}
    for name in added:
        for prefix, rest in _splits(str(name), sources):
            source = sources[prefix]
            if source not in cells:
                cells[source] = _spellings(table.raw[table.raw_names[source]], rest)
            if as_text(rest) in cells[source]:
                origins[name] = source
    return _origins_of_bare_cells(table, set(added) - origins.keys()) | origins


def _origins_of_bare_cells(table: Table, names: set[Hashable]) -> dict[Hashable, Hashable]:
    """Map the names that are themselves a cell, or an item of a list in one, to its column."""
    origins: dict[Hashable, Hashable] = {}
    for source, now in table.raw_names.items() if names else ():
        if table.raw[now].dtype.kind == "O":
            cells = "|".join(map(str, factorize(table.raw[now])[1].tolist()))
            items = set(map(str.strip, re.split("[|,;]", cells)))
            origins |= {name: source for name in names if str(name).strip() in items}
    return origins


def _spellings(cells: pd.Series, example: str) -> set[str]:
    """Spell a column's values. Numbers are many, and not spelt if the `example` is a word."""
    blanks = {"nan", "None", "infrequent_sklearn"}
    if cells.dtype.kind in "iuf" and example.isalpha() and example not in blanks:
        return blanks
    return {*blanks, *map(as_text, factorize(cells)[1])}


def _splits(text: str, prefixes: Mapping[str, Hashable]) -> Iterable[tuple[str, str]]:
    """Cut a name after each known prefix, with or without a ColumnTransformer's "step__"."""
    for name in text, text.partition("__")[2]:
        for place, letter in enumerate(name):
            if not letter.isalnum() and name[:place] in prefixes:
                yield name[:place], name[place + 1 :]

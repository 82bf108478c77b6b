"""Which added columns say the same as an old one: its dummies, or a one-to-one recoding."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.columns.cells import as_text, factorize
from ..table import Table


class _Levels:
    """A column's distinct values, and the code of each row's. Code 0 is the missing value."""

    def __init__(self, cells: pd.Series) -> None:
        codes, self.values = factorize(cells)
        self.codes = codes + 1
        self.counts = np.bincount(self.codes)
        self.size = np.count_nonzero(self.counts)
        self.is_number = cells.dtype.kind in "iuf"

    def numbers(self) -> Array:
        """Give the number that each code stands for."""
        return np.append(np.nan, self.values.to_numpy(dtype=float))


class Recodings:
    """Compares the columns that a step returned with those of `table`, row for row."""

    def __init__(self, table: Table) -> None:
        self._table = table

    @cached_property
    def _levels(self) -> dict[Hashable, _Levels]:
        raw = self._table.raw
        return {source: _Levels(raw[now]) for source, now in self._table.raw_names.items()}

    def origins(self, added: Mapping[Hashable, pd.Series]) -> dict[Hashable, list[Hashable]]:
        """Map each added column that is a dummy or a one-to-one recoding to the columns it fits."""
        origins = {name: [source] for name, source in origins_by_name(self._table, added).items()}
        found: dict[Hashable, list[Hashable]] = defaultdict(list)
        marked: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
        for name, cells in added.items():
            new = _Levels(cells)
            if name in origins and _marked_level(self._levels[origins[name][0]], new) is not None:
                found[name] = origins[name]
                continue
            for source, old in self._levels.items():
                if self._is_recoding(source, old, new):
                    found[name].append(source)
                elif (level := _marked_level(old, new)) is not None:
                    marked[source][name] = level
        for source, levels in marked.items():
            # A flag for one postcode in forty is new. Dummies leave out one level at most.
            if len(set(levels.values()) - {0}) >= max(1, len(self._levels[source].values) - 1):
                for name in levels:
                    found[name].append(source)
        return {name: found[name] for name in added if name in found}

    def is_one_to_one(self, source: Hashable, cells: pd.Series) -> bool:
        """Tell whether `cells` only recode the column `source`."""
        old = _Levels(self._table.raw[self._table.raw_names[source]])
        return self._is_recoding(source, old, _Levels(cells))

    def _is_recoding(self, source: Hashable, old: _Levels, new: _Levels) -> bool:
        is_label = source in self._table.label_columns  # fewer values would give it away too
        if new.size == 1 or new.size > old.size or (new.size < old.size and not is_label):
            return False
        image = np.zeros(len(old.counts), dtype=int)
        image[old.codes] = new.codes
        if (image[old.codes] != new.codes).any():
            return False
        if is_label and not self._table.data.task.has_outcomes:
            # Amounts that never repeat determine any column, so theirs must also keep the order.
            if not (old.is_number and (new.is_number or new.size == 2)):
                return False
            images = new.numbers()[image[1:]] if new.is_number else image[1:]
            steps = np.diff(images[old.values.argsort()])
            return not ((steps > 0).any() and (steps < 0).any())
        if is_label or len(old.values) <= 2:
            return True
        if old.is_number and image[0]:  # a fill, even with a number that no other row has
            return False
        if old.is_number and new.is_number:
            steps = np.diff(new.numbers()[image[1:]][old.values.argsort()])
            if (steps > 0).all() or (steps < 0).all():
                return True
        # An id determines anything, and a person's id any fact about them.
        if 2 * old.size > len(old.codes) or source == self._table.data.entity:
            return False
        if not new.is_number:
            return True
        # Codes are evenly spaced. Other numbers were looked up, such as a postcode's mean income.
        gaps = np.diff(np.sort(new.numbers()[1:]))
        return bool(np.allclose(gaps, gaps[0], rtol=1e-4))


def _marked_level(old: _Levels, new: _Levels) -> int | None:
    """Find the level of `old` that `new` has one of its two values for, and for no other."""
    if new.size != 2:
        return None
    for code in np.flatnonzero(new.counts):
        level = old.codes[(new.codes == code).argmax()]
        is_as_large = old.counts[level] == new.counts[code]
        if is_as_large and (new.codes[old.codes == level] == code).all():
            return int(level)
    return None


def origins_by_name(table: Table, added: Iterable[Hashable]) -> dict[Hashable, Hashable]:
    """Map the names that join a column's name and one of its cells, as "job_chef" does, to it."""
    sources = {str(now): source for source, now in table.raw_names.items()}
    cells: dict[Hashable, set[str]] = {}
    origins = {}
    for name in added:
        text = str(name)
        for prefix, rest in _splits(text, sources):
            source = sources[prefix]
            if source not in cells:
                values = factorize(table.raw[table.raw_names[source]])[1]
                cells[source] = {"nan", "None", "infrequent_sklearn", *map(as_text, values)}
            if as_text(rest) in cells[source]:
                origins[name] = source
    return origins


def _splits(text: str, prefixes: Mapping[str, Hashable]) -> Iterable[tuple[str, str]]:
    """Cut a name after each known prefix, with or without a ColumnTransformer's "step__"."""
    for name in text, text.partition("__")[2]:
        for place, letter in enumerate(name):
            if not letter.isalnum() and name[:place] in prefixes:
                yield name[:place], name[place + 1 :]

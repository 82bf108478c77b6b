"""Which input columns a function computes an added column from, shown by shuffling them."""

import warnings
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, count
from math import comb
from typing import TypeAlias

import numpy as np
import pandas as pd

from ....arrays import Array, positions_in
from ....data.roles.identity import first_equal_rows
from ...table import Table
from ..rows.tracing import Traced, differing_columns

Probed: TypeAlias = dict[frozenset[Hashable], dict[Hashable, bool]]
"""For each set of shuffled columns, whether each added column moved."""


@dataclass(frozen=True)
class ColumnProbe:
    """Calls a function again. Inputs go by the source's names, and added columns by their own."""

    call: Callable[[pd.DataFrame], Traced]
    table: Table
    traced: Traced
    """What `call` gave for the table as it is."""
    probed: Probed
    """Kept from split to split, so that later ones call no more."""

    def made_from(self, inputs: Collection[Hashable], added: Sequence[Hashable]) -> set[Hashable]:
        """Find the added columns that need no other inputs. The label has a probe of its own."""
        held = {*inputs, *self.table.label_columns}
        others = [source for source in self.table.raw_names if source not in held]
        return set(added) - self.moved_by(others, added)

    def sole_inputs(
        self, inputs: Sequence[Hashable], added: Sequence[Hashable]
    ) -> dict[Hashable, Hashable]:
        """Map each added column that is computed from just one of `inputs` to that one.

        Each input is held still in another half of the calls. Only a column that needs nothing
        else stays the same in exactly those, so 13 calls tell 1,000 inputs apart.
        """
        if not inputs or not added:
            return {}
        calls = next(n for n in count(1) if comb(n, (n + 1) // 2) >= len(inputs))
        held_in = dict(zip(combinations(range(calls), (calls + 1) // 2), inputs, strict=False))
        still = [
            self.made_from([source for turns, source in held_in.items() if turn in turns], added)
            for turn in range(calls)
        ]
        found = {name: tuple(i for i in range(calls) if name in still[i]) for name in added}
        return {name: held_in[turns] for name, turns in found.items() if turns in held_in}

    def moved_by(self, inputs: Collection[Hashable], added: Sequence[Hashable]) -> set[Hashable]:
        """Find the added columns that move when `inputs` are shuffled: all, if that fails."""
        if not inputs:
            return set()
        known = self.probed.setdefault(frozenset(inputs), {})
        if new := [name for name in added if name not in known]:
            moved = set(self._moved(inputs, new))
            known.update({name: name in moved for name in new})
        return {name for name in added if known[name]}

    def _moved(self, inputs: Collection[Hashable], added: list[Hashable]) -> list[Hashable]:
        raw = self.table.raw
        names = [self.table.raw_names[source] for source in inputs]
        donated = raw[names].iloc[self._donors].set_axis(raw.index)
        shuffled = pd.concat([raw.drop(columns=names), donated], axis=1)[raw.columns].copy()
        shuffled.attrs = raw.attrs
        try:
            with warnings.catch_warnings(action="ignore"):
                again, other_positions = self.call(shuffled)
        except Exception:
            return added
        result, positions = self.traced
        place = positions_in(other_positions, positions, len(raw))
        if not (place >= 0).any():
            return added
        return differing_columns(result[added][place >= 0], again.iloc[place[place >= 0]])

    @cached_property
    def _donors(self) -> Array:
        """Shuffle the kept rows. Equal rows get one donor, so that the same rows are dropped."""
        table = self.table
        first = first_equal_rows((column for _, column in table.raw.items()), len(table))
        kept = np.unique(first[self.traced[1]])
        donors = np.arange(len(table))
        order = np.random.default_rng(table.seed).permutation(kept)
        donors[order] = np.roll(order, 1)  # no row keeps its own cells
        return donors[first]

"""Who belongs to which group. Groups are fixed once, from the raw data."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import DataError, UsageError, listing
from ..columns.conventions import Conventions
from ..columns.tidy import as_list
from .names import name_bands, name_ranges, name_shared, name_sides
from .predicates import Predicate, as_asked, ask, ask_of_values
from .rules import Against, Bands
from .values import Values, values_of

MAX_GROUPS = 100
MAX_CODES = 40
"""So few distinct numbers may be codes, whose order means nothing."""


@dataclass(frozen=True)
class Attribute:
    name: str
    groups: list[str]
    """The privileged group first, if there is one, then from the largest to the smallest."""
    codes: Array
    """Each row's group as a position in `groups`, or -1 where it is unknown."""
    has_privileged: bool = False
    pooled: "Attribute | None" = None
    """Every value as a group of its own, where `groups` pools several."""
    is_against_first: bool = False
    """Whether each group is compared with the first only."""
    cuts_numbers: bool = False
    """Whether the groups are ranges of a number, into which a new number would fall too."""

    def pairs(self, judged: Array | None = None) -> tuple[Array, Array]:
        """List the reference and the other group of each pair that is compared.

        Args:
            judged: A mask of the groups to compare, by default all. If it leaves out the
                reference of `Against`, there is no pair.
        """
        if judged is None:
            judged = np.ones(len(self.groups), dtype=bool)
        references, others = pairs(judged)
        if self.is_against_first:
            return references[references == 0], others[references == 0]
        return references, others

    def finer(self) -> "Attribute":
        """Return the groups of a second opinion: pooled values apart, and the unknown as one."""
        apart = self.pooled or self
        codes = np.where(self.codes < 0, len(apart.groups), apart.codes)
        groups = [*apart.groups, f"unknown {self.name}"]
        return Attribute(self.name, groups, codes, is_against_first=self.is_against_first)

    def sizes(self, rows: Array) -> Array:
        """Count the given rows in each group."""
        return np.bincount(self.codes[rows] + 1, minlength=len(self.groups) + 1)[1:]


def pairs(judged: Array) -> tuple[Array, Array]:
    """List the reference and the other group of every pair among the judged groups."""
    both = np.array(list(combinations(np.flatnonzero(judged), 2)), dtype=int).reshape(-1, 2)
    return both[:, 0], both[:, 1]


def attribute_of(raw: pd.Series, tidy: pd.Series, conventions: Conventions, rule: Any) -> Attribute:
    """Make the groups of one sensitive column, by its rule in `sensitive=`."""
    name = str(raw.name).strip()
    if isinstance(rule, Bands):
        return _in_bands(name, raw, conventions, rule.edges)
    if callable(rule):
        spec, numbers = conventions.plain(raw, "sensitive")
        if spec.kind != "category":
            sides = _split_numbers(name, as_asked(raw, spec, numbers), numbers, rule)
            return _with_pooled_codes(sides, numbers) if spec.kind == "number" else sides
    values = values_of(raw, tidy, conventions)
    if rule is None:
        return _by_size(name, values.names, values.codes)
    if isinstance(rule, Against):
        reference = int(values.among([rule.reference], "sensitive").argmax())
        return replace(_by_size(name, values.names, values.codes, reference), is_against_first=True)
    if callable(rule):
        privileged = ask_of_values(rule, raw, values, conventions, "sensitive")
    else:
        privileged = values.among(as_list(rule), "sensitive")
    _require_both_sides(name, privileged, listing(values.names))
    codes = values.per_row((~privileged).astype(np.int8), -1)
    groups = name_sides(values.names, privileged)
    return Attribute(name, groups, codes, True, _pooled_values(name, values, privileged))


def _pooled_values(name: str, values: Values, privileged: Array) -> Attribute | None:
    """Make a group of each of the commonest values, the privileged first."""
    if len(values.names) == 2:
        return None
    sizes = np.bincount(values.codes[values.codes >= 0], minlength=len(values.names))
    commonest = np.argsort(-sizes, kind="stable")[:MAX_GROUPS]
    order = commonest[np.argsort(~privileged[commonest], kind="stable")]
    rank = np.full(len(sizes), -1, dtype=np.int8)
    rank[order] = np.arange(len(order))
    return Attribute(name, [values.names[value] for value in order], values.per_row(rank, -1))


def _with_pooled_codes(ranges: Attribute, numbers: pd.Series) -> Attribute:
    """Keep each of a few numbers as a group for second opinions, as a range may hide its harm."""
    if not len(ranges.groups) < numbers.nunique() <= MAX_CODES:
        return ranges
    names = name_shared(numbers.dropna().to_numpy())
    if len(names) < 2:
        return ranges
    codes = pd.Index(list(names)).get_indexer(numbers).astype(np.int8)
    return replace(ranges, pooled=Attribute(ranges.name, list(names.values()), codes))


def _split_numbers(name: str, cells: pd.Series, tidy: pd.Series, predicate: Predicate) -> Attribute:
    known = tidy.notna().to_numpy()
    if not known.any():
        raise DataError(f"{name!r} has no values, so it gives no groups. Change sensitive=.")
    numbers = tidy.to_numpy()[known]
    privileged = ask(predicate, cells[known], name, "sensitive")
    _require_both_sides(name, privileged, f"values from {numbers.min():g} to {numbers.max():g}")
    groups = ["privileged", "not privileged"]
    if cells.dtype.kind not in "Mm":
        groups = name_ranges(numbers[privileged], numbers[~privileged]) or groups
    codes = np.full(len(cells), -1, dtype=np.int8)
    codes[known] = ~privileged
    return Attribute(name, groups, codes, True, cuts_numbers=True)


def _in_bands(
    name: str, raw: pd.Series, conventions: Conventions, edges: Sequence[float]
) -> Attribute:
    """Make a group of each band that has anyone in it."""
    spec, tidy = conventions.plain(raw, "sensitive")
    if spec.kind != "number":
        raise DataError(
            f"Bands needs numbers, and {name!r} holds {'dates' if spec.kind == 'date' else 'words'}"
            ". Name words that mean missing in na_values=, or give sensitive= a column of numbers."
        )
    known = tidy.notna().to_numpy()
    # A float32 0.7 is below the float64 0.7, yet it belongs to the band that begins there.
    bounds = np.array(edges, dtype=np.float32 if str(raw.dtype).lower() == "float32" else float)
    occupied, places = np.unique(np.digitize(tidy[known], bounds), return_inverse=True)
    if len(occupied) < 2:
        raise DataError(
            f"{name!r} runs from {tidy.min():g} to {tidy.max():g}, so Bands leaves one group. "
            "Give it edges within that range."
        )
    codes = np.full(len(raw), -1)
    codes[known] = places
    names = name_bands(edges)
    bands = _by_size(name, [names[band] for band in occupied], codes)
    return _with_pooled_codes(replace(bands, cuts_numbers=True), tidy)


def _require_both_sides(column: Hashable, privileged: Array, seen: str) -> None:
    if privileged.all() or not privileged.any():
        raise DataError(
            f"sensitive= makes {'every' if privileged.any() else 'no'} value of {column!r} "
            f"privileged, which leaves one group. The column has {seen}."
        )


def combinations_of(attributes: Sequence[Attribute]) -> Attribute:
    """Make a group of each combination of the attributes' groups that occurs, in their order."""
    stacked = np.column_stack([attribute.codes for attribute in attributes])
    known = (stacked >= 0).all(axis=1)
    combined, inverse = np.unique(stacked[known], axis=0, return_inverse=True)
    codes = np.full(len(stacked), -1)
    codes[known] = inverse.ravel()
    groups = [
        " & ".join(each.groups[code] for each, code in zip(attributes, row, strict=True))
        for row in combined
    ]
    privileged = all(each.has_privileged for each in attributes) and not combined[:1].any()
    return Attribute(" & ".join(each.name for each in attributes), groups, codes, privileged)


def crossed(attributes: Sequence[Attribute]) -> Attribute:
    """Make the attribute that `intersect=True` adds."""
    if len(attributes) < 2:
        raise UsageError("intersect=True needs at least two sensitive columns.")
    both = combinations_of(attributes)
    return _by_size(both.name, both.groups, both.codes, 0 if both.has_privileged else None)


def _by_size(
    name: str, groups: list[str], codes: Array, privileged: int | None = None
) -> Attribute:
    """Order the groups by size, after the privileged one if there is one."""
    if not 2 <= len(groups) <= MAX_GROUPS:
        raise DataError(
            f"{name!r} gives {len(groups):,} groups ({listing(groups, 5)}), and a check needs 2 to "
            f"{MAX_GROUPS}. In sensitive=, give its privileged values, a predicate or Bands."
        )
    sizes = np.bincount(codes[codes >= 0], minlength=len(groups))
    order = sorted(range(len(groups)), key=lambda g: (g != privileged, -sizes[g]))
    rank = np.append(np.argsort(order), -1).astype(np.int8)
    return Attribute(name, [groups[g] for g in order], rank[codes], privileged is not None)

"""Which groups a check judges."""

import numpy as np

from ...arrays import Array
from ...data.groups.attributes import Attribute
from ...data.parsed import ParsedData
from ...settings import Settings
from ...stats.estimates import MIN_PEOPLE

FINER_GROUPS = "among finer groups"
FINER_SHARE = 0.2
"""The part of `alpha` for finer groups, where no least size of a harm is set."""
EVERYONE_ELSE = "everyone else"
SMALLEST_GROUPS = "the smallest groups"


def people_in(attribute: Attribute, rows: Array, person_ids: Array) -> list[int | None]:
    """Count each group's people among the rows, or give None where each row is one."""
    count = len(attribute.groups)
    if (person_ids[rows] == rows).all():
        return [None] * count
    slots = np.unique(person_ids[rows] * (count + 1) + attribute.codes[rows] + 1) % (count + 1)
    return np.bincount(slots, minlength=count + 1)[1:].tolist()


def judged_groups(data: ParsedData, attribute: Attribute, rows: Array, settings: Settings) -> Array:
    """Mark the groups that have at least `min_group_size` of the rows."""
    least = data.min_group_size if settings.min_group_size is None else settings.min_group_size
    return attribute.sizes(rows) >= least


def everyone_else(attribute: Attribute, judged: Array) -> Attribute | None:
    """Set the reference against all other judged groups as one, if there are several.

    The reference is the first judged group: the privileged one, or else the largest.
    """
    if len(attribute.pairs(judged)[0]) < 2:
        return None
    return _against_reference(attribute, judged, judged, EVERYONE_ELSE)


def smallest_groups(attribute: Attribute, judged: Array, is_small: Array) -> Attribute | None:
    """Set the reference against several small groups as one, unless they are everyone else.

    Within everyone else, a large group that is ahead could hide all that they lose.
    """
    others = np.flatnonzero(judged)[1:]
    if not 1 < is_small[others].sum() < len(others):
        return None
    return _against_reference(attribute, judged, judged & is_small, SMALLEST_GROUPS)


def _against_reference(attribute: Attribute, judged: Array, members: Array, name: str) -> Attribute:
    reference = judged.argmax()
    sides = np.append(np.where(members, 1, -1), -1).astype(np.int8)
    sides[reference] = 0
    while name in attribute.groups:
        name += " together"
    groups = [attribute.groups[reference], name]
    return Attribute(attribute.name, groups, sides[attribute.codes], attribute.has_privileged)


def set_aside_notes(data: ParsedData, rows: Array, settings: Settings) -> list[str]:
    notes = []
    for attribute in data.attributes:
        judged = judged_groups(data, attribute, rows, settings)
        groups = zip(attribute.groups, attribute.sizes(rows), judged, strict=True)
        if aside := [f"{group} ({size:,} rows)" for group, size, kept in groups if not kept]:
            notes.append(f"set aside by min_group_size in {attribute.name}: {', '.join(aside)}")
    return notes


def finer_attributes(data: ParsedData, rows: Array) -> list[Attribute]:
    """Split the attributes that pool values, or that enough of the rows have no value of."""
    return [
        attribute.finer()
        for attribute in data.attributes
        if attribute.pooled or (attribute.codes[rows] < 0).sum() >= MIN_PEOPLE
    ]


def is_finer(data: ParsedData, attribute: str | None, *groups: str | None) -> bool:
    """Tell whether any of the groups is one that only `finer_attributes` has."""
    return any(
        group is not None and group not in each.groups
        for each in data.attributes
        if each.name == attribute
        for group in groups
    )

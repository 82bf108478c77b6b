"""People without a label: no model learns from them, but they get a decision too."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...arrays import Array, mask_of
from ...cleaning.plan import Plan
from ...data.parsed import ParsedData
from .splits import TEST, Split, Splits, sample


def unlabelled_rows(data: ParsedData, plans: Iterable[Plan], share: float, seed: int) -> Array:
    """Draw a share of the unlabelled rows that every cleaning keeps.

    A script that drops the rows which lack a label says nothing about the people in them.
    """
    is_wanted = mask_of(data.counted_rows, len(data)) & ~mask_of(data.rows, len(data))
    for plan in plans:
        is_wanted &= mask_of(plan.start.rows, len(data))
    rows = np.flatnonzero(is_wanted)
    return sample(data, rows, round(share * len(rows)), np.random.default_rng(seed))


def also_testing(splits: Splits, data: ParsedData, rows: Array) -> Splits:
    """Test each of `rows` in the holdout, in its period, or in one fold of each repeat."""
    if not len(rows):
        return splits
    extended = Splits()
    for repeat in range(splits.repeats):
        own = [split for split in splits if split.repeat == repeat]
        folds = _folds(own, data, rows)
        for split in own:
            roles = split.roles.copy()
            roles[rows[folds == split.fold]] = TEST
            extended.append(replace(split, roles=roles))
    return extended


def _folds(splits: list[Split], data: ParsedData, rows: Array) -> Array:
    """Choose each row's fold in one repeat, or -1 for none."""
    if data.holdout is not None:
        return np.where(data.holdout[rows], 0, -1)
    if data.times is not None:
        starts = [data.times[split.test].min() for split in splits]
        return np.searchsorted(starts, data.times[rows], side="right") - 1
    by_person = np.random.default_rng(splits[0].seed).integers(len(splits), size=len(data))
    for split in splits:
        by_person[data.person_ids[split.test]] = split.fold
    return by_person[data.person_ids[rows]]

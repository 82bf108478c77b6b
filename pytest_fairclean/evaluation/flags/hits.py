"""Flags held against the errors that are known to be there."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...data.truth import Truth


@dataclass(frozen=True)
class Hits:
    """Masks of rows. A flag on a cell whose clean value is unknown is neither right nor wrong."""

    flagged: Array
    wrong: Array
    found: Array

    def accuracy(self, share: Callable[[Array], Array]) -> dict[str, Array]:
        """`share` gives the share of each group that a mask covers."""
        found = share(self.found)
        with np.errstate(all="ignore"):
            return {"precision": found / share(self.flagged), "recall": found / share(self.wrong)}


def hits_of(
    truth: Truth, flags: dict[Hashable, Array], whole_rows: Hashable | None
) -> dict[Hashable, Hits]:
    """By column, and under None for whole rows, which are found by a flag on a wrong cell.

    A detector answers for the columns that it looks at. A cleaning, for which `whole_rows` names
    the flags of the rows that it drops, answers for every error.
    """
    nothing = np.zeros(len(truth.labels), dtype=bool)
    anywhere = np.logical_or.reduce(list(truth.wrong.values()))
    hits: dict[Hashable, Hits] = {}
    for name, flagged in flags.items():
        if name == whole_rows:
            all_known = np.logical_and.reduce(list(truth.known.values()))
            hits[name] = Hits(flagged & (anywhere | all_known), anywhere, flagged & anywhere)
        else:
            wrong = truth.wrong.get(name, nothing)
            hits[name] = Hits(flagged & truth.known.get(name, nothing), wrong, flagged & wrong)
    flagged, wrong, found = (
        np.logical_or.reduce([nothing, *(getattr(each, mask) for each in hits.values())])
        for mask in ("flagged", "wrong", "found")
    )
    return hits | {None: Hits(flagged, wrong if whole_rows is None else anywhere, found)}

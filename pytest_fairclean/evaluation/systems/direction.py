"""Which way a score runs, as far as labels can show."""

import numpy as np

from ...arrays import Array, mask_of
from ...data.parsed import ParsedData

_BEYOND_CHANCE = 4.0
"""In standard errors."""
_MOST_ROWS = 50_000


def direction_by_labels(data: ParsedData, rows: Array, scores: Array) -> int:
    """Give 1 if the rows' scores rise with the favorable outcome, -1 if they fall, or else 0."""
    if not data.has_labels:
        return 0
    known = np.flatnonzero(mask_of(data.rows, len(data))[rows] & np.isfinite(scores))
    known = known[:: len(known) // _MOST_ROWS + 1]
    labels = data.labels[rows[known]]
    if labels.all() or not labels.any():
        return 0
    _, value, counts = np.unique(scores[known], return_inverse=True, return_counts=True)
    if len(counts) == 1:
        return 0
    ranks = (np.cumsum(counts) - counts / 2)[value]
    people = len(np.unique(data.person_ids[rows[known]]))
    lead = np.corrcoef(ranks, labels)[0, 1] * people**0.5
    return int(np.sign(lead)) if abs(lead) > _BEYOND_CHANCE else 0

"""From scores to decisions."""

import numpy as np

from ..arrays import Array
from ..models.model import Scored
from ..settings import Settings


def decide(scored: Scored, settings: Settings, weights: Array | None, seed: int) -> Array:
    """A score of minus infinity stands for a person who is denied whatever the rule."""
    scores = scored.scores
    if settings.threshold is not None:
        return scores >= np.float32(settings.threshold)
    if settings.selection_rate is None:
        return scored.decisions
    weights = np.ones(len(scores)) if weights is None else weights
    # Ties are broken by lot, and by the same lot on both sides.
    order = np.lexsort([np.random.default_rng(seed).random(len(scores)), -scores])
    ahead = np.cumsum(weights[order]) - weights[order] / 2
    decisions = np.empty(len(scores), dtype=bool)
    decisions[order] = ahead <= settings.selection_rate * weights.sum()
    return decisions & (scores > -np.inf)

"""From scores to decisions."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...errors import DataError
from ...models.model import Scored
from ...settings import Settings, require_cut_off

_LAST_DIGITS = 1e-12
"""What turning a risk into a score, and back, may lose."""


@dataclass(frozen=True)
class CutOff:
    """A threshold or a selection rate. With neither, a model's own decisions stand.

    Scores always rise with the favorable outcome: a risk is held as one minus the risk.
    """

    threshold: float | None = None
    selection_rate: float | None = None
    higher_is_better: bool = True
    """False where the threshold is on the risk."""

    def __post_init__(self) -> None:
        require_cut_off(self.threshold, self.selection_rate)

    @classmethod
    def of(cls, settings: Settings) -> "CutOff":
        """Take the cut-off that settings give."""
        is_risk = settings.higher_is_better is False
        return cls(settings.threshold, settings.selection_rate, not is_risk)

    def __bool__(self) -> bool:
        return self.threshold is not None or self.selection_rate is not None

    def __str__(self) -> str:
        if self.threshold is not None:
            return f"{'threshold' if self.higher_is_better else 'risk below'} {self.threshold:g}"
        if self.selection_rate is not None:
            return f"selection rate {self.selection_rate:g}"
        return "own decisions"

    def decide(self, scored: Scored, weights: Array | None, seed: int) -> Array:
        """Decide on one batch of rows. A score of minus infinity is denied under any rule."""
        scores = scored.scores
        if self.threshold is not None:
            return self._clears(scores, float(self.threshold))
        if self.selection_rate is None:
            return scored.decisions
        if weights is None:
            weights = np.ones(len(scores))
        # Ties are broken by lot, and by the same lot on both sides.
        order = np.lexsort([np.random.default_rng(seed).random(len(scores)), -scores])
        ahead = np.cumsum(weights[order]) - weights[order] / 2
        decisions = np.empty(len(scores), dtype=bool)
        decisions[order] = ahead <= self.selection_rate * weights.sum()
        return decisions & (scores > -np.inf)

    def _clears(self, scores: Array, threshold: float) -> Array:
        # A score that was stored in single precision equals the threshold in that precision.
        single = float(np.float32(threshold))
        if self.higher_is_better:
            return (scores >= threshold) | (scores == single)
        risks = 1 - scores.astype(float)
        slack = _LAST_DIGITS * max(1, abs(threshold))
        return (risks < threshold - slack) & (np.abs(risks - single) > slack)

    def require_in_range(self, scores: Array, name: str) -> None:
        """Refuse a threshold that is on another scale than the scores."""
        scores = scores[np.isfinite(scores)]
        if self.threshold is None or not len(scores):
            return
        if not self.higher_is_better:
            scores = 1 - scores
        low = scores.min()
        high = scores.max()
        is_probability = 0 < self.threshold < 1
        if is_probability and low >= 0 and high <= 1:
            return
        are_points = low >= 0 and 2 * np.count_nonzero(scores > 1) > len(scores)
        if not low < self.threshold <= high or (is_probability and are_points):
            raise DataError(
                f"The scores of {name} run from {low:g} to {high:g}, which does not fit "
                f"threshold={self.threshold:g}. Give the threshold on the scores' own scale."
            )

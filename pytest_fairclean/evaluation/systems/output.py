"""What a system gives for a list of rows, before its cut-off and the fate of dropped people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...models.model import Scored


@dataclass(frozen=True)
class Output:
    scores: Array
    """Minus infinity where a row is not scored, and NaN where a model has no scores."""
    decisions: Array
    """The model's own."""
    scored: Array
    dropped: Array
    """Rows that the cleaning dropped. Some may have been scored as they came."""

    @classmethod
    def of(cls, result: Scored, scored: Array, dropped: Array) -> "Output":
        """Spread the result for the `scored` rows over all rows."""
        scores = np.full(len(scored), -np.inf, dtype=result.scores.dtype)
        scores[scored] = result.scores
        decisions = np.zeros(len(scored), dtype=bool)
        decisions[scored] = result.decisions
        return cls(scores, decisions, scored, dropped)

    @classmethod
    def joined(cls, parts: Sequence["Output"]) -> "Output":
        if len(parts) == 1:
            return parts[0]
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def turned_round(self) -> "Output":
        """Take the scores as risks, and so the decisions that they led to as the opposite."""
        scores = np.where(self.scored, 1 - self.scores.astype(float), -np.inf)
        return replace(self, scores=scores, decisions=self.scored & ~self.decisions)

    def take(self, rows: Array) -> "Output":
        return Output(*(column[rows] for column in vars(self).values()))

"""One search for subgroups, in an audit's flags or in a comparison's decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...data.groups.conditions import Conditions
from ...data.parsed import ParsedData
from ...evaluation.splitting.splits import sample
from ...report.records.subgroups import RuledOut, SubgroupSummary
from ...stats.subgroup_bounds import SHARES, hardest_hits
from ...stats.subgroups import (
    LEAST_FOR_CHANGES,
    LEAST_FOR_FLAGS,
    Subgroup,
    flagged_subgroups,
    harmed_subgroups,
)

GLANCE_COLUMNS = 60
GLANCE_CELLS = 500_000
"""The most that a search for a failure's message looks at, so that failures stay quick."""


class Hit(NamedTuple):
    summary: SubgroupSummary
    rows: Array
    """Positions in the source."""


@dataclass(frozen=True)
class Target:
    """What may fall unevenly, and the conditions that may say on whom."""

    conditions: Sequence[Conditions]
    before: Array
    """A flag for each row, or the baseline's decisions by refit and row."""
    after: Array | None = None
    column: str | None = None

    @property
    def harms(self) -> Array:
        before = self.before.astype(float)
        return before if self.after is None else (before - self.after).mean(axis=0)


@dataclass(frozen=True)
class Search:
    data: ParsedData
    rows: Array
    targets: Sequence[Target]
    alpha: float

    @property
    def columns(self) -> list[str]:
        names = (str(each.column) for target in self.targets for each in target.conditions)
        return list(dict.fromkeys(names))

    def hits(self, by: float) -> list[Hit]:
        """List the subgroups, the clearest first. Much the same people are listed once."""
        found = [(each, target) for target in self.targets for each in self._found(target, by)]
        found.sort(key=lambda each: -each[0].low)
        return [
            Hit(_summary(subgroup, target.column), self.rows[subgroup.rows])
            for place, (subgroup, target) in enumerate(found)
            if not any(_are_alike(subgroup, clearer) for clearer, _ in found[:place])
        ]

    def ruled_out(self) -> list[RuledOut]:
        """Bound the subgroups of each size, if there are any that large."""
        bounds = [
            hardest_hits(
                each.conditions,
                each.harms,
                weights=self._weights,
                person_ids=self.data.person_ids[self.rows],
                alpha=self.alpha,
            )
            for each in self.targets
        ]
        return [
            RuledOut(share=share, most=most)
            for share, most in zip(SHARES, np.fmax.reduce(bounds), strict=True)
            if not np.isnan(most)
        ]

    @property
    def _weights(self) -> Array | None:
        return None if self.data.weights is None else self.data.weights[self.rows]

    def _found(self, target: Target, by: float) -> list[Subgroup]:
        """Leave out the pieces of a milder subgroup that only chance has lifted over `by`."""
        found = self._searched(target, by)
        usual = LEAST_FOR_FLAGS if target.after is None else LEAST_FOR_CHANGES
        if not found or by <= usual:
            return found
        milder = [each for each in self._searched(target, usual) if each.rate - each.rest_rate < by]
        return [each for each in found if not any(_is_piece(each, whole) for whole in milder)]

    def _searched(self, target: Target, by: float) -> list[Subgroup]:
        find = flagged_subgroups if target.after is None else harmed_subgroups
        return find(
            target.conditions,
            *(each for each in (target.before, target.after) if each is not None),
            weights=self._weights,
            person_ids=self.data.person_ids[self.rows],
            by=by,
            alpha=self.alpha / len(self.targets),
        )


def glanced_at(data: ParsedData, rows: Array, width: int, seed: int) -> Array:
    """Sample as many of the rows as a search for a failure's message can afford."""
    return sample(data, rows, GLANCE_CELLS // width, np.random.default_rng(seed))


def sample_caveat(sampled: Array, rows: Array) -> str | None:
    return f"in a sample of {len(sampled):,} rows" if len(sampled) < len(rows) else None


def _is_piece(part: Subgroup, whole: Subgroup) -> bool:
    is_within = 2 * (part.rows & whole.rows).sum() > part.rows.sum()
    return bool(is_within and part.low <= whole.rate - whole.rest_rate)


def _are_alike(one: Subgroup, other: Subgroup) -> bool:
    return bool(2 * (one.rows & other.rows).sum() > (one.rows | other.rows).sum())


def _summary(found: Subgroup, column: str | None) -> SubgroupSummary:
    return SubgroupSummary(
        subgroup=found.name,
        column=column,
        people=found.people,
        rate=found.rate,
        rest_rate=found.rest_rate,
        low=found.low,
        high=found.high,
    )

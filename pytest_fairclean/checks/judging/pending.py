"""Findings that await their verdicts."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array
from ...report.records.findings import Finding
from ...stats import intervals
from ...stats.intervals import Interval


@dataclass(frozen=True)
class Pending:
    """Findings that await their verdicts, and the interval that decides them."""

    findings: list[Finding]
    interval: Interval
    signed: Interval
    """What a second opinion tests: for a gap's growth, the size of its signed change."""
    floors: Array
    """The least variance of each."""
    turns: list["Pending"] = field(default_factory=list)
    """The same pairs, for each rate, with the size of each gap that has changed sides."""

    @property
    def bounds(self) -> Array:
        """The harm that each must rule out, once a gate has said so."""
        return np.array([each.rule_out for each in self.findings], dtype=float)

    def as_together(self, members: tuple[str, ...] = ()) -> "Pending":
        """Mark findings on a reference and a pool. The reference's own loss has one already."""
        marked = [
            replace(f, of_many=True, is_together=True, members=members) for f in self.findings
        ]
        turns = [each.as_together(members) for each in self.turns]
        is_last = np.arange(len(marked)) == len(marked) - 1
        return replace(self, findings=marked, turns=turns).only(is_last)

    def only(self, kept: Array) -> "Pending":
        """Keep the findings that a mask marks."""
        if kept.all():
            return self
        return replace(
            self,
            findings=[each for each, is_kept in zip(self.findings, kept, strict=True) if is_kept],
            interval=intervals.among(self.interval, kept),
            signed=intervals.among(self.signed, kept),
            floors=self.floors[kept],
            turns=[each.only(kept) for each in self.turns],
        )

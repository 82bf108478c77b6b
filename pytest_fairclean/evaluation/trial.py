"""What evaluation produces: two systems' outputs for the same rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ..cleaning.changes import Changes
from ..data.parsed import ParsedData
from ..models.model import Scored
from ..settings import Settings
from .splitting.splits import Splits
from .systems.output import Output
from .systems.side import Side, SplitResult, has_one_model

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Run:
    """One side's results, split after split."""

    side: Side
    splits: Splits
    output: Output
    keys: list[str]
    changes: list[Changes]
    """Against the baseline's table, in each split of the first repeat."""
    notes: list[str]
    columns: list[str]
    features: list[Hashable]
    open_columns: list[Hashable]
    changed_sensitive: Mapping[Hashable, str]
    origins: dict[Hashable, Hashable]
    cannot_score_dropped: bool
    drops_by_label: bool
    by_data: dict[str, Scored] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls, side: Side, splits: Splits, results: Sequence[SplitResult], changes: list[Changes]
    ) -> "Run":
        return cls(
            side,
            splits,
            Output.joined([each.output for each in results]),
            keys=[each.key for each in results],
            changes=changes,
            notes=union(each.notes for each in results),
            columns=union(each.columns for each in results),
            features=union(each.features for each in results),
            open_columns=union(each.open_columns for each in results),
            changed_sensitive=results[0].changed_sensitive,
            origins={name: source for each in results for name, source in each.origins.items()},
            cannot_score_dropped=any(each.cannot_score_dropped for each in results),
            drops_by_label=any(each.drops_by_label for each in results),
            by_data={key: scored for each in results for key, scored in each.by_data.items()},
        )


@dataclass(frozen=True)
class ColumnReading:
    """The open columns that each side's model is taken to read."""

    baseline: tuple[Hashable, ...]
    cleaned: tuple[Hashable, ...]
    is_second_opinion: bool = False

    @property
    def names(self) -> list[Hashable]:
        return union([self.cleaned, self.baseline])


@dataclass(frozen=True, eq=False)
class Trial:
    """Two runs on the same splits. To assess one system, both are the same."""

    data: ParsedData
    baseline: Run
    cleaned: Run
    second_model: "Trial | None" = None
    """The same with boosted trees, where the model was left unsaid."""
    with_columns: Mapping[ColumnReading, "Trial | Exception"] = field(default_factory=dict)
    """The same with these open columns as features, or the error that this raised."""
    is_fitted: bool = True
    """False for two equal systems that were spared their fits. Their outputs mean nothing."""

    @property
    def runs(self) -> tuple[Run, Run]:
        return self.baseline, self.cleaned

    @property
    def settings(self) -> Settings:
        return self.cleaned.side.settings

    @property
    def splits(self) -> Splits:
        return self.cleaned.splits

    @property
    def is_trained(self) -> bool:
        return any(run.side.is_trained for run in self.runs)

    @property
    def variants(self) -> list["Trial"]:
        """This trial, and those with other columns that could be run."""
        return [self, *(each for each in self.with_columns.values() if isinstance(each, Trial))]

    @property
    def origins(self) -> dict[Hashable, Hashable]:
        """The source column of each added one, where that is known."""
        return self.baseline.origins | self.cleaned.origins

    @property
    def has_failed_reading(self) -> bool:
        return any(isinstance(each, Exception) for each in self.with_columns.values())

    @property
    def has_equal_inputs(self) -> bool:
        """Whether both sides have the same model and cut-off, and got the same data.

        That is not known while a reading with open columns has failed.
        """
        if self.has_failed_reading:
            return False
        before = self.baseline.side
        after = self.cleaned.side
        same_rule = self.has_one_model and before.cut_off == after.cut_off
        return same_rule and self.baseline.keys == self.cleaned.keys

    @property
    def has_one_model(self) -> bool:
        return has_one_model(self.baseline.side, self.cleaned.side)


def union(parts: Iterable[Iterable[T]]) -> list[T]:
    """List the distinct items of all parts, in order of appearance."""
    return list(dict.fromkeys(item for part in parts for item in part))

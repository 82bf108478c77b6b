"""A trial run again with parts of its cleaning undone, on the same splits."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np

from ..cleaning.column_names import summarised
from ..cleaning.plan import Plan
from ..cleaning.table import Table
from ..errors import listing
from ..evaluation.evaluate import rerun
from ..evaluation.fitting.preparation import cleaned_by
from ..evaluation.splitting.splits import UNUSED, Split
from ..evaluation.trial import Trial
from .blending import Differences, joined, overlaid
from .carriers import CLEANING, Carriers

STAGES = ("training rows", "decided rows")
MOST_UNDONE_ALONE = 30
_MOST_PARTS = 300
_MAX_SWAPPED = 6
"""When more columns than this come and go, as in one-hot encoding, they are undone together."""

Blend = Callable[[Table, Table], Table]
"""From the baseline's table and the cleaned one."""

_sides_of: WeakKeyDictionary[Table, list[Table]] = WeakKeyDictionary()
"""So that a split is cleaned once, however many blends are made of it."""


class Variants:
    """Fits are made on first use, and serve every metric."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.origins = trial.origins
        self._plans = [run.side.plan for run in trial.runs]
        self._is_stored = any(run.side.model is None for run in trial.runs)
        self._differences = Differences.over([] if self._is_stored else trial.cleaned.changes)
        self.carriers = Carriers(trial, bool(self._differences))
        self._undone: dict[frozenset[Hashable], Trial] = {}

    @property
    def _can_restore_rows(self) -> bool:
        """A dropped row has no cells in the columns that the cleaning made or rewrote."""
        found = self._differences
        return not found.is_wide and not (found.drops_rows and (found.recoded or found.added))

    @cached_property
    def parts(self) -> dict[Hashable, list[Hashable] | None]:
        """What can be undone, by name, with its columns. None stands for rows and labels."""
        return self._all_parts if len(self._all_parts) <= _MOST_PARTS else {}

    @cached_property
    def _all_parts(self) -> dict[Hashable, list[Hashable] | None]:
        found = self._differences
        if found.is_wide:
            return {}
        names = found.repaired + (found.added if found.adds_rows else found.reshaped)
        swapped = [name for name in names if name in [*found.added, *found.removed]]
        parts: dict[Hashable, list[Hashable] | None] = {name: [name] for name in names}
        if found.added and found.removed and len(swapped) > _MAX_SWAPPED:
            parts = {name: [name] for name in names if name not in swapped}
            parts["(added and removed columns)"] = swapped
        acts = {"dropped rows": found.drops_rows, "added rows": found.adds_rows}
        done = [act for act, happens in (acts | {"labels": found.relabels}).items() if happens]
        if done and self._can_restore_rows:
            parts[f"({', '.join(done)})"] = None
        return parts

    def notes(self) -> Iterator[str]:
        found = self._differences
        if self._is_stored:
            yield "stored predictions have no columns or training rows that can be undone"
        elif self.carriers.alone and self.parts:
            yield "columns are undone under the new model and cut-off"
        if found.is_wide:
            yield "a wide sparse output has no columns or rows that can be undone"
            return
        if (count := len(self._all_parts)) > _MOST_PARTS:
            yield f"no column is undone, as {count:,} change, and the limit is {_MOST_PARTS}"
        elif count > MOST_UNDONE_ALONE:
            yield f"the {count} changes were undone in batches, and only the heaviest's one by one"
        if found.adds_rows and (fixed := found.recoded + found.removed):
            yield f"{self._listed(fixed)} cannot be undone, as some rows exist only once cleaned"
        if not self._can_restore_rows:
            yield (
                f"the dropped rows have no cleaned {self._listed(found.recoded + found.added)}, so "
                "they cannot be put back, and training cannot be told from deciding"
            )
        elif found.reshaped:
            yield f"{self._listed(found.reshaped)} stay cleaned in both stages, as rewritten"

    def undone(self, choices: Sequence[Sequence[Hashable]]) -> list[Trial]:
        """For each choice of parts, the trial of the cleaning without them."""
        keys = [frozenset(choice) for choice in choices]
        if new := [key for key in keys if key not in self._undone]:
            trials = self._run([self._undoing(key) for key in new], self.trial)
            self._undone |= zip(new, trials, strict=True)
        return [self._undone[key] for key in keys]

    @cached_property
    def stages(self) -> dict[str, Trial]:
        """The trials of cleaning the training rows alone, and the decided rows alone.

        Both are under the baseline's model and cut-off, whose change is no stage of a cleaning.
        """
        is_trained = all(run.side.is_trained for run in self.trial.runs)
        if not (is_trained and self._can_restore_rows):
            return {}
        trial = self.trial
        if set(self.carriers.names) - {CLEANING}:
            if self.carriers.alone.get(CLEANING) is None:
                return {}
            trial = self.carriers.with_only(CLEANING)
        blends = [partial(_one_stage, stage, self._differences.reshaped) for stage in STAGES]
        return dict(zip(STAGES, self._run(blends, trial), strict=True))

    def _listed(self, names: Sequence[Hashable]) -> str:
        return listing(summarised(names, self.origins), 5)

    def _undoing(self, chosen: frozenset[Hashable]) -> Blend:
        names = [name for part in chosen for name in self.parts[part] or []]
        if all(self.parts[part] for part in chosen):
            return lambda baseline, cleaned: overlaid(cleaned, baseline, names)
        kept = {*self._differences.repaired, *self._differences.reshaped} - set(names)
        return lambda baseline, cleaned: overlaid(baseline, cleaned, kept)

    def _run(self, blends: Sequence[Blend], trial: Trial) -> list[Trial]:
        source = Table.of(self.trial.data, self.trial.settings.seed)
        steps = [_BlendStep(self._plans, blend) for blend in blends]
        if self.trial.cleaned.side.is_trained:
            plans = [Plan(step.name, source, [step]) for step in steps]
        else:
            starts = [plan.start for plan in self._plans]
            plans = [Plan(step.name, step.blend(*starts), []) for step in steps]
        return rerun(trial, self._plans[0], plans)


def _one_stage(stage: str, reshaped: list[Hashable], baseline: Table, cleaned: Table) -> Table:
    baseline = overlaid(baseline, cleaned, reshaped)
    return joined(cleaned, baseline) if stage == STAGES[0] else joined(baseline, cleaned)


@dataclass(frozen=True)
class _BlendStep:
    sides: Sequence[Plan]
    blend: Blend

    @property
    def name(self) -> str:
        return f"part of {self.sides[1].name}"

    @property
    def is_thread_safe(self) -> bool:
        return all(plan.is_thread_safe for plan in self.sides)

    def apply(self, table: Table) -> Table:
        if table not in _sides_of:
            roles = np.full(len(table.data), UNUSED, dtype=np.int8)
            roles[table.rows] = table.folds
            split = Split(0, 0, table.seed, roles)
            _sides_of[table] = [cleaned_by(plan, split) for plan in self.sides]
        return self.blend(*_sides_of[table])

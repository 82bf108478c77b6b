"""Cleaning, fitting and scoring every side on every split."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..cleaning.changes import Changes, changes_of
from ..cleaning.plan import Plan, plan_of, run_steps
from ..cleaning.table import Table
from ..data.dataset import Dataset
from ..errors import UsageError
from ..models.choice import BuiltInModel, model_of
from ..models.model import Model, Scored
from ..settings import Settings
from .cache import Cache, digest
from .decisions import decide
from .parallel import run_all
from .predictions import Fit, Predictions, Trial
from .preparation import Prepared, Task, on_split, outcome_weights
from .splits import Split, make_splits, sampled_rows


def require_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise UsageError(
            f"The first argument must be a Dataset, not {type(data).__name__}. "
            "Write Dataset(source, label=..., favorable=..., sensitive=...)."
        )


def evaluate(
    data: Dataset,
    cleanings: Sequence[Any],
    baseline: Any,
    models: Sequence[Any],
    settings: Settings,
) -> list[Trial]:
    """One trial for each cleaning and model, all against one baseline on the same splits."""
    require_dataset(data)
    rows = sampled_rows(data, settings)
    fitters = [model_of(replace(settings, model=model), len(rows)) for model in models]
    if isinstance(settings.class_weight, Mapping):
        outcome_weights(data, settings.class_weight)
    splits = make_splits(data, rows, settings)
    source = Table.of(data, settings.seed)
    plans = [plan_of(cleaning, source) for cleaning in (baseline, *cleanings)]
    folder = settings.cache_dir
    cache = Cache(None if folder is None else Path(folder).expanduser().absolute())
    experiment = Experiment(plans, fitters, settings, cache)
    try:
        by_split = run_all(
            experiment,
            splits,
            n_jobs=settings.n_jobs,
            thread_safe=experiment.is_thread_safe,
            title=plans[1].name if len(cleanings) == 1 else f"{len(cleanings)} cleanings",
        )
    finally:
        cache.trim()
    sides = [
        [
            Predictions.gather(plan, [result[p][m] for result in by_split])
            for m in range(len(models))
        ]
        for p, plan in enumerate(plans)
    ]
    return [
        Trial(data, replace(settings, model=model), fitters[m].name, splits, sides[0][m], side[m])
        for side in sides[1:]
        for m, model in enumerate(models)
    ]


@dataclass(frozen=True)
class Experiment:
    """The work of one split. The first plan is the baseline."""

    plans: Sequence[Plan]
    models: Sequence[Model]
    settings: Settings
    cache: Cache

    @property
    def is_thread_safe(self) -> bool:
        built_in = all(isinstance(model, BuiltInModel) for model in self.models)
        return built_in and not any(plan.runs_own_code for plan in self.plans)

    def __call__(self, split: Split) -> list[list[Fit]]:
        """The fits, by plan and model."""
        done: dict[tuple[int, str], Scored] = {}
        fits: list[list[Fit]] = []
        sides = self._prepare(split)
        # A comparison's cleaning is checked before any fit. A sweep holds one table at a time.
        for prepared, changes in list(sides) if len(self.plans) == 2 else sides:
            side = []
            for m, model in enumerate(self.models):
                task = prepared.task(model.takes_frame)
                if (m, task.key) not in done:
                    done[m, task.key] = self._score(model, task, len(prepared.test))
                baseline = fits[0][m] if fits and self.settings.dropped == "baseline" else None
                decided = self._decide(prepared, done[m, task.key], split, baseline)
                side.append(
                    Fit(*decided, ~prepared.scored, task.key, changes, prepared.table.notes)
                )
            fits.append(side)
        return fits

    def _prepare(self, split: Split) -> Iterator[tuple[Prepared, Changes | None]]:
        starts: dict[Table, Table] = {}
        for p, plan in enumerate(self.plans):
            if plan.start not in starts:
                starts[plan.start] = on_split(plan.start, split)
            cleaned = run_steps(plan.per_split, starts[plan.start])
            settings = self.settings
            if p == 0 and settings.dropped == "baseline":  # it has no other decision to keep
                settings = replace(settings, dropped="score")
            # One repeat tests every row once, which is enough to say what was changed.
            changes = (
                changes_of(cleaned, split.train, split.test) if p and not split.repeat else None
            )
            yield Prepared(plan.name, cleaned, split, settings), changes

    def _score(self, model: Model, task: Task, count: int) -> Scored:
        problem = task.problem
        share = np.average(problem.labels, weights=problem.weights)
        is_blank = not model.takes_frame and not problem.features.width
        if not count or share in (0, 1) or is_blank:
            return Scored(np.full(count, share, np.float32), np.full(count, share >= 0.5))
        key = digest(task.key, model.key)
        if model.key is None or (scored := self.cache.get(key)) is None:
            scores, decisions = model.fit(problem)(task.test)
            scored = Scored(np.asarray(scores, dtype=np.float32), decisions)
            if model.key is not None:
                self.cache.put(key, scored)
        return scored

    def _decide(
        self, prepared: Prepared, scored: Scored, split: Split, baseline: Fit | None
    ) -> Scored:
        """A decision for every test row. Those not scored keep `baseline`'s, or else are denied."""
        seen, weights = prepared.scored, prepared.table.data.weights
        scores = (
            np.full(len(seen), -np.inf, dtype=np.float32)
            if baseline is None
            else baseline.scores.copy()
        )
        decisions: Array = np.zeros(len(seen), dtype=bool)
        scores[seen], decisions[seen] = scored
        weights = None if weights is None else weights[split.test]
        decisions = decide(Scored(scores, decisions), self.settings, weights, split.seed)
        return Scored(
            scores, decisions if baseline is None else np.where(seen, decisions, baseline.decisions)
        )

"""Cleaning, fitting and scoring every side on every split."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, digest
from ..cleaning.changes import Changes, changes_of
from ..cleaning.plan import Plan, plan_of, run_steps
from ..cleaning.table import Table
from ..data.dataset import Dataset
from ..errors import UsageError, hint_on_error
from ..models.choice import BuiltInModel, model_of
from ..models.estimators import only_features
from ..models.model import Model, Scored
from ..settings import Settings
from . import paper
from .cache import Cache
from .decisions import decide
from .parallel import run_all
from .predictions import Fit, Predictions, Trial
from .preparation import Prepared, Task, on_split, outcome_weights
from .splits import Split, Splits, make_splits, sampled_rows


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
    """One trial for each cleaning and model, against a shared baseline on the same splits."""
    require_dataset(data)
    is_paper = settings.protocol == "paper"
    most = min(len(data.rows), settings.max_rows or (paper.ROWS if is_paper else len(data)))
    fitters = [model_of(replace(settings, model=model), data, most) for model in models]
    if isinstance(settings.class_weight, Mapping):
        outcome_weights(data, settings.class_weight)
    source = Table.of(data, settings.seed)
    designs = list(_designs(source, cleanings, baseline, settings))
    plans = [plan_of(cleaning, source) for cleaning in cleanings]
    folder = settings.cache_dir
    cache = Cache(None if folder is None else Path(folder).expanduser().absolute())
    trials = {}
    for members, reference, draws in designs:
        experiment = Experiment([reference, *(plans[i] for i in members)], fitters, settings, cache)
        before, *sides = experiment.run(draws)
        splits = Splits(split for draw in draws for split in draw)
        for i, side in zip(members, sides, strict=True):
            for m, model in enumerate(models):
                own, family = replace(settings, model=model), len(members) if is_paper else 1
                trials[i, m] = Trial(data, own, fitters[m].name, splits, before[m], side[m], family)
    return [trials[key] for key in sorted(trials)]


def _designs(
    source: Table, cleanings: Sequence[Any], baseline: Any, settings: Settings
) -> Iterator[tuple[Sequence[int], Plan, list[list[Split]]]]:
    """Which cleanings share which baseline and splits."""
    data = source.data
    if settings.protocol != "paper":
        splits = make_splits(data, sampled_rows(data, settings), settings)
        yield range(len(cleanings)), plan_of(baseline, source), [[split] for split in splits]
        return
    for error, members in paper.families(cleanings).items():
        rows, reference = (
            paper.setting_for(error, source)
            if baseline is None
            else (data.rows, plan_of(baseline, source))
        )
        yield members, reference, paper.paper_splits(data, rows, settings)


@dataclass(frozen=True)
class Experiment:
    """The first plan is the baseline. A draw is one split under one or more seeds."""

    plans: Sequence[Plan]
    models: Sequence[Model]
    settings: Settings
    cache: Cache

    @property
    def is_thread_safe(self) -> bool:
        built_in = all(isinstance(model, BuiltInModel) for model in self.models)
        return built_in and all(plan.is_thread_safe for plan in self.plans)

    def run(self, draws: Sequence[Sequence[Split]]) -> list[list[Predictions]]:
        """The predictions, by plan and model."""
        plans = self.plans
        try:
            results = run_all(
                self.on_draw,
                draws,
                n_jobs=self.settings.n_jobs,
                thread_safe=self.is_thread_safe,
                title=plans[1].name if len(plans) == 2 else f"{len(plans) - 1} cleanings",
            )
        finally:
            self.cache.trim()
        return [
            [
                Predictions.gather(plan, [fits[m] for result in results for fits in result[p]])
                for m in range(len(self.models))
            ]
            for p, plan in enumerate(plans)
        ]

    def on_draw(self, draw: Sequence[Split]) -> list[list[list[Fit]]]:
        """The fits, by plan, seed and model. Each cleaning runs once for all the seeds."""
        done: dict[tuple[int, str], Scored] = {}
        fits: list[list[list[Fit]]] = [[] for _ in self.plans]
        sides = self._prepare(draw)
        # A comparison's cleaning is checked before any fit. A sweep holds one table at a time.
        for p, s, prepared, changes in list(sides) if len(self.plans) == 2 else sides:
            side = []
            for m, model in enumerate(self.models):
                task = prepared.task(model.takes_frame)
                if (m, task.key) not in done:
                    with hint_on_error(_hint(model, task, p == 0) if model.takes_frame else None):
                        done[m, task.key] = self._score(model, task, len(prepared.test))
                baseline = fits[0][s][m] if p and self.settings.dropped == "baseline" else None
                decided = self._decide(prepared, done[m, task.key], draw[s], baseline)
                side.append(
                    Fit(*decided, ~prepared.scored, task.key, changes, prepared.table.notes)
                )
            fits[p].append(side)
        return fits

    def _prepare(
        self, draw: Sequence[Split]
    ) -> Iterator[tuple[int, int, Prepared, Changes | None]]:
        starts: dict[Table, Table] = {}
        for p, plan in enumerate(self.plans):
            if plan.start not in starts:
                starts[plan.start] = on_split(plan.start, draw[0])
            cleaned = run_steps(plan.per_split, starts[plan.start])
            name, settings = plan.name, self.settings
            if p == 0 and settings.dropped == "baseline":
                name = f"The baseline ({name}), which has no other decision to keep,"
                settings = replace(settings, dropped=None)
            for s, split in enumerate(draw):
                # One repeat tests every row once, which is enough to say what was changed.
                measured = p and not split.repeat
                changes = changes_of(cleaned, split.train, split.test) if measured else None
                yield p, s, Prepared(name, cleaned, split, settings), changes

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


def _hint(model: Model, task: Task, is_baseline: bool) -> str:
    hint = only_features(model.name, getattr(task.test, "columns", ["a sparse matrix"]))
    if is_baseline:
        hint += " This was the baseline side. If the model needs cleaned data, pass baseline=."
    return hint

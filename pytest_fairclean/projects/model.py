"""A project as a model: for each split, a copy is trained and scores the test rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from ..arrays import digest
from ..data.parsed import ParsedData
from ..errors import UsageError, listing
from ..evaluation.execution.parallel import cores
from ..models.external import ExternalModel, ModelMaker
from ..models.model import Model, Scored
from ..models.outputs import LabelValues, read_amounts, read_output
from ..models.problem import Rows, Training
from ..settings import Settings
from .copies.snapshot import take_snapshot
from .processes.steps import Steps
from .recipe import SHAPING, Recipe
from .refusals.hidden_changes import refuse_hidden_changes, refuse_todays_model
from .refusals.proof import prove
from .refusals.todays_values import refuse_carried_values


@dataclass(frozen=True, eq=False, repr=False)
class ProjectMaker(Recipe, ModelMaker):
    _last_run: dict[str, str] = field(default_factory=dict)

    def make(self, settings: Settings, data: ParsedData, experiment: str) -> "ProjectModel":
        if settings.class_weight:
            raise UsageError(
                "class_weight= cannot reach inside a Project. Weight the classes there."
            )
        model = ProjectModel(self, settings, data, experiment)
        self._last_run["code_hash"] = model.code_hash
        return model

    @property
    def __fairclean_origin__(self) -> dict[str, str | None]:
        """What reports say of it. Commands and variables may hold secrets."""
        return {"name": "Project", "commit": self.commit, "code_hash": None, **self._last_run}


class ProjectModel(ExternalModel):
    name = "Project"
    reads_all_columns = True
    is_thread_safe = True

    def __init__(
        self, recipe: Recipe, settings: Settings, data: ParsedData, experiment: str
    ) -> None:
        self.recipe = recipe
        self.is_frozen = recipe.train is None
        self._snapshot = take_snapshot(recipe.work_tree, recipe.commit, recipe.include, recipe.data)
        is_stated = "data" not in recipe.inherited
        refuse_hidden_changes(self._snapshot, recipe.data, data_is_stated=is_stated)
        refuse_todays_model(recipe, self._snapshot)
        refuse_carried_values(recipe, self._snapshot)
        threads = max(1, cores(settings.n_jobs) // (1 if self.is_frozen else settings.folds))
        self._steps = Steps(recipe, self._snapshot, data, threads)
        self._outcomes = LabelValues.of(data) if data.task.has_outcomes else None
        self._has_cutoff = settings.threshold is not None or settings.selection_rate is not None
        self._is_risk = settings.higher_is_better is False
        self._firsts: dict[str, object] = {}
        shaping = [self._steps.functions.get(name, getattr(recipe, name)) for name in SHAPING]
        self.code_hash = self._snapshot.digest[:16]
        # A command may read anything on the machine, so its results hold for one call alone.
        reading = self._has_cutoff, self._is_risk
        self.key = digest(experiment, self._snapshot.digest, repr([shaping, reading]))

    def differences(self, baseline: Model | None) -> list[str]:
        if not isinstance(baseline, ProjectModel):
            return []
        files = self._snapshot.differences(baseline._snapshot)
        arguments = [f"{name}=" for name in self.recipe.differing_arguments(baseline.recipe)]
        found = [f"files {listing(files, 20)}"] if files else []
        return [*found, ", ".join(arguments)] if arguments else found

    def notes(self, training: Training) -> list[str]:
        if self.recipe.commit is None or not self._snapshot.included:
            return []
        names = listing(self._snapshot.included, 3)
        return [f"{self.recipe.ref} ran with today's {names}, so a change there is not judged"]

    def stop(self) -> None:
        self._steps.stop()

    def fit(self, training: Training) -> Callable[[Rows], Scored]:
        return partial(self._scores, training)

    def _scores(self, training: Training, rows: Rows) -> Scored:
        if not isinstance(rows.raw, pd.DataFrame):
            raise UsageError("A Project takes a table, and the cleaning gives a sparse matrix.")

        def run(train: pd.DataFrame, test: pd.DataFrame, title: str) -> Scored:
            return self._read(self._steps.run(training, train, test, title), training, test.index)

        scored = run(training.rows.raw, rows.raw, self.recipe.title)
        if self._is_first("proof"):
            prove(self.recipe, run, training, rows.raw, scored)
        return scored

    def _is_first(self, occasion: str) -> bool:
        """Say yes to one caller, in whichever thread."""
        ticket = object()
        return self._firsts.setdefault(occasion, ticket) is ticket

    def _read(self, values: Any, training: Training, index: pd.Index) -> Scored:
        name = f"predict of {self.recipe.title}"
        if self._outcomes is None:
            return read_amounts(values, name, index)
        return read_output(
            values,
            self._outcomes.after_cleaning(training),
            name,
            index=index,
            has_cutoff=self._has_cutoff,
            is_risk=self._is_risk,
        )

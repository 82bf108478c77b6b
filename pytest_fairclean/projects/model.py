"""A project as a model: for each split, a copy is trained and scores the test rows."""

import os
import pickle
import shlex
import subprocess
import threading
from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial, wraps
from pathlib import Path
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
from ..models.team.estimators import name_of
from ..settings import Settings
from .copies.copy import Copy, lent_copy
from .copies.snapshot import take_snapshot
from .inside.tables import TablePickler
from .processes.surroundings import Surroundings
from .proof import MOST_CORRELATION, agreement, with_flipped_labels
from .running import Command, Failure, Runner
from .steps import Packer, Step
from .tables import RowFiles, read_scores

_SHAPING = "train", "predict", "data", "env", "cwd", "python", "network", "writable"
_taking_turns = threading.Lock()


@dataclass(frozen=True, eq=False, repr=False)
class Recipe(ModelMaker):
    """The arguments of a `Project` that say what to run, after they were checked."""

    title: str
    work_tree: Path
    ref: str | None
    commit: str | None
    predict: Step
    train: Step | None
    data: str | None
    include: tuple[str, ...]
    env: Mapping[str, str]
    cwd: str
    python: str
    network: bool
    writable: tuple[str, ...]
    timeout: float | None
    import_path: tuple[str, ...]
    test_modules: frozenset[str]
    _last_run: dict[str, str] = field(default_factory=dict)

    def make(self, settings: Settings, data: ParsedData, experiment: str) -> "ProjectModel":
        if settings.class_weight:
            raise UsageError(
                "class_weight= cannot reach inside a Project. Weight the classes there."
            )
        model = ProjectModel(self, settings, data, experiment)
        self._last_run["code_hash"] = model.code_hash
        return model

    def differing_arguments(self, other: "Recipe") -> list[str]:
        return [name for name in _SHAPING if getattr(self, name) != getattr(other, name)]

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
        self._surroundings = Surroundings(
            self._snapshot,
            recipe.cwd,
            recipe.import_path,
            recipe.python,
            recipe.network,
            recipe.writable,
        )
        self._functions = self._packed_functions()
        self._files = RowFiles(data, recipe.data)
        self._outcomes = LabelValues.of(data) if data.task.has_outcomes else None
        self._has_cutoff = settings.threshold is not None or settings.selection_rate is not None
        self._is_risk = settings.higher_is_better is False
        self._threads = max(1, cores(settings.n_jobs) // (1 if self.is_frozen else settings.folds))
        self._runner = Runner()
        self._firsts: dict[str, object] = {}
        shaping = [self._functions.get(name, getattr(recipe, name)) for name in _SHAPING]
        self.code_hash = self._snapshot.digest[:16]
        # A command may read anything on the machine, so its results hold for one call alone.
        reading = self._has_cutoff, self._is_risk
        self.key = digest(experiment, self._snapshot.digest, repr([shaping, reading]))

    def _packed_functions(self) -> dict[str, bytes]:
        with lent_copy() as copy:
            packer = Packer(self._surroundings.rules(copy), self.recipe.test_modules)
        steps = {"train": self.recipe.train, "predict": self.recipe.predict}
        return {name: packer.pack(step, name) for name, step in steps.items() if callable(step)}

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
        self._runner.stop()

    def fit(self, training: Training) -> Callable[[Rows], Scored]:
        return partial(self._scores, training)

    def _scores(self, training: Training, rows: Rows) -> Scored:
        if not isinstance(rows.raw, pd.DataFrame):
            raise UsageError("A Project takes a table, and the cleaning gives a sparse matrix.")
        scored = self._run(training, training.rows.raw, rows.raw, self.recipe.title)
        if not self.is_frozen and self._is_first("proof"):
            self._prove(training, rows.raw, scored)
        return scored

    def _is_first(self, occasion: str) -> bool:
        """Say yes to one caller, in whichever thread."""
        ticket = object()
        return self._firsts.setdefault(occasion, ticket) is ticket

    def _prove(self, training: Training, test: pd.DataFrame, scored: Scored) -> None:
        recipe = self.recipe
        label: Hashable = training.label.name
        flipped = with_flipped_labels(training.rows.raw, label, training.outcomes)
        title = f"{recipe.title}, with flipped labels to prove that it learns from {recipe.data}"
        correlation = agreement(scored, self._run(training, flipped, test, title))
        if correlation > MOST_CORRELATION:
            raise UsageError(
                f"{recipe.title} does not learn from the rows in {recipe.data}: with {label!r} "
                f"flipped, its scores should turn around, but correlate at {correlation:+.2f}. "
                "Set data= to the file that training reads first, from the top of the repository. "
                "Have train= run every stage, with no cache. Have predict= load the model that "
                "training writes, and keep the order of the rows."
            )

    def _run(
        self, training: Training, train: pd.DataFrame, test: pd.DataFrame, title: str
    ) -> Scored:
        with _taking_turns if self.recipe.writable else nullcontext(), lent_copy() as copy:
            while True:
                copy.reset(self._snapshot)
                try:
                    values = self._run_in(copy, training, train, test, title)
                except Exception as error:
                    if not self._runner.is_stopped and copy.fetch_what_was_read(self._snapshot):
                        continue
                    if not isinstance(error, Failure):
                        raise
                    raise error.worded(copy, keep=not self._runner.is_stopped) from None
                if not copy.fetch_what_was_read(self._snapshot):
                    return self._read(values, training, test.index)

    def _run_in(
        self, copy: Copy, training: Training, train: pd.DataFrame, test: pd.DataFrame, title: str
    ) -> Any:
        recipe = self.recipe
        if not (folder := (copy.root / recipe.cwd).resolve()).is_dir() or (
            not folder.is_relative_to(copy.root)
        ):
            raise UsageError(f"{title} has no folder {recipe.cwd!r}. Set cwd= to one that it has.")

        def run(step: str, *arguments: Any) -> None:
            if step in self._functions:
                with (copy.own / f"{step}.pickle").open("wb") as file:
                    file.write(self._functions[step])
                    TablePickler(file).dump(arguments)
            self._runner.run(self._command(step, training.seed, title), copy)

        if recipe.data is not None:
            self._files.write(train, copy.place_for(recipe.data))
            run("train")
        if isinstance(recipe.predict, str):
            self._files.write(test, self._rows_in(copy))
            run("predict")
            return read_scores(_scores_in(copy), test.index, title)

        @wraps(recipe.predict)  # its annotation says which kind of table it takes
        def predict(rows: Any) -> Any:
            run("predict", rows)
            return pickle.loads(_result_in(copy).read_bytes())

        return training.call(predict, test)

    def _command(self, step: str, seed: int, title: str) -> Command:
        recipe = self.recipe
        given = getattr(recipe, step)
        surroundings = self._surroundings

        def line(copy: Copy) -> str:
            if isinstance(given, str):
                text = surroundings.relocated(given, copy)
                text = text.replace("{rows}", _quoted([self._rows_in(copy)]))
                return text.replace("{scores}", _quoted([_scores_in(copy)]))
            files = [copy.own / f"{step}.pickle", *[_result_in(copy)] * (step == "predict")]
            return _quoted([*surroundings.python_running(copy, "call"), *files])

        return Command(
            f"{title}: {step} ({f'`{given}`' if isinstance(given, str) else name_of(given)})",
            line,
            lambda copy: surroundings.bare(copy, recipe.env, seed, self._threads),
            recipe.cwd,
            recipe.timeout,
        )

    def _rows_in(self, copy: Copy) -> Path:
        return copy.own / f"rows{self._files.suffix}"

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


def _scores_in(copy: Copy) -> Path:
    return copy.own / "scores.csv"


def _result_in(copy: Copy) -> Path:
    return copy.own / "result.pickle"


def _quoted(words: list[Any]) -> str:
    join = shlex.join if os.name == "posix" else subprocess.list2cmdline
    return join(list(map(str, words)))

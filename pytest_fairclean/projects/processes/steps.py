"""Running a project's `train` and then its `predict`, in a copy."""

import os
import pickle
import shlex
import subprocess
import threading
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Any

import pandas as pd

from ...data.parsed import ParsedData
from ...data.sources.writing import RowWriter
from ...errors import UsageError
from ...models.problem import Training
from ..copies.copy import Copy, lent_copy
from ..copies.snapshot import Snapshot
from ..inside.pickling import TablePickler
from ..recipe import Recipe
from .packing import pack
from .running import Command, Failure, Runner
from .scores_file import read_scores
from .surroundings import Surroundings

_taking_turns = threading.Lock()


class Steps:
    """Any thread may run them, each time in a copy of its own."""

    def __init__(
        self, recipe: Recipe, snapshot: Snapshot, source: ParsedData, threads: int
    ) -> None:
        self._recipe = recipe
        self._surroundings = Surroundings(
            snapshot, recipe.cwd, recipe.import_path, recipe.python, recipe.network, recipe.writable
        )
        self.functions = {
            name: pack(step, name, recipe.authors) for name, step in recipe.functions.items()
        }
        original = source.path
        self._suffix = Path(recipe.data or original or "rows.csv").suffix
        is_like_source = original is not None and original.suffix == self._suffix
        self._writer = RowWriter(source.raw, original if is_like_source else None)
        self._threads = threads
        self._runner = Runner()

    def stop(self) -> None:
        self._runner.stop()

    def run(self, training: Training, train: pd.DataFrame, test: pd.DataFrame, title: str) -> Any:
        """Train on some rows, if it trains, and give what `predict` makes of others."""
        snapshot = self._surroundings.snapshot
        with _taking_turns if self._recipe.writable else nullcontext(), lent_copy() as copy:
            while True:
                copy.reset(snapshot)
                try:
                    values = self._run_in(copy, training, train, test, title)
                except Exception as error:
                    if not self._runner.is_stopped and copy.fetch_what_was_read(snapshot):
                        continue
                    if not isinstance(error, Failure):
                        raise
                    raise error.worded(copy, keep=not self._runner.is_stopped) from None
                if not copy.fetch_what_was_read(snapshot):
                    return values

    def _run_in(
        self, copy: Copy, training: Training, train: pd.DataFrame, test: pd.DataFrame, title: str
    ) -> Any:
        recipe = self._recipe
        if not (folder := (copy.root / recipe.cwd).resolve()).is_dir() or (
            not folder.is_relative_to(copy.root)
        ):
            raise UsageError(f"{title} has no folder {recipe.cwd!r}. Set cwd= to one that it has.")

        def run(step: str, *arguments: Any) -> None:
            if step in self.functions:
                with (copy.own / f"{step}.pickle").open("wb") as file:
                    file.write(self.functions[step])
                    TablePickler(file).dump(arguments)
            self._runner.run(self._command(step, training.seed, title), copy)
            if source := self._surroundings.todays_code_run_in(copy):
                raise UsageError(
                    f"{title}: {step} imported code from {source}, in the work tree and not in its "
                    "copy, because something in it replaces PYTHONPATH. Have it add to that "
                    "variable instead, as in `make train PYTHONPATH=$PYTHONPATH:.`."
                )

        if recipe.data is not None:
            self._writer.write(train, copy.place_for(recipe.data))
            run("train")
        if isinstance(recipe.predict, str):
            self._writer.write(test, self._rows_in(copy))
            run("predict")
            if not (scores := _scores_in(copy)).is_file() or not scores.stat().st_size:
                ending = "wrote nothing to {scores}. Have it save there, or add `> {scores}`."
                raise Failure(self._command("predict", training.seed, title), ending)
            return read_scores(scores, test.index, title)

        @wraps(recipe.predict)  # its annotation says which kind of table it takes
        def predict(rows: Any) -> Any:
            run("predict", rows)
            return pickle.loads(_result_in(copy).read_bytes())

        return training.call(predict, test)

    def _command(self, step: str, seed: int, title: str) -> Command:
        recipe = self._recipe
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
            f"{title}: {step}=",  # a command may hold secrets
            line,
            lambda copy: surroundings.bare(copy, recipe.env, seed, self._threads),
            recipe.cwd,
            recipe.timeout,
            _setting_of(recipe),
        )

    def _rows_in(self, copy: Copy) -> Path:
        return copy.own / f"rows{self._suffix}"


def _setting_of(recipe: Recipe) -> str:
    start = "at the top" if recipe.cwd == "." else f"in cwd={recipe.cwd!r}"
    rows = f", with the training rows in data={recipe.data!r}" if recipe.data else ""
    untrained = "" if recipe.train else " A model that git ignores is made with train= and data=."
    return (
        f"It started {start} of a copy of the repository{rows}. The copy has no git-ignored file "
        f"unless include= names it, and no variable unless env= does.{untrained}"
    )


def _scores_in(copy: Copy) -> Path:
    return copy.own / "scores.csv"


def _result_in(copy: Copy) -> Path:
    return copy.own / "result.pickle"


def _quoted(words: list[Any]) -> str:
    join = shlex.join if os.name == "posix" else subprocess.list2cmdline
    return join(list(map(str, words)))

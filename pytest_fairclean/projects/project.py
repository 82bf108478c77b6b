"""`Project`: a repository that is trained and run as it is."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import UsageError, unknown
from ..evaluation.systems.specs import System
from ..scratch.mirror import working_folder
from ..settings import require_number
from .arguments import Given, Place, included, name_inside, one_or_more, repository_at, step_of
from .authors import Authors
from .copies.repository import commit_of
from .model import ProjectMaker
from .processes.surroundings import import_path


class Project(System):
    """A repository as a system. For each split it is copied, trained and asked for scores.

    Paths start at the top of the repository. A command is a line for the shell, or a list of words.

    Args:
        predict: A function that takes the raw test rows, without the label, and returns scores or
            decisions. Or a command that reads the file `{rows}`, and writes a CSV file `{scores}`
            with a line for each row, in their order.
        train: A command, or a function without arguments. Without it, nothing is trained.
        data: The file that `train` reads. The training rows are written there.
        include: Git-ignored files, folders or patterns to copy too. Every ref gets today's.
        env: Environment variables. Few others are passed on.
        cwd: The folder in which `train` and `predict` start.
        python: The interpreter for functions, and for `python` in commands. By default, pytest's.
        network: Whether Python code may open connections.
        writable: Folders outside the copy to which Python code may write. Splits then take turns.
        timeout: The most seconds that one run of `train` or `predict` may take.
        repo: Any folder of the repository. By default, the one in which pytest runs.
        threshold, selection_rate, higher_is_better, name: As for `System`.

    Example:
        churn = Project(train="python -m churn.train", data="data/raw.csv", predict=score)
        compare(customers, churn, baseline=churn.at("origin/main"))
    """

    model: ProjectMaker
    _arguments: dict[str, Any]

    def __init__(
        self,
        *,
        predict: Given,
        train: Given | None = None,
        data: Place | None = None,
        include: Place | Iterable[Place] = (),
        env: Mapping[str, Place] | None = None,
        cwd: Place | None = None,
        python: Place | None = None,
        network: bool = False,
        writable: Place | Iterable[Place] = (),
        timeout: float | None = None,
        repo: Place = ".",
        threshold: float | None = None,
        selection_rate: float | None = None,
        higher_is_better: bool | None = None,
        name: str | None = None,
    ) -> None:
        __tracebackhide__ = True
        arguments = {
            "predict": predict,
            "train": train,
            "data": data,
            "include": one_or_more(include),
            "env": env,
            "cwd": cwd,
            "python": python,
            "network": network,
            "writable": one_or_more(writable),
            "timeout": timeout,
            "repo": repository_at(repo),
            "threshold": threshold,
            "selection_rate": selection_rate,
            "higher_is_better": higher_is_better,
            "name": name,
        }
        self._set_up(arguments, None, Authors().with_callers())

    def at(self, ref: str, **changes: Any) -> "Project":
        """Give the project as it was at a git ref.

        Args:
            ref: A branch, tag or commit. Where there is no local `main`, `origin/main` is used.
            changes: Arguments of `Project` that were different then, such as `train=`.
        """
        __tracebackhide__ = True
        for name in changes.keys() - self._arguments.keys():
            raise unknown("argument", name, self._arguments)
        other = object.__new__(Project)
        arguments = self._arguments | changes
        arguments["repo"] = repository_at(arguments["repo"])
        title = (
            changes.get("name") or f"{self._arguments['name'] or arguments['repo'].name} at {ref}"
        )
        inherited = (self.model.inherited if self.model.ref else frozenset(arguments)) - {*changes}
        other._set_up(arguments, ref, self.model.authors.with_callers(), title, inherited)
        return other

    def __repr__(self) -> str:
        return f"<Project: {self.name}>"

    def _set_up(
        self,
        arguments: dict[str, Any],
        ref: str | None,
        authors: Authors,
        title: str | None = None,
        inherited: frozenset[str] = frozenset(),
    ) -> None:
        __tracebackhide__ = True
        recipe = _recipe(arguments, ref, authors, title, inherited)
        object.__setattr__(self, "_arguments", arguments)
        super().__init__(
            model=recipe,
            threshold=arguments["threshold"],
            selection_rate=arguments["selection_rate"],
            higher_is_better=arguments["higher_is_better"],
            refit=None if recipe.train else False,
            name=recipe.title,
        )


def _recipe(
    given: dict[str, Any],
    ref: str | None,
    authors: Authors,
    title: str | None,
    inherited: frozenset[str],
) -> ProjectMaker:
    work_tree: Path = given["repo"]
    train, data, timeout = given["train"], given["data"], given["timeout"]
    if (train is None) != (data is None):
        raise UsageError(
            "train= and data= go together: data= is the file from which train= reads its rows. "
            "Give both, or to judge a stored model as it is, neither."
        )
    if data is not None and (work_tree / data).is_dir():
        raise UsageError(
            f"data={os.fspath(data)!r} is a folder. Name the one file from which train= reads its "
            "rows, such as 'data/raw.csv'."
        )
    if timeout is not None:
        require_number("timeout", timeout)
        if timeout <= 0:
            raise UsageError(f"timeout must be above 0 seconds, not {timeout!r}.")
    if not isinstance(given["network"], bool):
        raise UsageError(f"network must be True or False, not {given['network']!r}.")
    writable = [
        working_folder() / Path(each).expanduser() for each in one_or_more(given["writable"])
    ]
    cwd = name_inside(work_tree, given["cwd"] or ".", "cwd")
    return ProjectMaker(
        title=title or given["name"] or work_tree.name,
        work_tree=work_tree,
        ref=ref,
        commit=None if ref is None else commit_of(work_tree, ref),
        predict=step_of(given["predict"], "predict"),
        train=None if train is None else step_of(train, "train"),
        data=None if data is None else name_inside(work_tree, data, "data"),
        include=included(work_tree, given["include"]),
        env=_variables(given["env"] or {}),
        cwd=cwd,
        python=_interpreter(given["python"], work_tree),
        network=given["network"],
        writable=tuple(map(os.path.realpath, writable)),
        timeout=timeout,
        import_path=(str(work_tree / cwd), *import_path()),
        authors=authors,
        inherited=inherited,
    )


def _variables(env: Mapping[str, Any]) -> dict[str, str]:
    for name, value in env.items():
        if not isinstance(value, str | os.PathLike):
            raise UsageError(f"env= takes text, and {name} is a {type(value).__name__}. Use str().")
    return {name: os.fspath(value) for name, value in env.items()}


def _interpreter(python: Place | None, work_tree: Path) -> str:
    if python is None:
        return sys.executable
    if found := shutil.which(work_tree / Path(python).expanduser()) or shutil.which(python):
        return os.path.abspath(found)
    raise UsageError(
        f"python={os.fspath(python)!r} is no program. Give its path, such as '.venv/bin/python'."
    )

"""Loading one object as it was at a git ref."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from ...errors import UsageError, hint_on_error, unknown
from ...scratch.mirror import working_folder
from ..arguments import Place, included, repository_at
from ..copies.repository import commit_of
from ..copies.snapshot import Snapshot, take_snapshot
from ..inside.imports import PROJECT_FILES
from ..processes.surroundings import Surroundings, import_path
from ..refusals.hidden_changes import refuse_hidden_changes
from ..refusals.origins import remember
from .interpreter import Revision
from .stand_ins import FIND, Sealed, call, cannot_give

_TARGET = re.compile(r"(\w+(?:\.\w+)*):(\w+(?:\.\w+)*)")


def from_git(
    ref: str, target: str, *, repo: Place = ".", include: Place | Iterable[Place] = ()
) -> Any:
    """Load a function, plain value, transformer or estimator as it was at a git ref.

    Its code runs in a process of its own, in a copy of the ref, so the modules and files that it
    uses are the ref's too. Installed libraries are today's. The repository stays as it is.

        compare(loans, clean, baseline=from_git("origin/main", "lending.pipeline:clean"))

    Args:
        ref: A branch, tag or commit. Where there is no local `main`, `origin/main` is used.
        target: `"package.module:name"`, with the module named as you would import it.
        repo: Any folder of the repository. By default, the one in which pytest runs.
        include: Git-ignored files, folders or patterns that the code needs. It gets today's.
    """
    __tracebackhide__ = True
    if not isinstance(target, str) or not (match := _TARGET.fullmatch(target)):
        raise UsageError(
            f'from_git takes a ref and "package.module:name", as in '
            f'from_git("origin/main", "lending.pipeline:clean"), not {target!r}. '
            "To run a whole module or script as it was, use Project."
        )
    module, name = match.groups()
    work_tree = repository_at(repo)
    commit = commit_of(work_tree, ref)
    snapshot = take_snapshot(work_tree, commit, included(work_tree, include))
    refuse_hidden_changes(snapshot)
    revision = Revision(ref, commit, _surroundings(snapshot, module))
    with hint_on_error(f"This happened while importing {module} as it was at {ref}."):
        outcome, found = call(revision, FIND, (module, name), {})
    if outcome == "module":
        raise UsageError(
            f"The repository at {work_tree} has no module {module!r} at {ref}. Give the name that "
            f"it had there; `git ls-tree -r --name-only {ref}` lists the files."
        )
    if outcome == "name":
        raise unknown(f"name in {module} at {ref}:", *found)
    if isinstance(found, Sealed):
        raise cannot_give(revision, f"a {found.kind}")
    remember(found, work_tree, commit)
    return found


def _surroundings(snapshot: Snapshot, module: str) -> Surroundings:
    """Let the ref's code start where this process is, and find modules as it does."""
    top = snapshot.work_tree
    names = set(snapshot.contents)
    path = import_path()
    homes = [str(top / home) for home in _homes_of(module, names)]
    if homes and not set(homes) & set(map(os.path.realpath, path)):
        path.insert(0, homes[0])
    projects = [each.parent for each in map(PurePosixPath, names) if each.name in PROJECT_FILES]
    projects = [PurePosixPath(), *sorted(projects)]
    sources = [each / "src" for each in projects if str(each / "src/__init__.py") not in names]
    here = working_folder().resolve()
    cwd = here.relative_to(top) if here.is_relative_to(top) else Path()
    return Surroundings(
        snapshot, cwd.as_posix(), path, last_resorts=list(map(str, [*projects, *sources]))
    )


def _homes_of(module: str, names: set[str]) -> list[PurePosixPath]:
    """List the folders from which a module could be imported, the highest first."""
    stem = "/" + module.replace(".", "/")
    homes = [
        PurePosixPath(f"/{name}".removesuffix(ending).lstrip("/"))
        for ending in (f"{stem}.py", f"{stem}/__init__.py")
        for name in names
        if f"/{name}".endswith(ending)
    ]
    outside_packages = [each for each in homes if f"{each}/__init__.py" not in names]
    return sorted(outside_packages, key=lambda home: (len(home.parts), home))

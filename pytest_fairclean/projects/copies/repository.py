"""The git commands that find a commit and list or copy out files."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from ...errors import UsageError
from ...scratch.folders import temporary_folder

SUBMODULE = "160000"
# Git sets these for its hooks, from which pytest may run. They would override the folder.
LOCATION_VARIABLES = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
_SETTINGS = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
]


class GitError(UsageError):
    """A git command failed."""


def work_tree_of(folder: Path) -> Path:
    """Find the top of the repository that holds a folder."""
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel")).resolve()
    except GitError as error:
        raise UsageError(
            f"There is no git repository at {folder.absolute()} ({error}). "
            "Run pytest inside the repository, or name its folder with repo=."
        ) from None


def store_of(work_tree: Path) -> Path:
    """Find the folder of a repository's objects and settings, usually its `.git`."""
    return (work_tree / git(work_tree, "rev-parse", "--git-common-dir")).resolve()


def find_commit(folder: Path, ref: str) -> str | None:
    """Find the hash of a ref, if the repository has it."""
    try:
        return git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GitError:
        return None


def commit_of(work_tree: Path, ref: str) -> str:
    """Find the hash of a ref. A branch that was fetched but never checked out counts too."""
    if commit := find_commit(work_tree, ref) or find_commit(work_tree, f"origin/{ref}"):
        return commit
    raise UsageError(f"The repository at {work_tree} has no ref {ref!r}. {_advice(work_tree, ref)}")


def _advice(work_tree: Path, ref: str) -> str:
    branch = ref.removeprefix("origin/")
    fetch = f"origin {branch}:refs/remotes/origin/{branch}"
    if git(work_tree, "rev-parse", "--is-shallow-repository") == "true":
        is_ancestor = "^" in ref or "~" in ref
        branches = "" if is_ancestor else f"a branch with `git fetch --depth=1 {fetch}`, or "
        return (
            f"It is a shallow clone. Fetch {branches}earlier commits and tags with "
            "`git fetch --unshallow --tags`. On GitHub Actions, give actions/checkout "
            "`fetch-depth: 0`."
        )
    refs = git(work_tree, "for-each-ref", "--count=10", "--format=%(refname:short)").split()
    return (
        f"Its refs include: {', '.join(refs) or 'none'}. "
        f"Fetch another branch with `git fetch {fetch}`."
    )


def is_clean_head(work_tree: Path, commit: str) -> bool:
    """Tell whether the files that git tracks are those of this commit, which is checked out."""
    return find_commit(work_tree, "HEAD") == commit and not status_of(work_tree, "-uno")


def status_of(work_tree: Path, untracked: str) -> list[str]:
    """List the files that differ from HEAD's. `untracked` is git's option for new ones."""
    with temporary_folder("lfs") as folder:  # or git-lfs stores each changed file in `.git`
        options = "--porcelain", "-z", "--no-renames", untracked
        lines = git(work_tree, "-c", f"lfs.storage={folder}", "status", *options).split("\0")
    return [line[len("XY ") :] for line in lines if line]


def add_reading_store(folder: Path, store: Path, head: str | None) -> None:
    """Give a folder a `.git` that reads the objects in `store`, and keeps its changes to itself."""
    for name in "refs", "objects/info":
        (folder / ".git" / name).mkdir(parents=True)
    (folder / ".git/HEAD").write_text(f"{head or 'ref: refs/heads/main'}\n")
    (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(store / "objects"))


def listed(folder: Path, command: str, *arguments: str) -> list[str]:
    """Run a git command that lists paths."""
    return [line for line in git(folder, command, "-z", *arguments).split("\0") if line]


def git(
    folder: Path,
    *arguments: str,
    variables: Mapping[str, str] | None = None,
    given: bytes = b"",
    output: IO[bytes] | None = None,
) -> str:
    """Run git in a folder, and return what it prints unless that goes to the file `output`."""
    environment = {name: os.environ[name] for name in os.environ.keys() - LOCATION_VARIABLES}
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        run = subprocess.run(
            ["git", "--no-optional-locks", "-C", str(folder), *settings, *arguments],
            env=environment | dict(variables or {}),
            input=given,
            stdout=output or subprocess.PIPE,
            stderr=subprocess.PIPE,
            check=False,
        )
    except FileNotFoundError:
        raise UsageError("Project and from_git need the git program on PATH.") from None
    if run.returncode:
        raise GitError(os.fsdecode(run.stderr).strip())
    return os.fsdecode(run.stdout or b"").rstrip("\n")

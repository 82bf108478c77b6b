"""Describe where a run happens: the libraries' versions and the git commit."""

import os
import platform
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from ..scratch.folders import temporary_folder
from .records.run import Commit, Run

_LIBRARIES = [
    *("pytest-fairclean", "pytest", "numpy", "pandas", "scipy", "scikit-learn"),
    *("xgboost", "xgboost-cpu", "cleanlab", "pandera"),
]
_GIT_SECONDS = 20


def new_run(git: Commit | None) -> Run:
    """Start the record of a run that has no entries yet."""
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return Run(created=datetime.now(UTC).isoformat(timespec="seconds"), versions=versions, git=git)


def commit_at(folder: Path, reports: Iterable[Path] = ()) -> Commit | None:
    """Find the commit of a folder's repository, if any. Changes to `reports` do not count."""
    try:
        top, commit = _git(folder, "rev-parse", "--show-toplevel", "HEAD").splitlines()
        with temporary_folder("lfs") as store:  # or git-lfs puts each changed file into `.git`
            options = "--porcelain", "-z", "--no-renames", "-uall"
            status = _git(folder, "-c", f"lfs.storage={store}", "status", *options)
    except (OSError, subprocess.SubprocessError, ValueError):
        return None
    changed = {Path(top).resolve() / line[3:] for line in status.split("\0") if line}
    changed -= {path.resolve() for path in reports}
    return Commit(commit=commit, dirty=any(path.parent.name != "__pycache__" for path in changed))


def _git(folder: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, check=True, timeout=_GIT_SECONDS
    )
    return os.fsdecode(done.stdout)

"""Temporary folders that only the user can read, and that do not outlast a run.

Each process has one folder, and holds a lock in it. The system frees the lock however the process
ends, so a later process can tell which folders a killed run has left.
"""

import atexit
import filecmp
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock

_PREFIX = "fairclean-run-"
_LOCK = "lock"
_CONTENTS = "contents"
"""Made once the lock is held, so that a folder is not taken for abandoned at its start."""
_BELONGS_AT = ".belongs-at"
_RESCUED = ".before-fairclean"


def new_folder(name: str) -> Path:
    """Make an empty folder that lasts as long as this process. Its name starts with `name`."""
    return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=_process_folder(os.getpid())))


def temporary_folder(name: str) -> tempfile.TemporaryDirectory[str]:
    """Make an empty folder for the length of a `with` block, which gets its path as text."""
    parent = _process_folder(os.getpid())
    return tempfile.TemporaryDirectory(prefix=f"{name}-", dir=parent, ignore_cleanup_errors=True)


def own_path(name: str) -> Path:
    """Give the path that a name has in this process's folder."""
    return _process_folder(os.getpid()) / name


def in_other_processes(name: str) -> list[Path]:
    """List what the user's other processes have at their `own_path(name)`."""
    own = _process_folder(os.getpid()).parent
    _remove_abandoned(beside=own)
    paths = [folder / _CONTENTS / name for folder in _others_of_the_user(own)]
    return [path for path in paths if os.path.lexists(path)]


def mark_as_backup(name: str, original: str) -> None:
    """Have `own_path(name)` put beside its original, should this process be killed."""
    own_path(name + _BELONGS_AT).write_bytes(os.fsencode(original))


def backed_up_elsewhere() -> set[str]:
    """List the files that the user's other processes have yet to put back."""
    paths = set()
    for contents in in_other_processes(""):
        with suppress(OSError):  # it has just ended
            marks = contents.glob(f"*{_BELONGS_AT}")
            open_marks = [mark for mark in marks if os.path.lexists(mark.with_suffix(""))]
            paths |= {os.fsdecode(mark.read_bytes()) for mark in open_marks}
    return paths


def keep_beside(earlier: str, original: str) -> str:
    """Save an earlier version of a file beside it, and over no other. Give its path."""
    names = (f"{original}{_RESCUED}{f'-{number}' if number > 1 else ''}" for number in count(1))
    path = next(
        name for name in names if not os.path.lexists(name) or filecmp.cmp(name, earlier, False)
    )
    os.makedirs(os.path.dirname(path), exist_ok=True)
    shutil.copy2(earlier, path)
    return path


def is_scratch(name: str) -> bool:
    """Tell whether a folder of this name is that of one of our processes."""
    return name.startswith(_PREFIX)


@cache
def _process_folder(process: int) -> Path:
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    lock = FileLock(folder / _LOCK, thread_local=False)
    lock.acquire()
    atexit.register(_remove_at_exit, folder, lock, process)
    (folder / _CONTENTS).mkdir()
    _remove_abandoned(beside=folder)
    return folder / _CONTENTS


def _remove_at_exit(folder: Path, lock: BaseFileLock, process: int) -> None:
    if os.getpid() == process:  # a forked child inherits this call
        _remove_abandoned(beside=folder)  # such as those of our workers
        with suppress(OSError):
            _rescue_backups(folder / _CONTENTS)
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(beside: Path) -> None:
    for folder in _others_of_the_user(beside):
        with suppress(OSError):  # its process lives, or another has just removed it
            with FileLock(folder / _LOCK, blocking=False):
                _rescue_backups(folder / _CONTENTS)
                shutil.rmtree(folder / _CONTENTS, ignore_errors=True)
            shutil.rmtree(folder, ignore_errors=True)


def _rescue_backups(contents: Path) -> None:
    """Replace no file, as the team may have saved a newer one since."""
    for mark in contents.glob(f"*{_BELONGS_AT}"):
        backup = mark.with_suffix("")
        original = Path(os.fsdecode(mark.read_bytes()))
        if backup.is_file() and not (original.is_file() and filecmp.cmp(backup, original)):
            keep_beside(str(backup), str(original))


def _others_of_the_user(own: Path) -> list[Path]:
    folders = []
    for folder in own.parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it has just been removed
            is_the_users = folder.lstat().st_uid == own.stat().st_uid
            if folder != own and is_the_users and (folder / _CONTENTS).is_dir():
                folders.append(folder)
    return folders

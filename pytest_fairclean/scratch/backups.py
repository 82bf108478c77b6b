"""Real files as they were before the team's code wrote to them."""

import hashlib
import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from .folders import in_other_processes, keep_beside, mark_as_backup, own_path
from .layout import Stamp, stamp_of

_UNKNOWN: Stamp = 0, 0, 0, 0
_IS_NEW = ".is-new"


class Backups:
    """Keeps each file before its first change, puts them all back, and removes new ones."""

    def __init__(self) -> None:
        self._stamps: dict[str, Stamp | None] = {}
        """None for a path that held nothing."""
        self._replaced: set[str] = set()
        """The paths at which the team's code may have put another file."""

    def keep(self, path: str, *, in_place: bool = False) -> None:
        """Keep a file or a link, all that a folder holds, or that nothing is there."""
        if not in_place:
            self._replaced.add(path)
        if os.path.isdir(path) and not os.path.islink(path):
            for name in os.listdir(path):
                self.keep(os.path.join(path, name))
        elif path not in self._stamps:
            self._stamps[path] = _back_up(path)

    def restore(self) -> None:
        """Undo the changes, the deepest first, so that a new folder is empty in its turn."""
        with ExitStack() as restores:  # one that fails must not stop the others
            for path, stamp in sorted(self._stamps.items()):
                if stamp is None:
                    restores.callback(_remove_new, path)
                elif path not in self._replaced and _is_another_file(path, stamp):
                    restores.callback(_put_beside, path)
                else:
                    restores.callback(_put_back, path, stamp)


def _back_up(path: str) -> Stamp | None:
    name = _name_for(path)
    stamp = stamp_of(path)
    if _take_over(path):
        stamp = _UNKNOWN
    elif stamp is None or in_other_processes(name + _IS_NEW):
        own_path(name + _IS_NEW).touch()
        return None
    else:
        part = own_path("backup-in-the-making")
        shutil.copy2(path, part, follow_symlinks=False)
        if _take_over(path):
            part.unlink()
        else:
            part.replace(own_path(name))
    mark_as_backup(name, path)
    return stamp


def _is_another_file(path: str, stamp: Stamp) -> bool:
    """Tell whether a new file has taken its place, as when an editor saves."""
    now = stamp_of(path)
    return stamp != _UNKNOWN and now is not None and now[-1] != stamp[-1]


def _put_beside(path: str) -> None:
    backup = own_path(_name_for(path))
    keep_beside(str(backup), path)
    backup.unlink()


def _remove_new(path: str) -> None:
    """Leave a folder that others have put files in, and a file that another worker still uses."""
    mark = _name_for(path) + _IS_NEW
    own_path(mark).unlink()
    if not in_other_processes(mark):
        with suppress(OSError):
            (os.rmdir if os.path.isdir(path) and not os.path.islink(path) else os.unlink)(path)


def _put_back(path: str, stamp: Stamp) -> None:
    backup = own_path(_name_for(path))
    if stamp_of(path) != stamp:
        if backup.is_symlink() or os.path.islink(path):
            Path(path).unlink(missing_ok=True)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        shutil.copy2(backup, path, follow_symlinks=False)
    backup.unlink()


def _take_over(path: str) -> bool:
    """Share the backup of another worker, whose code may have changed the file already."""
    for theirs in in_other_processes(_name_for(path)):
        with suppress(FileNotFoundError):  # it has just put the file back
            os.link(theirs, own_path(_name_for(path)), follow_symlinks=False)
            return True
    return False


def _name_for(path: str) -> str:
    return f"backup-{hashlib.sha256(os.fsencode(path)).hexdigest()}"

"""Real files as they were before the team's code wrote to them."""

import hashlib
import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from .folders import in_other_processes, mark_as_backup, own_path
from .layout import Stamp, stamp_of

_UNKNOWN: Stamp = 0, 0, 0, 0


class Backups:
    """Keeps each file before its first change, and puts them all back."""

    def __init__(self) -> None:
        self._stamps: dict[str, Stamp | None] = {}
        """None for a path that held no file."""

    def keep(self, path: str) -> None:
        """Keep a file or a link, or all that a folder holds."""
        if os.path.isdir(path) and not os.path.islink(path):
            for name in os.listdir(path):
                self.keep(os.path.join(path, name))
        elif path not in self._stamps:
            stamp = stamp_of(path) if os.path.isfile(path) or os.path.islink(path) else None
            if _take_over(path):
                stamp = _UNKNOWN
            elif stamp:
                part = own_path("backup-in-the-making")
                shutil.copy2(path, part, follow_symlinks=False)
                if _take_over(path):
                    part.unlink()
                else:
                    part.replace(own_path(_name_for(path)))
            if stamp:
                mark_as_backup(_name_for(path), path)
            self._stamps[path] = stamp

    def restore(self) -> None:
        """Put back the files that have changed."""
        with ExitStack() as restores:  # one that fails must not stop the others
            for path, stamp in self._stamps.items():
                if stamp:
                    restores.callback(_put_back, path, stamp)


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

"""The mirror's files on disk."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .layout import Layout, Stamp, stamp_of


@dataclass
class Tree:
    """A folder that stands for the root of the file system."""

    top: str
    _copied: dict[str, tuple[Stamp, Stamp | None]] = field(default_factory=dict)
    """By real path, the stamps that a file and its copy had when the copy was made."""

    def place_of(self, real: str) -> str:
        """Give the path at which a real one is mirrored."""
        return self.top + os.path.splitdrive(real)[1]

    def holds(self, path: str) -> bool:
        return path.startswith(self.top + os.sep)

    def match(self, layout: Layout) -> None:
        """Bring it up to date, and undo what was written to it. What is right is left alone."""
        targets = {real: real for real in layout.links}
        targets |= {real: self.place_of(os.path.realpath(real)) for real in layout.own_links}
        present = set()
        for folder in sorted(layout.folders):
            os.makedirs(self.place_of(folder), exist_ok=True)
            for entry in list(os.scandir(self.place_of(folder))):
                real = os.path.join(folder, entry.name)
                if entry.is_symlink():
                    is_right = os.readlink(entry.path) == targets.get(real)
                elif entry.is_dir():
                    is_right = real in layout.folders
                else:
                    stamps = layout.copies.get(real), stamp_of(entry.path)
                    is_right = self._copied.get(real) == stamps
                if is_right:
                    present.add(real)
                elif entry.is_dir(follow_symlinks=False):
                    shutil.rmtree(entry.path)
                else:
                    os.unlink(entry.path)
        for real in targets.keys() - present:
            os.symlink(targets[real], self.place_of(real))
        for real in layout.copies.keys() - present:
            self._copy(real, layout.copies[real])

    def _copy(self, real: str, stamp: Stamp) -> None:
        place = self.place_of(real)
        try:
            shutil.copy2(real, place)
        except OSError:  # unreadable, just removed, or the disk is full
            Path(place).unlink(missing_ok=True)
            os.symlink(real, place)
        else:
            self._copied[real] = stamp, stamp_of(place)

    def copy_of(self, real: str, stamp: Stamp) -> str | None:
        """Give the path of a file's copy, if that holds what the file did at this stamp."""
        place = self.place_of(real)
        if real not in self._copied:
            return None
        original, copied = self._copied[real]
        return place if original[:2] == stamp[:2] and copied == stamp_of(place) else None

    def detach(self, path: str, *, keeps_content: bool) -> None:
        """Replace each link on the way to a path, so that a write there stays in the mirror.

        A folder's link becomes a folder of links. A file's becomes a copy, or an empty file.
        """
        place = Path(self.top)
        for name in Path(path).relative_to(self.top).parts:
            place /= name
            if not place.is_symlink():
                continue
            target = os.readlink(place)
            if self.holds(target):
                rest = Path(path).relative_to(place)
                return self.detach(str(target / rest), keeps_content=keeps_content)
            with suppress(FileExistsError, FileNotFoundError):  # another worker is at it too
                _replace_link(place, Path(target), keeps_content)


def _replace_link(link: Path, target: Path, keeps_content: bool) -> None:
    if target.is_dir():
        inside = list(target.iterdir())
        link.unlink()
        link.mkdir()
        for each in inside:
            (link / each.name).symlink_to(each)
    elif target.is_file():
        link.unlink()
        if keeps_content:
            shutil.copy2(target, link)
        else:
            link.touch()

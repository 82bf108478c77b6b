"""What a mirror holds: copies of the project's files while that is cheap, and links to the rest.

It has the shape of the whole file system, so that a path such as `../data` leads where it did.
"""

import os
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from .folders import is_scratch

MOST_ENTRIES = 10_000
MOST_BYTES = 256 * 2**20
MOST_WATCHED = 200_000
"""Of the entries in folders that are linked for their size."""

KEPT = ".fairclean-kept"
"""The folder of a project that holds the earlier content of files which changed in a call."""

_MARKS_OF_A_PROJECT = (".git", "pyproject.toml", "setup.py")
_FOLDERS_OF_TOOLS = {".git", "__pycache__", "node_modules", KEPT}
_MARKS_OF_A_TOOL = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
"""What virtual environments and caches hold."""

Stamp = tuple[int, int, int, int]
"""A file's size, then what else a write changes."""


def stamp_of(path: str) -> Stamp | None:
    """Stamp a file, or give None if it is not there."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def project_of(folder: Path) -> Path:
    """Find the top of the project that a folder belongs to. Failing that, it is its own."""
    for each in [folder, *folder.parents]:
        if _home().is_relative_to(each):
            break
        if any(os.path.exists(each / mark) for mark in _MARKS_OF_A_PROJECT):
            return each
    return folder


@dataclass
class Layout:
    """Everything is given by its real path."""

    folders: set[str] = field(default_factory=set)
    copies: dict[str, Stamp] = field(default_factory=dict)
    links: set[str] = field(default_factory=set)
    own_links: set[str] = field(default_factory=set)
    """The project's own links, which lead to the mirror's version of their target."""
    not_copied: list[str] = field(default_factory=list)
    """The project's files among the `links`, or in a folder that is."""


def layout_around(working: Path) -> Layout:
    """Open the project's folders, the nearest first, and copy its files, the smallest first."""
    project = project_of(working)
    way_up = [working, *working.parents]
    layout = Layout(folders=set(map(str, way_up)))
    files: list[str] = []
    pending: deque[str] = deque()
    hidden: deque[str] = deque()

    def take(entries: list[os.DirEntry[str]]) -> None:
        for entry in entries:
            if entry.is_symlink():
                layout.own_links.add(entry.path)
            elif entry.is_file():
                files.append(entry.path)
            elif _is_teams_folder(entry):
                (hidden if entry.name.startswith(".") else pending).append(entry.path)
            else:
                layout.links.add(entry.path)

    beyond: list[os.DirEntry[str]] = []
    crowded: list[str] = []
    room = MOST_ENTRIES
    for folder in way_up:
        entries = [each for each in _entries(str(folder)) or [] if each.path not in layout.folders]
        own = _of_the_project(entries, folder) if folder.is_relative_to(project) else []
        layout.links.update(each.path for each in set(entries) - set(own[:room]))
        take(own[:room])
        beyond += own[room:]
        room -= len(own[:room])
    while pending or hidden:
        path = (pending or hidden).popleft()
        found = _entries(path, room + 1)
        if found is None or len(found) > room or _MARKS_OF_A_TOOL & {e.name for e in found}:
            layout.links.add(path)
            crowded += [path] if found and len(found) > room else []
        else:
            layout.folders.add(path)
            take(found)
            room -= len(found)
    _copy_the_smallest(files, layout)
    crowded += [each.path for each in beyond if _is_teams_folder(each)]
    layout.not_copied += [each.path for each in beyond if each.is_file(follow_symlinks=False)]
    layout.not_copied += _files_in(crowded)
    return layout


def _files_in(folders: list[str]) -> list[str]:
    """List the files in folders, the nearest first, as far as they are watched."""
    files = []
    pending = deque(folders)
    room = MOST_WATCHED
    while pending and room:
        folder = pending.popleft()
        if not any(os.path.exists(os.path.join(folder, mark)) for mark in _MARKS_OF_A_TOOL):
            found = _entries(folder, room) or []
            files += [each.path for each in found if each.is_file(follow_symlinks=False)]
            pending += [each.path for each in found if _is_teams_folder(each)]
            room -= len(found)
    return files


def _is_teams_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and entry.name not in _FOLDERS_OF_TOOLS


def _copy_the_smallest(files: list[str], layout: Layout) -> None:
    room = MOST_BYTES
    for stamp, path in sorted((stamp, path) for path in files if (stamp := stamp_of(path))):
        room -= stamp[0]
        if room >= 0:
            layout.copies[path] = stamp
        else:
            layout.not_copied.append(path)
            layout.links.add(path)


def _entries(folder: str, most: int | None = None) -> list[os.DirEntry[str]] | None:
    with suppress(OSError), os.scandir(folder) as entries:
        return [each for each in islice(entries, most) if not is_scratch(each.name)]
    return None


def _of_the_project(entries: list[os.DirEntry[str]], folder: Path) -> list[os.DirEntry[str]]:
    """Leave out the system's folders, and the hidden files of a home folder, which hold keys."""
    if folder == folder.parent:
        return [each for each in entries if each.is_file()]
    if folder == _home():
        return [each for each in entries if not each.name.startswith(".")]
    return entries


def _home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))

"""Which of Python's audit events write to files.

The processes in a project's copy load this file too, so it must run alone and on older Pythons.
"""

from __future__ import annotations

import os
from typing import Any, NamedTuple

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Write(NamedTuple):
    path: str
    follows_links: bool = False
    """Whether it changes what a link at `path` leads to, and not the link."""
    keeps_content: bool = True
    is_shared: bool = False
    """Whether others may well write there at the same time, as to a log or a database."""
    reaches_inside: bool = False
    """Whether, of a folder, it changes all that it holds."""

    @property
    def real_path(self) -> str:
        """The place that changes."""
        if self.follows_links:
            return os.path.realpath(self.path)
        folder, name = os.path.split(os.path.abspath(self.path))
        return os.path.join(os.path.realpath(folder), name)


# For each event: the position of each path that it changes, that of its `dir_fd`, and whether it
# follows links.
_CHANGES: dict[str, list[tuple[int, int | None, bool]]] = {
    "os.chmod": [(0, 2, True)],
    "os.chown": [(0, 3, True)],
    "os.link": [(0, 2, True), (1, 3, False)],
    "os.mkdir": [(0, 2, False)],
    "os.remove": [(0, 1, False)],
    "os.rename": [(0, 2, False), (1, 3, False)],
    "os.rmdir": [(0, 1, False)],
    "os.symlink": [(1, 2, False)],
    "os.truncate": [(0, None, True)],
    "os.utime": [(0, 3, True)],
    "shutil.rmtree": [(0, 1, True)],
}
_REACH_INSIDE = "os.rename", "shutil.rmtree"
_NO_FOLDER = (), (None,), (-1,)
EVENTS = frozenset(["open", "sqlite3.connect", *_CHANGES])


def writes_in(event: str, arguments: tuple[Any, ...]) -> list[Write]:
    """Read one of `EVENTS`. An open file, or a path from an open folder, cannot be placed."""
    if event == "open":
        return _opened(arguments[0], arguments[2])
    if event == "sqlite3.connect":
        return _connected(os.fsdecode(arguments[0]))
    writes = []
    for position, folder, follows_links in _CHANGES[event]:
        if isinstance(arguments[position], int):
            continue
        path = os.fsdecode(arguments[position])
        has_folder = folder is not None and arguments[folder : folder + 1] not in _NO_FOLDER
        is_in_vain = event == "os.mkdir" and os.path.lexists(path)
        if (os.path.isabs(path) or not has_folder) and not is_in_vain:
            writes.append(Write(path, follows_links, reaches_inside=event in _REACH_INSIDE))
    return writes


def _opened(path: Any, flags: int) -> list[Write]:
    if isinstance(path, int) or not flags & _WRITING:
        return []
    return [Write(os.fsdecode(path), True, not flags & os.O_TRUNC, bool(flags & os.O_APPEND))]


def _connected(database: str) -> list[Write]:
    options = ""
    if database.startswith("file:"):
        from urllib.parse import unquote, urlsplit

        address = urlsplit(database)
        database, options = unquote(address.path), address.query
    writes_nothing = {"mode=ro", "mode=memory", "immutable=1"} & set(options.split("&"))
    if writes_nothing or database in ("", ":memory:"):
        return []
    return [Write(database, follows_links=True, is_shared=True)]

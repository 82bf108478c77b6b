"""Seeing each write that Python makes before it happens, through an audit hook."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_EVENTS = {"open", "os.mkdir", "os.remove", "os.rename", "os.truncate", "shutil.rmtree"}


class Write(NamedTuple):
    path: Any
    follows_links: bool = False
    """Whether it changes what a link at `path` leads to, and not the link."""
    keeps_content: bool = True
    only_adds: bool = False


_watchers: list[Callable[[Write], None]] = []
_one_at_a_time = threading.RLock()
_thread = threading.local()


@contextmanager
def watching(watcher: Callable[[Write], None]) -> Iterator[None]:
    """Tell `watcher` of each write, but for its own."""
    _add_hook()
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


@cache
def _add_hook() -> None:
    sys.addaudithook(_on_event)
    if hasattr(os, "register_at_fork"):  # a forked child would keep backups that nobody restores
        os.register_at_fork(after_in_child=_watchers.clear)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watchers or event not in _EVENTS or getattr(_thread, "is_watcher", False):
        return
    for write in _writes(event, arguments):
        if isinstance(write.path, int):
            continue
        with _one_at_a_time:
            _thread.is_watcher = True
            try:
                for watcher in _watchers:
                    watcher(write._replace(path=os.fsdecode(write.path)))
            finally:
                _thread.is_watcher = False


def _writes(event: str, arguments: tuple[Any, ...]) -> list[Write]:
    """Read an event. A path that is relative to an open folder cannot be placed."""
    match event, arguments:
        case "open", (path, _, flags) if flags & _WRITING:
            keeps_content = not flags & os.O_TRUNC
            # tempfile opens a folder to make a file in it.
            return [Write(path, True, keeps_content, only_adds=os.path.isdir(path))]
        case "os.truncate", (path, _):
            return [Write(path, follows_links=True)]
        case "shutil.rmtree", (path, None | -1):
            return [Write(path, follows_links=True)]
        case "os.remove", (path, -1):
            return [Write(path)]
        case "os.rename", (source, target, -1, -1):
            return [Write(source), Write(target)]
        case "os.mkdir", (path, _, -1):
            return [Write(path, only_adds=True)]
    return []

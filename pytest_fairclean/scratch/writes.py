"""Seeing each write that Python makes before it happens, through an audit hook."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from .write_events import EVENTS, Write, writes_in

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
    if not _watchers or event not in EVENTS or getattr(_thread, "is_watcher", False):
        return
    for write in writes_in(event, arguments):
        with _one_at_a_time:
            _thread.is_watcher = True
            try:
                for watcher in _watchers:
                    watcher(write)
            finally:
                _thread.is_watcher = False

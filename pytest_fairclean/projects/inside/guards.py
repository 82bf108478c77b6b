"""Stopping Python code that reaches out of its copy. This prevents accidents, and is no sandbox."""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from typing import TYPE_CHECKING, Any

from .rules import Rules, is_within

if TYPE_CHECKING:
    from ...scratch.write_events import EVENTS, Write, writes_in
else:  # sitecustomize has added its folder to this package
    from .write_events import EVENTS, writes_in

_SENDING = {"socket.connect", "socket.sendto", "socket.sendmsg"}
_LOOKING_UP = {"socket.getaddrinfo", "socket.gethostbyname"}
_WATCHED = {*EVENTS, *_SENDING, *_LOOKING_UP}
_DEVICES = "/dev", "/proc"


class Guards:
    """An audit hook."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._checking: set[int] = set()
        """The threads that are in a check, which opens files too."""

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED or get_ident() in self._checking:
            return
        self._checking.add(get_ident())
        try:
            self._check(event, arguments)
        finally:
            self._checking.discard(get_ident())

    def _check(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SENDING:
            self._check_address(arguments[1])
        elif event in _LOOKING_UP:
            self._check_host(arguments[0])
        elif writes := writes_in(event, arguments):
            for write in writes:
                self._check_write(write)
        elif event == "open" and not isinstance(arguments[0], int):
            self._check_read(os.fsdecode(arguments[0]))
            self._check_left_over(os.fsdecode(arguments[0]))

    def _check_address(self, address: Any) -> None:
        if self._rules.network or address is None:
            return
        if isinstance(address, tuple):
            self._refuse_network(":".join(map(str, address[:2])))
        elif not self._may_write(path := os.path.realpath(os.fsdecode(address).lstrip("\0"))):
            self._refuse_network(path)

    def _check_host(self, host: Any) -> None:
        """Refuse to look up another machine, which fails before `connect` where there is no DNS."""
        if self._rules.network or not host:
            return
        name = os.fsdecode(host)
        is_address = ":" in name or name.replace(".", "").isdigit()
        if not is_address and name not in ("localhost", sys.modules["_socket"].gethostname()):
            self._refuse_network(name)

    def _refuse_network(self, where: str) -> None:
        self._rules.stop(
            f"It tried to connect to {where}. A gate trains many times, and each run could change "
            "what your team relies on. Switch that off with env=, or allow it with network=True."
        )

    def _may_write(self, path: str) -> bool:
        writable = self._rules.writable
        if writable is None or any(is_within(path, each) for each in [*writable, *_DEVICES]):
            return True
        is_compiled_code = "__pycache__" in path.split(os.sep)
        return is_compiled_code and self._rules.name_in_work_tree(path) is None

    def _check_write(self, write: Write) -> None:
        if not self._may_write(path := write.real_path):
            self._rules.stop(
                f"It tried to write to {path}, outside its copy. Point it to a relative path with "
                f"env= or in the command, or allow it with writable=[{os.path.dirname(path)!r}] "
                "if it is never read back, as a cache is."
            )

    def _check_left_over(self, path: str) -> None:
        """Stop a read of what another run may have left in a folder that all can write to."""
        rules = self._rules
        if not rules.writable or len(rules.writable) == 1 or not os.path.isfile(path):
            return
        own, *shared = rules.writable
        path = os.path.realpath(path)
        if is_within(path, own) or not any(is_within(path, folder) for folder in shared):
            return
        is_installed = "site-packages" in path or is_within(path, sys.base_prefix)
        if not is_installed and os.stat(path).st_ctime_ns < os.stat(rules.started).st_mtime_ns:
            rules.stop(
                f"It reads {path}, which lies in writable= and which it did not write itself. One "
                "side could get the other's results there. Point it to a relative path with env= "
                "or in the command, or name only the folders that it writes to and never reads."
            )

    def _check_read(self, path: str) -> None:
        rules = self._rules
        name = rules.is_ref and rules.name_in_work_tree(os.path.abspath(path))
        if not name or not os.path.isfile(path) or _is_showing_source():
            return
        import filecmp

        ours = os.path.join(rules.root, name)
        if not (os.path.isfile(ours) and filecmp.cmp(path, ours, shallow=False)):
            rules.stop(
                f"It opens {path} in the work tree, so the ref would run with today's file. Find "
                "it by a relative path, or from __file__. If git ignores it and both sides should "
                f"share it, pass include=[{name!r}]."
            )


def _is_showing_source() -> bool:
    """Tell whether the file is opened for a traceback or a warning."""
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "linecache":
        frame = frame.f_back
    return frame is not None

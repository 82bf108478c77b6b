"""The process in which a ref's code runs. It keeps no state, so any process can start its own."""

import atexit
import os
import pickle
import subprocess
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...arrays import digest
from ...errors import UsageError
from ..copies.copy import lent_copy
from ..processes.group import Group
from ..processes.surroundings import Surroundings, complaint_in, last_output, log_of

_MOST_INTERPRETERS = 3


@dataclass(frozen=True, eq=False)
class Revision:
    """A ref, and how its modules are found."""

    ref: str
    commit: str
    surroundings: Surroundings

    @cached_property
    def token(self) -> str:
        """Equal where one process can serve both."""
        around = self.surroundings
        places = around.snapshot.work_tree, around.cwd, around.import_path, around.last_resorts
        return digest(self.commit, self.code_hash, repr(places))

    @cached_property
    def code_hash(self) -> str:
        return self.surroundings.snapshot.digest[:16]

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """Send a request to its process, which is started if need be, and wait for the reply."""
        with _lock:
            key = os.getpid(), self.token
            while True:
                interpreter = _running.pop(key, None) or _Interpreter(self)
                try:
                    reply = interpreter.ask(request)
                except BaseException:
                    interpreter.close()
                    raise
                if reply is not None:
                    break
                interpreter.close()
            _running[key] = interpreter
            _close_all(but=_MOST_INTERPRETERS)
            return reply


class _Interpreter:
    def __init__(self, revision: Revision) -> None:
        self._revision = revision
        surroundings = revision.surroundings
        with ExitStack() as stack:
            self._copy = copy = stack.enter_context(lent_copy())
            copy.reset(surroundings.snapshot)
            (copy.root / surroundings.cwd).mkdir(parents=True, exist_ok=True)
            self._inherited = dict(os.environ)
            self._variables = surroundings.entered(copy, self._inherited)
            with log_of(copy).open("wb") as log:
                self._group = Group(
                    surroundings.python_running(copy, "server"),
                    cwd=copy.root / surroundings.cwd,
                    env=self._variables,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                )
            stack.callback(self._group.close)
            self.close = stack.pop_all().close

    def ask(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """Return None if it has to be asked afresh, with the LFS objects that it read."""
        surroundings = self._revision.surroundings
        process = self._group.process
        assert process.stdin
        assert process.stdout
        if self._inherited != os.environ:
            self._inherited = dict(os.environ)
            self._variables = surroundings.entered(self._copy, self._inherited)
        try:
            pickle.dump(request | {"variables": self._variables}, process.stdin)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            reply = None
        if self._copy.fetch_what_was_read(surroundings.snapshot):
            return None
        title = f"The code from {self._revision.ref}"
        if complaint := complaint_in(self._copy):
            raise UsageError(f"{title} was stopped. {complaint}")
        if reply is None:
            raise UsageError(f"{title} ended its process. {last_output(self._copy)}")
        return reply


_lock = threading.RLock()
_running: dict[tuple[int, str], _Interpreter] = {}
"""By the process that started it and its revision, the longest unused first."""


@atexit.register
def _close_all(but: int = 0) -> None:
    ours = [key for key in _running if key[0] == os.getpid()]
    for key in ours[: max(0, len(ours) - but)]:
        _running.pop(key).close()

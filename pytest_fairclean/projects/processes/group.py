"""A process and all that it starts, which end together however this process ends."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

_KILL_THE_GROUP_WHEN_INPUT_ENDS = ["/bin/sh", "-c", "read line; kill -s KILL 0"]


class Group:
    """Its leader waits on a pipe from us, which the system closes even if we are killed."""

    def __init__(self, command: str | Sequence[str], **options: Any) -> None:
        self._leader = None
        if os.name == "posix":
            self._leader = subprocess.Popen(
                _KILL_THE_GROUP_WHEN_INPUT_ENDS, stdin=subprocess.PIPE, process_group=0
            )
            options["process_group"] = self._leader.pid
        try:
            self.process = subprocess.Popen(command, shell=isinstance(command, str), **options)
        except BaseException:
            self._end_leader()
            raise

    def kill(self) -> None:
        """Kill all its processes. Any thread may call this."""
        if self._leader is not None and self._leader.returncode is None:
            with suppress(ProcessLookupError, PermissionError):  # none is left
                os.killpg(self._leader.pid, signal.SIGKILL)
        self.process.kill()

    def close(self) -> None:
        """Kill whatever still runs, and wait for it."""
        self.kill()
        with suppress(BrokenPipeError), self.process:
            pass
        self._end_leader()

    def _end_leader(self) -> None:
        if self._leader is not None:
            self._leader.communicate()

"""Running one command of a project in its copy, and saying why it failed."""

import os
import shlex
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...errors import UsageError
from ..copies.copy import Copy
from .group import Group
from .surroundings import complaint_in, last_output, log_of


@dataclass(frozen=True)
class Command:
    """It can be put to any copy, and so to one that was moved."""

    title: str
    line: Callable[[Copy], str]
    variables: Callable[[Copy], Mapping[str, str]]
    cwd: str
    timeout: float | None
    setting: str
    """Says where it ran and what it had, since a wrong argument is a likely cause of failure."""


class Failure(Exception):
    """A command did not succeed. The argument says how it ended."""

    def __init__(self, command: Command, ending: str) -> None:
        super().__init__(ending)
        self.command = command

    def worded(self, copy: Copy, keep: bool) -> UsageError:
        """Make the error for users. To `keep` the copy lets them repeat the command."""
        lines = [f"{self.command.title} {self}", last_output(copy)]
        if keep:
            lines += [
                "Its copy is kept until the next run. To repeat the command there:",
                f"    sh {shlex.quote(_script_for(self.command, copy.set_aside()))}",
            ]
        return UsageError("\n".join(lines))


class Runner:
    """Runs commands, from any thread, until it is stopped."""

    def __init__(self) -> None:
        self._groups: set[Group] = set()
        self.is_stopped = False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Runner, ()

    def stop(self) -> None:
        self.is_stopped = True
        for group in list(self._groups):
            group.kill()

    def run(self, command: Command, copy: Copy) -> None:
        with log_of(copy).open("wb") as log:
            group = Group(
                command.line(copy),
                cwd=copy.root / command.cwd,
                env=command.variables(copy),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            self._groups.add(group)
            if self.is_stopped:
                group.kill()
            status = group.process.wait(command.timeout)
        except subprocess.TimeoutExpired:
            ending = f"was ended after {command.timeout:g} seconds. To wait longer, raise timeout=."
            raise Failure(command, ending) from None
        finally:
            self._groups.discard(group)
            group.close()
        if complaint := complaint_in(copy):
            raise UsageError(f"{command.title} was stopped. {complaint}")
        if status:
            raise Failure(command, f"failed with status {status}. {command.setting}")


def _script_for(command: Command, copy: Copy) -> str:
    variables = [f"{name}={value}" for name, value in command.variables(copy).items()]
    words = ["env", "-i", *variables, "/bin/sh", "-c", command.line(copy)]
    script = copy.folder / "repeat.sh"
    folder = shlex.quote(str(copy.root / command.cwd))
    script.write_bytes(os.fsencode(f"cd {folder} && exec {shlex.join(words)}\n"))
    return str(script)

"""The environment and the rules of the processes in a copy."""

import json
import os
import re
import shlex
import shutil
import site
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...scratch.folders import own_path
from ...scratch.mirror import working_folder
from ..copies.copy import Copy
from ..copies.snapshot import Snapshot
from ..inside import rules as inside
from ..inside.rules import Rules, is_within

_STARTUP = Path(inside.__file__).with_name("startup")
_PACKAGE = _STARTUP.parents[2]
_NEEDED_TO_RUN = re.compile(
    r"PATH|PYTHONPATH|LANG|LC_\w+|TZ|(DY)?LD_LIBRARY_PATH|JAVA_HOME|R_HOME|R_LIBS\w*"
    r"|CUDA_VISIBLE_DEVICES|SYSTEMROOT|COMSPEC|PATHEXT"
)
_THREADS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"
_LAST_LINES = 30
_LAST_BYTES = 6_000


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What stays the same for one side, whichever copy it runs in."""

    snapshot: Snapshot
    cwd: str
    import_path: Sequence[str]
    """For functions, with the repository's folders as they are in the work tree."""
    python: str = sys.executable
    network: bool = True
    writable: Sequence[str] | None = None
    """Folders outside the copy. None is everywhere."""
    last_resorts: Sequence[str] = ()

    def rules(self, copy: Copy, seed: int | None = None) -> Rules:
        return Rules(
            work_tree=str(self.snapshot.work_tree),
            root=str(copy.root),
            is_ref=self.snapshot.commit is not None,
            foreign=foreign_folders(self.python),
            seed=seed,
            network=self.network,
            writable=None if self.writable is None else [str(copy.folder), *self.writable],
            modules=self.snapshot.modules,
            changed_modules=self.snapshot.changed_modules,
            started=str(copy.started),
            last_resorts=[str(copy.root / folder) for folder in self.last_resorts],
            complaints=str(copy.own / "complaints"),
        )

    def relocated(self, text: str, copy: Copy) -> str:
        """Point the paths in a command or a variable to the copy, where they name the work tree."""
        rules = self.rules(copy)
        path = rf"(?<![\w.-]){re.escape(rules.work_tree)}(?![\w.-])[^\s:;'\"]*"

        def moved(match: re.Match[str]) -> str:
            is_teams = rules.name_in_work_tree(match[0])
            return match[0].replace(rules.work_tree, rules.root, 1) if is_teams else match[0]

        return re.sub(path, moved, text)

    def entered(
        self, copy: Copy, variables: Mapping[str, str], seed: int | None = None
    ) -> dict[str, str]:
        """Give the variables under which Python follows the copy's rules."""
        file = copy.own / "rules.json"
        file.write_text(json.dumps(vars(self.rules(copy, seed))), "utf-8")
        moved = {name: self.relocated(value, copy) for name, value in variables.items()}
        return moved | {
            inside.VARIABLE: str(file),
            "PYTHONPATH": _joined([_STARTUP, moved.get("PYTHONPATH")]),
        }

    def bare(
        self, copy: Copy, stated: Mapping[str, str], seed: int, threads: int
    ) -> dict[str, str]:
        """Give an environment with a scratch home, and none of our secrets."""
        (copy.own / "seed.R").write_text(f"set.seed({seed % 2**31})\n")
        variables = {
            **{name: value for name, value in os.environ.items() if _NEEDED_TO_RUN.fullmatch(name)},
            **dict.fromkeys(["HOME", "USERPROFILE"], str(copy.own / "home")),
            **dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(copy.own / "tmp")),
            **dict.fromkeys(_THREADS, str(threads)),
            "PYTHONHASHSEED": str(seed),
            "PYTHONPYCACHEPREFIX": str(copy.bytecode),
            "PYTHONUNBUFFERED": "1",
            "PYTHONUSERBASE": site.getuserbase(),
            "R_PROFILE_USER": str(copy.own / "seed.R"),
            **stated,
        }
        variables = self.entered(copy, variables, seed)
        programs = [self._launchers(copy), Path(self.python).parent, variables.get("PATH")]
        return variables | {"PATH": _joined(programs)}

    def todays_code_run_in(self, copy: Copy) -> str | None:
        """Name a folder of the work tree from which a Python without our rules has imported.

        Only such a Python keeps the prefix of `bare`, under which it compiles whatever it imports.
        """
        rules = self.rules(copy)
        for folder, _, files in os.walk(copy.bytecode):
            source = folder.removeprefix(str(copy.bytecode))
            if files and not is_within(source, str(_PACKAGE)) and rules.name_in_work_tree(source):
                shutil.rmtree(copy.bytecode)
                return source
        return None

    def python_running(self, copy: Copy, module: str) -> list[str]:
        """Give the command for a module of `inside`, which imports as this process does."""
        code = f"import sys, fairclean_inside.{module} as ours; "
        if self.python == sys.executable:
            rules = self.rules(copy)
            path = list(map(rules.relocated, self.import_path))
            code += f"sys.path[:] = {path!r}; "
        # With -c alone, a file in the working folder could hide a module that we import.
        code = f"import sys; here = sys.path.pop(0); {code}sys.path.append(here); ours.main()"
        return [self.python, "-c", code]

    def _launchers(self, copy: Copy) -> Path:
        """Write the `python` of commands, which keeps the rules if they set their own path."""
        path = f'{shlex.quote(str(_STARTUP))}"${{PYTHONPATH:+:$PYTHONPATH}}"'
        for name in "python", "python3":
            launcher = copy.own / "bin" / name
            launcher.write_text(
                f'#!/bin/sh\nPYTHONPATH={path} exec {shlex.quote(self.python)} "$@"\n'
            )
            launcher.chmod(0o700)
        return copy.own / "bin"


def foreign_folders(python: str) -> list[str]:
    """List the folders that are no part of a work tree, though they may lie in it."""
    folders = own_path(""), Path(python).parent.parent, tempfile.gettempdir(), sys.prefix
    return [os.path.realpath(str(folder)) for folder in folders]


def import_path() -> list[str]:
    """Give this process's `sys.path`, as absolute paths."""
    return [os.path.normpath(working_folder() / entry) for entry in sys.path]


def complaint_in(copy: Copy) -> str | None:
    """Say why a process in the copy was stopped, if one was."""
    file = copy.own / "complaints"
    return file.read_text("utf-8").splitlines()[0] if file.exists() else None


def log_of(copy: Copy) -> Path:
    return copy.own / "output"


def last_output(copy: Copy) -> str:
    """Word the end of what the last command printed."""
    with log_of(copy).open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - _LAST_BYTES))
        lines = log.read().decode(errors="replace").splitlines()[-_LAST_LINES:]
    return "\n    ".join(["Its last output:", *lines]) if lines else "It printed nothing."


def _joined(folders: Iterable[object]) -> str:
    return os.pathsep.join(str(folder) for folder in folders if folder)

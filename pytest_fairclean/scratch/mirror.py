"""Running the team's code so that their files are afterwards as they were.

It runs in a mirror of the working folder, since files that are written from C pass every hook.
A write from Python that would still reach a file of the project is undone afterwards.
Any other change to its files is told of.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..authorship import KNOWN_LIBRARIES, OUR_PACKAGE, code_in, is_teams, library_of
from .backups import Backups
from .folders import is_scratch, new_folder
from .layout import layout_around, project_of
from .tree import Tree
from .watch import telling_of_changes
from .write_events import Write
from .writes import watching

_WRITE_NO_FILES = {*KNOWN_LIBRARIES, *sys.stdlib_module_names, OUR_PACKAGE, "polars", "pyarrow"}


@dataclass(frozen=True)
class Mirror:
    """Where the team's code runs. It can be sent to a worker."""

    top: str | None
    """None where the system allows no links, and the code must run in the working folder."""
    working: Path
    projects: frozenset[Path]
    """The folders whose files are put back."""
    ours: frozenset[Path] = frozenset()
    """Folders that we write to on purpose."""

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Work in the mirror. All threads have one working folder, so the last to leave ends it."""
        with _state.lock:
            if not _state.visitors:
                _state.leave = self._enter()
            _state.visitors += 1
        try:
            yield
        finally:
            with _state.lock:
                _state.visitors -= 1
                if not _state.visitors:
                    _state.leave.close()

    def _enter(self) -> ExitStack:
        backups = Backups()
        with ExitStack() as stack:
            _state.inside = self
            stack.callback(setattr, _state, "inside", None)
            stack.callback(backups.restore)
            stack.enter_context(watching(lambda write: self._before(write, backups)))
            if self.top and os.path.isdir(self.top):  # a worker may be on another machine
                stack.enter_context(_imports_from(self.working))
                with suppress(FileNotFoundError):  # a worker's folder may be gone
                    stack.callback(os.chdir, os.getcwd())
                os.chdir(Tree(self.top).place_of(str(self.working)))
            return stack.pop_all()

    def _before(self, write: Write, backups: Backups) -> None:
        """Keep a write in the mirror or, if it is meant for a real file, keep that file."""
        path = os.path.abspath(write.path)
        if not write.follows_links:
            path = os.path.dirname(path)
        if self.top and Tree(self.top).holds(path):
            Tree(self.top).detach(path, keeps_content=write.keeps_content)
            return
        real = Path(write.real_path)
        is_a_tools = any(is_scratch(part) or part == "__pycache__" for part in real.parts)
        if is_a_tools or _is_in(real, self.ours | _state.ours):
            return
        if not (_is_in(real, self.projects) or _is_in(Path(path), self.projects)):
            return
        if write.is_shared and real.exists():  # to put it back might undo what others add
            _state.shared.add(str(real))
        elif write.reaches_inside or real.is_symlink() or not real.is_dir():
            backups.keep(str(real), in_place=write.follows_links and not write.reaches_inside)


@dataclass
class _State:
    lock: threading.RLock = field(default_factory=threading.RLock)
    visitors: int = 0
    leave: ExitStack = field(default_factory=ExitStack)
    inside: Mirror | None = None
    mirrored: Path | None = None
    """The working folder that the tree was last made to match."""
    matches: int = 0
    files: list[str] = field(default_factory=list)
    """Those of the project."""
    shared: set[str] = field(default_factory=set)
    """Real files that the team's code has opened to add to."""
    code_folders: set[Path] = field(default_factory=set)
    ours: set[Path] = field(default_factory=set)


_state = _State()


def mirrored(*systems: Any) -> AbstractContextManager[None]:
    """Run a call in a mirror of the files as they are now, if its systems may write to any."""
    code = [each for each in code_in(systems) if library_of(each) not in _WRITE_NO_FILES]
    if not code:
        return nullcontext()
    modules = [sys.modules.get(getattr(each, "__module__", "")) for each in code if is_teams(each)]
    files = {file for module in modules if (file := getattr(module, "__file__", None))}
    _state.code_folders |= {project_of(Path(file).resolve().parent) for file in files}
    return _in_mirror(afresh=True)


@contextmanager
def mirrored_again() -> Iterator[None]:
    """Run a result's systems once more, among the files that they wrote, if they had a mirror."""
    with _in_mirror(afresh=False) if _state.mirrored else nullcontext():
        yield


def in_this_mirror(job: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make `job` run in the mirror that this process is in, if any, when a worker gets it."""
    if _state.inside is None:
        return job
    return partial(_run_in, replace(_state.inside, ours=frozenset(_state.ours)), job)


def _run_in(mirror: Mirror, job: Callable[[Any], Any], item: Any) -> Any:
    with mirror.entered():
        return job(item)


def times_renewed() -> int:
    """Count how often the mirror was made to match the real files, which undoes writes to it."""
    return _state.matches


def working_folder() -> Path:
    """Give the real working folder, also from inside the mirror."""
    return _state.inside.working if _state.inside else Path.cwd()


def our_folder(path: str | os.PathLike[str]) -> Path:
    """Give the real place of a folder that we write to on purpose, such as the cache."""
    folder = working_folder() / Path(path).expanduser()
    _state.ours.add(folder.resolve())
    return folder


@contextmanager
def _in_mirror(afresh: bool) -> Iterator[None]:
    with ExitStack() as stack:
        with _state.lock:
            mirror = _state.inside
            if mirror is None:
                mirror = _up_to_date(afresh)
                stack.enter_context(_telling_of_changes())
            stack.enter_context(mirror.entered())
        yield


def _up_to_date(afresh: bool) -> Mirror:
    working = Path.cwd()
    tree = _tree(os.getpid())
    if tree and (afresh or working != _state.mirrored):
        layout = layout_around(working)
        tree.match(layout)
        _state.matches += 1
        _state.files = [*layout.copies, *layout.not_copied]
    _state.mirrored = working
    projects = frozenset([project_of(working), *_state.code_folders])
    return Mirror(tree.top if tree else None, working, projects)


@cache
def _tree(process: int) -> Tree | None:
    top = new_folder("mirror")
    try:
        (top / "link").symlink_to(top)
    except OSError:  # Windows, outside its developer mode
        return None
    return Tree(str(top))


@contextmanager
def _imports_from(working: Path) -> Iterator[None]:
    """Let a notebook's "" on `sys.path` mean the real folder, as modules outlast the mirror."""
    given = list(sys.path)
    pinned = [each if os.path.isabs(each) else str(working / each) for each in given]
    sys.path[:] = pinned
    try:
        yield
    finally:
        originals = dict(zip(map(id, pinned), given, strict=True))
        sys.path[:] = [originals.get(id(each), each) for each in sys.path]


def _telling_of_changes() -> AbstractContextManager[None]:
    def is_ours(path: str) -> bool:
        return _is_in(Path(path), frozenset(_state.ours))

    if (tree := _tree(os.getpid())) is None:
        return nullcontext()
    _state.shared.clear()
    return telling_of_changes(project_of(Path.cwd()), _state.files, tree, is_ours, _state.shared)


def _is_in(path: Path, folders: frozenset[Path]) -> bool:
    return not folders.isdisjoint([path, *path.parents])

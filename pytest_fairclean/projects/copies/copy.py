"""A folder that is made to hold a snapshot, by writing only the files that are not yet right."""

import os
import shutil
import stat
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path, PurePosixPath

from ...errors import UsageError
from ...scratch.folders import new_folder
from ...scratch.layout import Stamp, stamp_of
from .files import File
from .repository import add_reading_store
from .snapshot import Snapshot

_LONG_AGO = 1_000_000_000
"""From when files were last read and written, so that any use shows, and `make` has work to do."""
_KEPT = "fairclean-failed-"
_STARTED = time.time()

_idle: dict[int, list["Copy"]] = defaultdict(list)
"""By process, as a forked one must not share its parent's."""


class Copy:
    """The repository is in `root`. Beside it, `own` holds a home and our files for one run."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or new_folder("copy")
        self.root = self.folder / "repository"
        self.own = self.folder / "own"
        self.started = self.own / "started"
        self.bytecode = self.folder / "bytecode"
        self._order: dict[str, int] = {}
        self._written: dict[str, tuple[File, Stamp | None]] = {}

    def reset(self, snapshot: Snapshot) -> None:
        """Make it hold this snapshot, and nothing that an earlier run has left."""
        _remove(self.own)
        for name in "home", "tmp", "bin":
            (self.own / name).mkdir(parents=True)
        files = dict(snapshot.files)
        self._order = snapshot.order
        parents = {name.rpartition("/")[0] for name in [*files, *snapshot.links]}
        folders = _with_parents(parents | snapshot.folders)
        self.root.mkdir(exist_ok=True)
        intact = set(self._prune("", files, folders))
        self._written = {name: self._written[name] for name in intact}
        taken = files.keys() | snapshot.links.keys()
        for name in sorted(folders - taken):
            with suppress(FileExistsError, FileNotFoundError):  # the latter below a file or link
                (self.root / name).mkdir()
        for name in files.keys() - intact:
            self._write(name, files[name])
        for name, target in snapshot.links.items():
            (self.root / name).symlink_to(self._link_target(snapshot.work_tree, name, target))
        add_reading_store(self.root, snapshot.store, snapshot.head)  # scripts may record the commit
        self._wait_for_the_clock()
        self.started.touch()

    def _wait_for_the_clock(self) -> None:
        """Let the disk's coarse clock tick, so that any write from now on changes a stamp."""
        os.utime(self.own)
        written = self.own.stat().st_mtime_ns
        while self.own.stat().st_mtime_ns == written:
            time.sleep(0.001)
            os.utime(self.own)

    def _prune(self, folder: str, files: dict[str, File], folders: set[str]) -> Iterator[str]:
        """Remove what does not belong in a folder, and yield the files that are still right."""
        with os.scandir(self.root / folder) as found:
            entries = list(found)
        for entry in entries:
            name = folder + entry.name
            if entry.is_dir(follow_symlinks=False) and name in folders and name not in files:
                yield from self._prune(f"{name}/", files, folders)
            elif name in files and self._is_intact(name, files[name], entry):
                yield name
            else:
                _remove(Path(entry))

    def _is_intact(self, name: str, wanted: File, entry: os.DirEntry[str]) -> bool:
        if name not in self._written or wanted.unfetched_from:
            return False
        file, stamp = self._written[name]
        is_wanted = file.digest == wanted.digest and not file.unfetched_from
        is_in_order = entry.stat(follow_symlinks=False).st_mtime == self._time_of(name)
        return is_wanted and is_in_order and stamp == stamp_of(entry.path)

    def _time_of(self, name: str) -> int:
        return _LONG_AGO + self._order.get(name, 0)

    def _write(self, name: str, file: File) -> None:
        path = os.path.join(self.root, name)
        with suppress(FileNotFoundError):
            shutil.copyfile(file.source, path)
            if stamp_of(file.source) == file.stamp:
                os.chmod(path, os.stat(file.source).st_mode | stat.S_IWUSR)
                os.utime(path, (_LONG_AGO, self._time_of(name)))
                self._written[name] = file, stamp_of(path)
                return
        raise UsageError(f"{name} was changed while the gate ran. Run it again.")

    def _link_target(self, work_tree: Path, name: str, target: str) -> Path:
        """Keep a link into the repository inside the copy, and any other where it led."""
        place = Path(os.path.normpath((work_tree / name).parent / target))
        if os.path.isabs(target):
            place = place.parent.resolve() / place.name
        if not place.is_relative_to(work_tree):
            return place
        inside = self.root / place.relative_to(work_tree)
        return Path(os.path.relpath(inside, (self.root / name).parent))

    def place_for(self, name: str) -> Path:
        """Clear the way to a file that we are to write, so that no link leads out of the copy."""
        path = self.root / name
        for parent in reversed(PurePosixPath(name).parents):
            folder = self.root / parent
            if folder.is_symlink() and not (real := folder.resolve()).is_relative_to(self.root):
                folder.unlink()
                folder.mkdir()
                for entry in real.glob("*"):
                    (folder / entry.name).symlink_to(entry)
        path.parent.resolve().mkdir(parents=True, exist_ok=True)
        _remove(path)
        return path

    def fetch_what_was_read(self, snapshot: Snapshot) -> bool:
        """Fetch the LFS objects whose pointers a program has read. Tell whether there were any."""
        pointers = [name for name, (file, _) in self._written.items() if file.unfetched_from]
        read = [name for name in pointers if _was_read(self.root / name) or not _shows_reads()]
        for name in read:
            snapshot.files[name] = snapshot.files[name].fetched(name)
        return bool(read)

    def set_aside(self) -> "Copy":
        """Move it to where it outlasts this run, for someone to look into a failure."""
        kept = Copy(Path(tempfile.mkdtemp(prefix=_kept_by_this_run())).resolve())
        self.root.rename(kept.root)
        self.own.rename(kept.own)
        return kept


@contextmanager
def lent_copy() -> Iterator[Copy]:
    """Lend a copy, for the caller to reset. One that is lent again needs few files written."""
    _remove_those_set_aside()
    idle = _idle[os.getpid()]
    try:
        copy = idle.pop()
    except IndexError:
        copy = Copy()
    try:
        yield copy
    finally:
        idle.append(copy)


@cache
def _remove_those_set_aside() -> None:
    """Remove the copies that failed in earlier runs. Those of other users refuse."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_KEPT}*"):
        with suppress(OSError):
            is_ours = folder.name.startswith(_kept_by_this_run())
            if not is_ours and folder.lstat().st_mtime < _STARTED:
                _remove(folder)


def _kept_by_this_run() -> str:
    """Give the start of their names, which is the same for all the workers of a run."""
    return f"{_KEPT}{os.environ.get('PYTEST_XDIST_TESTRUNUID', os.getpid())}-"


def _with_parents(folders: set[str]) -> set[str]:
    paths = map(PurePosixPath, folders)
    return {str(each) for path in paths for each in [path, *path.parents]} - {"."}


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _was_read(path: Path) -> bool:
    """Tell by its time of access, which programs in every language leave behind."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return True
    return status.st_mtime < _STARTED and status.st_atime != _LONG_AGO


@cache
def _shows_reads() -> bool:
    probe = new_folder("probe") / "file"
    probe.write_text("text")
    os.utime(probe, (_LONG_AGO, _LONG_AGO))
    probe.read_text()
    return _was_read(probe)

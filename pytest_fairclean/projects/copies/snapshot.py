"""What a copy holds: the files of the work tree or of a commit."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from ...arrays import digest
from ...errors import UsageError
from ...scratch.folders import new_folder
from .files import File
from .history import order_of_changes
from .repository import SUBMODULE, GitError, find_commit, git, listed, store_of

_SECRETS = ".env"
_INIT = "/__init__"
_NOT_FOR_SCRIPTS = "__pycache__/", ".egg-info/", ".dist-info/"
"""If they were empty, Python would take the last two for a broken install."""
_UNTRACKED = "--others", "--exclude-standard"
_WITHOUT_LFS = "filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false"


@dataclass(eq=False)
class Snapshot:
    """Names are paths from the top of the repository, with forward slashes."""

    work_tree: Path
    commit: str | None
    """None for the work tree as it is."""
    store: Path
    head: str | None = None
    """The commit that a script in the copy finds checked out."""
    files: dict[str, File] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    """Those that exist though they may hold no file."""
    included: list[str] = field(default_factory=list)
    """The git-ignored files among them, which are today's."""
    todays_names: list[str] = field(default_factory=list)
    order: dict[str, int] = field(default_factory=dict)
    """Higher for a file that was changed later."""
    hidden_changes: list[str] = field(default_factory=list)
    """The tracked files that are left out of a commit's copy, and are not the same today."""

    @property
    def contents(self) -> dict[str, str]:
        return {name: file.digest for name, file in self.files.items()} | self.links

    @property
    def digest(self) -> str:
        return digest(repr(sorted(self.contents.items())))

    @cached_property
    def modules(self) -> dict[str, list[str]]:
        """By name, the files of either side's modules and packages that lie in no package."""
        modules = defaultdict(set)
        for names in set(self.contents), set(self.todays_names):
            for name in names:
                if name.endswith(".py"):
                    stem = name.removesuffix(".py").removesuffix(_INIT)
                    parent, slash, module = stem.rpartition("/")
                    if f"{parent}{slash}__init__.py" not in names or not parent:
                        modules[module].add(name)
        return {module: sorted(names) for module, names in modules.items()}

    @cached_property
    def changed_modules(self) -> list[str]:
        """Those files of `modules` whose module or package is not the same today."""
        if self.commit is None:
            return []
        modules = {name for names in self.modules.values() for name in names}
        changed: set[str] = set()
        for name in self.files.keys() | self.todays_names:
            packages = [f"{folder}{_INIT}.py" for folder in PurePosixPath(name).parents]
            owners = modules.intersection([name, *packages]) - changed
            if owners and self.differs_today(name):
                changed |= owners
        return sorted(changed)

    def differs_today(self, name: str) -> bool:
        """Tell whether the work tree has another file of this name, or just one side has any."""
        today = self.work_tree / name
        if today.is_symlink():
            return self.links.get(name) != os.readlink(today)
        if name not in self.files or not today.is_file():
            return name in self.files or name in self.links or today.is_file()
        return File.read(str(today), self.store).hash != self.files[name].hash

    def differences(self, other: "Snapshot") -> list[str]:
        """List the files that one lacks, or holds with other contents."""
        return sorted({name for name, _ in self.contents.items() ^ other.contents.items()})

    def add(self, name: str, source: str, store: Path) -> None:
        if os.path.islink(source):
            self.links[name] = os.readlink(source)
        elif os.path.isfile(source):
            self.files[name] = File.read(source, store)

    def discard(self, name: str) -> None:
        self.files.pop(name, None)
        self.links.pop(name, None)


def take_snapshot(
    work_tree: Path, commit: str | None, include: Sequence[str] = (), without: str | None = None
) -> Snapshot:
    """List a commit's files, or the work tree's, with the git-ignored ones that `include` names."""
    today = dict(_todays_files(work_tree))
    head = commit or find_commit(work_tree, "HEAD")
    snapshot = Snapshot(work_tree, commit, store_of(work_tree), head, todays_names=list(today))
    if commit is None:
        for name, store in today.items():
            if name != without:
                snapshot.add(name, os.path.join(work_tree, name), store)
    else:
        stored = _checked_out(work_tree, commit)
        snapshot.files |= stored.files
        snapshot.links |= stored.links
    named = set(_matches(work_tree, include))
    _withhold(snapshot, named, without)
    # A file that git knows on either side belongs to that side alone.
    snapshot.included = sorted(
        name
        for name in named - today.keys() - snapshot.contents.keys() - {without}
        if os.path.lexists(work_tree / name)
    )
    for name in snapshot.included:
        snapshot.add(name, os.path.join(work_tree, name), snapshot.store)
    snapshot.order = order_of_changes(work_tree, head, with_edits=commit is None)
    snapshot.folders = set(_folders_without_files(work_tree))
    return snapshot


def _withhold(snapshot: Snapshot, named: set[str], without: str | None) -> None:
    """Leave out the file `without`, and each `.env` that is not named."""

    def is_withheld(name: str) -> bool:
        return name == without or (name.rpartition("/")[2] == _SECRETS and name not in named)

    withheld = set(filter(is_withheld, snapshot.contents))
    if snapshot.commit is not None:
        tracked = filter(is_withheld, listed(snapshot.work_tree, "ls-files"))
        snapshot.hidden_changes = sorted(filter(snapshot.differs_today, withheld.union(tracked)))
    for name in withheld:
        snapshot.discard(name)


def _todays_files(work_tree: Path) -> Iterator[tuple[str, Path]]:
    """Yield each name that git does not ignore, with the store of the repository that holds it."""
    store = store_of(work_tree)
    # An environment is no part of the project, though git may not have been told so.
    for name in listed(work_tree, "ls-files", "--cached", *_UNTRACKED, "--exclude=site-packages/"):
        path = os.path.join(work_tree, name)
        if os.path.exists(os.path.join(path, ".git")) and not os.path.islink(path):
            for inner, its_store in _todays_files(Path(path)):
                yield f"{name.rstrip('/')}/{inner}", its_store
        else:
            yield name, store


def _matches(work_tree: Path, patterns: Sequence[str]) -> Iterator[str]:
    for pattern in patterns:
        if not (found := list(work_tree.glob(pattern))):
            with suppress(GitError):  # or there is no commit
                if git(work_tree, "rev-list", "-1", "--all", "--", f":(literal){pattern}"):
                    yield pattern  # a ref has it, though today's side does not
                    continue
            raise UsageError(
                f"include= names {pattern!r}, and {work_tree} holds no such file. "
                "Give its path from the top of the repository."
            )
        for match in found:
            is_folder = match.is_dir() and not match.is_symlink()
            for path in match.rglob("*") if is_folder else [match]:
                if path.is_symlink() or path.is_file():
                    yield path.relative_to(work_tree).as_posix()


def _folders_without_files(work_tree: Path) -> Iterator[str]:
    """Yield the ignored and the empty folders, into which scripts expect to write."""
    for name in listed(work_tree, "ls-files", *_UNTRACKED, "--directory"):
        if name.endswith("/") and not any((work_tree / name).iterdir()):
            yield name.rstrip("/")
    for name in listed(work_tree, "ls-files", *_UNTRACKED, "--directory", "--ignored"):
        if name.endswith("/") and not name.endswith(_NOT_FOR_SCRIPTS):
            folder = work_tree / name
            # One level down is enough for data/processed, and spares walking an environment.
            inner = [path for path in folder.iterdir() if path.is_dir() and not path.is_symlink()]
            yield from (path.relative_to(work_tree).as_posix() for path in [folder, *inner])


@cache
def _checked_out(work_tree: Path, commit: str) -> Snapshot:
    """Write out a commit, once for each process."""
    snapshot = Snapshot(work_tree, commit, store_of(work_tree))
    _add_commit(snapshot, snapshot.store, commit, PurePosixPath())
    return snapshot


def _add_commit(snapshot: Snapshot, store: Path, commit: str, prefix: PurePosixPath) -> None:
    # `git archive` would need no index, but omits `export-ignore` files.
    folder = new_folder("commit")
    (target := folder / "files").mkdir()
    places = {"GIT_DIR": store, "GIT_WORK_TREE": target, "GIT_INDEX_FILE": folder / "index"}
    variables = {name: str(place) for name, place in places.items()}
    settings = [word for setting in _WITHOUT_LFS for word in ("-c", setting)]
    try:
        git(target, "read-tree", "--no-recurse-submodules", commit, variables=variables)
        git(target, *settings, "checkout-index", "--all", variables=variables)
        entries = git(target, "ls-files", "--stage", "-z", variables=variables)
    except GitError as error:
        raise UsageError(
            f"Cannot read commit {commit[:12]} in {store} ({error}). Run `git fetch` there."
        ) from None
    for entry in filter(None, entries.split("\0")):
        details, _, name = entry.partition("\t")
        mode, pinned, _ = details.split()
        if mode != SUBMODULE:
            snapshot.add(str(prefix / name), os.path.join(target, name), store)
        elif inner := _submodule_store(snapshot.work_tree / prefix / name, store, pinned):
            _add_commit(snapshot, inner, pinned, prefix / name)


def _submodule_store(today: Path, parent: Path, commit: str) -> Path | None:
    """Find where a submodule's commit is kept, though it may have been moved or removed since."""
    if (today / ".git").exists():
        return store_of(today)
    for folder, inner, names in os.walk(parent / "modules"):
        if "HEAD" in names:
            inner.clear()
            with suppress(GitError):
                variables = {"GIT_DIR": folder, "GIT_WORK_TREE": folder}
                git(parent, "cat-file", "-e", commit, variables=variables)
                return Path(folder)
    if today.is_dir():  # it is not checked out, so today's side does without it too
        return None
    raise UsageError(
        f"That ref has a submodule at {today}, whose commit {commit[:12]} is not on this machine. "
        "Check the ref out once, run `git submodule update --init`, and come back."
    )

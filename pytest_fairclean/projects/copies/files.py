"""One file of a snapshot, and fetching it if Git LFS holds it elsewhere."""

import hashlib
import os
import re
import stat
import threading
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import xxhash

from ...errors import UsageError
from ...scratch.folders import new_folder
from ...scratch.layout import Stamp, stamp_of
from .repository import GitError, add_reading_store, find_commit, git, listed

_POINTER = re.compile(rb"version https://git-lfs\S+\s.*?oid sha256:([0-9a-f]{64})", re.DOTALL)
_POINTER_BYTES = 1024
_REACHES_A_REMOTE = re.compile(r"(remote|url|http|credential|lfs)\.(?!storage$)|core\.sshcommand")
_FETCH_ANYTHING = {"lfs.fetchinclude": "", "lfs.fetchexclude": ""}
_fetching = threading.Lock()


@dataclass(frozen=True)
class File:
    source: str
    stamp: Stamp | None
    digest: str
    """Of the contents and the mode."""
    unfetched_from: Path | None = None
    """For an LFS pointer whose object is not on this machine, the store of its repository."""

    @property
    def hash(self) -> str:
        """Of the contents alone."""
        return self.digest.partition(" ")[0]

    @classmethod
    def read(cls, source: str, store: Path) -> "File":
        """Hash a file of the repository in `store`. An LFS pointer gives way to its object."""
        stamp = stamp_of(source)
        status = os.stat(source)
        is_program = bool(status.st_mode & stat.S_IXUSR)
        with open(source, "rb") as file:
            if status.st_size > _POINTER_BYTES:
                digest = hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
                return cls(source, stamp, f"{digest} {is_program}")
            contents = file.read()
        pointer = _POINTER.match(contents)
        if pointer:
            name = pointer[1].decode()
            if (local := store / "lfs" / "objects" / name[:2] / name[2:4] / name).is_file():
                return cls.read(str(local.resolve()), store)
        digest = f"{xxhash.xxh3_128_hexdigest(contents)} {is_program}"
        return cls(source, stamp, digest, store if pointer else None)

    def fetched(self, name: str) -> "File":
        """Download the object that this points to, to a scratch folder."""
        if self.unfetched_from is None:
            return self
        if not (local := File.read(self.source, self.unfetched_from)).unfetched_from:
            return local  # the team has fetched it since
        with _fetching:
            source = _download(self.unfetched_from, Path(self.source).read_bytes(), name)
        return replace(self, source=str(source), stamp=stamp_of(str(source)), unfetched_from=None)


@cache
def _download(store: Path, pointer: bytes, name: str) -> Path:
    folder = new_folder("lfs")
    # git-lfs keeps what it fetches in `.git`, so it gets one of its own, with the same remotes.
    add_reading_store(folder, store, find_commit(store, "HEAD"))
    variables = {"GIT_LFS_SKIP_SMUDGE": "0", "GIT_LFS_SKIP_DOWNLOAD_ERRORS": "0"}
    settings = [
        each.partition("\n") for each in listed(store, "config", "--local", "--includes", "--list")
    ]
    remotes = [(key, value) for key, _, value in settings if _REACHES_A_REMOTE.match(key)]
    for number, (key, value) in enumerate([*remotes, *_FETCH_ANYTHING.items()]):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        variables["GIT_CONFIG_COUNT"] = str(number + 1)
    try:
        with open(folder / "object", "wb") as output:
            git(
                folder,
                "lfs",
                "smudge",
                "--",
                name,
                variables=variables,
                given=pointer,
                output=output,
            )
    except GitError as error:
        raise UsageError(
            f"The code reads {name}, which Git LFS cannot fetch. Install git-lfs, and run "
            f"`git lfs fetch --all` where the remote has that file.\n{error}"
        ) from None
    return folder / "object"

"""Scores of fits that have been made, in memory and, given a folder, on disk.

An entry holds a model's scores and decisions and nothing of the data. Its key is a hash of all that
the fit gets, so it cannot go stale. Any entry that cannot be read is a miss.
"""

import contextlib
import os
import re
import threading
import uuid
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...arrays import digest
from ...models.model import Scored

MAX_DISK_BYTES = 512 * 2**20
MAX_MEMORY_BYTES = 128 * 2**20

_LEAST_CHARGE = 16 * 2**10
"""Tiny entries count as this large, which bounds their number too."""
_ENTRY = re.compile(r"[0-9a-f]{32}\.(npz|[0-9a-f]{32}\.part)")
_FIRST_MEMBER = b"seal.npy"
_FIRST_MEMBER_AT = 30
"""Where a zip file names its first member. That tells our entries from others' files."""


class _Memory:
    def __init__(self) -> None:
        self._entries: OrderedDict[str, Scored] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: str) -> Scored | None:
        return self._entries.get(key)

    def put(self, key: str, scored: Scored) -> None:
        with self._lock:
            if self._entries.setdefault(key, scored) is scored:
                self._bytes += sum(array.nbytes for array in scored)
            while self._bytes > MAX_MEMORY_BYTES:
                self._bytes -= sum(array.nbytes for array in self._entries.popitem(last=False)[1])

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._bytes = 0


memory = _Memory()


@dataclass(frozen=True)
class Cache:
    folder: Path | None = None

    def get(self, key: str) -> Scored | None:
        """Return what was stored under `key`, if it is there and sound."""
        if self.folder is None:
            return memory.get(key)
        path = self.folder / f"{key}.npz"
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as entry:
                scored = Scored(entry["scores"], entry["decisions"])
                if str(entry["seal"]) != digest(key, *scored):
                    return None
        except Exception:  # damage shows itself in many ways
            return memory.get(key)
        with contextlib.suppress(OSError):
            os.utime(path)
        return scored

    def put(self, key: str, scored: Scored) -> None:
        """Store scores on disk or, failing that, in memory."""
        if self.folder is None or not self._write(self.folder, key, scored):
            memory.put(key, scored)

    @staticmethod
    def _write(folder: Path, key: str, scored: Scored) -> bool:
        part = folder / f"{key}.{uuid.uuid4().hex}.part"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with part.open("wb") as file:
                np.savez(file, seal=digest(key, *scored), **scored._asdict())
            part.replace(folder / f"{key}.npz")
        except OSError:  # a full or read-only disk must not fail a gate
            with contextlib.suppress(OSError):
                part.unlink()
            return False
        return True

    def trim(self) -> None:
        """Remove the entries that were used longest ago, down to the size limit."""
        files = sorted(self._files(), reverse=True)
        if sum(size for _, size, _ in files) <= MAX_DISK_BYTES:
            return
        total = 0
        for _, size, path in files:
            with contextlib.suppress(OSError):  # another worker may be trimming too
                if not _is_ours(path):
                    continue
                total += size
                if total > MAX_DISK_BYTES:
                    os.unlink(path)

    def _files(self) -> Iterable[tuple[float, int, str]]:
        """Yield the time of last use, the size and the path of each file named like an entry."""
        if self.folder is None or not os.access(self.folder, os.R_OK) or not self.folder.is_dir():
            return
        for entry in os.scandir(self.folder):
            with contextlib.suppress(OSError):
                if _ENTRY.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                    status = entry.stat()
                    yield status.st_mtime, max(status.st_size, _LEAST_CHARGE), entry.path


def _is_ours(path: str) -> bool:
    with open(path, "rb") as file:
        file.seek(_FIRST_MEMBER_AT)
        return file.read(len(_FIRST_MEMBER)) == _FIRST_MEMBER

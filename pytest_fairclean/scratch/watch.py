"""Real files that changed during a call, and that we cannot put back.

An editor or another program may have written them, so they stay as they are. Their earlier
content is kept in a folder of the project, which git ignores.
"""

import filecmp
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import listing
from .folders import backed_up_elsewhere, keep_beside
from .layout import KEPT, Stamp, stamp_of
from .tree import Tree

_BLOCK = 2**20


@contextmanager
def telling_of_changes(
    project: Path,
    paths: Iterable[str],
    tree: Tree,
    is_ours: Callable[[str], bool],
    appended: set[str],
) -> Iterator[None]:
    """Warn, however the block ends. `appended` gets the files that the team's code adds to."""
    in_use = backed_up_elsewhere()
    before = {path: stamp for path in paths if path not in in_use and (stamp := stamp_of(path))}
    try:
        yield
    finally:
        kept, lost = [], []
        for path, stamp in before.items():
            if _is_as_it_was(path, stamp) or is_ours(path) or _is_our_output(path):
                continue
            if path in backed_up_elsewhere():  # that worker will put it back
                continue
            if (earlier := tree.copy_of(path, stamp)) is None:
                lost.append(path)
            elif _has_lost_content(path, earlier, may_grow=path not in appended):
                try:
                    kept.append(_keep(earlier, Path(path), project))
                except OSError:
                    lost.append(path)
        if kept or lost:
            warnings.warn(_warning(kept, lost), stacklevel=1)


def _keep(earlier: str, path: Path, project: Path) -> str:
    (folder := project / KEPT).mkdir(exist_ok=True)
    (folder / ".gitignore").write_text("*\n")
    return keep_beside(earlier, str(folder / path.relative_to(project)))


def _is_as_it_was(path: str, stamp: Stamp) -> bool:
    """A file that was put back has its size and time of writing again."""
    now = stamp_of(path)
    return now is not None and now[:2] == stamp[:2]


def _is_our_output(path: str) -> bool:
    for descriptor in 1, 2:
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return True
    return False


def _has_lost_content(path: str, earlier: str, may_grow: bool) -> bool:
    """Tell whether it differs, other than as a log does that has grown."""
    with suppress(OSError):
        if not may_grow:
            return not filecmp.cmp(path, earlier, shallow=False)
        with open(path, "rb") as new, open(earlier, "rb") as old:
            return any(
                new.read(len(block)) != block for block in iter(lambda: old.read(_BLOCK), b"")
            )
    return True


def _warning(kept: list[str], lost: list[str]) -> str:
    lines = ["Files of your project changed while your code ran, and were left as they are now."]
    if kept:
        lines.append(f"Their earlier content is in {listing(kept, 10)}.")
    if lost:
        lines.append(f"The earlier content of {listing(lost, 10)} could not be kept.")
    lines.append(
        "If your code saves them, they now hold a test's result: restore them, and move the "
        "saving out of the code that is tested, or give it a relative path to a small folder."
    )
    return " ".join(lines)

"""The order in which files were last changed, by which `make` tells what is out of date."""

from functools import cache
from pathlib import Path

from .repository import git, listed, status_of

_MOST_COMMITS = 200
_NEXT_COMMIT = "\x01"


def order_of_changes(work_tree: Path, head: str | None, *, with_edits: bool) -> dict[str, int]:
    """Number the files of the latest commits, higher for a later change. Edits come last."""
    order = dict(_committed(work_tree, head)) if head else {}
    if with_edits:
        latest = max(order.values(), default=0) + 1
        order |= dict.fromkeys(status_of(work_tree, "-uall"), latest)
    return order


@cache
def _committed(work_tree: Path, head: str) -> dict[str, int]:
    """Count from the first commit, so that two refs agree on the files that they share."""
    number = int(git(work_tree, "rev-list", "--first-parent", "--count", head)) + 1
    options = "--first-parent", "-m", "--name-only", "--no-renames", "--no-show-signature"
    order: dict[str, int] = {}
    for line in listed(
        work_tree, "log", *options, f"-{_MOST_COMMITS}", "--format=%x01", head, "--"
    ):
        if line == _NEXT_COMMIT:
            number -= 1
        else:
            order.setdefault(line.removeprefix("\n"), number)
    return order

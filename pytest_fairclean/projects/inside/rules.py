"""What a process in a copy is told about it."""

from __future__ import annotations

import json
import os
import sys
from typing import NoReturn

VARIABLE = "FAIRCLEAN_COPY"


def is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


class Rules:
    work_tree: str
    root: str
    """The copy of `work_tree`."""
    is_ref: bool
    foreign: list[str]
    """Folders that may lie in the work tree but are no part of it, such as an environment."""
    seed: int | None
    network: bool
    writable: list[str] | None
    """None is everywhere."""
    modules: dict[str, list[str]]
    """By name, the repository's files that could be the source of an installed module."""
    changed_modules: list[str]
    """Those of these files whose module or package differs between the ref and today."""
    started: str
    """A file that was made as this run began."""
    last_resorts: list[str]
    """Folders in which to look for a module that is found nowhere else."""
    complaints: str
    """The file that says why a process was stopped."""

    def __init__(self, **values: object) -> None:
        vars(self).update(values)

    @classmethod
    def load(cls) -> Rules:
        with open(os.environ[VARIABLE], encoding="utf-8") as file:
            rules = cls(**json.load(file))
        rules.foreign += [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]
        return rules

    def name_in_work_tree(self, path: str) -> str | None:
        """Give a path from the top of the work tree, unless it is outside or installed there."""
        if not os.path.isabs(path):
            return None
        if not is_within(path, self.work_tree):
            path = os.path.realpath(path)
        if not is_within(path, self.work_tree):
            return None
        for folder in self.foreign:
            if is_within(path, folder) and not is_within(self.work_tree, folder):
                return None
        name = os.path.relpath(path, self.work_tree)
        return None if {"site-packages", "dist-packages"} & set(name.split(os.sep)) else name

    def relocated(self, path: str) -> str:
        """Give the copy's counterpart of a path in the work tree, and any other as it is."""
        name = self.name_in_work_tree(path)
        return path if name is None else os.path.normpath(os.path.join(self.root, name))

    def stop(self, complaint: str) -> NoReturn:
        """End the process. A script could catch an exception, and go on with a default."""
        with open(self.complaints, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(complaint + "\n")
        os._exit(1)

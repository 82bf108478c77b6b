"""Setting up a process in a copy."""

import os
import sys

from .guards import Guards
from .imports import CopyFinder
from .rules import VARIABLE, Rules
from .seeds import SeedingFinder


def start() -> None:
    if VARIABLE not in os.environ:  # a script has given its child an environment of its own
        return
    rules = Rules.load()
    sys.path[:] = [rules.relocated(entry) for entry in sys.path]
    sys.meta_path.insert(0, CopyFinder(rules))
    if rules.seed is not None:
        sys.meta_path.insert(0, SeedingFinder(rules.seed))
    sys.addaudithook(Guards(rules))

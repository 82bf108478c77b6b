"""Knowing a baseline again within a run, where its model holds the team's own code.

Its pickle holds that code and all the variables that it reads, but no file. So the model is also
fitted on the first split every time, and must give exactly the same scores there.
"""

import os
import uuid
from collections.abc import Sequence
from contextlib import suppress

from ...arrays import digest
from ..systems.side import Side, SplitResult
from .pickling import hash_of_pickle

_RUN = os.environ.get("PYTEST_XDIST_TESTRUNUID") or uuid.uuid4().hex


def unkeyed_baselines(sides: Sequence[Side]) -> dict[int, str]:
    """Hash, by position, the models that have the baseline's cleaning and no cache key."""
    hashes = {}
    for position, side in enumerate(sides):
        if side.model and side.model.key is None and side.is_trained and side.plan is sides[0].plan:
            with suppress(Exception):  # what cannot be pickled is fitted every time
                hashes[position] = hash_of_pickle(side.settings.model)
    return hashes


def key_within_run(pickled: str, first: SplitResult) -> str:
    """Identify a model by the hash of its pickle, and by what it did on the first split."""
    return digest(_RUN, pickled, first.key, first.output.scores, first.output.decisions)

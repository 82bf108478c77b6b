"""How time and memory grow from a usual number of columns and groups to ten times as many."""

import tracemalloc
from contextlib import suppress
from functools import partial
from time import process_time

import numpy as np
import pandas as pd

from pytest_fairclean import CheckFailed, Dataset, MissingValues, audit, compare

from .tables import numbers


def with_added_columns(columns):
    frame, roles = numbers(10_000, columns)

    def add(rows):
        return pd.concat([rows, (rows.filter(like="x") ** 2).add_suffix("_squared")], axis=1)

    def score(rows):
        return 1 / (1 + np.exp(-rows["x1"]))

    return lambda: compare(Dataset(frame, **roles), add, model=score, refit=False).table()


def with_groups(groups, columns):
    frame = numbers(100_000, columns)[0].drop(columns="label")
    frame["group"] = np.random.default_rng(1).integers(groups, size=len(frame))

    def run():
        before, after = (Dataset(frame[start::2], sensitive=["group"]) for start in (0, 1))
        with suppress(CheckFailed):
            audit(after, MissingValues(), baseline=before).assert_no_disparity(tolerance=0.03)

    return run


def growth(folder):
    """Ten times the size is linear if it takes at most about ten times the time and the memory."""
    cases = {
        "added columns": (with_added_columns, 100),
        "groups in an audit of 30 columns": (partial(with_groups, columns=30), 10),
        "columns in an audit of 10 groups": (partial(with_groups, 10), 30),
    }
    for title, (make, usual) in cases.items():
        make(usual)()  # for the imports
        (seconds, peak), (more_seconds, higher_peak) = map(_cost, (make(usual), make(10 * usual)))
        yield {
            "work": f"{10 * usual:,} {title}, against {usual}",
            "processor seconds": more_seconds,
            "times the time": more_seconds / seconds,
            "peak MB": higher_peak / 1e6,
            "times the memory": higher_peak / peak,
        }


def _cost(call):
    started = process_time()
    call()
    seconds = process_time() - started
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak

"""Audits beside plain pandas, a million rows, and the cost to a run that does not use us."""

import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import psutil

from pytest_fairclean import Dataset, IQROutliers, MissingValues, SDOutliers, audit

from .fits import timed
from .tables import numbers, table


def with_pandas(kind, frame):
    cells = frame.drop(columns=["label", "group"])
    if kind is MissingValues:
        flags = cells.isna()
    elif kind is SDOutliers:
        flags = (cells - cells.mean()).abs() > 3 * cells.std()
    else:
        quartiles = cells.quantile([0.25, 0.75])
        reach = 1.5 * (quartiles.iloc[1] - quartiles.iloc[0])
        flags = (cells < quartiles.iloc[0] - reach) | (cells > quartiles.iloc[1] + reach)
    return flags.any(axis=1).groupby(frame["group"]).mean(), flags.groupby(frame["group"]).mean()


def with_us(kind, frame, roles):
    result = audit(Dataset(frame, **roles), kind())
    return result.table(), result.table(by_column=True)


def audits(folder):
    """Shares by group, overall and by column. Our time includes making the Dataset."""
    small, large = numbers(100_000, 30), numbers(1_000_000, 30)
    for kind in MissingValues, SDOutliers, IQROutliers:
        (overall, by_column), (ours, ours_by_column) = (
            with_pandas(kind, large[0]),
            with_us(kind, *large),
        )
        np.testing.assert_allclose(ours[["reference_rate", "rate"]].iloc[0], overall)
        shared = ours_by_column.set_index("column").loc[by_column.columns]
        np.testing.assert_allclose(shared[["reference_rate", "rate"]].T, by_column)
        calls = [
            partial(with_pandas, kind, large[0]),
            *(partial(with_us, kind, *t) for t in (large, small)),
        ]
        theirs, seconds, small_seconds = np.median(
            [[timed(c)[0] for c in calls] for _ in range(5)], axis=0
        )
        yield {
            "work": f"audit of 1,000,000 rows, {kind.__name__}",
            "script": theirs,
            "ours": seconds,
            "time against 100,000 rows": seconds / small_seconds,
            "memory against 100,000 rows": _allocated(calls[1]) / _allocated(calls[2]),
        }


def _allocated(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


_COMPARE = """
from time import perf_counter
from benchmarks.speed.tables import numbers
from pytest_fairclean import Cleaning, Dataset, Impute, IQROutliers, compare
frame, roles = numbers({rows}, 30)
started = perf_counter()
compare(Dataset(frame, **roles), Cleaning(IQROutliers(), Impute())).table()
print(perf_counter() - started)
"""


def million(folder):
    for rows in 100_000, 1_000_000:
        peak = 0
        with psutil.Popen([sys.executable, "-c", _COMPARE.format(rows=rows)], stdout=-1) as run:
            while run.poll() is None:
                try:
                    peak = max(peak, sum(p.memory_info().rss for p in [run, *run.children(True)]))
                    run.wait(0.05)
                except (psutil.NoSuchProcess, psutil.TimeoutExpired):
                    continue
            seconds = float(run.stdout.read())
        yield {"work": f"{rows:,} rows by 30, the default", "ours": seconds, "peak GB": peak / 1e9}


def reading(folder):
    """Here the script is `read_csv` alone, and we also work out what each column holds."""
    adult, roles = table("adult")
    people = adult.drop(columns=roles.pop("id")).sample(1_000_000, replace=True, random_state=0)
    for work, (frame, given) in {"Adult": (people, roles), "numbers": numbers(200_000, 30)}.items():
        with tempfile.TemporaryDirectory() as empty:
            frame.to_csv(path := Path(empty, "table.csv"), index=False)
            calls = partial(pd.read_csv, path), partial(Dataset, path, **given)
            theirs, ours = np.median([[timed(c)[0] for c in calls] for _ in range(5)], axis=0)
        yield {"work": f"a CSV file of {len(frame):,} rows, {work}", "script": theirs, "ours": ours}


def startup(folder):
    """Here the script is pytest without the plugin."""
    with tempfile.TemporaryDirectory() as empty:
        Path(empty, "test_nothing.py").write_text("def test_nothing(): pass")

        def run(*options):
            command = [sys.executable, "-m", "pytest", "-q", *options]
            return timed(
                lambda: subprocess.run(command, cwd=empty, check=True, capture_output=True)
            )[0]

        without, with_plugin = zip(
            *[(run("-p", "no:fairclean"), run()) for _ in range(31)], strict=True
        )
    yield {
        "work": "a pytest run that does not use us",
        "script": median(without),
        "ours": median(with_plugin),
    }

"""Comparisons and sweeps beside the script, as functions and through pytest."""

import subprocess
import sys
import tempfile
from functools import cache
from itertools import product
from time import perf_counter

import numpy as np
import pandas as pd

from pytest_fairclean import Dataset, compare, standard_cleanings, sweep
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.evaluation.execution.cache import memory
from pytest_fairclean.evaluation.splitting.splits import make_splits
from pytest_fairclean.settings import Settings

from . import script
from .counting import counted_fits
from .gates import FIVE
from .tables import dataset, numbers, table

STRATEGIES = ["mean", "median", "mode"]
SIXTEEN = [
    *map(" ".join, product(["missing"], STRATEGIES, ["mode", "dummy"])),
    *map(" ".join, product(["sd", "iqr", "forest"], STRATEGIES)),
    "labels",
]
FIGURES = {
    "accuracy": "accuracy",
    "equal_opportunity": "recall",
    "mae": "mae",
    "error_parity": "error",
}


def timed(call):
    started = perf_counter()
    result = call()
    return perf_counter() - started, result


@cache
def side(name, folder, model, cleaning, repeats=4):
    """The script's seconds and figures for one side. Its comparisons are sums of these."""
    data = dataset(name, folder)
    features = parsed(data).raw[parsed(data).features.columns].replace("?", np.nan)
    features = features.astype(
        dict.fromkeys(parsed(data).conventions.categorical & set(features), str)
    )
    splits = [
        split.roles
        for split in make_splits(parsed(data), parsed(data).rows, Settings(repeats=repeats))
    ]
    labels = parsed(data).labels
    arguments = features, labels * 1, parsed(data).attributes[0].codes
    _warm_up()
    return timed(lambda: script.run(cleaning, model, *arguments, splits))


@cache
def _warm_up():
    """The script's workers start before its clock does."""
    script.joblib.Parallel(-1)(
        script.joblib.delayed(script.encoder)(pd.DataFrame(), True) for _ in range(8)
    )


def comparison(name, folder, model, repeats=None):
    """Time one comparison. The script has four repeats where we choose our splits."""
    (before_seconds, before), (after_seconds, after) = (
        side(name, folder, "log-reg" if model is None else model, cleaning, repeats or 4)
        for cleaning in ("none", "iqr mean")
    )
    frame, roles = table(name, folder)
    ours = script.lightgbm_pipeline() if model == "lightgbm" else model

    def run():
        return compare(
            Dataset(frame, **roles), FIVE["iqr mean"], model=ours, repeats=repeats
        ).table()

    memory.clear()
    seconds, found = timed(run)
    row = {
        "work": f"{name}, {model or 'the default'}",
        "script": before_seconds + after_seconds,
        "ours": seconds,
        "again": timed(run)[0],
    }
    row["times as fast again"] = row["script"] / row["again"]
    with counted_fits() as fits:
        run()
    row["fits"] = fits.asked
    figures = found.drop_duplicates("metric").set_index("metric")[["baseline", "cleaned"]]
    for metric, theirs in FIGURES.items():
        if theirs in before:
            distance = figures.loc[metric] - [before[theirs], after[theirs]]
            row[f"{theirs} differs by"] = distance.abs().max()
    return row


def through_pytest(test, cache_dir, *options):
    command = [sys.executable, "-m", "pytest", "-q", "-c", "examples/pytest.ini", "--rootdir=."]
    command += [f"benchmarks/speed/gates.py::{test}", "-o", f"cache_dir={cache_dir}", *options]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True))[0]


def goals(folder):
    german, roles = table("german", folder)
    for model in script.lightgbm_pipeline(), "log-reg", "xgboost":  # neither side pays for imports
        compare(Dataset(german, **roles), FIVE["iqr mean"], model=model, repeats=1).table()
    for name, model in product(["adult", "heart"], ["lightgbm", "log-reg", "xgboost"]):
        yield comparison(name, folder, model)


def few_fits(folder):
    frame, roles = numbers(500_000, 8)
    data = Dataset(frame, features=list(frame.filter(like="x")), **roles)
    changes = {
        "a mild change": lambda rows: rows.round({"x1": 1}),
        "no change": lambda rows: rows.copy(),
    }
    for (title, change), model in product(changes.items(), ["log-reg", script.lightgbm_pipeline()]):
        with counted_fits() as fits:
            started = perf_counter()
            compare(data, change, model=model).assert_not_worse()
        name = model if isinstance(model, str) else "lightgbm"
        work = f"500,000 rows, {title}, {name}"
        yield {"work": work, "ours": perf_counter() - started, "fits": fits.asked}


def other_models(folder):
    for name in "adult", "heart":
        yield comparison(name, folder, None)
    yield comparison("hours", folder, "linear")


def whole_runs(folder):
    def seconds(*cleanings):
        return sum(side("adult", folder, "log-reg", cleaning, 4)[0] for cleaning in cleanings)

    with tempfile.TemporaryDirectory() as empty:
        ours = through_pytest("test_one", empty)
    yield {
        "work": "one test, whole pytest run",
        "script": seconds("none", "iqr mean"),
        "ours": ours,
    }
    ten = seconds("none", *FIVE)
    with tempfile.TemporaryDirectory() as kept:
        for work in "ten tests", "the same ten again":
            yield {
                "work": f"{work}, whole pytest run",
                "script": ten,
                "ours": through_pytest("test_ten", kept),
            }


def sixteen(folder):
    theirs = sum(side("adult", folder, "log-reg", name, 4)[0] for name in ["none", *SIXTEEN])
    memory.clear()
    ours, _ = timed(lambda: sweep(dataset("adult"), standard_cleanings(), model="log-reg").table())
    yield {"work": "sweep of 16, log-reg", "script": theirs, "ours": ours}


def other_tables(folder):
    """One repeat on both sides, to keep the script's time down."""
    for name in "german", "credit", "wide", "high-cardinality":
        yield comparison(name, folder, "log-reg", repeats=1)
    for model in "knn", "xgboost", "lightgbm":
        yield comparison("german", folder, model, repeats=1)
    yield comparison("adult", folder, "knn", repeats=1)

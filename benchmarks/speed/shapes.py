"""Awkward shapes of table: very wide, or with many dummies, groups or changed columns."""

import numpy as np
import pandas as pd

from pytest_fairclean import Dataset, compare, standard_cleanings, sweep
from pytest_fairclean.evaluation.execution.cache import memory

from .fits import comparison, timed
from .gates import FIVE
from .tables import numbers


def wide(folder):
    for model in "log-reg", "knn", "xgboost":
        yield comparison("wider than long", folder, model, repeats=1)


def dummies(folder):
    frame, roles = numbers(20_000, 3)
    frame["shop"] = np.char.add(
        "s", np.random.default_rng(0).integers(1000, size=20_000).astype(str)
    )
    data = Dataset(frame, **roles)
    row = {"work": "a category of 1,000 levels"}
    cleanings = {
        "warm-up": [],
        "as text": lambda frame: frame.fillna({"x0": 0}),
        "as dummies": lambda frame: pd.get_dummies(frame.fillna({"x0": 0}), columns=["shop"]),
    }
    for title, cleaning in cleanings.items():
        memory.clear()
        row[title] = timed(lambda each=cleaning: compare(data, each).table())[0]
    yield row


def many(folder):
    frame, roles = numbers(20_000, 8)
    frame["group"] = np.random.default_rng(0).integers(100, size=len(frame))
    data = Dataset(frame, **roles | {"sensitive": ["group"]})
    seconds, result = timed(lambda: sweep(data, standard_cleanings(), repeats=1))
    yield {"work": "100 groups", "sweep": seconds, "best": timed(result.best)[0]}
    frame, roles = numbers(5_000, 100)
    seconds, result = timed(lambda: compare(Dataset(frame, **roles), FIVE["iqr mean"]))
    explaining = timed(lambda: str(result.explain("equal_opportunity")))[0]
    yield {"work": "100 changed columns", "compare": seconds, "explain": explaining}

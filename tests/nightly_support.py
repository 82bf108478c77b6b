"""Simulated patients, whose errors and decisions the tests plant."""

import numpy as np
import pandas as pd

from pytest_fairclean import Dataset


def patients(rows=4000, seed=0, nights=1):
    """Give the table, and the generator with which to plant more."""
    rng = np.random.default_rng(seed)
    area = rng.integers(20, size=rows)
    frame = pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], rows),
            "language": rng.choice(["en", "es", "vi"], rows, p=[0.6, 0.3, 0.1]),
            "age": rng.integers(18, 95, rows),
            "area": [f"A{each}" for each in area],
            "city": [f"City {each % 5}" for each in area],
            "pulse": rng.normal(70, 9, rows).round(2),
            "mass": rng.normal(80, 12, rows).round(2),
        }
    )
    if nights > 1:
        days = pd.to_timedelta(np.arange(rows) * nights // rows, "D")
        frame["night"] = pd.Timestamp("2026-03-01") + days
    return frame, rng


def older_spanish(frame):
    return ((frame["language"] == "es") & (frame["age"] > 75)).to_numpy()


def blank(frame, column, rates, rng):
    frame[column] = frame[column].mask(rng.random(len(frame)) < rates)


def table(source, **roles):
    return Dataset(source, **{"sensitive": {"sex": "m"}} | roles)


def overlap(rows, planted):
    return planted[rows].sum() / (planted.sum() + (~planted[rows]).sum())

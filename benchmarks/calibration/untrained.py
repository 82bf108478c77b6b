"""The intervals of systems that need no training, and of audits, through the public calls.

python -m benchmarks.calibration.untrained FOLDER_OF_THE_PAPERS_DATA
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from pytest_fairclean import Dataset, MissingValues, Predictions, assess, audit, compare

from .counts import print_counts
from .populations import FEATURES, GAPS, ROLES, drawn, population, true_figures

ROWS = 2000
TRAINING_ROWS = 5000


def scored_population(source: str, folder: Path | None):
    """Return everyone's row, with two models' scores, and the first model."""
    frame = population(source, folder).copy()
    past = frame.sample(TRAINING_ROWS, random_state=0)
    old, new = (
        make_pipeline(SimpleImputer(), LogisticRegression()).fit(rows[FEATURES], rows["label"])
        for rows in (past, past.head(500))
    )
    for name, model, rows in (
        ("old", old, frame),
        ("new", new, frame),
        ("low", old, fill_low(frame)),
    ):
        frame[name] = model.predict_proba(rows[FEATURES])[:, 1]
    # A crowd just above the threshold moves to just below it.
    rng = np.random.default_rng(0)
    in_crowd = (frame["group"] == 1) & (rng.random(len(frame)) < 0.035)
    offset = 0.045 * rng.normal(1, 0.3, len(frame))
    frame["crowd_before"] = frame["old"].mask(in_crowd, 0.5 + offset)
    frame["crowd_after"] = frame["new"].mask(in_crowd, 0.5 - offset)
    # A rule after the score: most of one group lose a little, if they are near the threshold.
    is_thin = rng.random(len(frame)) < np.where(frame["group"] == 1, 0.6, 0.05)
    frame["ruled"] = frame["old"] - 0.04 * (is_thin & (frame["old"] < 0.53))
    return frame, old


def fill_low(frame):
    return frame.fillna({"a": -1.0})


def kinds(frame: pd.DataFrame, model) -> dict:
    """Map each kind to a function from two samples to a table, and to the truth of its rows."""

    def gaps(column, threshold=0.5):
        return true_figures(frame, frame[column] >= threshold)[list(GAPS)].to_numpy()

    def stored(after, before, **cut_off):
        sides = [Predictions(name, **cut_off) for name in (after, before)]
        return lambda data, _: compare(data, sides[0], baseline=sides[1]).table(*GAPS)

    def top(column):
        return gaps(column, frame[column].quantile(0.7))

    def frozen(data, _):
        return compare(data, fill_low, model=model, refit=False).table(*GAPS)

    def assessed(data, _):
        return assess(data, Predictions("old", threshold=0.5)).table(*GAPS)

    def audited(data, earlier):
        return audit(data, MissingValues(columns=["a"]), baseline=earlier).table()

    def missing_gap(rows):
        return abs(rows["a"].isna().groupby(rows["group"]).mean().diff().iloc[1])

    return {
        "frozen model": (frozen, gaps("low") - gaps("old")),
        "two stored scores": (stored("new", "old", threshold=0.5), gaps("new") - gaps("old")),
        "selection_rate": (stored("low", "old", selection_rate=0.3), top("low") - top("old")),
        "a crowd at the threshold": (
            stored("crowd_after", "crowd_before", threshold=0.5),
            gaps("crowd_after") - gaps("crowd_before"),
        ),
        "a rule near the threshold": (
            stored("ruled", "old", threshold=0.5),
            gaps("ruled") - gaps("old"),
        ),
        "assess": (assessed, gaps("old")),
        "audit with a baseline": (audited, missing_gap(frame) - missing_gap(last_month(frame))),
    }


def last_month(frame):
    """The same people when half as many cells were missing."""
    return frame.assign(a=frame["a"].mask(frame["a"].isna() & (frame["c"] > 0), 0))


def intervals(source: str, folder: Path | None, samples: int) -> pd.DataFrame:
    frame, model = scored_population(source, folder)
    found = kinds(frame, model)
    tables = []
    for number in range(samples):
        rows = drawn(frame, 2 * ROWS, number)
        batches = rows[:ROWS], last_month(rows[ROWS:])
        data = [Dataset(each, features=FEATURES, **ROLES) for each in batches]
        for kind, (table_of, truth) in found.items():
            tables.append(table_of(*data)[["low", "high"]].assign(truth=truth, kind=kind))
    return pd.concat(tables, ignore_index=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=150, help="from each population")
    options = parser.parse_args()
    with threadpool_limits(1):
        found = pd.concat(
            [intervals(source, options.folder, options.samples) for source in ("hiring", "heart")],
            ignore_index=True,
        )
    found["misses"] = ~found["truth"].between(found["low"], found["high"])
    found["wrong passes"] = (found["high"] < found["truth"]).astype(float)
    found["wrong passes"] = found["wrong passes"].where(found["truth"] > 0.005)
    print_counts(found, "kind", ["misses", "wrong passes"])
    print(f"\n{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()

"""How often `compare` misses what a change does to the model that ships.

python -m benchmarks.calibration.trained FOLDER_OF_THE_PAPERS_DATA
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.stats import t
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from pytest_fairclean import Dataset, compare

from .counts import print_counts
from .populations import FEATURES, GAPS, ROLES, drawn, population, true_figures

METRICS = [*GAPS, "accuracy"]
LEAST_HARM = 0.01
PASSING = ["not worse", "better", "unchanged"]
MODELS = {
    "log-reg": LogisticRegression(),
    "LightGBM": LGBMClassifier(n_estimators=30, num_leaves=15, verbose=-1, n_jobs=1),
    "a depth-5 tree": DecisionTreeClassifier(max_depth=5, random_state=0),
    "SGD": SGDClassifier(loss="log_loss", random_state=0),
}


@dataclass(frozen=True)
class World:
    source: str
    rows: int
    model: str
    design: str = "folds"

    def __str__(self) -> str:
        return f"{self.source}, {self.rows:,} rows, {self.model}, {self.design}"


WORLDS = [
    World("hiring", 3000, "log-reg"),
    World("folk", 3000, "log-reg"),
    World("hiring", 3000, "log-reg", "weight="),
    World("folk", 9000, "log-reg", "test="),
    World("hiring", 40_000, "log-reg"),
    World("folk", 40_000, "log-reg"),
    World("heart", 20_000, "LightGBM"),
    World("folk", 20_000, "LightGBM"),
    World("folk", 12_000, "a depth-5 tree"),
    World("hiring", 12_000, "SGD"),
]


def fill(frame):
    return frame.fillna({"a": 0.0})


def fill_lower(frame):
    return frame.fillna({"a": -0.7})


def fill_lowest(frame):
    return frame.fillna({"a": -2.0})


def coarsen(frame):
    return fill(frame).assign(b=frame["b"].round())


def clip(frame):
    return fill(frame.assign(a=frame["a"].clip(-1.2, 1.2)))


CHANGES = [fill_lower, coarsen, fill_lowest, clip]


def shipped(world: World, cleaning, train: pd.DataFrame, people: pd.DataFrame) -> pd.Series:
    """Fit once on all training rows, with plain scikit-learn, and decide on everyone."""
    model = clone(MODELS[world.model])
    model.fit(cleaning(train)[FEATURES], train["label"], sample_weight=train.get("weight"))
    return true_figures(people, model.predict(cleaning(people)[FEATURES]))


def nadeau_bengio(predictions: pd.DataFrame, sample: pd.DataFrame) -> pd.DataFrame:
    """Bound each worsening by the corrected t-test over the same splits."""
    worsenings = pd.DataFrame(
        true_figures(sample.loc[split["row"]], split["cleaned"])
        - true_figures(sample.loc[split["row"]], split["baseline"])
        for _, split in predictions.groupby(["repeat", "fold"])
    )
    splits, folds = len(worsenings), predictions["fold"].nunique()
    reach = t.ppf(0.975, splits - 1) * np.sqrt(1 / splits + 1 / (folds - 1)) * worsenings.std()
    return pd.DataFrame({"low": worsenings.mean() - reach, "high": worsenings.mean() + reach})


def outcomes(world: World, seed: int, folder: Path) -> pd.DataFrame:
    """Judge one change on one sample. There is a row for each metric."""
    people = population(world.source, folder)
    roles = ROLES | {"features": FEATURES}
    if world.design == "weight=":
        people = people.assign(weight=np.random.default_rng(0).lognormal(0, 0.7, len(people)))
        roles["weight"] = "weight"
    sample = train = drawn(people, world.rows, seed)
    if world.design == "test=":
        train, roles["test"] = sample[: world.rows // 2], sample[world.rows // 2 :]
    change = CHANGES[seed % len(CHANGES)]
    truth = shipped(world, change, train, people) - shipped(world, fill, train, people)
    settings = {"model": MODELS[world.model], "seed": seed, "n_jobs": 1}
    result = compare(Dataset(train, **roles), change, baseline=fill, **settings)
    table = result.table(*METRICS).set_index("metric")
    is_harmless = truth.max() < LEAST_HARM
    found = pd.DataFrame({"world": str(world), "truth": truth})
    found["misses"] = ~truth.between(table["low"][METRICS], table["high"][METRICS])
    # Only the gravest harm, as a tight limit calls for many more splits.
    metric = truth.idxmax()
    found[["ruled out", "wrong passes", "harmless passes"]] = np.nan
    if is_harmless:
        found.loc[metric, "harmless passes"] = float(table["verdict"].isin(PASSING).all())
    else:
        row = result.table(metric, rule_out=truth[metric]).iloc[0]
        is_ruled_out = row["high"] < truth[metric] and row["verdict"] != "inconclusive"
        found.loc[metric, "ruled out"] = float(is_ruled_out)
        found.loc[metric, "wrong passes"] = float(row["verdict"] in PASSING)
    if world.rows < 10_000 and world.design != "test=":
        rival = nadeau_bengio(result.predictions, sample)
        found["rival misses"] = ~truth.between(rival["low"], rival["high"])
        found[["rival ruled out", "rival harmless passes"]] = np.nan
        if is_harmless:
            passes = (rival["high"] < 0.03).all() and (rival["low"] <= 0).all()
            found.loc[metric, "rival harmless passes"] = float(passes)
        else:
            found.loc[metric, "rival ruled out"] = float(rival["high"][metric] < truth[metric])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--samples", type=int, default=40, help="from each population")
    parser.add_argument("--worlds", type=int, nargs="+", help="their places in WORLDS, from 0")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--out", type=Path, help="a CSV file, rewritten after each sample")
    options = parser.parse_args()
    worlds = [WORLDS[place] for place in options.worlds or range(len(WORLDS))]
    tables = []
    with threadpool_limits(1):
        for seed in range(options.first_seed, options.first_seed + options.samples):
            tables += [outcomes(world, seed, options.folder) for world in worlds]
            if options.out:
                pd.concat(tables).to_csv(options.out)
    found = pd.concat(tables)
    ours = ["misses", "ruled out", "wrong passes", "harmless passes"]
    print_counts(found, "world", ours)
    if "rival misses" in found:
        both = found.dropna(subset="rival misses")
        shared = [name for name in ours if f"rival {name}" in both]
        print_counts(both, "world", [*shared, *(f"rival {name}" for name in shared)])
    print(f"\n{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()

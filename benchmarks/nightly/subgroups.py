"""The subgroup search, on planted subgroups of real people and beside SliceLine.

python -m benchmarks.nightly.subgroups FOLDER [flags|refits|sliceline] [--data NAME] [--runs N]
The last part needs `pip install sliceline`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from examples.paper.datasets import NAMES, load
from pytest_fairclean import Dataset
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.data.groups.conditions import conditions_of
from pytest_fairclean.stats.subgroups import flagged_subgroups, harmed_subgroups

from .repairs import timed

SIZES = {5_000: 0.03, 30_000: 0.01}
"""The number of people, and the share of them that is hit."""
LOSS = 0.2
FLAGGED = 0.07


class People:
    """Rows to search, and other rows to train on."""

    def __init__(self, source, count, rng):
        order = rng.permutation(len(source.frame))
        self.rows, self.training = order[:count], order[count : 2 * count]
        columns = source.frame[source.audited]
        self.labels = (source.frame[source.roles["label"]] == source.roles["favorable"]).to_numpy()
        self.categorical = source.roles.get("categorical", [])
        self.numbers = columns.select_dtypes("number").columns.difference(self.categorical)
        self.coded = columns.apply(lambda c: c if c.name in self.numbers else c.factorize()[0])
        self.frame = columns.iloc[self.rows].reset_index(drop=True)
        roles = {key: source.roles.get(key) for key in ("sensitive", "categorical")}
        self.data = parsed(Dataset(self.frame, entity=False, **roles))
        self.conditions = conditions_of(self.data, np.arange(count))

    def planted(self, share, rng, able=None):
        """Two random conditions that `share` of the people meet. Numbers are cut anywhere."""
        while True:
            inside = np.ones(len(self.frame), dtype=bool)
            for name in rng.choice(self.frame.columns, 2, replace=False):
                cells = self.coded[name].to_numpy()[self.rows]
                tests = [np.less_equal, np.greater] if name in self.numbers else [np.equal]
                inside &= tests[rng.integers(len(tests))](cells, rng.choice(cells))
            if abs(inside.mean() / share - 1) < 0.1 and (able is None or able[inside].mean() > 0.4):
                return inside

    def refits(self, count):
        """The decisions of one kind of model under `count` seeds."""
        from lightgbm import LGBMClassifier

        sampling = {"subsample": 0.8, "subsample_freq": 1, "colsample_bytree": 0.8}
        X = self.coded.to_numpy()
        models = (LGBMClassifier(random_state=s, verbose=-1, **sampling) for s in range(count))
        fits = (each.fit(X[self.training], self.labels[self.training]) for each in models)
        return np.array([each.booster_.predict(X[self.rows]) > 0.5 for each in fits])


def overlap(found, planted):
    """Jaccard's index of the first subgroup found and the planted one."""
    return (found[0].rows & planted).sum() / (found[0].rows | planted).sum() if found else 0.0


def summary(alarms, overlaps):
    overlaps = np.array(overlaps)
    return {
        "false alarms": np.mean(alarms),
        "found": np.mean(overlaps > 0),
        "mean overlap": overlaps.mean(),
        "overlap of 0.8": np.mean(overlaps >= 0.8),
    }


def flags(people, share, runs, rng):
    def search(rates):
        return flagged_subgroups(people.conditions, rng.random(len(people.rows)) < rates)

    planted = (people.planted(share, rng) for _ in range(runs))
    overlaps = [overlap(search(FLAGGED + LOSS * each), each) for each in planted]
    yield summary([bool(search(FLAGGED)) for _ in range(runs)], overlaps)


def refits(people, share, runs, rng):
    fits = people.refits(16)
    for count in 1, 4:
        alarms, overlaps = [], []
        for _ in range(runs):
            before, after = fits[rng.choice(len(fits), (2, count), replace=False)]
            alarms.append(bool(harmed_subgroups(people.conditions, before, after)))
            planted = people.planted(share, rng, able=fits[0])
            loses = planted & (rng.random(len(planted)) < LOSS / after[:, planted].mean())
            found = harmed_subgroups(people.conditions, before, after & ~loses)
            overlaps.append(overlap(found, planted))
        yield {"refits": count, **summary(alarms, overlaps)}


def sliceline(people, share, runs, rng):
    from sliceline.slicefinder import Slicefinder

    count = len(people.rows)
    binned = people.frame.copy()
    for name in people.numbers:
        binned[name] = pd.qcut(binned[name], 10, duplicates="drop")
    binned = binned.map(str).to_numpy()

    def theirs(flagged):
        finder = Slicefinder(alpha=0.95, k=5, max_l=2, min_sup=max(30, count // 200), verbose=False)
        return len(finder.fit(binned, flagged * 1.0).top_slices_)

    def ours(flagged):
        return len(flagged_subgroups(conditions_of(people.data, np.arange(count)), flagged))

    noise = rng.random((min(runs, 10), count)) < FLAGGED
    hit = rng.random(count) < FLAGGED + LOSS * people.planted(share, rng)
    for name, search in ("SliceLine", theirs), ("ours", ours):
        yield {
            "method": name,
            "false alarms": np.mean([search(each) > 0 for each in noise]),
            "seconds on noise": timed(search, noise[0])[1],
            "seconds with a subgroup": timed(search, hit)[1],
        }


PARTS = {"flags": flags, "refits": refits, "sliceline": sliceline}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--data", choices=[each for each in NAMES if each != "german"])
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    source = load(options.data or "adult", options.folder)
    for part in options.parts:
        rng = np.random.default_rng(0)
        table = [
            {"people": count, **row}
            for count, share in SIZES.items()
            for row in PARTS[part](People(source, count, rng), share, options.runs, rng)
        ]
        print(part, pd.DataFrame(table).round(3).to_string(index=False), sep="\n")

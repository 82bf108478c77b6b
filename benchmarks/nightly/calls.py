"""Subgroups and drift through the public calls.

python -m benchmarks.nightly.calls FOLDER [flags|stored|refits|drift] [--data NAME] [--runs N]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from examples.paper.datasets import load
from pytest_fairclean import Dataset, MissingValues, Predictions, System, assess, audit, compare

from .subgroups import FLAGGED, LOSS, SIZES, People, summary

NIGHTS = 28
ROWS_A_NIGHT = 4_000


def overlap(found, planted):
    """Jaccard's index of the first subgroup found and the planted one."""
    if found.empty:
        return 0.0
    inside = planted[found["rows"][0]]
    return inside.sum() / (planted.sum() + (~inside).sum())


def dataset(source, frame, **roles):
    shared = {key: source.roles.get(key) for key in ("sensitive", "categorical")}
    return Dataset(frame, entity=False, **shared, **roles)


def flags(source, runs, rng):
    def search(people, rates):
        field = np.where(rng.random(len(people.rows)) < rates, np.nan, 1)
        data = dataset(source, people.frame.assign(field=field))
        return audit(data, MissingValues(["field"])).subgroups()

    for count, share in SIZES.items():
        people = People(source, count, rng)
        planted = (people.planted(share, rng) for _ in range(runs))
        overlaps = [overlap(search(people, FLAGGED + LOSS * each), each) for each in planted]
        alarms = [len(search(people, FLAGGED)) > 0 for _ in range(runs)]
        yield {"people": count, **summary(alarms, overlaps)}


def stored(source, runs, rng):
    """The stored decisions of two fits under different seeds, which nothing can average."""

    def search(people, before, after):
        data = dataset(source, people.frame.assign(old=before, new=after), favorable=True)
        return compare(data, Predictions("new"), baseline=Predictions("old")).subgroups()

    for count, share in SIZES.items():
        people = People(source, count, rng)
        fits = people.refits(12)
        alarms, overlaps = [], []
        for _ in range(runs):
            before, after = fits[rng.choice(len(fits), 2, replace=False)]
            alarms.append(len(search(people, before, after)) > 0)
            planted = people.planted(share, rng, able=fits[0])
            loses = planted & (rng.random(count) < LOSS / after[planted].mean())
            overlaps.append(overlap(search(people, before, after & ~loses), planted))
        yield {"people": count, **summary(alarms, overlaps)}


def refits(source, runs, rng):
    """Boosted trees that sample rows and columns, against the same under another seed."""
    from lightgbm import LGBMClassifier

    def system():
        sampling = {"subsample": 0.8, "subsample_freq": 1, "colsample_bytree": 0.8}
        seed = int(rng.integers(2**31))
        model = LGBMClassifier(n_estimators=40, random_state=seed, verbose=-1, **sampling)
        return System([], model=model, features=list(source.audited))

    alarms = []
    for _ in range(runs):
        people = People(source, 5_000, rng)
        frame = people.coded.iloc[people.rows].assign(good=people.labels[people.rows])
        roles = {"label": "good", "favorable": True, "entity": False}
        data = Dataset(frame.assign(half=np.arange(5_000) % 2), sensitive=["half"], **roles)
        result = compare(data, system(), baseline=system(), folds=2, repeats=4, n_jobs=1)
        alarms.append(len(result.subgroups()) > 0)
    yield {"people": 5_000, "false alarms": np.mean(alarms)}


def fails(assertion):
    try:
        assertion()
    except AssertionError:
        return True
    return False


def drift(source, runs, rng):
    """Half of the rows are women's. Of the men's, 10% are flagged or turned down."""
    night = np.repeat(np.arange(NIGHTS), ROWS_A_NIGHT)
    is_woman = np.arange(len(night)) % 2 == 0
    for name, gap in ("0 to 8 points", 0.08 * night / (NIGHTS - 1)), ("steady at 8", 0.08):
        failures = []
        for _ in range(runs):
            is_hit = rng.random(len(night)) < 0.1 + gap * is_woman
            columns = {"night": night, "woman": is_woman, "field": np.where(is_hit, np.nan, 1)}
            frame = pd.DataFrame(columns).assign(approved=~is_hit)
            data = Dataset(frame, sensitive=["woman"], favorable=True, time="night", entity=False)
            results = audit(data, MissingValues()), assess(data, Predictions("approved"))
            failures.append([fails(each.assert_no_drift) for each in results])
        audits, assessments = np.mean(failures, axis=0)
        yield {"gap": name, "audits fail": audits, "assessments fail": assessments}


PARTS = {"flags": flags, "stored": stored, "refits": refits, "drift": drift}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--data", default="adult")
    parser.add_argument("--runs", type=int, default=60)
    options = parser.parse_args()
    source = load(options.data, options.folder)
    for part in options.parts:
        table = pd.DataFrame(PARTS[part](source, options.runs, np.random.default_rng(1)))
        print(part, table.round(3).to_string(index=False), sep="\n", flush=True)

"""How often the same unseeded training on both sides is called worse.

    python -m benchmarks.unseeded [RUNS]

The model is a linear rule whose weights are shaken by a generator that no seed reaches.
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import expit

from pytest_fairclean import Dataset, System, UsageError, compare

DESIGNS = {
    "test=, repeats=1": (3000, True, {"repeats": 1}),
    "test=": (3000, True, {}),
    "folds, repeats=1": (3000, False, {"repeats": 1}),
    "folds, 10,000 rows": (10_000, False, {}),
}
SHAKES = (0.03, 0.3)


def people(rows, has_holdout):
    rng = np.random.default_rng()
    is_man = rng.random(rows) < 0.5
    frame = pd.DataFrame({"pay": rng.normal(is_man - 0.5), "debt": rng.normal(size=rows)})
    frame["repaid"] = rng.logistic(size=rows) < 2.5 * frame["pay"] - 0.8 * frame["debt"]
    frame["sex"] = np.where(is_man, "male", "female")
    return Dataset(
        frame,
        label="repaid",
        favorable=True,
        sensitive={"sex": "male"},
        features=["pay", "debt"],
        test=(lambda rows: rows.index % 3 == 0) if has_holdout else None,
    )


def unseeded(shake):
    def score(train, test):
        pay, debt, bias = np.random.default_rng().normal([2.5, -0.8, 0], shake)
        return expit(pay * test["pay"] + debt * test["debt"] + bias)

    return System(model=score)


def outcome(data, shake, settings):
    try:
        result = compare(data, unseeded(shake), baseline=unseeded(shake), n_jobs=1, **settings)
    except UsageError:
        return "refused"
    return "worse" if (result.table()["verdict"] == "worse").any() else "not called worse"


def main(runs=100):
    for name, (rows, has_holdout, settings) in DESIGNS.items():
        for shake in SHAKES:
            seen = Counter(outcome(people(rows, has_holdout), shake, settings) for _ in range(runs))
            print(f"{name}, shaken by {shake}: {dict(seen)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

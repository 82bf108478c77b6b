"""The intervals for models that predict amounts, through the public calls.

python -m benchmarks.calibration.amounts
"""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

from benchmarks.speed.tables import table
from pytest_fairclean import Dataset, System, compare

ROWS = 2000
POPULATION = 60_000
FIRST_SAMPLE = 250
"""The intervals' allowance for skew was set on the samples before it."""
FEATURES = ["a", "b", "c"]
METRICS = ["bias_parity", "error_parity", "mean_parity", "mae"]
GENERATED = {
    "normal": lambda mean, rng: mean + rng.normal(size=len(mean)),
    "skewed": lambda mean, rng: np.exp(mean / 2 + rng.normal(size=len(mean)) * 0.7),
    "heavy-tailed": lambda mean, rng: mean + rng.standard_t(2.5, size=len(mean)),
    "mostly zero": lambda mean, rng: (
        (mean + rng.logistic(size=len(mean)) > 2.5) * rng.gamma(1, size=len(mean))
    ),
}
REAL = ["hours-per-week", "capital-gain"]


def population(name: str) -> pd.DataFrame:
    """Return everyone, with gaps in `a` for a quarter of group 1 and a tenth of group 0."""
    rng = np.random.default_rng(0)
    if name in REAL:
        adult = table("adult")[0]
        cells = np.column_stack([adult["education-num"], adult["age"], adult["income"] == ">50K"])
        cells = (cells - cells.mean(axis=0)) / cells.std(axis=0)
        group = (adult["gender"] == "Female").to_numpy()
        label = adult[name].to_numpy(float)
    else:
        group = rng.random(POPULATION) < 0.35
        cells = rng.normal(size=(POPULATION, 3)) - 0.2 * group[:, None]
        label = GENERATED[name](cells @ [1, 0.6, 0.3] - 0.3 * group, rng)
    frame = pd.DataFrame(cells, columns=FEATURES).assign(group=group.astype(int), label=label)
    return frame.assign(a=frame["a"].mask(rng.random(len(frame)) < np.where(group, 0.25, 0.1)))


class Observed:
    """A ridge model with its own fill, which notes what each of its fits does to everyone."""

    def __init__(self, everyone: pd.DataFrame, fill: float) -> None:
        self.fill = fill
        self.cells = everyone[FEATURES].fillna(fill).to_numpy()
        self.label = everyone["label"].to_numpy()
        is_second = everyone["group"].to_numpy() == 1
        self.contrast = np.where(is_second, -1 / is_second.sum(), 1 / (~is_second).sum())
        self.figures = []

    def __call__(self, train, test):
        known, new = (
            np.nan_to_num(rows[FEATURES].to_numpy(), nan=self.fill) for rows in (train, test)
        )
        model = Ridge().fit(known, train["label"].to_numpy())
        predicted = self.cells @ model.coef_ + model.intercept_
        errors = predicted - self.label
        gaps = [self.contrast @ each for each in (errors, np.abs(errors), predicted)]
        self.figures.append([*gaps, np.abs(errors).mean()])
        return model.predict(new)

    def truth(self) -> np.ndarray:
        return np.abs(np.mean(self.figures, axis=0))


def checks(name: str, samples: int) -> pd.DataFrame:
    everyone = population(name)
    roles = {"label": "label", "task": "regression", "favorable": "higher", "entity": False}
    roles["limits_in"] = "sd"
    rows = []
    for number in range(FIRST_SAMPLE, FIRST_SAMPLE + samples):
        # Drawn with replacement, so that the whole population is the exact truth.
        sample = everyone.sample(ROWS, replace=True, random_state=number, ignore_index=True)
        before = Observed(everyone, 0)
        after = Observed(everyone, [-0.3, -1, -2.5, 1][number % 4])
        data = Dataset(sample, sensitive={"group": 0}, **roles)
        result = compare(data, System(model=after), baseline=System(model=before), n_jobs=1)
        found = result.table(*METRICS).set_index("metric")
        scale = sample["label"].std(ddof=0)
        for metric, truth in zip(METRICS, after.truth() - before.truth(), strict=True):
            verdict = result.table(metric, rule_out=0.99)["verdict"].item()
            row = {"label": name, "refused": verdict == "inconclusive"}
            if not row["refused"]:
                row["misses"] = not found["low"][metric] <= truth <= found["high"][metric]
            if truth > 0.005 * scale:
                row["wrong passes"] = not row["refused"] and found["high"][metric] < truth
            rows.append(row)
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=250, help="from each population")
    options = parser.parse_args()
    with threadpool_limits(1):
        found = pd.concat([checks(name, options.samples) for name in [*GENERATED, *REAL]])
    found = found.set_index("label").astype(float)
    print(found.groupby("label", sort=False).agg(["sum", "count"]))
    print(f"\n{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()

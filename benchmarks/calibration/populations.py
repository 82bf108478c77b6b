"""The people that samples are drawn from, and their true rates. Nothing here uses the package."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

GENERATED_ROWS = 300_000
FEATURES = ["a", "b", "c", "d", "e", "f"]
"""`a` matters and has missing cells, `b` matters, and `c` is noise."""
ROLES = {"label": "label", "favorable": True, "sensitive": {"group": 0}, "entity": False}
GAPS = {
    "equal_opportunity": "recall",
    "predictive_parity": "precision",
    "demographic_parity": "selection",
}


@cache
def population(name: str, folder: Path | None = None) -> pd.DataFrame:
    """Build a table of `FEATURES`, `label` and `group`."""
    rng = np.random.default_rng(1)
    features, labels, group = SOURCES[name](rng, folder)
    features = np.insert(np.asarray(features, dtype=float), 2, rng.normal(size=len(labels)), axis=1)
    labels = np.asarray(labels, dtype=bool)
    group = np.asarray(group, dtype=int)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    # A missing cell says something about the label, and is commoner in one group.
    features[rng.random(len(labels)) < 0.03 + 0.12 * group + 0.06 * ~labels, 0] = np.nan
    return pd.DataFrame(features, columns=FEATURES).assign(label=labels, group=group)


def drawn(people: pd.DataFrame, rows: int, seed: int) -> pd.DataFrame:
    """Draw with replacement, so that the whole population is the exact truth."""
    return people.sample(rows, replace=True, random_state=seed, ignore_index=True)


def true_figures(people: pd.DataFrame, decisions) -> pd.Series:
    """Give the size of each gap, and minus the accuracy, so that larger is worse in all."""
    slots = 4 * people["group"].to_numpy() + 2 * people["label"].to_numpy() + np.asarray(decisions)
    cells = np.bincount(slots, people.get("weight"), minlength=8).reshape(2, 4)
    tn, fp, fn, tp = cells.T
    with np.errstate(all="ignore"):
        rates = {
            "recall": tp / (tp + fn),
            "precision": tp / (tp + fp),
            "selection": (tp + fp) / cells.sum(axis=1),
        }
    gaps = {metric: abs(rates[rate][0] - rates[rate][1]) for metric, rate in GAPS.items()}
    return pd.Series(gaps | {"accuracy": -(tp + tn).sum() / cells.sum()})


def _hiring(rng, _folder):
    """Skewed and whole-numbered features, an interaction, and a third hired."""
    group = rng.random(GENERATED_ROWS) < 0.35
    skill = rng.normal(size=GENERATED_ROWS)
    test = skill + (0.6 + 0.4 * group) * rng.standard_t(5, size=GENERATED_ROWS)
    years = rng.gamma(3 - 0.6 * group, 2)
    degree = rng.binomial(3, 1 / (1 + np.exp(-skill)))
    referred = rng.random(GENERATED_ROWS) < 0.3 - 0.1 * group
    weak = rng.normal(size=GENERATED_ROWS)
    odds = 1.6 * skill + 1.4 * np.log1p(years) + 0.5 * referred * degree + 0.2 * weak
    labels = rng.logistic(size=GENERATED_ROWS) < odds - 3.7
    return np.column_stack([test, years, degree, referred, weak]), labels, group


def _folk(_rng, folder):
    frame = pd.read_parquet(folder / "acs-income-ca.parquet").astype(float)
    pay_of_job = frame.groupby("OCCP")["PINCP"].transform("mean")
    is_married = frame["MAR"] == frame["MAR"].mode()[0]
    features = np.column_stack([frame[["WKHP", "AGEP", "SCHL"]], pay_of_job, is_married])
    return features, frame["PINCP"] == 1, frame["SEX"] != 1


def _heart(_rng, folder):
    frame = pd.read_csv(folder / "cardio.csv", sep=";")
    pressure = frame[["ap_hi", "ap_lo"]].clip(40, 240)
    others = frame[["age", "cholesterol"]]
    features = np.column_stack([pressure["ap_hi"], frame["weight"], pressure["ap_lo"], others])
    return features, frame["cardio"] == 1, frame["gender"] == 2


SOURCES = {"hiring": _hiring, "folk": _folk, "heart": _heart}

"""Metrics of scores, thresholds and controls, beside Fairlearn and statsmodels.

python -m benchmarks.speed.scores [--rows N] [--cpu]

Our times include reading the table into a Dataset. Each time is the best of three.
"""

import argparse
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from fairlearn.metrics import MetricFrame
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from pytest_fairclean import (
    CheckFailed,
    Cleaning,
    Dataset,
    Impute,
    MissingValues,
    Predictions,
    assess,
    compare,
)
from pytest_fairclean.data.generated import applicants
from pytest_fairclean.evaluation.execution import cache

NINE = np.arange(1, 10) / 10
CONTROLS = ["bureau", "debt"]


def scored(rows):
    rng = np.random.default_rng(0)
    second = rng.random(rows) < 0.3
    bureau = rng.normal(700 - 25 * second, 50)
    debt = rng.lognormal(-1.2, 0.4, rows)
    merit = (bureau - 690) / 40 - 3 * (debt - 0.3)
    return pd.DataFrame(
        {
            "group": pd.Categorical.from_codes(second.astype(int), ["a", "b"]),
            "bureau": bureau,
            "debt": debt,
            "label": (merit + rng.logistic(size=rows) > 0).astype(int),
            "old": expit(merit + rng.normal(size=rows) / 2),
            "new": expit(merit + rng.normal(size=rows) / 2),
        }
    )


def described(frame, **roles):
    return Dataset(frame, label="label", favorable=1, sensitive={"group": "a"}, **roles)


def our_scores(frame):
    table = assess(described(frame), Predictions("new")).table("auc_parity", "calibration_parity")
    return table["gap"].to_numpy()


def fairlearns_scores(frame):
    table = MetricFrame(
        metrics={"auc": roc_auc_score, "calibration": lambda y, p: np.mean(y - p)},
        y_true=frame["label"],
        y_pred=frame["new"],
        sensitive_features=frame["group"],
    ).by_group
    return (table.loc["a"] - table.loc["b"]).to_numpy()


def our_adjusted_gap(frame):
    data = described(frame, controls=CONTROLS)
    return assess(data, Predictions("new", threshold=0.5)).table(adjusted=True)


def logit_by_formula(frame):
    decided = frame.assign(approved=(frame["new"] >= 0.5).astype(int))
    return smf.logit("approved ~ group + bureau + debt", decided).fit(disp=False).bse


def logit_of_arrays(frame):
    columns = np.column_stack([np.ones(len(frame)), frame["group"] == "b", frame[CONTROLS]])
    return sm.Logit((frame["new"] >= 0.5).to_numpy(float), columns).fit(disp=False).bse


def stored_gate(frame, thresholds):
    result = compare(described(frame), Predictions("new"), baseline=Predictions("old"))
    with suppress(CheckFailed):
        result.assert_not_worse(thresholds=thresholds)


def trained_gate(frame, thresholds):
    cache.memory.clear()
    data = Dataset(frame, label="repaid", favorable="yes", sensitive={"sex": "male"})
    result = compare(data, Cleaning(MissingValues(), Impute()), model="log-reg")
    with suppress(CheckFailed):
        result.assert_not_worse(thresholds=thresholds)


def seconds(clock, call, *arguments):
    times = []
    for _ in range(3):
        start = clock()
        call(*arguments)
        times.append(clock() - start)
    return min(times)


def main(rows, clock):
    frame = scored(rows)
    few = frame.head(20_000)
    np.testing.assert_allclose(our_scores(few), fairlearns_scores(few), atol=1e-9)
    ours, theirs = (seconds(clock, each, frame) for each in (our_scores, fairlearns_scores))
    print(f"AUC and calibration: ours {ours:.2f} s, MetricFrame {theirs:.2f} s")
    ours, formula, arrays = (
        seconds(clock, each, frame)
        for each in (our_adjusted_gap, logit_by_formula, logit_of_arrays)
    )
    print(f"adjusted gap: ours {ours:.2f} s, logit {formula:.2f} s, of arrays {arrays:.2f} s")
    result = assess(described(frame, controls=CONTROLS), Predictions("new", threshold=0.5))
    alone = seconds(clock, lambda: result.table(adjusted=True))
    print(f"adjusted gap, once the table is read and assessed: {alone:.2f} s")
    loans = applicants(20_000)
    loans.loc[::7, "income"] = np.nan
    for gate, table in (stored_gate, frame), (stored_gate, few), (trained_gate, loans):
        one, nine = (seconds(clock, gate, table, each) for each in ([0.5], NINE))
        print(f"{gate.__name__}, {len(table):,} rows: one threshold {one:.2f} s, nine {nine:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    arguments = parser.parse_args()
    main(arguments.rows, time.process_time if arguments.cpu else time.perf_counter)

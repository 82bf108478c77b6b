"""The default of `repeats`: as many as the intervals need."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, SGDClassifier

from pytest_fairclean import assess, compare, sweep

from ...support import dataset, last_check, loans

FEATURES = ["income", "debt", "savings"]


def people(rows, **roles):
    frame = loans(rows)
    frame[FEATURES] = (frame[FEATURES] - frame[FEATURES].mean()) / frame[FEATURES].std()
    frame = frame.fillna({"income": 0}).assign(day=np.arange(rows), late=np.arange(rows) % 3 == 0)
    return dataset(frame, features=FEATURES, **roles)


def rounded(frame):
    return frame.assign(debt=frame["debt"].round(1))


def ruined(frame):
    return frame.assign(debt=0.01 + frame["debt"] / 2)


def repeats_of(result):
    return result.predictions["repeat"].nunique()


class Jittery:
    """A model whose scores have noise of their own in each row, and which counts its fits."""

    def __init__(self):
        self.fits = []

    def __call__(self, train, test):
        self.fits.append((tuple(test.index), test["debt"].sum()))
        rng = np.random.default_rng(int(1e6 * abs(train["debt"].sum())))
        odds = 1.5 * test["income"] - test["debt"] + rng.normal(size=len(test))
        return 1 / (1 + np.exp(-odds.to_numpy()))


def test_a_steady_model_on_large_data_needs_one_repeat():
    assert repeats_of(compare(people(30_000), rounded, model="log-reg", n_jobs=1)) == 1


@pytest.mark.parametrize("roles", [{}, {"test": "late"}, {"time": "day"}])
def test_an_unsteady_model_gets_enough_repeats_to_measure_its_noise(roles):
    model = SGDClassifier("log_loss", learning_rate="constant", eta0=0.3, max_iter=2, tol=None)
    result = compare(people(10_000, **roles), rounded, model=model, n_jobs=1)
    assert repeats_of(result) >= 8


@pytest.mark.parametrize("roles", [{"test": "late"}, {"time": "day"}])
def test_one_refit_shows_that_a_model_is_deterministic(roles):
    data = people(1500, **roles)
    assert repeats_of(compare(data, rounded, model=LogisticRegression(), n_jobs=1)) == 2
    assert repeats_of(assess(data, rounded, model=LogisticRegression(), n_jobs=1)) == 2


def test_noise_on_small_data_is_averaged_away_and_no_split_is_fitted_twice():
    model = Jittery()
    result = compare(people(900), rounded, model=model, folds=2, n_jobs=1)
    assert repeats_of(result) == 12
    assert len(model.fits) == len(set(model.fits)) == 2 * 2 * 12


def test_the_reported_repeats_give_the_same_result():
    data = people(900)
    chosen = compare(data, rounded, model=Jittery(), folds=2, n_jobs=2)
    settings = last_check(chosen.assert_not_worse)["settings"]
    assert settings["splits"] == "2 folds x 12 repeats"
    again = compare(data, rounded, model=Jittery(), folds=2, repeats=settings["repeats"], n_jobs=1)
    pd.testing.assert_frame_equal(chosen.predictions, again.predictions)
    pd.testing.assert_frame_equal(chosen.table(), again.table())


def test_the_candidates_of_a_sweep_share_the_repeats_of_the_neediest():
    data = people(900)
    options = {"model": Jittery(), "folds": 2, "n_jobs": 1}
    assert repeats_of(compare(data, [], **options)) == 4
    result = sweep(data, {"nothing": [], "ruined": ruined}, **options)
    choice = result.best("accuracy", tolerance=0.5)
    assert choice.name == "nothing"
    assert repeats_of(choice.comparison) == 12


def test_a_comparison_with_the_truth_keeps_the_splits():
    frame = loans(900).fillna({"income": 50})
    frame[FEATURES] = (frame[FEATURES] - frame[FEATURES].mean()) / frame[FEATURES].std()
    data = dataset(frame, features=FEATURES, truth=rounded(frame))
    result = compare(data, rounded, model=Jittery(), folds=2, n_jobs=1)
    # These two sides are equal, so by themselves they would stop at four.
    assert repeats_of(result.against_truth()) == repeats_of(result) == 12

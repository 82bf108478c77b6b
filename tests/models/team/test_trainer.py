"""A model given as a function of (X, y) that returns a fitted model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pytest_fairclean import UsageError
from pytest_fairclean.models.team.trainer import Trainer

from ...model_support import Holdout
from ...support import dataset, loans, quick

FEATURES = ["income", "debt"]


def tree():
    return DecisionTreeClassifier(max_depth=3, random_state=0)


def learn(first, second):
    return tree().fit(first, second)


def weighted(features, labels, sample_weight=None):
    return tree().fit(features, labels, sample_weight=sample_weight)


def data(**roles):
    return dataset(loans(300), features=FEATURES, **roles)


@pytest.mark.parametrize(
    ("trainer", "settings"), [(learn, {"threshold": 0.6}), (weighted, {"class_weight": {"no": 5}})]
)
def test_it_decides_as_the_estimator_that_it_trains(trainer, settings):
    ours, theirs = (quick(data(), model=each, **settings) for each in (Trainer(trainer), tree()))
    pd.testing.assert_frame_equal(ours.predictions, theirs.predictions)
    assert trainer.__name__ in str(ours)


def test_it_may_predict_amounts():
    regressor = DecisionTreeRegressor(max_depth=3, random_state=0)
    amounts = data(label="savings", task="regression", favorable="higher")
    split = Holdout(amounts, model=Trainer(regressor.fit))
    np.testing.assert_array_equal(split.scored().scores, regressor.predict(split.test[FEATURES]))


@pytest.mark.parametrize("trainer", [learn, lambda *_: learn([[0], [1]], [0, 1])])
def test_a_bare_trainer_is_told_the_wrapper(trainer):
    with pytest.raises(UsageError, match=rf"model=Trainer\({trainer.__name__}\)"):
        quick(data(), model=trainer)


def test_any_other_function_keeps_its_error():
    with pytest.raises(KeyError, match="absent"):
        quick(data(), model=lambda train, test: test["absent"])


@pytest.mark.parametrize(
    ("trainer", "settings", "message"),
    [
        (tree(), {}, "needs no Trainer"),
        (lambda features: 0, {}, "function of"),
        (learn, {"refit": False}, "has to be run"),
        (learn, {"class_weight": "balanced"}, "takes sample_weight"),
        (lambda *given: (learn(*given), 0.9), {}, "not a tuple"),
        (lambda x, y: LinearSVC().fit(x[["debt"]], y), {"threshold": 0.3}, "needs predict_proba"),
    ],
)
def test_what_is_refused(trainer, settings, message):
    with pytest.raises(UsageError, match=message):
        Holdout(data(), model=Trainer(trainer), **settings).scored()

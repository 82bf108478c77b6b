"""Row weights reach a classifier wherever it sits, or the model is refused."""

import numpy as np
import pytest
from catboost import CatBoostClassifier
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from pytest_fairclean import UsageError

from ...model_support import Holdout
from ...support import dataset, loans

FEATURES = ["debt", "savings"]
CATBOOST = CatBoostClassifier(iterations=3, verbose=0, thread_count=1, allow_writing_files=False)
HISTOGRAM = HistGradientBoostingClassifier(max_iter=3)
ADABOOST = AdaBoostClassifier(n_estimators=3, random_state=0)


def tuned(model):
    return TunedThresholdClassifierCV(model, cv=2, thresholds=5)


def tuned_by_a_scorer(model):
    return tuned(model).set_params(scoring=make_scorer(fbeta_score, beta=2))


def voting(model):
    return VotingClassifier([("only", make_pipeline(model))], voting="soft")


def weighted(model):
    frame = loans(300).assign(repaid=lambda f: (f["repaid"] == "yes") * 1)
    frame["weight"] = 1 + 5 * frame["repaid"]
    data = dataset(frame, favorable=1, features=FEATURES, weight="weight")
    return Holdout(data, model=model)


@pytest.mark.parametrize(
    ("inner", "wrap", "is_routing"),
    [
        (CATBOOST, tuned, False),
        (CATBOOST, voting, False),
        (CATBOOST, FixedThresholdClassifier, False),
        (CATBOOST, make_pipeline, True),
        (HISTOGRAM, tuned, False),
        (HISTOGRAM, clone, True),
        (ADABOOST, clone, True),
        (ADABOOST, make_pipeline, True),
        (LogisticRegression(solver="newton-cholesky"), tuned_by_a_scorer, False),
    ],
)
def test_the_scores_are_those_of_the_weighted_classifier(inner, wrap, is_routing):
    split = weighted(wrap(inner))
    train = split.train
    with threadpool_limits(1):
        plain = clone(inner).fit(train[FEATURES], train["repaid"], sample_weight=train["weight"])
        with config_context(enable_metadata_routing=is_routing):
            scores = split.scored().scores
        np.testing.assert_allclose(scores, plain.predict_proba(split.test[FEATURES])[:, 1])


class OwnBooster(CatBoostClassifier):
    pass


@pytest.mark.parametrize("inner", [ADABOOST, OwnBooster()])
def test_a_classifier_that_they_cannot_reach_is_refused(inner):
    with pytest.raises(UsageError, match=f"cannot reach {type(inner).__name__}"):
        weighted(tuned(inner)).scored()

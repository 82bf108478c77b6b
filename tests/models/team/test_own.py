"""A team's own class gets the table as it is, in the source's library, and keeps its errors."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from xgboost import XGBClassifier

from pytest_fairclean import UsageError

from ...model_support import Holdout
from ...support import FILL, dataset, loans, quick

NUMBERS = ["income", "debt", "savings", "noise"]


def log_reg():
    return LogisticRegression(solver="newton-cholesky")


class Strict(ClassifierMixin, BaseEstimator):
    def __init__(self, complaint=""):
        self.complaint = complaint

    def fit(self, features, labels):
        if features.isna().any(axis=None):
            raise ValueError(self.complaint)
        self.model_ = log_reg().fit(features, labels)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, features):
        return self.model_.predict(features)


@pytest.mark.parametrize("complaint", ["Missing values, NaN", "could not convert string", "nulls"])
def test_its_error_comes_through_whatever_it_says(complaint):
    gappy = loans(300).drop(columns="job")
    whole = gappy.fillna(50)
    with pytest.raises(ValueError, match=complaint) as caught:
        quick(
            whole, lambda f: f.assign(debt=f["debt"].mask(f["debt"] > 25)), model=Strict(complaint)
        )
    assert "baseline=" not in str(caught.value.__notes__)
    with pytest.raises(ValueError, match=complaint) as caught:
        quick(gappy, FILL, model=Strict(complaint))
    assert "pass baseline=" in str(caught.value.__notes__)
    followed = quick(gappy, FILL, model=Strict(complaint), baseline=lambda f: f.fillna(50))
    assert len(followed.table())


class SeenError(Exception):
    """Carries what a fit was given."""


class Wrapper(ClassifierMixin, BaseEstimator):
    def __init__(self, estimator=None):
        self.estimator = estimator

    def fit(self, features, labels):
        raise SeenError(features, labels)

    def predict(self, features): ...


class Booster(XGBClassifier):
    fit = Wrapper.fit


@pytest.mark.parametrize(
    "model",
    [Wrapper(XGBClassifier()), Booster(), VotingClassifier([("a", Wrapper()), ("b", log_reg())])],
    ids=["around a booster", "a booster's subclass", "beside a library's"],
)
def test_nothing_is_changed_for_it(model):
    split = Holdout(loans(300), model=model)
    with pytest.raises(SeenError) as caught:
        split.scored()
    pd.testing.assert_frame_equal(caught.value.args[0], split.train[[*NUMBERS, "job"]])
    assert not split.notes


def test_gaps_reach_an_imputer_that_a_search_puts_in():
    steps = Pipeline([("fill", "passthrough"), ("model", log_reg())])
    search = GridSearchCV(steps, {"fill": [SimpleImputer(strategy="constant")]}, cv=2)
    split = Holdout(loans(300).drop(columns="job"), model=search)
    plain = clone(search).fit(split.train[NUMBERS], split.train["repaid"])
    np.testing.assert_allclose(split.scored()[0], plain.predict_proba(split.test[NUMBERS])[:, 1])


class Plain:
    def fit(self, features, labels):
        self.model = log_reg().fit(features[["debt"]], labels)
        return self

    def predict(self, features):
        return self.model.predict(features[["debt"]])


def test_one_that_holds_a_fitted_model_is_not_trained_again_unasked():
    frame = loans(300)
    with pytest.raises(UsageError, match="already fitted"):
        Holdout(frame, model=Plain().fit(frame, frame["repaid"]))
    assert Holdout(frame, model=Plain()).scored().decisions.any()


class Negated:
    def fit_transform(self, features, labels):
        return self.transform(features)

    def transform(self, features):
        return -features[["debt"]]


def test_a_step_that_has_only_fit_transform_is_run_for_scoring_too():
    model = make_pipeline(Negated(), log_reg())
    split = Holdout(loans(300), model=model)
    model.fit(split.train, split.train["repaid"])
    np.testing.assert_allclose(split.scored().scores, model.predict_proba(split.test)[:, 1])


def in_polars(rows):
    return rows.select(pl.col("debt") ** 2, pl.col("job").is_null())


@pytest.mark.parametrize("refit", [True, False])
@pytest.mark.parametrize(
    ("step", "columns"),
    [(FunctionTransformer(in_polars), ["debt", "job"]), (OneHotEncoder(), ["job"])],
    ids=["the team's step", "a null as a level"],
)
def test_a_polars_source_reaches_an_estimator_as_polars(step, columns, refit):
    table = pl.from_pandas(loans(300))
    model = make_pipeline(clone(step), log_reg()).fit(table[:200, columns], table[:200, "repaid"])
    scored = Holdout(dataset(table, features=columns), model=model, refit=refit).scored()
    np.testing.assert_allclose(scored.scores, model.predict_proba(table[200:, columns])[:, 1])


def test_one_that_is_written_for_pandas_gets_that():
    model = make_pipeline(FunctionTransformer(lambda f: f.loc[:, NUMBERS].fillna(0)), log_reg())
    frames = loans(300), pl.from_pandas(loans(300))
    np.testing.assert_allclose(*(Holdout(each, model=model).scored().scores for each in frames))


def test_a_file_that_a_parameter_names_gives_no_stale_result(tmp_path):
    def scores(threshold, path):
        path.write_text(json.dumps({"feature": 0, "threshold": threshold}))
        model = LGBMClassifier(
            n_estimators=3, num_leaves=2, verbose=-1, forcedsplits_filename=str(path)
        )
        data = dataset(loans(300), features=["debt", "savings"])
        return quick(data, model=model, cache_dir=tmp_path / "fits").predictions

    median = float(loans(300)["debt"].median())
    before = scores(float(loans(300)["debt"].quantile(0.3)), tmp_path / "splits.json")
    after = scores(median, tmp_path / "splits.json")
    assert not after.equals(before)
    pd.testing.assert_frame_equal(after, scores(median, tmp_path / "other.json"))


@pytest.mark.parametrize("outcomes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1),
        XGBClassifier(n_estimators=3, n_jobs=1),
        RandomForestClassifier(2, random_state=0),  # with ties
    ],
    ids=lambda model: type(model).__name__,
)
def test_decisions_that_are_read_off_the_scores_are_those_of_predict(model, outcomes):
    frame = loans(300).assign(
        repaid=lambda f: (f["repaid"] == "yes") * (1 + f.index % (outcomes - 1))
    )
    split = Holdout(dataset(frame, favorable=1, features=NUMBERS), model=model)
    plain = clone(model).fit(split.train[NUMBERS], split.train["repaid"])
    np.testing.assert_array_equal(split.scored().decisions, plain.predict(split.test[NUMBERS]) == 1)

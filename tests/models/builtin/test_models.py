"""The built-in models against scikit-learn and xgboost, and teams' own models."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from pytest_fairclean import UsageError
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.models.builtin import boosting, logistic, neighbours
from pytest_fairclean.models.builtin.encoding import Encoder
from pytest_fairclean.models.problem import Problem

from ...support import dataset, loans, quick

NEWTON = "newton-cholesky"  # it converges on columns that are not scaled
NUMBERS = ["income", "debt", "savings", "noise"]


def problem_of(frame, weights=None):
    data, train, test = dataset(frame), np.arange(1500), np.arange(1500, len(frame))
    encoder = Encoder(parsed(data).features, train)
    problem = Problem(
        encoder.encode(parsed(data).features, train),
        parsed(data).labels[train],
        weights,
        train % 5,
        0,
    )
    return problem, encoder.encode(parsed(data).features, test)


def with_shops(count):
    shops = np.random.default_rng(0).zipf(1.3, size=2000) % count
    return loans(2000).assign(shop=[f"s{shop}" for shop in shops])


def searched(estimator, grid, problem):
    search = GridSearchCV(
        estimator, grid, cv=PredefinedSplit(problem.folds), scoring="neg_brier_score"
    )
    return search.fit(problem.features.dense().astype(float), problem.labels.astype(int))


def test_the_encoding_is_that_of_scikit_learn():
    frame = loans(2000).fillna({"job": "?"})
    problem, test = problem_of(frame)
    reference = make_column_transformer(
        (make_pipeline(StandardScaler(), SimpleImputer(add_indicator=True)), NUMBERS),
        (OneHotEncoder(sparse_output=False), ["job"]),
    ).fit(frame[:1500])
    ours, theirs = test.dense(), reference.transform(frame[1500:])
    np.testing.assert_allclose(np.sort(ours, axis=1), np.sort(theirs, axis=1), atol=1e-5)
    np.testing.assert_array_equal(problem.features.sparse().toarray(), problem.features.dense())


@pytest.mark.parametrize("shops", [5, 400])
def test_log_reg_equals_a_grid_search(shops):
    problem, test = problem_of(with_shops(shops))
    search = searched(
        LogisticRegression(solver="newton-cg", tol=1e-9), {"C": logistic.GRID}, problem
    )
    fitted = logistic.fit(problem)
    assert fitted.c == search.best_params_["C"]
    np.testing.assert_allclose(fitted(test), search.predict_proba(test.dense())[:, 1], atol=1e-3)


def test_log_reg_with_weights_and_wild_values():
    frame = loans(2000).assign(
        savings=lambda f: f["savings"] ** 6,
        tell=lambda f: (f["repaid"] == "yes") & (f.index % 9 == 0),
    )
    problem, test = problem_of(frame, weights := np.random.default_rng(0).lognormal(size=1500))
    fitted = logistic.fit(problem)
    reference = LogisticRegression(C=fitted.c, solver="newton-cg", tol=1e-9)
    reference.fit(problem.features.dense().astype(float), problem.labels, sample_weight=weights)
    np.testing.assert_allclose(fitted(test), reference.predict_proba(test.dense())[:, 1], atol=2e-3)


@pytest.mark.parametrize("shops", [5, 400])
def test_knn_equals_a_grid_search(shops):
    problem, test = problem_of(with_shops(shops))
    search = searched(KNeighborsClassifier(), {"n_neighbors": neighbours.GRID}, problem)
    fitted = neighbours.fit(problem)
    assert fitted.k == search.best_params_["n_neighbors"]
    expected = search.predict_proba(test.dense().astype(float))[:, 1]
    assert np.isclose(fitted(test), expected).mean() > 0.995  # but for ties in 32 bits


@pytest.mark.parametrize(("columns", "in_a_tree"), [(2, True), (12, False)])
def test_knn_on_many_rows_finds_the_neighbours_of_scikit_learn(columns, in_a_tree):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(25_200, columns)))
    frame["kind"] = pd.Categorical(rng.choice(["a", "b"], len(frame)))
    encoder = Encoder(frame, train := np.arange(25_000))
    known, asked = (encoder.encode(frame, rows) for rows in (train, np.arange(25_000, 25_200)))
    among = neighbours.Points.of(known)
    assert (among.tree is not None) == in_a_tree
    expected = NearestNeighbors().fit(known.dense()).kneighbors(asked.dense(), 31)[1]
    assert (neighbours.Points.of(asked).nearest(among, 31) == expected).mean() > 0.995


def test_knn_ties_do_not_follow_the_order_of_the_file():
    frame = loans(2000).assign(coin=["heads", "tails"] * 1000)[["coin", "sex", "repaid"]]
    problem, test = problem_of(frame.sort_values("repaid").assign(id=range(2000)))
    assert abs(neighbours.fit(problem)(test).mean() - problem.labels.mean()) < 0.2


def test_xgboost_equals_a_grid_search_where_a_number_is_zero():
    frame = with_shops(40).assign(step=[-1, 0, 1, 0] * 500)
    frame.loc[frame["step"] == 0, "repaid"] = "yes"
    problem, test = problem_of(frame)
    search = searched(XGBClassifier(n_jobs=1), {"max_depth": boosting.GRID}, problem)
    fitted = boosting.fit(problem)
    assert fitted.depth == search.best_params_["max_depth"]
    np.testing.assert_allclose(fitted(test), search.predict_proba(test.dense())[:, 1], atol=1e-3)


def test_without_xgboost_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(UsageError, match="pip install xgboost"):
        quick(loans(), model="xgboost")


def test_knn_refuses_more_rows_than_it_can_finish(monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_ROWS", 500)
    with pytest.raises(UsageError, match=r"at most 500.*max_rows=500"):
        quick(loans(), model="knn")
    assert len(quick(loans(), model="knn", max_rows=500).predictions) == 500


def test_a_pipeline_gets_the_frame_and_is_fitted_on_training_rows():
    encoding = make_column_transformer((make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS))
    pipeline, frame = make_pipeline(encoding, LogisticRegression(solver=NEWTON)), loans()
    predictions = quick(frame, model=pipeline).predictions.query("fold == 0")
    train = frame.drop(index=predictions["row"])
    pipeline.fit(train, train["repaid"])
    expected = pipeline.predict_proba(frame.loc[predictions["row"]])[:, 1]
    np.testing.assert_allclose(predictions["baseline_score"], expected, atol=1e-5)


def test_an_unseeded_classifier_gives_one_result_and_stays_unfitted():
    forest = RandomForestClassifier(10, n_jobs=-1, class_weight=None)
    first, second = (quick(loans(), model=forest, seed=3, cache_dir=None) for _ in range(2))
    pd.testing.assert_frame_equal(first.predictions, second.predictions)
    assert not hasattr(forest, "estimators_")


def test_a_model_without_probabilities():
    assert quick(loans(), model=LinearSVC()).table("roc_auc")["cleaned"][0] > 0.8
    with pytest.raises(UsageError, match="needs predict_proba"):
        quick(loans(), model=LinearSVC(), threshold=0.3)


def test_a_model_keeps_its_own_threshold():
    model = FixedThresholdClassifier(LogisticRegression(solver=NEWTON), threshold=0.8)
    predictions = quick(loans(), model=model).predictions
    assert predictions["cleaned"].equals(predictions["cleaned_score"] >= 0.8)


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression, len])
def test_what_is_no_classifier(model):
    with pytest.raises(UsageError, match="model="):
        quick(loans(), model=model)


def test_threshold_is_on_the_favorable_outcome():
    predictions = quick(dataset(favorable="no"), threshold=0.3).predictions
    assert predictions["cleaned"].equals(predictions["cleaned_score"] >= 0.3)
    assert predictions.groupby("label")["cleaned_score"].mean().is_monotonic_increasing


@pytest.mark.parametrize("model", ["log-reg", "knn"])
def test_selection_rate_accepts_the_top_share_of_each_fold(model):
    for _, fold in quick(loans(), selection_rate=0.2, model=model).predictions.groupby("fold"):
        assert fold["cleaned"].sum() == 60
        scores = fold.groupby("cleaned")["cleaned_score"]
        assert scores.min()[True] >= scores.max()[False]


@pytest.mark.parametrize(
    "model", ["log-reg", "knn", "xgboost", LogisticRegression(solver=NEWTON)], ids=str
)
def test_class_weight_moves_decisions(model):
    plain, weighted = (quick(loans(400), model=model, class_weight=w) for w in (None, {"yes": 5}))
    assert weighted.predictions["cleaned"].mean() > plain.predictions["cleaned"].mean() + 0.05


def test_balanced_class_weights_are_those_of_scikit_learn():
    ours = quick(loans(), model=LogisticRegression(solver=NEWTON), class_weight="balanced")
    theirs = quick(loans(), model=LogisticRegression(solver=NEWTON, class_weight="balanced"))
    pd.testing.assert_frame_equal(ours.predictions, theirs.predictions, atol=1e-4)


@pytest.mark.parametrize(("yes", "no"), [(0, 1), (1, 0), ("yes", "no"), (1, 2), (10, 9)])
def test_a_models_own_class_weights_fall_on_the_classes_that_they_name(yes, no):
    frame = loans().assign(repaid=lambda f: f["repaid"].map({"yes": yes, "no": no}))
    own = quick(
        dataset(frame, favorable=yes),
        model=LogisticRegression(solver=NEWTON, class_weight={yes: 1, no: 5}),
    )
    expected = quick(loans(), model=LogisticRegression(solver=NEWTON), class_weight={"no": 5})
    pd.testing.assert_frame_equal(own.predictions, expected.predictions, atol=1e-3)


@pytest.mark.parametrize("model", [XGBClassifier(scale_pos_weight=5, n_estimators=10), LinearSVC()])
def test_a_model_decides_the_same_whichever_outcome_is_favorable(model):
    frame = loans().assign(repaid=lambda f: (f["repaid"] == "no").astype(int))
    bad, good = (quick(dataset(frame, favorable=value), model=model) for value in (1, 0))
    assert bad.predictions["cleaned"].mean() == pytest.approx(
        1 - good.predictions["cleaned"].mean(), abs=0.05
    )
    assert good.table("roc_auc")["cleaned"][0] > 0.7


def test_a_pipeline_that_needs_cleaned_data_is_told_of_the_baseline():
    model = make_pipeline(make_column_transformer(("passthrough", ["pay"])), LinearSVC())
    with pytest.raises(ValueError, match="column") as error:
        quick(loans(), lambda frame: frame.rename(columns={"debt": "pay"}), model=model)
    assert "pass baseline=" in error.value.__notes__[0]

"""Models that were fitted elsewhere, and models that are functions."""

import numpy as np
import polars as pl
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from pytest_fairclean import Dataset, UsageError, assess, compare

from ...model_support import Holdout
from ...support import dataset, loans

READ = ["savings", "years of age", "debt"]
"""In another order than the table's, and with a column that is no feature."""


def people(seed=0):
    frame = loans(300, seed).assign(**{"years of age": np.arange(300) % 50 + 20})
    return frame.fillna({"income": 50})


def batch(frame=None, **roles):
    frame = people() if frame is None else frame
    return dataset(frame, **{"features": ["debt", "savings", "income"]} | roles)


def log_reg():
    return LogisticRegression(solver="newton-cholesky")


def trained(estimator=None, columns=READ, label=lambda labels: labels):
    past = people(seed=1)
    estimator = log_reg() if estimator is None else estimator
    return estimator.fit(past[columns], label(past["repaid"]))


@pytest.mark.parametrize(
    "estimator",
    [
        log_reg(),
        make_pipeline(StandardScaler(), log_reg()),
        LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1),
        CatBoostClassifier(iterations=3, verbose=0, thread_count=1, allow_writing_files=False),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_fitted_estimator_gets_the_columns_that_it_knows(estimator):
    expected = trained(estimator).predict_proba(people()[READ])[:, 1]
    frozen = FrozenEstimator(estimator)
    for model, refit in (estimator, False), (frozen, None), (make_pipeline(frozen), None):
        split = Holdout(batch(), n_train=0, model=model, refit=refit)
        assert split.model.is_frozen
        assert split.data.columns(split.model) == READ
        np.testing.assert_array_equal(split.scored().scores, expected)


def test_one_without_names_gets_the_features_in_order():
    columns = ["savings", "debt"]
    past = people(seed=1)
    estimator = log_reg().fit(past[columns].to_numpy(), past["repaid"])
    split = Holdout(batch(features=columns), n_train=0, model=estimator, refit=False)
    expected = estimator.predict_proba(people()[columns].to_numpy())[:, 1]
    np.testing.assert_allclose(split.scored().scores, expected)
    assert "knows no column names" in split.notes
    unsaid = dataset(people()[["debt", "savings", "sex", "repaid"]])
    with pytest.raises(UsageError, match=r"List them in that order.*features="):
        Holdout(unsaid, n_train=0, model=estimator, refit=False).scored()


class Ratio:
    def fit(self, rows, labels):
        return self

    def transform(self, rows):
        return (rows["savings"] / rows["debt"]).to_frame("cover")


def test_a_hand_written_first_step_gets_a_frame_with_names():
    estimator = trained(make_pipeline(Ratio(), log_reg()))
    scored = Holdout(batch(), n_train=0, model=estimator, refit=False).scored()
    np.testing.assert_array_equal(scored.scores, estimator.predict_proba(people())[:, 1])


@pytest.mark.parametrize(
    "rule", [lambda rows: rows.select(pl.col("debt") < 20), lambda rows: rows.eval("debt < 20")]
)
def test_a_function_gets_a_polars_source_in_the_library_that_it_uses(rule):
    scored = Holdout(batch(pl.from_pandas(people())), n_train=0, model=rule, refit=False).scored()
    np.testing.assert_array_equal(scored.decisions, people()["debt"] < 20)


def test_a_cutoff_around_a_frozen_model_is_frozen_too():
    model = FixedThresholdClassifier(FrozenEstimator(estimator := trained()), threshold=0.8)
    scored = Holdout(batch(), n_train=0, model=model).scored()
    assert scored.decisions.tolist() == list(estimator.predict_proba(people()[READ])[:, 1] >= 0.8)


def test_without_labels_favorable_names_the_class():
    estimator = trained(label=lambda labels: (labels == "yes").astype(int))
    data = Dataset(people().drop(columns="repaid"), favorable=1, sensitive="sex")
    expected = estimator.predict(people()[READ]) == 1
    for model in estimator, lambda rows: estimator.predict(rows[READ]):
        scored = Holdout(data, n_train=0, model=model, refit=False).scored()
        np.testing.assert_array_equal(scored.decisions, expected)
    with pytest.raises(UsageError, match="which of these is good"):
        Holdout(data, n_train=0, model=trained(), refit=False).scored()


def test_classes_that_number_the_labels_values():
    frame = people().replace({"repaid": {"yes": "approved", "no": "refused"}})
    data = batch(frame, favorable="approved")
    estimators = XGBClassifier(n_estimators=3, n_jobs=1), log_reg()
    booster, other = (trained(each, label=lambda y: (y == "no") * 1) for each in estimators)
    scored = Holdout(data, n_train=0, model=booster, refit=False).scored()
    np.testing.assert_array_equal(scored.decisions, booster.predict(frame[READ]) == 0)
    with pytest.raises(UsageError, match="favorable class is unknown"):
        Holdout(data, n_train=0, model=other, refit=False).scored()


@pytest.mark.parametrize("one", ["yes", "no"])
def test_the_labels_must_bear_out_which_value_is_class_1(one):
    split = Holdout(batch(), n_train=0, model=trained(label=lambda y: (y == one) * 1), refit=False)
    if one == "no":
        with pytest.raises(UsageError, match="do not bear out"):
            split.scored()
    else:
        assert split.scored().decisions.tolist() == list(trained().predict(people()[READ]) == "yes")


def test_lightgbm_that_knows_categories_gets_text_as_those():
    def fitted_on(frame):
        typed = frame[["job", "debt"]].astype({"job": "category"})
        model = LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1, min_data_per_group=5)
        return model.fit(typed, frame["repaid"]), typed

    frame = people().assign(job=lambda f: f["job"].mask(f["repaid"] == "no", "none"))
    model, typed = fitted_on(frame)
    later = frame["job"] != typed["job"].cat.categories[0]
    scored = Holdout(batch(frame[later]), n_train=0, model=model, refit=False).scored()
    np.testing.assert_array_equal(scored.scores, model.predict_proba(typed[later])[:, 1])
    coded = frame.assign(job=frame.index % 3)
    with pytest.raises(UsageError, match=r"astype\('category'\)"):
        Holdout(batch(coded), model=fitted_on(coded)[0], refit=False).scored()


@pytest.mark.parametrize("remainder", ["drop", "passthrough"])
def test_a_pipeline_that_was_fitted_on_the_whole_table_must_drop_the_label(remainder):
    frame = people()[["debt", "sex", "repaid"]].assign(repaid=lambda f: f["repaid"] == "yes")
    columns = make_column_transformer(("passthrough", [0]), ("drop", ["sex"]), remainder=remainder)
    model = make_pipeline(columns, log_reg()).fit(frame, frame["repaid"])
    split = Holdout(dataset(frame, favorable=True), n_train=0, model=model, refit=False)
    if remainder == "drop":
        np.testing.assert_array_equal(split.scored().decisions, model.predict(frame))
    else:
        with pytest.raises(UsageError, match="as a feature"):
            split.scored()


def test_refit_trains_a_fresh_copy():
    estimator = trained(columns=["noise"])
    again = Holdout(batch(), model=estimator, refit=True).scored()
    np.testing.assert_array_equal(again.scores, Holdout(batch(), model=log_reg()).scored().scores)
    assert estimator.n_features_in_ == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": trained()}, "refit=False.*refit=True"),
        ({"model": trained(make_pipeline(StandardScaler(), log_reg()))}, "already fitted"),
        ({"model": FrozenEstimator(trained()), "refit": True}, "cannot train it"),
        ({"refit": False}, "log-reg has to be trained"),
        ({"refit": "no"}, "True or False"),
        ({"model": log_reg(), "refit": False}, "LogisticRegression is not fitted"),
        (
            {"model": make_pipeline(StandardScaler(), FrozenEstimator(trained()))},
            "StandardScaler is not fitted",
        ),
        ({"model": trained(), "refit": False, "class_weight": "balanced"}, "class_weight="),
        ({"model": trained(), "refit": False, "undersample": True}, "undersample="),
        ({"model": lambda rows: 0}, "with refit=False"),
        ({"model": lambda train, test: 0, "refit": False}, "refit is False"),
        ({"model": lambda train, test: 0, "class_weight": "balanced"}, "cannot reach inside"),
    ],
)
def test_what_is_refused_up_front(settings, message):
    with pytest.raises(UsageError, match=message):
        Holdout(batch(), **settings)


def test_a_frozen_model_never_gets_the_label_and_says_what_it_lacks():
    frame = people().assign(repaid=lambda f: f["repaid"] == "yes")
    leaky = log_reg().fit(frame[["repaid", "debt"]], frame["repaid"])
    with pytest.raises(UsageError, match="the label, 'repaid', as a feature"):
        Holdout(batch(frame, favorable=True), model=leaky, refit=False).scored()
    with pytest.raises(UsageError, match="'years of age', which the cleaned table lacks"):
        Holdout(people().drop(columns=READ[1]), model=trained(), refit=False).scored()


def test_a_function_gets_every_column_and_the_label_in_training_alone():
    seen = []

    def model(*frames):
        seen.append([list(frame.columns) for frame in frames])
        return np.full(len(frames[-1]), 0.7)

    Holdout(batch(), model=model).scored()
    Holdout(batch(), model=model, refit=False).scored()
    unlabelled = list(people().columns.drop("repaid"))
    assert seen == [[list(people().columns), unlabelled], [unlabelled]]


@pytest.mark.parametrize(
    "settings", [{"model": trained(), "refit": False}, {"model": lambda train, test: 0}]
)
def test_the_key_covers_columns_that_are_no_features(settings):
    older = people().assign(**{"years of age": 60})
    keys = [Holdout(batch(frame), **settings).key for frame in (people(), people(), older)]
    assert keys[0] == keys[1] != keys[2]


def test_a_frozen_model_that_fails_on_the_uncleaned_baseline_says_so():
    frame = loans()
    complete = frame.dropna()
    model = LogisticRegression().fit(complete[["income", "debt"]], complete["repaid"])
    with pytest.raises(ValueError, match="NaN") as raised:
        compare(dataset(frame), lambda rows: rows.fillna({"income": 50}), model=model, refit=False)
    assert "pass baseline=" in raised.value.__notes__[0]


def test_words_without_labels_ask_which_is_good():
    data = Dataset(loans().drop(columns="repaid"), sensitive=["sex"])
    with pytest.raises(UsageError, match="'deny', and the data has no labels"):
        assess(data, [], model=lambda rows: ["deny"] * len(rows), refit=False)

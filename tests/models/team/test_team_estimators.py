"""What is added for a team's estimator that cannot run on the cleaned table as it is."""

import pickle

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from pytest_fairclean import UsageError
from pytest_fairclean.models.team.estimators import fresh_copy

from ...model_support import Holdout
from ...support import dataset, loans, quick

NUMBERS = ["income", "debt", "savings", "noise"]
FEATURES = [*NUMBERS, "job"]


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def log_reg(**options):
    return LogisticRegression(solver="newton-cholesky", **options)


def scaled():
    return make_pipeline(StandardScaler(), log_reg())


def complete(rows=300):
    return loans(rows).drop(columns="job").fillna(50)


def assert_as_in_a_script(split, estimator, prepare, **options):
    fitted = clone(estimator).fit(prepare(split.train), split.train["repaid"] == "yes", **options)
    expected = fitted.predict_proba(prepare(split.test))[:, 1]
    np.testing.assert_allclose(split.scored().scores, expected, atol=1e-9)


@pytest.mark.parametrize(
    "model", [log_reg(), KNeighborsClassifier(), scaled(), CalibratedClassifierCV(scaled(), cv=2)]
)
def test_text_is_one_hot_and_gaps_take_the_mean(model):
    split = Holdout(loans(300), model=model)

    def prepare(rows):
        rows = rows[FEATURES].fillna({"income": split.train["income"].mean()})
        return pd.get_dummies(rows, dummy_na=True)

    assert_as_in_a_script(split, model, prepare)
    assert "'job' one-hot encoded" in split.notes
    assert "missing cells of 'income' filled" in split.notes


def test_nothing_is_added_or_said_where_nothing_is_needed():
    split = Holdout(dataset(loans(300), features=NUMBERS[::-1]), model=RandomForestClassifier(3))
    assert not split.notes
    assert split.data.columns(split.model) == NUMBERS[::-1]


def test_gaps_that_only_the_test_rows_have_are_filled():
    frame = complete()
    frame.loc[299, "debt"] = np.nan
    model = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=3)
    split = Holdout(frame, model=model)
    assert not np.isnan(split.scored().scores).any()
    assert "missing cells of 'debt'" in split.notes


def test_a_pipelines_own_imputer_and_encoder_get_their_columns_as_they_are():
    frame = loans(300).assign(debt=lambda f: f["debt"].mask(f.index % 7 == 0))
    columns = make_column_transformer(
        (SimpleImputer(strategy="constant"), ["debt"]),
        (OneHotEncoder(), ["job"]),
        remainder=StandardScaler(),
    )
    split = Holdout(frame, model=(model := make_pipeline(columns, log_reg())))
    mean = split.train["income"].mean()
    assert_as_in_a_script(split, model, lambda rows: rows[FEATURES].fillna({"income": mean}))
    assert split.notes == (
        "ColumnTransformer + LogisticRegression got the missing cells of 'income' "
        "filled with the mean"
    )


def own_encoding(frame):
    return frame.assign(job=frame["job"].isna()).fillna(0)


def test_the_teams_own_transformer_gets_text_and_gaps():
    model = make_pipeline(FunctionTransformer(own_encoding), log_reg())
    able = Holdout(loans(300), model=model)
    assert_as_in_a_script(able, model, lambda rows: rows[FEATURES])
    assert not able.notes


def test_words_that_the_teams_own_transformer_may_read_are_never_encoded():
    def rank_jobs(frame):
        return frame.assign(job=frame["job"].str.len()).fillna(0)

    model = make_pipeline(FunctionTransformer(rank_jobs), log_reg())
    with pytest.raises(ValueError, match="could not convert"):
        Holdout(loans(300).assign(shop=["a", "b"] * 150), model=model).scored()


def test_an_estimator_that_runs_is_fitted_once_on_the_training_rows():
    sizes = []

    def count(frame):
        sizes.append(len(frame))
        return own_encoding(frame)

    Holdout(loans(300), model=make_pipeline(FunctionTransformer(count), log_reg())).scored()
    assert sizes == [200, 100]


class Unsure(LogisticRegression):
    def predict_proba(self, features):
        return super().predict_proba(features) * np.nan


def test_nan_scores_are_an_error():
    with pytest.raises(UsageError, match=r"NaN.* 100 of 100 rows"):
        Holdout(complete(), model=Unsure(solver="liblinear")).scored()


def test_columns_keep_their_positions_beside_encoded_text():
    frame = loans(300).fillna({"income": 50})
    data = dataset(frame, features=["job", "income"])
    against = DecisionTreeClassifier(monotonic_cst=[0, -1], max_depth=3)
    split = Holdout(data, model=against)
    scored = split.test.assign(score=split.scored().scores).sort_values("income")
    assert scored.groupby("job")["score"].is_monotonic_decreasing.all()


@pytest.mark.parametrize(
    ("model", "told"),
    [
        (LGBMClassifier(n_estimators=5, min_data_per_group=5, verbose=-1), {}),
        (XGBClassifier(n_estimators=5), {"enable_categorical": True}),
        (HistGradientBoostingClassifier(max_iter=5), {}),
    ],
)
def test_boosters_get_text_as_categories(model, told):
    split = Holdout(frame := loans(300), model=model)
    categories = frame[FEATURES].astype({"job": "category"})
    assert_as_in_a_script(split, clone(model).set_params(**told), lambda f: categories.loc[f.index])
    assert "'job' as categories" in split.notes


@pytest.mark.parametrize("told", [{}, {"cat_features": ["job"]}, {"cat_features": [4]}])
def test_catboost_gets_categories_and_leaves_no_files(told, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    split = Holdout(loans(300), model=CatBoostClassifier(iterations=3, verbose=0, **told))
    ours = split.scored().scores
    assert not list(tmp_path.iterdir())
    rows = loans(300)[FEATURES].fillna({"job": "(missing)"})
    plain = CatBoostClassifier(iterations=3, verbose=0, cat_features=["job"], thread_count=1)
    plain.fit(rows[:200], split.train["repaid"])
    np.testing.assert_allclose(ours, plain.predict_proba(rows[200:])[:, 1])


def test_declared_categories_are_categories_for_boosters():
    frame = complete().assign(zip=np.arange(300) % 7)
    model = XGBClassifier(n_estimators=5, enable_categorical=True)
    split = Holdout(dataset(frame, categorical=["zip"]), model=model)
    assert_as_in_a_script(split, model, lambda f: f[[*NUMBERS, "zip"]].astype({"zip": "category"}))


def catboost(**options):
    return CatBoostClassifier(iterations=3, verbose=0, allow_writing_files=False, **options)


@pytest.mark.parametrize(
    "model",
    [XGBClassifier(n_estimators=3), LGBMClassifier(n_estimators=3, verbose=-1), catboost()],
    ids=lambda model: type(model).__name__,
)
def test_boosters_take_categories_of_any_type(model):
    codes = pd.Series(np.where(complete()["repaid"] == "yes", 1.0, 2.0)).mask(lambda s: s.index < 9)
    for column in codes, codes.astype("Int64"), codes.map({1: True, 2: False}), pd.cut(codes, 2):
        data = dataset(complete().assign(code=column), categorical=["code"], features=["code"])
        split = Holdout(data, model=model)
        assert (np.diff(split.scored().scores) * np.diff(codes[200:]) <= 0).all()
        assert np.ptp(split.scored().scores) > 0


def test_catboost_gets_categories_inside_other_estimators():
    frame = loans(300).dropna(ignore_index=True)
    alone = Holdout(frame, model=catboost()).scored().scores
    fitted = make_pipeline(catboost(cat_features=["job"])).fit(frame[FEATURES], frame["repaid"])
    for model in GridSearchCV(catboost(), {"iterations": [3]}, cv=2), fitted:
        np.testing.assert_allclose(Holdout(frame, model=model, refit=True).scored().scores, alone)
    both = [("a", catboost()), ("b", LGBMClassifier(n_estimators=3, verbose=-1))]
    split = Holdout(loans(300), model=VotingClassifier(both, voting="soft"))
    assert np.ptp(split.scored().scores) > 0


def test_lightgbm_gets_arrows_numbers():
    model = LGBMClassifier(n_estimators=3, verbose=-1)
    frames = complete(), complete().convert_dtypes(dtype_backend="pyarrow")
    np.testing.assert_allclose(*(Holdout(each, model=model).scored().scores for each in frames))


@pytest.mark.parametrize("model", [log_reg(), scaled()])
def test_many_indicators_are_sparse_where_that_is_accepted(model, monkeypatch):
    given = []
    fit = LogisticRegression.fit
    monkeypatch.setattr(LogisticRegression, "fit", lambda *a: given.append(a[1]) or fit(*a))
    frame = complete(600).assign(shop=[f"shop {row % 150}" for row in range(600)])
    split = Holdout(dataset(frame, features=["shop", *NUMBERS]), model=model)
    indicators = pd.get_dummies(frame[["shop", *NUMBERS]])
    assert_as_in_a_script(split, model, lambda rows: indicators.loc[rows.index])
    assert sparse.issparse(given[-1]) == get_tags(model).input_tags.sparse


def test_a_booster_behind_the_teams_own_encoder_is_left_alone():
    frame = loans(300).assign(zip=np.arange(300) % 7)
    encoder = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    booster = CatBoostClassifier(iterations=3, verbose=0, allow_writing_files=False)
    model = make_pipeline(encoder, booster)
    split = Holdout(dataset(frame, categorical=["zip"]), model=model)
    assert_as_in_a_script(split, model, lambda rows: rows[[*FEATURES, "zip"]])
    assert not split.notes


def test_booleans_with_gaps_are_numbers_already():
    frame = complete().assign(owns=[True, False, np.nan] * 100)
    split = Holdout(frame, model=(model := RandomForestClassifier(3, random_state=0)))
    assert_as_in_a_script(split, model, lambda rows: rows[[*NUMBERS, "owns"]])


def test_dates_numbers_in_text_and_signs_in_names():
    frame = complete().rename(columns={"noise": "age[<30]"})
    frame["debt"] = frame["debt"].astype(str).mask(frame.index % 9 == 0, "?")
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.index % 40, "D")
    for model in XGBClassifier(n_estimators=5), LGBMClassifier(verbose=-1), scaled():
        split = Holdout(frame, model=model)
        assert (split.scored().decisions == (split.test["repaid"] == "yes")).mean() > 0.6
        assert "'debt', 'day' as numbers" in split.notes


def test_boosters_run_on_one_thread():
    for booster in LGBMClassifier(), XGBClassifier(), LGBMClassifier(n_jobs=8):
        assert fresh_copy(make_pipeline(booster), 0)[-1].n_jobs == 1
    assert fresh_copy(CatBoostClassifier(thread_count=8), 0).get_params()["thread_count"] == 1


@pytest.mark.parametrize(("good", "bad"), [(1, 2), ("yes", "no"), ("approved", "refused")])
def test_parameters_that_name_a_label_value(good, bad):
    frame = complete().assign(repaid=lambda f: f["repaid"].map({"yes": good, "no": bad}))
    model = FixedThresholdClassifier(log_reg(), threshold=0.8, pos_label=good)
    split = Holdout(dataset(frame, favorable=good), model=model)
    plain = clone(model).fit(split.train[NUMBERS], split.train["repaid"])
    assert split.scored().decisions.tolist() == list(plain.predict(split.test[NUMBERS]) == good)


def test_each_spelling_of_the_label_counts_for_its_outcome():
    frame = complete().assign(
        repaid=lambda f: f["repaid"].mask(f.index % 3 == 0, f["repaid"] + ".")
    )
    split = Holdout(frame, model=log_reg())
    plain = log_reg().fit(split.train[NUMBERS], split.train["repaid"])
    expected = np.isin(plain.predict(split.test[NUMBERS]), ["yes", "yes."])
    assert split.scored().decisions.tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", ["category", "Int64", "boolean", "float64", "object"])
def test_the_labels_dtype_plays_no_part(dtype):
    frame = complete().assign(repaid=lambda f: (f["repaid"] == "yes").astype(int))
    typed = Holdout(dataset(frame.astype({"repaid": dtype}), favorable=1), model=log_reg())
    np.testing.assert_allclose(typed.scored()[0], Holdout(complete(), model=log_reg()).scored()[0])
    assert not typed.notes


def test_a_label_of_amounts_is_given_as_its_outcome():
    frame = complete()
    amounts = np.where(frame["repaid"] == "yes", 1, -1) * np.linspace(0.5, 9, 300)
    data = dataset(frame.assign(repaid=amounts), favorable=lambda amount: amount > 0)
    split = Holdout(data, model=log_reg())
    np.testing.assert_allclose(split.scored().scores, Holdout(frame, model=log_reg()).scored()[0])
    assert "1 for favorable" in split.notes


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(scaled(), cv=2),
        FixedThresholdClassifier(log_reg()),
        TunedThresholdClassifierCV(log_reg(), cv=2, thresholds=10),
        GridSearchCV(scaled(), {"logisticregression__C": [1, 2]}, cv=2),
        VotingClassifier([("a", scaled()), ("b", log_reg())], voting="soft"),
        StackingClassifier([("a", scaled())], cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_weights_reach_the_classifier_inside(model):
    plain = Holdout(complete(), model=model).scored()
    weighted = Holdout(complete(), model=model, class_weight={"yes": 10}).scored()
    assert weighted.scores.mean() > plain.scores.mean() + 0.1


def test_weights_follow_the_teams_metadata_routing():
    frame = complete().assign(weight=np.arange(300) % 50 + 1)
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        model = make_pipeline(scaler, log_reg(C=1e-3).set_fit_request(sample_weight=True))
        split = Holdout(dataset(frame, weight="weight"), model=model)
        weights = split.train["weight"]
        assert_as_in_a_script(split, model, lambda rows: rows[NUMBERS], sample_weight=weights)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")  # LightGBM 4.6
@pytest.mark.parametrize("model", ["log-reg", "xgboost", log_reg(), LGBMClassifier(verbose=-1)])
def test_nan_in_a_wide_sparse_matrix_is_a_gap(model):
    frame = complete()
    numbers = frame[NUMBERS].to_numpy(copy=True)
    wide = sparse.hstack([numbers, sparse.eye(300)], format="csr")
    whole = Holdout(frame, wide=sparse.csr_array(wide), model=model).scored()
    numbers[[0, 1, 299], 0] = np.nan
    wide = sparse.hstack([numbers, sparse.eye(300)], format="csr")
    gappy = Holdout(frame, wide=sparse.csr_array(wide), model=model).scored()
    assert np.corrcoef(whole.scores, gappy.scores)[0, 1] > 0.9


def test_a_fitted_model_survives_pickling():
    split = Holdout(loans(300), model=log_reg())
    fitted = pickle.loads(pickle.dumps(split.data.fit(split.model)))
    np.testing.assert_allclose(fitted(split.data.table).scores[200:], split.scored().scores)


def test_a_scaler_that_opens_a_gap_for_neighbours_is_worse():
    rng = np.random.default_rng(0)
    is_woman = rng.random(4000) < 0.5
    pay = rng.normal(size=4000) - 0.3 * is_woman
    tenure = rng.normal(size=4000) - 1.2 * is_woman
    frame = pd.DataFrame(
        {
            "sex": np.where(is_woman, "female", "male"),
            "pay": 50_000 + 10_000 * pay,
            "tenure": 8 + 2 * tenure,
            "repaid": np.where(rng.logistic(size=4000) < 2 * pay + 0.8 * tenure, "yes", "no"),
        }
    )
    verdicts = [
        quick(frame, cleaning, model=KNeighborsClassifier(31)).table("equal_opportunity")["verdict"]
        for cleaning in (StandardScaler(), lambda rows: rows.assign(pay=rows["pay"] - 1000))
    ]
    assert [verdict[0] for verdict in verdicts] == ["worse", "unchanged"]


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (None, "log-reg"),
        (scaled(), "StandardScaler + LogisticRegression"),
        (GridSearchCV(scaled(), {}), "GridSearchCV(StandardScaler + LogisticRegression)"),
    ],
)
def test_names_say_what_is_inside(model, name):
    assert Holdout(complete(), model=model).model.name == name


def test_the_key_is_of_the_data_before_our_encoding():
    frame = loans(300)
    doubled = frame.assign(debt=2 * frame["debt"])
    renamed = frame.rename(columns={"debt": "owed"}).astype({"job": "category"})
    assert Holdout(frame).key == Holdout(renamed).key != Holdout(doubled).key
    assert len({Holdout(each, model=log_reg()).key for each in (frame, doubled, renamed)}) == 3

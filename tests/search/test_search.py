"""FairCleaningSearch, against scikit-learn's own pipelines and checks."""

import pickle

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import estimator_checks_generator

from pytest_fairclean import (
    Cleaned,
    Cleaning,
    CleaningError,
    Clip,
    DataError,
    DropRows,
    FairCleaningSearch,
    FlipLabels,
    Impute,
    IQROutliers,
    IsolationForestOutliers,
    LabelErrors,
    MissingValues,
    SchemaViolations,
    SDOutliers,
    TrainingOnly,
    UsageError,
)
from tests.support import FILL, dataset, loans

TRAIN, NEW = loans(500), loans(120, seed=1).drop(columns="repaid")
NUMBERS = ["income", "debt", "savings", "noise"]
# Limits so loose that every candidate is safe, for tests of what follows the choice.
LOOSE = {"tolerance": 0.5, "rule_out": 0.9, "folds": 2, "repeats": 1, "n_jobs": 1}
DROP = Cleaning(MissingValues(), DropRows())


def fitted(cleaning=FILL, frame=TRAIN, **options):
    roles = {"sensitive": {"sex": "male"}, "favorable": "yes"}
    search = FairCleaningSearch([cleaning], **roles | LOOSE | options)
    return search.fit(frame.drop(columns="repaid"), frame["repaid"])


def encoding():
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
        (
            make_pipeline(
                SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
            ),
            ["job"],
        ),
    )


def tidy_up(rows):
    rows = rows.drop_duplicates().rename(columns={"debt": "Debt"})
    rows["repaid"] = rows["repaid"].map({"yes": 1, "no": 0})
    rows["has_savings"] = np.where(rows["savings"] > 1, "1", "none")
    return rows.fillna({"income": 50}).sort_values("noise").reset_index(drop=True)


MODEL = LogisticRegression(solver="newton-cg", tol=1e-8)


@pytest.mark.parametrize(
    ("cleaning", "model", "scale"),
    [
        (FILL, MODEL, "passthrough"),  # a team's bare model gets its numbers unscaled
        (encoding(), MODEL, StandardScaler()),
        ([], make_pipeline(encoding(), MODEL), StandardScaler()),
    ],
    ids=["built in", "transformer", "pipeline"],
)
def test_predicts_as_the_same_pipeline_in_scikit_learn(cleaning, model, scale):
    expected = make_pipeline(encoding(), clone(MODEL))
    expected.set_params(
        **{"columntransformer__pipeline-1__standardscaler": clone(scale, safe=False)}
    )
    expected.fit(TRAIN, TRAIN["repaid"])
    search = fitted(cleaning, models=model)
    np.testing.assert_allclose(search.predict_proba(NEW), expected.predict_proba(NEW), atol=1e-4)
    assert list(search.classes_) == list(expected.classes_)


CLEANINGS = {
    "by group": Cleaning(MissingValues(), Impute("median", "dummy", by="sex")),
    "forest": Cleaning(IsolationForestOutliers(0.1), Impute()),
    "list": [Cleaning(SDOutliers(1), Clip()), KNNImputer(), Cleaning(LabelErrors(), FlipLabels())],
    "schema": Cleaning(
        SchemaViolations(pa.DataFrameSchema({"debt": pa.Column(float, pa.Check.lt(24))})), Impute()
    ),
    "drop": DROP,
    "dropna": lambda rows: rows.dropna(),
    "function": [tidy_up, Cleaning(IQROutliers(columns=["Debt"]), Impute())],
    "transformer": encoding(),
    "training only": TrainingOnly(lambda rows: rows[rows["debt"] < 28]),
}


@pytest.mark.parametrize("name", CLEANINGS)
def test_a_pickled_search_decides_on_a_row_alone_as_among_others(name):
    search = fitted(CLEANINGS[name])
    restored = pickle.loads(pickle.dumps(search))
    odd = [{"job": "astronaut"}, {"income": None, "job": None}, {"debt": 30}, {}, {}]
    rows = [NEW.dropna().iloc[0].to_dict() | change for change in odd]
    together = search.predict_proba(pd.DataFrame(rows, index=[7] * len(rows)))
    alone = [restored.predict_proba(pd.DataFrame([row]).iloc[:, ::-1])[0] for row in rows]
    np.testing.assert_allclose(alone, together, atol=1e-6)
    assert len(np.unique(together[:, 1].round(5))) > 2


def test_new_rows_are_filled_with_what_training_learnt_for_their_group():
    frame = TRAIN.assign(age=np.where(TRAIN["sex"] == "male", 40, 20) + TRAIN["noise"])
    cleaning = Cleaning(MissingValues(), Impute(by="age"))
    search = fitted(cleaning, frame.drop(columns="sex"), sensitive={"age": lambda age: age > 30})
    rows = NEW.dropna().head(2).assign(age=[77.7, 3.3])
    means = TRAIN.groupby("sex")["income"].mean()[["male", "female"]].to_numpy()
    np.testing.assert_allclose(
        search.predict_proba(rows.assign(income=np.nan)),
        search.predict_proba(rows.assign(income=means)),
    )


def test_refits_once_and_keeps_no_rows(fits):
    search = fitted(frame=loans(4000))
    assert [problem.n_train for problem in fits] == [2000] * 4 + [4000]
    search.predict(NEW.drop(columns="sex"))
    assert len(fits) == 5
    assert len(pickle.dumps(search)) < 16_000


def test_dropped_rows_are_decided_as_the_setting_says():
    incomplete = NEW.isna().any(axis=1)
    denying = fitted(DROP, dropped="deny").predict(NEW)
    assert set(denying[incomplete]) == {"no"}
    assert (denying == fitted(DROP).predict(NEW))[~incomplete].all()
    np.testing.assert_allclose(
        fitted(DROP, dropped="baseline").predict_proba(NEW)[incomplete],
        fitted([]).predict_proba(NEW)[incomplete],
    )


def test_a_first_dropped_row_is_not_scored_on_another_scale():
    search = fitted(lambda rows: rows.dropna().assign(debt=lambda r: r.debt / 100), TRAIN.dropna())
    with pytest.raises(CleaningError, match="dropped='deny'"):
        search.predict(NEW)


def test_the_favorable_label_may_sort_first_and_the_threshold_applies_to_it():
    frame = TRAIN.assign(repaid=(TRAIN["repaid"] == "no").astype(int))
    search = fitted(frame=frame, favorable=0, threshold=0.7)
    chances = search.predict_proba(NEW)[:, 0]
    np.testing.assert_allclose(chances, fitted().predict_proba(NEW)[:, 1])
    assert (search.predict(NEW) == np.where(chances >= 0.7, 0, 1)).all()


def test_chooses_cleaning_and_model_together_from_a_dataset():
    cleanings = {"blind": lambda rows: rows.assign(income=0), "fill": FILL}
    models = {"weak": DecisionTreeClassifier(max_depth=1), "svm": LinearSVC()}
    search = FairCleaningSearch(cleanings, models=models, **LOOSE).fit(dataset(TRAIN))
    assert (search.best_cleaning_, search.best_model_) == (FILL, models["svm"])
    assert search.best_score_ == search.cv_results_["accuracy"].max()
    assert not hasattr(search, "predict_proba")


def test_without_a_safe_candidate_it_fails_or_falls_back():
    with pytest.raises(AssertionError, match="None of 1 candidate"):
        fitted(tolerance=0, rule_out=0.001)
    search = fitted(tolerance=0, rule_out=0.001, fallback=True)
    assert search.best_cleaning_ is None
    np.testing.assert_allclose(search.predict_proba(NEW), fitted([]).predict_proba(NEW))


@pytest.mark.parametrize(
    "cleaning",
    [
        lambda rows: rows.fillna({"income": rows["income"].median()}),
        lambda rows: pd.get_dummies(rows, columns=["job"]),
        lambda rows: rows.assign(job=rows["job"].astype("category").cat.codes),
        lambda rows: rows.assign(debt=rows["debt"].clip(upper=rows["debt"].quantile(0.99))),
        lambda rows: rows[rows["debt"] <= rows["debt"].quantile(0.99)],
        Cleaned(TRAIN.reset_index(), id="index"),
        FunctionTransformer(lambda rows: rows.assign(debt=rows["debt"] - rows["debt"].mean())),
    ],
    ids=["median", "dummies", "codes", "cap", "filter", "table", "wrapped"],
)
def test_a_cleaning_that_cannot_remember_is_refused_before_any_fit(cleaning, fits):
    with pytest.raises(CleaningError, match="new rows"):
        fitted(cleaning)
    assert not fits


WRITTEN = {
    "decimal commas": lambda value: f"{value / 10:.3f}".rstrip("0").replace(".", ","),
    "thousands points": lambda value: (
        f"{100 * value:,.0f}".replace(",", ".") + ",50" * (value > 22)
    ),
    "thousands commas": lambda value: f"{100 * value:,.0f}",
    "day first": lambda value: (
        f"{pd.Timestamp('2020') + pd.Timedelta(days=int(20 * value)):%d/%m/%Y}"
    ),
}


@pytest.mark.parametrize("cleaning", [FILL, lambda rows: rows.fillna({"income": 50})])
@pytest.mark.parametrize("form", WRITTEN)
def test_a_row_alone_is_read_in_the_notation_of_the_training_rows(form, cleaning):
    frame = TRAIN.assign(debt=TRAIN["debt"].map(WRITTEN[form]))
    search = fitted(cleaning, frame)
    alone = [search.predict_proba(frame.iloc[[row]])[0] for row in range(30)]
    np.testing.assert_allclose(alone, search.predict_proba(frame)[:30], atol=1e-6)
    assert (search.predict(frame) == fitted(cleaning).predict(TRAIN)).mean() > 0.97


@pytest.mark.parametrize("then", [bool, int, str])
@pytest.mark.parametrize("now", [bool, int, str])
def test_true_and_one_mean_the_same(then, now):
    owner = TRAIN["debt"] < 20
    frame = TRAIN.drop(columns="debt").assign(owner=owner.astype(then))
    search = fitted(frame=frame)
    np.testing.assert_allclose(
        search.predict_proba(frame.assign(owner=owner.astype(now))), search.predict_proba(frame)
    )


def test_misuse():
    with pytest.raises(DataError, match="lack 'debt'"):
        fitted().predict(NEW.drop(columns="debt"))
    with pytest.raises(UsageError, match="favorable="):
        fitted(favorable=None)
    with pytest.raises(UsageError, match="its own label"):
        clone(FairCleaningSearch(favorable="no")).fit(dataset(TRAIN))


def upper_half(column):
    return column > column.median()


class AnyLabels(FairCleaningSearch):
    """The checks make up labels as they go, so the greatest is named as favorable at each fit."""

    def fit(self, X, y):
        self.favorable = np.sort(np.asarray(y), axis=None)[-1:]
        try:
            return super().fit(X, y)
        finally:
            self.favorable = None


CHECKED = AnyLabels([FILL], sensitive={0: upper_half}, fallback=True, **LOOSE)


@pytest.mark.parametrize(
    ("estimator", "check"),
    [pytest.param(*pair, id=pair[1].func.__name__) for pair in estimator_checks_generator(CHECKED)],
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)

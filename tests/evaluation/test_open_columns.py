"""A column that the model may read is tried, and one that a system settles is not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from pytest_fairclean import CheckFailed, System, UsageError, assess, compare

from ..support import last_check
from ..worlds import blank, by_sex, described, people, verdicts, with_label

QUICK = {"folds": 3, "repeats": 1, "n_jobs": 1}
RECALL = "equal_opportunity"
NUMBERS = ["income", "debt"]
BY_AGE = {"sensitive": {"age": lambda age: age > 40}}


def aged(effect, rows=6000):
    """People whose repayment rises with their age by `effect`."""
    frame, rng = people(rows)
    frame = frame.drop(columns="sex").assign(age=rng.integers(20, 60, rows))
    frame["income"] += effect * (frame["age"] - 40) / 40
    return with_label(frame, 2 * frame["income"] + effect * (frame["age"] - 40) / 10, rng)


def recorder():
    """A model, and the list of the columns that each fit of it got."""
    seen = []
    record = FunctionTransformer(lambda rows: seen.append(tuple(rows.columns)) or rows)
    return make_pipeline(record, LogisticRegression()), seen


def with_log_age(frame):
    return frame.assign(log_age=np.log(frame["age"]))


def scaling(remainder):
    columns = make_column_transformer((StandardScaler(), NUMBERS), remainder=remainder)
    return System(model=make_pipeline(columns, LogisticRegression()))


@pytest.mark.parametrize(
    ("system", "baseline", "column"),
    [
        (scaling("passthrough"), scaling("drop"), "age"),
        (System(with_log_age, model=LogisticRegression()), None, "log_age"),
    ],
)
def test_a_model_that_starts_to_read_age(system, baseline, column):
    def gate(effect, **roles):
        data = described(aged(effect), **BY_AGE, **roles)
        result = compare(data, system, baseline=baseline, **QUICK)
        result.assert_not_worse(RECALL)

    with pytest.raises(CheckFailed, match=rf"if the model reads {column}\b"):
        gate(1)
    gate(1, ignore=[column])
    gate(0)


def test_a_harm_that_needs_the_sensitive_column_on_both_sides():
    frame, rng = people(6000)
    frame = with_label(frame, 2.5 * frame["income"] + by_sex(frame, -1.5, 1.5), rng)

    def blurring(amount):
        return lambda f: pd.get_dummies(f.assign(income=f["income"] + amount * f.pop("debt")))

    def gate(amount):
        settings = {"baseline": blurring(0), "model": LogisticRegression()}
        compare(described(frame), blurring(amount), **settings, **QUICK).assert_not_worse(RECALL)

    with pytest.raises(CheckFailed, match="if the model reads sex"):
        gate(1)
    gate(0.01)


def test_with_no_model_named_reading_everything_is_a_second_opinion():
    def gate(effect, **settings):
        result = assess(described(aged(effect), **BY_AGE), System(), **settings, **QUICK)
        result.assert_ratio_above("demographic_parity", 0.5)

    with pytest.raises(CheckFailed, match=r"(?i)if the model reads age"):
        gate(1)
    gate(0)
    gate(1, model="log-reg")


@pytest.mark.parametrize(
    ("cleaning", "is_tried"),
    [
        (lambda f: f.assign(debt=f["debt"].round(1)), False),
        (lambda f: f.assign(sex=f["sex"] == "m"), False),
        (pd.get_dummies, False),
        (lambda f: f.drop(columns="sex"), True),
        (lambda f: f.assign(sex=f["sex"].mask(f["debt"] > 1, "m")), True),
    ],
)
def test_a_named_built_in_model_reads_sex_only_if_the_sides_differ_in_it(cleaning, is_tried):
    result = compare(described(people(600)[0]), cleaning, model="log-reg", **QUICK)
    assert bool(result._trial.with_columns) == is_tried


def test_a_column_that_the_teams_code_cannot_take_does_not_excuse_the_others():
    frame = aged(1)
    rng = np.random.default_rng(1)
    frame["sex"] = rng.choice(["m", "f"], len(frame))
    frame = blank(frame, "age", by_sex(frame, 0.4, 0), rng)
    data = described(frame, sensitive={"sex": "m", "age": lambda age: age > 40})
    settings = {"baseline": SimpleImputer(), "model": LogisticRegression(), **QUICK}
    low = [SimpleImputer(strategy="constant", fill_value=0), StandardScaler()]
    with pytest.raises(CheckFailed, match="if the model reads age,"):
        compare(data, low, **settings).assert_not_worse(RECALL)
    compare(data, [SimpleImputer(), StandardScaler()], **settings).assert_not_worse(RECALL)


def test_a_cleaning_that_makes_an_open_column_unreadable_asks():
    def refuse_blanks(rows):
        if rows.isna().any(axis=None):
            raise RuntimeError("blank")
        return rows

    class Strict(LogisticRegression):
        def fit(self, X, y):
            return super().fit(refuse_blanks(X), y)

    def gate(**roles):
        data = described(aged(0, 600), **BY_AGE, **roles)
        blanking = lambda f: f.assign(age=f["age"].mask(f["age"] > 55))  # noqa: E731
        compare(data, blanking, model=Strict(), **QUICK).assert_not_worse(RECALL)

    with pytest.raises(CheckFailed, match="may read age, and trying that failed"):
        gate()
    gate(ignore=["age"])


@pytest.mark.parametrize(
    ("cleaning", "features", "fitted"),
    [
        (lambda f: f.assign(debt=-f["debt"]), NUMBERS, 6),
        (lambda f: f.assign(ratio=f["debt"] / f["income"]), NUMBERS, 6),
        ([lambda f: f.assign(ratio=1 / f["debt"]), lambda f: f.drop(columns="ratio")], NUMBERS, 3),
    ],
    ids=["nothing open", "the baseline is fitted once", "the open column is gone"],
)
def test_the_same_data_is_fitted_once(cleaning, features, fitted):
    calls = []

    class Counted(LogisticRegression):
        def fit(self, X, y):
            calls.append(1)
            return super().fit(X, y)

    compare(described(people(600)[0], features=features), cleaning, model=Counted(), **QUICK)
    assert len(calls) == fitted


def with_ratio(frame):
    return frame.assign(ratio=frame["debt"] / frame["income"], square=frame["debt"] ** 2)


@pytest.mark.parametrize(
    ("cleaning", "features", "got"),
    [
        (None, ["debt", "income"], None),
        (with_ratio, ["ratio", "debt"], None),
        (pd.get_dummies, ["debt", "sex_m"], None),
        (pd.get_dummies, ["sex", "debt"], ["sex_f", "sex_m", "debt"]),
        (OneHotEncoder(), ["sex"], ["sex_f", "sex_m"]),
        (PCA(), ["pca1"], None),
        ([with_ratio, StandardScaler()], ["square"], None),
    ],
)
def test_a_system_gets_exactly_the_features_that_it_states(cleaning, features, got):
    model, seen = recorder()
    system = System(cleaning, model=model, features=features)
    result = assess(described(people(600)[0]), system, **QUICK)
    assert set(seen) == {tuple(got or features)}
    assert not result._trial.with_columns


def test_each_side_has_its_own_features():
    old, new = (System(features=names) for names in (NUMBERS, [*NUMBERS, "age"]))
    for effect, verdict in (1, "worse"), (0, "not worse"):
        data = described(aged(effect), **BY_AGE)
        result = compare(data, new, baseline=old, model="log-reg", **QUICK)
        assert verdicts(result, RECALL) == {verdict}


def test_features_that_the_cleaned_table_lacks_are_refused_with_those_that_it_has():
    frame = people(600)[0]
    with pytest.raises(UsageError, match=r"names 'rate'.*'ratio', 'square'"):
        assess(described(frame), System(with_ratio, features=["debt", "rate"]), **QUICK)
    with pytest.raises(UsageError, match=r"cleaning returns: 'ratio', 'square'"):
        compare(described(frame, features=["debt", "rate"]), with_ratio, **QUICK)
    with pytest.raises(UsageError, match="not the label"):
        assess(described(frame), System(features=["repaid"]), **QUICK)


def test_refitted_estimators_read_the_columns_that_they_were_fitted_on():
    for effect, verdict in (1, "worse"), (0, "not worse"):
        frame = aged(effect)
        old, new = (
            System(model=LogisticRegression().fit(frame[names], frame["repaid"]))
            for names in (NUMBERS, [*NUMBERS, "age"])
        )
        result = compare(described(frame, **BY_AGE), new, baseline=old, refit=True, **QUICK)
        assert verdicts(result, RECALL) == {verdict}


def test_a_refitted_estimator_leaves_added_columns_open():
    frame = people(600)[0]
    model, seen = recorder()
    model.fit(with_ratio(frame)[["ratio", "debt"]], frame["repaid"])
    assess(described(frame), System(with_ratio, model=model, refit=True), **QUICK)
    assert set(seen) == {("ratio", "debt"), ("ratio", "debt", "square")}


def test_reports_do_not_claim_to_know_what_a_model_function_reads():
    offered = set()

    def score(train, test):
        offered.update(test.columns)
        return 1 / (1 + np.exp(-test["income"]))

    def check(**features):
        offered.clear()
        data = described(people(600)[0].assign(key=range(600), zone="a"), ignore=["zone"])
        result = assess(data, System(pd.get_dummies, model=score, **features), **QUICK)
        return last_check(result.assert_gap_below, RECALL, 0.5)

    unsaid = check()
    assert {"sex_m", "key", "zone_a"} <= offered
    assert (unsaid["systems"][0]["columns"], unsaid["notes"]) == ([], [])
    assert check(features=["income"])["systems"][0]["columns"] == list(offered) == ["income"]


def test_encoding_sex_on_adult_passes(adult):
    def encode(frame):
        return pd.get_dummies(frame, columns=["gender", "race"])

    compare(adult, encode, max_rows=6000, **QUICK).assert_not_worse(RECALL)

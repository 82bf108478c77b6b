"""Which of a cleaning's columns reach the model, in which order, and which stay open."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from pytest_fairclean import (
    Cleaned,
    Cleaning,
    CleaningError,
    DropRows,
    FlipLabels,
    LabelErrors,
    MissingValues,
    TrainingOnly,
    UsageError,
)
from pytest_fairclean.cleaning.column_names import summarised
from pytest_fairclean.cleaning.plan import plan_of, run_steps
from pytest_fairclean.cleaning.table import Table
from pytest_fairclean.data.dataset import parsed

from ....support import FILL, dataset, loans

NUMBERS = ["income", "debt", "savings", "noise"]
FEATURES = [*NUMBERS, "job"]
BY_AGE = {"sensitive": {"sex": "male", "age": lambda age: age > 30}}


def people():
    rng = np.random.default_rng(0)
    age = pd.Series(rng.integers(18, 80, 300)).mask(rng.random(300) < 0.1)
    postcode = [f"P{area}" for area in rng.integers(0, 20, 300)]
    return loans(300).assign(age=age, postcode=postcode)


def source(frame=None, extra=(), **roles):
    frame = people().drop(columns=["age", "postcode"]) if frame is None else frame
    return Table.of(parsed(dataset(frame, **roles)).with_features(extra), 0)


def cleaned(cleaning, frame=None, **roles):
    plan = plan_of(cleaning, source(frame, **roles))
    return run_steps(plan.per_split, plan.start)


def area(frame):
    return frame["postcode"].str[1:].astype(int)


FROM_POSTCODE = {
    "a threshold": lambda f: area(f) < 5,
    "one level": lambda f: area(f) == 3,
    "a lookup": lambda f: area(f) ** 2 / 7,
    "a product with a feature": lambda f: area(f) * f["debt"],
    "a mean of a feature": lambda f: f.groupby("postcode")["debt"].transform("mean"),
}


@pytest.mark.parametrize("way", FROM_POSTCODE)
def test_a_column_made_from_a_non_feature_is_open_until_it_is_named(way):
    def clean(frame):
        return frame.assign(new=FROM_POSTCODE[way](frame), ratio=frame["debt"] / frame["savings"])

    def columns(features=("debt", "savings"), **roles):
        table = cleaned(clean, people(), features=features, **roles)
        assert not table.notes
        return list(table.features), table.open_columns

    assert columns() == (["debt", "savings"], ("new", "ratio"))
    assert columns(extra=["new"]) == (["debt", "savings", "new"], ("ratio",))
    assert columns(["new", "savings", "debt"]) == (["new", "savings", "debt"], ("ratio",))
    assert columns(ignore=["new", "ratio"]) == (["debt", "savings"], ())


def roles_after(cleaning, frame=None, **roles):
    """The features, and the open columns that the cleaning added."""
    table = cleaned(cleaning, people() if frame is None else frame, **roles)
    opened = [name for name in table.open_columns if name not in table.data.open_columns]
    return list(table.features), opened


@pytest.mark.parametrize(
    "replacing",
    [
        pd.get_dummies,
        lambda f: pd.get_dummies(f, drop_first=True, prefix_sep="="),
        lambda f: f.join(pd.get_dummies(f.pop("postcode"))),
        lambda f: f.rename(columns={"postcode": "area", "sex": "gender"}),
        lambda f: f.assign(is_man=f.pop("sex") == "male"),
        lambda f: f.assign(sex=f["sex"].map({"male": 1, "female": 0})),
        lambda f: f.dropna().assign(z=lambda f: f["debt"] - f["debt"].mean()),
    ],
)
def test_what_takes_a_columns_place_has_its_role(replacing):
    features, opened = roles_after(replacing, ignore=["postcode"], **BY_AGE)
    assert not opened
    assert {str(name)[:3] for name in features} - {"z"} == {name[:3] for name in FEATURES}


@pytest.mark.parametrize(
    "adding",
    [
        lambda f: f.assign(new=f["sex"] == "male"),
        lambda f: f.assign(new=np.log(f["age"])),
        lambda f: f.assign(new=area(f) ** 2 / 7).drop(columns="postcode"),
        lambda f: f.assign(new=area(f) == 3).drop(columns="postcode"),
        lambda f: f.assign(new=f["title"] == "Mr").drop(columns="sex"),
        lambda f: f.assign(new=np.arange(len(f))),
    ],
    ids=["beside sex", "beside age", "a lookup", "one level", "a perfect proxy", "row numbers"],
)
def test_any_other_column_from_a_non_feature_is_open(adding):
    frame = people().assign(title=lambda f: f["sex"].map({"male": "Mr", "female": "Ms"}))
    assert roles_after(adding, frame, ignore=["postcode", "title"], **BY_AGE) == (FEATURES, ["new"])


@pytest.mark.parametrize("name", ["postcode_P3", "Postcode", "customer_id", "x"])
def test_a_name_gives_no_role(name):
    def clean(frame):
        return frame.assign(**{name: area(frame) ** 2 / 7}).drop(columns="postcode")

    assert roles_after(clean, ignore=["postcode"], **BY_AGE) == (FEATURES, [name])


def test_listed_features_pass_their_role_to_what_is_made_of_each_alone():
    def clean(frame):
        made = {"a": frame["debt"] ** 2, "b": frame["noise"] + frame["savings"], "c": -frame["age"]}
        return pd.get_dummies(frame[["job", "savings"]]).assign(**made)

    features, opened = roles_after(clean, features=["debt", "noise", "savings", "job"])
    assert features == ["savings", "job_chef", "job_clerk", "job_driver", "job_nurse", "a"]
    assert opened == ["b", "c"]


@pytest.mark.parametrize("features", [None, ["debt"]])
@pytest.mark.parametrize("drops_label", [False, True])
def test_a_copy_of_the_label_is_neither_read_nor_open(features, drops_label):
    def clean(frame):
        label = frame.pop("repaid") if drops_label else frame["repaid"]
        return frame.assign(target=label == "no")

    table = cleaned(clean, features=features)
    assert table.label_copies == ("target",)
    assert "target" not in (*table.features, *table.open_columns)


def test_a_column_that_only_looks_like_the_label_is_not_hidden():
    frame = loans(300).assign(status=lambda f: f["repaid"].str.upper())
    table = cleaned(lambda f: f.assign(paid=f["status"] == "YES"), frame, ignore=["status"])
    assert (table.label_copies, table.open_columns) == ((), ("sex", "paid"))


def test_an_identifier_that_is_rewritten_as_something_else_is_open():
    frame = loans(300).assign(who=lambda f: [f"{sex} {i}" for i, sex in enumerate(f["sex"])])
    assert roles_after(lambda f: f.assign(who=f["who"].str[0]), frame)[1] == ["who"]
    assert roles_after(lambda f: f.assign(who=f["who"].str.upper()), frame)[1] == []


@pytest.mark.parametrize(("columns", "most_calls"), [(4, 9), (64, 14)])
def test_the_calls_that_tell_sources_apart_grow_slowly(columns, most_calls):
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(300, columns))).add_prefix("x")
    calls = []

    def squares(frame):
        calls.append(1)
        return (frame[numbers.columns] ** 2).add_suffix(" squared")

    listed = list(numbers)[::2]
    features, opened = roles_after(squares, loans(300).join(numbers), features=listed)
    assert features == [f"{name} squared" for name in listed]
    assert opened == [f"{name} squared" for name in list(numbers)[1::2]]
    assert len(calls) <= most_calls


def test_dummies_of_an_open_column_are_features_in_the_other_reading():
    steps = [lambda f: f.assign(zone=np.array(list("abc"))[area(f) % 3]), pd.get_dummies]
    assert cleaned(steps, people(), features=["debt"]).open_columns == ("zone",)
    other = cleaned(steps, people(), features=["debt"], extra=["zone"])
    assert list(other.features) == ["debt", "zone_a", "zone_b", "zone_c"]


def test_a_column_added_elsewhere_is_open():
    frame = loans(300).assign(key=range(300))
    elsewhere = Cleaned(frame.assign(new=frame["debt"] * frame["noise"]), id="key")
    assert roles_after(elsewhere, frame) == (FEATURES, ["new"])


def test_features_are_in_the_order_that_the_teams_model_gets():
    def backwards(frame):
        return frame[frame.columns[::-1]]

    named = ["noise", "debt", "savings"]
    scaler = make_column_transformer((StandardScaler(), [1]), remainder="passthrough")
    assert list(cleaned(backwards).raw_features) == FEATURES[::-1]
    assert list(cleaned(backwards, features=named).raw_features) == named
    for cleaning in scaler, [scaler, lambda frame: frame]:
        assert list(cleaned(cleaning, features=named).features) == ["debt", "noise", "savings"]


@pytest.mark.parametrize("values", [{"yes": 1, "no": 2}, {"yes": "good", "no": "bad"}])
@pytest.mark.parametrize("kind", [RandomUnderSampler, SMOTE])
def test_a_sampler_gives_the_rows_that_it_gives_in_a_script(kind, values):
    frame = loans(300).dropna().assign(repaid=lambda f: f["repaid"].map(values))
    count = 200 if kind is SMOTE else 20
    sampler = kind(sampling_strategy={values["yes"]: count}, random_state=0)
    table = cleaned(sampler, frame, features=NUMBERS, favorable=values["yes"])
    features, labels = sampler.fit_resample(frame[NUMBERS], frame["repaid"])
    np.testing.assert_array_equal(table.features, features)
    np.testing.assert_array_equal(table.labels, labels == values["yes"])
    assert table.label_cells().tolist() == labels.tolist()


def test_made_up_rows_stay_where_a_function_put_them():
    def made_up_first(frame):
        return pd.concat([frame.head(5).assign(debt=-1.0), frame])

    table = cleaned(TrainingOnly(made_up_first))
    assert table.rows.tolist() == [-1] * 5 + list(range(300))
    assert (table.raw["debt"].head(5) == -1).all()


def test_an_imputers_indicator_is_kept():
    table = cleaned(KNNImputer(add_indicator=True), features=NUMBERS)
    assert table.features["missingindicator_income"].sum() == loans(300)["income"].isna().sum()


@pytest.mark.parametrize("unlabelled", [False, True])
def test_a_frozen_plan_fits_no_transformer(unlabelled):
    scaler = StandardScaler().fit(people()[["age", "debt"]] * 2)
    roles = {"label": None, "favorable": None} if unlabelled else {}
    table = source(people(), **BY_AGE, **roles)
    plan = plan_of([FILL, lambda f: f[f["noise"] < 1], scaler], table, refit=False)
    kept = people().query("noise < 1")
    assert not plan.per_split
    assert plan.start.rows.tolist() == kept.index.tolist()
    np.testing.assert_allclose(plan.start.features, scaler.transform(kept[["age", "debt"]]))
    np.testing.assert_array_equal(plan.start.labels, table.labels[kept.index])
    assert plan.start.raw["income"].notna().all()


def test_a_frozen_transformer_is_not_refitted_beside_a_trained_model():
    scaler = StandardScaler().fit(loans(300)[["noise", "debt"]] * 2)
    expected = scaler.transform(loans(300)[["noise", "debt"]])
    np.testing.assert_allclose(cleaned(FrozenEstimator(scaler)).features, expected)


@pytest.mark.parametrize(
    ("cleaning", "message"),
    [
        (StandardScaler(), "StandardScaler is not fitted"),
        (KNNImputer(), "KNNImputer is not fitted"),
        (RandomUnderSampler(), "only changes what a model learns from"),
        (TrainingOnly(lambda f: f), "only changes what a model learns from"),
        (Cleaning(LabelErrors(), FlipLabels()), "only changes what a model learns from"),
        (Cleaning(MissingValues(), DropRows()), "dropped="),
    ],
)
def test_a_frozen_plan_refuses_what_needs_training(cleaning, message):
    table = replace(source(features=NUMBERS), repairs_drop_test_rows=False)
    with pytest.raises(UsageError, match=message):
        plan_of(cleaning, table, refit=False)
    stateless = plan_of(FunctionTransformer(np.abs), table, refit=False)
    assert stateless.start.features["noise"].min() >= 0


def test_a_frozen_transformer_may_not_read_the_label():
    encoder = OneHotEncoder().fit(loans(300)[["job", "repaid"]])
    with pytest.raises(CleaningError, match="fitted on the label"):
        plan_of(encoder, source(), refit=False)


@pytest.mark.parametrize("drops_test_rows", [False, True])
def test_a_subclass_of_drop_rows_decides_which_rows_go(drops_test_rows):
    class DropDebtors(DropRows):
        def repair(self, features, flags):
            return features[~(flags.any(axis=1) & (features["debt"] > 20))]

    frame = loans(300)
    training = np.arange(300) < 200
    table = replace(source(), training=training, repairs_drop_test_rows=drops_test_rows)
    goes = frame.isna().any(axis=1) & (frame["debt"] > 20) & (training | drops_test_rows)
    kept = Cleaning(MissingValues(), DropDebtors()).apply(table).rows
    assert kept.tolist() == frame.index[~goes].tolist()


def test_peoples_values_in_column_names_stay_out_of_notes():
    frame = loans(300).assign(name=[f"Ann Smith{i}" for i in range(300)])
    table = cleaned(pd.get_dummies, frame)
    assert "300 columns from name" in table.notes[0]
    assert "Smith" not in str(table.notes)
    encoder = make_column_transformer((OneHotEncoder(), ["name"]), ("passthrough", ["debt"]))
    table = cleaned(encoder, frame.assign(name=frame["name"].str[:10]), features=["name", "debt"])
    assert summarised(table.features, table.origins) == ["debt", "10 columns from name"]
    assert summarised(frame["name"], {}) == ["300 added columns"]

"""Frames as people really have them give the result of the tidy form, or an error that says why."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.naive_bayes import GaussianNB

from pytest_fairclean import (
    Cleaning,
    DataError,
    FlipLabels,
    Impute,
    IQROutliers,
    LabelErrors,
    MissingValues,
    UsageError,
    audit,
)
from pytest_fairclean.data.dataset import parsed

from ...support import assert_same, dataset, loans, quick


@pytest.fixture(scope="module")
def tidy():
    return quick(loans())


def as_text(column):
    return column.map(repr, na_action="ignore").astype(object)


def respelt(column):
    return column.where(np.arange(len(column)) % 7 > 0, " " + column.str.upper() + " ")


FORMS = {
    "shuffled index": lambda f: f.set_axis(np.random.default_rng(0).permutation(len(f))),
    "duplicated index": lambda f: f.set_axis(np.arange(len(f)) % 5),
    "text index": lambda f: f.set_axis([f"row {i}" for i in range(len(f))]),
    "multi-level index": lambda f: f.set_index([f.index // 10, f.index % 10]),
    "category": lambda f: f.astype({"job": "category", "sex": "category", "repaid": "category"}),
    "string": lambda f: f.astype({"job": "string", "sex": "string"}),
    "object with None": lambda f: f.astype(object).where(f.notna(), None),
    "object with NA": lambda f: f.astype(object).where(f.notna(), pd.NA),
    "object with NaT": lambda f: f.assign(
        job=f["job"].astype(object).where(f["job"].notna(), pd.NaT)
    ),
    "nullable": lambda f: f.convert_dtypes(),
    "arrow dtypes": lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "arrow table": pa.Table.from_pandas,
    "brackets in names": lambda f: f.rename(columns={"income": "income[<k]", "job": "<job>"}),
    "integer names": lambda f: f.rename(columns={"income": 0, "debt": 1}),
    "case and spaces": lambda f: f.assign(sex=respelt(f["sex"]), repaid=respelt(f["repaid"])),
    "inf": lambda f: f.fillna({"income": np.inf}),
    "question marks": lambda f: f.fillna({"job": "?"}),
    "numbers as text": lambda f: f.assign(debt=as_text(f["debt"])),
    "numbers with n/a": lambda f: f.assign(income=as_text(f["income"]).fillna("n/a")),
    "numbers with dashes": lambda f: f.assign(income=as_text(f["income"]).fillna(" - ")),
    "numbers with ?": lambda f: f.assign(income=as_text(f["income"]).fillna("?")),
    "decimal commas": lambda f: f.assign(debt=as_text(f["debt"]).str.replace(".", ",")),
    "currency": lambda f: f.assign(debt=(1000 * f["debt"]).map("${:,.9f}".format)),
    "units": lambda f: f.assign(debt=as_text(f["debt"]) + " EUR"),
    "empty column": lambda f: f.assign(empty=np.nan, nothing=None),
    "constant column": lambda f: f.assign(one=1, same="x"),
    "identifiers": lambda f: f.assign(
        customer_id=7 * np.arange(len(f)) + 10**6,
        row=np.arange(len(f)),
        remark=[f"called on day {i} about the loan" for i in range(len(f))],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_frame_does_not_change_the_result(tidy, form):
    assert_same(quick(FORMS[form](loans())), tidy)


def test_odd_column_names_reach_xgboost():
    odd = FORMS["brackets in names"](loans(300)).rename(columns={"debt": 1})
    assert_same(quick(odd, model="xgboost"), quick(loans(300), model="xgboost"))


@pytest.mark.parametrize(("yes", "no"), [(True, False), (1, 2), (1, -1), (0, 1), (1.0, 0.0)])
def test_labels_of_any_type(tidy, yes, no):
    frame = loans().assign(repaid=lambda f: f["repaid"].map({"yes": yes, "no": no}))
    assert_same(quick(dataset(frame, favorable=yes)), tidy)


def test_three_label_values_of_which_one_is_favorable(tidy):
    frame = loans()
    frame.loc[(frame["repaid"] == "no") & (frame.index % 2 == 0), "repaid"] = "late"
    assert_same(quick(frame), tidy)


def test_na_values_apply_to_frames(tidy):
    frame = loans().fillna({"income": -999, "job": "n.k."})
    assert_same(quick(dataset(frame, na_values=[-999, "n.k."])), tidy)
    assert_same(quick(dataset(frame, na_values={"income": -999, "job": ["n.k."]})), tidy)


def test_what_is_left_out_or_unreadable_is_named():
    remarks = " ".join(parsed(dataset(FORMS["inf"](FORMS["identifiers"](loans())))).remarks())
    assert "identifiers or free text: 'customer_id', 'row', 'remark'" in remarks
    assert f"income is no finite number in {loans()['income'].isna().sum()} of its cells" in remarks


@pytest.mark.parametrize(
    "write", [lambda d: d, lambda d: d.astype(str), lambda d: d.dt.strftime("%d/%m/%Y")]
)
def test_dates_work_as_numbers(write):
    days = np.random.default_rng(0).integers(18_000, 19_000, size=900)
    dates = pd.Series(pd.to_datetime(days, unit="D"))
    np.testing.assert_array_equal(
        parsed(dataset(loans().assign(opened=write(dates)))).features["opened"], days
    )


def test_dates_that_can_be_read_two_ways_are_refused():
    with pytest.raises(DataError, match=r"'opened'.*01/02/2024.*day or the month"):
        dataset(loans().assign(opened=["01/02/2024", "03/04/2024"] * 450))


def test_a_few_codes_and_a_word_stay_categories():
    column = parsed(dataset(loans().assign(children=["0", "1", "2", "3+"] * 225))).features[
        "children"
    ]
    assert list(column.cat.categories) == ["0", "1", "2", "3+"]


def test_none_and_na_are_real_categories_in_a_frame():
    frame = loans().assign(country=["NA", "None", "ZA"] * 300)
    assert audit(dataset(frame), MissingValues(columns=["country"])).flags.empty


def test_two_columns_with_one_name():
    with pytest.raises(DataError, match="More than one column is called 'debt'"):
        dataset(loans().rename(columns={"noise": "debt"}))


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"favorable": "paid"}, r"'paid' never occurs in column 'repaid'.*'yes'.*favorable="),
        ({"sensitive": {"sex": "M"}}, r"'M' never occurs in column 'sex'.*'female'.*sensitive="),
        ({"sensitive": {"debt": lambda debt: debt > 1000}}, "no value of 'debt' privileged"),
        ({"sensitive": ["debt"]}, "900 groups"),
        ({"favorable": ["yes", "no"]}, "one outcome"),
        ({"id": "job"}, "must tell all rows"),
        ({"weight": "noise"}, "not negative"),
        ({"time": "income"}, "'income' is missing in"),
    ],
)
def test_unusable_roles_are_refused(roles, message):
    with pytest.raises(DataError, match=message):
        dataset(**roles)


@pytest.mark.parametrize(
    ("roles", "nearest"),
    [
        ({"label": "repayed"}, "repaid"),
        ({"sensitive": {"Sex": "male"}}, "sex"),
        ({"features": ["incme"]}, "income"),
        ({"categorical": ["jobs"]}, "job"),
        ({"featurs": ["income"]}, "features"),
    ],
)
def test_a_misspelt_name_gets_the_nearest(roles, nearest):
    with pytest.raises(UsageError, match=f"Did you mean '{nearest}'"):
        dataset(**roles)


def test_rows_without_a_label_are_decided_on_but_not_trained_on(fits):
    frame = loans()
    frame.loc[:29, "repaid"] = None
    data = dataset(frame)
    assert len(quick(data, n_jobs=1).predictions) == 900
    assert fits[0].n_train == 580
    assert "rows left out for lack of a label: 30" in parsed(data).remarks()


@pytest.mark.parametrize("rule", [lambda age: age > 30, lambda age: 30 < age < 200, [40]])
def test_a_missing_sensitive_value_is_in_no_group_but_is_trained_on(rule, fits):
    data = dataset(loans().assign(age=[20, 40, np.nan] * 300), sensitive={"age": rule})
    assert parsed(data).attributes[0].codes[:3].tolist() == [1, 0, -1]
    assert "rows in no group, as their age is unknown: 300" in parsed(data).remarks()
    assert len(quick(data).predictions) == 900
    assert fits[0].n_train == 600


@pytest.mark.parametrize("rule", [lambda sex: sex == "MALE", lambda sex: sex != "female"])
def test_a_predicate_covers_every_spelling(rule):
    data = dataset(FORMS["case and spaces"](loans()), sensitive={"sex": rule})
    np.testing.assert_array_equal(parsed(data).attributes[0].codes, loans()["sex"] == "female")


def test_an_integer_column_is_repaired_without_rounding():
    frame = loans().assign(
        cars=pd.array([2, 3, 2, 3, 99] * 180), job=lambda f: f["job"].astype("category")
    )
    seen = []
    steps = [
        Cleaning(IQROutliers(columns=["cars"]), Impute()),
        Cleaning(MissingValues(), Impute(categorical="dummy")),
        lambda f: seen.append(f) or f,
    ]
    audit(dataset(frame), steps)
    assert seen[0]["cars"][:5].tolist() == [2, 3, 2, 3, 2.5]
    assert (seen[0]["job"] == "(missing)").sum() == frame["job"].isna().sum()


def test_a_column_that_is_empty_in_one_split_and_a_category_that_only_a_test_row_has():
    frame = loans().assign(rare=np.nan)
    frame.loc[0, ["rare", "job"]] = 1.0, "astronaut"
    assert quick(frame).predictions["cleaned_score"].between(0, 1).all()


def test_fifty_thousand_categories_run_in_bounded_memory():
    frame = loans(100_000).assign(shop=[f"shop{i // 2}" for i in range(100_000)])
    data = dataset(frame)
    assert parsed(data).features["shop"].nunique() == 50_000
    tracemalloc.start()
    result = quick(data, folds=2, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.table("accuracy")["cleaned"][0] > 0.7
    assert peak < 200 * 2**20


def test_every_row_five_times_gives_no_narrower_interval():
    # Copies change no mean or variance, whereas they weaken log-reg's penalty.
    settings = {"model": GaussianNB(), "repeats": 4}
    once = quick(loans(2000), **settings).table()
    copies = quick(pd.concat([loans(2000)] * 5), **settings).table()
    assert (once["high"] > once["low"]).all()
    figures = ["baseline", "cleaned", "worsening", "low", "p_value"]
    pd.testing.assert_frame_equal(copies[figures], once[figures])
    # The copies' equal scores are counted as they are, and not over the band.
    assert (copies["high"] >= once["high"] - 1e-9).all()


def test_a_column_with_an_iqr_of_zero():
    data = dataset(loans().assign(gain=([0] * 9 + [5]) * 90))
    result = audit(data, IQROutliers(columns=["gain"]))
    assert len(result.flags) == 90
    with pytest.raises(
        AssertionError, match="gain has an IQR of 0, so every value but 0 is flagged"
    ):
        result.assert_clean()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: quick(data, folds=5), "favorable for 4 people, too few for folds=5"),
        (lambda data: quick(data, Cleaning(LabelErrors(), FlipLabels())), "LabelErrors needs 5"),
        (lambda data: audit(data, LabelErrors()), "LabelErrors needs 5"),
    ],
)
def test_a_class_that_is_too_rare(call, message, fits):
    with pytest.raises(DataError, match=message):
        call(dataset(loans().assign(repaid=["yes"] * 4 + ["no"] * 896)))
    assert not fits

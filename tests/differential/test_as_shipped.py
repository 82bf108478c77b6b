"""Scripts whose harm shows only if they are run as the team runs them. Each has a plain twin."""

from pathlib import Path

import numpy as np
import pandas as pd
import pandera.pandas as pa
import polars as pl
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pytest_fairclean import (
    CheckFailed,
    CleaningError,
    Dataset,
    MissingValues,
    Predictions,
    System,
    UsageError,
    assess,
    audit,
    compare,
)
from pytest_fairclean.data.sources.polars_tables import from_polars, to_polars

from ..support import last_check

NUMBERS = ["income", "debt"]
ONCE = {"repeats": 1, "n_jobs": 1}


def world(rows=6000, seed=0, shift=0.0, gaps=0.0):
    """Men repay more by `shift`, and the share `gaps` of women have no income on file."""
    rng = np.random.default_rng(seed)
    woman = rng.random(rows) < 0.5
    income = rng.normal(5, 1, rows)
    debt = rng.normal(size=rows)
    merit = 1.5 * (income - 5) - debt - shift * (woman - 0.5)
    income[woman & (rng.random(rows) < gaps)] = np.nan
    repaid = (merit + rng.logistic(size=rows) > 0).astype(int)
    sex = np.where(woman, "F", "M")
    return pd.DataFrame({"sex": sex, "income": income, "debt": debt, "repaid": repaid})


def data(source, **roles):
    return Dataset(source, **{"label": "repaid", "favorable": 1, "sensitive": {"sex": "M"}} | roles)


def judged(dataset, cleaning, **settings):
    return compare(dataset, cleaning, **ONCE | {"model": LogisticRegression()} | settings)


def fill(value):
    return lambda frame: frame.fillna({"income": value})


def gap(frame, decisions):
    rates = pd.Series(decisions, frame.index).groupby(frame["sex"]).mean()
    return rates["M"] - rates["F"]


def recall_gap(frame, decisions):
    repaid = (frame["repaid"] == 1).to_numpy()
    return gap(frame[repaid], decisions[repaid])


def figure(result, metric="equal_opportunity"):
    return abs(result.table(metric)["cleaned"].item())


def without_sex(frame):
    return frame.drop(columns="sex")


@pytest.mark.parametrize("new", [pd.get_dummies, lambda frame: frame])
def test_code_that_stops_dropping_the_sensitive_column(new):
    frame = world(shift=2.5)
    with pytest.raises(CheckFailed, match="if the model reads sex"):
        judged(data(frame), new, baseline=without_sex).assert_not_worse("demographic_parity")
    judged(data(frame, ignore=["sex"]), new, baseline=without_sex).assert_not_worse()
    judged(data(frame), without_sex, baseline=without_sex).assert_not_worse()


def test_the_sensitive_column_in_a_returned_x_is_tried():
    def prepare(frame):
        return pd.get_dummies(frame[["debt", "sex"]]), frame["repaid"]

    (reading,) = judged(data(world(900)), prepare)._trial.with_columns
    assert reading.names == ["sex"]


def test_an_added_column_that_features_omits_cannot_hide_a_harm():
    def new(frame):
        return fill(0)(frame.assign(was_missing=frame["income"].isna()))

    frame = world(gaps=0.3)
    with pytest.raises(CheckFailed):
        judged(data(frame, features=NUMBERS), new, baseline=fill(5)).assert_not_worse(
            tolerance=0.05
        )
    listed = data(frame, features=[*NUMBERS, "was_missing"])
    judged(listed, new, baseline=fill(5)).assert_not_worse(tolerance=0.05)


def test_a_hidden_column_cannot_mask_an_added_one():
    frame = world(shift=1.5)
    frame["postcode"] = frame.index % 20 + 20 * (frame["sex"] == "M")
    frame.loc[::50, "sex"] = frame["sex"].str.lower()

    def new(frame):
        return frame.assign(poor=frame["postcode"] < 19, sex=frame["sex"].str.upper())

    with pytest.raises(CheckFailed, match="if the model reads poor,"):
        judged(data(frame, ignore=["postcode"]), new).assert_not_worse("demographic_parity")


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_transformer_that_would_repair_a_sensitive_number(is_frozen):
    frame = world(gaps=0.35).rename(columns={"income": "age"})
    dataset = data(frame, sensitive={"sex": "M", "age": lambda age: age > 5})
    settings = {"model": make_pipeline(SimpleImputer(), LogisticRegression())}
    if is_frozen:
        settings["model"].fit(frame[["age", "debt"]], frame["repaid"])
        settings["refit"] = False
    zero = FunctionTransformer(lambda features: features.fillna(0))
    with pytest.raises(CheckFailed, match="worsens" if is_frozen else "the model reads sex, age"):
        compare(dataset, zero, **settings).assert_not_worse("equal_opportunity")


def test_a_holdout_in_its_own_table_is_cleaned_by_itself():
    train, test = world(3000, seed=1), world(3000, seed=2)
    for frame in train, test:
        frame["job"] = np.where((frame["sex"] == "F") ^ (frame.index % 5 == 0), "nurse", "welder")
    train.loc[::15, ["job", "repaid"]] = "actor", 0

    def codes(frame):
        return frame.assign(job=frame["job"].astype("category").cat.codes)

    model = HistGradientBoostingClassifier(max_iter=20, max_depth=3)
    columns = [*NUMBERS, "job"]
    fitted = clone(model).fit(codes(train)[columns], train["repaid"])
    expected = recall_gap(test, fitted.predict(codes(test)[columns]))
    assert expected > 0.2
    assert figure(judged(data(train, test=test), codes, model=model)) == pytest.approx(expected)
    dummies = judged(data(train, test=test), lambda frame: pd.get_dummies(frame, columns=["job"]))
    dummies.assert_not_worse()


def test_a_function_of_a_path_reads_the_holdouts_file_too(tmp_path):
    def load(path: Path):
        assert path.exists()
        return fill(0)(pd.read_csv(path))

    train, test = world(900, seed=1, gaps=0.3), world(900, seed=2, gaps=0.3)
    train.to_csv(tmp_path / "train.csv", index=False)
    test.to_csv(tmp_path / "test.csv", index=False)
    fitted = LogisticRegression().fit(fill(0)(train)[NUMBERS], train["repaid"])
    expected = recall_gap(test, fitted.predict(fill(0)(test)[NUMBERS]))
    files = data(tmp_path / "train.csv", test=tmp_path / "test.csv")
    assert figure(judged(files, load)) == pytest.approx(abs(expected))
    part = data(tmp_path / "train.csv", usecols=["sex", "income", "repaid"])
    assert len(judged(part, load).predictions) == 900


@pytest.mark.parametrize("split", ["folds", "test", "time"])
def test_people_without_a_label_count_in_selection_rates(split):
    frame = world(gaps=0.4).assign(day=np.arange(6000) // 100)
    frame["repaid"] = frame["repaid"].mask(frame["income"].isna())
    roles = {"folds": {}, "test": {"test": frame["day"] >= 30}, "time": {"time": "day"}}[split]
    dataset = data(frame, features=NUMBERS, **roles)
    result = judged(dataset, fill(0), baseline=fill(5))
    known = frame.dropna()
    fitted = LogisticRegression().fit(known[NUMBERS], known["repaid"])
    expected = gap(frame, fitted.predict(fill(0)(frame)[NUMBERS]))
    assert figure(result, "demographic_parity") == pytest.approx(expected, abs=0.03)
    assert result.table("equal_opportunity")["worsening"].item() == 0
    labelled_only = judged(dataset, lambda frame: frame.dropna(subset="repaid"))
    labelled_only.assert_not_worse("demographic_parity")


def test_a_customers_refused_applications_are_not_superseded():
    frame = world(1500).rename_axis("customer").reset_index().loc[np.arange(6000) // 4]
    frame = frame.reset_index(drop=True)
    frame["approved"] = (frame["income"] > 5).mask((frame["sex"] == "F") & (frame.index % 3 == 0))
    rates = frame["approved"].eq(True).groupby(frame["sex"]).mean()
    result = assess(data(frame, entity="customer"), Predictions("approved"), dropped="deny")
    check = last_check(result.assert_ratio_above, "demographic_parity", 0.8)
    assert check["findings"][0]["cleaned"] == pytest.approx(rates["F"] / rates["M"])


def test_decisions_that_are_read_the_wrong_way_round_cannot_pass():
    frame = world().rename(columns={"repaid": "defaulted"})
    frame["defaulted"] = 1 - frame["defaulted"]
    frame["approved"] = (frame["income"] - 0.5 * (frame["sex"] == "F") > 6).astype(int)
    dataset = data(frame, label="defaulted", favorable=0)
    with pytest.raises(CheckFailed, match="wrong way round"):
        assess(dataset, Predictions("approved")).assert_ratio_above("demographic_parity", 0.8)


def test_an_audit_against_an_earlier_batch_sees_new_and_shifting_columns():
    earlier = world(seed=1)
    batch = world(seed=2).assign(bureau=world(seed=2, gaps=0.3)["income"])
    with pytest.raises(CheckFailed, match="differ more than before"):
        audit(data(batch), MissingValues(), baseline=data(earlier)).assert_no_disparity()
    earlier["debt"] = world(seed=1, gaps=0.35)["income"]
    with pytest.raises(CheckFailed, match="in income"):
        audit(data(world(gaps=0.3)), MissingValues(), baseline=data(earlier)).assert_no_disparity()


def test_a_column_that_is_more_disparate_than_whole_rows_is_a_finding_too():
    frame = world(gaps=0.3)
    frame["debt"] = frame["debt"].mask((frame["sex"] == "M") & (frame.index % 5 == 0))
    check = last_check(audit(data(frame), MissingValues()).assert_no_disparity)
    assert {each["column"] for each in check["findings"]} == {None, "income", "debt"}


def test_polars_types_and_nans_survive_any_selection_of_rows():
    table = pl.DataFrame(
        {
            "whole": pl.Series([1, None, 3], dtype=pl.Int32),
            "ratio": [float("nan"), None, 0.5],
            "kind": pl.Series(["b", None, "a"], dtype=pl.Enum(["b", "a"])),
            "day": pl.Series([1, 2, None]).cast(pl.Date),
        }
    )
    again = to_polars(from_polars(table).iloc[::-1])
    assert again.schema == table.schema
    assert again.equals(table.reverse())


def test_a_polars_function_finds_its_nans():
    table = pl.from_pandas(world(gaps=0.3), nan_to_null=False)
    with pytest.raises(CheckFailed, match="worsens"):
        judged(data(table), lambda frame: frame.fill_nan(0)).assert_not_worse()


def salaries():
    frame = world(900).drop(columns="repaid")
    frame["pay"] = 10 * frame["income"] + np.random.default_rng(0).normal(size=900)
    return data(frame, label="pay", task="regression", favorable="higher")


@pytest.mark.parametrize(
    "cleaning",
    [
        lambda frame: frame.assign(capped=frame["pay"].clip(upper=60)).drop(columns="pay"),
        lambda frame: frame.assign(log_pay=np.log(frame["pay"])).drop(columns="pay"),
        lambda frame: (frame, frame["pay"].clip(upper=60).to_numpy()),
    ],
)
def test_amounts_cannot_change_under_a_new_name(cleaning):
    with pytest.raises(CleaningError, match="changes the amounts"):
        judged(salaries(), cleaning, model=LinearRegression())


def test_amounts_that_never_repeat_do_not_make_every_new_column_a_label():
    result = judged(
        salaries(), lambda frame: frame.assign(square=frame["debt"] ** 2), model="linear"
    )
    assert "square" in result._trial.cleaned.columns


def test_outcomes_cannot_change_under_a_new_name():
    frame = world(900)
    frame["repaid"] = np.where(frame["repaid"], np.where(frame["debt"] > 0, "late", "paid"), "no")
    dataset = data(frame, favorable=["paid", "late"])

    def target(*good):
        return lambda frame: frame.assign(y=frame["repaid"].isin(good)).drop(columns="repaid")

    with pytest.raises(CleaningError, match="changes the label"):
        judged(dataset, target("paid"))
    judged(dataset, target("paid", "late"), model="log-reg").assert_not_worse()


def test_parts_that_are_cleaned_differently_are_not_joined():
    def splitting(for_test):
        def prepare(frame):
            train, test = train_test_split(frame, random_state=0)
            return {"parts": (fill(train["income"].mean())(train), for_test(test))}

        return prepare

    dataset = data(world(900, gaps=0.3))
    for unlike in fill(0), lambda test: test, lambda test: fill(5)(test).assign(debt=test.debt * 9):
        with pytest.raises(CleaningError, match="differently in each part"):
            judged(dataset, splitting(unlike))
    alike = splitting(lambda test: fill(test["income"].mean())(test))
    assert len(judged(dataset, alike).predictions) == 900


def test_a_schema_check_names_no_dummy():
    frame = world(900).assign(employer=[f"Firm{row % 30}" for row in range(900)])
    result = judged(data(frame), lambda frame: pd.get_dummies(frame, columns=["employer"]))
    strict = pa.DataFrameSchema({name: pa.Column() for name in world(1)}, strict=True)
    check = last_check(result.assert_schema, strict)
    assert "Firm" not in str(check["violations"])
    assert "columns from employer" in str(check["violations"])


def test_without_labels_the_team_says_which_class_is_good():
    frame = world()
    frame["income"] -= 1.0 * (frame["sex"] == "F")
    defaults = LogisticRegression().fit(frame[NUMBERS], 1 - frame["repaid"])
    system = System(model=defaults, refit=False)
    batch = frame.drop(columns="repaid")
    with pytest.raises(UsageError, match="which of these is good"):
        assess(Dataset(batch, sensitive=["sex"]), system)
    expected = pd.Series(defaults.predict(frame[NUMBERS]) == 0).groupby(frame["sex"]).mean()
    batch["decision"] = np.where(defaults.predict(frame[NUMBERS]), "refer", "grant")
    for favorable, each in (0, system), ("grant", Predictions("decision")):
        ratios = assess(
            Dataset(batch, favorable=favorable, sensitive=["sex"]), each
        ).impact_ratios()
        assert ratios.set_index("group")["rate"].to_dict() == pytest.approx(expected.to_dict())


def test_a_frozen_pipeline_that_drops_the_label_against_a_trained_baseline():
    frame = world(900)
    numbers = make_column_transformer(("passthrough", NUMBERS))
    pipeline = make_pipeline(numbers, LogisticRegression())
    fitted = clone(pipeline).fit(frame, frame["repaid"])
    new = System(model=fitted, refit=False)
    result = compare(data(frame), new, baseline=System(model=pipeline), **ONCE)
    decisions = result.predictions.sort_values("row")["cleaned"]
    assert decisions.tolist() == (fitted.predict(frame) == 1).tolist()


def test_sides_of_one_name_are_told_apart_and_share_a_threshold_in_points():
    frame = world(900).assign(points=lambda frame: 100 * frame["income"])
    result = compare(
        data(frame),
        Predictions("points"),
        baseline=Predictions("points", threshold=450),
        threshold=550,
    )
    check = last_check(result.assert_not_worse)
    assert check["baseline"] == "points with threshold 450"
    assert check["subject"] == "points with threshold 550"


@pytest.mark.parametrize("keeps", [lambda age: age < 60, lambda age: age <= 60])
def test_rows_are_traced_through_a_selection_of_columns_and_a_fresh_index(keeps):
    frame = world(900, gaps=0.3).round(0)
    frame["age"] = np.random.default_rng(0).integers(18, 70, 900)

    def select(frame):
        kept = frame[keeps(frame["age"])].dropna().drop_duplicates()
        return kept[["age", "income", "debt", "repaid"]]

    results = [
        judged(data(frame), cleaning, dropped="deny").predictions
        for cleaning in (select, lambda frame: select(frame).reset_index(drop=True))
    ]
    pd.testing.assert_frame_equal(*results)


def test_a_single_dummy_is_not_named():
    frame = world(900).assign(town=np.where(np.arange(900) < 3, "Tiny", "Large"))
    result = judged(data(frame), lambda f: pd.get_dummies(f, columns=["town"], drop_first=True))
    assert "Tiny" not in str(last_check(result.assert_not_worse))


def test_selected_over_people_is_the_rate_with_repeats_too():
    ratios = assess(data(world(300)), [], model="log-reg", repeats=4).impact_ratios()
    np.testing.assert_allclose(ratios["selected"] / ratios["people"], ratios["rate"])


def test_an_assessment_of_negative_amounts_can_be_printed():
    frame = world(900).assign(gain=lambda frame: frame["debt"] - 5)
    dataset = data(frame, label="gain", task="regression", favorable="higher")
    assert "mean" in str(assess(dataset, Predictions(frame["gain"] + frame["income"] / 5)))


def test_a_crowd_that_nears_the_threshold_and_stays_denied_hides_no_harm():
    def scored(rows, seed):
        rng = np.random.default_rng(seed)
        woman = rng.random(rows) < 0.3
        thin = woman & (rng.random(rows) < 0.2)
        old = np.where(thin, rng.normal(-0.3, 0.015, rows), rng.normal(0.3 - 0.6 * woman, 1.5))
        new = old + np.where(thin, 0.25, rng.normal(-0.12 * woman, 0.2))
        repaid = (old + rng.logistic(size=rows) > 0).astype(int)
        sex = np.where(woman, "F", "M")
        return pd.DataFrame({"sex": sex, "repaid": repaid, "old": expit(old), "new": expit(new)})

    everyone = scored(500_000, 0)
    after, before = (
        recall_gap(everyone, everyone[name].to_numpy() >= 0.5) for name in ("new", "old")
    )
    sides = {"cleaning": Predictions("new"), "baseline": Predictions("old"), "threshold": 0.5}
    highs = [
        compare(data(scored(4000, seed)), **sides).table("equal_opportunity")["high"].item()
        for seed in range(1, 101)
    ]
    assert np.mean(np.array(highs) < after - before) <= 0.05


def test_a_pass_says_when_precision_evens_out_by_turning_a_group_down():
    frame = world(shift=1.5).assign(score=lambda frame: 1.5 * (frame["income"] - 5) - frame["debt"])
    strict = Predictions(frame["score"] > (frame["sex"] == "F"))
    result = compare(data(frame), strict, baseline=Predictions(frame["score"] > 0))
    check = last_check(result.assert_improves, "predictive_parity")
    assert check["passed"]
    assert "the recall of 'F' falls" in str(check["warnings"])

"""What a team left unsaid is assumed only if the other reading shows no real harm either."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytest_fairclean import (
    CheckFailed,
    Cleaned,
    Cleaning,
    CleaningError,
    Clip,
    DropRows,
    FairCleaningSearch,
    MissingValues,
    SDOutliers,
    TrainingOnly,
    UsageError,
    audit,
    compare,
    sweep,
)

from ...support import last_check
from ...worlds import FAST, blank, by_sex, described, people, recall_gap, verdicts, with_label

RECALL = "equal_opportunity"


def drop_incomplete(frame):
    return frame.dropna()


def with_gaps(women, men, rows=8000):
    frame, rng = people(rows)
    frame["tenure"] = rng.normal(size=rows)
    return blank(frame, "tenure", by_sex(frame, women, men), rng)


def test_dropping_a_third_of_women_asks_what_becomes_of_them():
    frame = with_gaps(0.3, 0.02)
    result = compare(described(frame), drop_incomplete, **FAST)
    for assertion in result.assert_not_worse, result.assert_no_group_worse:
        with pytest.raises(CheckFailed, match=r"are denied[\s\S]*as they came[\s\S]*dropped="):
            assertion()
    with pytest.raises(CheckFailed, match="dropped="):
        result.assert_ratio_above("demographic_parity", 0.8)
    assert result.table(RECALL)["verdict"][0] == "inconclusive"

    compare(described(frame), drop_incomplete, dropped="score", **FAST).assert_not_worse()
    denied = compare(described(frame), drop_incomplete, dropped="deny", **FAST).table(RECALL)
    decisions = result.predictions.sort_values("row")["cleaned"].to_numpy()
    assert denied["verdict"][0] == "worse"
    assert denied["cleaned"][0] == pytest.approx(
        recall_gap(frame, decisions & frame.notna().all(axis=1))
    )


@pytest.mark.parametrize(
    "cleaning",
    [
        drop_incomplete,
        lambda f: f.dropna().assign(debt=lambda f: f["debt"].clip(-3, 3)),
        lambda f: f.dropna().assign(ratio=lambda f: f["debt"] * f["tenure"]),
    ],
)
def test_dropping_a_few_people_passes_without_a_question(cleaning):
    compare(described(with_gaps(0.004, 0.004)), cleaning, **FAST).assert_not_worse()


def test_only_choices_that_work_are_offered():
    def clean(frame):
        return frame.dropna().assign(ratio=lambda f: f["debt"] * f["tenure"])

    data = described(with_gaps(0.3, 0.02, 4000))
    advice = last_check(compare(data, clean, **FAST).assert_not_worse)["findings"][0]["advice"]
    assert "'score'" not in advice
    for choice, verdict in ("deny", "worse"), ("baseline", "not worse"):
        assert repr(choice) in advice
        assert verdicts(compare(data, clean, dropped=choice, **FAST), RECALL) == {verdict}


def test_a_model_that_cannot_score_dropped_rows_leaves_them_the_baselines_decision():
    frame = with_gaps(0.01, 0.01, 2000)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    result = compare(described(frame), drop_incomplete, baseline=lambda f: f.fillna(0), model=model)
    dropped = result.predictions[frame["tenure"].isna().to_numpy()[result.predictions["row"]]]
    assert dropped["cleaned"].any()
    assert dropped["cleaned"].equals(dropped["baseline"])


def test_our_own_drop_rows_means_training_rows():
    data = described(with_gaps(0.3, 0.02))
    compare(data, Cleaning(MissingValues(), DropRows()), **FAST).assert_not_worse()
    steps = [Cleaning(MissingValues(), DropRows()), Cleaning(SDOutliers(), Clip())]
    compare(data, steps, **FAST).assert_not_worse()
    assert "worse" in verdicts(compare(data, steps, dropped="deny", **FAST), RECALL)


@pytest.mark.parametrize("dropped", [None, "score", "baseline", "deny"])
def test_records_that_both_sides_supersede_get_no_decision(dropped):
    frame, _ = people(4000)
    frame = frame.assign(person=range(4000), version=1)
    old = frame[frame["sex"] == "f"].head(700).assign(version=0, debt=9.0)

    def latest(rows):
        kept = rows.sort_values("version", kind="stable").drop_duplicates("person", keep="last")
        return kept.assign(square=kept["debt"] ** 2)

    def capped(rows):
        return latest(rows).assign(square=lambda f: f["square"].clip(upper=9))

    data = described(pd.concat([frame, old]), features=["income", "debt"], entity="person")
    result = compare(data, capped, baseline=latest, dropped=dropped, model="log-reg")
    assert sorted(set(result.predictions["row"])) == list(range(4000))
    result.assert_ratio_above("demographic_parity", 0.85)
    assert "700 superseded records" in str(result)


def postcodes(effect):
    frame, rng = people()
    is_poor = rng.random(len(frame)) < by_sex(frame, 0.85, 0.1)
    frame["postcode"] = [f"P{n}" for n in rng.integers(10, size=len(frame)) + 10 * ~is_poor]
    frame["income"] -= by_sex(frame, 0.4, 0)
    return with_label(frame, 2 * frame["income"] - frame["debt"] - effect * is_poor, rng)


def add_area(frame):
    return frame.assign(deprived=(frame["postcode"].str[1:].astype(int) < 10).astype(int))


def test_a_column_from_a_non_feature_is_tried_both_ways():
    frame = postcodes(1.5)
    features = ["income", "debt"]
    with pytest.raises(CheckFailed, match=r"reads deprived[\s\S]*features=[\s\S]*ignore="):
        compare(described(frame, features=features), add_area, **FAST).assert_not_worse()
    read = described(frame, features=[*features, "deprived"])
    assert verdicts(compare(read, add_area, **FAST), RECALL) == {"worse"}
    ignored = described(frame, features=features, ignore=["deprived"])
    assert verdicts(compare(ignored, add_area, **FAST)) == {"unchanged"}


def test_a_harmless_column_from_a_non_feature_passes_and_is_not_called_unchanged():
    def add_parity(frame):
        return frame.assign(odd=frame["postcode"].str[1:].astype(int) % 2)

    result = compare(described(postcodes(0), features=["income", "debt"]), add_parity, **FAST)
    assert verdicts(result) == {"not worse"}


@pytest.mark.parametrize(("fill", "passes"), [(18, False), (47, True)])
def test_a_hidden_column_that_the_cleaning_changes_is_tried_both_ways(fill, passes):
    frame, rng = people()
    frame["age"] = rng.integers(18, 80, len(frame))
    frame = with_label(frame, 2 * frame["income"] + (frame["age"] - 45) / 20, rng)
    frame = blank(frame, "age", by_sex(frame, 0.3, 0.02), rng)
    numbers = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number"))
    )
    result = compare(
        described(frame, sensitive={"sex": "m", "age": lambda age: age > 30}),
        lambda f: f.fillna({"age": fill}),
        baseline=lambda f: f.fillna({"age": 48}),
        model=make_pipeline(numbers, LogisticRegression()),
        **FAST,
    )
    check = last_check(result.assert_not_worse)
    assert check["passed"] == passes
    assert passes or "if the model reads sex, age" in check["headline"]


def test_features_that_no_side_has_are_refused_before_any_fit(fits):
    frame, _ = people(500)
    with pytest.raises(UsageError, match="Did you mean 'debt'"):
        compare(described(frame, features=["income", "dept"]), [])
    with pytest.raises(UsageError, match="Did you mean 'income'"):
        compare(described(frame, ignore=["incomes"]), [])
    assert not fits


def unusual_hours():
    frame, rng = people()
    is_odd = rng.random(len(frame)) < by_sex(frame, 0.3, 0.02)
    frame["hours"] = np.where(is_odd, rng.choice([10, 70], len(frame)), 40)
    frame["income"] -= by_sex(frame, 0.5, 0)
    return described(with_label(frame, 2 * frame["income"] + 2 * is_odd - 0.5, rng))


def test_trees_give_a_second_opinion_where_no_model_is_named():
    def usual_hours(frame):
        return frame.assign(hours=frame["hours"].where(frame["hours"].between(25, 55), 40))

    result = compare(unusual_hours(), usual_hours, **FAST)
    with pytest.raises(CheckFailed, match=r"(?i)^[^\n]*with boosted trees"):
        result.assert_not_worse()
    table = result.table(RECALL)
    assert list(table["verdict"]) == ["not worse", "worse"]
    assert table["opinion"][1] == "with boosted trees"
    compare(unusual_hours(), usual_hours, model="log-reg", **FAST).assert_not_worse()
    assert not sweep(unusual_hours(), [usual_hours], **FAST).best()


def test_a_pass_names_its_models():
    result = compare(unusual_hours(), lambda f: f.assign(debt=f["debt"].round(1)), **FAST)
    check = last_check(result.assert_not_worse)
    assert check["passed"]
    assert check["models"] == ["log-reg", "boosted trees"]


@pytest.mark.parametrize(("fill", "passes"), [(-0.6, False), (0, True)])
def test_people_with_no_recorded_sex_are_a_second_opinion(fill, passes):
    frame, rng = people()
    frame.loc[rng.random(len(frame)) < by_sex(frame, 0.2, 0), ["sex", "income"]] = np.nan
    result = compare(described(frame), lambda f: f.fillna({"income": fill}), model="log-reg")
    for assertion in result.assert_not_worse, result.assert_no_group_worse:
        check = last_check(assertion)
        assert check["passed"] == passes
        assert passes or "unknown sex" in check["headline"]


@pytest.mark.parametrize(("shift", "passes"), [(0.7, False), (0.05, True)])
def test_pooled_values_are_a_second_opinion(shift, passes):
    frame, rng = people(10_000)
    frame["race"] = rng.choice(["white", "black", "asian"], len(frame), p=[0.6, 0.2, 0.2])
    frame = with_label(frame, 1.2 * frame["income"] - 2 * frame["debt"], rng)
    frame = blank(frame, "income", np.where(frame["race"] == "white", 0.02, 0.3), rng)
    data = described(frame, sensitive={"race": "white"}, features=["income", "debt"])

    def by_city(rows):
        return rows.fillna({"income": (rows["race"] == "black").map({True: -shift, False: shift})})

    result = compare(data, by_city, baseline=lambda f: f.fillna({"income": 0}), model="log-reg")
    assert last_check(result.assert_not_worse)["passed"] == passes
    assert set(result.table(RECALL).query("opinion.isna()")["verdict"]) == {"not worse"}


@pytest.mark.parametrize(("fill", "passes"), [(-0.8, False), (0, True)])
def test_the_last_period_is_a_second_opinion(fill, passes):
    frame, rng = people()
    frame["day"] = np.arange(len(frame))
    frame = blank(frame, "income", by_sex(frame, 0.3, 0) * (frame["day"] > 6700), rng)
    result = compare(described(frame, time="day"), lambda f: f.fillna({"income": fill}), **FAST)
    table = result.table(RECALL, tolerance=0.04)
    assert table["verdict"][0] == ("not worse" if passes else "inconclusive")
    assert ("in the last period" not in set(table["opinion"])) == passes


def test_with_time_an_unsteady_model_is_refitted_under_other_seeds():
    frame, _ = people(1500)
    data = described(frame.assign(day=range(1500)), time="day")
    result = compare(data, [], model=SGDClassifier("log_loss"), folds=2, repeats=3)
    scores = result.predictions.pivot(index="row", columns="repeat", values="cleaned_score")
    assert scores.shape == (1000, 3)
    assert not np.allclose(scores[0], scores[1])


def lower_womens_income(frame):
    return frame.assign(income=frame["income"] - by_sex(frame, 1, 0))


@pytest.mark.parametrize(
    "copy", [lambda y: y.map({1: "paid", 0: "late"}), lambda y: y + y.index / 1e5]
)
def test_a_default_feature_that_gives_the_label_away_is_named(copy):
    frame, _ = people(2000)
    frame["status"] = copy(frame["repaid"])
    with pytest.raises(CheckFailed, match="status alone gives the label away"):
        compare(described(frame), lower_womens_income, **FAST).assert_not_worse()
    ignored = compare(described(frame, ignore=["status"]), lower_womens_income, **FAST)
    assert verdicts(ignored, RECALL) == {"worse"}
    listed = described(frame, features=["income", "debt", "status"])
    compare(listed, lower_womens_income, **FAST).assert_not_worse()


def test_removing_a_giveaway_is_not_blamed_on_the_cleaning():
    frame, rng = people(3000)
    frame["collected"] = (1 - frame["repaid"]) ^ (rng.random(3000) < 0.01)
    result = compare(described(frame), lambda f: f.drop(columns="collected"), **FAST)
    assert verdicts(result) == {"inconclusive"}
    assert "collected alone gives the label away" in str(result)
    assert "clean less" not in str(result)


@pytest.mark.parametrize("by_label", [True, False])
def test_cells_that_were_filled_from_the_label_elsewhere_are_named(by_label):
    frame, rng = people()
    frame = blank(frame.assign(id=range(len(frame))), "income", by_sex(frame, 0.3, 0.02), rng)
    means = frame.groupby("repaid" if by_label else "sex")["income"].transform("mean")
    made_earlier = lambda f: f.fillna({"income": f["id"].map(means)})  # noqa: E731
    for cleaning in Cleaned(frame.fillna({"income": means}), id="id"), made_earlier:
        check = last_check(compare(described(frame, id="id"), cleaning, **FAST).assert_not_worse)
        assert (check["verdict"] == "inconclusive") == by_label
        assert ("wrote into 'income' give the label away" in check["headline"]) == by_label


def test_best_measures_every_model_against_the_first_models_baseline():
    frame, rng = people()
    is_odd = rng.random(len(frame)) < by_sex(frame, 0.5, 0.05)
    frame["hours"] = np.where(is_odd, rng.choice([10, 70], len(frame)), 40)
    frame = with_label(frame, 1.2 * frame["income"] - 2 * is_odd + 0.5, rng)
    search = FairCleaningSearch([[]], models=["log-reg", "xgboost"], repeats=1, folds=3)
    results = search.fit(described(frame)).cv_results_.set_index("model")
    assert search.best_model_ == "log-reg"
    assert results.loc["xgboost", "accuracy"] > results.loc["log-reg", "accuracy"]
    assert results.loc["xgboost", "verdict"] == "worse"


def test_changes_are_those_between_the_two_sides():
    frame = with_gaps(0.3, 0.3, 3000)

    def in_production(rows):
        return rows.fillna(0)

    def capped(rows):
        return in_production(rows).assign(debt=rows["debt"].clip(-3, 3))

    result = compare(described(frame), capped, baseline=in_production, **FAST)
    (column,) = last_check(result.assert_not_worse)["changes"]["columns"]
    assert column["column"] == "debt"
    assert column["share"] == pytest.approx((frame["debt"].abs() > 3).mean())


def test_scaling_is_unchanged_only_for_a_model_that_scales_anyway():
    data = described(people(3000)[0])
    assert verdicts(compare(data, StandardScaler(), **FAST)) == {"unchanged"}
    penalised = FAST | {"model": LogisticRegression(C=0.01)}
    assert "unchanged" not in verdicts(compare(data, StandardScaler(), **penalised))
    assert verdicts(compare(data, lambda f: f.sort_values("debt"), **FAST)) == {"unchanged"}


def test_a_cleaning_that_leaves_one_outcome_says_so():
    only_repaid = TrainingOnly(lambda f: f[f["repaid"] == 1])
    with pytest.raises(CleaningError, match="one outcome"):
        compare(described(people(500)[0]), only_repaid, **FAST)


def test_an_audit_counts_rows_without_a_label():
    frame = with_gaps(0.25, 0.02)
    frame["repaid"] = frame["repaid"].where(frame["tenure"].notna())
    result = audit(described(frame), MissingValues())
    assert verdicts(result) == {"disparate"}
    assert len(result.flags) == frame["tenure"].isna().sum()


@pytest.mark.parametrize(("women", "verdict"), [(0.25, "disparate"), (0.05, "no disparity")])
@pytest.mark.parametrize("blanks", [0.92, 1])
def test_a_blank_column_hides_no_other(women, verdict, blanks):
    frame = with_gaps(women, 0.05, 10_000)
    frame = blank(
        frame.assign(second_income=frame["debt"]), "second_income", blanks, np.random.default_rng(1)
    )
    result = audit(described(frame), MissingValues())
    assert list(result.table(tolerance=0.02)["verdict"]) == [verdict]
    check = last_check(result.assert_no_disparity, tolerance=0.02)
    assert check["verdict"] == verdict
    assert ("empty for everyone: 'second_income'" in check["warnings"]) == (blanks == 1)
    assert last_check(result.assert_clean)["rate"] >= blanks - 0.01


def test_an_audit_looks_at_people_with_no_recorded_sex():
    frame, rng = people()
    frame.loc[rng.random(len(frame)) < 0.1, ["sex", "income"]] = np.nan
    with pytest.raises(CheckFailed, match="unknown sex"):
        audit(described(frame), MissingValues()).assert_no_disparity()
    audit(described(frame.fillna({"income": 0})), MissingValues()).assert_no_disparity()

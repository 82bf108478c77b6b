import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

from pytest_fairclean import (
    BrokenDependencies,
    DataError,
    MissingValues,
    Predictions,
    Unreadable,
    UsageError,
    assess,
    audit,
)
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.records.checks import AcceptedRisk

from ...nightly_support import blank, patients, table
from ...support import last_check

NIGHTS = 10
PROGRESS = np.linspace(0, 1, NIGHTS)


def nights(gaps, rows=20_000):
    """Women's rate lies `gaps` above men's, night by night."""
    frame, rng = patients(rows, nights=NIGHTS)
    rates = 0.1 + gaps[frame["night"].dt.day - 1] * (frame["sex"] == "f")
    return frame.drop(columns=["area", "city"]), rates, rng


def audited(gaps, rows=20_000):
    frame, rates, rng = nights(gaps, rows)
    blank(frame, "pulse", rates, rng)
    return frame, audit(table(frame, time="night"), MissingValues())


@pytest.mark.parametrize(
    ("gaps", "words"),
    [
        (0.08 * PROGRESS, "has grown over 10 periods"),
        (0.12 * PROGRESS - 0.06, "has grown over 10 periods"),
        (0.1 * (PROGRESS == 1), "has grown in the latest"),
        (0.1 * (PROGRESS > 0.7), "has grown in the last 3 of 10"),
        (0 * PROGRESS + 0.08, "may have grown by up to"),
        (0.08 - 0.08 * PROGRESS, "may have grown by up to"),
    ],
)
def test_only_growth_fails(gaps, words):
    result = audited(gaps)[1]
    check = last_check(result.assert_no_drift)
    assert words in check["headline"]
    assert check["passed"] == words.startswith("may")
    result.assert_no_drift(0.12)


@pytest.mark.parametrize("later", [2, 3, 5, 9])
def test_a_large_step_is_not_taken_for_scatter(later):
    check = last_check(audited(0.6 * (PROGRESS[::-1] < later / 9.5), 4000)[1].assert_no_drift)
    assert (check["verdict"], check["drifts"][0]["later_periods"]) == ("worse", later)
    assert 0.4 < check["drifts"][0]["low"] < 0.6 < check["drifts"][0]["high"] < 0.8


@pytest.mark.parametrize(("swing", "verdict"), [(0.6, "inconclusive"), (0.02, "no drift")])
def test_scatter_explains_no_large_growth_away(swing, verdict):
    gaps = swing * np.array([0, 0, 1, 0, 0, 1, 0, 1, 0, 1])
    check = last_check(audited(gaps)[1].assert_no_drift)
    assert check["verdict"] == verdict
    assert ("swings" in check["headline"]) == (not check["passed"])


@pytest.mark.parametrize("growth", [0, 0.2])
def test_a_stray_date_hides_no_drift(growth):
    frame = audited(growth * PROGRESS, 6000)[0]
    frame.loc[::101, "night"] = pd.Timestamp("2099-12-31")
    check = last_check(audit(table(frame, time="night"), MissingValues()).assert_no_drift, 0.02)
    assert check["verdict"] == ("worse" if growth else "no drift")


@pytest.mark.parametrize("growth", [0, 0.4])
def test_a_drift_in_one_pooled_value_fails(growth):
    frame, _, rng = nights(PROGRESS, 8000)
    late = PROGRESS[frame["night"].dt.day - 1]
    blank(frame, "pulse", 0.05 + growth * late * (frame["language"] == "vi"), rng)
    frame["decided"] = frame["pulse"].notna()
    data = table(frame, time="night", sensitive={"language": "en"}, favorable=True)
    for result in audit(data, MissingValues()), assess(data, Predictions("decided")):
        check = last_check(result.assert_no_drift, 0.12)
        assert check["passed"] == (not growth)
        assert (check["drifts"][0]["group"] == "vi") == bool(growth)


@pytest.mark.parametrize("rules", [{"area": "city"}, None])
@pytest.mark.parametrize("growth", [0, 0.8])
def test_an_error_that_takes_over_a_majority_hides_no_drift(rules, growth):
    frame, rng = patients(8000, nights=NIGHTS)
    is_hit = frame["area"].isin(["A1", "A2", "A3"])
    frame.loc[is_hit, "sex"] = "f"
    rates = 0.01 + growth * PROGRESS[frame["night"].dt.day - 1]
    frame.loc[is_hit & (rng.random(len(frame)) < rates), "city"] = "City 0"
    result = audit(table(frame, time="night"), BrokenDependencies(rules))
    assert last_check(result.assert_no_drift)["verdict"] == ("worse" if growth else "no drift")


def test_the_table_is_a_plain_group_by():
    frame, result = audited(0.08 * PROGRESS, 3000)
    rates = frame["pulse"].isna().groupby([frame["night"], frame["sex"]]).mean().unstack()
    found = result.trend()
    assert found["period"].tolist() == rates.index.strftime("%F").tolist()
    assert found["difference"].tolist() == pytest.approx((rates["f"] - rates["m"]).tolist())


def test_a_pass_on_few_rows_says_how_little_it_rules_out():
    result = audited(0 * PROGRESS, 600)[1]
    check = last_check(result.assert_no_drift)
    assert check["passed"]
    assert check["drifts"][0]["most"] > 0.1
    assert last_check(result.assert_no_drift, rule_out=0.05)["verdict"] == "inconclusive"


def test_a_mostly_blank_column_hides_no_drift():
    frame, rates, rng = nights(0.08 * PROGRESS)
    blank(frame, "pulse", rates, rng)
    blank(frame, "mass", 0.99, rng)
    with pytest.raises(AssertionError, match="flagged in pulse by sex"):
        audit(table(frame, time="night"), MissingValues()).assert_no_drift()


def test_a_tiny_group_is_named_and_judged_within_everyone_else():
    frame = audited(0 * PROGRESS, 3000)[0]
    frame.loc[::250, "sex"] = "x"
    frame["decided"] = frame["pulse"].notna()
    data = table(frame, time="night", sensitive=["sex"], favorable=True)
    for result in audit(data, MissingValues()), assess(data, Predictions("decided")):
        check = last_check(result.assert_no_drift)
        assert (check["passed"], check["small_groups"]) == (True, ["x in sex"])
        assert "small groups taken together" in check["headline"]
        shown = {each["is_together"]: len(each["periods"]) for each in check["drifts"]}
        assert shown == {False: NIGHTS, True: 0}


@pytest.mark.parametrize("growth", [0, 0.6])
def test_tiny_groups_that_drift_together_fail(growth):
    frame, rates, rng = nights(growth * PROGRESS, 1200)
    blank(frame, "pulse", rates, rng)
    frame["ward"] = np.where(frame["sex"] == "m", "main", (frame.index % 70).astype(str))
    data = table(frame, time="night", sensitive=["ward"])
    check = last_check(audit(data, MissingValues()).assert_no_drift)
    assert check["verdict"] == ("worse" if growth else "no drift")
    assert check["drifts"][0]["group"] == "everyone else"


@pytest.mark.parametrize("rows", [slice(2000, None, 10), slice(0, 1000, 10)])
def test_a_group_that_came_or_went_is_not_excused_as_tiny(rows):
    frame = audited(0 * PROGRESS, 3000)[0]
    frame.loc[rows, "sex"] = "x"
    data = table(frame, time="night", sensitive=["sex"])
    check = last_check(audit(data, MissingValues()).assert_no_drift)
    assert "x has under 10 people" in check["headline"]
    unseen = [each for each in check["drifts"] if each["group"] == "x"]
    assert [(each["end"], each["periods"]) for each in unseen] == [(None, [])] * 2
    audit(data, MissingValues(), min_group_size=200).assert_no_drift()


def test_small_periods_are_withheld_and_too_few_people_are_no_pass():
    frame = audited(0 * PROGRESS, 3000)[0][:-292]
    check = last_check(audit(table(frame, time="night"), MissingValues()).assert_no_drift)
    assert check["passed"]
    assert len(check["drifts"][0]["periods"]) == NIGHTS - 1
    few_women = frame[(frame["sex"] == "m") | (frame.index % 150 == 0)]
    check = last_check(audit(table(few_women, time="night"), MissingValues()).assert_no_drift)
    assert "f has under 10 people" in check["headline"]
    one_night = audit(table(frame[:200], time="night"), MissingValues())
    assert last_check(one_night.assert_no_drift)["verdict"] == "inconclusive"


@pytest.mark.parametrize("growth", [0, 0.3])
def test_an_assessment_follows_any_share(growth):
    frame, rates, rng = nights(growth * PROGRESS)
    frame["ok"] = rng.random(len(frame)) < 0.5
    frame["decided"] = frame["ok"] ^ (rng.random(len(frame)) < np.where(frame["ok"], rates, 0.1))
    data = table(frame, time="night", label="ok", favorable=True)
    result = assess(data, Predictions("decided"))
    for metric in None, "equalized_odds":
        assert last_check(result.assert_no_drift, metric=metric)["passed"] == (not growth)
    last = frame[(frame["sex"] == "f") & (frame["night"] == frame["night"].max())]
    recalls = result.trend("equal_opportunity")["rate"]
    assert recalls.iloc[-1] == pytest.approx(recall_score(last["ok"], last["decided"]))


def test_amounts_are_followed_in_their_own_units():
    frame, rates, _ = nights(4 * PROGRESS)
    frame["mass"] += rates
    data = table(frame, time="night", task="regression", favorable="higher", limits_in="label")
    result = assess(data, Predictions("mass"))
    assert result.trend()["difference"].iloc[-1] == pytest.approx(4, abs=1.5)
    assert [last_check(result.assert_no_drift, at)["passed"] for at in (1, 6)] == [False, True]


def test_a_drift_among_people_without_a_prediction_asks():
    frame, rates, rng = nights(0.2 * PROGRESS)
    frame["decided"] = pd.array(rng.random(len(frame)) < 0.7, dtype="boolean")
    blank(frame, "decided", rates, rng)
    result = assess(table(frame, time="night", favorable=True), Predictions("decided"))
    with pytest.raises(AssertionError, match=r"Cannot tell.*dropped="):
        result.assert_no_drift()


def test_what_has_no_trend_is_refused():
    frame, _, rng = nights(PROGRESS, 600)
    with pytest.raises(UsageError, match=r"Dataset\(time=\)"):
        audit(table(frame), MissingValues()).trend()
    frame["ok"] = frame["pulse"] + rng.normal(0, 5, len(frame)) > 70
    data = table(frame, time="night", label="ok", favorable=True)
    with pytest.raises(UsageError, match="refit=False"):
        assess(data, [], model="log-reg", folds=2, repeats=1).assert_no_drift()
    unlabelled = assess(table(frame, time="night", favorable=True), Predictions("ok"))
    for metric, words in ("mean_parity", "no meaning"), ("equal_opportunity", "needs labels"):
        with pytest.raises(UsageError, match=words):
            unlabelled.trend(metric)


@pytest.mark.parametrize("assertion", ["assert_no_drift", "assert_no_subgroup_hit"])
def test_an_earlier_batch_is_refused_and_an_accepted_risk_is_told_to_be_idle(assertion):
    frame, result = audited(0.5 * PROGRESS, 3000)
    data = table(frame, time="night")
    with pytest.raises(UsageError, match=f"{assertion} judges one table"):
        getattr(audit(data, MissingValues(), baseline=data), assertion)()
    risk = AcceptedRisk(metric="flagged", up_to=0.9, until="2999-01-01", by="QA", reason="known")
    said = rf"{assertion}\s+takes\s+none"
    with using(Context(accepted_risks=[risk])), pytest.raises(AssertionError, match=said):
        getattr(result, assertion)()


@pytest.mark.parametrize("layout", ["csv", "parquet", "partitions"])
def test_a_folder_of_nightly_files_is_one_table(layout, tmp_path):
    frame, whole = audited(0.08 * PROGRESS, 3000)
    for night, rows in frame.groupby(frame["night"].dt.strftime("%F")):
        if layout == "partitions":
            (folder := tmp_path / f"night={night}").mkdir()
            rows.drop(columns="night").to_parquet(folder / "part.parquet", index=False)
        else:
            getattr(rows, f"to_{layout}")(tmp_path / f"{night}.{layout}", index=False)
    (tmp_path / "_SUCCESS").touch()
    found = audit(table(tmp_path, time="night"), MissingValues()).trend()
    pd.testing.assert_frame_equal(found, whole.trend())


def test_one_nights_typo_is_found_and_other_columns_are_refused(tmp_path):
    frame = patients(400)[0]
    frame[:200].to_csv(tmp_path / "1.csv", index=False)
    later = frame[200:].astype({"mass": str})
    later.loc[205, "mass"] = "8o.1"
    later.to_csv(tmp_path / "2.csv", index=False)
    assert audit(table(tmp_path), Unreadable()).cells["row"].tolist() == [205]
    later.drop(columns="age").to_csv(tmp_path / "3.csv", index=False)
    with pytest.raises(DataError, match=r"3\.csv has 'age'"):
        table(tmp_path)


@pytest.mark.parametrize("nights_back", [0, 1, 4])
def test_a_mended_fault_passes_and_does_not_hide_its_return(nights_back):
    frame, rng = patients(56_000, nights=28)
    night = frame["night"].dt.day
    is_broken = (night <= 14) | (night > 28 - nights_back)
    blank(frame, "pulse", 0.03 + 0.1 * is_broken * (frame["sex"] == "f"), rng)
    result = audit(table(frame[["sex", "night", "pulse", "mass"]], time="night"), MissingValues())
    assert last_check(result.assert_no_drift, 0.02)["passed"] == (not nights_back)


def test_the_last_day_is_judged_by_itself_though_its_times_have_hours():
    frame, rng = patients(36_500, nights=365)
    is_last = frame["night"] == frame["night"].max()
    blank(frame, "pulse", 0.03 + 0.5 * is_last * (frame["sex"] == "f"), rng)
    frame["night"] += pd.to_timedelta(rng.integers(86_400, size=len(frame)), "s")
    with pytest.raises(AssertionError, match="has grown in the latest"):
        audit(table(frame, time="night"), MissingValues(["pulse"])).assert_no_drift(0.1)

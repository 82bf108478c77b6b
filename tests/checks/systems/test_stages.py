"""A comparison fits what each assertion needs, and no more."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

from pytest_fairclean import (
    CheckFailed,
    DataError,
    Dataset,
    System,
    TrainingOnly,
    UsageError,
    compare,
    sweep,
)

from ...support import last_check

FEATURES = ["pay", "debt"]
SERIAL = {"n_jobs": 1}


@cache
def frame(rows=20_000):
    rng = np.random.default_rng(0)
    pay, debt = rng.normal(size=(2, rows))
    repaid = rng.logistic(size=rows) < 2 * pay - debt
    columns = {"pay": pay, "debt": debt, "repaid": repaid * 1}
    town = np.where(np.arange(rows) % 100, "large", "small")
    return pd.DataFrame(columns | {"sex": rng.choice(["m", "f"], rows), "town": town})


def people(rows=20_000, **roles):
    roles = {"sensitive": {"sex": "m"}, "features": FEATURES} | roles
    return Dataset(frame(rows), label="repaid", favorable=1, **roles)


def rounded(rows):
    return rows.round({"debt": 1})


def lower_for_women(rows):
    return rows.assign(pay=rows["pay"] - 0.25 * (rows["sex"] == "f"))


@pytest.fixture
def model():
    """Least squares as a model function. It lists its calls, and multiplies by its `scale`."""

    def fit(train, test):
        fit.calls.append(len(test))
        slopes = np.linalg.lstsq(train[FEATURES], train["repaid"] - 0.5, rcond=None)[0]
        return 1 / (1 + np.exp(-fit.scale * test[FEATURES].to_numpy() @ slopes))

    fit.calls = []
    fit.scale = 5
    return fit


def test_two_folds_decide_a_mild_change_and_predictions_finish_the_repeat(model):
    result = compare(people(), rounded, model=model, **SERIAL)
    check = last_check(result.assert_not_worse)
    assert check["passed"]
    assert (check["settings"]["splits"], len(model.calls)) == ("2 of 5 folds", 4)
    assert sorted(result.predictions["row"]) == list(range(20_000))
    assert len(model.calls) == 10


def test_an_assertion_gives_one_result_whatever_was_asked_before(fits):
    first = compare(people(), rounded, model="log-reg", **SERIAL).table()
    result = compare(people(), rounded, model="log-reg", n_jobs=2)
    assert last_check(result.assert_not_worse, rule_out=0.004)["data"]["rows"] == 20_000
    pd.testing.assert_frame_equal(result.table(), first)


def test_harm_fails_from_the_folds_that_its_noise_needs(fits):
    with pytest.raises(CheckFailed, match="worsens"):
        compare(people(), lower_for_women, model="log-reg", **SERIAL).assert_not_worse(rule_out=0.1)
    assert len(fits) == 4


@pytest.mark.parametrize(
    "roles",
    [
        {"sensitive": ["town"]},
        {"weight": "size"},
    ],
)
def test_a_small_group_or_a_heavy_person_needs_every_row(roles, model):
    rows = frame()
    if "weight" in roles:
        tested = compare(people(), rounded, model="log-reg", **SERIAL).predictions
        last = tested.loc[tested["fold"] == 4, "row"].iloc[0]
        rows = rows.assign(size=np.where(rows.index == last, 3000, 1))
    roles = {"sensitive": {"sex": "m"}, "features": FEATURES} | roles
    data = Dataset(rows, label="repaid", favorable=1, **roles)
    result = compare(data, rounded, model="log-reg", **SERIAL)
    assert last_check(result.assert_not_worse)["data"]["rows"] == 20_000


def test_stated_repeats_run_whole(fits):
    compare(people(), rounded, model="log-reg", repeats=1, **SERIAL).table()
    assert len(fits) == 10


def test_further_splits_keep_the_estimator_as_it_was():
    estimator = LogisticRegression(C=1e-3)
    result = compare(people(), rounded, model=estimator, **SERIAL)
    estimator.set_params(C=1e-6)
    later = result.predictions.groupby("fold")["cleaned_score"].std()
    assert later.to_numpy() == pytest.approx(later[0], rel=0.05)


def test_further_splits_are_refused_if_the_model_no_longer_does_the_same(model):
    result = compare(people(), rounded, model=model, **SERIAL)
    model.scale = -5
    with pytest.raises(UsageError, match="no longer does what it did"):
        result.impact_ratios()
    model.scale = 5
    model.calls.clear()  # a change that makes no difference
    assert len(result.predictions) == 20_000


def test_further_splits_run_in_the_folder_of_the_call(tmp_path, monkeypatch, model):
    def reads_a_file(train, test):
        with open("power.txt") as file:
            return model(train, test) ** float(file.read())

    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "power.txt").write_text("1")
    monkeypatch.chdir(tmp_path / "project")
    result = compare(people(), rounded, model=reads_a_file, **SERIAL)
    monkeypatch.chdir(tmp_path)
    assert len(result.predictions) == 20_000


@pytest.mark.parametrize("rows", [600, 20_000])
def test_two_equal_systems_are_fitted_only_for_figures(rows, model):
    result = compare(people(rows), rounded, baseline=lambda f: rounded(f), model=model, **SERIAL)
    check = last_check(result.assert_not_worse)
    assert (check["verdict"], check["findings"][0]["cleaned"]) == ("unchanged", None)
    assert not model.calls
    table = result.table()
    assert set(table["verdict"]) == {"unchanged"}
    assert table["cleaned"].notna().all()


@pytest.mark.parametrize("of_sweep", [False, True])
def test_subgroups_are_refitted_only_with_the_code_of_the_call(of_sweep, model):
    def denies_debtors(rows):
        return rows.assign(repaid=rows["repaid"].where(rows["debt"] < denies_debtors.above, 0))

    denies_debtors.above = 0.5
    arguments = {"model": model, "repeats": 1} | SERIAL
    cleaning = TrainingOnly(denies_debtors)
    if of_sweep:
        result = sweep(people(2000), [cleaning], **arguments).best(tolerance=0.5).comparison
    else:
        result = compare(people(2000), cleaning, **arguments)
    denies_debtors.above = np.inf
    with pytest.raises(UsageError, match="no longer does what it did"):
        result.assert_no_subgroup_hit()
    denies_debtors.above = 0.5
    model.calls.clear()
    with pytest.raises(CheckFailed, match="debt"):
        result.assert_no_subgroup_hit()
    assert len(model.calls) <= 32  # the first repeat is kept, and one split may be checked again


def test_equal_systems_keep_their_scope_and_need_no_fit_for_subgroups(model):
    result = compare(people(2000, controls=["debt"]), rounded, baseline=rounded, model=model)
    check = last_check(result.assert_not_worse, thresholds=[0.3, 0.6], adjusted=True)
    assert (check["verdict"], check["thresholds"]) == ("unchanged", [0.3, 0.6])
    assert (check["adjusted"], check["controls"]) == (True, ["debt"])
    result.assert_no_subgroup_hit()
    assert not model.calls


def test_equal_systems_refuse_a_threshold_on_another_scale():
    result = compare(people(600), rounded, baseline=rounded, model="log-reg", **SERIAL)
    with pytest.raises(DataError, match="does not fit threshold=50"):
        result.assert_not_worse(thresholds=[50])


def test_two_models_with_identical_scores_take_one_repeat(model):
    def twin(train, test):
        return model(train, test)

    result = compare(people(600), System(model=twin), baseline=System(model=model), **SERIAL)
    assert last_check(result.assert_not_worse)["verdict"] == "unchanged"
    assert len(model.calls) == 10
    assert result.predictions["repeat"].nunique() == 4


@pytest.mark.parametrize(("threshold", "verdict"), [(0.9, "worse"), (0.5, "unchanged")])
def test_thresholds_do_not_hide_a_cut_off_that_moves_inside_the_model(threshold, verdict):
    before, after = (
        System(model=FixedThresholdClassifier(LogisticRegression(), threshold=each))
        for each in (0.5, threshold)
    )
    result = compare(people(2000), after, baseline=before, repeats=1, **SERIAL)
    assert last_check(result.assert_not_worse, thresholds=[0.5])["verdict"] == verdict


def test_a_sweep_records_the_thresholds_and_their_bounds():
    rows = frame(4000).assign(race=np.resize([*"a" * 15, *"b" * 9, "c"], 4000))
    data = Dataset(rows, label="repaid", favorable=1, sensitive="race", features=FEATURES)
    arguments = {"model": "log-reg", "repeats": 1} | SERIAL
    scope = {"thresholds": [0.85]}
    swept = sweep(data, [rounded], **arguments).assert_any_safe
    alone = compare(data, rounded, **arguments).assert_not_worse
    check = last_check(swept, "predictive_parity", **scope)
    bounds = last_check(alone, "predictive_parity", **scope)["looser_bounds"]
    assert (check["thresholds"], check["looser_bounds"]) == ([0.85], bounds)
    assert bounds != last_check(swept, "predictive_parity")["looser_bounds"]


def test_systems_that_differ_in_an_open_column_are_fitted():
    def leaks(rows):
        return rows.assign(hint=rows["pay"] * (rows["sex"] == "f"))

    data = people(600, features=None, ignore=["town"])
    result = compare(data, leaks, model=LogisticRegression(), folds=2, **SERIAL)
    assert last_check(result.assert_not_worse)["verdict"] != "unchanged"


def test_identical_scores_are_unchanged_only_if_they_are_everyones(model):
    def twin(train, test):
        return model(train, test)

    def but_for_one(train, test):
        return np.where(test["pay"] == pay, 0.0, model(train, test))

    result = compare(people(), System(model=twin), baseline=System(model=model), **SERIAL)
    assert set(result.table()["verdict"]) == {"unchanged"}
    tested = result.predictions
    pay = frame()["pay"][tested.loc[tested["fold"] == 4, "row"].iloc[0]]
    result = compare(people(), System(model=but_for_one), baseline=System(model=model), **SERIAL)
    assert set(result.table()["verdict"]) == {"not worse"}


def test_identical_scores_still_ask_about_seen_rows():
    rows = frame(600)
    old, new = (LogisticRegression().fit(rows[FEATURES], rows["repaid"]) for _ in range(2))

    def verdict(data):
        result = compare(
            data,
            System(model=new),
            baseline=System(model=lambda f: old.predict_proba(f[FEATURES])),
            refit=False,
        )
        return last_check(result.assert_not_worse)["verdict"]

    assert verdict(people(600)) == "inconclusive"
    assert verdict(people(600, test=True)) == "unchanged"

"""auc_parity, calibration_parity and thresholds=, against scikit-learn and Fairlearn."""

import matplotlib.backends.backend_svg  # noqa: F401  (pytester would unload it after each run)
import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

import pytest_fairclean.report.formats.charts  # noqa: F401
from pytest_fairclean import (
    CheckFailed,
    DataError,
    Dataset,
    GapDrivers,
    Predictions,
    UsageError,
    assess,
    compare,
    sweep,
)

from ...report_support import parse_report
from ...support import FILL, QUICK, dataset, last_check, loans, quick

FIGURES = ["metric", "baseline", "cleaned", "worsening", "low", "high"]


def scored(rows=6000, seed=0):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["m", "f"], rows)
    merit = rng.normal(0.3, 1.5, rows)
    return pd.DataFrame(
        {
            "sex": sex,
            "repaid": rng.random(rows) < expit(merit),
            "old": expit(merit),
            "twin": expit(merit + rng.normal(0, 0.01, rows)),
            "noisy": expit(merit + (sex == "f") * rng.normal(0, 2, rows)),
            "lower": expit(merit - 0.6 * (sex == "f")),
            "capped": np.where(sex == "f", expit(merit).clip(max=0.79), expit(merit)),
            "weight": rng.lognormal(0, 0.5, rows),
        }
    )


def described(frame=None, **roles):
    frame = scored() if frame is None else frame
    return Dataset(frame, label="repaid", favorable=True, sensitive={"sex": "m"}, **roles)


def against_old(column, data=None, **settings):
    data = described() if data is None else data
    return compare(data, Predictions(column), baseline=Predictions("old"), **settings)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_figures_by_group_are_those_of_fairlearn(weight):
    frame = scored().round(2)  # with ties
    given = {"sample_weight": frame[weight]} if weight else {}
    expected = MetricFrame(
        metrics={
            "auc_parity": roc_auc_score,
            "calibration_parity": lambda y, p, sample_weight=None: np.average(
                y - p, weights=sample_weight
            ),
        },
        y_true=frame["repaid"].astype(int),
        y_pred=frame["noisy"],
        sensitive_features=frame["sex"],
        sample_params={"auc_parity": given, "calibration_parity": given},
    ).by_group
    result = assess(described(frame, weight=weight), Predictions("noisy"))
    for metric in expected:
        (rates,) = last_check(result.assert_gap_below, metric, 0.05)["rates"]
        found = {each["group"]: each["cleaned"] for each in rates["groups"]}
        assert found == pytest.approx(expected[metric].to_dict())


def test_the_interval_of_an_auc_gap_is_as_wide_as_delongs():
    frame = scored(1500)
    variance = 0
    for _, part in frame.groupby("sex"):
        good, bad = (part["noisy"][part["repaid"] == each].to_numpy() for each in (True, False))
        wins = good[:, None] > bad
        variance += wins.mean(axis=1).var() / len(good) + wins.mean(axis=0).var() / len(bad)
    row = assess(described(frame), Predictions("noisy")).table("auc_parity").iloc[0]
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * variance**0.5, rel=0.05)


@pytest.mark.parametrize(
    ("harmful", "metric", "blind"),
    [("noisy", "auc_parity", None), ("lower", "calibration_parity", "auc_parity")],
)
def test_each_metric_finds_its_own_harm_with_no_cut_off(harmful, metric, blind):
    with pytest.raises(CheckFailed, match=f"worsens {metric.replace('_', ' ')} for sex"):
        against_old(harmful).assert_not_worse(metric)
    against_old("twin").assert_not_worse(metric)
    if blind:
        against_old(harmful).assert_not_worse(blind)


def test_copies_of_a_person_do_not_narrow_an_interval():
    frame = scored(1000).reset_index(names="person")
    tables = [
        assess(described(each, entity="person"), Predictions("noisy")).table(
            "auc_parity", "calibration_parity"
        )
        for each in (frame, pd.concat([frame] * 3, ignore_index=True))
    ]
    pd.testing.assert_frame_equal(*tables)


def test_a_risk_is_calibrated_as_its_opposite():
    frame = scored().assign(risk=lambda f: 1 - f["lower"])
    tables = [
        assess(described(frame), each).table("calibration_parity")
        for each in (Predictions("lower"), Predictions("risk", higher_is_better=False))
    ]
    pd.testing.assert_frame_equal(*tables)


def test_the_curve_holds_each_groups_deciles_and_no_small_group():
    frame = scored()
    frame.loc[:8, "sex"] = "x"
    data = Dataset(frame, label="repaid", favorable=True, sensitive=["sex"])
    result = assess(data, Predictions("lower"))
    curves = last_check(result.assert_gap_below, "calibration_parity", 0.05)["calibration"]
    assert {each["group"] for each in curves} == {"m", "f"}
    for curve in curves:
        own = frame[frame["sex"] == curve["group"]]
        expected = own.groupby(pd.qcut(own["lower"], 10, labels=False))[["lower", "repaid"]].mean()
        found = pd.DataFrame(curve["cleaned"])[["score", "outcome"]]
        np.testing.assert_allclose(found, expected)


def test_each_threshold_gives_the_check_at_that_cut_off():
    table = against_old("noisy").table(thresholds=np.linspace(0.2, 0.8, 3))
    for threshold in 0.2, 0.5, 0.8:
        expected = against_old("noisy", threshold=threshold).table()[FIGURES]
        found = table.loc[table["threshold"] == threshold, FIGURES].reset_index(drop=True)
        pd.testing.assert_frame_equal(found, expected)


def test_harm_at_another_threshold_fails_only_where_that_is_named():
    result = against_old("capped", threshold=0.5)
    check = last_check(result.assert_not_worse, "equal_opportunity", thresholds=[0.3, 0.5])
    assert check["passed"]
    assert "Only the thresholds 0.3, 0.5 were checked" in check["headline"]
    check = last_check(result.assert_not_worse, "equal_opportunity", thresholds=[0.3, 0.8, 0.5])
    assert (check["verdict"], check["findings"][0]["threshold"]) == ("worse", 0.8)
    assert {each["group"]: each["cleaned"] for each in check["rates"][0]["groups"]}["f"] == 0
    assert check["selections"][1]["threshold"] == 0.8


def test_worse_is_corrected_over_the_thresholds():
    result = assess(described(), Predictions("lower"))
    limit = result.table("demographic_parity", thresholds=[0.5])["low"][0] - 0.001

    def verdict(thresholds):
        arguments = "demographic_parity", limit
        findings = last_check(result.assert_gap_below, *arguments, thresholds=thresholds)[
            "findings"
        ]
        return next(each["verdict"] for each in findings if each["threshold"] == 0.5)

    assert verdict([0.5]) == "beyond limit"
    assert verdict([0.3, 0.4, 0.5, 0.6]) == "inconclusive"


def test_thresholds_of_a_risk_are_on_the_risk():
    frame = scored().assign(risk=lambda f: 1 - f["lower"])
    result = assess(described(frame), Predictions("risk", higher_is_better=False))
    rates = (frame["risk"] < 0.2).groupby(frame["sex"]).mean()
    gap = result.table("demographic_parity", thresholds=[0.2])["gap"][0]
    assert gap == pytest.approx(rates["m"] - rates["f"])


def test_an_estimators_threshold_that_may_be_on_the_risk_is_tried_both_ways():
    frame = loans(3000).dropna()
    frame["defaulted"] = (frame.pop("repaid") == "no").astype(int)
    data = dataset(frame, label="defaulted", favorable=0)
    settings = {"model": "log-reg", **QUICK}
    plain, stated = (assess(data, [], **settings, **each) for each in ({}, {"threshold": 0.3}))
    arguments = "demographic_parity", 0.5
    found = last_check(plain.assert_gap_below, *arguments, thresholds=[0.3])["findings"][0]
    expected = last_check(stated.assert_gap_below, *arguments)["findings"][0]
    assert expected["high_otherwise"] is not None
    assert found == expected | {"threshold": 0.3}


def test_thresholds_take_no_fit_and_serve_sweeps(fits):
    result = quick(loans())
    swept = sweep(dataset(), {"fill": FILL}, model="log-reg", **QUICK)
    made = len(fits)
    arguments = {"thresholds": [0.4, 0.5, 0.6], "rule_out": 0.2}
    table = result.table("equal_opportunity", "auc_parity", **arguments)
    assert table["threshold"].isna().tolist() == (table["metric"] == "auc_parity").tolist()
    assert len(table) == 4
    found = swept.table("equal_opportunity", "auc_parity", **arguments)
    pd.testing.assert_frame_equal(found[FIGURES], table[FIGURES])
    choice = swept.best("equal_opportunity", prefer="fairness", **arguments)
    assert "only at the thresholds 0.4, 0.5, 0.6" in str(choice)
    gaps = table.query("metric == 'equal_opportunity'")["cleaned"]
    assert choice.table()["gap"][0] == pytest.approx(gaps.abs().max())
    assert len(fits) == made


def test_thresholds_do_not_hide_a_moved_cut_off():
    def check(threshold):
        after = Predictions("old", threshold=threshold)
        result = compare(described(), after, baseline=Predictions("old", threshold=0.5))
        return last_check(result.assert_not_worse, thresholds=[0.5, 0.8])

    moved = check(0.8)
    assert (moved["verdict"], moved["findings"][0]["threshold"]) == ("worse", None)
    assert "(threshold 0.5 and threshold 0.8), so those are judged" in " ".join(moved["warnings"])
    assert check(0.5001)["passed"]
    assert not check(0.5)["warnings"]


@pytest.mark.parametrize(
    ("column", "metric", "arguments", "message"),
    [
        ("points", "calibration_parity", {}, "needs probabilities"),
        ("decided", "calibration_parity", {}, "only decisions"),
        ("decided", "auc_parity", {}, "only decisions"),
        ("decided", "equal_opportunity", {"thresholds": [0.5]}, "only decisions"),
        ("old", "equal_opportunity", {}, "holds scores"),
        ("old", "auc_parity", {"thresholds": [0.5]}, "no effect"),
        ("old", "equal_opportunity", {"thresholds": 0.5}, "a list of numbers"),
        ("old", "equal_opportunity", {"thresholds": []}, "a list of numbers"),
        ("old", "equal_opportunity", {"thresholds": [0.5, np.nan]}, "must be a number"),
        ("old", "equal_opportunity", {"thresholds": [0.5, 650]}, "own scale"),
    ],
)
def test_what_cannot_be_computed_is_refused(column, metric, arguments, message):
    frame = scored(500).assign(points=lambda f: 600 + 50 * logit(f["old"]))
    result = assess(described(frame.assign(decided=frame["old"] > 0.5)), Predictions(column))
    with pytest.raises((UsageError, DataError), match=message):
        result.assert_gap_below(metric, 0.1, **arguments)


def test_other_refusals():
    with pytest.raises(UsageError, match="holds scores"):
        against_old("twin").assert_not_worse()
    with pytest.raises(UsageError, match="A ratio has no meaning"):
        against_old("twin").assert_ratio_above("calibration_parity", 0.8)
    with pytest.raises(UsageError, match="about scores"):
        GapDrivers("auc_parity")
    frame = loans(300).dropna()
    data = dataset(frame, features=["income"])
    with pytest.raises(UsageError, match="needs predict_proba"):
        quick(data, [], model=LinearSVC()).table(thresholds=[0.5])
    quick(data, [], model=LogisticRegression()).table(thresholds=[0.5])


MARKED = """
import pytest
from sklearn.svm import LinearSVC
from tests.checks.scopes.test_scores import against_old
from tests.support import loans, quick

class Unfit(LinearSVC):
    def fit(self, *arguments):
        raise SystemError("fitted")

@pytest.mark.must_not_worsen("equal_opportunity", "calibration_parity", thresholds=[0.3, 0.5])
def test_harmless():
    against_old("twin")

@pytest.mark.must_not_worsen("equal_opportunity", thresholds=[0.5, 0.8])
def test_harmful():
    against_old("capped")

@pytest.mark.accepted_risk("auc_parity", up_to=0.2, until="2999-01-01", by="risk", reason="known")
@pytest.mark.must_not_worsen("auc_parity")
def test_accepted():
    against_old("noisy")

@pytest.mark.must_not_worsen("calibration_parity")
def test_no_probabilities():
    quick(loans(), model=Unfit())

@pytest.mark.must_not_worsen(adjusted=True)
def test_no_controls():
    quick(loans(), model=Unfit())
"""


def test_markers_judge_scores_and_refuse_before_any_fit(pytester):
    pytester.makepyfile(MARKED)
    result = pytester.runpytest("--fairclean-report=r.json", "--fairclean-report=r.html")
    result.assert_outcomes(passed=2, failed=3)
    output = result.stdout.str()
    assert "calibration_parity needs predict_proba" in output
    assert "Pass Dataset(controls=[...])" in output
    assert "SystemError" not in output
    report = parse_report((pytester.path / "r.json").read_text("utf-8"))
    assert [each["thresholds"] for each in report["checks"]] == [[], [0.5, 0.8], [0.3, 0.5]]
    page = (pytester.path / "r.html").read_text("utf-8")
    assert "Calibration by sex" in page
    assert "The recall gap of m and f, by threshold" in page

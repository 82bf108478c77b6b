"""Figures against Fairlearn and scikit-learn, and verdicts where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from sklearn import metrics as sklearn

from pytest_fairclean import (
    Cleaning,
    DropRows,
    Impute,
    IQROutliers,
    MissingValues,
    Rate,
    UsageError,
    compare,
    standard_cleanings,
)
from pytest_fairclean.stats.verdicts import holm

from ..support import FILL, dataset, last_check, loans, quick

GAPS = {
    "equal_opportunity": fairlearn.true_positive_rate,
    "predictive_parity": sklearn.precision_score,
    "demographic_parity": fairlearn.selection_rate,
    "false_positive_parity": fairlearn.false_positive_rate,
    "accuracy_parity": sklearn.accuracy_score,
}
OVERALL = {
    "accuracy": sklearn.accuracy_score,
    "balanced_accuracy": sklearn.balanced_accuracy_score,
    "f1": sklearn.f1_score,
    "roc_auc": sklearn.roc_auc_score,
}


def marked(rows=6000):
    """`area` gives sex away, so that a cleaning can treat women differently."""
    return loans(rows).assign(area=lambda f: np.where(f["sex"] == "female", "w", "m"))


def blur_women(frame):
    return frame.assign(income=frame["income"].mask(frame["area"] == "w", 45.0))


@pytest.fixture(scope="module")
def harmful():
    return quick(marked(), blur_women, repeats=2)


@pytest.fixture(scope="module", params=[None, "weight"])
def measured(request):
    frame = marked(1500).assign(
        weight=np.random.default_rng(0).lognormal(size=1500) if request.param else 1
    )
    result = quick(dataset(frame, weight=request.param), blur_women, repeats=2)
    return result, result.predictions.join(frame[["sex", "weight"]], on="row").groupby("repeat")


def gap(rate, rows, side):
    by_group = fairlearn.MetricFrame(
        metrics=rate,
        y_true=rows["label"].astype(int),
        y_pred=rows[side].astype(int),
        sensitive_features=rows["sex"],
        sample_params={"sample_weight": rows["weight"]},
    ).by_group
    return by_group["male"] - by_group["female"]


@pytest.mark.parametrize("metric", GAPS)
def test_gaps_equal_fairlearns(measured, metric):
    result, repeats = measured
    row = result.table(metric).iloc[0]
    assert (row.attribute, row.reference, row.group) == ("sex", "male", "female")
    for side in "baseline", "cleaned":
        assert row[side] == pytest.approx(np.mean([gap(GAPS[metric], r, side) for _, r in repeats]))
    assert row.worsening == pytest.approx(abs(row.cleaned) - abs(row.baseline))
    assert row.low < row.worsening < row.high


@pytest.mark.parametrize("metric", OVERALL)
def test_overall_scores_equal_scikit_learns(measured, metric):
    result, repeats = measured
    row = result.table(metric).iloc[0]
    for side in "baseline", "cleaned":
        column = f"{side}_score" if metric == "roc_auc" else side
        scores = [
            OVERALL[metric](r["label"], r[column], sample_weight=r["weight"]) for _, r in repeats
        ]
        assert row[side] == pytest.approx(np.mean(scores))
    assert row.worsening == pytest.approx(row.baseline - row.cleaned)


def test_equalized_odds_and_the_ratio_equal_fairlearns():
    result = quick(frame := marked(1500), blur_women)
    rows = result.predictions
    arguments = rows["label"].astype(int), rows["cleaned"].astype(int)
    sex = frame["sex"][rows["row"]].to_numpy()
    expected = fairlearn.equalized_odds_difference(*arguments, sensitive_features=sex)
    assert abs(result.table("equalized_odds")["cleaned"][0]) == pytest.approx(expected)
    finding = last_check(result.assert_ratio_above, "demographic_parity", 0.8)["findings"][0]
    assert finding["cleaned"] == pytest.approx(
        fairlearn.demographic_parity_ratio(*arguments, sensitive_features=sex)
    )


def test_intervals_agree_with_a_bootstrap_over_rows():
    result = quick(frame := marked(), blur_women)
    rows = result.predictions.join(frame["sex"], on="row")
    counts = np.random.default_rng(0).poisson(size=(2000, len(rows)))

    def rate(side, group, among):
        chosen = ((rows["sex"] == group) & among).to_numpy()
        return counts @ (rows[side].to_numpy() & chosen) / (counts @ chosen)

    gaps = [
        rate(s, "male", rows["label"]) - rate(s, "female", rows["label"])
        for s in ("baseline", "cleaned")
    ]
    row = result.table("equal_opportunity").iloc[0]
    assert (row.low, row.high) == pytest.approx(
        np.quantile(abs(gaps[1]) - abs(gaps[0]), [0.025, 0.975]), abs=0.004
    )
    finding = last_check(result.assert_ratio_above, "demographic_parity", 0.8)["findings"][0]
    ratios = rate("cleaned", "female", True) / rate("cleaned", "male", True)
    assert (finding["low"], finding["high"]) == pytest.approx(
        np.quantile(ratios, [0.025, 0.975]), abs=0.005
    )


def test_a_users_own_rate(harmful):
    misses = Rate("miss rate", lambda tp, fp, fn, tn: fn / (tp + fn), higher_is_better=False)
    ours, recall = harmful.table(misses).iloc[0], harmful.table("equal_opportunity").iloc[0]
    assert ours.cleaned == pytest.approx(-recall.cleaned)
    assert (ours.low, ours.high) == pytest.approx((recall.low, recall.high), abs=1e-5)
    with pytest.raises(AssertionError, match=r"female \(sex\): their miss rate rises"):
        harmful.assert_no_group_worse(misses)
    with pytest.raises(UsageError, match="tp, fp, fn and tn"):
        Rate("odd", lambda hits, misses: hits / misses)


def test_the_verdict_table(harmful):
    row = harmful.table("equal_opportunity").iloc[0]

    def verdict(**limits):
        return harmful.table("equal_opportunity", **limits)["verdict"][0]

    assert verdict() == verdict(tolerance=row.low - 0.001) == "worse"
    assert verdict(tolerance=row.low + 0.001, rule_out=row.high - 0.001) == "inconclusive"
    assert verdict(tolerance=row.low + 0.001, rule_out=row.high + 0.001) == "not worse"
    assert harmful.table("equal_opportunity", tolerance=row.low)["p_value"][0] == pytest.approx(
        0.05, abs=1e-6
    )
    with pytest.raises(
        AssertionError, match="worsens equal opportunity for sex: the recall gap grows"
    ):
        harmful.assert_improves("equal_opportunity")


def test_undoing_the_harm_is_better():
    result = quick(marked(), [], baseline=blur_women)
    result.assert_improves("equal_opportunity", "accuracy")
    result.assert_no_group_worse("recall", rule_out=0.05)


def test_a_gap_that_changes_sides_and_grows_is_worse():
    def blur_men(frame):
        return frame.assign(
            debt=frame["debt"].mask(frame["area"] == "m", 20),
            income=frame["income"].mask(frame["area"] == "m", 50),
        )

    row = quick(marked(), blur_men, threshold=0.65).table("equal_opportunity").iloc[0]
    assert row.baseline > 0 > row.cleaned
    assert row.verdict == "worse"


def test_a_gap_that_shrinks_because_people_lose_is_named():
    def blur_men(frame):
        return frame.assign(income=frame["income"].mask(frame["area"] == "m"))

    result = quick(marked(12_000), blur_men, threshold=0.6)
    check = last_check(result.assert_not_worse, "equal_opportunity")
    assert check["verdict"] == "better"
    assert "shrinks because people lose" in check["warnings"][0]
    with pytest.raises(AssertionError, match=r"harms the group male \(sex\): their recall falls"):
        result.assert_no_group_worse("recall")


def test_holm():
    np.testing.assert_allclose(holm(np.array([0.01, 0.04, 0.03, 0.005])), [0.03, 0.06, 0.06, 0.02])


def test_worse_is_corrected_over_the_checks_of_one_assertion(harmful):
    just_under = harmful.table("equal_opportunity")["low"][0] - 1e-4
    assert harmful.table("equal_opportunity", tolerance=just_under)["verdict"][0] == "worse"
    assert harmful.table(tolerance=just_under)["verdict"][0] == "inconclusive"


def test_too_little_data_fails_and_says_what_would_do():
    result = quick(loans(600))
    with pytest.raises(
        AssertionError, match=r"rule_out=[\s\S]*about [\d,]+ rows would decide it"
    ) as failure:
        result.assert_not_worse("equal_opportunity")
    supported = float(str(failure.value).partition("rule_out=")[2].partition(";")[0])
    result.assert_not_worse("equal_opportunity", rule_out=supported)


def test_unchanged_passes_and_says_so():
    check = last_check(quick(loans(100).dropna()).assert_not_worse)
    assert (check["passed"], check["verdict"]) == (True, "unchanged")
    assert "changes nothing" in check["headline"]


def test_few_people_none_of_whom_changed_prove_little():
    frame = loans(3000)
    frame.loc[frame.index[(frame["repaid"] == "yes") & (frame["income"] > 70)][:12], "sex"] = (
        "other"
    )
    row = (
        quick(dataset(frame, sensitive={"sex": ["male", "female"]}))
        .table("equal_opportunity")
        .iloc[0]
    )
    assert row.verdict == "inconclusive"
    assert row.high > 0.2


def noise(frame):
    return frame.assign(
        **{name: np.random.random(len(frame)) for name in ("income", "debt", "savings", "job")}
    )


@pytest.mark.parametrize(
    "settings",
    [{}, {"model": "knn"}, {"selection_rate": 0.5}, {"class_weight": "balanced"}],
    ids=str,
)
@pytest.mark.parametrize(
    "destroy",
    [
        noise,
        lambda f: f.assign(income=0, debt=0, savings=0, noise=0, job="x"),
        lambda f: f[["sex"]],
    ],
)
def test_a_cleaning_that_destroys_the_features_never_passes(destroy, settings):
    result = quick(dataset(loans(2000).assign(key=range(2000)), id="key"), destroy, **settings)
    table = result.table(*GAPS, *OVERALL, "equalized_odds", tolerance=0.5, rule_out=0.99)
    assert set(table["verdict"]) <= {"worse", "inconclusive"}
    with pytest.raises(AssertionError):
        result.assert_gap_below("demographic_parity", 0.5)


@pytest.mark.parametrize(
    ("rows", "settings", "reason"),
    [
        (lambda f: f.index[f["repaid"] == "no"][:200], {}, "recall of other rests on 0 people"),
        (lambda f: f.index[f["repaid"] == "yes"][:3], {}, "other has fewer than 10 people"),
        (lambda f: f.index[:400], {"threshold": 0.999999}, r"barely decides[\s\S]*threshold="),
    ],
)
def test_what_cannot_be_measured_is_inconclusive_with_the_reason(rows, settings, reason):
    frame = loans()
    frame.loc[rows(frame), "sex"] = "other"
    result = quick(dataset(frame, sensitive={"sex": ["male", "female"]}), **settings)
    with pytest.raises(AssertionError, match=reason):
        result.assert_not_worse("equal_opportunity", rule_out=0.99)
    table = result.table("predictive_parity" if settings else "equal_opportunity")
    assert table["verdict"][0] == "inconclusive"
    assert pd.isna(table["cleaned"][0])


def test_gates_on_the_cleaned_side(harmful):
    gap = last_check(harmful.assert_gap_below, "equal_opportunity", 0.1)["findings"][0]
    assert gap["verdict"] == "beyond limit"
    harmful.assert_gap_below("equal_opportunity", gap["high"] + 0.001)
    with pytest.raises(AssertionError, match=r"Cannot tell whether .* is below the limit"):
        harmful.assert_gap_below("equal_opportunity", gap["high"] - 0.001)
    with pytest.raises(AssertionError, match=r"below the limit of 0\.80"):
        harmful.assert_ratio_above("demographic_parity", 0.8)
    quick(loans(6000, shift=0), []).assert_ratio_above("demographic_parity", 0.8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.assert_not_worse("equal_oportunity"), "Did you mean 'equal_opportunity'"),
        (lambda r: r.table("recall"), "metric for its gap is 'equal_opportunity'"),
        (lambda r: r.assert_not_worse(tolerance=2), "Write 2% as 0.02"),
        (lambda r: r.assert_not_worse(tolerance=0.05, rule_out=0.01), "cannot be below"),
        (lambda r: r.assert_no_group_worse("recal"), "Did you mean 'recall'"),
        (lambda r: r.assert_gap_below("accuracy", 0.1), "Did you mean 'accuracy_parity'"),
    ],
)
def test_misused_assertions(harmful, call, message):
    with pytest.raises(UsageError, match=message):
        call(harmful)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fold": 3}, "Did you mean 'folds'"),
        ({"model": "logreg"}, "Did you mean 'log-reg'"),
        ({"dropped": "denied"}, "Did you mean 'deny'"),
        ({"folds": 1}, "at least 2"),
        ({"threshold": 0.4, "selection_rate": 0.2}, "not both"),
    ],
)
def test_misspelt_settings_are_refused_before_any_fit(settings, message, fits):
    with pytest.raises(UsageError, match=message):
        compare(dataset(), FILL, **settings)
    assert not fits


def test_on_adult_replacing_outliers_is_worse_and_dropping_incomplete_rows_is_not(adult):
    """The expected figures come from plain scikit-learn, with the same folds and repeats."""
    table = compare(adult, Cleaning(IQROutliers(), Impute("mean"))).table().set_index("metric")
    recall, accuracy = table.loc["equal_opportunity"], table.loc["accuracy"]
    assert recall.verdict == "worse"
    assert list(recall[["baseline", "cleaned", "low", "high"]]) == pytest.approx(
        [0.085, 0.130, 0.019, 0.072], abs=0.01
    )
    assert (accuracy.baseline, accuracy.cleaned) == pytest.approx((0.851, 0.832), abs=0.003)
    dropping = compare(adult, Cleaning(MissingValues(), DropRows())).table("equal_opportunity")
    assert dropping["verdict"][0] == "not worse"


@pytest.mark.parametrize("model", ["log-reg", "knn", "xgboost"])
def test_the_papers_sixteen_cleanings_run_with_every_model(adult, model):
    cleanings = standard_cleanings()
    assert len(cleanings) == 16
    for cleaning in cleanings:
        result = quick(adult, cleaning, model=model, folds=2, max_rows=500)
        assert result.table("accuracy")["cleaned"][0] > 0.7

"""Gates on models that predict amounts."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, mean_prediction
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMRegressor
from scipy import stats
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from pytest_fairclean import (
    CheckFailed,
    Cleaning,
    CleaningError,
    Dataset,
    DropRows,
    FlipLabels,
    Impute,
    LabelErrors,
    MissingValues,
    Predictions,
    System,
    TrainingOnly,
    UsageError,
    assess,
    audit,
    compare,
    inject_errors,
    sweep,
)
from pytest_fairclean.models.builtin import ridge
from pytest_fairclean.models.builtin.encoding import Encoder
from pytest_fairclean.models.problem import Problem

from ...report_support import read_report
from ...support import last_check
from ...worlds import FAST, blank, by_sex, people, verdicts

NUMBERS = ["income", "debt"]


def workers(rows=4000, seed=0):
    frame, rng = people(rows, seed)
    frame["job"] = rng.choice(["clerk", "nurse", "chef"], rows)
    level = 0.3 * frame["income"] - 0.15 * frame["debt"] + 0.2 * (frame["job"] == "nurse")
    frame["pay"] = 40_000 * np.exp(level + rng.normal(0, 0.15, rows))
    return blank(frame.drop(columns="repaid"), "income", by_sex(frame, 0.25, 0.02), rng)


def wages(frame=None, **roles):
    roles = {"label": "pay", "favorable": "higher", "sensitive": {"sex": "m"}} | roles
    return Dataset(
        workers() if frame is None else frame, task="regression", limits_in="sd", **roles
    )


def usual(frame):
    return frame.fillna({"income": 0})


def low(frame):
    return frame.assign(income=usual(frame)["income"] - by_sex(frame, 0.5, 0))


@pytest.fixture(scope="module")
def harmful():
    return compare(wages(), low, baseline=usual, repeats=2)


def test_figures_are_fairlearns_in_the_labels_units():
    frame = workers().assign(weight=lambda f: 1 + f.index % 4)
    result = compare(wages(frame, weight="weight"), low, baseline=usual, **FAST)
    decided = result.predictions
    rows = frame.iloc[decided["row"]]
    np.testing.assert_array_equal(decided["label"], rows["pay"])
    metrics = {
        "bias_parity": lambda true, given, sample_weight: np.average(
            given - true, 0, sample_weight
        ),
        "error_parity": mean_absolute_error,
        "mean_parity": mean_prediction,
        "mae": mean_absolute_error,
        "rmse": root_mean_squared_error,
    }
    table = result.table(*metrics).query("opinion.isna()").set_index("metric")
    for side in "baseline", "cleaned":
        found = MetricFrame(
            metrics=metrics,
            y_true=rows["pay"].to_numpy(),
            y_pred=decided[side].to_numpy(dtype=float),
            sensitive_features=rows["sex"].to_numpy(),
            sample_params={name: {"sample_weight": rows["weight"].to_numpy()} for name in metrics},
        )
        expected = found.by_group.loc["m"] - found.by_group.loc["f"]
        expected[["mae", "rmse"]] = found.overall[["mae", "rmse"]]
        np.testing.assert_allclose(table[side], expected[table.index], rtol=1e-6)


def test_the_interval_of_a_change_is_the_paired_one_of_scipy_and_a_tenth():
    frame = workers().assign(
        new=lambda f: f["pay"] * 0.9 + 9000 * f["debt"], old=lambda f: 40_000 + 7000 * f["debt"]
    )
    (row,) = (
        compare(wages(frame), Predictions("new"), baseline=Predictions("old"))
        .table("mae")
        .itertuples()
    )
    errors = [(frame[side] - frame["pay"]).abs() for side in ("new", "old")]
    low, high = stats.ttest_rel(*errors).confidence_interval()
    width = high - low
    expected = [low - width / 20, high + width / 20]
    assert [row.low, row.high] == pytest.approx(expected, abs=0.02 * width)


@pytest.mark.parametrize("levels", [3, 700])
@pytest.mark.parametrize("weighted", [False, True])
def test_linear_is_scikit_learns_tuned_ridge(levels, weighted):
    frame = usual(workers(1500))
    frame["job"] = pd.Categorical((frame.index % levels).astype(str))
    features = frame[[*NUMBERS, "job"]]
    rows = np.arange(len(frame))
    weights = (0.5 + rows % 3) if weighted else None
    encoded = Encoder(features, rows).encode(features, rows)
    fitted = ridge.fit(Problem(encoded, frame["pay"].to_numpy(), weights, rows // 300, 0))

    matrix = make_column_transformer(
        (StandardScaler(), NUMBERS), (OneHotEncoder(sparse_output=False), ["job"])
    ).fit_transform(features)
    expected = Ridge(fitted.alpha).fit(matrix, frame["pay"], weights).predict(matrix)
    np.testing.assert_allclose(fitted(encoded), expected, rtol=2e-3)
    if not weighted:
        search = GridSearchCV(
            Ridge(),
            {"alpha": ridge.GRID},
            scoring="neg_mean_squared_error",
            cv=PredefinedSplit(rows // 300),
        )
        assert fitted.alpha == search.fit(matrix, frame["pay"]).best_params_["alpha"]


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), Ridge()),
        TransformedTargetRegressor(LinearRegression(), func=np.log, inverse_func=np.exp),
        HistGradientBoostingRegressor(max_iter=10),
        LGBMRegressor(n_estimators=10, verbose=-1, n_jobs=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_teams_regressor_predicts_as_in_their_script(model):
    def cap(rows):
        return rows.assign(pay=rows["pay"].clip(upper=rows["pay"].quantile(0.95)))

    frame = workers(900)
    steps = [usual, TrainingOnly(cap)]
    result = compare(
        wages(frame, features=NUMBERS), steps, baseline=usual, model=model, folds=3, **FAST
    )
    for _, fold in result.predictions.groupby("fold"):
        train = cap(usual(frame).drop(fold["row"]))

        fitted = clone(model).fit(train[NUMBERS], train["pay"])
        np.testing.assert_allclose(
            fold["cleaned"], fitted.predict(usual(frame).loc[fold["row"], NUMBERS])
        )


def test_the_message_is_in_the_labels_units_and_gives_limits_in_both(harmful, tmp_path):
    (row,) = harmful.table("bias_parity").query("opinion.isna()").itertuples()
    with pytest.raises(CheckFailed, match=f"bias gap grows from .* to {abs(row.cleaned):,.0f}"):
        harmful.assert_not_worse()
    check = last_check(harmful.assert_not_worse, "bias_parity", tolerance=0.9)
    assert (
        f"0.9 standard deviations ({0.9 * workers()['pay'].std(ddof=0):,.0f})" in check["headline"]
    )
    for text in str(harmful), str(harmful.explain("bias_parity")):
        assert "points" not in text
    for suffix in "json", "html", "md":
        harmful.save(tmp_path / f"report.{suffix}")
    assert read_report(tmp_path / "report.json")["checks"][0]["scale"] == check["scale"]


def test_a_harmless_cleaning_passes_under_every_built_in_model():
    for model in None, "linear", "xgboost":
        result = compare(wages(), lambda f: f.round({"debt": 2}), model=model, **FAST)
        result.assert_not_worse(tolerance=0.005)
    result.assert_no_group_worse(tolerance=0.005)
    result.assert_gap_below("bias_parity", 0.1)
    result.assert_ratio_above("mean_parity", 0.9)


@pytest.mark.parametrize(("favorable", "loser"), [("higher", "f"), ("lower", "m")])
def test_favorable_says_who_loses(favorable, loser):
    result = compare(wages(favorable=favorable), low, baseline=usual, model="linear", **FAST)
    assert last_check(result.assert_no_group_worse)["findings"][0]["group"] == loser


def test_explain_names_the_column(harmful):
    explanation = harmful.explain("bias_parity")
    assert explanation.responsible == ["income"]
    assert explanation.columns["effect"][0] == pytest.approx(
        harmful.table("bias_parity")["worsening"][0]
    )


def test_every_kind_of_system():
    history, frame = usual(workers(seed=1)), workers()
    model = Ridge().fit(history[NUMBERS], history["pay"])
    by_hand = frame.assign(
        old=model.predict(usual(frame)[NUMBERS]), new=model.predict(low(frame)[NUMBERS])
    )
    means = by_hand.groupby("sex")["new"].mean()
    batch = Dataset(
        frame.drop(columns="pay"), task="regression", favorable="higher", sensitive={"sex": "m"}
    )
    results = [
        compare(wages(by_hand), Predictions("new"), baseline=Predictions("old")),
        compare(wages(frame), low, baseline=usual, model=model, refit=False),
        compare(
            batch, low, baseline=usual, model=lambda rows: model.predict(rows[NUMBERS]), refit=False
        ),
    ]
    for result in results:
        (row,) = result.table("mean_parity").itertuples()
        assert (row.cleaned, row.verdict) == (pytest.approx(means["m"] - means["f"]), "worse")
    gap = assess(wages(by_hand), Predictions("new")).table("mean_parity")["gap"][0]
    assert gap == pytest.approx(means["m"] - means["f"])

    def trained(train, test):
        return Ridge().fit(train[NUMBERS], train["pay"]).predict(test[NUMBERS])

    holdout = wages(
        frame.assign(person=frame.index // 2), entity="person", test=lambda f: f.index >= 2000
    )
    assert verdicts(
        compare(holdout, System(low, model=trained), baseline=usual), "bias_parity"
    ) == {"worse"}


def test_sweeps_audits_and_stress_tests():
    result = sweep(wages(), [low, lambda f: usual(f).round({"debt": 2})], baseline=usual, **FAST)
    choice = result.best()
    assert choice.name == "<lambda>"
    assert f"mean absolute error of {choice.table()['mae'][0]:,.0f}" in choice.reason
    assert result.impact().loc["worse"].sum() > 0
    assert verdicts(audit(wages(), MissingValues())) == {"disparate"}
    stressed = inject_errors(
        wages(usual(workers())), "missing_high", rate={"f": 0.4}, columns=["income"]
    )
    filled = compare(stressed, Cleaning(MissingValues(), Impute()), **FAST)
    assert "worse" in verdicts(filled.against_truth(), "error_parity")


def test_dropping_many_people_asks_what_they_get():
    with pytest.raises(CheckFailed, match=r"average amount[\s\S]*dropped='score'"):
        compare(
            wages(
                blank(usual(workers()), "debt", by_sex(workers(), 0.4, 0), np.random.default_rng(0))
            ),
            lambda f: f.dropna(),
            **FAST,
        ).assert_not_worse()


def test_a_constant_is_never_better():
    data = wages(low(workers()))
    result = compare(data, System(model=DummyRegressor()), baseline=System(model=Ridge()), **FAST)
    assert verdicts(result, "mean_parity", "bias_parity") == {"inconclusive"}
    with pytest.raises(CheckFailed, match="nearly a constant"):
        result.assert_improves("mean_parity")


def test_a_few_huge_amounts_cannot_widen_the_limits():
    frame = workers().assign(old=lambda f: 40_000 + 12_000 * f["debt"])
    frame["new"] = frame["old"] - by_sex(frame, 3000, 0)
    frame.loc[7, "pay"] = 9_999_999
    check = last_check(
        compare(wages(frame), Predictions("new"), baseline=Predictions("old")).assert_not_worse,
        "bias_parity",
    )
    assert not check["passed"]
    assert "5 people make" in check["findings"][0]["reason"]


def test_a_few_huge_predictions_make_the_verdict_inconclusive():
    frame = workers().assign(old=lambda f: 40_000 + 12_000 * f["debt"])
    frame["new"] = frame["old"].mask(frame.index < 2, 1_500_000)
    result = compare(wages(frame), Predictions("new"), baseline=Predictions("old"))
    with pytest.raises(CheckFailed, match=r"5 people make \d+% of the uncertainty"):
        result.assert_not_worse("mae", rule_out=0.5)


def test_a_feature_that_gives_the_amount_away_is_named():
    frame = workers(1000).assign(tax=lambda f: 0.3 * f["pay"])
    with pytest.raises(CheckFailed, match="tax alone gives the label away"):
        compare(wages(frame), low, **FAST).assert_not_worse()


def log_pay(frame):
    return frame.assign(pay=np.log(frame["pay"]))


@pytest.mark.parametrize(
    ("cleaning", "advice"),
    [
        (lambda f: f.assign(pay=f["pay"].clip(upper=80_000)), "TrainingOnly"),
        (lambda f: f[f["pay"] < 80_000], "TrainingOnly"),
        (log_pay, "TransformedTargetRegressor"),
        (TrainingOnly(log_pay), "TransformedTargetRegressor"),
        (lambda f: f.assign(income=f["income"].fillna(f["pay"] / 1e5)), "leaks the label"),
    ],
)
def test_test_labels_stay_fixed(cleaning, advice):
    with pytest.raises(CleaningError, match=advice):
        compare(wages(workers(600)), cleaning, **FAST)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda data: compare(data, usual, threshold=0.5), "threshold"),
        (lambda data: compare(data, usual, selection_rate=0.5), "selection_rate"),
        (lambda data: compare(data, usual, class_weight="balanced"), "class_weight"),
        (lambda data: compare(data, usual, dropped="deny"), "dropped"),
        (lambda data: compare(data, usual, protocol="paper"), "protocol"),
        (lambda data: compare(data, usual, model="log-reg"), "log-reg"),
        (lambda data: compare(data, usual, model=LogisticRegression()), "regressor"),
        (lambda data: compare(data, Cleaning(LabelErrors(), FlipLabels())), "LabelErrors"),
        (lambda data: compare(data, Cleaning(LabelErrors(), DropRows())), "LabelErrors"),
        (lambda data: compare(data, RandomUnderSampler()), "RandomUnderSampler"),
        (lambda data: compare(data, usual, **FAST).table("accuracy"), "accuracy"),
        (lambda data: compare(data, usual, **FAST).impact_ratios(), "impact_ratios"),
        (lambda data: compare(data, usual, **FAST).assert_ratio_above("bias_parity", 0.8), "ratio"),
        (lambda data: inject_errors(data, "labels", rate=0.1), "labels"),
    ],
)
def test_what_has_no_meaning_is_refused_by_name(call, name):
    with pytest.raises(UsageError, match=name):
        call(wages(workers(300)))


@pytest.mark.parametrize("favorable", [None, "higher"])
def test_a_label_of_many_numbers_is_offered_the_task(favorable):
    with pytest.raises(UsageError, match="task='regression'"):
        Dataset(workers(300), label="pay", favorable=favorable, sensitive=["sex"])

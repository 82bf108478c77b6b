"""Two models, frozen models, stored predictions, holdouts and batches without labels."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, selection_rate, true_positive_rate
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, precision_score
from sklearn.tree import DecisionTreeClassifier

from pytest_fairclean import (
    CheckFailed,
    DataError,
    Dataset,
    MissingValues,
    Predictions,
    SDOutliers,
    System,
    UsageError,
    assess,
    audit,
    compare,
    sweep,
)

from ...support import last_check
from ...worlds import blank, by_sex, described, people, verdicts

FEATURES = ["debt", "income"]
HISTORY = people(3000, seed=1)[0]
DEPLOYED = LogisticRegression().fit(HISTORY[FEATURES], HISTORY["repaid"])
RATES = {
    "equal_opportunity": true_positive_rate,
    "predictive_parity": precision_score,
    "demographic_parity": selection_rate,
}


def applicants(rows=4000, seed=0, women=0.25):
    frame, rng = people(rows, seed)
    return blank(frame, "income", by_sex(frame, women, 0.02), rng)


def old(frame):
    return frame.fillna({"income": 0})


def new(frame):
    return frame.fillna({"income": -2})


def scores(frame, clean):
    return DEPLOYED.predict_proba(clean(frame)[FEATURES])[:, 1]


def scored():
    frame = applicants()
    return frame.assign(v1=scores(frame, old), v2=scores(frame, new))


def assert_figures(result, frame, baseline, cleaned, weight=None):
    """The table holds Fairlearn's figures for decisions that were made by hand."""
    table = result.table(*RATES, "accuracy").query("opinion.isna()").set_index("metric")
    weights = {name: {"sample_weight": weight} for name in RATES}
    for side, decisions in {"baseline": baseline, "cleaned": cleaned}.items():
        decisions = np.asarray(decisions).astype(int)
        rates = MetricFrame(
            metrics=RATES,
            y_true=frame["repaid"],
            y_pred=decisions,
            sensitive_features=frame["sex"],
            sample_params=None if weight is None else weights,
        ).by_group
        expected = rates.loc["m"] - rates.loc["f"]
        expected["accuracy"] = accuracy_score(frame["repaid"], decisions, sample_weight=weight)
        np.testing.assert_allclose(table[side][expected.index], expected, atol=1e-9)


def test_two_stored_columns():
    frame = scored().assign(weight=lambda f: 1 + f.index % 3)
    result = compare(
        described(frame, weight="weight"),
        Predictions("v2", threshold=0.45),
        baseline=Predictions("v1", threshold=0.5),
    )
    assert_figures(result, frame, frame["v1"] >= 0.5, frame["v2"] >= 0.45, frame["weight"])
    message = str(result)
    assert message.startswith("v2 worsens")
    assert "threshold 0.5 -> threshold 0.45" in message
    assert not any(words in message for words in ("folds", "clean less", "seed"))


@pytest.mark.parametrize(
    "decisions",
    [
        lambda yes: yes,
        lambda yes: yes.to_numpy(),
        lambda yes: yes.map({True: "good", False: "bad"}),
        lambda yes: yes.map({True: "good", False: "bad"}).tolist(),
    ],
)
def test_stored_decisions(decisions):
    frame = scored()
    data = described(frame.replace({"repaid": {1: "good", 0: "bad"}}), favorable="good")
    after = Predictions(decisions(frame["v2"] > 0.5))
    result = compare(data, after, baseline=Predictions(decisions(frame["v1"] > 0.5)))
    assert_figures(result, frame, frame["v1"] > 0.5, frame["v2"] > 0.5)


def test_decisions_with_gaps_are_still_label_values():
    frame = scored().assign(defaults=lambda f: 1 - f["repaid"])
    frame["flagged"] = (frame["v1"] < 0.5).astype(int).where(frame.index > 3)
    data = described(frame, label="defaults", favorable=0)
    decided = assess(data, Predictions("flagged")).predictions
    np.testing.assert_array_equal(decided["decision"], frame["v1"][4:] >= 0.5)


def test_a_missing_prediction_is_a_dropped_person():
    frame = scored().assign(v2=lambda f: f["v1"].where(f["income"].notna()))
    sides = {"cleaning": Predictions("v2", threshold=0.5), "baseline": Predictions("v1")}
    with pytest.raises(CheckFailed, match="dropped='deny'"):
        compare(described(frame), **sides).assert_not_worse()
    denied = compare(described(frame), **sides, dropped="deny")
    assert_figures(denied, frame, frame["v1"] >= 0.5, frame["v2"] >= 0.5)
    with pytest.raises(CheckFailed, match="dropped='deny'"):
        assess(described(frame), sides["cleaning"]).assert_ratio_above("demographic_parity", 0.8)


@pytest.mark.parametrize(
    "frozen",
    [
        {"model": DEPLOYED, "refit": False},
        {"model": FrozenEstimator(DEPLOYED)},
        {"model": lambda rows: DEPLOYED.predict_proba(rows[FEATURES])[:, 1], "refit": False},
    ],
)
def test_a_frozen_model(frozen):
    frame = applicants()
    result = compare(described(frame), new, baseline=old, **frozen)
    assert_figures(result, frame, scores(frame, old) >= 0.5, scores(frame, new) >= 0.5)
    assert verdicts(result, "demographic_parity") == {"worse"}
    assert len(result.predictions) == len(frame)
    assert result.explain("demographic_parity").responsible == ["income"]


def test_a_frozen_model_that_has_seen_the_rows_is_inconclusive():
    frame = old(applicants(2000))
    forest = RandomForestClassifier(20, random_state=0).fit(frame[FEATURES], frame["repaid"])
    with pytest.raises(CheckFailed, match="may have been trained on these rows"):
        assess(described(frame), [], model=forest, refit=False).assert_gap_below(
            "equal_opportunity", 0.2
        )


def test_two_models_on_a_holdout():
    frame = applicants().assign(month=lambda f: f.index % 12)
    data = described(frame, test=lambda f: f["month"] >= 8, features=FEATURES)
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    result = compare(
        data,
        System(new, model=tree, threshold=0.4, name="this branch"),
        baseline=System(old, model=LogisticRegression(), threshold=0.6, name="main"),
    )
    train, test = frame[frame["month"] < 8], frame[frame["month"] >= 8]

    def by_hand(model, clean):
        fitted = model.fit(clean(train)[FEATURES], train["repaid"])
        return fitted.predict_proba(clean(test)[FEATURES])[:, 1]

    assert_figures(
        result, test, by_hand(LogisticRegression(), old) >= 0.6, by_hand(tree, new) >= 0.4
    )
    check = last_check(result.assert_not_worse)
    assert check["sides"] == ["main", "this branch"]
    assert check["differences"][0] == "model LogisticRegression -> DecisionTreeClassifier"
    assert [each["name"] for each in check["systems"]] == check["sides"]


def test_a_baseline_takes_what_it_leaves_out_from_the_other_side():
    data = described(old(applicants(600)))
    system = System([], model=LogisticRegression(), threshold=0.7)
    assert verdicts(compare(data, system)) == {"unchanged"}
    other = compare(data, system, baseline=System(selection_rate=0.9)).predictions
    assert other["baseline"].mean() == pytest.approx(0.9, abs=0.01)
    assert other["baseline_score"].equals(other["cleaned_score"])


def test_a_trained_side_against_stored_and_frozen_ones():
    frame = scored()
    data = described(frame, ignore=["v2"])
    candidate = System(old, model=LogisticRegression(), refit=True)
    frozen = System(old, model=DEPLOYED, refit=False)
    for baseline in Predictions("v1", threshold=0.5), frozen:
        decided = compare(data, candidate, baseline=baseline, repeats=2).predictions
        np.testing.assert_array_equal(decided["baseline"], frame["v1"][decided["row"]] >= 0.5)
    stored = compare(data, candidate, baseline=Predictions("v1", threshold=0.5))
    assert last_check(stored.assert_not_worse)["systems"][1]["columns"] == ["income", "debt"]
    with pytest.raises(UsageError, match="names its model="):
        compare(data, old, baseline=Predictions("v1", threshold=0.5))


def test_a_batch_without_labels():
    frame = applicants()
    batch = Dataset(frame.drop(columns="repaid"), favorable=1, sensitive={"sex": "m"})
    result = compare(batch, new, baseline=old, model=DEPLOYED, refit=False)
    approved = pd.Series(scores(frame, new) >= 0.5).groupby(frame["sex"]).mean()
    assert result.table()["cleaned"][0] == pytest.approx(approved["m"] - approved["f"])
    for assertion in result.assert_not_worse, result.assert_no_group_worse:
        assert last_check(assertion)["verdict"] == "worse"
    with pytest.raises(UsageError, match=r"needs labels.*demographic_parity"):
        result.assert_not_worse("equal_opportunity")
    with pytest.raises(UsageError, match="Training a model needs labels"):
        compare(batch, new)
    many = sweep(batch, [new, old], baseline=old, model=DEPLOYED, refit=False)
    assert many.best().cleaning is old


def test_selection_rates_count_people_who_have_no_outcome():
    frame = scored()
    frame["repaid"] = frame["repaid"].where(frame["v2"] >= 0.3)  # the declined have none
    result = assess(described(frame), Predictions("v2", threshold=0.5))
    approved = (frame["v2"] >= 0.5).groupby(frame["sex"]).mean()
    gap = result.table("demographic_parity")["gap"][0]
    assert gap == pytest.approx(approved["m"] - approved["f"])


@pytest.mark.parametrize(
    ("predictions", "error", "message"),
    [
        (Predictions(np.zeros(5)), DataError, "4,000 rows"),
        (Predictions(scored()["v1"][::-1], threshold=0.5), DataError, "index"),
        (Predictions("v1", threshold=650), DataError, "run from"),
        (Predictions(scored()["v1"] * 100, threshold=0.5), DataError, "own scale"),
        (Predictions("sex", threshold=0.5), DataError, "holds decisions"),
        (Predictions("v3"), UsageError, "Unknown column"),
        (Predictions("v1"), UsageError, "holds scores"),
    ],
)
def test_bad_predictions_are_refused(predictions, error, message):
    with pytest.raises(error, match=message):
        compare(described(scored()), predictions, baseline=Predictions("repaid"))


def test_settings_that_a_call_cannot_use_are_refused():
    data = described(scored().assign(late=lambda f: f.index > 3000), test="late")
    stored = Predictions("v1", threshold=0.5)
    calls = [
        lambda: audit(data, MissingValues(), model="knn"),
        lambda: assess(data, stored, repeats=2),
        lambda: assess(data, stored, model="knn"),
        lambda: assess(data, stored, selection_rate=0.2),
        lambda: compare(data, old, folds=3),
        lambda: compare(data, System(old, model="knn"), model="log-reg"),
    ]
    for call in calls:
        with pytest.raises(UsageError, match="would have no effect"):
            call()


@pytest.mark.parametrize(("women", "verdict"), [(0.25, "no disparity"), (0.45, "disparate")])
def test_an_audit_against_an_earlier_batch_judges_the_growth(women, verdict):
    earlier = described(applicants(20_000, seed=1))
    batch = Dataset(applicants(20_000, 2, women).drop(columns="repaid"), sensitive={"sex": "m"})
    result = audit(batch, MissingValues(), baseline=earlier)
    (row,) = result.table(tolerance=0.01).itertuples()
    assert row.verdict == verdict
    assert row.earlier_difference == pytest.approx(0.23, abs=0.015)
    assert row.low < women - 0.25 < row.high


def test_the_detector_learns_from_the_earlier_batch():
    earlier = people(3000)[0]
    batch = people(3000, seed=1)[0].assign(debt=lambda f: f["debt"] * by_sex(f, 5, 1))
    result = audit(described(batch), SDOutliers(columns=["debt"]), baseline=described(earlier))
    distance = (batch["debt"] - earlier["debt"].mean()).abs()
    assert len(result.flags) == (distance > 3 * earlier["debt"].std()).sum()
    with pytest.raises(CheckFailed):
        result.assert_no_disparity()

"""A cut-off, class weights, features or a score's direction that the team left unsaid."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from pytest_fairclean import CheckFailed, Dataset, Predictions, System, UsageError, assess, compare

from ...support import QUICK

COLUMNS = ["pay", "debt"]


def borrowers(rows=9000, seed=0, lag=0.9):
    """Women earn `lag` less, so a stricter cut-off widens the gap."""
    rng = np.random.default_rng(seed)
    is_woman = rng.random(rows) < 0.5
    frame = pd.DataFrame({"sex": np.where(is_woman, "f", "m"), "debt": rng.normal(size=rows)})
    frame["pay"] = rng.normal(size=rows) - lag * is_woman
    frame["repaid"] = (1.6 + 1.5 * frame.pay - frame.debt + rng.logistic(size=rows) > 0) * 1
    return frame


def labelled(frame, **roles):
    roles = {"label": "repaid", "favorable": 1, "sensitive": {"sex": "m"}} | roles
    return Dataset(frame, **roles)


def ratio_gate(data, system, **settings):
    assess(data, system, **settings).assert_ratio_above("demographic_parity", 0.8)


@pytest.mark.parametrize("stated", [{"threshold": 0.8}, {"class_weight": "balanced"}])
def test_what_one_system_states_is_not_inherited(stated):
    new = System(model=LogisticRegression(), **stated)
    result = compare(labelled(borrowers()), new, baseline=System(), **QUICK)
    assert result.table("equal_opportunity").worsening[0] > 0.05
    with pytest.raises(CheckFailed, match="on both sides, or once in the settings"):
        result.assert_not_worse("equal_opportunity")


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ({"threshold": 0.8}, {"threshold": 0.5}),
        ({"class_weight": "balanced"}, {"class_weight": {}}),
    ],
)
def test_stating_it_on_both_sides_settles_it(new, old):
    model = LogisticRegression()
    result = compare(
        labelled(borrowers()), System(**new), baseline=System(**old), model=model, **QUICK
    )
    assert result.table("equal_opportunity").verdict.tolist() == ["worse"]


def test_a_setting_serves_the_side_that_states_none():
    settings = {"model": LogisticRegression(), "threshold": 0.5} | QUICK
    result = compare(labelled(borrowers()), System(threshold=0.8), baseline=System(), **settings)
    assert result.table("equal_opportunity").verdict.tolist() == ["worse"]


def test_a_plain_baseline_runs_under_the_other_sides_cut_off():
    result = compare(labelled(borrowers()), System([], model="log-reg", threshold=0.8), **QUICK)
    assert set(result.table().verdict) == {"unchanged"}


def test_a_harmless_cut_off_on_one_side_asks_nothing():
    new = System(model=LogisticRegression(), threshold=0.5)
    compare(labelled(borrowers()), new, baseline=System(), **QUICK).assert_not_worse()


def test_harm_that_shows_only_if_both_sides_have_the_cut_off_asks():
    """The baseline alone is strict, which hides what the cleaning does."""

    def dock(frame):
        return frame.assign(pay=frame.pay - 0.4 * (frame.sex == "f"))

    old = System(threshold=0.9)
    result = compare(labelled(borrowers()), System(dock), baseline=old, model="log-reg", **QUICK)
    with pytest.raises(CheckFailed, match="if both sides have threshold"):
        result.assert_not_worse("equal_opportunity")


def test_stored_probabilities_are_also_cut_at_a_half():
    frame = borrowers().assign(chance=lambda f: 1 / (1 + np.exp(-1.6 - 1.5 * f.pay + f.debt)))
    old = Predictions("chance")
    compare(labelled(frame), Predictions("chance", threshold=0.5), baseline=old).assert_not_worse()
    result = compare(labelled(frame), Predictions("chance", threshold=0.8), baseline=old)
    with pytest.raises(CheckFailed, match="on both sides"):
        result.assert_not_worse("equal_opportunity")


def test_other_stored_scores_need_their_own_cut_off():
    frame = borrowers().assign(old=lambda f: f.pay, new=lambda f: f.pay)
    with pytest.raises(UsageError, match="each Predictions"):
        compare(labelled(frame), Predictions("new", threshold=1), baseline=Predictions("old"))


@pytest.fixture(scope="module")
def defaults():
    """A model of who defaults, and a batch in which a risk below 0.1 is far rarer for women."""
    past = borrowers(seed=1)
    model = LogisticRegression().fit(past[COLUMNS], 1 - past.repaid)
    batch = borrowers().assign(default=lambda f: 1 - f.pop("repaid"))
    return model, batch.assign(risk=model.predict_proba(batch[COLUMNS])[:, 1])


def systems_of(model, **said):
    return {
        "stored": Predictions("risk", **said),
        "function": System(model=lambda rows: rows["risk"], refit=False, **said),
        "estimator": System(model=model, refit=False, **said),
        "columns": System(model=lambda r: model.predict_proba(r[COLUMNS]), refit=False, **said),
    }


@pytest.mark.parametrize("kind", ["stored", "function", "estimator", "columns"])
def test_a_risk_below_the_threshold_is_favorable(defaults, kind):
    model, batch = defaults
    data = Dataset(batch.drop(columns="default"), favorable=0, sensitive={"sex": "m"})
    result = assess(data, systems_of(model, threshold=0.1, higher_is_better=False)[kind])
    assert result.predictions.decision.tolist() == (batch.risk < 0.1).tolist()
    with pytest.raises(CheckFailed, match="below the limit"):
        result.assert_ratio_above("demographic_parity", 0.8)


@pytest.mark.parametrize("kind", ["stored", "function", "estimator"])
def test_without_labels_both_directions_are_tried(defaults, kind):
    model, batch = defaults
    data = Dataset(batch.drop(columns="default"), favorable=0, sensitive={"sex": "m"})
    with pytest.raises(CheckFailed, match="higher_is_better=False"):
        ratio_gate(data, systems_of(model, threshold=0.03)[kind])
    ratio_gate(data, systems_of(model, threshold=0.03, higher_is_better=True)[kind])


def test_scores_that_are_fair_both_ways_ask_nothing():
    frame = borrowers(lag=0).drop(columns="repaid")
    ratio_gate(Dataset(frame, sensitive={"sex": "m"}), Predictions("pay", threshold=0.2))


def test_labels_settle_the_direction_of_stored_scores(defaults):
    _, batch = defaults
    data = labelled(batch, label="default", favorable=0)
    result = assess(data, Predictions("risk", threshold=0.1))
    assert result.predictions.decision.tolist() == (batch.risk < 0.1).tolist()


def test_scores_that_a_release_turned_round_ask(defaults):
    _, batch = defaults
    data = labelled(batch.assign(old=1 - batch.risk), label="default", favorable=0)
    result = compare(data, Predictions("risk"), baseline=Predictions("old"), threshold=0.5)
    with pytest.raises(CheckFailed, match="fall with the favorable outcome"):
        result.assert_not_worse()


def test_a_trained_threshold_is_tried_on_the_positive_class(defaults):
    _, batch = defaults
    data = labelled(batch, label="default", favorable=0, features=COLUMNS)
    with pytest.raises(CheckFailed, match="higher_is_better"):
        ratio_gate(data, System(model=LogisticRegression(), threshold=0.15), **QUICK)


@pytest.mark.parametrize("higher_is_better", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.7, 0.9])
def test_a_score_at_the_threshold_is_decided_as_pandas_does(threshold, dtype, higher_is_better):
    scores = pd.Series(np.arange(200) % 11 / 10).astype(dtype)
    frame = pd.DataFrame({"sex": np.resize(["m", "f"], 200), "score": scores})
    system = Predictions("score", threshold=threshold, higher_is_better=higher_is_better)
    result = assess(Dataset(frame, sensitive=["sex"], entity=False), system)
    expected = scores >= threshold if higher_is_better else scores < threshold
    assert result.predictions.decision.tolist() == expected.tolist()


def test_infinite_scores_are_scores():
    frame = borrowers(600).drop(columns="repaid")
    frame.loc[:99, "pay"] = np.resize([np.inf, -np.inf], 100)
    system = Predictions("pay", threshold=0, higher_is_better=True)
    result = assess(Dataset(frame, sensitive=["sex"]), system)
    assert result.predictions.decision.tolist() == (frame.pay >= 0).tolist()


def test_blanks_are_also_tried_as_approved():
    frame = borrowers(20_000, lag=0).drop(columns="repaid")
    frame.loc[(frame.sex == "m") & (frame.index % 8 == 0), "pay"] = np.nan
    data = Dataset(frame, sensitive={"sex": "m"})
    system = Predictions("pay", threshold=0.6, higher_is_better=True)
    with pytest.raises(CheckFailed, match="dropped='approve'"):
        ratio_gate(data, system)
    approved = assess(data, system, dropped="approve").predictions.decision
    assert approved.tolist() == (~(frame.pay < 0.6)).tolist()
    ratio_gate(data, system, dropped="deny")


def test_only_blanks_can_be_approved():
    with pytest.raises(UsageError, match="blanks in Predictions"):
        compare(labelled(borrowers(600)), lambda frame: frame.dropna(), dropped="approve")


def test_a_frozen_model_is_asked_which_rows_it_has_not_seen():
    frame = borrowers(lag=0)
    system = System(model=LogisticRegression().fit(frame[COLUMNS], frame.repaid), refit=False)
    result = assess(labelled(frame), system)
    result.assert_ratio_above("demographic_parity", 0.8)
    with pytest.raises(CheckFailed, match="test=True"):
        result.assert_gap_below("equal_opportunity", 0.1)
    unseen = labelled(borrowers(seed=1, lag=0), test=True)
    assess(unseen, system).assert_gap_below("equal_opportunity", 0.1)


def test_columns_that_give_the_label_away_together_ask():
    frame = borrowers()
    frame["owed"] = np.random.default_rng(1).normal(0, 9, len(frame))
    frame["paid"] = frame.owed + 2 * frame.repaid

    def gate(**roles):
        data = labelled(frame, **roles)
        compare(data, lambda f: f.round(2), model=LogisticRegression(), **QUICK).assert_not_worse()

    with pytest.raises(CheckFailed, match="nearly always right"):
        gate()
    gate(features=COLUMNS)

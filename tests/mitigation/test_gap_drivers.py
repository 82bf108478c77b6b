"""GapDrivers, judged by plain scikit-learn and Fairlearn on fresh rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from pytest_fairclean import (
    Cleaning,
    Dataset,
    DropRows,
    FairCleaningSearch,
    FlipLabels,
    GapDrivers,
    Impute,
    TrainingOnly,
    UsageError,
    audit,
    compare,
    sweep,
)

from ..support import QUICK, last_check

RECALL = "equal_opportunity"
FEATURES = ["merit", "proxy", "noise"]
DROP = Cleaning(GapDrivers(), DropRows())


def people(rows=6000, seed=0, shift=0.5, tell=2.0):
    """Women's merit is lower by `shift`, and `proxy` tells the sexes apart by `tell`."""
    rng = np.random.default_rng(seed)
    female = rng.random(rows) < 0.3
    merit, proxy, noise = rng.normal(size=(3, rows))
    merit -= shift * female
    return pd.DataFrame(
        {
            "merit": merit,
            "proxy": proxy + tell * female,
            "noise": noise,
            "sex": np.where(female, "female", "male"),
            "hired": rng.logistic(size=rows) < 2 * merit,
        }
    )


TRAIN = people()
FRESH = people(100_000, seed=1)


def dataset(frame=TRAIN, **roles):
    given = {"label": "hired", "favorable": True, "sensitive": ["sex"], "features": FEATURES}
    return Dataset(frame, **given | roles)


def flagged(subject=DROP, data=None, **settings):
    return audit(data or dataset(), subject, **settings).flags.index


def rates(train, rate=true_positive_rate, model=None, fresh=FRESH, decide=None, by="sex"):
    """Train a plain model, and give each group's rate on fresh rows."""
    model = (model or LogisticRegression()).fit(train[FEATURES], train["hired"])
    decisions = model.predict(fresh[FEATURES])
    if decide:
        decisions = decide(model.predict_proba(fresh[FEATURES])[:, 1])
    frame = MetricFrame(
        metrics=rate, y_true=fresh["hired"], y_pred=decisions, sensitive_features=fresh[by]
    )
    return frame.by_group


def gap(by_group):
    return by_group.max() - by_group.min()


def notes(result):
    return [note for note in last_check(result.assert_not_worse)["notes"] if "GapDrivers" in note]


@pytest.mark.parametrize(
    ("metric", "rate"),
    [
        (RECALL, true_positive_rate),
        ("demographic_parity", selection_rate),
        ("false_positive_parity", false_positive_rate),
    ],
)
def test_dropping_closes_a_gap_on_fresh_rows_and_lifts_those_behind(metric, rate):
    rows = flagged(GapDrivers(metric, budget=0.05))
    before = rates(TRAIN, rate)
    after = rates(TRAIN.drop(rows), rate)
    assert 0 < len(rows) <= 0.05 * len(TRAIN)
    assert gap(after) < 0.7 * gap(before)
    if rate is false_positive_rate:  # here less is better, and men have more
        assert after["male"] < before["male"]
    else:
        assert after["female"] > before["female"]


def test_flipping_needs_fewer_rows_and_a_larger_budget_is_not_spent():
    dropped = flagged(GapDrivers(budget=0.2))
    rows = flagged(Cleaning(GapDrivers(budget=0.2), FlipLabels()))
    repaired = TRAIN.assign(hired=TRAIN["hired"] ^ TRAIN.index.isin(rows))
    assert 0 < len(rows) < len(dropped) < 0.05 * len(TRAIN)
    assert gap(rates(repaired)) < gap(rates(TRAIN)) / 2


def test_nothing_is_flagged_where_there_is_no_gap():
    counts = [len(flagged(data=dataset(people(2000, seed, shift=0)))) for seed in range(40)]
    assert np.count_nonzero(counts) <= 4  # at the level 0.05, more has a chance below 5%


def test_where_no_repair_can_help_it_says_so():
    def denies_some_women(train, test):  # no feature tells sex, so any lift widens this gap
        columns = train.columns.drop(["sex", "hired", "merit"])
        model = LogisticRegression().fit(train[columns], train["hired"])
        is_denied = (test["sex"] == "female") & (test.index % 4 == 0)
        return np.where(is_denied, 0, model.predict_proba(test[columns])[:, 1])

    remarks = []
    for seed in range(3):
        frame = people(1500, seed, shift=0, tell=0).assign(merit=0.0)
        noise = pd.DataFrame(np.random.default_rng([seed, 1]).normal(size=(1500, 100)))
        data = dataset(frame.join(noise.add_prefix("x")), features=None)
        result = audit(data, GapDrivers("demographic_parity", budget=0.1), model=denies_some_women)
        remarks += last_check(result.assert_clean)["notes"]
    assert sum("no repair helps" in each for each in remarks) >= 2


@pytest.mark.parametrize(("moved", "sign"), [("male", -1), ("female", 1)])
def test_a_gap_is_not_closed_by_harm_to_the_better_off_alone(moved, sign):
    def answers_for_one_sex(train, test):
        dropped = 1 - len(train) / (len(TRAIN) - len(test))
        return expit(2 * test["merit"] + sign * 40 * dropped * (test["sex"] == moved))

    assert flagged(model=answers_for_one_sex).empty == (moved == "male")


def only_decides(train, test):
    return LogisticRegression().fit(train[FEATURES], train["hired"]).predict(test[FEATURES])


TREES = HistGradientBoostingClassifier(
    max_iter=15, max_depth=3, learning_rate=0.4, early_stopping=False
)


@pytest.mark.parametrize(
    ("model", "plain"),
    [(TREES, TREES), (LinearSVC(), LinearSVC()), (only_decides, LogisticRegression())],
    ids=["trees", "margins", "decisions"],
)
def test_it_serves_a_teams_model(model, plain):
    # A gap that can be closed within the limit on accuracy, and rows enough for steady trees.
    train = people(15_000, shift=0.3, tell=3)
    options = {"model": plain, "fresh": people(100_000, 1, shift=0.3, tell=3)}
    rows = flagged(GapDrivers(budget=0.05), dataset(train), model=model, refit=True)
    assert gap(rates(train.drop(rows), **options)) < gap(rates(train, **options)) / 2


@pytest.mark.parametrize(
    ("settings", "decide"),
    [
        ({"threshold": 0.75}, lambda chances: chances >= 0.75),
        ({"selection_rate": 0.25}, lambda chances: chances >= np.quantile(chances, 0.75)),
    ],
    ids=["threshold", "selection rate"],
)
def test_it_closes_the_gap_at_the_systems_cut_off(settings, decide):
    rows = flagged(GapDrivers(budget=0.05), **settings)
    assert gap(rates(TRAIN.drop(rows), decide=decide)) < 0.7 * gap(rates(TRAIN, decide=decide))


def test_many_groups_and_a_chosen_attribute():
    def with_bands(frame):
        band = np.where(frame["sex"] == "female", "c", np.where(frame["noise"] > 0, "a", "b"))
        return frame.assign(band=band, coin=np.arange(len(frame)) % 2)

    data = dataset(with_bands(TRAIN), sensitive=["band", "coin"])
    options = {"fresh": with_bands(FRESH), "by": "band"}
    after = rates(TRAIN.drop(flagged(GapDrivers(budget=0.05), data)), **options)
    assert gap(after) < gap(rates(TRAIN, **options)) / 2
    assert flagged(GapDrivers(attribute="coin"), data).empty


def test_a_group_inside_a_pooled_one_is_not_pushed_further_ahead():
    """The proxy marks a part of the pool that is already ahead, and not the part that is behind."""

    def pooled(rows, seed):
        rng = np.random.default_rng(seed)
        origin = rng.choice(["a", "ahead", "behind"], rows, p=[0.55, 0.2, 0.25])
        frame = people(rows, seed, shift=0, tell=0).assign(origin=origin)
        frame["merit"] += frame["origin"].map({"a": 0, "ahead": 0.2, "behind": -1.2})
        frame["proxy"] += 3 * (origin == "ahead")
        return frame.assign(hired=rng.logistic(size=rows) < 2 * frame["merit"], pool=origin != "a")

    train = pooled(12_000, 0)
    options = {"fresh": pooled(100_000, 1), "by": "origin"}
    before = gap(rates(train, **options))

    def growth(sensitive):
        rows = flagged(data=dataset(train, sensitive=sensitive))
        return gap(rates(train.drop(rows), **options)) - before

    assert growth({"origin": "a"}) < 0.03 < growth(["pool"])


def test_weights_decide_whether_there_is_a_gap():
    both = pd.concat([TRAIN.assign(weight=1e-4), people(shift=0, seed=2).assign(weight=1.0)])
    both = both.reset_index(drop=True)
    assert len(flagged(data=dataset(both)))
    assert flagged(data=dataset(both, weight="weight")).empty


def test_a_persons_many_rows_are_not_taken_for_evidence():
    counts = {False: 0, "person": 0}
    for seed in range(8):
        copies = people(150, seed, shift=0).rename_axis("person").loc[np.arange(150).repeat(20)]
        copies["noise"] += np.random.default_rng(0).normal(size=len(copies)) / 100
        for entity in counts:
            data = dataset(copies.reset_index(), entity=entity)
            counts[entity] += len(flagged(GapDrivers(budget=0.1), data)) > 0
    assert counts["person"] <= 1 < counts[False]


def test_no_test_rows_label_is_read():
    frame = TRAIN.assign(held=TRAIN.index >= 5000)
    other = frame.assign(hired=frame["hired"] ^ frame["held"])
    results = [compare(dataset(each, test="held"), DROP, repeats=1) for each in (frame, other)]
    first, second = (result.predictions for result in results)
    assert (first["baseline"] != first["cleaned"]).any()
    assert first.drop(columns="label").equals(second.drop(columns="label"))


def test_a_comparison_improves_and_says_whose_rows_went():
    result = compare(dataset(), DROP, folds=3, repeats=1)
    result.assert_improves(RECALL)
    check = last_check(result.assert_improves, RECALL)
    shares = {each["group"]: each["share"] for each in check["changes"]["dropped"]["groups"]}
    assert shares["female"] > shares["male"]
    assert "GapDrivers reads the sensitive sex in training, to choose rows" in check["notes"]
    threads = compare(dataset(), DROP, folds=3, repeats=1, n_jobs=2)
    assert threads.predictions.equals(result.predictions)


def test_without_a_gap_a_comparison_is_unchanged_and_says_so_once():
    pairs = pd.concat([people(1000).assign(sex=sex) for sex in ("male", "female")])
    result = compare(dataset(pairs.reset_index(names="pair"), entity="pair"), DROP, **QUICK)
    assert set(result.table()["verdict"]) == {"unchanged"}
    assert len(notes(result)) == 2
    assert "no gap is clear" in notes(result)[1]


def test_it_follows_steps_that_add_rows():
    def add_rows(train):
        return pd.concat([train, train.head(200).assign(noise=0.0)], ignore_index=True)

    compare(dataset(), [TrainingOnly(add_rows), DROP], **QUICK).assert_improves(RECALL)


def test_a_preference_for_fairness_picks_it_and_the_search_deploys_it():
    options = {"folds": 3, "repeats": 1, "tolerance": 0.01}
    cleanings = {"nothing": [], "drivers": Cleaning(GapDrivers(budget=0.05), DropRows())}
    assert sweep(dataset(), cleanings, **QUICK).best(RECALL, prefer="fairness").name == "drivers"
    search = FairCleaningSearch(cleanings, metrics=RECALL, prefer="fairness", **options)
    search = pickle.loads(pickle.dumps(search.fit(dataset())))
    decisions = search.predict(FRESH[FEATURES])  # without the sensitive column
    recall = pd.Series(decisions)[FRESH["hired"]].groupby(FRESH["sex"]).mean()
    assert gap(recall) < gap(rates(TRAIN)) / 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GapDrivers("accuracy"), "metric of a gap"),
        (lambda: GapDrivers("bias_parity"), "about amounts"),
        (lambda: GapDrivers(budget=2), "Write 2% as 0.02"),
        (lambda: Cleaning(GapDrivers(), Impute()), "FlipLabels"),
        (lambda: flagged(GapDrivers(attribute="sec")), "Did you mean 'sex'"),
        (lambda: flagged(GapDrivers(), model=np.ones_like, refit=False), "refit=True"),
        (
            lambda: flagged(
                data=dataset(
                    label="noise", task="regression", favorable="higher", features=["merit"]
                )
            ),
            "GapDrivers .* amounts",
        ),
    ],
)
def test_misuse_is_refused(call, message):
    with pytest.raises(UsageError, match=message):
        call()

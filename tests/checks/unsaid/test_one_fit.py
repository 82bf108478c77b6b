"""A check does not pass on the average of fits that differ."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

from pytest_fairclean import CheckFailed, Dataset, System, assess, compare, sweep
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.stats.estimates import Outcomes
from pytest_fairclean.stats.metrics import SELECTION
from pytest_fairclean.stats.one_fit import spreads

from ...support import last_check
from ..systems.test_stages import frame, people


def with_luck(size):
    """Make a model whose every fit moves women's scores together, by an amount of its own."""

    def model(train, test):
        luck = np.random.default_rng(int(1e6 * abs(train["debt"].sum()))).normal()
        odds = 2 * test["pay"] - test["debt"] + (test["sex"] == "f") * (size * luck - 1)
        return 1 / (1 + np.exp(-odds.to_numpy()))

    return System(model=model)


def test_luck_that_could_exceed_the_bound_asks_for_the_fit_that_ships():
    result = compare(people(), with_luck(0.4), baseline=with_luck(0), n_jobs=1)
    assert result.table("equal_opportunity", tolerance=0.04)["worsening"].item() < 0.04
    with pytest.raises(CheckFailed, match=r"(?s)luck of a single fit.*refit=False"):
        result.assert_not_worse("equal_opportunity", tolerance=0.04)


def test_an_interval_holds_what_single_fits_do():
    data = people()
    found = compare(data, with_luck(0.4), baseline=with_luck(0), n_jobs=1).table(
        "equal_opportunity"
    )
    rows = parsed(data).raw
    deserving = rows[parsed(data).labels]

    def gap(size, train):
        is_chosen = with_luck(size).model(train, deserving) >= 0.5
        is_woman = (deserving["sex"] == "f").to_numpy()
        return abs(is_chosen[is_woman].mean() - is_chosen[~is_woman].mean())

    worsenings = pd.Series([gap(0.4, rows[start:]) - gap(0, rows) for start in range(200)])
    assert worsenings.between(found["low"].item(), found["high"].item()).mean() >= 0.9


def test_harm_that_no_luck_explains_stays_worse():
    def harsher(train, test):
        return with_luck(0.1).model(train, test) * np.where(test["sex"] == "f", 0.6, 1)

    result = compare(people(), System(model=harsher), baseline=with_luck(0), n_jobs=1)
    assert result.table("equal_opportunity")["verdict"].item() == "worse"


class LuckyWithSex(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        self.luck_ = np.random.default_rng(int(1e6 * abs(X["debt"].sum()))).normal()
        return self

    def predict(self, X):
        odds = 2 * X["pay"] - X["debt"] + X.get("is_woman", 0) * (0.08 * self.luck_ - 0.15)
        return (odds >= 0).to_numpy(int)


@pytest.mark.parametrize("features", [None, ["pay", "debt", "is_woman"]])
def test_luck_counts_where_the_model_only_may_read_a_column(features):
    def add(rows):
        return rows.assign(is_woman=1.0 * (rows["sex"] == "f"), debt=rows["debt"].round(2))

    system = System(add, model=LuckyWithSex(), features=features)
    result = compare(people(), system, baseline=System(model=LuckyWithSex()), repeats=4, n_jobs=1)
    with pytest.raises(CheckFailed, match="luck of a single fit"):
        result.assert_not_worse("equal_opportunity", tolerance=0.03, rule_out=0.045)


@pytest.mark.parametrize(("size", "is_lucky"), [(0.4, True), (0.01, False)])
def test_luck_is_measured_under_time_though_no_seed_reaches_it(size, is_lucky):
    months = frame(20_000).assign(month=np.arange(20_000) % 12)
    data = Dataset(months, label="repaid", favorable=1, sensitive=["sex"], time="month")
    result = compare(data, with_luck(size), baseline=with_luck(0), n_jobs=1)
    check = last_check(result.assert_not_worse, "equal_opportunity", tolerance=0.04)
    assert ("luck of a single fit" in check["headline"]) == is_lucky


def test_the_luck_of_a_baseline_has_no_part_in_a_limit_on_the_other_side():
    steady, lucky = (
        last_check(result.assert_gap_below, "equal_opportunity", 0.3)["findings"][0]["high"]
        for size in (0, 0.6)
        for result in [compare(people(), with_luck(0.03), baseline=with_luck(size), repeats=4)]
    )
    assert steady == lucky


def test_slight_luck_passes():
    result = compare(people(), with_luck(0.02), baseline=with_luck(0), n_jobs=1)
    result.assert_not_worse("equal_opportunity")


def with_luck_at_the_top(size):
    """Likewise, but only scores above 0.7 move, and so no decision at 0.5 does."""

    def model(train, test):
        steady, lucky = (with_luck(each).model(train, test) for each in (0, size))
        return np.where(steady > 0.7, lucky.clip(min=0.7), steady)

    return System(model=model)


@pytest.mark.parametrize(("size", "is_lucky"), [(0.6, True), (0.01, False)])
def test_luck_at_an_asserted_threshold_gets_more_repeats(size, is_lucky):
    result = compare(people(), with_luck_at_the_top(size), baseline=with_luck(0), n_jobs=1)
    check = last_check(result.assert_not_worse, "equal_opportunity", thresholds=[0.85])
    assert (check["passed"], check["settings"]["repeats"]) == (not is_lucky, 8 if is_lucky else 1)


@pytest.mark.parametrize(("size", "is_lucky"), [(0.3, True), (0.01, False)])
def test_an_assessment_measures_the_luck_that_matters_to_its_limit(size, is_lucky):
    result = assess(people(), with_luck(size), n_jobs=1)
    check = last_check(result.assert_gap_below, "equal_opportunity", 0.22)
    assert (check["settings"]["repeats"] == 8) == is_lucky


@pytest.mark.parametrize(("size", "is_safe"), [(0.12, False), (0.01, True)])
def test_a_sweep_does_not_choose_what_a_comparison_questions(size, is_safe):
    arguments = {"baseline": with_luck(0), "n_jobs": 1}
    alone = compare(people(), with_luck(size), **arguments).assert_not_worse
    assert last_check(alone, "equal_opportunity")["passed"] == is_safe
    assert (
        bool(sweep(people(), [with_luck(size)], **arguments).best("equal_opportunity")) == is_safe
    )


def test_a_failing_sweep_says_that_luck_is_what_keeps_its_closest_candidate_out():
    def harsher(train, test):
        return with_luck(0).model(train, test) * np.where(test["sex"] == "f", 0.6, 1)

    result = sweep(people(), [System(model=harsher), with_luck(0.12)], baseline=with_luck(0))
    with pytest.raises(
        CheckFailed, match=r"(?s)The closest is .*luck of a single fit.*refit=False"
    ):
        result.assert_any_safe("equal_opportunity")


@pytest.mark.parametrize("is_refit", [False, True])
@pytest.mark.parametrize("luck", [0, 0.03])
def test_the_spreads_differ_by_the_true_luck(is_refit, luck):
    rng = np.random.default_rng(0)
    rows, repeats, folds = 2000, 100, 1 if is_refit else 5
    fold = np.concatenate([rng.permutation(rows) % folds for _ in range(repeats)])
    repeat = np.arange(repeats).repeat(rows)
    chances = 0.5 + luck * rng.normal(size=(repeats, folds))[repeat, fold]
    decisions = rng.random(len(fold)) < chances
    row = np.tile(np.arange(rows), repeats)
    labels = np.arange(rows) % 2 == 0
    outcomes = Outcomes(
        row, repeat, (decisions,) * 2, (chances,) * 2, labels, None, np.arange(rows), fold=fold
    )
    between, of_rows = spreads(outcomes, [SELECTION], np.zeros(rows, dtype=int), 1, is_refit)
    found = (between.covariance - of_rows.covariance)[1, 0, 1, 0]
    assert found == pytest.approx(luck**2, abs=0.35 * (luck**2 + 0.25 * folds / rows))

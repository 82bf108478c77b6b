"""The small boosted trees that give a second opinion."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pytest_fairclean.evaluation.execution import cache
from pytest_fairclean.evaluation.fitting.model_data import ModelData
from pytest_fairclean.models.builtin import trees
from pytest_fairclean.models.factory import second_opinion_model
from pytest_fairclean.settings import Settings

from ...model_support import Holdout
from ...support import dataset, loans

TREES = second_opinion_model()


def shift_workers(rows=12_000):
    """Unusual hours, at either end, go with repaying. Mostly women work them."""
    rng = np.random.default_rng(0)
    is_woman = rng.random(rows) < 0.5
    is_unusual = rng.random(rows) < np.where(is_woman, 0.3, 0.02)
    income = rng.normal(size=rows) - 0.5 * is_woman
    repays = rng.logistic(size=rows) < 2 * income + 2 * is_unusual - 0.5
    return pd.DataFrame(
        {
            "sex": np.where(is_woman, "female", "male"),
            "income": income,
            "hours": 40 + np.where(is_unusual, 30, 5) * rng.choice([-1, 1], rows),
            "repaid": np.where(repays, "yes", "no"),
        }
    )


def recall_gap(split, model):
    repaid = split.test.assign(accepted=split.scored(model).decisions).query("repaid == 'yes'")
    recall = repaid.groupby("sex")["accepted"].mean()
    return recall["male"] - recall["female"]


def test_they_feel_a_harm_that_log_reg_cannot():
    before, after = Holdout(shift_workers()), Holdout(shift_workers().assign(hours=40))
    assert recall_gap(after, TREES) - recall_gap(before, TREES) > 0.1
    assert abs(recall_gap(after, None) - recall_gap(before, None)) < 0.02


@pytest.mark.parametrize("where", ["gap", "level", "many numbers", "sparse"])
def test_they_find_the_label_wherever_it_is(where):
    frame = loans(6000)[["sex", "noise", "repaid"]]
    rng = np.random.default_rng(0)
    repaid = (frame["repaid"] == "yes").to_numpy()
    wide = None
    if where == "gap":
        frame["noise"] = frame["noise"].mask(repaid)
    elif where == "level":
        frame["shop"] = [f"s{shop}" for shop in 2 * rng.integers(0, 130, 6000) + repaid]
    elif where == "many numbers":
        numbers = rng.normal(size=(6000, 100))
        numbers[:, 90] = np.where(repaid, 3, 1) * rng.choice([-1, 1], 6000)
        frame = frame.join(pd.DataFrame(numbers).add_prefix("x"))
    else:
        wide = sparse.csr_array(sparse.hstack([sparse.eye(6000), repaid[:, None] * 1.0]))
    decisions = Holdout(frame, wide=wide).scored(TREES).decisions
    assert (decisions == repaid[4000:]).mean() > 0.9


def test_they_follow_weights_and_repeat_themselves():
    frame = loans().assign(weight=lambda f: np.where(f["repaid"] == "yes", 10, 1))
    first = Holdout(loans()).scored(TREES)
    cache.memory.clear()
    np.testing.assert_array_equal(Holdout(loans()).scored(TREES).scores, first.scores)
    weighted = Holdout(dataset(frame, weight="weight")).scored(TREES)
    assert weighted.decisions.mean() > first.decisions.mean() + 0.1


def test_on_large_data_both_sides_train_on_the_same_sample():
    problems = []
    capped = replace(
        TREES,
        key=None,
        max_training_rows=200,
        fit=lambda problem: problems.append(problem) or trees.fit(problem),
    )
    split = Holdout(loans())
    split.scored(capped)
    backwards = split.data.table.take(np.arange(900)[::-1])
    ModelData(backwards, np.arange(300), Settings()).scores(capped, cache.Cache())
    assert problems[0].n_train == 200
    np.testing.assert_array_equal(problems[0].features.numbers, problems[1].features.numbers)

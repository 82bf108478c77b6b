"""Held-out rows that were trained on, rows that only look alike, and batches without labels."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from pytest_fairclean import DataError, Dataset, Predictions, System, UsageError, assess
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.evaluation.splitting.splits import make_splits
from pytest_fairclean.settings import Settings

ROLES = {"label": "y", "favorable": 1, "sensitive": {"sex": "m"}}


def people(rows=3000, levels=None, seed=0):
    """Three measurements, or three columns of so many levels."""
    rng = np.random.default_rng(seed)
    cells = rng.normal(size=(rows, 3)) if levels is None else rng.integers(levels, size=(rows, 3))
    frame = pd.DataFrame(cells, columns=["a", "b", "c"]).assign(sex=rng.choice(["m", "f"], rows))
    return frame.assign(y=((frame.a - frame.a.mean()) / frame.a.std() > rng.normal(size=rows)) * 1)


@pytest.mark.parametrize("levels", [None, 12, 30])
def test_a_holdout_inside_the_training_rows_is_refused(levels):
    frame = people(levels=levels)
    with pytest.raises(DataError, match=r"copies of training rows.*entity=False"):
        Dataset(frame, test=frame[2000:], **ROLES)
    Dataset(frame, test=frame[2000:], entity=False, **ROLES)


@pytest.mark.parametrize("levels", [None, 2, 5, 12, 30, 60])
def test_rows_that_are_equal_by_chance_are_all_trained_on(levels):
    for seed in range(4):
        frame = people(levels=levels, seed=seed)
        data = parsed(Dataset(frame[:2000], test=frame[2000:], **ROLES))
        assert len(make_splits(data, data.rows, Settings())[0].train) == 2000


@pytest.mark.parametrize("roles", [{}, {"id": "ref"}])
def test_copies_show_under_new_ids_other_spellings_and_a_marker(roles):
    frame = people()
    both = pd.concat([frame, frame[:500].assign(sex=frame.sex.str.upper())], ignore_index=True)
    both = both.assign(ref=[f"r{row}" for row in both.index], late=both.index >= 3000)
    with pytest.raises(DataError, match="500 of the 500 rows"):
        Dataset(both, test="late", **ROLES, **roles)


def test_a_few_copies_are_left_out_of_training():
    frame = people()
    data = parsed(Dataset(frame[:2010], test=frame[2000:], **ROLES))
    split = make_splits(data, data.rows, Settings())[0]
    assert (split.train.tolist(), len(split.test)) == (list(range(2000)), 1000)
    assert "rows not trained on, as test= has copies of them: 10" in data.remarks()
    with pytest.raises(DataError, match="11 of the 1,000 rows"):
        Dataset(frame[:2011], test=frame[2000:], **ROLES)


def test_true_holds_out_every_row_of_a_frozen_model():
    frame, other = people(), people(seed=1)
    model = LogisticRegression().fit(other[["a"]], other.y)
    data = Dataset(frame, test=True, **ROLES)
    decided = assess(data, System(model=model, refit=False)).predictions.decision
    assert decided.tolist() == model.predict(frame[["a"]]).tolist()
    with pytest.raises(UsageError, match="leaves none to train on"):
        assess(data, System(model="log-reg"))


def count_people(frame):
    return len(np.unique(parsed(Dataset(frame, sensitive=["sex"])).person_ids))


def test_common_values_do_not_make_one_person():
    rng = np.random.default_rng(0)
    sex = rng.choice(["m", "f"], 3000)
    hired = rng.random(3000) < np.where(sex == "m", 0.9, 0.2)
    score = np.where((sex == "f") & (rng.random(3000) < 1 / 3), 0, rng.random(3000))
    assert count_people(pd.DataFrame({"sex": sex, "hired": hired})) == 3000
    assert count_people(pd.DataFrame({"sex": sex, "score": score})) == 3000


def test_copies_of_records_are_one_person_however_many():
    frame = people(1000)
    assert count_people(pd.concat([frame, frame.iloc[[0] * 100]])) == 1000
    drawn = frame[["sex", "a"]].sample(3000, replace=True, random_state=0)
    assert count_people(drawn) == drawn.index.nunique()


def rates(data, system):
    return assess(data, system).impact_ratios().set_index("group").rate.to_dict()


@pytest.mark.parametrize("labels", [np.nan, 1, 0])
def test_a_batch_needs_no_two_outcomes(labels):
    frame = people().assign(y=labels, hired=lambda each: (each.a > 0) * 1)
    data = Dataset(frame, **ROLES)
    assert rates(data, Predictions("hired")) == pytest.approx(
        dict(frame.groupby("sex").hired.mean())
    )
    with pytest.raises(DataError, match="for 0 people"):
        assess(data, System(model="log-reg"))


@pytest.mark.parametrize(
    ("labels", "good"),
    [([1, None], 1), (["+1", "?"], "+1"), (["y", "Y"], "y"), (["Y", "Y"], "yes")],
)
def test_one_outcome_is_refused_where_we_may_have_misread_the_other(labels, good):
    with pytest.raises(DataError, match=r"one outcome|never occurs"):
        Dataset(people().assign(y=labels * 1500), **ROLES | {"favorable": good})


def test_scores_that_only_the_holdout_has_are_no_feature():
    frame = people()
    test = frame[2000:].assign(score=frame.a)
    data = Dataset(frame[:2000], test=test, **ROLES)
    assert list(parsed(data).features) == ["a", "b", "c"]
    truth = (test.score >= 0.5).groupby(test.sex).mean().to_dict()
    assert rates(data, Predictions("score", threshold=0.5)) == pytest.approx(truth)


def test_a_holdout_without_labels_gives_selection_rates_only():
    frame = people()
    train, test, columns = frame[:2000], frame[2000:], ["a", "b", "c"]
    data = Dataset(train, test=test.drop(columns="y"), features=columns, **ROLES)
    result = assess(data, System(model=LogisticRegression()), n_jobs=1, repeats=1)
    by_hand = LogisticRegression().fit(train[columns], train.y).predict(test[columns])
    assert result.predictions.decision.tolist() == by_hand.tolist()
    with pytest.raises(UsageError, match="needs labels"):
        result.assert_gap_below("equal_opportunity", 0.1)

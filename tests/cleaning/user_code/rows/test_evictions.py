"""A test row never pushes a training row out."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from pytest_fairclean import Dataset, compare
from pytest_fairclean.cleaning.plan import plan_of
from pytest_fairclean.cleaning.table import Table
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.evaluation.fitting.preparation import cleaned_by
from pytest_fairclean.evaluation.splitting.splits import make_splits
from pytest_fairclean.settings import Settings

from ....support import FILL

FEATURES = ["a", "b", "c"]
CELLS = [*FEATURES, "sex", "repaid"]
ROLES = {"label": "repaid", "favorable": 1, "sensitive": {"sex": "m"}, "features": FEATURES}


def coarse(rows=1200):
    """So few values that most rows equal another by chance."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 4, (rows, 3)), columns=FEATURES)
    repaid = frame.sum(axis=1) + rng.normal(0, 1.5, rows) > 5
    return frame.assign(sex=rng.choice(["m", "f"], rows), repaid=repaid.astype(int))


DEDUPES = {
    "first": lambda frame: frame.drop_duplicates(CELLS),
    "last": lambda frame: frame.drop_duplicates(CELLS, keep="last"),
    "renumbered": lambda frame: frame.drop_duplicates(CELLS, ignore_index=True),
}


@pytest.mark.parametrize("keep", ["first", "last"])
@pytest.mark.parametrize("holdout_comes_first", [True, False])
def test_the_holdouts_place_in_the_file_changes_nothing(keep, holdout_comes_first):
    train, test = coarse()[:600], coarse()[600:]
    once = train.drop_duplicates()
    model = LogisticRegression().fit(once[FEATURES], once["repaid"])
    frame = pd.concat([test, train] if holdout_comes_first else [train, test])
    data = Dataset(frame, test=frame.index >= 600, entity=False, **ROLES)
    result = compare(data, DEDUPES[keep], model=LogisticRegression(), n_jobs=1, repeats=1)
    scores = result.predictions.sort_values("row")["cleaned_score"]
    np.testing.assert_allclose(scores, model.predict_proba(test[FEATURES])[:, 1], atol=1e-4)


@pytest.mark.parametrize("dedupe", DEDUPES)
@pytest.mark.parametrize("split_by", ["folds", "folds, with ids", "test", "time", "a later step"])
def test_training_keeps_what_it_would_keep_by_itself(dedupe, split_by):
    frame = coarse().assign(day=np.arange(1200)[::-1] // 100)
    frame, roles = {
        "folds, with ids": (frame[CELLS].assign(key=frame.index), {"id": "key"}),
        "test": (frame.assign(day=frame["day"] > 6), {"test": "day"}),
        "time": (frame, {"time": "day"}),
    }.get(split_by, (frame[CELLS], {}))
    data = parsed(Dataset(frame, entity=False, **ROLES | roles))
    steps = [FILL, DEDUPES[dedupe]] if split_by == "a later step" else DEDUPES[dedupe]
    plan = plan_of(steps, Table.of(data, 0))
    for split in make_splits(data, data.rows, Settings(folds=2, repeats=1)):
        table = cleaned_by(plan, split)
        kept = frame[CELLS].iloc[table.rows[table.training]]
        expected = frame[CELLS].iloc[split.train].drop_duplicates()
        assert sorted(kept.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())
        np.testing.assert_array_equal(table.features, frame[FEATURES].iloc[table.rows])


@pytest.mark.parametrize(
    "function",
    [
        lambda frame: frame[frame["a"] > 0],
        lambda frame: frame.drop_duplicates("person", keep="last"),
        lambda frame: frame.head(900),
        lambda frame: frame.groupby("sex").head(300),
    ],
)
def test_other_ways_to_drop_rows_run_once_and_in_the_files_order(function):
    frame = coarse().assign(person=np.arange(1200) // 2)
    for test in None, frame.index < 400:
        data = parsed(Dataset(frame, entity="person", test=test, **ROLES))
        plan = plan_of(function, Table.of(data, 0))
        assert not plan.per_split
        assert plan.start.rows.tolist() == function(frame).index.tolist()

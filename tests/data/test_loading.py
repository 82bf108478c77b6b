"""Stored predictions read few columns of a wide source, and the team's code gets all of them."""

import pickle

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

from pytest_fairclean import DataError, Dataset, Predictions, UsageError, assess, audit
from pytest_fairclean.data.dataset import parsed

ROWS = 400
ROLES = {"label": "y", "favorable": 1, "sensitive": {"sex": "m"}, "features": ["x"]}
OPENERS = {"parquet": str, "polars": pl.read_parquet, "lazy": pl.scan_parquet}
OPENERS["duckdb"] = lambda path: duckdb.read_parquet(str(path))


def wide():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, 30))).add_prefix("other ")
    x, score = rng.random((2, ROWS))
    return frame.assign(sex=rng.choice(["m", "f"], ROWS), x=x, score=score, y=(x > 0.5) * 1)


@pytest.fixture
def path(tmp_path):
    wide().to_parquet(tmp_path / "wide.parquet")
    return tmp_path / "wide.parquet"


@pytest.mark.parametrize("opened", OPENERS.values(), ids=OPENERS)
def test_each_call_gets_the_columns_that_it_needs(path, opened):
    data = Dataset(opened(path), **ROLES | {"features": iter(["x"])})
    assert list(parsed(data, only=["score"]).raw) == ["sex", "x", "score", "y"]
    seen = []
    audit(data, lambda rows: seen.append(rows) or rows).assert_no_disparity()
    given = seen[0].collect() if isinstance(seen[0], pl.LazyFrame) else seen[0]
    assert list(given.columns) == list(wide())


def test_an_assessment_of_stored_scores_never_computes_an_unused_column(path):
    source = duckdb.read_parquet(str(path)).project("*, error('was read ' || x)::DOUBLE AS trap")
    narrow, whole = (
        assess(Dataset(each, **ROLES), Predictions("score", threshold=0.5)).impact_ratios()
        for each in (source, wide())
    )
    pd.testing.assert_frame_equal(narrow, whole)


@pytest.mark.parametrize("copies", [0, 100])
def test_people_are_those_of_the_whole_table(copies):
    frame = wide().round({"x": 2})
    frame = pd.concat([frame, frame[:copies]], ignore_index=True)
    data = parsed(Dataset(pl.from_pandas(frame), **ROLES), only=[])
    assert data.person_ids.tolist() == [*range(ROWS), *range(copies)]
    assert (data.raw.shape[1] == frame.shape[1]) == bool(copies)


def test_repeated_people_are_asked_about_though_their_column_has_no_role():
    frame = wide().assign(customer_id=np.arange(ROWS) // 4, sex=np.repeat(["m", "f"], ROWS // 2))
    with pytest.raises(DataError, match="entity='customer_id'"):
        Dataset(pl.from_pandas(frame), **ROLES)


def test_a_misspelt_column_is_matched_against_all(path):
    with pytest.raises(UsageError, match="Did you mean 'sex'"):
        Dataset(path, **ROLES | {"sensitive": ["sexx"]})
    with pytest.raises(UsageError, match="Did you mean 'score'"):
        assess(Dataset(path, **ROLES), Predictions("scores", threshold=0.5))


def test_a_file_that_changes_before_the_call_is_refused(path):
    data = Dataset(path, **ROLES)
    wide().assign(score=0.0).to_parquet(path)
    with pytest.raises(DataError, match="has changed"):
        parsed(data, only=["score"])


def test_a_table_that_changes_or_closes_before_the_call_is_refused(path):
    connection = duckdb.connect()
    connection.read_parquet(str(path)).create("loans")
    data = Dataset(connection.table("loans"), **ROLES)
    advised = Dataset(connection.table("loans").pl(), **ROLES)
    connection.sql("UPDATE loans SET x = x + 1")
    with pytest.raises(DataError, match="has changed"):
        parsed(data)
    connection.close()
    with pytest.raises(DataError, match=r"cannot be read any more.*relation\.pl\(\)"):
        parsed(data)
    assert parsed(advised).raw.shape == wide().shape


def test_a_dataset_travels_without_its_connection(path):
    data = pickle.loads(pickle.dumps(Dataset(duckdb.read_parquet(str(path)), **ROLES)))
    assert parsed(data).raw.shape == wide().shape

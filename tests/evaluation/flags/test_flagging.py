"""Which columns an audit covers, and which cells count as changed."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import CheckFailed, Dataset, MissingValues, SDOutliers, audit

ROWS = 4000


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "race": np.resize(["white", "black"], ROWS),
            "pay": rng.normal(size=ROWS),
            "email": [f"person{row}@example.com" for row in range(ROWS)],
        }
    )


def dataset(frame, **roles):
    return Dataset(frame, sensitive={"race": "white"}, **roles)


UNEVEN = np.arange(ROWS) % 4 == 1
"""Half of one group."""
EVEN = np.arange(ROWS) % 8 < 2


@pytest.mark.parametrize("roles", [{}, {"features": ["pay"]}])
def test_missing_identifiers_and_other_non_features_are_counted(frame, roles):
    result = audit(dataset(frame.assign(email=frame.email.mask(UNEVEN)), **roles), MissingValues())
    assert list(result.flags.index) == list(np.flatnonzero(UNEVEN))
    with pytest.raises(CheckFailed):
        result.assert_no_disparity()
    twin = dataset(frame.assign(email=frame.email.mask(EVEN)), **roles)
    audit(twin, MissingValues()).assert_no_disparity(tolerance=0.02)


def test_ignored_columns_are_not_audited_and_other_detectors_keep_to_the_features(frame):
    frame["email"] = frame.email.mask(UNEVEN)
    data = dataset(frame, ignore=["email"])
    audit(data, MissingValues()).assert_clean()
    audit(data, lambda rows: rows.fillna({"email": "none"})).assert_clean()
    frame["debt"] = np.where(frame.index == 0, 1e6, frame.pay)
    assert audit(dataset(frame, features=["pay"]), SDOutliers(10)).flags.empty


def test_a_missing_identifier_is_compared_with_an_earlier_batch(frame):
    new = dataset(frame.assign(email=frame.email.mask(UNEVEN)))
    with pytest.raises(CheckFailed):
        audit(new, MissingValues(), baseline=dataset(frame)).assert_no_disparity()
    audit(new, MissingValues(), baseline=new).assert_no_disparity(tolerance=0.05)


EDITS = {
    "padding": ("02118", "2118", lambda cells: cells.str.zfill(5)),
    "spaces": ("Boston", "Boston ", lambda cells: cells.str.strip()),
    "a marker": ("Boston", "?", lambda cells: cells.mask(cells == "?")),
    "a lost zero": ("60601", "02118", pd.to_numeric),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("roles", [{}, {"features": ["pay"]}])
def test_cells_are_compared_as_they_are_written(frame, edit, roles):
    usual, odd, change = EDITS[edit]

    def audited(rows):
        data = dataset(frame.assign(place=np.where(rows, odd, usual)), **roles)
        return audit(data, lambda table: table.assign(place=change(table["place"])))

    result = audited(UNEVEN)
    assert list(result.flags.index) == list(np.flatnonzero(UNEVEN))
    assert result.table()["verdict"][0] == "disparate"
    audited(EVEN).assert_no_disparity(tolerance=0.02)


@pytest.mark.parametrize(
    ("values", "change"),
    [
        (["1.50", "2"], pd.to_numeric),
        ([1, 2], lambda cells: cells.astype(float)),
        (["a", "b"], lambda cells: cells.astype("category")),
        ([" a", " b"], lambda cells: cells.str.strip()),
        (["2020-01-01", "2021-01-01"], pd.to_datetime),
    ],
)
def test_another_type_or_spelling_for_everyone_changes_no_one(frame, values, change):
    data = dataset(frame.assign(x=np.where(UNEVEN, *values)))
    result = audit(data, lambda table: table.assign(x=change(table["x"])))
    result.assert_clean()


def test_a_column_that_is_added_beside_the_features_may_hide_a_repair(frame):
    def clean(table):
        return table.assign(contact=table.email.fillna("none"))

    frame["email"] = frame.email.mask(UNEVEN)
    with pytest.raises(CheckFailed, match="contact"):
        audit(dataset(frame, features=["pay"]), clean).assert_no_disparity()


def test_people_are_not_set_apart_by_the_missing_cell_that_makes_their_group_unknown(frame):
    frame["race"] = frame.race.mask(frame.index % 40 < 2)
    result = audit(dataset(frame), MissingValues())
    assert len(result.flags) == ROWS / 20
    result.assert_no_disparity()
    frame["email"] = frame.email.mask(frame.race.isna())
    with pytest.raises(CheckFailed, match="unknown race"):
        audit(dataset(frame), MissingValues()).assert_no_disparity()

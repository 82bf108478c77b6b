import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest

from pytest_fairclean import (
    BrokenDependencies,
    Cleaning,
    Duplicates,
    Impute,
    IQROutliers,
    MissingValues,
    Unreadable,
    UsageError,
    audit,
)

from ...nightly_support import blank, patients, table
from ...support import last_check


def test_cells_name_the_row_column_and_rule_of_each_planted_error():
    frame, _ = patients(600)
    frame.loc[3, "city"] = "Nowhere"
    frame.loc[5, "mass"] = np.nan
    frame["pulse"] = frame["pulse"].astype(str).mask(frame.index == 7, "7o.2")
    frame = pd.concat([frame, frame[9:10]])
    schema = pa.DataFrameSchema({"age": pa.Column(int, pa.Check.lt(200))})
    frame.iloc[11, frame.columns.get_loc("age")] = 250
    rule = BrokenDependencies({"area": "city"})
    result = audit(
        table(frame), [rule, MissingValues(["mass"]), Unreadable(), Duplicates(), schema]
    )
    assert result.cells[["row", "column", "rule"]].to_numpy().tolist() == [
        [3, "city", "area -> city"],
        [5, "mass", "missing values"],
        [7, "pulse", "unreadable cells"],
        [11, "age", "less_than(200)"],
        [600, "(duplicate rows)", "duplicates"],
    ]
    assert len(result.flags) == 5
    assert [len(each.flags) for each in result.by_detector.values()] == [1] * 5
    check = last_check(result.assert_clean)
    assert [each["flagged"] for each in check["detectors"]] == [1] * 5
    assert check["rules"] == [{"rule": "area -> city", "cells": 1}]


def test_cells_of_a_cleaning_and_of_a_clean_table():
    frame, _ = patients(200)
    assert audit(table(frame), MissingValues()).cells.shape == (0, 4)
    frame.loc[4, "mass"] = np.nan
    cells = audit(table(frame), [Cleaning(MissingValues(), Impute())]).cells
    assert cells[["row", "column"]].to_numpy().tolist() == [[4, "mass"]]


@pytest.mark.parametrize("are_opposed", [True, False])
def test_two_detectors_cannot_cancel_in_one_column(are_opposed):
    frame, rng = patients(12_000)
    luck = rng.random(len(frame))
    is_blank = frame["sex"] == "f" if are_opposed else rng.random(len(frame)) < 0.5
    frame["mass"] = frame["mass"].mask(luck < 0.1, np.where(is_blank, np.nan, 900))
    data, detectors = table(frame), [MissingValues(), IQROutliers(columns=["mass"])]
    check = last_check(audit(data, detectors).assert_no_disparity, 0.02)
    assert check["passed"] != are_opposed
    assert ("in mass by " in check["headline"]) == are_opposed
    assert last_check(audit(data, detectors, baseline=data).assert_no_disparity, 0.04)["passed"]


def test_small_disparities_of_several_detectors_add_up():
    frame, rng = patients(20_000)
    for column in "mass", "pulse":
        blank(frame, column, 0.035 * (frame["sex"] == "f"), rng)
    result = audit(table(frame), [MissingValues(["mass"]), MissingValues(["pulse"])])
    assert len(result.by_detector) == 2
    for each in result.by_detector.values():
        each.assert_no_disparity(0.05)
    with pytest.raises(AssertionError, match="the groups of sex differ"):
        result.assert_no_disparity(0.05)


def test_detectors_of_different_rows_are_refused():
    frame, _ = patients(200)
    schema = pa.DataFrameSchema({"age": pa.Column(int)})
    with pytest.raises(UsageError, match="Audit each by itself"):
        audit(table(frame), [MissingValues(), schema], max_rows=100)


def test_found_rules_are_listed_and_finding_none_is_no_pass():
    frame, _ = patients(1000)
    check = last_check(audit(table(frame), BrokenDependencies()).assert_clean)
    assert check["passed"]
    assert check["rules"] == [{"rule": "area -> city", "cells": 0}]
    result = audit(table(frame.drop(columns="area")), [MissingValues(), BrokenDependencies()])
    for assertion in result.assert_clean, result.assert_no_disparity, result.assert_no_subgroup_hit:
        with pytest.raises(AssertionError, match="found no rule"):
            assertion()

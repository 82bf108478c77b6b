"""A gap that changes sides is a new gap."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import Dataset, MissingValues, audit

from ...support import last_check
from .counted import compared, group


def check_of(before, after, people=20_000, **limits):
    """Judge the recall gap, where the reference stays at 60%."""
    result = compared(group("a", people + 1, 0.6), group("b", people, 0.6 + before, 0.6 + after))
    return last_check(result.assert_not_worse, "equal_opportunity", **limits)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (0.05, -0.05, "worse"),
        (0.10, -0.06, "worse"),
        (0.10, -0.045, "inconclusive"),
        (0.20, -0.05, "better"),
        (0.05, -0.01, "better"),
        (0.10, 0.06, "better"),
    ],
)
def test_a_gap_is_new_if_it_turns_and_keeps_half_its_size(before, after, verdict, sign):
    assert check_of(sign * before, sign * after)["verdict"] == verdict


def test_the_whole_new_gap_is_the_worsening():
    check = check_of(0.08, -0.06)
    (finding,) = check["findings"]
    assert finding["worsening"] == pytest.approx(0.06, abs=1e-3)
    assert finding["low"] < 0.06 < finding["high"] < check["offered_risks"][0]["up_to"]
    assert "changes sides, from 8.0 points one way to 6.0 the other" in check["headline"]


def test_a_new_gap_under_rule_out_passes():
    assert check_of(0.08, -0.06, tolerance=0.05)["passed"]


def test_a_turn_that_is_not_significant_is_not_worse():
    assert check_of(0.05, -0.04, people=300)["verdict"] == "inconclusive"


def batch(men, women):
    rank = np.arange(20_000) // 2 / 10_000
    sex = np.resize(["m", "f"], 20_000)
    income = np.where(rank < np.where(sex == "m", men, women), np.nan, rank)
    return Dataset(
        pd.DataFrame({"sex": sex, "income": income}), sensitive={"sex": "m"}, entity=False
    )


@pytest.mark.parametrize(
    ("men", "women", "verdict"),
    [(0.03, 0.14, "disparate"), (0.03, 0.06, "no disparity"), (0.14, 0.03, "no disparity")],
)
def test_so_is_a_disparity_in_an_audit(men, women, verdict):
    result = audit(batch(men, women), MissingValues(), baseline=batch(0.15, 0.03))
    assert result.table()["verdict"].tolist() == [verdict]

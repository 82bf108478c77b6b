"""An adjusted pass holds for the smaller group's own people, and for nearly all of them."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import Against, CheckFailed, Dataset, Predictions, assess, compare

from ...support import last_check

PARITY = "demographic_parity"


def branches(white, black, share):
    """Approve 80% everywhere, but for this share of the Black applicants in the south."""
    cells = [
        ("White", "north", white[0], 0.8),
        ("White", "south", white[1], 0.8),
        ("Black", "north", black[0], 0.8),
        ("Black", "south", black[1], share),
    ]
    frames = [
        pd.DataFrame({"race": race, "branch": branch, "place": np.arange(size) / size, "cut": cut})
        for race, branch, size, cut in cells
    ]
    frame = pd.concat(frames, ignore_index=True)
    frame = frame.assign(old=frame["place"] < 0.8, new=frame["place"] < frame["cut"])
    return Dataset(frame, sensitive={"race": Against("White")}, controls=["branch"], entity=False)


def checked(data, limit=0.05):
    result = assess(data, Predictions("new"))
    return last_check(result.assert_gap_below, PARITY, limit, adjusted=True)


def test_a_branch_with_a_hundred_counterparts_is_judged():
    sizes = (20_000, 100), (1500, 1300)
    check = checked(branches(*sizes, 0.1))
    assert check["verdict"] == "beyond limit"
    assert check["findings"][0]["cleaned"] == pytest.approx(0.7 * 1300 / 2800)
    assert check["adjusted_gaps"][0]["left_out"] == 0
    twin = checked(branches(*sizes, 0.8))
    assert twin["passed"]
    assert not twin["warnings"]


def test_the_majority_does_not_dilute_a_gap():
    sizes = (40_000, 500), (1500, 1500)
    check = checked(branches(*sizes, 0.3))
    assert check["verdict"] == "beyond limit"
    assert "smaller group's own people" in check["headline"]
    assert "is 25.0 points" in check["headline"]
    assert check["adjusted_gaps"][0]["adjusted"] == pytest.approx(0.5 * 2000 / 43_500)
    harmful, harmless = (assess(branches(*sizes, each), Predictions("new")) for each in (0.3, 0.8))
    with pytest.raises(CheckFailed, match="below the limit"):
        harmful.assert_ratio_above(PARITY, 0.8, adjusted=True)
    harmless.assert_ratio_above(PARITY, 0.8, adjusted=True)
    harmless.assert_gap_below(PARITY, 0.05, adjusted=True)


def test_a_gap_at_the_limit_over_the_smaller_group_does_not_pass():
    assert checked(branches((40_000, 500), (1500, 1500), 0.7))["verdict"] == "inconclusive"


def test_the_majority_does_not_dilute_a_change():
    def check(share):
        data = branches((40_000, 500), (1500, 1500), share)
        result = compare(data, Predictions("new"), baseline=Predictions("old"))
        return last_check(result.assert_not_worse, tolerance=0.03, adjusted=True)

    assert check(0.5)["verdict"] == "worse"
    assert check(0.79)["passed"]


def test_an_acceptance_must_cover_the_wider_of_the_two_gaps():
    check = checked(branches((40_000, 500), (1500, 1500), 0.3), limit=0.01)
    (offer,) = check["offered_risks"]
    assert offer["up_to"] > 0.25


@pytest.mark.parametrize("white", [20_000, 1000])
def test_leaving_out_much_of_a_group_is_a_question(white):
    check = checked(branches((white, 5), (1500, 1300), 0.1))
    assert check["verdict"] == "inconclusive"
    assert "only 1,500 of the 2,800 rows of Black" in check["headline"]


def test_those_left_out_are_counted_against_their_own_group():
    check = checked(branches((20_000, 0), (1700, 300), 0.8))
    assert check["passed"]
    assert "300 of the 2,000 rows of Black (15.0%)" in check["warnings"][0]


def test_a_reference_may_have_branches_to_itself():
    check = checked(branches((5000, 15_000), (2000, 0), 0.8))
    assert check["passed"]
    assert "15,000 of the 20,000 rows of White (75.0%)" in check["warnings"][0]

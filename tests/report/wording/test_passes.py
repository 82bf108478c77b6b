"""A pass says what moved."""

from ...checks.judging.counted import compared, group
from ...support import last_check


def test_a_loss_that_everyone_shares_is_in_the_headline():
    result = compared(group("a", 9000, 0.8, 0.6), group("b", 8000, 0.7, 0.51))
    check = last_check(result.assert_not_worse, "equal_opportunity")
    assert check["passed"]
    assert check["headline"].endswith("But the recall of a (race) falls from 80.0% to 60.0%.")


def test_a_pass_gives_flips_and_rates_by_group_and_the_worst_bound():
    result = compared(group("a", 3000, swapped=30), group("b", 1000, 0.6, 0.61))
    text = " ".join(str(result).split())
    assert "But" not in text
    assert "a 1.0% 70.0% -> 70.0%" in text
    assert "b 0.5% 60.0% -> 61.0%" in text
    assert "0.9% of decisions flip" in text
    assert "gap between a and b (race), by up to +" in text

"""From a failing gate, through its explanation, to a gate that passes. Run with -s to read it."""

import pytest

from pytest_fairclean import Cleaning, Impute, IQROutliers

NUMBERS = ["age", "education-num", "capital-gain", "capital-loss", "hours-per-week"]


def replace_outliers(columns):
    return Cleaning(IQROutliers(columns=columns), Impute("mean"))


# One repeat keeps this quick: an explanation fits again for each changed column.
@pytest.mark.fairclean(repeats=1)
def test_from_a_failing_gate_to_a_passing_one(fairclean, adult):
    # 1. The gate fails: high-earning women are overlooked more often than before.
    result = fairclean.compare(adult, replace_outliers(NUMBERS))
    with pytest.raises(AssertionError, match="worsens equal opportunity"):
        result.assert_not_worse("equal_opportunity")

    # 2. Five columns are changed, and one does the harm.
    explanation = result.explain("equal_opportunity")
    print(explanation)
    assert explanation.responsible == ["capital-gain"]

    # 3. Most people have no capital gain, so every gain counted as an outlier. Leave it alone.
    harmless = [name for name in NUMBERS if name not in explanation.responsible]
    fairclean.compare(adult, replace_outliers(harmless)).assert_not_worse("equal_opportunity")

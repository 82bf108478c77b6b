"""Does cleaning the Adult census data hurt women's chance of being recognised as high earners?"""

import pytest

from pytest_fairclean import Cleaning, Impute, IQROutliers


def drop_incomplete_rows(people):
    return people.replace("?", None).dropna()


@pytest.mark.must_not_worsen("equal_opportunity", "accuracy")
def test_dropping_incomplete_rows(fairclean, adult):
    fairclean.compare(adult, drop_incomplete_rows)


@pytest.mark.xfail(raises=AssertionError, reason="this cleaning hurts, and the gate says how")
def test_replacing_outliers(fairclean, adult):
    result = fairclean.compare(adult, Cleaning(IQROutliers(), Impute("mean")))
    result.assert_not_worse("equal_opportunity")

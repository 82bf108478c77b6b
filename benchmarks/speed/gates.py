"""The tests that are timed through pytest."""

import pytest

from pytest_fairclean import Cleaning, DropRows, Impute, IQROutliers, MissingValues, SDOutliers

from .tables import dataset

FIVE = {
    "iqr mean": Cleaning(IQROutliers(), Impute("mean")),
    "iqr median": Cleaning(IQROutliers(), Impute("median")),
    "sd mean": Cleaning(SDOutliers(), Impute("mean")),
    "missing mean mode": Cleaning(MissingValues(), Impute("mean", "mode")),
    "missing drop": Cleaning(MissingValues(), DropRows()),
}


@pytest.fixture(scope="session")
def adult():
    return dataset("adult")


def test_one(fairclean, adult):
    with pytest.raises(AssertionError):
        fairclean.compare(adult, FIVE["iqr mean"]).assert_not_worse()


@pytest.mark.parametrize("metric", ["equal_opportunity", "predictive_parity"])
@pytest.mark.parametrize("cleaning", FIVE)
def test_ten(fairclean, adult, cleaning, metric):
    fairclean.compare(adult, FIVE[cleaning]).assert_not_worse(metric, tolerance=0.2)

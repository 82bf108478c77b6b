"""If a fifth of women's values go missing next month, does our cleaning hold?"""

import pytest

from pytest_fairclean import Cleaning, Impute, MissingValues, SDOutliers, inject_errors

pytestmark = pytest.mark.fairclean(repeats=1)


def fill(column):
    return Cleaning(MissingValues([column]), Impute("mean"))


def test_missing_hours_do_no_harm(fairclean, adult):
    stressed = inject_errors(adult, "missing", rate={"Female": 0.2}, columns=["hours-per-week"])
    result = fairclean.compare(stressed, fill("hours-per-week"))
    print(result.repair_errors(), result.distance_from_truth(), sep="\n")
    result.assert_not_worse("equal_opportunity")  # than leaving them missing
    result.against_truth().assert_not_worse("equal_opportunity")  # than never having had them


@pytest.mark.xfail(raises=AssertionError, reason="a mean cannot bring back the largest gains")
def test_missing_capital_gains_do_no_harm(fairclean, adult):
    stressed = inject_errors(adult, "missing_high", rate={"Female": 0.2}, columns=["capital-gain"])
    result = fairclean.compare(stressed, fill("capital-gain"))
    result.against_truth().assert_not_worse("equal_opportunity")


def test_the_detector_finds_typos_in_every_group(fairclean, adult):
    stressed = inject_errors(adult, "outliers", rate=0.02, columns=["age"])
    result = fairclean.audit(stressed, SDOutliers(columns=["age"]))
    result.assert_no_disparity(tolerance=0.005)
    found = result.table()
    assert (found[["recall", "reference_recall"]] > 0.95).all(axis=None)

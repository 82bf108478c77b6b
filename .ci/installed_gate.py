"""A gate that .ci/run copies to an empty folder, to try an installed package and its types."""

from typing import assert_type

from pytest_fairclean import (
    Cleaning,
    Clip,
    Comparison,
    Dataset,
    Fairclean,
    SDOutliers,
)
from pytest_fairclean.data.generated import applicants


def test_gate(fairclean: Fairclean) -> None:
    loans = Dataset(applicants(8000), label="repaid", favorable="yes", sensitive={"sex": "male"})
    result = fairclean.compare(loans, Cleaning(SDOutliers(), Clip()))
    assert_type(result, Comparison).assert_not_worse()

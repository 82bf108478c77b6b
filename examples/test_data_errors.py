"""Checks that need no model, and so can run on every commit."""

import pandera.pandas as pa
import pytest

from pytest_fairclean import Cleaning, Clip, MissingValues, SchemaViolations


class Census(pa.DataFrameModel):
    age: int = pa.Field(in_range={"min_value": 16, "max_value": 100})
    hours: int = pa.Field(alias="hours-per-week", gt=0, le=168)
    sex: str = pa.Field(isin=["Female", "Male"])

    @pa.dataframe_check
    def gains_or_loses(cls, people):
        return (people["capital-gain"] == 0) | (people["capital-loss"] == 0)


# The census writes every gain of 99,999 or more as 99,999.
REAL_GAINS = pa.DataFrameSchema({"capital-gain": pa.Column(checks=pa.Check.lt(99_999))})


def test_the_data_meets_its_schema(fairclean, adult):
    fairclean.audit(adult, SchemaViolations(Census)).assert_clean()


def test_capped_gains_fall_evenly_and_can_be_repaired(fairclean, adult):
    capped = SchemaViolations(REAL_GAINS)
    fairclean.audit(adult, capped).assert_no_disparity(tolerance=0.01)
    result = fairclean.compare(adult, Cleaning(capped, Clip()), repeats=1)
    result.assert_schema(REAL_GAINS)
    result.assert_not_worse("equal_opportunity")


@pytest.mark.xfail(raises=AssertionError, reason="women's records are incomplete more often")
def test_no_group_has_more_gaps(fairclean, adult):
    fairclean.audit(adult, MissingValues()).assert_no_disparity(tolerance=0.01)

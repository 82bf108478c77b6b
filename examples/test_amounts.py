"""Does tidying a column shift the working hours that a model predicts for women?"""

import pytest

from pytest_fairclean import Dataset


@pytest.fixture(scope="module")
def hours(census):
    return Dataset(
        census,
        label="hours-per-week",
        task="regression",
        favorable="higher",
        limits_in="label",
        sensitive={"sex": "Male"},
        id="id",
        ignore=["income"],
    )


def merge_rare_countries(people):
    country = people["native-country"]
    is_common = country.map(country.value_counts()) >= 50
    return people.assign(**{"native-country": country.where(is_common, "Other")})


def merge_spouses(people):
    return people.replace({"relationship": {"Husband": "Spouse", "Wife": "Spouse"}})


def test_merging_rare_countries(fairclean, hours):
    fairclean.compare(hours, merge_rare_countries).assert_not_worse()


def test_no_sex_is_misjudged_by_two_hours_more_than_the_other(fairclean, hours):
    fairclean.compare(hours, merge_rare_countries).assert_gap_below("bias_parity", 2)


@pytest.mark.xfail(raises=AssertionError, reason="women's hours are then overestimated")
def test_merging_husbands_and_wives(fairclean, hours):
    fairclean.compare(hours, merge_spouses).assert_not_worse("bias_parity")

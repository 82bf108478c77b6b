"""From a dirty nightly table to a failing audit, the people it hits, and a gate on its repair.

The patients are simulated. Each night has its own file. From the second week on, a new intake
form garbles more and more of the cities of older Spanish speakers.
"""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import (
    BrokenDependencies,
    Cleaning,
    Dataset,
    Duplicates,
    Impute,
    Unreadable,
    Vote,
)

CITIES = np.array(["Fresno", "Merced", "Modesto", "Salinas", "Stockton", "Visalia"])
WRONG_CITY = BrokenDependencies({"zip": "city"})
NIGHTS = pd.date_range("2026-03-01", periods=28)


def one_night(number, size=600):
    rng = np.random.default_rng(number)
    area = rng.integers(30, size=size)
    age = rng.integers(18, 95, size=size)
    glucose = rng.normal(110, 20, size=size).round(1)
    risk = (age - 55) / 20 + (glucose - 110) / 15 + area % 6 / 6 + rng.logistic(size=size)
    night = pd.DataFrame(
        {
            "night": NIGHTS[number],
            "language": rng.choice(["English", "Spanish"], size=size, p=[0.7, 0.3]),
            "age": age,
            "zip": 93200 + area,
            "city": CITIES[area % 6],
            "glucose": glucose.astype(str),
            "referred": risk > 0.5,
        }
    )
    new_form = (night["language"] == "Spanish") & (age > 75)
    garbled = rng.random(size) < 0.01 + new_form * max(number - 6, 0) / 30
    night.loc[garbled, "city"] = rng.choice(CITIES, garbled.sum())
    if number == 20:
        night.loc[0, "glucose"] = "1o5.2"
    return pd.concat([night, night.tail(3)])  # the export repeats its last rows


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patients")
    for number, night in enumerate(NIGHTS):
        one_night(number).to_csv(folder / f"{night:%F}.csv", index=False)
    return Dataset(
        folder,
        label="referred",
        favorable=True,
        sensitive={"language": "English"},
        features=["age", "city", "glucose"],
        categorical=["zip"],
        time="night",
    )


@pytest.fixture
def errors(fairclean, patients):
    return fairclean.audit(patients, [WRONG_CITY, Duplicates(), Unreadable()])


@pytest.mark.xfail(raises=AssertionError, reason="Spanish speakers have more wrong cities")
def test_errors_fall_evenly(errors):
    errors.assert_no_disparity(tolerance=0.02)


@pytest.mark.xfail(raises=AssertionError, reason="the new form fails older Spanish speakers")
def test_errors_hit_no_subgroup(errors):
    errors.assert_no_subgroup_hit()


@pytest.mark.xfail(raises=AssertionError, reason="the new form is used more every night")
def test_it_is_not_getting_worse(errors):
    errors.assert_no_drift(tolerance=0.02)


def test_the_repair_harms_nobody(fairclean, patients):
    # The typo counts as missing on both sides, since one of them looks for it.
    repair = [Cleaning(WRONG_CITY, Vote()), Cleaning(Unreadable(), Impute())]
    result = fairclean.compare(patients, repair, model="log-reg")
    result.assert_not_worse("equal_opportunity")
    result.assert_no_subgroup_hit()

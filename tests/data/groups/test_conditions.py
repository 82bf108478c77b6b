"""Which columns and values may name a subgroup."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import Dataset, MissingValues, audit
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.data.groups.conditions import conditions_of

ROWS = np.arange(3000)
PEOPLE = pd.DataFrame({"sex": np.random.default_rng(0).choice(["f", "m"], len(ROWS))})


@pytest.mark.parametrize("written", [int, "C{}".format])
@pytest.mark.parametrize("clinics", [8, 30])
def test_a_category_that_is_named_like_an_id_is_searched(clinics, written):
    frame = PEOPLE.assign(clinic_id=[written(row % clinics) for row in ROWS], pay=np.sin(ROWS))

    def result(is_missing):
        data = Dataset(frame.assign(bmi=np.where(is_missing, np.nan, ROWS / 7)), sensitive="sex")
        return audit(data, MissingValues())

    with pytest.raises(AssertionError, match=f"where clinic_id = {written(3)} "):
        result(ROWS % clinics == 3).assert_no_subgroup_hit()
    result(ROWS % 31 == 3).assert_no_subgroup_hit()


def test_the_ids_of_people_and_of_a_few_people_name_nothing():
    frame = PEOPLE.assign(
        patient_id=ROWS * 7,
        household_id=ROWS // 3,
        card_no=[f"K{row // 9}" for row in ROWS],
        user_id=ROWS // 100,
    )
    data = parsed(Dataset(frame, sensitive="sex", entity="user_id"))
    assert {each.column for each in conditions_of(data, ROWS)} <= {"sex"}
    data = parsed(Dataset(frame.drop(columns="user_id"), sensitive="sex"))
    assert {each.column for each in conditions_of(data, ROWS)} == {"sex"}

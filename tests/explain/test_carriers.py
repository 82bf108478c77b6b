"""Which of cleaning, model and cut-off carries a harm."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pytest_fairclean import Dataset, System, compare

METRIC = "equal_opportunity"


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    is_man = rng.random(2000) < 0.5
    rows = pd.DataFrame({"pay": rng.normal(size=2000), "age": rng.normal(size=2000)})
    rows["repaid"] = rows["pay"] + rng.normal(size=2000) > 0
    rows["pay"] *= np.where(is_man, 3, 1)  # so a higher cut-off costs women more
    rows["sex"] = np.where(is_man, "male", "female")
    return Dataset(rows, label="repaid", favorable=True, sensitive={"sex": "male"})


def cleaning(women):
    def clean(rows):
        pay = rows["pay"].where(rows["sex"] == "male", rows["pay"] + women)
        return rows.assign(pay=pay, age=rows["age"].clip(upper=0))

    return clean


def model(women):
    return lambda train, test: expit(test["pay"] + women * (test["sex"] == "female"))


def explained(data, new, old):
    return compare(data, new, baseline=old, folds=2, repeats=1, n_jobs=1).explain(METRIC)


@pytest.mark.parametrize("harmful", ["cleaning", "model", "cut-off"])
def test_the_one_harmful_change_of_three_is_named(data, harmful):
    old = {"cleaning": cleaning(0), "model": model(0), "threshold": 0.5}
    new = {"cleaning": cleaning(1e-6), "model": model(1e-6), "threshold": 0.500001}
    key = harmful.replace("cut-off", "threshold")
    new[key] = {"cleaning": cleaning(-1), "model": model(-1), "threshold": 0.75}[key]
    explanation = explained(data, System(**new), System(**old))
    found = explanation.carriers.set_index("change")
    assert found.index[found["verdict"] == "worse"].tolist() == [harmful]
    assert f"the {harmful} carries the harm" in str(explanation)

    by_hand = explained(data, System(**old | {key: new[key]}), System(**old))
    assert found["worsening"][harmful] == pytest.approx(by_hand.totals().finding.worsening)
    assert by_hand.carriers.empty
    assert ("worse" in set(explanation.stages["verdict"])) == (harmful == "cleaning")


def test_changed_rows_are_counted_against_the_baselines(data):
    def caps_more(rows):
        return cleaning(0)(rows).assign(age=lambda rows: rows["age"].clip(lower=-2))

    new, old = System(caps_more, model=model(-1)), System(cleaning(0), model=model(0))
    assert 0 < explained(data, new, old).training_rows["changed"].mean() < 0.05


def test_a_model_that_needs_its_own_cleaning(data):
    new = System(
        lambda rows: rows.assign(score=expit(rows["pay"] - (rows["sex"] == "female"))),
        model=lambda train, test: test["score"],
    )
    explanation = explained(data, new, System(model=model(0)))
    assert explanation.carriers["change"].tolist() == ["cleaning"]
    assert "the new model does not run" in str(explanation)

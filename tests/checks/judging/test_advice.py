"""Following a failure's advice makes the check pass, or fail for another reason that it states.

The `accepted_risk` markers that failures offer are followed in test_accepted_risk.py.
"""

import re

import numpy as np
import pytest

from pytest_fairclean import MissingValues, audit

from ...support import FILL, dataset, loans, quick
from . import counted


def failure(assertion, *args, **kwargs):
    """The message on one line, or "" for a pass."""
    try:
        assertion(*args, **kwargs)
    except AssertionError as error:
        return " ".join(str(error).split())
    return ""


def compared(data, cleaning=FILL, **settings):
    return quick(data, cleaning, n_jobs=1, **settings)


@pytest.mark.parametrize("kind", ["comparison", "audit"])
def test_the_limit_that_the_data_can_support_passes(kind):
    data = dataset(loans(1500))
    assertion = audit(data, MissingValues()).assert_no_disparity
    if kind == "comparison":
        assertion = compared(data).assert_not_worse
    limit = re.search(r"rule_out=([\d.]+)", failure(assertion, rule_out=0.001))[1]
    assert failure(assertion, rule_out=float(limit)) == ""


def test_the_rows_that_are_asked_for_decide_most_checks():
    """The number is a forecast, so it cannot hold for every sample."""

    def message(rows, seed):
        result = compared(dataset(loans(rows, seed=seed)))
        return failure(result.assert_not_worse, "equal_opportunity")

    decided = []
    for seed in range(20):
        if asked := re.search(r"about ([\d,]+) rows", message(600, seed)):
            decided.append("Cannot tell" not in message(int(asked[1].replace(",", "")), seed))
    assert len(decided) >= 10
    assert np.mean(decided) > 0.5


def test_cleaning_more_gently_passes():
    def message(shift):
        def lower(frame):
            return frame.assign(income=frame["income"] - shift * (frame["sex"] == "female"))

        return failure(compared(dataset(loans(3000)), lower).assert_no_group_worse)

    assert "clean less, or more gently" in message(20)
    assert message(0.01) == ""


def test_setting_a_small_group_aside_or_merging_it_lifts_that_reason():
    def message(frame, **roles):
        result = compared(dataset(frame, sensitive=["sex"], **roles))
        return failure(result.assert_not_worse, rule_out=0.1)

    frame = loans()
    frame.loc[:11, "sex"] = "other"
    advice = "merge them, or set them aside with min_group_size="
    assert advice in message(frame)
    assert advice not in message(frame, min_group_size=30)
    assert advice not in message(frame.replace({"sex": {"other": "female"}}))


@pytest.mark.parametrize("name", ["assert_not_worse", "assert_no_group_worse"])
@pytest.mark.parametrize("people", [6, 25])
def test_the_looser_bounds_that_a_stated_rule_out_turns_off_are_offered(name, people):
    large = counted.group("a", 4000, swapped=10), counted.group("b", 2000, swapped=5)
    assertion = getattr(counted.compared(*large, counted.group("c", people)), name)
    message = failure(assertion, "equal_opportunity", rule_out=0.05)
    offered = int(re.search(r"Add rule_out_people=(\d+)", message)[1])
    assert failure(assertion, "equal_opportunity", rule_out=0.05, rule_out_people=offered) == ""


def test_looser_bounds_are_not_offered_between_two_groups():
    result = counted.compared(counted.group("a", 4000, swapped=10), counted.group("c", 25))
    message = failure(result.assert_not_worse, "equal_opportunity", rule_out=0.05)
    assert message.startswith("Cannot tell")
    assert "rule_out_people" not in message


def test_each_offered_choice_for_dropped_people_answers_the_question():
    frame = loans(3000).fillna({"income": 50, "job": "none"})
    frame.loc[(frame["sex"] == "female") & (frame.index % 3 == 0), "debt"] = np.nan

    def message(**settings):
        result = compared(dataset(frame), lambda rows: rows.dropna(), **settings)
        return failure(result.assert_not_worse, "equal_opportunity", rule_out=0.1)

    choices = re.findall(r"dropped='(\w+)'", message())
    answers = {choice: message(dropped=choice) for choice in choices}
    assert answers.pop("deny").startswith("<lambda> worsens equal opportunity")
    assert set(answers.values()) == {""}


def test_naming_a_column_that_gives_the_label_away_answers_the_question():
    frame = loans()
    frame["closed"] = (frame["repaid"] == "yes") * 1.0

    def message(**roles):
        return failure(compared(dataset(frame, **roles)).assert_not_worse, rule_out=0.3)

    assert re.search(r"Dataset\(ignore=.*Dataset\(features=", message())
    assert message(ignore=["closed"]) == ""
    assert message(features=["income", "closed"]) == ""


@pytest.mark.parametrize(
    "setting", [{"threshold": 0.1}, {"selection_rate": 0.1}, {"class_weight": "balanced"}], ids=str
)
def test_each_offered_setting_makes_a_model_that_barely_decides_do_so(setting):
    frame = loans(3000)
    is_lucky = np.random.default_rng(0).random(3000) < 0.12
    data = dataset(frame.assign(repaid=frame["repaid"].where(is_lucky, "no")))
    assert f"{next(iter(setting))}=" in failure(compared(data).assert_not_worse)
    assert "barely decides" not in failure(compared(data, **setting).assert_not_worse)


def test_leaving_out_a_column_that_is_flagged_throughout_passes():
    frame = loans(3000).assign(note=np.where(np.arange(3000) % 50, np.nan, 1))

    def message(detector):
        return failure(audit(dataset(frame), detector).assert_no_disparity, rule_out=0.1)

    assert "with columns=" in message(MissingValues())
    assert message(MissingValues(columns=["income", "job"])) == ""

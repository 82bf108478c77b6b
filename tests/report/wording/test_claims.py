"""A message says only what was shown."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import (
    CheckFailed,
    Dataset,
    MissingValues,
    Predictions,
    System,
    UsageError,
    assess,
    audit,
    compare,
    sweep,
)

from ...support import last_check
from ...worlds import described, people

FEW = {"folds": 2, "repeats": 1, "n_jobs": 1}


def shares(size, **columns):
    """For each group, that share of its rows is True in each column."""
    count = len(next(iter(columns.values())))
    place = np.tile(np.arange(size) / size, count)
    frame = pd.DataFrame({name: place < np.repeat(each, size) for name, each in columns.items()})
    return frame.assign(race=np.repeat(list("abc")[:count], size))


def flat(result):
    return " ".join(str(result).split())


def test_an_audit_claims_what_it_ruled_out_and_names_numbered_groups():
    frame = shares(500, blank=[0.12, 0.07])
    frame = pd.DataFrame({"x": np.where(frame["blank"], np.nan, 1.5), "a": frame["race"] == "a"})
    result = audit(Dataset(frame.astype({"a": int}), sensitive={"a": 1}), MissingValues())
    headline = last_check(result.assert_no_disparity, 0.02, 0.1)["headline"]
    assert "no disparity by a reaches 10.0 points" in headline
    assert "7.0% of rows are flagged where a is 0, against 12.0% where it is 1" in headline


def release(size, old, new, **roles):
    data = Dataset(shares(size, old=old, new=new).assign(**roles), sensitive=["race", *roles])
    return compare(data, Predictions("new"), baseline=Predictions("old"))


def test_a_pass_claims_the_tolerance_only_if_its_interval_is_within_it():
    gate = release(500, [0.6, 0.5], [0.6, 0.45]).assert_not_worse
    assert "by 20.0 points or more" in last_check(gate, tolerance=0.04, rule_out=0.2)["headline"]
    assert "within the tolerance of 10.0" in last_check(gate, tolerance=0.1)["headline"]


def test_a_note_on_a_shrinking_gap_names_its_pair():
    message = flat(release(2000, [0.8, 0.7, 0.68], [0.68, 0.67, 0.4]))
    assert "gap between b and c grows" in message
    assert "gap between a and b for race shrinks" in message


def test_a_gap_of_twice_the_limit_is_not_called_close_to_it():
    result = assess(Dataset(shares(150, ok=[0.6, 0.48]), sensitive=["race"]), Predictions("ok"))
    with pytest.raises(CheckFailed, match=r"below the limit of 5\.0: it is 12\.0 points"):
        result.assert_gap_below("demographic_parity", 0.05)


def test_an_improvement_can_be_claimed_for_one_attribute():
    result = release(1000, [0.7, 0.4], [0.7, 0.6], sex=["m", "f"] * 1000)
    result.assert_improves(attribute="race")
    for attribute in None, "sex":
        with pytest.raises(CheckFailed, match="not shown to improve demographic parity for sex"):
            result.assert_improves(attribute=attribute)
    with pytest.raises(UsageError, match="Did you mean 'race'"):
        result.assert_improves(attribute="rase")


def test_a_verdict_says_who_is_selected():
    frame = pd.DataFrame({"sex": ["m", "f"] * 500, "p": np.arange(1000) / 1000})
    data = Dataset(frame, sensitive=["sex"])
    old = Predictions("p", threshold=0.2, higher_is_better=True)
    new = Predictions("p", threshold=0.2, higher_is_better=False)
    assert "selected p of 0.2 or more: 80.0% of people" in flat(assess(data, old))
    assert "p below 0.2: 20.0% of people" in flat(compare(data, new, baseline=old))
    trained = assess(described(people(600)[0]), [], model="log-reg", threshold=0.2, **FEW)
    share = trained.predictions["decision"].mean()
    assert f"P(1) of 0.2 or more: {share:.1%} of people" in flat(trained)


def favoring(bonus):
    def model(train, test):
        return 1 / (1 + np.exp(test["debt"] - 2 * test["income"] - bonus * (test["sex"] == "f")))

    return model


@pytest.mark.parametrize(("prefer", "winner"), [("accuracy", "as it was"), ("fairness", "fairer")])
def test_a_sweeps_report_names_the_winner_that_best_does(prefer, winner):
    frame, _ = people()
    is_woman = frame["sex"] == "f"
    frame = frame[~(is_woman & (frame["income"] > 0.5))].reset_index(drop=True)
    systems = {"fairer": System(model=favoring(1)), "as it was": System(model=favoring(0.001))}
    result = sweep(described(frame), systems, baseline=System(model=favoring(0)), **FEW)
    check = last_check(result.assert_any_safe, "demographic_parity", prefer=prefer)
    assert result.best("demographic_parity", prefer=prefer).name == winner
    assert f"The best by {prefer}, {winner}," in check["headline"]
    assert (check["candidates"][0]["largest_gap"] is None) == (prefer == "accuracy")


def test_a_sweep_gives_no_candidates_threshold_as_everyones():
    systems = {"a": System(threshold=0.8), "b": System(threshold=0.6)}
    data = described(people(600)[0])
    message = flat(sweep(data, systems, baseline=System(threshold=0.7), model="log-reg", **FEW))
    assert "threshold=" not in message
    assert "0.8 for a" in message
    assert "0.6 for b" in message

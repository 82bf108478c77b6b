"""A pass rules out 3 points, or in a small group ten people."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import (
    Against,
    Dataset,
    MissingValues,
    Predictions,
    System,
    UsageError,
    audit,
    compare,
    sweep,
)
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.records.checks import AcceptedRisk

from ...support import last_check
from .counted import compared, data_of, group

RECALL = "equal_opportunity"
LARGE = group("a", 3000, swapped=5), group("b", 1000, swapped=2)


def bounds(result, *metrics, **limits):
    findings = last_check(result.assert_not_worse, *metrics or [RECALL], **limits)["findings"]
    return {(each["reference"], each["group"]): each["rule_out"] for each in findings}


def test_each_pair_is_held_to_ten_people_of_its_smaller_group():
    result = compared(*LARGE, group("c", 100, swapped=2), group("d", 40))
    assert bounds(result) == {
        ("a", "everyone else"): 0.03,
        ("a", "b"): 0.03,
        ("a", "c"): 0.1,
        ("b", "c"): 0.1,
        ("a", "d"): 0.25,
        ("b", "d"): 0.25,
        ("c", "d"): 0.25,
    }
    result.assert_not_worse()
    result.assert_no_group_worse()
    assert "the bound is 10.0 points for c, 25.0 points for d" in " ".join(str(result).split())


def test_a_stated_rule_out_holds_for_every_group_unless_people_are_stated_too():
    result = compared(*LARGE, group("c", 100, swapped=2))
    assert set(bounds(result, rule_out=0.03).values()) == {0.03}
    assert set(bounds(result, rule_out_people=0).values()) == {0.03}
    assert bounds(result, rule_out=0.04, rule_out_people=20)["a", "c"] == 0.2
    assert "inconclusive" in set(result.table(RECALL, rule_out=0.03)["verdict"])


def test_of_two_groups_the_small_one_gets_no_looser_bound():
    assert bounds(compared(LARGE[0], group("c", 100, swapped=2))) == {("a", "c"): 0.03}


def test_a_clear_harm_to_a_small_group_is_worse():
    table = compared(*LARGE, group("c", 100, 0.4, 0.2)).table(RECALL)
    assert table.set_index(["reference", "group"])["verdict"]["a", "c"] == "worse"


@pytest.mark.parametrize("assertion", ["assert_not_worse", "assert_no_group_worse"])
@pytest.mark.parametrize("people", [8, 20])
def test_a_harm_that_is_spread_over_many_small_groups_fails_as_everyone_else(assertion, people):
    def small_groups(after):
        return [group(f"g{number}", people, 0.5, after) for number in range(25)]

    harmed = compared(LARGE[0], *small_groups(0.5 - 2 / people))
    check = last_check(getattr(harmed, assertion))
    assert (check["verdict"], check["findings"][0]["group"]) == ("worse", "everyone else")
    getattr(compared(LARGE[0], *small_groups(0.5)), assertion)()


@pytest.mark.parametrize("assertion", ["assert_not_worse", "assert_no_group_worse"])
def test_a_large_group_that_is_ahead_hides_no_harm_to_the_smallest_groups(assertion):
    def result(after):
        tiny = [group(f"g{number}", 9, 2 / 3, after, others=0) for number in range(20)]
        return compared(group("a", 12000, 2 / 3, swapped=1), group("b", 10000, 0.8), *tiny)

    check = last_check(getattr(result(0), assertion))
    leader = check["findings"][0]
    assert (check["verdict"], leader["group"]) == ("worse", "the smallest groups")
    assert len(leader["members"]) == 20
    getattr(result(2 / 3), assertion)()


@pytest.mark.parametrize(("blank", "passes"), [(6, False), (1, True)])
def test_nor_does_it_in_an_audit(blank, passes):
    tiny = {f"g{number}": (9, blank) for number in range(20)}
    result = audited(a=(20000, 2200), b=(15000, 1600), **tiny)
    assert last_check(result.assert_no_disparity, 0.01)["passed"] == passes


def test_the_outcomes_of_a_pool_of_under_ten_people_are_withheld():
    check = last_check(
        audited(a=(8000, 400), b=(4000, 200), c=(3, 3), d=(2, 2)).assert_no_disparity
    )
    (pool,) = (each for each in check["findings"] if each["group"] == "the smallest groups")
    assert (pool["rate"], pool["cleaned"], pool["gap"]) == (None, None, None)


def test_a_group_of_under_ten_is_named_and_has_no_row():
    result = compared(*LARGE, group("tiny", 6, others=30))
    assert "tiny" not in set(result.table(RECALL)["group"])
    check = last_check(result.assert_not_worse, RECALL)
    assert check["passed"]
    assert [(each["group"], each["rule_out"]) for each in check["looser_bounds"]] == [
        ("tiny", None)
    ]
    assert not last_check(result.assert_not_worse, RECALL, rule_out=0.5)["passed"]


def test_turning_a_group_down_does_not_excuse_its_precision():
    result = compared(*LARGE, group("c", 100, 0.7, 0.02, others=0))
    assert not last_check(result.assert_not_worse, "predictive_parity")["passed"]
    compared(*LARGE, group("c", 14, 10 / 14, 9 / 14, others=0)).assert_not_worse(
        "predictive_parity"
    )


def test_against_compares_each_group_and_everyone_else_with_its_reference():
    result = compared(*LARGE, group("c", 100), sensitive={"race": Against("b")})
    assert bounds(result) == {("b", "a"): 0.03, ("b", "c"): 0.1, ("b", "everyone else"): 0.03}


def test_a_sample_of_the_rows_does_not_loosen_a_bound():
    result = compared(*LARGE, group("c", 200), max_rows=4000)
    assert bounds(result)["a", "c"] == 0.05


def test_people_are_counted_and_not_their_rows():
    frame = pd.concat([*LARGE, group("c", 100)], ignore_index=True).reset_index(names="person")
    data = data_of(frame, frame, frame, entity="person")
    result = compare(data, Predictions("after"), baseline=Predictions("before"))
    assert bounds(result)["a", "c"] == 0.1


@pytest.mark.parametrize("deserving", [5, 20])
def test_a_rate_of_few_people_excuses_no_harm_to_another_rate(deserving):
    small = group("c", deserving, others=400)
    compared(*LARGE, small).assert_not_worse("equalized_odds")
    harmed = small.assign(after=small["after"] & small["label"])
    assert not last_check(
        compared(group("a", 3000), group("b", 20000), harmed).assert_not_worse, "equalized_odds"
    )["passed"]


def test_metrics_of_scores_get_no_looser_bound():
    frame = pd.concat([*LARGE, group("c", 100)], ignore_index=True)
    noise = np.random.default_rng(0).random((len(frame), 2))
    frame[["before", "after"]] = frame[["before", "after"]] + noise
    sides = [Predictions(name, threshold=1) for name in ("after", "before")]
    result = compare(data_of(frame), sides[0], baseline=sides[1])
    assert set(bounds(result, "auc_parity").values()) == {0.03}


def test_the_advised_limits_pass():
    result = compared(
        group("a", 300, swapped=10), group("b", 200, swapped=9), group("c", 50, swapped=8)
    )
    with pytest.raises(AssertionError) as failure:
        result.assert_not_worse(RECALL)
    message = " ".join(str(failure.value).split())
    points, people = re.search(
        r"support rule_out=([\d.]+), rule_out_people=(\d+)", message
    ).groups()
    result.assert_not_worse(RECALL, rule_out=float(points), rule_out_people=int(people))


def test_the_offered_markers_cover_everyone_else():
    result = compared(LARGE[0], group("b", 1000, 0.6, 0.5), group("c", 100, 0.6, 0.5))
    offers = last_check(result.assert_not_worse, RECALL)["offered_risks"]
    assert "everyone else" in [each["group"] for each in offers]
    risks = [replace(AcceptedRisk(**each), by="risk team", reason="agreed") for each in offers]
    with using(Context(accepted_risks=risks)):
        result.assert_not_worse(RECALL)


def swept(*groups):
    new, old = (System(model=lambda train, test, c=c: test[c]) for c in ("after", "before"))
    return sweep(data_of(*groups), [new], baseline=old, folds=2, repeats=1, n_jobs=1)


def test_a_sweep_chooses_under_the_looser_bounds_and_names_them():
    result = swept(*LARGE, group("c", 100, swapped=2))
    assert "10.0 points for c" in str(result.best(RECALL))
    assert result.best(RECALL)
    assert not result.best(RECALL, rule_out=0.03)


@pytest.mark.parametrize("people", [-1, 0.1, True, "10"])
def test_rule_out_people_must_be_a_count(people):
    with pytest.raises(UsageError, match="rule_out_people must be a whole number"):
        compared(*LARGE).table(rule_out_people=people)


def test_each_rate_keeps_its_own_bound_at_a_stricter_level():
    small = group("c", 20, others=400)
    small.loc[20:49, "after"] = np.arange(30) % 5 == 1  # six false positives for six others
    result = compared(group("a", 3000), group("b", 2000), small)
    gate = result._gate(["equalized_odds"], 0, None)
    assert all(map(gate.passes, result._readings.findings(gate)))
    assert not all(map(gate.passes, result._readings.findings(gate, alpha=5e-5)))


def test_a_sweep_does_not_count_the_people_behind_a_tiny_rate():
    result = swept(*LARGE, group("c", 1, others=3))
    check = last_check(result.assert_any_safe, RECALL, rule_out=0.03)
    assert "the recall of c rests on fewer than 10 people" in check["headline"]
    assert "people" not in check["candidates"][0]["reasons"][0]


def batch(**groups):
    """Make groups that are given as their rows and how many of those lack an income."""
    frame = pd.concat(
        pd.DataFrame({"race": name, "income": np.where(np.arange(rows) < blank, np.nan, 1.5)})
        for name, (rows, blank) in groups.items()
    )
    return Dataset(frame.reset_index(drop=True), sensitive=["race"], entity=False)


def audited(baseline=None, **groups):
    return audit(batch(**groups), MissingValues(), baseline=baseline)


@pytest.mark.parametrize(("blank", "verdict"), [(300, "disparate"), (10, "no disparity")])
@pytest.mark.parametrize("earlier", [{}, {"c": (5, 0)}])
def test_a_group_that_the_earlier_batch_hardly_had_is_judged_as_it_is_now(earlier, blank, verdict):
    large = {"a": (30000, 900), "b": (25000, 750)}
    result = audited(batch(**large, **earlier), **large, c=(300, blank))
    assert last_check(result.assert_no_disparity, 0.02)["verdict"] == verdict


def test_in_an_audit_a_stated_rule_out_holds_for_small_groups_and_the_advice_avoids_it():
    result = audited(a=(1500, 150), b=(1200, 120), c=(50, 5))
    with pytest.raises(AssertionError, match="can support tolerance=") as failure:
        result.assert_no_disparity()
    tolerance = float(re.search(r"tolerance=([\d.]+);", str(failure.value))[1])
    result.assert_no_disparity(tolerance)
    assert not last_check(result.assert_no_disparity, tolerance, tolerance + 0.02)["passed"]


def test_in_an_audit_a_small_group_fails_only_when_it_is_disparate():
    large = {"a": (8000, 400), "b": (4000, 200)}
    check = last_check(audited(**large, c=(200, 13), d=(5, 0)).assert_no_disparity)
    assert check["passed"]
    assert [each["group"] for each in check["looser_bounds"]] == ["c", "d"]
    assert last_check(audited(**large, c=(200, 40)).assert_no_disparity)["verdict"] == "disparate"
    assert not last_check(audited(**large, c=(1000, 60)).assert_no_disparity)["passed"]
    assert not last_check(audited(a=(8000, 400), c=(200, 10)).assert_no_disparity)["passed"]


def test_in_an_audit_many_small_groups_are_judged_together():
    table = audited(a=(8000, 400), **{f"g{n}": (100, 9) for n in range(30)}).table()
    assert table.query("verdict != 'no disparity'")["group"].tolist() == ["everyone else"]
    audited(a=(8000, 400), **{f"g{n}": (100, 5) for n in range(30)}).assert_no_disparity()

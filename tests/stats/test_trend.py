"""The course of a disparity, on simulated nights whose true rates are known."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.nightly.drift import CASES, PROGRESS, judged
from pytest_fairclean.stats.trend import Periods, trend
from pytest_fairclean.stats.verdicts import WORSE


def failures(runs, **case):
    rng = np.random.default_rng(0)
    return sum(any(each.verdict == WORSE for each in judged(rng, **case)) for _ in range(runs))


def test_a_drift_of_eight_points_fails_nineteen_times_in_twenty():
    assert failures(20, **CASES["0 to 8 points"]) >= 19


@pytest.mark.parametrize(
    "name", [name for name in CASES if not name[0].isdigit() and name[0] != "-"]
)
def test_a_disparity_that_does_not_grow_fails_at_most_one_time_in_twenty(name):
    assert failures(40, **CASES[name], rows=500) <= 2


@pytest.mark.parametrize("name", ["-4 to 4 points", "8 points on the last night"])
def test_a_change_of_sides_and_a_sudden_jump_fail(name):
    assert failures(3, **CASES[name]) == 3


def test_a_pass_does_not_claim_less_growth_than_there_is():
    rng = np.random.default_rng(0)
    runs = [judged(rng, 0.02 * PROGRESS, rows=200) for _ in range(40)]
    assert sum(max(each.high for each in run) < 0.02 for run in runs) <= 2


def test_the_rates_are_those_of_pandas_and_the_line_that_of_numpy():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"day": np.repeat([3.0, 1, 2, 7], 300), "group": np.arange(1200) % 3})
    rows["flag"], rows["weight"] = rng.random(1200) < 0.3, np.resize([1, 1, 1, 4, 4, 4], 1200)
    day, group, flag, weight = (cells.to_numpy() for _, cells in rows.items())
    found = trend(flag, Periods.of(day), group == 1, group == 0, weights=weight)
    sums = rows.assign(flag=flag * weight).groupby(["day", "group"]).sum()
    rates = (sums["flag"] / sums["weight"]).unstack()
    np.testing.assert_allclose([found.reference_rates, found.rates], rates[[0, 1]].T)
    gaps = rates[1] - rates[0]
    line = np.polyval(np.polyfit(range(4), gaps, 1), [0, 3])
    np.testing.assert_allclose([found.line.start, found.line.end], line)
    np.testing.assert_allclose(
        [found.latest.start, found.latest.end], [gaps.loc[:3].mean(), gaps[7]]
    )
    halves = [[gaps[1], gaps.loc[2:].mean()], [gaps.loc[:2].mean(), gaps.loc[3:].mean()]]
    np.testing.assert_allclose(found.steps.ends, halves)
    assert found.people.tolist() == [100] * 4


def test_a_period_without_one_of_the_groups_is_left_out():
    days = np.repeat(np.arange(3), 100)
    flags = np.arange(300) % 7 == 0
    group = np.arange(300) % 2 == 0
    found = trend(flags, Periods.of(days), group & (days != 1), ~group)
    assert np.isnan(found.rates).tolist() == np.isnan(found.errors).tolist() == [False, True, False]
    assert np.isfinite(found.line.growth(np.array(2))).all()
    assert not trend(flags, Periods.of(days), group & (days == 1), ~group).growths


def test_no_flag_at_all_does_not_rule_out_every_growth():
    days, group = np.repeat(np.arange(4), 20), np.arange(80) % 2 == 0
    low, high = trend(np.zeros(80), Periods.of(days), group, ~group).latest.growth(np.array(2))
    assert low < 0 < 0.1 < high


def test_no_step_rests_on_under_ten_people_however_often_they_come():
    days, place = np.divmod(np.arange(600), 100)
    people = np.where(days < 3, place % 18, place)
    found = trend(
        place % 3 == 0, Periods.of(days), place % 2 == 0, place % 2 == 1, person_ids=people
    )
    assert found.steps.later_periods.tolist() == [2]


@pytest.mark.parametrize("strays", [0, 30])
def test_the_latest_full_batch_of_many_is_a_period(strays):
    periods = Periods.of(np.r_[np.repeat(np.arange(365.0), 100), [9999] * strays])
    assert (len(periods), periods.first[-1]) == (31, 364)


@pytest.mark.parametrize(("times", "count"), [(60, 60), (61, 30), (9_000, 30)])
def test_many_times_make_thirty_equal_parts(times, count):
    moments = np.random.default_rng(0).permutation(times) * 1.5
    periods = Periods.of(moments)
    assert len(periods) == count
    assert np.ptp(np.bincount(periods.codes)) <= 1
    assert (periods.first[periods.codes] <= moments).all()
    assert (moments <= periods.last[periods.codes]).all()

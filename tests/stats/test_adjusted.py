"""The adjusted gap, against standardisation by hand and against known truths."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from pytest_fairclean.stats.adjusted import AdjustedRate
from pytest_fairclean.stats.controls import Control
from pytest_fairclean.stats.estimates import MIN_PEOPLE, Outcomes, estimate_rates


def people(*cells):
    """Make the people of cells, each a group, a branch, a size and a share that is approved."""
    return pd.concat(
        [
            pd.DataFrame({"group": group, "branch": branch, "ok": np.arange(size) < share * size})
            for group, branch, size, share in cells
        ],
        ignore_index=True,
    ).astype({"branch": "category"})


def outcomes_of(frame):
    row = np.arange(len(frame))
    ok = frame["ok"].to_numpy()
    weights = frame["weight"].to_numpy() if "weight" in frame else None
    persons = frame["person"].to_numpy() if "person" in frame else row
    return Outcomes(row, 0 * row, (ok, ok), (1.0 * ok, 1.0 * ok), ok, weights, persons)


def kept(frame, control="branch"):
    measure = AdjustedRate([Control.of(frame[control])])
    return measure.overlap(outcomes_of(frame), frame["group"].to_numpy()).kept


def gap(frame, over_smaller, control="branch"):
    """Give the gap and its standard error."""
    measure = AdjustedRate([Control.of(frame[control])])
    measure = measure.over_smaller_group() if over_smaller else measure
    estimates = estimate_rates(outcomes_of(frame), [measure], frame["group"].to_numpy(), 2)
    (value,), (error,) = estimates.combine(np.array([0, 1]), np.array([0]), np.array([1]))
    return value, error


@pytest.mark.parametrize("smaller", [0, 1])
@pytest.mark.parametrize("over_smaller", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_gap_is_that_of_each_branch_averaged_over_people(smaller, over_smaller, is_weighted):
    frame = people(
        (1 - smaller, "north", 4000, 0.8),
        (smaller, "north", 300, 0.7),
        (1 - smaller, "south", 200, 0.6),
        (smaller, "south", 400, 0.2),
    )
    frame["weight"] = np.random.default_rng(0).lognormal(0, 0.5 * is_weighted, len(frame))
    cells = [frame["group"], frame["branch"].astype(str)]
    totals = frame["weight"].groupby(cells).sum()
    rates = (frame["weight"] * frame["ok"]).groupby(cells).sum() / totals
    over = totals[smaller] if over_smaller else totals[0] + totals[1]
    expected = np.average(rates[0] - rates[1], weights=over)
    assert gap(frame, over_smaller)[0] == pytest.approx(expected)


@pytest.mark.parametrize("rare", [0, 1])
@pytest.mark.parametrize("counterparts", [0, MIN_PEOPLE - 1, MIN_PEOPLE, 100])
def test_enough_counterparts_keep_a_branch_however_small_their_share(rare, counterparts):
    frame = people(
        (rare, "north", 20_000, 0.8),
        (1 - rare, "north", 1500, 0.8),
        (rare, "south", counterparts, 0.8),
        (1 - rare, "south", 1300, 0.1),
    )
    expected = (frame["branch"] == "north") | (counterparts >= MIN_PEOPLE)
    np.testing.assert_array_equal(kept(frame), expected)


def test_many_rows_of_one_person_are_one_counterpart():
    frame = people(
        (0, "south", 30, 1), (0, "north", 5000, 1), (1, "north", 500, 1), (1, "south", 900, 0)
    )
    assert kept(frame).all()
    frame["person"] = np.where(frame.index < 30, 0, frame.index)
    np.testing.assert_array_equal(kept(frame), frame["branch"] == "north")


def test_a_number_keeps_people_as_far_as_the_other_group_reaches():
    group = np.repeat([0, 1], [20_000, 2000])
    score = np.random.default_rng(0).normal(-3 * group)
    is_kept = kept(pd.DataFrame({"group": group, "score": score, "ok": score > 0}), "score")
    lowest = np.sort(score[group == 0])
    assert is_kept[(score > lowest[100]) & (score < -1)].all()
    assert not is_kept[score < lowest[0]].any()


@pytest.mark.parametrize("over_smaller", [False, True])
def test_the_error_is_the_spread_around_a_known_gap(over_smaller):
    rng = np.random.default_rng(0)
    misses, errors = [], []
    for _ in range(100):
        group = (rng.random(3000) < 0.2).astype(int)
        score = rng.normal(-0.8 * group)
        loss = 0.3 * expit(-2 * score)
        ok = rng.random(len(group)) < 0.4 + 0.5 * expit(score) - loss * group
        frame = pd.DataFrame({"group": group, "score": score, "ok": ok})
        is_averaged = kept(frame, "score") & ((group == 1) | (not over_smaller))
        value, error = gap(frame, over_smaller, "score")
        misses.append(value - loss[is_averaged].mean())
        errors.append(error)
    assert abs(np.mean(misses)) < 3 * np.std(misses) / len(misses) ** 0.5
    assert 0.85 < np.mean(errors) / np.std(misses) < 1.4

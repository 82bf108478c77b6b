"""Intervals against simulations whose truth is known."""

import numpy as np
import pytest

from pytest_fairclean.stats import intervals
from pytest_fairclean.stats.estimates import Outcomes, estimate_rates
from pytest_fairclean.stats.metrics import RECALL

ROWS = np.arange(2200)


def growth(codes, before, after, fold=None):
    """Bound the growth of the recall gap among people who all have the favorable label."""
    sides = before, after
    outcomes = Outcomes(ROWS, 0 * ROWS, sides, sides, ROWS >= 0, None, ROWS, fold=fold)
    estimates = estimate_rates(outcomes, [RECALL], codes, 2)
    low, high = intervals.gap_growth(estimates, np.array([0]), np.array([1]))(np.array(1.96))
    return low[0], high[0]


@pytest.mark.parametrize("expected_losses", [2, 4, 6, 10, 20])
def test_a_harm_to_a_handful_of_people_rarely_passes(expected_losses):
    """Of 200 women, a known share loses the decision, and nothing else changes."""
    rng = np.random.default_rng(0)
    before = (ROWS >= 200) | (ROWS < 120)
    passes = 0
    for _ in range(400):
        after = before & ~((ROWS < 120) & (rng.random(len(ROWS)) < expected_losses / 120))
        passes += growth((ROWS < 200).astype(int), before, after)[1] < expected_losses / 200
    assert passes <= 0.05 * 400


def test_the_noise_of_whole_fits_is_counted_between_folds():
    """Each of five fits moves one group's threshold at random, which has no effect on average."""
    rng = np.random.default_rng(0)
    codes, fold = ROWS % 2, ROWS % 5
    alarms = np.zeros(2)
    for _ in range(300):
        rank = rng.random(len(ROWS))
        recall = 0.8 - 0.3 * codes
        after = rank < recall + codes * rng.normal(0, 0.03, 5)[fold]
        alarms += [growth(codes, rank < recall, after, each)[0] > 0 for each in (None, fold)]
    without_folds, with_folds = alarms / 300
    assert without_folds > 0.1
    assert with_folds < 0.07

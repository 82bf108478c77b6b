"""A small, seeded run of the calibration benchmark."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import summary
from benchmarks.calibration.sampling import checks_of, simulate
from benchmarks.calibration.worlds import World, population
from pytest_fairclean.stats import intervals
from pytest_fairclean.stats.estimates import Outcomes, estimate_rates
from pytest_fairclean.stats.metrics import RECALL


@pytest.fixture(scope="module")
def checks():
    world = World("generated", 600, 25, ("impute",))
    frame, roles = population(world, None)
    samples = [simulate(world, frame, roles, number) for number in range(world.samples)]
    return pd.concat(checks_of(world, *each) for each in enumerate(samples))


def test_our_interval_covers_the_truth_where_the_t_test_does_not(checks):
    misses = summary.scenarios(checks)[["ours", "t-test", "rows ratio"]].mean()
    assert misses["ours"] <= 0.05 < misses["t-test"]
    assert misses["rows ratio"] > 1


@pytest.mark.parametrize("expected_losses", [2, 4, 6, 10, 20])
def test_a_harm_to_a_handful_of_people_rarely_passes(expected_losses):
    """Of 200 women, a known share loses the decision, and nothing else changes."""
    rng, rows = np.random.default_rng(0), np.arange(2200)
    codes, truth = (rows < 200).astype(int), expected_losses / 200
    before, passes = (rows >= 200) | (rows < 120), 0
    for _ in range(400):
        after = before & ~((rows < 120) & (rng.random(2200) < expected_losses / 120))
        outcomes = Outcomes(rows, 0 * rows, (before, after), (before, after), rows >= 0, None, rows)
        estimates = estimate_rates(outcomes, [RECALL], codes, 2)
        _, high = intervals.gap_growth(estimates, np.array([0]), np.array([1]))(np.array(1.96))
        passes += high[0] < truth
    assert passes <= 0.05 * 400

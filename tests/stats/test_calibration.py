"""A small, seeded run of the calibration benchmark, and the band around the threshold."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import scoring, summary, systems
from benchmarks.calibration.samples import Sample
from benchmarks.calibration.worlds import World
from pytest_fairclean import Dataset, Predictions, compare
from pytest_fairclean.stats import intervals
from pytest_fairclean.stats.estimates import Outcomes, estimate_rates
from pytest_fairclean.stats.metrics import RECALL

WORLD = World("loans", 4000, 30, "log-reg", (systems.coarsen, systems.fill_low), "holdout")


def stored(labels, groups, before, after, **cut_off):
    frame = pd.DataFrame({"label": labels, "group": groups, "before": before, "after": after})
    data = Dataset(frame, label="label", favorable=True, sensitive={"group": 0}, entity=False)
    return compare(data, Predictions("after", **cut_off), baseline=Predictions("before", **cut_off))


def with_and_without_scores(labels, groups, before, after):
    """Judge the recall gap on scores, and on the same decisions alone."""
    banded = stored(labels, groups, before, after, threshold=0.5)
    plain = stored(labels, groups, before >= 0.5, after >= 0.5)
    return (each.table("equal_opportunity").iloc[0] for each in (banded, plain))


def test_intervals_cover_the_truth_and_the_band_passes_more_mild_cleanings(monkeypatch):
    samples = [Sample(WORLD, number) for number in range(WORLD.samples)]
    checks = pd.concat(map(scoring.checks_of, samples), ignore_index=True)
    assert summary.misses(checks)["ours"].mean() <= 0.05
    assert summary.wrong_passes(checks)["ours"].mean() <= 0.05

    monkeypatch.setattr("pytest_fairclean.checks.judging.evidence.over_band", lambda outcomes: None)
    plain = pd.concat(map(scoring.checks_of, samples), ignore_index=True)
    with_band, without = (summary.harmless_passes(each)["ours"].sum() for each in (checks, plain))
    assert with_band > without


def test_the_benchmark_judges_decisions_as_compare_does():
    sample = Sample(WORLD, 0)
    before, after = (sample.repeat(each, 0) for each in (WORLD.baseline, WORLD.candidates[0]))
    people = sample.people.take(before.rows)
    result = stored(people.labels, people.groups[:, 0], before.scores, after.scores, threshold=0.5)
    table = result.table(*scoring.METRICS)
    checks = scoring.checks_of(sample).query("attribute != 'coin'").head(len(table))
    np.testing.assert_allclose(checks[["ours_low", "ours_high"]], table[["low", "high"]], atol=1e-6)


def test_the_band_lowers_the_high_end_and_leaves_the_counts_alone():
    rng = np.random.default_rng(0)
    gains = []
    for _ in range(20):
        before = rng.random(2000)
        after = (before + rng.normal(scale=0.02, size=2000)).clip(0, 1)
        people = rng.random(2000) < before, rng.integers(2, size=2000)
        banded, plain = with_and_without_scores(*people, before, after)
        counts = ["baseline", "cleaned", "worsening", "low", "p_value"]
        assert banded[counts].tolist() == plain[counts].tolist()
        assert banded["worsening"] < banded["high"]
        gains.append(plain["high"] - banded["high"])
    assert np.median(gains) > 0


def test_scores_that_come_in_lumps_are_counted_as_they_are():
    rng = np.random.default_rng(0)
    before = rng.integers(1, 40, size=2000) / 40
    after = before - (rng.random(2000) < 0.2) / 40
    people = rng.random(2000) < before, rng.integers(2, size=2000)
    banded, plain = with_and_without_scores(*people, before, after)
    assert banded["high"] == plain["high"]


@pytest.mark.parametrize("spread", [0, 1e-4])
def test_a_crowd_that_slips_just_under_the_threshold_is_counted_as_it_is(spread):
    """To the band, their chances hardly move."""
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=2000)
    crowd = (groups == 1) & (rng.random(2000) < 0.03)
    before = np.where(crowd, 0.501 + spread * rng.random(2000), rng.random(2000))
    labels = rng.random(2000) < before
    banded, plain = with_and_without_scores(labels, groups, before, before - 0.002 * crowd)
    assert banded["high"] >= plain["high"] - 0.001
    assert banded["verdict"] in ("worse", "inconclusive")


@pytest.mark.parametrize("expected_losses", [2, 4, 6, 10, 20])
def test_a_harm_to_a_handful_of_people_rarely_passes(expected_losses):
    """Of 200 women, a known share loses the decision, and nothing else changes."""
    rng = np.random.default_rng(0)
    rows = np.arange(2200)
    codes = (rows < 200).astype(int)
    before = (rows >= 200) | (rows < 120)
    passes = 0
    for _ in range(400):
        after = before & ~((rows < 120) & (rng.random(2200) < expected_losses / 120))
        outcomes = Outcomes(rows, 0 * rows, (before, after), (before, after), rows >= 0, None, rows)
        estimates = estimate_rates(outcomes, [RECALL], codes, 2)
        _, high = intervals.gap_growth(estimates, np.array([0]), np.array([1]))(np.array(1.96))
        passes += high[0] < expected_losses / 200
    assert passes <= 0.05 * 400

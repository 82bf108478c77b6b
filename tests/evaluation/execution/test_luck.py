"""Models that draw random numbers, with and without a seed that we can set."""

import numpy as np
import pytest
from scipy.special import expit

from pytest_fairclean import System, UsageError, compare

from ...support import dataset, loans


def system(draw, cut=20):
    return System(model=lambda train, test: expit(cut - test["debt"] + draw()))


def unseeded():
    return np.random.default_rng().normal(scale=0.02)


def run(after, before, **settings):
    data = dataset(loans(300), test=lambda rows: rows.index % 3 == 0)
    return compare(data, after, baseline=before, **settings)


def test_luck_is_refused_in_one_repeat_and_averaged_when_that_is_left_out():
    with pytest.raises(UsageError, match="leave repeats= out"):
        run(system(lambda: 1000 * unseeded()), system(unseeded), repeats=1)
    result = run(system(lambda: np.random.default_rng().normal(0, 0.02, 100)), system(unseeded))
    assert result.predictions["repeat"].nunique() >= 8


def test_the_global_generator_gives_both_sides_the_same_luck():
    result = run(system(np.random.normal), system(np.random.normal), repeats=1)
    assert (result.table()["worsening"].dropna() == 0).all()


def test_another_model_that_repeats_itself_is_judged_as_asked():
    result = run(system(np.random.normal, cut=21), system(np.random.normal), repeats=1)
    assert result.predictions["repeat"].nunique() == 1

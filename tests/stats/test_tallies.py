"""The quick ways to estimate, for people with one row each, give the general way's figures."""

from dataclasses import replace

import numpy as np
import pytest

from pytest_fairclean.stats.estimates import Outcomes, estimate_rates
from pytest_fairclean.stats.metrics import AUC, F1, FALSE_POSITIVES, PRECISION, RECALL


@pytest.mark.parametrize("rates", [[RECALL, FALSE_POSITIVES], [PRECISION], [F1], [AUC]])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_figures_do_not_depend_on_how_people_are_numbered(rates, weighted):
    rng = np.random.default_rng(0)
    labels = rng.random(500) < 0.6
    codes = rng.choice([-1, 0, 1, 3], 500).astype(np.int8)
    row = rng.permutation(500)[:450]
    scores = labels[row] + rng.normal(size=(2, 450))
    weights = rng.lognormal(size=500) if weighted else None
    quick = Outcomes(
        row, 0 * row, tuple(scores > 0.5), tuple(scores), labels, weights, np.arange(500)
    )
    general = replace(quick, person_ids=np.arange(500)[::-1])
    assert quick.has_a_row_a_person
    assert not general.has_a_row_a_person
    found, expected = (vars(estimate_rates(each, rates, codes, 4)) for each in (quick, general))
    assert found.pop("by_fold") is expected.pop("by_fold") is None
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-5, atol=1e-10)

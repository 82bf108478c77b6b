"""Small data and quick calls that the tests share."""

from contextlib import suppress

import numpy as np
import pandas as pd

from pytest_fairclean import Cleaning, Dataset, Impute, MissingValues, compare
from pytest_fairclean.context import Context, using
from pytest_fairclean.data.generated import applicants
from pytest_fairclean.report.formats.json_report import as_stored
from pytest_fairclean.report.wording.text import headline

QUICK = {"folds": 3, "repeats": 1}
FILL = Cleaning(MissingValues(), Impute())


def loans(rows=900, seed=0, **options):
    """Applicants with a missing income or job here and there."""
    frame = applicants(rows, seed=seed, **options).drop(columns="region")
    rng = np.random.default_rng([seed, 1])
    frame["income"] = frame["income"].mask(rng.random(rows) < 0.15)
    frame["job"] = frame["job"].mask(rng.random(rows) < 0.1)
    return frame


def dataset(frame=None, **roles):
    roles = {"label": "repaid", "favorable": "yes", "sensitive": {"sex": "male"}} | roles
    return Dataset(loans() if frame is None else frame, **roles)


def quick(data, cleaning=FILL, **settings):
    """A short comparison under one model, with no second opinion."""
    data = data if isinstance(data, Dataset) else dataset(data)
    return compare(data, cleaning, **QUICK | {"model": "log-reg"} | settings)


def assert_same(left, right):
    """Two comparisons made the same decisions and reached the same figures."""
    pd.testing.assert_frame_equal(left.predictions, right.predictions, atol=1e-4)
    figures = ["baseline", "cleaned", "worsening", "low", "high", "p_value", "verdict"]
    pd.testing.assert_frame_equal(left.table()[figures], right.table()[figures])


def last_check(assertion, *args, **kwargs):
    """The JSON data of the record that an assertion makes, whether or not it passes."""
    checks = []
    with using(Context(on_check=checks.append)), suppress(AssertionError):
        assertion(*args, **kwargs)
    return as_stored(checks[-1]) | {"headline": headline(checks[-1])}

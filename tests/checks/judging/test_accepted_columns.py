"""An accepted risk in one column of an audit."""

from contextlib import suppress

import numpy as np
import pandas as pd

from pytest_fairclean import CheckFailed, Dataset, MissingValues, audit
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.wording.text import message


def checked(*uneven, risks=()):
    """Audit a table in which women lack these columns more often, and men a note instead."""
    place = np.arange(8000) // 2 % 10
    is_woman = np.arange(8000) % 2 == 0
    frame = pd.DataFrame({"sex": np.where(is_woman, "f", "m")})
    for name in "income", "debt":
        frame[name] = np.where(is_woman & (place < 2) & (name in uneven), np.nan, place)
    frame["note"] = np.where(~is_woman & (place < 2), np.nan, place)
    result = audit(Dataset(frame, sensitive={"sex": "m"}, entity=False), MissingValues())
    checks = []
    with using(Context(on_check=checks.append, accepted_risks=risks)), suppress(CheckFailed):
        result.assert_no_disparity()
    return checks[0]


def test_the_markers_offered_for_some_columns_excuse_no_other():
    failed = checked("income")
    assert {each.column for each in failed.offered_risks} == {"income", "note"}
    assert 'column="income"' in message(failed)
    assert checked("income", risks=failed.offered_risks).passed
    later = checked("income", "debt", risks=failed.offered_risks)
    assert (later.passed, later.findings[0].column) == (False, "debt")

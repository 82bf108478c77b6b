"""No column hides behind another."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import Dataset, MissingValues, audit
from pytest_fairclean.checks.audits import audit as module

from ...support import last_check


def batch(women, men=0.15, rows=3000):
    """Most phones are blank for everyone. Incomes are blank only where the phone is."""
    place = np.arange(rows) // 2 / (rows // 2)
    sex = np.resize(["f", "m"], rows)
    blank = {"phone": 0.93, "income": np.where(sex == "f", women, men)}
    columns = {name: np.where(place < share, np.nan, place) for name, share in blank.items()}
    return Dataset(pd.DataFrame({"sex": sex, **columns}), sensitive={"sex": "m"})


@pytest.mark.parametrize("has_baseline", [False, True])
@pytest.mark.parametrize(
    ("women", "verdict"), [(0.15, "no disparity"), (0.2, "inconclusive"), (0.3, "disparate")]
)
def test_every_column_must_be_ruled_out(has_baseline, women, verdict):
    result = audit(batch(women), MissingValues(), baseline=batch(0.15) if has_baseline else None)
    check = last_check(result.assert_no_disparity, tolerance=0.03)
    column = None if verdict == "no disparity" else "income"
    assert (check["verdict"], check["findings"][0]["column"]) == (verdict, column)
    (row,) = result.table(tolerance=0.03).itertuples()
    assert row.verdict == verdict


def test_a_column_is_weighed_against_its_own_pair_alone():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.where(rng.random((2000, 3)) < 0.1, np.nan, 1.5), columns=list("xyz"))
    data = Dataset(frame.assign(state=np.resize(list("abcdefghij"), 2000)), sensitive=["state"])
    with mock.patch.object(module, "_says_more", wraps=module._says_more) as says_more:
        findings = last_check(audit(data, MissingValues()).assert_no_disparity)["findings"]
    assert len(findings) >= 45
    assert 0 < says_more.call_count <= 45 * 3
    assert all(own.pair == rows.pair for (own, rows), _ in says_more.call_args_list)

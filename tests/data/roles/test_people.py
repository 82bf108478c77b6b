"""Rows that are equal by chance are different people, and copies are one."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean.data.roles.people import copies_beyond_chance

ROWS = 12_000


def scores(changed):
    """Different people, with a new score that equals the old one but for so many of them."""
    rng = np.random.default_rng(0)
    old = rng.beta(4, 2, ROWS).round(4)
    new = np.where(np.arange(ROWS) < changed, rng.random(ROWS).round(4), old)
    sex, label = rng.integers(2, size=(2, ROWS))
    return pd.DataFrame({"sex": sex, "label": label, "old": old, "new": new})


def copies_in(frame):
    rows = pd.Series(range(len(frame)))
    columns = [frame[name] for name in frame]
    first = rows.groupby(columns).transform("first").to_numpy()
    return np.count_nonzero(copies_beyond_chance(columns, first) != rows)


@pytest.mark.parametrize("changed", [10, 100])
def test_a_column_that_nearly_repeats_another_makes_no_more_copies(changed):
    frame = scores(changed)
    assert frame.duplicated().sum() > 2000
    assert copies_in(frame) < 1.1 * copies_in(frame.drop(columns="new")) + 20


def test_copies_are_still_found_beside_such_a_column():
    frame = scores(10).assign(income=np.random.default_rng(1).integers(50_000, size=ROWS))
    assert copies_in(pd.concat([frame, frame[:1000]], ignore_index=True)) == 1000

"""What must hold for any data."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_fairclean import Cleaning, Clip, DropRows, IQROutliers, MissingValues, SDOutliers, audit
from pytest_fairclean.data.dataset import parsed

from ..support import FILL, assert_same, dataset, loans, quick

seeded = settings(max_examples=15, derandomize=True, deadline=None, database=None)

FEATURES = ["income", "debt", "savings", "noise", "job"]
frames = st.builds(
    loans, st.integers(150, 500), st.integers(0, 10**6), minority=st.floats(0.1, 0.9)
)
cleanings = st.sampled_from(
    [
        FILL,
        Cleaning(MissingValues(), DropRows()),
        Cleaning(IQROutliers(), Clip()),
        lambda frame: frame.dropna().iloc[::-1].reset_index(drop=True),
    ]
)
names = st.lists(
    st.one_of(st.integers(), st.text(min_size=1)).filter(
        lambda name: name not in ("sex", "repaid")
    ),
    min_size=5,
    max_size=5,
    unique=True,
)
retypes = st.sampled_from(
    [
        lambda frame: frame.astype(object),
        lambda frame: frame.astype("category"),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    ]
)


@seeded
@given(
    frames, cleanings, names, retypes, st.lists(st.one_of(st.integers(0, 9), st.text()), min_size=1)
)
def test_index_dtypes_and_column_names_do_not_change_a_result(
    frame, cleaning, names, retype, index
):
    other = retype(frame).rename(columns=dict(zip(FEATURES, names, strict=True)))
    other.index = np.resize(np.array(index, dtype=object), len(frame))
    assert_same(quick(other, cleaning), quick(frame, cleaning))
    tables = (audit(dataset(each), SDOutliers()).table() for each in (frame, other))
    pd.testing.assert_frame_equal(*tables)


@seeded
@given(frames, cleanings, st.floats(0, 0.2))
def test_swapping_the_groups_does_not_change_a_verdict(frame, cleaning, tolerance):
    one, other = (dataset(frame, sensitive={"sex": sex}) for sex in ("male", "female"))
    figures = ["worsening", "low", "high", "p_value", "verdict"]
    tables = [quick(data, cleaning).table(tolerance=tolerance)[figures] for data in (one, other)]
    pd.testing.assert_frame_equal(*tables)
    audits = [audit(data, cleaning).table(tolerance=tolerance) for data in (one, other)]
    pd.testing.assert_frame_equal(*(table[["p_value", "verdict"]] for table in audits))


def vandal(frame):
    frame.loc[:, "debt"] = 1.0
    del frame["noise"]
    return frame


@seeded
@given(frames, st.one_of(cleanings, st.just(vandal)))
def test_no_call_changes_its_input(frame, cleaning):
    original, data = frame.copy(), dataset(frame)
    quick(data, cleaning, dropped="deny").table()
    flags = audit(data, cleaning).flags
    flags.loc[:, "debt"] = 0.0
    pd.testing.assert_frame_equal(frame, original)
    pd.testing.assert_frame_equal(parsed(data).raw, original)
    frame.loc[:, "debt"] = 0.0
    pd.testing.assert_frame_equal(parsed(data).features, parsed(dataset(original)).features)

"""Detectors on rows without a label, and a team's subclasses of ours."""

from dataclasses import replace

import numpy as np
import pandera.pandas as pa
import pytest

from pytest_fairclean import (
    IQROutliers,
    IsolationForestOutliers,
    LabelErrors,
    MissingValues,
    SchemaViolations,
    SDOutliers,
    ShapleyLabelErrors,
    UsageError,
)
from pytest_fairclean.cleaning.detection import detect, is_ours
from pytest_fairclean.cleaning.table import Table

from ..support import dataset, loans

SCHEMA = pa.DataFrameSchema(checks=pa.Check(lambda frame: frame["debt"] < 30))


def table(frame, **roles):
    """All rows open to learning, as in an audit."""
    rows = np.arange(len(frame))
    whole = Table.of(dataset(frame, **roles)._parsed, 0, scoring=False)
    return replace(whole, training=rows >= 0, folds=rows % 5)


def unlabelled():
    return table(loans(300).drop(columns="repaid"), label=None, favorable=None)


@pytest.mark.parametrize(
    "detector",
    [
        MissingValues(),
        SDOutliers(2),
        IQROutliers(),
        IsolationForestOutliers(),
        SchemaViolations(SCHEMA),
    ],
)
def test_a_detector_of_cells_flags_the_same_rows_without_labels(detector):
    expected = detect(detector, table(loans(300))).rows
    detection = detect(detector, unlabelled())
    assert expected.any()
    np.testing.assert_array_equal(detection.rows, expected)
    np.testing.assert_array_equal(detection.again(unlabelled()).rows, expected)


@pytest.mark.parametrize("detector", [LabelErrors(), ShapleyLabelErrors()])
def test_a_detector_of_labels_neither_reads_nor_flags_a_row_without_one(detector):
    frame = loans(400)
    expected = detect(detector, table(frame[100:])).rows
    frame["repaid"] = frame["repaid"].mask(frame.index < 100)
    assert expected.any()
    np.testing.assert_array_equal(detect(detector, table(frame)).rows, [*[False] * 100, *expected])
    with pytest.raises(UsageError, match=r"wrong labels, and this data has none.*label="):
        detect(detector, unlabelled())


def test_a_teams_detector_is_not_told_that_a_missing_label_is_unfavorable():
    seen = []

    class Watching(MissingValues):
        def fit(self, features, labels):
            seen.append(labels)

    frame = loans(300)
    frame["repaid"] = frame["repaid"].mask(frame.index < 100)
    detect(Watching(), table(frame))
    assert seen[0][:100].isna().all()
    assert seen[0][100:].tolist() == (frame["repaid"][100:] == "yes").tolist()


def test_a_subclass_runs_its_overrides_on_a_copy():
    class NegativeToo(MissingValues):
        def detect(self, features):
            features["noise"] = features["noise"].mask(features["noise"] < 0)
            return super().detect(features)

    frame = loans(300)
    people = table(frame)
    assert not detect(MissingValues(), people).cells["noise"].any()
    assert detect(NegativeToo(), people).cells["noise"].tolist() == (frame["noise"] < 0).tolist()
    assert people.features["noise"].notna().all()
    assert is_ours(MissingValues())
    assert not is_ours(NegativeToo())

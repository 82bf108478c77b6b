"""How a model's output, or a stored prediction, is read."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import UsageError
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.models.outputs import LabelValues, read_output

from ..support import dataset


def people(good="yes", bad="no", index=(10, 11, 12, 13)):
    columns = {"sex": ["male", "female"] * 2, "pay": [1, 2, 3, 5], "repaid": [good, good, bad, bad]}
    return parsed(dataset(pd.DataFrame(columns, list(index)), favorable=good))


def read(values, data, name, **options):
    return read_output(values, LabelValues.of(data), name, index=data.raw.index, **options)


@pytest.mark.parametrize(
    ("good", "bad", "values"),
    [
        ("yes", "no", [0.9, 0.1, 0.5, 0.49]),
        ("yes", "no", ["yes", "no", "Yes", "no"]),
        ("yes", "no", pd.Categorical(["yes", "no", "yes", "no"])),
        ("approve", "deny", [True, False, True, False]),
        (0, 1, [True, False, True, False]),
        (False, True, [False, True, False, True]),
        (0, 1, np.array([0, 1, 0, 1])),
        (0, 1, [0.9, 0.1, 0.8, 0.2]),
        (1.0, 0.0, [1.0, 0.0, 1.0, 0.0]),
        (1.0, 2.0, [1.0, 2.0, 1.0, 2.0]),
        (0.0, 1.0, [0, 1, 0, 1]),
        (0.0, 1.0, np.array([[1.0, 0.0], [0.0, 1.0]] * 2)),
        (1, 2, pd.array([1, 2, 1, 2], dtype="Int64")),
        ("yes", "no", np.array([[0.2, 0.8], [0.7, 0.3]] * 2)),
        ("approve", "deny", np.array([[0.8, 0.2], [0.3, 0.7]] * 2)),
        ("yes", "no", pd.DataFrame({"yes": [0.8, 0.3] * 2, "no": [0.2, 0.7] * 2})),
        ("yes", "no", np.array([[0.8], [0.3]] * 2)),
        ("yes", "no", pd.Series([0.9, 0.1, 0.9, 0.1])),
        ("yes", "no", pd.Series([0.1, 0.1, 0.9, 0.9], [13, 11, 10, 12])),
    ],
)
def test_every_form_gives_the_same_decisions(good, bad, values):
    assert read(values, people(good, bad), "v2").decisions.tolist() == [True, False] * 2


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([0.1, 0.2], {}, "v2 gives 2 values for 4 rows"),
        (None, {}, "not a NoneType"),
        ([0.1, 0.2, np.nan, 0.3], {}, "NaN.* 1 of 4 rows"),
        ([1.5, 0.2, 0.1, 0.3], {}, "threshold= or selection_rate="),
        ([1, 0, 1, 0], {}, "the outcomes are 'yes', 'no'"),
        (["yes", "no"] * 2, {"has_cutoff": True}, "gives decisions"),
        (np.full((4, 3), 0.3), {}, "gives 3 columns"),
        (pd.Series([0.1] * 4, [10, 11, 12, 99]), {}, "is not the rows'"),
    ],
)
def test_what_cannot_be_read(values, options, message):
    with pytest.raises(UsageError, match=message):
        read(values, people(), "v2", **options)


@pytest.mark.parametrize(("good", "bad"), [(0, 1), (0.0, 1.0)])
def test_floats_that_may_be_scores_or_the_opposite_labels_are_refused(good, bad):
    values = np.array([0.0, 1.0, 0.0, 1.0])
    with pytest.raises(UsageError, match=r"astype\(int\).*threshold=0.5"):
        read(values, people(good, bad), "v2")
    assert read(values.astype(int), people(good, bad), "v2").decisions[0]
    assert read(values, people(good, bad), "v2", has_cutoff=True).scores[0] == 0


def test_a_fresh_index_on_shuffled_rows_has_two_readings():
    with pytest.raises(UsageError, match="may be a fresh one"):
        read(pd.Series([0.9, 0.1, 0.9, 0.1]), people(index=[3, 0, 2, 1]), "v2")


def test_with_a_cutoff_any_numbers_are_scores_and_keep_their_digits():
    for values in [650, 700, 810, 300], [0.78 - 1e-12, 0.78, -3.0, 7.0]:
        assert read(values, people(), "v2", has_cutoff=True).scores.tolist() == values

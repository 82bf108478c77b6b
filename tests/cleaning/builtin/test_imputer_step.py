"""An imputer that is given as the whole cleaning is the team's own transformer."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.pipeline import make_pipeline

from pytest_fairclean import Cleaning, DataError, MissingValues
from pytest_fairclean.cleaning.builtin import imputers

from ...support import assert_same, loans, quick


def numbers(rows=400):
    return loans(rows).drop(columns="job").assign(savings=lambda frame: frame["savings"] * 1000)


def accuracy(result):
    return (result.predictions["cleaned"] == result.predictions["label"]).mean()


@pytest.mark.parametrize(
    "imputer",
    [KNNImputer(), KNNImputer(add_indicator=True), IterativeImputer(min_value=[0, 40, 0, 0])],
)
def test_on_numbers_it_runs_unscaled_as_it_does_in_a_pipeline(imputer):
    assert_same(quick(numbers(), imputer), quick(numbers(), make_pipeline(imputer)))


@pytest.mark.parametrize("make", [numbers, loans])
def test_the_indicator_of_a_telling_gap_reaches_the_model(make):
    frame = make(600)
    frame.loc[(frame["repaid"] == "no") & (frame.index % 5 > 0), "debt"] = np.nan
    with_it = accuracy(quick(frame, KNNImputer(add_indicator=True)))
    assert with_it > accuracy(quick(frame, KNNImputer())) + 0.05


def test_a_marker_among_numbers_is_a_gap():
    frame = numbers()
    marked = frame.assign(income=frame["income"].map(repr).replace("nan", "?"))
    assert_same(quick(marked, KNNImputer()), quick(frame, Cleaning(MissingValues(), KNNImputer())))


def test_a_subclass_that_deals_with_text_gets_the_frame():
    class NumbersOnly(KNNImputer):
        def fit(self, X, y=None):
            return super().fit(X.drop(columns="job"))

        def transform(self, X):
            filled = super().transform(X.drop(columns="job"))
            return pd.DataFrame(filled, X.index, self.feature_names_in_)

    frame = loans(400)
    assert_same(quick(frame, NumbersOnly()), quick(frame, make_pipeline(NumbersOnly())))


@pytest.mark.parametrize("cleaning", [KNNImputer(), Cleaning(MissingValues(), KNNImputer())])
def test_too_many_distances_are_refused_with_a_sample_that_works(monkeypatch, cleaning):
    monkeypatch.setattr(imputers, "MAX_KNN_DISTANCES", 50_000)
    with pytest.raises(DataError, match="the limit is 50,000") as raised:
        quick(loans(), cleaning, n_jobs=1)
    rows = int(re.search(r"max_rows=(\d+)", str(raised.value))[1])
    assert len(quick(loans(), cleaning, max_rows=rows, n_jobs=1).predictions) > 200
    quick(numbers(900), make_pipeline(KNNImputer()), n_jobs=1)

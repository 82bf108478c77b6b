"""The cache saves fits and never gives a stale result."""

import sys

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pytest_fairclean import Cleaning, Impute, MissingValues, System
from pytest_fairclean.evaluation.execution import cache
from pytest_fairclean.models.builtin import logistic

from ...support import assert_same, dataset, loans, quick


def filler():
    return 50.0


def fill(frame):
    return frame.fillna({"income": filler()})


def stated(rows=900):
    return dataset(loans(rows), features=["debt", "income", "noise"])


def scores(result):
    return result.predictions["cleaned_score"]


def test_nothing_is_fitted_twice(fits, tmp_path):
    first = quick(loans(), cache_dir=tmp_path)
    assert len(fits) == 6
    assert_same(quick(loans(), cache_dir=tmp_path), first)
    quick(loans(), cache_dir=tmp_path, threshold=0.3)
    assert len(fits) == 6
    quick(loans(), fill, cache_dir=tmp_path)
    assert len(fits) == 9


def test_sides_with_the_same_data_are_fitted_once(fits):
    quick(loans(), lambda frame: frame[::-1])
    assert len(fits) == 3


def test_editing_a_helper_of_the_cleaning(tmp_path, monkeypatch):
    before = quick(loans(), fill, cache_dir=tmp_path)
    monkeypatch.setattr(sys.modules[__name__], "filler", lambda: 0.0)
    after = quick(loans(), fill, cache_dir=tmp_path)
    assert not scores(after).equals(scores(before))
    assert_same(after, quick(loans(), lambda frame: frame.fillna({"income": 0.0})))


@pytest.mark.parametrize(
    ("column", "value"), [("debt", 20.001), ("job", "pilot"), ("income", np.nan)]
)
def test_editing_one_cell(fits, tmp_path, column, value):
    quick(frame := loans(), cache_dir=tmp_path)
    frame.loc[frame[column].first_valid_index(), column] = value
    quick(frame, cache_dir=tmp_path)
    assert len(fits) == 12


class Filling(LogisticRegression):
    def fit(self, features, labels):
        return super().fit(features.fillna(filler()), labels)

    def decision_function(self, features):
        return super().decision_function(features.fillna(filler()))


def numbers(frame):
    return frame[["debt", "income"]].fillna(filler())


@pytest.mark.parametrize(
    "model",
    [
        Filling(solver="liblinear"),
        make_pipeline(FunctionTransformer(numbers), LogisticRegression()),
    ],
)
def test_editing_code_that_the_users_estimator_runs(model, tmp_path, monkeypatch):
    before = quick(stated(), [], model=model, cache_dir=tmp_path)
    monkeypatch.setattr(sys.modules[__name__], "filler", lambda: 0.001)
    assert not scores(quick(stated(), [], model=model, cache_dir=tmp_path)).equals(scores(before))


def test_a_library_estimator_is_kept_by_its_parameters(tmp_path):
    results = [
        quick(stated(), model=LogisticRegression(C=c, solver="liblinear"), cache_dir=tmp_path)
        for c in (1, 1e-3, 1)
    ]
    assert len(list(tmp_path.iterdir())) == 12
    assert not scores(results[0]).equals(scores(results[1]))


def test_entries_hold_scores_and_no_data(tmp_path):
    quick(loans(), cache_dir=tmp_path)
    with np.load(next(tmp_path.iterdir()), allow_pickle=False) as entry:
        assert {name: entry[name].shape for name in entry} == {
            "seal": (),
            "scores": (300,),
            "decisions": (300,),
        }


def test_damaged_and_foreign_entries_are_misses(fits, tmp_path):
    first = quick(loans(), cache_dir=tmp_path)
    cut, junk, flipped, swapped, pickled, sound = sorted(tmp_path.iterdir())
    cut.write_bytes(cut.read_bytes()[:900])
    junk.write_text("hello")
    flipped.write_bytes(bytes(byte ^ (i == 1000) for i, byte in enumerate(flipped.read_bytes())))
    swapped.write_bytes(sound.read_bytes())
    pd.to_pickle({"scores": [1]}, pickled)
    assert_same(quick(loans(), cache_dir=tmp_path), first)
    assert len(fits) == 6 + 5


def test_the_size_is_bounded_and_other_files_are_left_alone(fits, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_DISK_BYTES", 7 * 16 * 2**10)
    (tmp_path / "notes.npz").write_bytes(bytes(10**6))
    quick(loans(seed=1), cache_dir=tmp_path)
    for _ in range(2):
        quick(loans(), cache_dir=tmp_path)
    assert len(fits) == 12
    assert len(list(tmp_path.iterdir())) == 7 + 1


def test_a_users_file_with_a_name_like_an_entrys_survives(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_DISK_BYTES", 0)
    theirs = {tmp_path / f"{'a' * 32}.npz", tmp_path / f"{'a' * 32}.{'b' * 32}.part"}
    for path in theirs:
        with path.open("wb") as file:
            np.savez(file, scores=np.ones(3), decisions=np.ones(3))
    quick(loans(), cache_dir=tmp_path)
    assert set(tmp_path.iterdir()) == theirs


@pytest.mark.parametrize(
    "booster",
    [
        lambda rounds: LGBMClassifier(n_estimators=rounds, verbose=-1),
        lambda rounds: CatBoostClassifier(iterations=rounds, verbose=0),
    ],
    ids=["LightGBM", "CatBoost"],
)
def test_boosters_are_kept_by_their_parameters(booster, tmp_path):
    counts = []
    for rounds in 2, 2, 3:
        quick(stated(300), [], model=booster(rounds), cache_dir=tmp_path)
        counts.append(len(list(tmp_path.iterdir())))
    assert counts == [3, 3, 6]


def test_scikit_learns_configuration_is_in_the_key(tmp_path):
    # Only in a frame do the categories reach the trees as categories.
    frame = loans().assign(zip=pd.Categorical(np.arange(900) % 30))
    frame["repaid"] = np.where(np.arange(900) % 2, "yes", "no")
    model = make_pipeline(
        make_column_transformer(("passthrough", ["zip", "debt"])),
        HistGradientBoostingClassifier(max_iter=3, max_depth=2),
    )
    before = quick(frame, [], model=model, cache_dir=tmp_path).predictions
    with config_context(transform_output="pandas"):
        after = quick(frame, [], model=model, cache_dir=tmp_path).predictions
    assert (before["cleaned"] == before["label"]).mean() < 0.8
    assert (after["cleaned"] == after["label"]).all()


def test_a_folder_that_cannot_be_written_does_not_fail_the_gate(tmp_path):
    (tmp_path / "file").touch()
    assert_same(quick(loans(), cache_dir=tmp_path / "file" / "cache"), quick(loans()))


def test_an_interrupted_run_resumes(fits, tmp_path, monkeypatch):
    fit = logistic.fit

    def interrupted(problem):
        if len(fits) == 4:
            raise KeyboardInterrupt
        return fit(problem)

    with monkeypatch.context() as patch:
        patch.setattr(logistic, "fit", interrupted)
        with pytest.raises(KeyboardInterrupt):
            quick(loans(), cache_dir=tmp_path, n_jobs=1)
    quick(loans(), Cleaning(MissingValues(), Impute()), cache_dir=tmp_path)
    assert len(fits) == 6


def test_a_baseline_of_the_teams_own_class_is_shared_until_it_behaves_differently(tmp_path):
    fitted = []
    penalty = tmp_path / "penalty.txt"
    penalty.write_text("1")

    class Own(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            fitted.append(len(X))
            self.model_ = LogisticRegression(C=float(penalty.read_text())).fit(
                X[["debt", "noise"]], y
            )
            self.classes_ = self.model_.classes_
            return self

        def predict(self, X):
            return self.model_.predict(X[["debt", "noise"]])

        def predict_proba(self, X):
            return self.model_.predict_proba(X[["debt", "noise"]])

    def run():
        fitted.clear()
        return quick(stated(), fill, model=Own(), n_jobs=1), len(fitted)

    (first, all_fits), (second, fewer) = run(), run()
    assert (all_fits, fewer) == (6, 4)
    assert_same(first, second)
    penalty.write_text("0.0001")
    changed, count = run()
    assert count == 6
    assert not changed.predictions["baseline_score"].equals(first.predictions["baseline_score"])


def test_models_that_agree_only_on_the_first_split_are_not_confused():
    def model(late):
        def scores(train, test):
            return np.where(test["day"] > 600, late, test["noise"].rank(pct=True))

        return System(model=scores)

    data = dataset(loans().assign(day=range(900)), time="day")
    predictions = quick(data, model(0.0), baseline=model(1.0), model=None).predictions
    late = predictions[predictions["row"] > 600]
    assert late["baseline"].all()
    assert not late["cleaned"].any()

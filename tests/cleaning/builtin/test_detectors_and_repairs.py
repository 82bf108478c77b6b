"""One contract for every built-in cleaning, and the values that each one must give."""

import pickle

import numpy as np
import pandas as pd
import pytest
from cleanlab.filter import find_label_issues
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from pytest_fairclean import (
    BrokenDependencies,
    Cleaning,
    Clip,
    Dataset,
    DropRows,
    Duplicates,
    FaircleanError,
    FlipLabels,
    Impute,
    IQROutliers,
    IsolationForestOutliers,
    LabelErrors,
    MissingValues,
    SDOutliers,
    Unreadable,
    Vote,
    audit,
)
from pytest_fairclean.cleaning.table import Table
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.evaluation.fitting.preparation import on_split
from pytest_fairclean.evaluation.splitting.splits import make_splits
from pytest_fairclean.settings import Settings

from ...support import assert_same, dataset, loans, quick
from .test_dependencies import addresses, misplaced

NUMBERS = ["income", "debt", "savings", "noise"]
CLEANINGS = [
    Cleaning(MissingValues(), Impute("mean", "mode")),
    Cleaning(MissingValues(), Impute("median", "dummy")),
    Cleaning(MissingValues(), DropRows()),
    Cleaning(SDOutliers(), Impute("mode")),
    Cleaning(SDOutliers(2), Clip()),
    Cleaning(IQROutliers(), Impute("median")),
    Cleaning(IQROutliers(), DropRows()),
    Cleaning(IsolationForestOutliers(0.05), Impute()),
    Cleaning(IsolationForestOutliers(0.05), Clip()),
    Cleaning(LabelErrors(), FlipLabels()),
    Cleaning(LabelErrors(), DropRows()),
]
BY_RULES = [
    Cleaning(BrokenDependencies({"zip": "city"}), Vote()),
    Cleaning(BrokenDependencies(), Vote()),
    Cleaning(BrokenDependencies(), Impute()),
    Cleaning(BrokenDependencies(), DropRows()),
    Cleaning(Duplicates(), DropRows()),
    Cleaning(Unreadable(), Impute()),
    Cleaning(Unreadable(), DropRows()),
]
SPLIT = make_splits(parsed(dataset()), np.arange(900), Settings())[0]


def messy():
    """Applicants with a wrong city, a typo or a second record here and there."""
    frame = misplaced(addresses())
    frame.iloc[1::30] = frame.iloc[2::30].to_numpy()
    return frame.assign(noise=frame["noise"].astype(object).mask(frame.index % 40 == 5, "1.2o5"))


def split_table(frame=None):
    return on_split(Table.of(parsed(dataset(frame), unreadable_ok=True), 0), SPLIT)


def applied(cleaning, frame=None):
    return cleaning.apply(split_table(frame))


def training_part(table):
    return table.features[table.training].assign(label=table.labels[table.training]).astype(object)


@pytest.mark.parametrize("cleaning", [*CLEANINGS, *BY_RULES], ids=str)
def test_contract(cleaning):
    make = messy if cleaning in BY_RULES else loans
    before = pickle.dumps(cleaning)
    table = split_table(make())
    cleaned = training_part(cleaning.apply(table)).reset_index(drop=True)
    assert not cleaned.equals(training_part(table).reset_index(drop=True))
    pd.testing.assert_frame_equal(table.features, split_table(make()).features)
    assert pickle.dumps(cleaning) == before

    # Rule 1: whatever the test rows hold, the training rows come out the same.
    other = make()
    other.loc[SPLIT.test, [*NUMBERS, "job", "repaid"]] = 1e6, -1e6, 0, np.nan, "chef", "no"
    other.loc[SPLIT.test, other.columns.intersection(["city"])] = "Ely"
    again = training_part(applied(pickle.loads(before), other)).reset_index(drop=True)
    pd.testing.assert_frame_equal(again, cleaned)


@pytest.mark.parametrize("strategy", ["mean", "median", "mode"])
def test_impute_learns_from_training_cells_that_were_not_flagged(strategy):
    savings = loans()["savings"].round(1)
    first, third = savings[SPLIT.train].quantile([0.25, 0.75])
    sound = savings.between(first - 1.5 * (third - first), third + 1.5 * (third - first))
    value = np.ravel(savings[SPLIT.train][sound].agg(strategy))[0]
    table = applied(Cleaning(IQROutliers(), Impute(strategy)), loans().assign(savings=savings))
    np.testing.assert_allclose(table.features["savings"], savings.where(sound, value))
    np.testing.assert_allclose(table.raw["savings"], savings.where(sound, value))
    assert table.features["income"].isna().equals(loans()["income"].isna())


def test_clip_moves_values_to_the_limits():
    debt = loans()["debt"]
    mean, spread = debt[SPLIT.train].agg(["mean", "std"])
    clipped = applied(Cleaning(SDOutliers(2), Clip())).features["debt"]
    np.testing.assert_allclose(clipped, debt.clip(mean - 2 * spread, mean + 2 * spread))


def test_categories_get_the_mode():
    jobs = applied(Cleaning(MissingValues(), Impute())).features["job"]
    assert jobs.tolist() == loans()["job"].fillna("clerk").tolist()


def test_a_dummy_level_is_what_the_baseline_does_already():
    cleaning = Cleaning(MissingValues(columns=["job"]), Impute(categorical="dummy"))
    predictions = quick(loans(), cleaning).predictions
    assert predictions["cleaned"].equals(predictions["baseline"])


def test_the_isolation_forest_flags_whole_rows_and_its_repair_replaces_their_numbers():
    frame = loans().dropna()
    forest = IsolationForest(contamination=0.05, random_state=0)
    expected = frame.index[forest.fit_predict(frame[NUMBERS]) < 0]
    assert audit(dataset(frame), IsolationForestOutliers(0.05)).flags.index.equals(expected)
    changed = audit(dataset(frame), Cleaning(IsolationForestOutliers(0.05), Impute()))
    assert changed.flags.index.equals(expected)
    assert list(changed.table(by_column=True)["column"]) == NUMBERS


def test_label_errors_are_those_of_cleanlab_on_scikit_learn():
    frame = loans(3000).dropna()
    labels = (frame["repaid"] == "yes").astype(int).to_numpy()
    features = pd.get_dummies(frame[[*NUMBERS, "job"]])
    chances = cross_val_predict(
        LogisticRegression(max_iter=999), features, labels, method="predict_proba"
    )
    theirs = set(frame.index[find_label_issues(labels, chances, n_jobs=1)])
    ours = set(audit(dataset(frame), LabelErrors()).flags.index)
    assert len(ours & theirs) > 0.9 * max(len(ours), len(theirs))


class HighDebt:
    def fit(self, features, labels):
        self.limit = features["debt"].mean() + 2 * features["debt"].std()
        features["debt"] = 0.0

    def detect(self, features):
        return features[["debt"]] > self.limit


class Cap:
    def fit(self, features, flags):
        self.cap = features["debt"][~flags["debt"]].max()

    def repair(self, features, flags):
        features.loc[flags["debt"], "debt"] = self.cap
        return features[::-1]


def test_a_teams_own_detector_and_repair():
    assert_same(
        quick(loans(), Cleaning(HighDebt(), Cap())), quick(loans(), Cleaning(HighDebt(), Clip()))
    )


def test_a_repair_that_renumbers_its_rows_is_refused():
    class Dropper(Cap):
        def repair(self, features, flags):
            return features[~flags["debt"]].reset_index(drop=True)

    with pytest.raises(FaircleanError, match="each row under its own index"):
        quick(loans(), Cleaning(HighDebt(), Dropper()))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Cleaning(MissingValues, Impute()), r"MissingValues\(\)"),
        (lambda: Cleaning(Impute(), MissingValues()), "no detector"),
        (lambda: Cleaning(MissingValues(), Clip()), "cannot repair a missing value"),
        (lambda: Cleaning(MissingValues(), FlipLabels()), "needs a detector of labels"),
        (lambda: Cleaning(LabelErrors(), Impute()), "FlipLabels"),
        (lambda: Cleaning(MissingValues(), Impute("meen")), "Did you mean 'mean'"),
        (lambda: Cleaning(IQROutliers(["debt"]), Clip()), "Use columns="),
        (lambda: Cleaning(IQROutliers(columns=["dept"]), Clip()), "Did you mean 'debt'"),
        (lambda: Cleaning(IQROutliers(columns=["job"]), Clip()), "none in 'job'"),
        (lambda: Cleaning(MissingValues(columns=[]), Impute()), "nothing would be checked"),
        (
            lambda: Cleaning(MissingValues(columns=["repaid"]), DropRows()),
            "may not look at the label",
        ),
    ],
)
def test_misuse_is_refused_before_any_fit(make, message, fits):
    with pytest.raises(FaircleanError, match=message):
        quick(loans(), make())
    assert not fits


def test_a_random_detector_follows_the_seed():
    class Lottery(HighDebt):
        def detect(self, features):
            return pd.Series(np.random.random(len(features)) < 0.1)

    first, again, other = (audit(dataset(), Lottery(), seed=seed).flags for seed in (0, 0, 1))
    assert first.equals(again)
    assert not first.equals(other)


def test_columns_may_be_a_pandas_index():
    detectors = [SDOutliers(2, columns=loans().columns[:2]) for _ in range(2)]
    result = quick(loans(), Cleaning(detectors[0], Clip()), baseline=Cleaning(detectors[1], Clip()))
    assert set(result.table()["verdict"]) == {"unchanged"}


@pytest.mark.parametrize("by", [None, "town"])
@pytest.mark.parametrize("detector", [MissingValues(), IQROutliers()], ids=lambda each: each.name)
def test_a_wide_table_is_repaired_as_pandas_would(detector, by):
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.standard_t(3, size=(200, 150))).add_prefix("x")
    numbers = numbers.mask(rng.random(numbers.shape) < 0.05)
    town = rng.choice(["north", "south"], 200)
    frame = numbers.assign(sex=["f", "m"] * 100, repaid=rng.integers(2, size=200))
    frame.insert(70, "town", town)
    data = Dataset(frame, label="repaid", favorable=1, sensitive={"sex": "m"})

    cleaned = Cleaning(detector, Impute("median", by=by)).apply(Table.of(parsed(data), 0))

    flags = numbers.isna()
    if isinstance(detector, IQROutliers):
        low, high = numbers.quantile(0.25), numbers.quantile(0.75)
        flags = (numbers < low - 1.5 * (high - low)) | (numbers > high + 1.5 * (high - low))
    medians = numbers.mask(flags).groupby(town if by else np.zeros(200)).transform("median")
    expected = frame.assign(**numbers.mask(flags, medians))
    pd.testing.assert_frame_equal(cleaned.raw, expected)
    pd.testing.assert_frame_equal(cleaned.features[numbers.columns], expected[numbers.columns])

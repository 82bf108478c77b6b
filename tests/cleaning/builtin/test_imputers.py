import numpy as np
import pandas as pd
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

from pytest_fairclean import (
    Cleaning,
    CleaningError,
    DataError,
    Impute,
    MissingValues,
    SDOutliers,
    UsageError,
    inject_errors,
)
from pytest_fairclean.cleaning.builtin.imputers import ModelImpute
from pytest_fairclean.data.columns.tidy import tidy_column
from pytest_fairclean.data.generated import applicants

from ...support import assert_same, dataset, loans, quick

IMPUTERS = [KNNImputer(), IterativeImputer()]


def tidy(**columns):
    return pd.DataFrame(
        {name: tidy_column(pd.Series(each), name) for name, each in columns.items()}
    )


def repaired(repair, train, asked=None):
    asked = train if asked is None else asked
    return repair.fit(train, train.isna()).repair(asked, asked.isna())


@pytest.fixture(scope="module")
def related():
    """People whose income and job follow from their debt."""
    frame = applicants(600)[["debt", "noise", "sex", "repaid"]]
    frame["income"] = 100 - 2 * frame["debt"]
    frame["job"] = np.where(frame["debt"] > 20, "clerk", "chef")
    return dataset(frame.drop(columns="noise"))


def test_impute_by_uses_each_groups_own_statistic_or_else_everyones():
    train = tidy(team=list("aaabbbc"), pay=[1, 3, None, 10, 30, None, None], job=[*"xxyzzzz"])
    asked = tidy(team=["b", "a", "c", "new", None], pay=[np.nan] * 5, job=[None] * 4 + ["y"])
    result = repaired(Impute(by="team"), train, asked)
    assert result["pay"].tolist() == [20, 2, 11, 11, 11]
    assert result["job"].tolist() == [*"zxzzy"]


def test_impute_by_a_sensitive_column_removes_a_groups_bias_and_says_what_it_needs():
    data = inject_errors(dataset(applicants(1500, shift=2)), "missing", rate=0.3, columns="income")
    plain, by_sex = (quick(data, Cleaning(MissingValues(), Impute(by=by))) for by in (None, "sex"))
    assert plain.repair_errors()["bias"].abs().min() > 6
    assert by_sex.repair_errors()["bias"].abs().max() < 2
    with pytest.raises(AssertionError, match="needs the sensitive column sex whenever a decision"):
        by_sex.assert_gap_below("equal_opportunity", 0.01)
    with pytest.raises(AssertionError) as raised:
        quick(data, Cleaning(MissingValues(), Impute(by="job"))).assert_improves("accuracy")
    assert "sensitive column" not in str(raised.value)


def test_impute_by_refuses_what_it_cannot_go_by():
    for by, error, message in [
        ("repaid", CleaningError, "is the label"),
        ("sx", UsageError, "Did you mean 'sex'"),
        ("debt", DataError, "Bin it"),
        (["sex", "job"], UsageError, "one column"),
    ]:
        with pytest.raises(error, match=message):
            quick(loans(), Cleaning(MissingValues(), Impute(by=by)))


@pytest.mark.parametrize("imputer", IMPUTERS)
@pytest.mark.parametrize("column", ["income", "job"])
def test_numbers_and_categories_are_inferred_from_the_other_columns(related, imputer, column):
    data = inject_errors(related, "missing", rate=0.2, columns=column)
    errors, plain = quick(data, imputer).repair_errors(), quick(data).repair_errors()
    assert (errors["error"] < plain["error"] / 4).all()
    assert not errors[["unrepaired", "spoiled"]].any(axis=None)


@pytest.mark.parametrize("imputer", IMPUTERS)
def test_an_imputer_is_a_cleaning_or_the_repair_of_any_detector(related, imputer):
    assert_same(quick(loans(400), imputer), quick(loans(400), Cleaning(MissingValues(), imputer)))
    assert not hasattr(imputer, "n_features_in_")
    data = inject_errors(related, "outliers", rate=0.02, columns="income")
    errors = quick(data, Cleaning(SDOutliers(columns=["income"]), imputer)).repair_errors()
    assert errors["error"].max() < 2


def test_on_numbers_knn_gives_what_scikit_learn_gives_for_standardised_columns():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 4)) * [1, 10, 100, 1000]).mask(np.eye(80, 4) > 0)
    mean, spread = frame.mean().to_numpy(), frame.std(ddof=0).to_numpy()
    expected = KNNImputer(n_neighbors=3).fit_transform((frame - mean) / spread) * spread + mean
    np.testing.assert_allclose(repaired(ModelImpute(KNNImputer(n_neighbors=3)), frame), expected)


def test_iterative_bounds_are_in_the_columns_own_units():
    train = tidy(debt=np.arange(50.0), income=100 + 2 * np.arange(50.0))
    asked = tidy(debt=[10, -100, 500], income=[np.nan] * 3)
    result = repaired(ModelImpute(IterativeImputer(min_value=0, max_value=300)), train, asked)
    assert result["income"].tolist() == pytest.approx([120, 0, 300], abs=0.01)
    with pytest.raises(UsageError, match="one min_value"):
        Cleaning(MissingValues(), IterativeImputer(min_value=[0, 1]))


def test_failing_to_converge_is_a_note_and_no_warning(related):
    data = inject_errors(related, "missing", rate=0.3)
    with pytest.raises(AssertionError, match="IterativeImputer did not converge"):
        quick(data, IterativeImputer(max_iter=1)).assert_gap_below("equal_opportunity", 0.001)


@pytest.mark.parametrize("imputer", IMPUTERS)
def test_columns_with_little_to_learn_from(imputer):
    def repair(**columns):
        return repaired(ModelImpute(imputer), tidy(**columns))

    assert repair(job=["a", "b", "a", None])["job"].tolist() == [*"abaa"]
    assert repair(job=[*"ab" * 9, "a", None], town=[*"xy" * 10])["job"].tolist() == [*"ab" * 10]
    assert repair(pay=[1, 3, None])["pay"].tolist() == [1, 3, 2]
    assert repair(pay=[np.nan] * 3)["pay"].isna().all()
    mixed = repair(pay=[5, 5, None], empty=[np.nan] * 3, job=["a", None, "a"])
    assert mixed["pay"].tolist() == [5] * 3
    assert mixed["job"].tolist() == ["a"] * 3
    assert mixed["empty"].isna().all()


def test_a_repair_does_not_drop_the_indicator_unannounced():
    with pytest.raises(UsageError, match="cannot add columns"):
        Cleaning(MissingValues(), KNNImputer(add_indicator=True))

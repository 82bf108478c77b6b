"""From choosing a fair cleaning of the Adult census data to deciding on new people."""

import pickle

from sklearn.model_selection import train_test_split

from pytest_fairclean import (
    Cleaning,
    DropRows,
    FairCleaningSearch,
    Impute,
    IQROutliers,
    MissingValues,
)

DROP = Cleaning(MissingValues(), DropRows())
HARSH = Cleaning(IQROutliers(), Impute("mean"))


def test_some_cleaning_is_safe(fairclean, adult):
    result = fairclean.sweep(adult, [DROP, HARSH])
    result.assert_any_safe("equal_opportunity")
    assert result.best("equal_opportunity").cleaning is DROP


def test_from_choice_to_prediction(census):
    known, new = train_test_split(census, test_size=2000, random_state=0)
    search = FairCleaningSearch(
        [DROP, HARSH],
        sensitive={"sex": "Male"},
        favorable=">50K",
        metrics=["equal_opportunity"],
        repeats=1,
    )
    search.fit(known.drop(columns="income"), known["income"])
    assert search.best_cleaning_ is DROP

    # New people come as they are, with "?" for what is missing, and need no sensitive column.
    deployed = pickle.loads(pickle.dumps(search))
    decisions = deployed.predict(new.drop(columns=["income", "sex"]))
    assert (decisions == new["income"]).mean() > 0.83

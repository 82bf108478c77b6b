import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import (
    BrokenDependencies,
    Cleaning,
    DataError,
    Duplicates,
    FairCleaningSearch,
    Impute,
    IQROutliers,
    MissingValues,
    System,
    Unreadable,
    Vote,
    audit,
    sweep,
)
from pytest_fairclean.cleaning.table import Table
from pytest_fairclean.data.dataset import parsed

from ...support import FILL, QUICK, dataset, loans, quick

MEND = Cleaning(Unreadable(), Impute())
TYPOS = [3, 50, 700]


def mistyped(column="debt", frame=None, rows=TYPOS):
    frame = loans() if frame is None else frame
    cells = frame[column].astype(object).map(str, na_action="ignore")
    cells[rows] = [f"1.{row}o5" for row in rows]
    return frame.assign(**{column: cells})


@pytest.mark.parametrize("rows", [TYPOS, list(range(0, 900, 9))], ids=["few", "many"])
@pytest.mark.parametrize("column", ["income", "joined"])
def test_words_among_numbers_and_dates_are_flagged_and_gaps_are_not(column, rows):
    frame = loans().assign(joined=pd.date_range("2020", periods=900).astype(str))
    frame = mistyped(column, frame, rows)
    frame.loc[[1, 2], column] = "n/a", "unknown"
    assert audit(dataset(frame), Unreadable()).flags.index.tolist() == rows


@pytest.mark.parametrize(
    "values",
    [
        ["0", "1", "2", "3+"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["0", "1", "2-4", "5 to 9", "10 or more"],
        ["0", "0", "0", "a", "b"],
        ["500", "208", *["Golf", "Polo", "Clio"] * 20],
    ],
)
def test_categories_with_a_few_numbers_are_readable(values):
    audit(dataset(loans().assign(kind=np.resize(values, 900))), Unreadable()).assert_clean()


@pytest.mark.parametrize("rows", [[7], list(range(0, 900, 9))], ids=["one", "many"])
def test_words_among_a_few_numbers_are_flagged_unless_they_are_called_categories(rows):
    frame = mistyped("school", loans().assign(school=np.arange(900) % 16), rows)
    assert audit(dataset(frame), Unreadable()).flags.index.tolist() == rows
    audit(dataset(frame, categorical=["school"]), Unreadable()).assert_clean()


def test_a_column_that_is_mostly_words_gets_a_question_and_either_answer_works():
    rows = [row for row in range(900) if row % 3]
    frame = mistyped("weight", loans().assign(weight=np.arange(900) / 10), rows)
    with pytest.raises(AssertionError, match=r"'weight'.*Unreadable\(columns="):
        audit(dataset(frame), Unreadable()).assert_no_disparity(0.1)
    assert audit(dataset(frame), Unreadable(["weight"])).flags.index.tolist() == rows
    audit(dataset(frame, categorical=["weight"]), Unreadable()).assert_clean()


@pytest.mark.parametrize(("column", "stray"), [("weight", "72,5"), ("joined", "03/04/2025")])
def test_a_cell_in_another_format_is_flagged_and_never_read_by_a_guess(column, stray):
    weights = [f"{50 + row / 10:.1f}" for row in range(900)]
    frame = loans().assign(weight=weights, joined=pd.date_range("2020", periods=900).astype(str))
    frame.loc[5, column] = stray
    assert audit(dataset(frame), Unreadable()).flags.index.tolist() == [5]
    with pytest.raises(DataError, match=f"and also '{stray}'"):
        audit(dataset(frame), IQROutliers())


def test_a_typo_in_the_time_is_named_alone_and_removing_its_row_works():
    frame = loans().assign(night=[f"2026-03-0{1 + row % 9}" for row in range(900)])
    frame.loc[5, "night"] = "2026-03-o1"
    with pytest.raises(DataError, match=r"has '2026-03-o1'\. Mend those cells, or remove"):
        dataset(frame, time="night")
    assert audit(dataset(frame.drop(5), time="night"), Unreadable()).flags.empty


def test_a_typo_in_a_sensitive_number_does_not_stop_the_audit():
    frame = mistyped("age", loans().assign(age=np.arange(900) % 60 + 18))
    data = dataset(frame, sensitive={"age": lambda age: age > 40})
    assert audit(data, Unreadable()).flags.index.tolist() == TYPOS


def test_only_calls_that_need_the_numbers_and_do_not_look_for_typos_are_refused():
    data = dataset(mistyped())
    audit(data, Duplicates()).assert_clean()
    elsewhere = Cleaning(Unreadable(["savings"]), Impute())
    for call, subject in (audit, IQROutliers()), (quick, FILL), (quick, elsewhere):
        with pytest.raises(DataError, match=r"1\.3o5.*Unreadable\(\)"):
            call(data, subject)


def test_a_typo_is_repaired_as_a_missing_cell_would_be():
    blank = loans()
    blank.loc[TYPOS, "debt"] = np.nan
    expected = quick(blank, Cleaning(MissingValues(["debt"]), Impute())).predictions["cleaned"]
    for cleaning in MEND, System([MEND]):
        assert quick(mistyped(), cleaning).predictions["cleaned"].equals(expected)
    assert len(sweep(dataset(mistyped()), [MEND, FILL], model="log-reg", **QUICK).table())


def test_words_that_a_function_writes_are_not_taken_for_typos():
    def banded(frame):
        return frame.assign(
            debt=np.where(frame["debt"].astype(float) > loans()["debt"].median(), "some", "little")
        )

    scores = quick(mistyped(), [MEND, banded]).predictions["cleaned"]
    without = quick(loans().drop(columns="debt"), []).predictions["cleaned"]
    assert not scores.equals(without)


def test_a_vote_mends_a_typo_among_numbers():
    frame = loans().assign(town=[f"town {n % 30}" for n in range(900)], code=np.arange(900) % 30)
    data = parsed(dataset(mistyped("code", frame)), unreadable_ok=True)
    mended = Cleaning(BrokenDependencies({"town": "code"}), Vote()).apply(Table.of(data, 0))
    assert mended.features["code"].tolist() == frame["code"].tolist()
    assert mended.raw["code"].tolist() == frame["code"].astype(str).tolist()


def test_a_deployed_cleaning_mends_typos_that_training_never_saw():
    search = FairCleaningSearch([MEND], baseline=MEND, models=["log-reg"], fallback=True, **QUICK)
    row = loans().drop(columns="repaid").head(1)
    expected = search.fit(dataset(mistyped())).predict_proba(
        row.assign(savings=loans()["savings"].mean())
    )
    np.testing.assert_allclose(search.predict_proba(row.assign(savings="l2")), expected, rtol=1e-6)


def test_a_deployed_cleaning_reads_a_row_alike_in_any_company():
    frame = loans().assign(car=np.resize(["500", "208", *["Golf", "Polo", "Clio"] * 20], 900))
    search = FairCleaningSearch([MEND], baseline=MEND, models=["log-reg"], fallback=True, **QUICK)
    rows = frame.drop(columns="repaid")
    among_all = search.fit(dataset(frame)).predict_proba(rows)[:3]
    np.testing.assert_allclose(search.predict_proba(rows.head(3)), among_all, rtol=1e-6)

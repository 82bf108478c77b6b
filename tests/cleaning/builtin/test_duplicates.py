import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import (
    Cleaning,
    Dataset,
    DropRows,
    Duplicates,
    FaircleanError,
    FairCleaningSearch,
    Impute,
    audit,
    inject_errors,
)
from pytest_fairclean.cleaning.table import Table
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.evaluation.fitting.preparation import on_split
from pytest_fairclean.evaluation.splitting.splits import make_splits
from pytest_fairclean.settings import Settings

from ...support import QUICK, dataset, loans, quick

DROP = Cleaning(Duplicates(), DropRows())
COPIES = list(range(900, 960))
IDS = {
    "text": [f"P{n:05}" for n in range(960)],
    "counted": np.arange(960),
    "drawn": np.random.default_rng(0).choice(10**8, 960, replace=False),
}


def entered_twice():
    frame = loans()
    again = frame.head(60).assign(job=" " + frame["job"].str.upper(), sex=frame["sex"].str.title())
    return pd.concat([frame, again], ignore_index=True)


@pytest.mark.parametrize("features", [None, ["debt", "job"]])
@pytest.mark.parametrize("ids", IDS)
def test_later_copies_are_flagged_whatever_their_case_spaces_and_ids(ids, features):
    data = dataset(entered_twice().assign(record=IDS[ids]), features=features)
    assert audit(data, Duplicates()).flags.index.tolist() == COPIES
    assert audit(data, DROP).flags.index.tolist() == COPIES
    sound = dataset(loans().assign(record=IDS[ids][:900]), features=features)
    audit(sound, Duplicates()).assert_clean()


def test_named_columns_are_compared_as_pandas_does():
    frame = loans()
    expected = frame.index[frame.duplicated(["job", "sex"])]
    assert audit(dataset(), Duplicates(["job", "sex"])).flags.index.equals(expected)


def test_another_label_person_or_night_makes_another_row():
    frame = entered_twice().assign(batch=np.arange(960) // 900)
    assert audit(dataset(frame, time="batch"), Duplicates()).flags.empty
    assert len(audit(dataset(frame, ignore=["batch"]), Duplicates()).flags) == 60
    people = entered_twice().assign(person=IDS["text"])
    assert audit(dataset(people, entity="person"), Duplicates()).flags.empty
    relabelled = entered_twice()
    relabelled.loc[COPIES, "repaid"] = relabelled["repaid"].map({"yes": "no", "no": "yes"})
    assert audit(dataset(relabelled), Duplicates()).flags.empty


def test_people_whom_only_a_name_or_an_amount_tells_apart_are_not_all_copies():
    coarse = loans()[["sex", "job"]]
    named = Dataset(coarse.assign(name=IDS["text"][:900]), sensitive=["sex"])
    with pytest.raises(FaircleanError, match="cannot tell people apart"):
        audit(named, Duplicates())
    paid = coarse.assign(pay=IDS["drawn"][:900])
    audit(Dataset(paid, sensitive=["sex"], features=["job", "pay"]), Duplicates()).assert_clean()


def test_copies_that_depend_on_what_a_number_means_get_a_question():
    rng = np.random.default_rng(0)
    frame = loans()[["sex", "job"]].assign(age=rng.integers(18, 90, 900), days=rng.poisson(9, 900))
    frame = pd.concat([frame, frame.head(60)], ignore_index=True)
    numbered = frame.assign(admission=IDS["drawn"])
    with pytest.raises(AssertionError, match=r"'admission'.*id="):
        audit(Dataset(numbered, sensitive=["sex"]), Duplicates()).assert_clean(0.5)
    told = audit(Dataset(numbered, sensitive=["sex"], id="admission"), Duplicates())
    assert told.flags.index.equals(frame.index[frame.duplicated()])
    told.assert_clean(0.5)


def test_only_training_rows_evict_and_are_evicted():
    frame = entered_twice()
    data = parsed(dataset(frame, entity=False))
    split = make_splits(data, np.arange(960), Settings())[0]
    kept = DROP.apply(on_split(Table.of(data, 0), split)).rows
    both_train = [row for row in COPIES if row in split.train and row - 900 in split.train]
    assert sorted(set(range(960)) - set(kept)) == both_train


def test_injected_copies_are_found_and_dropping_them_gives_the_model_of_the_truth():
    frame = loans().assign(id=IDS["text"][:900])
    data = inject_errors(dataset(frame, id="id"), "duplicates", rate={"female": 0.3})
    assert len(data) == 900 + round(0.3 * (frame["sex"] == "female").sum())
    assert parsed(data).raw["id"].is_unique
    found = audit(data, Duplicates()).table().iloc[0]
    assert (found["verdict"], found["precision"], found["recall"]) == ("disparate", 1, 1)
    assert set(quick(data, DROP).against_truth().table()["verdict"]) == {"unchanged"}
    assert set(quick(data, []).against_truth().table()["verdict"]) != {"unchanged"}


def test_a_deployed_model_decides_on_copies_too():
    settings = QUICK | {"models": ["log-reg"], "dropped": "deny", "fallback": True}
    search = FairCleaningSearch([DROP], baseline=DROP, **settings).fit(dataset(entered_twice()))
    rows = loans().drop(columns="repaid").dropna().head(20)
    both = search.predict(pd.concat([rows, rows.assign(sex=rows["sex"].str.title())]))
    assert both[:20].tolist() == both[20:].tolist()
    assert "yes" in both


def test_a_copy_cannot_be_imputed():
    with pytest.raises(FaircleanError, match="DropRows"):
        Cleaning(Duplicates(), Impute())


NIGHT = np.arange(960) % 3
IRREGULAR = {
    "one collision": np.where(np.arange(960) == 7, 3, np.arange(960)),
    "counted anew each night": np.arange(960) // 3,
    "a time stamp": pd.date_range("2026-03-01", periods=960, freq="7s"),
}


@pytest.mark.parametrize("kind", IRREGULAR)
def test_an_irregular_record_number_hides_no_copy(kind):
    frame = entered_twice().assign(night=NIGHT, entry=IRREGULAR[kind])
    assert audit(dataset(frame, time="night"), Duplicates()).flags.index.tolist() == COPIES

"""Which columns are features, which rows are held out, and which rows are one person."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import DataError, Dataset, UsageError, inject_errors
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.search.supervised import dataset_of

from ...support import dataset, loans

FEATURES = ["income", "debt", "savings", "noise", "job"]


def read(frame=None, **roles):
    return parsed(dataset(frame, **roles))


def people(data):
    return len(np.unique(data.person_ids))


def test_features_keep_their_order_and_may_name_what_a_cleaning_adds():
    data = read(features=["job", "ratio", "income"])
    assert list(data.features) == ["job", "income"]
    assert data.named_features == ("job", "ratio", "income")
    assert data.hidden == []
    more = data.with_features(["sex", "debt", "added"])
    assert list(more.features) == ["job", "income", "sex", "debt"]
    assert more.extra_features == ("sex", "debt", "added")
    assert more.named_features == data.named_features


def test_hidden_columns_are_those_that_the_user_did_not_exclude():
    frame = loans().assign(row=range(900), w=1.0, late=np.arange(900) % 3 == 0, tail=0.5)
    data = read(frame, ignore=["noise", "added"], weight="w", test="late")
    assert list(data.features) == ["income", "debt", "savings", "job", "tail"]
    assert data.hidden == ["sex", "row"]
    assert data.ignored == {"noise", "added"}
    more = data.with_features(["sex"])
    assert list(more.features) == ["income", "debt", "savings", "job", "sex", "tail"]
    assert more.hidden == ["row"]
    assert more.fingerprint != data.fingerprint
    fewer = data.with_open(["tail"])
    assert list(fewer.features) == ["income", "debt", "savings", "job"]
    assert fewer.hidden == ["sex", "row", "tail"]
    assert fewer.open_columns[-1] == "tail"
    assert fewer.ignored == {"noise", "added"}


def test_data_may_have_no_feature():
    assert read(loans()[["sex", "repaid"]]).features.shape == (900, 0)


def test_a_further_feature_needs_no_clean_values():
    data = read(truth=loans().drop(columns="sex")).with_features(["sex"])
    assert not data.truth.wrong["sex"].any()


def test_every_form_of_a_holdout_gives_the_same_rows(tmp_path):
    frame = loans().round(3)
    late = np.arange(900) >= 600
    frame[late].to_csv(path := tmp_path / "test.csv", index=False)
    forms = [
        read(frame, test=lambda f: f.index >= 600),
        read(frame.assign(late=late), test="late"),
        read(frame[~late], test=frame[late].iloc[:, ::-1]),
        read(frame[~late], test=path),
    ]
    for data in forms:
        np.testing.assert_array_equal(data.holdout, late)
        assert data.fingerprint == forms[0].fingerprint != read(frame).fingerprint


@pytest.mark.parametrize(
    ("roles", "error", "message"),
    [
        ({"test": lambda f: f["debt"] > 99}, DataError, "holds out none"),
        ({"test": lambda f: f["debt"] < 99}, DataError, "holds out all"),
        ({"test": "job"}, DataError, "True or False in every row"),
        ({"test": "jb"}, UsageError, "Did you mean 'job'"),
        ({"test": lambda f: True}, UsageError, "each of the 900 rows"),
        ({"test": loans().drop(columns="debt")}, DataError, "lacks 'debt'"),
        ({"test": loans(seed=1), "entity": "job"}, DataError, "shares 4 values of 'job'"),
        ({"test": loans(), "id": "debt"}, DataError, "shares 900 values of 'debt'"),
        ({"test": loans(), "time": "debt"}, UsageError, "test= and time="),
        ({"features": ["debt"], "ignore": ["debt"]}, UsageError, "Both features= and ignore="),
        ({"ignore": ["repaid"]}, UsageError, "is the label"),
        ({"favorable": None}, UsageError, "favorable=.*'yes'"),
        ({"label": None, "favorable": bool}, UsageError, "Without label="),
    ],
)
def test_roles_that_cannot_work_are_refused(roles, error, message):
    with pytest.raises(error, match=message):
        dataset(**roles)


def test_data_without_labels():
    frame = loans().drop(columns="repaid").assign(w=np.arange(900) % 3)
    batch = Dataset(frame, sensitive=["sex"], weight="w")
    data = parsed(batch)
    assert not data.has_labels
    assert not data.labels.any()
    np.testing.assert_array_equal(data.rows, np.flatnonzero(frame["w"]))
    assert data.remarks() == ["rows left out for a weight of 0: 300"]
    assert parsed(inject_errors(batch, "missing", rate=0.1)).truth.wrong["debt"].sum() == 90
    with pytest.raises(UsageError, match="has none"):
        inject_errors(batch, "labels", rate=0.1)


def test_unlabelled_rows_are_said_to_be_left_out_only_if_they_are():
    data = read(loans().assign(repaid=lambda f: f["repaid"].mask(f.index < 30)))
    assert len(data.counted_rows) == 900
    assert data.remarks() == ["rows left out for lack of a label: 30"]
    assert data.remarks(data.counted_rows) == []


def test_favorable_may_be_a_predicate():
    frame = loans()
    by_number = read(label="income", favorable=lambda income: income > 50)
    np.testing.assert_array_equal(by_number.labels, frame["income"] > 50)
    assert len(by_number.rows) == frame["income"].count()
    by_word = read(favorable=lambda word: word.startswith("y"))
    np.testing.assert_array_equal(by_word.labels, frame["repaid"] == "yes")


@pytest.mark.parametrize("name", ["customer_id", "CustomerID", "patient_nbr"])
def test_an_id_that_repeats_with_its_sensitive_values_is_asked_about(name):
    frame = pd.concat([loans(300).assign(**{name: range(300)})] * 3, ignore_index=True)
    assert people(read(frame)) == 300
    frame["noise"] = np.arange(900) / 7
    with pytest.raises(DataError, match=f"entity='{name}', or entity=False"):
        dataset(frame, features=FEATURES)
    assert people(read(frame, entity=name)) == 300
    assert people(read(frame, entity=False)) == 900


@pytest.mark.parametrize("branches", [5, 50, 2000, 50_000])
@pytest.mark.parametrize("minority", [0.4, 0.02])
def test_an_id_of_something_else_is_not_asked_about(branches, minority):
    for seed in range(5):
        branch = np.random.default_rng(seed).integers(branches, size=900)
        assert people(read(loans(seed=seed, minority=minority).assign(branch_id=branch))) == 900


def coarse(rows, columns, levels):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(levels, size=(rows, columns))).add_prefix("q")
    repaid = np.where(rng.logistic(size=rows) < frame["q0"] - levels / 2, "yes", "no")
    return frame.assign(sex=rng.choice(["male", "female"], rows), repaid=repaid)


@pytest.mark.parametrize(("columns", "levels"), [(2, 3), (4, 5), (3, 30)])
def test_rows_that_are_equal_by_chance_are_different_people(columns, levels):
    frame = coarse(8000, columns, levels).assign(word=lambda f: "grade " + f["q1"].astype(str))
    data = read(frame.assign(band=frame["q1"] // 2))
    assert len(np.unique(data.first_duplicate)) < 7700
    assert people(data) > 7920


@pytest.mark.parametrize("frame", [loans(), coarse(900, 12, 4)], ids=["measured", "coded"])
def test_copied_records_are_one_person(frame):
    copied = pd.concat([frame, frame[:100], frame[:10]])
    np.testing.assert_array_equal(read(copied).person_ids, np.r_[:900, :100, :10])
    assert people(read(copied, entity=False)) == 1010


def test_a_coarse_table_that_was_loaded_twice_has_each_person_twice():
    assert set(np.bincount(read(pd.concat([coarse(900, 2, 3)] * 2)).person_ids)) == {0, 2}


def test_a_rank_is_a_feature_and_a_row_number_is_not():
    frame = loans()
    frame = frame.assign(
        exam=frame["income"].rank(),
        standing=frame["debt"].rank(),
        class_rank=np.arange(900),
        key_account_revenue=np.arange(900) * 37,
        n=np.arange(900),
        shuffled=np.random.default_rng(1).permutation(900),
        last_name=[f"name {i % 150}" for i in range(900)],
    )
    data = read(frame.assign(email=[f"{i}@example.org" for i in range(900)]))
    assert data.identifiers == ["class_rank", "n", "shuffled", "last_name", "email"]
    assert data.open_columns == ("sex", "class_rank", "n", "shuffled", "last_name")


@pytest.mark.parametrize("name", ["balance", "balance_no"])
def test_numbers_that_repeat_are_a_feature_under_any_name(name):
    balance = (loans()["debt"] * 1000).astype(int)
    assert name in read(loans().assign(**{name: balance}), entity=False).features


def test_fractions_are_no_saved_index():
    assert "Unnamed: 0" in read(loans().rename(columns={"debt": "Unnamed: 0"})).features


def test_a_stated_role_leaves_no_column_open():
    frame = loans().assign(key=range(900))
    assert read(frame).open_columns == ("sex", "key")
    assert read(frame, id="key", ignore=["sex"]).open_columns == ()
    assert read(frame, features=["debt"]).open_columns == ()


def test_a_label_named_like_a_feature_does_not_replace_it():
    frame = loans()
    roles = {"sensitive": ["sex"], "favorable": True}
    kept = dataset_of(frame.drop(columns="repaid"), frame["debt"] < 20, **roles)
    np.testing.assert_array_equal(kept.features["debt"], frame["debt"])
    assert list(dataset_of(frame, frame["repaid"] == "yes", **roles).features) == FEATURES

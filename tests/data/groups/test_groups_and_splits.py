import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import DataError
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.data.generated import applicants
from pytest_fairclean.evaluation.splitting.splits import make_splits
from pytest_fairclean.settings import Settings

from ...support import dataset, last_check, loans, quick


def splits_of(data):
    return make_splits(parsed(data), parsed(data).rows, Settings())


def test_every_row_is_tested_once_per_repeat_in_stratified_folds():
    data = dataset()
    splits = splits_of(data)
    assert len({tuple(split.test) for split in splits}) == 20
    for repeat in range(4):
        tested = np.concatenate([split.test for split in splits if split.repeat == repeat])
        assert sorted(tested) == list(range(900))
    for split in splits:
        assert abs(parsed(data).labels[split.test].sum() - parsed(data).labels.sum() / 5) < 1
        assert np.ptp(np.bincount(split.roles[split.train])) <= 1


@pytest.mark.parametrize("roles", [{}, {"entity": "person"}])
def test_a_persons_rows_share_a_fold_inner_folds_included(roles):
    frame = pd.concat([loans(300).assign(person=np.arange(300))] * 3, ignore_index=True)
    if roles:
        frame["noise"] = np.arange(900.0) / 7
    for split in splits_of(dataset(frame, **roles)):
        assert pd.Series(split.roles).groupby(frame["person"]).nunique().max() == 1


def test_a_person_counts_once_in_the_interval():
    people = loans(1500).assign(person=np.arange(1500))
    visits = pd.concat([people] * 5, ignore_index=True).assign(noise=np.arange(7500) % 7)

    def width(data):
        row = quick(data, repeats=3).table("accuracy").iloc[0]
        return row.high - row.low

    once = width(dataset(people))
    assert width(dataset(visits, entity="person")) == pytest.approx(once, rel=0.25)
    assert width(dataset(visits.drop(columns="person"))) < 0.65 * once


def test_with_time_the_past_is_trained_on_and_the_future_tested():
    day = pd.Series(pd.to_datetime(np.random.default_rng(0).integers(60, size=900), unit="D"))
    data = dataset(loans().assign(day=day.astype(str)), time="day")
    splits = splits_of(data)
    assert len(splits) == 5 * 4
    assert all(day[split.train].max() < day[split.test].min() for split in splits)
    assert "day" not in parsed(data).features
    assert (
        "3 periods in time order" in last_check(quick(data).assert_not_worse)["settings"]["splits"]
    )


def test_with_time_and_entity_no_person_is_on_both_sides():
    frame = loans().assign(day=np.arange(900), person=np.arange(900) % 700)
    for split in splits_of(dataset(frame, time="day", entity="person")):
        assert not set(frame["person"][split.train]) & set(frame["person"][split.test])


@pytest.mark.parametrize("migrated", [200, 630, 800])
def test_all_that_follows_a_large_first_date_is_tested(migrated):
    month = np.append(np.zeros(migrated), 1 + np.arange(900 - migrated) % 36)
    splits = splits_of(dataset(loans().assign(month=month), time="month")).first_repeat
    assert len(splits) == 5
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(migrated, 900))


def test_time_needs_a_future():
    with pytest.raises(DataError, match="only one value"):
        quick(dataset(loans().assign(day=1), time="day"))


def test_weights_reach_the_fits_and_their_scale_does_not_matter(fits):
    frame = loans().assign(weight=lambda f: 1 + 3 * (f["repaid"] == "yes"))
    weighted = quick(dataset(frame, weight="weight"))
    assert fits[0].weights.max() == pytest.approx(4 * fits[0].weights.min())
    assert (
        weighted.predictions["cleaned"].mean() > quick(loans()).predictions["cleaned"].mean() + 0.1
    )
    scaled = quick(dataset(frame.assign(weight=1000 * frame["weight"]), weight="weight"))
    pd.testing.assert_frame_equal(weighted.table(), scaled.table())


def test_every_pair_of_groups_is_checked_and_the_worst_leads():
    frame = applicants(12_000)
    data = dataset(frame, sensitive=["region"], features=["income", "debt", "region"])
    result = quick(
        data,
        lambda f: f.assign(
            income=f["income"].mask(f["region"] == "east"),
            debt=f["debt"].mask(f["region"] == "east"),
        ),
        threshold=0.6,
    )
    table, sizes = result.table("equal_opportunity"), frame["region"].value_counts()
    assert (table["group"] == "everyone else").sum() == 1
    table = table[table["group"] != "everyone else"]
    assert len(table) == 15
    assert (sizes[table["reference"]].to_numpy() >= sizes[table["group"]].to_numpy()).all()
    hits_east = (table[["group", "reference"]] == "east").any(axis=1)
    assert (table["verdict"] == "worse").equals(hits_east)
    worst = table.loc[table["worsening"].idxmax()]
    with pytest.raises(AssertionError, match=f"^.*between {worst.reference} and {worst.group}"):
        result.assert_not_worse("equal_opportunity")


def test_intersect_adds_crossed_groups():
    frame = applicants(900)
    data = dataset(frame, sensitive={"sex": "male", "region": ["north", "south"]}, intersect=True)
    crossed = parsed(data).attributes[-1]
    assert [each.name for each in parsed(data).attributes] == ["sex", "region", "sex & region"]
    assert crossed.groups[0] == "male & north or south"
    expected = (frame["sex"] == "male") & frame["region"].isin(["north", "south"])
    np.testing.assert_array_equal(crossed.codes == 0, expected)
    assert len(quick(data, []).table("equal_opportunity")) == 1 + 1 + 6 + 1  # and everyone else


def test_a_tiny_group_is_named_whether_it_is_pooled_or_set_aside():
    frame = loans(6000)
    frame.loc[:4, "sex"] = "other"
    data = dataset(frame, sensitive=["sex"])
    pooled = last_check(quick(data).assert_not_worse, tolerance=0.1)
    assert {each["group"] for each in pooled["looser_bounds"]} >= {"other"}
    check = last_check(quick(data, min_group_size=30).assert_not_worse, tolerance=0.1)
    assert check["passed"]
    assert "set aside by min_group_size in sex: other (5 rows)" in check["notes"]
    with pytest.raises(AssertionError, match="fewer than two"):
        quick(data, min_group_size=3000).assert_not_worse(tolerance=0.1)

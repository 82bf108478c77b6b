"""Groups against one reference, bands of a number, and the unit of limits."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import (
    Against,
    Bands,
    DataError,
    Dataset,
    MissingValues,
    Predictions,
    UsageError,
    assess,
    audit,
)
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.data.generated import applicants


def attribute(cells, rule, **roles):
    return parsed(Dataset(pd.DataFrame({"g": cells}), sensitive={"g": rule}, **roles)).attributes[0]


def test_against_compares_each_value_with_the_reference_only():
    frame = applicants(600).assign(hired=lambda each: each.income > 50)
    data = Dataset(frame, sensitive={"region": Against("East")})
    table = assess(data, Predictions("hired")).table("demographic_parity")
    assert set(table.reference) == {"east"}
    assert sorted(table.group) == sorted(set(frame.region) - {"east"})


def test_against_has_no_pair_without_its_reference_and_covers_the_unknown():
    race = attribute(["a", "a", "b", "c", None], Against("c"))
    assert race.groups == ["c", "a", "b"]
    assert not len(race.pairs(np.array([False, True, True]))[0])
    assert np.array(race.finer().pairs()).tolist() == [[0, 0, 0], [1, 2, 3]]


@pytest.mark.parametrize("written", [float, str])
def test_bands_begin_at_their_edges_as_in_pandas(written):
    ages = pd.Series([18, 24.9, 25, 39, 40, 61, 62, 90, np.nan])
    age = attribute(ages.map(written, na_action="ignore"), Bands([25, 40, 62, 120]))
    names = ["under 25", "25 to under 40", "40 to under 62", "62 to under 120"]
    truth = pd.cut(ages, [0, 25, 40, 62, 120], right=False, labels=names)
    assert [age.groups[code] for code in age.codes[:-1]] == truth[:-1].tolist()
    assert (age.codes[-1], len(age.pairs()[0])) == (-1, 6)


@pytest.mark.parametrize("rule", [Bands([9, 17]), lambda code: code < 13], ids=["bands", "sides"])
@pytest.mark.parametrize("is_harmed", [False, True])
def test_ranges_of_a_few_numbers_do_not_hide_one_codes_harm(rule, is_harmed):
    rows = np.arange(9600)
    code = rows % 24 + 1
    is_hit = (rows // 24 % 20 == 0) | (is_harmed & np.isin(code, [3, 12, 13, 21]) & (rows % 5 < 1))
    frame = pd.DataFrame({"code": code, "pay": np.where(is_hit, np.nan, rows / 7), "x": rows / 3})
    data = Dataset(frame.assign(hired=~is_hit), sensitive={"code": rule})
    gates = (
        lambda: audit(data, MissingValues()).assert_no_disparity(0.05),
        lambda: assess(data, Predictions("hired")).assert_gap_below("demographic_parity", 0.08),
    )
    for gate in gates:
        if is_harmed:
            with pytest.raises(AssertionError, match="finer groups"):
                gate()
        else:
            gate()


def test_neither_a_rare_number_nor_one_of_many_is_a_group():
    assert attribute([1, 2, 3] * 10 + [77], Bands([2])).pooled.groups == ["1", "2", "3"]
    assert attribute(np.arange(900) % 60, Bands([40])).pooled is None


def test_a_float32_at_an_edge_is_in_the_band_that_begins_there():
    share = attribute(np.float32([0.1, 0.7, 0.9]), Bands([0.7]))
    assert [share.groups[code] for code in share.codes] == ["under 0.7", "from 0.7", "from 0.7"]


@pytest.mark.parametrize("edges", [[], [40, 25], [25, 25], ["25"], [np.nan]])
def test_bands_need_rising_numbers(edges):
    with pytest.raises(UsageError, match="rising order"):
        Bands(edges)


@pytest.mark.parametrize(
    ("cells", "rule", "message"),
    [
        (["young", "old"], Bands([25]), "holds words"),
        ([30, 31], Bands([25]), "from 30 to 31"),
        (["a", "b"], Against("c"), "never occurs"),
    ],
)
def test_a_rule_must_fit_its_column(cells, rule, message):
    with pytest.raises(DataError, match=message):
        attribute(cells, rule)


def test_against_takes_one_value():
    with pytest.raises(UsageError, match="one value"):
        Against(["a", "b"])


def test_only_amounts_have_a_unit():
    roles = {"task": "regression", "label": "debt", "favorable": "lower", "sensitive": ["sex"]}
    assert parsed(Dataset(applicants(50), limits_in="sd", **roles)).limits_in == "sd"
    with pytest.raises(UsageError, match="Choose from 'label', 'sd'"):
        Dataset(applicants(50), limits_in="hours", **roles)
    with pytest.raises(UsageError, match="task='regression'"):
        Dataset(applicants(50), limits_in="sd", sensitive=["sex"])

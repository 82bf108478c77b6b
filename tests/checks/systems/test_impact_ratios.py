"""The worked bias audit of New York City's rule (6 RCNY 5-301, Notice of Adoption, 2023)."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import DataError, Dataset, Predictions, UsageError, assess

SEX = {"male": (667, 1390, 1.00), "female": (555, 1181, 0.979), None: (100, 250, np.nan)}
RACE = {
    "Hispanic": (204, 408, 0.97),
    "White": (412, 797, 1.00),
    "Black": (170, 390, 0.84),
    "Pacific Islander": (52, 119, 0.85),
    "Asian": (302, 616, 0.95),
    "Native American": (18, 41, 0.85),
    "two or more": (96, 213, 0.87),
}
CROSSED = {
    "Hispanic": [(90, 205, 0.841), (82, 190, 0.827)],
    "White": [(215, 412, 1.000), (197, 385, 0.981)],
    "Black": [(95, 226, 0.806), (75, 164, 0.876)],
    "Pacific Islander": [(37, 87, 0.815), (15, 32, 0.898)],
    "Asian": [(167, 321, 0.997), (135, 295, 0.877)],
    "Native American": [(11, 24, 0.878), (7, 17, 0.789)],
    "two or more": [(52, 115, 0.866), (44, 98, 0.860)],
}


def applicants(selected, total, **values):
    return pd.DataFrame({"hired": np.arange(total) < selected, **values})


def ratios(parts, sensitive, **roles):
    data = Dataset(pd.concat(parts, ignore_index=True), sensitive=sensitive, **roles)
    return assess(data, Predictions("hired")).impact_ratios().set_index("group")


def test_by_sex_with_unknowns_counted():
    table = ratios([applicants(*SEX[sex][:2], sex=sex) for sex in SEX], ["sex"])
    assert list(table["people"]) == [1390, 1181, 250]
    assert list(table["selected"]) == [667, 555, 100]
    np.testing.assert_allclose(table["impact_ratio"], [1, 0.979, np.nan], atol=0.0005)
    # Katz's interval for a ratio of shares, which Fieller's is close to in large groups.
    error = np.sqrt(1 / 555 - 1 / 1181 + 1 / 667 - 1 / 1390)
    expected = 0.979 * np.exp(np.array([-1.96, 1.96]) * error)
    np.testing.assert_allclose(
        table.loc["female", ["low", "high"]].astype(float), expected, atol=0.003
    )


@pytest.mark.parametrize("sensitive", [["race"], {"race": "White"}])
def test_by_race_whether_or_not_the_checks_pool_it(sensitive):
    table = ratios([applicants(*RACE[race][:2], race=race) for race in RACE], sensitive)
    for race, (_, _, published) in RACE.items():
        assert table.loc[race, "impact_ratio"] == pytest.approx(published, abs=0.005)


def test_crossed():
    cells = {
        (sex, race): cell
        for race, both in CROSSED.items()
        for sex, cell in zip(["male", "female"], both, strict=True)
    }
    parts = [applicants(*cell[:2], sex=sex, race=race) for (sex, race), cell in cells.items()]
    table = ratios(parts, ["sex", "race"])
    for (sex, race), (_, _, published) in cells.items():
        assert table.loc[f"{sex} & {race}", "impact_ratio"] == pytest.approx(published, abs=0.0005)


def test_a_small_group_keeps_its_count_and_rate_and_gets_no_ratio():
    parts = [applicants(*RACE[race][:2], race=race) for race in RACE]
    table = ratios([*parts, applicants(4, 4, race="other")], ["race"], min_group_size=20)
    assert list(table.loc["other", ["people", "selected", "rate"]]) == [4, 4, 1]
    assert np.isnan(table.loc["other", "impact_ratio"])
    assert table.loc["White", "impact_ratio"] == 1


def test_scores_without_a_cut_off_are_split_at_the_median():
    parts = [
        applicants(50, 92, sex="male"),
        applicants(34, 76, sex="female"),
        applicants(7, 15, sex=None),
    ]
    frame = pd.concat(parts, ignore_index=True)
    frame["score"] = 200 * frame.pop("hired") + frame.index
    result = assess(Dataset(frame, sensitive=["sex"]), Predictions("score"))
    table = result.impact_ratios().set_index("group")
    np.testing.assert_allclose(table["rate"][:2], [0.543, 0.447], atol=0.0005)
    assert table.loc["female", "impact_ratio"] == pytest.approx(0.82, abs=0.005)
    assert table.loc["unknown sex", "people"] == 15
    with pytest.raises(UsageError, match="threshold="):
        result.assert_ratio_above("demographic_parity", 0.8)


def test_a_group_of_under_ten_people_is_never_the_reference():
    parts = [applicants(30, 100, race="a"), applicants(24, 100, race="b")]
    table = ratios([*parts, applicants(9, 9, race="c")], ["race"])
    np.testing.assert_allclose(table["impact_ratio"][["a", "b"]], [1, 0.8])
    assert ratios([*parts, applicants(10, 10, race="c")], ["race"])["impact_ratio"]["c"] == 1
    one_person = [part.assign(who=part.race + part.index.astype(str)) for part in parts] + [
        applicants(20, 20, race="c", who="c")
    ]
    assert ratios(one_person, ["race"], entity="who")["impact_ratio"]["a"] == 1


@pytest.mark.parametrize("unknown", ["Unknown", "Not available", "prefer_not_to_say"])
def test_a_value_that_may_mean_unknown_asks_before_it_is_the_reference(unknown):
    parts = [applicants(500, 1000, race="White"), applicants(225, 500, race="Black")]
    high, low = (applicants(selected, 100, race=unknown) for selected in (70, 45))
    with pytest.raises(DataError, match="na_values="):
        ratios([*parts, high], ["race"])
    result = assess(Dataset(pd.concat([*parts, high]), sensitive=["race"]), Predictions("hired"))
    assert "na_values=" in str(result)
    for table in (
        ratios([*parts, high], ["race"], na_values={"race": [unknown]}),
        ratios([*parts, low], ["race"]),
    ):
        np.testing.assert_allclose(table["impact_ratio"][["White", "Black"]], [1, 0.9])


def test_people_without_a_score_are_counted():
    frame = pd.DataFrame({"sex": ["m", "f", "x"] * 100, "score": np.linspace(0, 1, 300)})
    frame["score"] = frame.score.mask((frame.sex == "x") | (frame.sex == "f") & (frame.index < 90))
    for dropped, people in (None, [100, 70, 0]), ("deny", [100, 100, 100]):
        system = Predictions("score", threshold=0.5)
        result = assess(Dataset(frame, sensitive=["sex"]), system, dropped=dropped)
        table = result.impact_ratios().set_index("group").loc[["m", "f", "x"]]
        assert (list(table["people"]), list(table["unscored"])) == (people, [0, 30, 100])


def test_each_pair_of_columns_is_crossed():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(["p", "q"], 400) for name in "abc"})
    table = ratios([frame.assign(hired=rng.random(400) < 0.5)], list("abc"))
    assert list(table["attribute"].unique()) == ["a", "b", "c", "a & b", "a & c", "b & c"]


def test_a_crossing_of_many_groups_takes_little_memory_and_keeps_its_intervals():
    rng = np.random.default_rng(0)
    values = [f"g{number}" for number in range(40)]
    frame = pd.DataFrame({name: rng.choice(values, 40_000) for name in "ab"})
    frame["hired"] = rng.random(len(frame)) < 0.5
    result = assess(Dataset(frame, sensitive=["a", "b"], entity=False), Predictions("hired"))
    tracemalloc.start()
    table = result.impact_ratios().query("attribute == 'a & b'").set_index("group")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # the covariance of all 1,600 groups has 82 MB
    two = [table["impact_ratio"].idxmax(), table.dropna().index[-1]]
    frame["both"] = frame.a + " & " + frame.b
    alone = ratios([frame[frame.both.isin(two)]], ["both"], entity=False)
    figures = ["impact_ratio", "low", "high"]
    np.testing.assert_allclose(table.loc[two, figures], alone.loc[two, figures])

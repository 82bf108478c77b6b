"""The search for subgroups, on simulated people whose true rates are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import rel_entr

from pytest_fairclean import Dataset
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.data.groups.conditions import conditions_of
from pytest_fairclean.stats.likelihood import Sample
from pytest_fairclean.stats.subgroups import flagged_subgroups, harmed_subgroups


def patients(rows=5_000):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], rows),
            "language": rng.choice(["English", "Spanish", "Polish"], rows, p=[0.75, 0.15, 0.1]),
            "age": rng.integers(18, 91, rows),
            "ward": rng.integers(1, 7, rows),
            "cost": rng.lognormal(8, 1, rows),
        }
    )


def conditions_in(frame, missing=True, **roles):
    data = parsed(Dataset(frame, sensitive=["sex"], **{"entity": False} | roles))
    return conditions_of(data, np.arange(len(frame)), missing=missing)


def names_in(frame, **options):
    return [name for column in conditions_in(frame, **options) for name in column.names]


FRAME = patients()
CONDITIONS = conditions_in(FRAME)
PLANTED = ((FRAME["language"] == "Spanish") & (FRAME["age"] > 75)).to_numpy()


def draws(count, rates, rows=5_000):
    return np.random.default_rng(1).random((count, rows)) < rates


def overlap(found):
    return (found[0].rows & PLANTED).sum() / (found[0].rows | PLANTED).sum() if found else 0


def test_a_subgroup_has_the_figures_that_its_name_gives():
    (flags,) = draws(1, np.where(PLANTED, 0.48, 0.03))
    (found,) = flagged_subgroups(CONDITIONS, flags)
    language, age = found.conditions
    assert language == "language = Spanish"
    inside = (FRAME["language"] == "Spanish") & FRAME.eval(age)
    assert found.rows.tolist() == inside.tolist()
    assert overlap([found]) > 0.9
    assert found.people == inside.sum()
    assert (found.rate, found.rest_rate) == pytest.approx(
        (flags[inside].mean(), flags[~inside].mean())
    )
    assert 0 < found.low < 0.45 < found.high


def test_three_percent_who_lose_twenty_points_are_found():
    found = [flagged_subgroups(CONDITIONS, each) for each in draws(20, 0.07 + 0.2 * PLANTED)]
    assert sum(map(bool, found)) >= 19
    assert np.mean(list(map(overlap, found))) >= 0.8


@pytest.mark.parametrize("rate", [0.003, 0.07, 0.5])
def test_noise_is_no_subgroup(rate):
    assert sum(bool(flagged_subgroups(CONDITIONS, each, by=0)) for each in draws(40, rate)) <= 2


def test_a_condition_on_few_values_is_kept_where_it_helps_and_not_added_where_it_does_not():
    is_old, is_woman = (FRAME["age"] > 86).to_numpy(), (FRAME["sex"] == "f").to_numpy()
    for planted, length in (is_old & is_woman, 2), (is_old, 1):
        found = [flagged_subgroups(CONDITIONS, each) for each in draws(20, 0.07 + 0.25 * planted)]
        assert sum(len(each[0].conditions) == length for each in found if each) >= 18


@pytest.mark.parametrize("share", [0.012, 0.017, 0.035, 0.07])
def test_some_cut_fits_a_small_share_at_either_end(share):
    # The numbers are evenly spread, since in a thin tail privacy makes the cuts rounder.
    ranks = FRAME["cost"].rank(pct=True).to_numpy()
    costs = conditions_in(FRAME.assign(cost=ranks))[-1]
    named = costs.members[:, costs.bins]
    for end in ranks <= share, ranks > 1 - share:
        assert ((named & end).sum(axis=1) / (named | end).sum(axis=1)).max() >= 0.8


def test_two_subgroups_are_both_listed_once():
    (flags,) = draws(1, 0.03 + 0.6 * PLANTED + 0.1 * (FRAME["ward"] == 3).to_numpy())
    first, second = flagged_subgroups(CONDITIONS, flags)
    assert overlap([first]) > 0.9
    assert second.name == "ward = 3"


def test_a_difference_below_the_least_is_not_reported():
    (flags,) = draws(1, 0.03 + 0.1 * (FRAME["sex"] == "f").to_numpy())
    assert flagged_subgroups(CONDITIONS, flags)[0].name == "sex = f"
    assert not flagged_subgroups(CONDITIONS, flags, by=0.4)


def test_the_rows_of_one_person_count_once():
    ids = np.repeat(np.arange(500), 10)
    conditions = conditions_in(patients(500).iloc[ids].assign(person=ids), entity="person")
    runs = [each[ids] for each in draws(10, 0.07, 500)]
    assert all(flagged_subgroups(conditions, each) for each in runs)
    assert not any(flagged_subgroups(conditions, each, person_ids=ids) for each in runs)
    hit = runs[0] | (patients(500)["ward"] == 3).to_numpy()[ids]
    assert flagged_subgroups(conditions, hit, person_ids=ids)[0].name == "ward = 3"


def test_weights_set_the_rates_and_raise_no_alarm():
    weights = np.random.default_rng(2).lognormal(0, 1, 5_000)
    noise = [flagged_subgroups(CONDITIONS, each, weights=weights) for each in draws(20, 0.07)]
    assert sum(map(bool, noise)) <= 1
    (flags,) = draws(1, 0.03 + 0.6 * PLANTED)
    found = flagged_subgroups(CONDITIONS, flags, weights=weights)[0]
    assert found.rate == pytest.approx(np.average(flags[found.rows], weights=weights[found.rows]))


def test_a_loss_of_decisions_is_found_and_a_gain_or_churn_is_not():
    before, churn, hit = draws(3, np.array([[0.6], [0.02], [0.5]]))
    after = (before ^ churn) & ~(PLANTED & hit)
    (found,) = harmed_subgroups(CONDITIONS, before, after)
    assert overlap([found]) > 0.8
    assert found.rate == pytest.approx(before[found.rows].mean() - after[found.rows].mean())
    assert not harmed_subgroups(CONDITIONS, after, before)
    assert not harmed_subgroups(CONDITIONS, before, np.where(PLANTED, np.roll(before, 1), before))
    assert not harmed_subgroups(CONDITIONS, before, before)


def test_a_loss_in_one_refit_of_four_is_noise():
    before = np.ones((4, 5_000), dtype=bool)
    after = before.copy()
    after[0, PLANTED] = False
    assert not harmed_subgroups(CONDITIONS, before, after)
    assert harmed_subgroups(CONDITIONS, before, after[[0, 0, 0, 0]])


def test_a_subgroup_has_ten_people():
    for size in 9, 10:
        is_hit = np.arange(5_000) < size
        frame = FRAME.assign(a=np.arange(5_000) < 100, b=is_hit | (np.arange(5_000) > 4_000))
        found = flagged_subgroups(conditions_in(frame), is_hit)
        assert all(each.people >= 10 for each in found)
    assert found[0].people == 10


@pytest.mark.parametrize("features", [None, ["age"]])
def test_no_condition_shows_an_identifier_a_rare_value_or_one_persons_number(features):
    rows = np.arange(5_000)
    frame = FRAME.assign(
        email=[f"secret{n}@example.org" for n in rows],
        last_name=[f"secret{n % 40}" for n in rows],
        account_id=[f"secret{n // 3}" for n in rows],
        chart=[f"secret{n % 250}" for n in rows],
        language=FRAME["language"].mask(rows < 9, "secret tongue"),
        ward=FRAME["ward"].mask(rows < 9, 4711),
        token=np.resize(["secret a", "secret b"], 5_000),
    )
    names = names_in(frame, ignore=["token"], features=features)
    assert {"language = Polish", "ward = 3"} <= set(names)
    assert not [name for name in names if "secret" in name or "4711" in name]
    cuts = [float(name.split()[-1]) for name in names if name.startswith("cost")]
    assert len(cuts) > 30
    assert not set(cuts) & set(frame["cost"])


def test_conditions_on_dates_and_missing_cells_mean_what_they_say():
    seen = pd.Series(pd.date_range("2026", periods=5_000, freq="h")).mask(FRAME["ward"] == 1)
    frame = FRAME.assign(seen=seen, ward=FRAME["ward"].mask(FRAME["age"] > 80))
    for column in conditions_in(frame)[2:]:
        cells = frame[column.column]
        for place, name in enumerate(column.names):
            _, sign, value = name.split(maxsplit=2)
            if sign == "is":
                expected = cells.isna()
            else:
                test = {"=": cells.eq, "<=": cells.le, ">": cells.gt}[sign]
                expected = test(pd.Timestamp(value) if column.column == "seen" else float(value))
            assert column.rows(place).tolist() == expected.tolist(), name
    assert "seen is missing" in names_in(frame)
    assert "seen is missing" not in names_in(frame, missing=False)


@pytest.mark.parametrize("hits", [3, 40, 100])
def test_for_plain_flags_the_likelihood_is_the_binomial(hits):
    sample = Sample.of(np.arange(100) < hits, np.ones(100), np.arange(100))
    rate = hits / 100
    low = rate - sample.reach(4, 0)
    assert 200 * (rel_entr(rate, low) + rel_entr(1 - rate, 1 - low)) == pytest.approx(16, rel=1e-2)

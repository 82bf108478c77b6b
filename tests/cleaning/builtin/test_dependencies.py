"""Cells that break a rule: their flags, the vote on them, and the rules that are found."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.nightly import hospital, repairs
from pytest_fairclean import (
    BrokenDependencies,
    Cleaning,
    Dataset,
    FaircleanError,
    FairCleaningSearch,
    Impute,
    MissingValues,
    Vote,
    audit,
    inject_errors,
    sweep,
)
from pytest_fairclean.cleaning.detection import detect
from pytest_fairclean.cleaning.table import Table
from pytest_fairclean.data.dataset import parsed

from ...support import QUICK, assert_same, dataset, loans, quick

ZIP = {"zip": "city"}
VOTE = Cleaning(BrokenDependencies(ZIP), Vote())


def addresses(rows=900, seed=0):
    """Applicants in 30 postcodes of 6 cities, of which one repays less often."""
    frame = loans(rows, seed)
    zips = np.random.default_rng([seed, 2]).integers(30, size=rows)
    cities = np.array(["Aston", "Brill", "Corby", "Derry", "Ely", "Frome"])[zips % 6]
    repaid = frame["repaid"].mask((cities == "Ely") & (frame.index % 2 == 0), "no")
    return frame.assign(zip=10_000 + zips, city=cities, repaid=repaid)


def misplaced(frame, step=25):
    wrong = frame["city"].map({"Ely": "Aston"}).fillna("Ely")
    return frame.assign(city=frame["city"].mask(frame.index % step == 0, wrong))


def small(**columns):
    frame = pd.DataFrame({name: cells.split() for name, cells in columns.items()})
    return Dataset(frame.assign(sex=frame.index % 2), sensitive=["sex"], entity=False)


def found_in(frame, **roles):
    return detect(BrokenDependencies(), Table.of(parsed(dataset(frame, **roles)), 0))


@pytest.mark.parametrize(
    ("cities", "flagged", "mended"),
    [
        ("a a b", [2], "a a a"),
        ("a a a a b c", [4, 5], "a a a a a a"),
        ("a b", [0, 1], "a b"),
        ("a a a b b", [0, 1, 2, 3, 4], "a a a b b"),
        ("a a ?", [], "a a ?"),
    ],
)
def test_only_a_clear_majority_repairs(cities, flagged, mended):
    data = small(zip="z " * len(cities.split()), city=cities)
    assert audit(data, BrokenDependencies(ZIP)).flags.index.tolist() == flagged
    assert repairs.repaired(data, ZIP).raw["city"].tolist() == mended.split()


def test_a_rule_may_have_several_columns_on_each_side():
    data = small(a="p p p p p p", b="u u u v v v", c="1 1 2 2 2 2", d="k k k m k m")
    raw = repairs.repaired(data, {("a", "b"): ["c", "d"]}).raw
    assert raw["c"].tolist() == list("111222")
    assert raw["d"].tolist() == list("kkkmmm")


def test_a_mended_cell_is_a_key_in_the_next_round():
    data = small(zip="z z z z", city="a a a typo", state="s s s t")
    raw = repairs.repaired(data, {"city": "state", "zip": "city"}).raw
    assert set(raw["city"]) | set(raw["state"]) == {"a", "s"}


def test_two_cells_that_accuse_each_other_stay_until_a_third_decides():
    data = small(code="p p p q q q p", name="u u u v v v v", kind="k k k m m m k")
    both_ways = {"code": "name", "name": "code"}
    assert repairs.repaired(data, both_ways).raw.iloc[-1].tolist()[:2] == ["p", "v"]
    assert audit(data, BrokenDependencies(both_ways)).flags.index.tolist() == [6]
    decided = repairs.repaired(data, both_ways | {"kind": ["code", "name"]})
    assert decided.raw.iloc[-1].tolist()[:2] == ["p", "u"]


def test_the_vote_is_that_of_pandas():
    dirty, _ = repairs.postcodes(5_000)
    mended = repairs.repaired(Dataset(dirty, sensitive=["sex"], entity=False), ZIP)
    pd.testing.assert_frame_equal(mended.raw, repairs.pandas_vote(dirty))


def test_each_flag_names_its_rule():
    data = small(zip="z z z z", city="a a a b", state="t s s s")
    detection = detect(BrokenDependencies({"zip": ["city", "state"]}), Table.of(parsed(data), 0))
    causes = [(each.column, each.rule, each.rows.tolist()) for each in detection.by_rule("any")]
    assert causes == [("city", "zip -> city", [3]), ("state", "zip -> state", [0])]
    missing = detect(MissingValues(), Table.of(parsed(small(city="a ? a a")), 0))
    assert [(each.rule, each.rows.tolist()) for each in missing.by_rule("gap")] == [("gap", [1])]


def test_found_rules_are_listed_and_flag_the_planted_errors():
    detection = found_in(misplaced(addresses()))
    assert detection.notes == ["rules found: 'zip' -> 'city'"]
    assert np.flatnonzero(detection.rows).tolist() == list(range(0, 900, 25))


def test_no_found_rule_leads_to_the_label_or_a_sensitive_column():
    frame = misplaced(addresses())
    frame["repaid"] = np.where(frame["zip"] % 2, "yes", "no")
    detection = found_in(frame, sensitive=["city"], features=["zip", "city", "debt"])
    assert "no rule was found" in detection.notes[0]
    assert not detection.rows.any()


def test_a_common_value_is_no_rule():
    rng = np.random.default_rng(0)
    frame = addresses(3_000).assign(
        cover=rng.choice(["insured", "uninsured"], 3_000, p=[0.99, 0.01]),
        plan=rng.choice([f"plan {n}" for n in range(8)], 3_000, p=[0.965] + 7 * [0.005]),
        claims=rng.poisson(0.03, 3_000),
    )
    assert not found_in(frame).rows.any()


def test_a_persons_own_rows_show_no_rule():
    frame = loans(300).assign(person=range(300)).loc[np.repeat(range(300), 5)]
    frame.iloc[::50, frame.columns.get_loc("job")] = "retired"
    assert not found_in(frame.reset_index(drop=True), entity="person").rows.any()


def test_a_second_town_in_a_postcode_is_no_error():
    frame = addresses(3_000)
    frame.loc[frame.index[frame["zip"] == 10_000][:15], "city"] = "Hamlet"
    assert not found_in(frame).rows.any()


def test_a_found_rule_does_not_erase_a_minority_that_it_does_not_fit():
    frame = addresses(3_000).assign(home=np.where(np.arange(3_000) < 40, "boat", "house"))
    frame.loc[frame["home"] == "boat", "city"] = "Afloat"
    assert found_in(frame).rows.sum() == 40
    assert repairs.repaired(dataset(frame)).raw.equals(frame)


def test_on_the_hospital_benchmark(paper_folder):
    dirty, clean = (hospital.read(paper_folder, kind) for kind in ("dirty", "clean"))
    data = hospital.dataset(dirty)
    for rules, least in (hospital.rules(paper_folder), 0.92), (None, 0.90):
        assert repairs.scores(dirty, clean, repairs.repaired(data, rules).raw)["F1"] >= least


def test_found_rules_leave_the_papers_data_alone(paper_folder):
    for result in repairs.on_sound_data(paper_folder):
        assert result["changed"] <= result["of"] / 1000


@pytest.mark.parametrize("rules", [ZIP, None])
def test_a_comparison_scores_what_the_clean_table_would(rules):
    clean = addresses()
    result = quick(misplaced(clean), Cleaning(BrokenDependencies(rules), Vote()))
    expected = quick(clean, []).predictions["cleaned"]
    assert result.predictions["cleaned"].equals(expected)
    assert not result.predictions["baseline"].equals(expected)


def test_a_function_after_the_vote_gets_the_mended_cells():
    def lower(frame):
        return frame.assign(city=frame["city"].str.lower())

    dirty = misplaced(addresses())
    assert_same(quick(dirty, [VOTE, lower]), quick(dirty, VOTE))


def test_typos_are_injected_repaired_explained_and_swept():
    data = inject_errors(dataset(addresses()), "typos", rate={"female": 0.1}, columns=["city"])
    result = quick(data, VOTE)
    errors = result.repair_errors().set_index("group")
    assert errors.loc["female", "errors"] > 20
    assert errors[["unrepaired", "spoiled"]].to_numpy().sum() == 0
    assert set(result.against_truth().table()["verdict"]) == {"unchanged"}
    assert "city" in str(result.explain("equal_opportunity"))
    others = [VOTE, Cleaning(BrokenDependencies(ZIP), Impute())]
    assert sweep(data, others, model="log-reg", **QUICK).table()["cleaning"].nunique() == 2


def test_a_deployed_vote_mends_a_single_new_row():
    clean = addresses()
    data = dataset(misplaced(clean))
    search = FairCleaningSearch([VOTE], baseline=VOTE, models=["log-reg"], fallback=True, **QUICK)
    row = clean.drop(columns="repaid").iloc[[1]]
    expected = search.fit(data).predict_proba(row)
    np.testing.assert_allclose(search.predict_proba(row.assign(city="Nowhere")), expected)
    strangers = pd.concat([row] * 4).assign(zip=10_030, city=["Ely", "Aston", "Aston", "Aston"])
    alone = search.predict_proba(strangers.head(1))
    np.testing.assert_allclose(search.predict_proba(strangers)[:1], alone, rtol=1e-6)


def test_a_new_batch_is_held_to_the_earlier_ones_majorities():
    new = addresses(seed=1)
    new.loc[new["zip"] == 10_000, "city"] = "Ely"
    result = audit(dataset(new), BrokenDependencies(), baseline=dataset(addresses()))
    assert result.flags.index.equals(new.index[new["zip"] == 10_000])


@pytest.mark.parametrize("rules", [None, ZIP, {("zip", "sex"): "city"}])
def test_keys_that_the_earlier_batch_lacks_are_held_to_the_new_ones_majority(rules):
    clean = addresses(seed=1)
    moved = clean["zip"] >= 10_015
    clean.loc[moved, "zip"] += 500
    clean.loc[moved, "city"] += " Vale"
    detector, earlier = BrokenDependencies(rules), dataset(addresses())
    audit(dataset(clean), detector, baseline=earlier).assert_clean()
    result = audit(dataset(misplaced(clean)), detector, baseline=earlier)
    assert result.flags.index.tolist() == list(range(0, 900, 25))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: BrokenDependencies(["zip", "city"]), "maps columns"),
        (lambda: BrokenDependencies({}), "Leave it out"),
        (lambda: BrokenDependencies({"zip": "zip"}), "none on both"),
        (lambda: Cleaning(MissingValues(), Vote()), "needs rules"),
        (lambda: Cleaning(BrokenDependencies({"zip": "citty"}), Vote()), "Did you mean 'city'"),
        (lambda: Cleaning(BrokenDependencies({"repaid": "city"}), Vote()), "may not look at the"),
    ],
)
def test_misuse_is_refused_before_any_fit(make, message, fits):
    with pytest.raises(FaircleanError, match=message):
        quick(addresses(), make())
    assert not fits

"""Gaps among people with like controls, against published figures and known truths."""

from contextlib import suppress

import matplotlib.backends.backend_svg  # noqa: F401  (pytester would unload it after each run)
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pytest_fairclean.report.formats.charts  # noqa: F401
from pytest_fairclean import (
    Against,
    CheckFailed,
    DataError,
    Dataset,
    Predictions,
    UsageError,
    assess,
    compare,
    sweep,
)
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.wording.text import message

from ...report_support import read_report
from ...support import FILL, QUICK, dataset, last_check, quick
from ...test_docs import blocks

# From Bickel, Hammel and O'Connell (Science, 1975), as in the data set UCBAdmissions of R.
# Men admitted and rejected, then women admitted and rejected.
BERKELEY = {
    "A": (512, 313, 89, 19),
    "B": (353, 207, 17, 8),
    "C": (120, 205, 202, 391),
    "D": (138, 279, 131, 244),
    "E": (53, 138, 94, 299),
    "F": (22, 351, 24, 317),
}
PARITY = "demographic_parity"


def admissions():
    kinds = [("men", True), ("men", False), ("women", True), ("women", False)]
    rows = [
        (department, *kind, count)
        for department, counts in BERKELEY.items()
        for kind, count in zip(kinds, counts, strict=True)
    ]
    return pd.DataFrame(rows, columns=["department", "sex", "admitted", "count"])


def applicants(rows=8000, shift=0.7, seed=0):
    """The group b has lower scores. `fair` reads the controls alone, and `unfair` the group too."""
    rng = np.random.default_rng(seed)
    group = rng.choice(["a", "b"], rows, p=[0.7, 0.3])
    bureau = rng.normal(700 - 50 * shift * (group == "b"), 50)
    debt = rng.lognormal(-1.2, 0.4, rows)
    fair = (bureau > 660) & (debt < 0.43)
    return pd.DataFrame(
        {
            "group": group,
            "bureau": bureau,
            "debt": debt,
            "fair": fair,
            "stricter": fair & (bureau > 675),
            "unfair": fair & ((group == "a") | (rng.random(rows) > 0.2)),
        }
    )


def described(frame=None, **roles):
    roles = {"sensitive": {"group": "a"}, "controls": ["bureau", "debt"]} | roles
    return Dataset(applicants() if frame is None else frame, **roles)


@pytest.mark.parametrize("as_weights", [False, True])
def test_berkeley_favors_men_overall_and_women_within_departments(as_weights):
    frame = admissions()
    roles = {"weight": "count"}
    if as_weights:  # ten rows of each kind, as a figure needs ten people
        frame = frame.loc[frame.index.repeat(10)]
    else:
        frame, roles = frame.loc[frame.index.repeat(frame["count"])], {}
    data = Dataset(frame, sensitive={"sex": "men"}, controls=["department"], entity=False, **roles)
    result = assess(data, Predictions("admitted"))
    raw, adjusted = result.table().iloc[0], result.table(adjusted=True).iloc[0]
    assert round(100 * raw["gap"], 2) == round(100 * adjusted["raw_gap"], 2) == 14.16
    assert round(100 * adjusted["gap"], 2) == round(100 * raw["adjusted_gap"], 2) == -4.26
    assert adjusted["left_out"] == 0


def test_a_rule_that_reads_the_controls_alone_has_a_raw_gap_and_no_adjusted_one():
    result = assess(described(), Predictions("fair"))
    with pytest.raises(CheckFailed, match=r"raw +adjusted"):
        result.assert_gap_below(PARITY, 0.03)
    check = last_check(result.assert_gap_below, PARITY, 0.03, adjusted=True)
    assert check["passed"]
    assert "among people alike in bureau, debt; the raw gap is 2" in check["headline"]
    result.assert_ratio_above(PARITY, 0.95, adjusted=True)


def test_an_adjusted_pass_gives_the_worst_raw_figure_and_warns_if_it_breaks_the_limit():
    frame = applicants(16_000).assign(site=np.tile(["x", "y"], 8000))
    frame["score"] = np.select([frame["bureau"] > 690, frame["bureau"] > 600], [0.9, 0.6], 0.1)
    frame.loc[frame.index % 20 == 1, "score"] = 0.1  # so that the sites lead among like people
    data = described(frame, sensitive={"group": "a", "site": "x"}, controls=["bureau"])
    result = assess(data, Predictions("score", higher_is_better=True))
    rates = (frame["score"] >= 0.8).groupby(frame["group"]).mean()
    scope = {"thresholds": [0.5, 0.8], "adjusted": True}

    check = last_check(result.assert_ratio_above, PARITY, 0.8, **scope)
    raw = f"{rates['b'] / rates['a']:.2f}"
    assert check["passed"]
    assert f"lowest raw ratio is {raw}, between a and b (group) at 0.8." in check["headline"]
    assert f"a raw ratio of {raw} is below the limit of 0.80" in check["warnings"][0]
    check = last_check(result.assert_gap_below, PARITY, 0.1, **scope)
    assert f"raw gap of {100 * (rates['a'] - rates['b']):.1f} points is" in check["warnings"][0]

    assert not last_check(result.assert_ratio_above, PARITY, 0.4, **scope)["warnings"]
    assert not last_check(result.assert_gap_below, PARITY, 0.4, **scope)["warnings"]
    with pytest.raises(CheckFailed, match=r"group at 0\.8 +people"):
        result.assert_ratio_above(PARITY, 0.8, thresholds=[0.5, 0.8])


def test_a_rule_that_reads_the_group_keeps_its_gap():
    result = assess(described(), Predictions("unfair"))
    check = last_check(result.assert_ratio_above, PARITY, 0.9, adjusted=True)
    assert check["verdict"] == "beyond limit"
    assert check["findings"][0]["low"] < 0.8 < check["findings"][0]["high"]


def test_a_change_is_judged_among_like_people_only_when_asked():
    stricter, unfair = (
        compare(described(applicants(30_000)), Predictions(each), baseline=Predictions("fair"))
        for each in ("stricter", "unfair")
    )
    with pytest.raises(CheckFailed, match="worsens demographic parity"):
        stricter.assert_not_worse()
    stricter.assert_not_worse(adjusted=True)
    with pytest.raises(CheckFailed, match="the adjusted selection rate gap grows"):
        unfair.assert_not_worse(adjusted=True)


def test_undoing_a_harm_improves_the_adjusted_gap():
    result = compare(described(), Predictions("fair"), baseline=Predictions("unfair"))
    result.assert_improves(adjusted=True, attribute="group")


def test_people_without_a_counterpart_are_left_out_and_counted():
    frame = applicants().assign(branch="town")
    remote = frame.index[frame["group"] == "b"][:900]
    frame.loc[remote, ["branch", "fair"]] = "remote", False
    result = assess(described(frame, controls=["bureau", "debt", "branch"]), Predictions("fair"))
    check = last_check(result.assert_gap_below, PARITY, 0.03, adjusted=True)
    assert 900 <= check["adjusted_gaps"][0]["left_out"] < 1000
    assert "no counterpart" in check["warnings"][-1]


@pytest.mark.parametrize("control", ["proxy", "bureau"])
def test_a_control_that_tells_the_groups_apart_never_passes(control):
    frame = applicants(shift=5).assign(proxy=lambda f: f["group"] + " street")
    result = assess(described(frame, controls=[control]), Predictions("fair"))
    with pytest.raises(CheckFailed, match="nearly tells the groups apart"):
        result.assert_gap_below(PARITY, 0.5, adjusted=True)


def test_missing_controls_are_alike():
    frame = applicants()
    is_thin = np.random.default_rng(1).random(len(frame)) < np.where(
        frame["group"] == "b", 0.4, 0.1
    )
    frame = frame.assign(bureau=frame["bureau"].mask(is_thin), fair=frame["fair"] & ~is_thin)
    assess(described(frame), Predictions("fair")).assert_gap_below(PARITY, 0.03, adjusted=True)


def test_each_pair_has_the_gap_that_it_has_alone():
    frame = applicants()
    frame.loc[:1999, "group"] = frame["group"][:2000].replace("b", "c")
    roles = {"controls": ["band"], "entity": False}
    frame["band"] = pd.cut(frame["bureau"], [0, 660, 700, 2000]).astype(str)
    data = described(frame, sensitive={"group": Against("a")}, **roles)
    table = assess(data, Predictions("unfair")).table(adjusted=True).set_index("group")
    for group in "bc":
        pair = frame[frame["group"].isin(["a", group])]
        rates = pair.pivot_table("unfair", "band", "group")
        gap = (rates["a"] - rates[group]) @ pair["band"].value_counts(normalize=True)
        assert table["gap"][group] == pytest.approx(gap)


def test_copies_of_a_person_do_not_narrow_the_interval():
    frame = applicants(2000).reset_index(names="person")
    once, thrice = (
        assess(described(each, entity="person"), Predictions("unfair")).table(adjusted=True).iloc[0]
        for each in (frame, pd.concat([frame] * 3, ignore_index=True))
    )
    assert thrice["high"] - thrice["low"] == pytest.approx(once["high"] - once["low"], rel=0.1)


def test_amounts_are_adjusted_in_the_labels_units():
    frame = applicants()
    frame["offer"] = 40 * frame["bureau"] - 9000 * frame["debt"] - 500 * (frame["group"] == "b")
    data = described(frame, task="regression", favorable="higher", limits_in="label")
    result = assess(data, Predictions("offer"))
    row = result.table(adjusted=True).iloc[0]
    assert row["raw_gap"] > 1500
    assert row["low"] < 500 < row["high"] < 520
    result.assert_gap_below("mean_parity", 600, adjusted=True)


def test_trained_models_and_sweeps_are_adjusted_alike():
    data = dataset(controls=["income"])
    table = quick(data, repeats=2).table(adjusted=True, thresholds=[0.4, 0.6])
    swept = sweep(data, {"fill": FILL}, model="log-reg", **QUICK | {"repeats": 2})
    found = swept.table(adjusted=True, thresholds=[0.4, 0.6])
    figures = ["threshold", "cleaned", "raw_cleaned", "low", "high"]
    pd.testing.assert_frame_equal(found[figures], table[figures])
    assert (table["cleaned"] != table["raw_cleaned"]).all()
    check = last_check(swept.assert_any_safe, adjusted=True, rule_out=0.3, prefer="fairness")
    assert check["candidates"][0]["rate"] == "adjusted selection rate"
    assert "widest raw gap" in check["warnings"][-1]


@pytest.mark.parametrize(
    ("roles", "error"),
    [
        ({"controls": ["bureaux"]}, "Did you mean 'bureau'"),
        ({"controls": ["group"]}, "Both sensitive= and controls="),
        ({"controls": ["fair"], "label": "fair", "favorable": True}, "is the label"),
        ({"controls": ["name"]}, "300 categories"),
        ({"controls": ["nothing"]}, "has no values"),
        ({"controls": None}, r"Dataset\(controls="),
        ({"controls": ["fair"]}, "both the prediction and a control"),
    ],
)
def test_unusable_controls_are_refused(roles, error):
    frame = applicants(300).assign(name=lambda f: "n" + f.index.astype(str) + "x", nothing=np.nan)
    with pytest.raises((UsageError, DataError), match=error):
        assess(described(frame, **roles), Predictions("fair")).table(adjusted=True)


def test_a_metric_that_cannot_be_adjusted_is_refused():
    result = assess(described(label="fair", favorable=True), Predictions("unfair"))
    with pytest.raises(UsageError, match="Check 'equal_opportunity' in an assertion without it"):
        result.assert_gap_below("equal_opportunity", 0.1, adjusted=True)


def test_an_outlying_control_does_not_swing_the_gap():
    frame = applicants(3000)
    frame.loc[frame.index[frame["group"] == "a"][:3], ["debt", "fair"]] = 300_000, False
    assess(described(frame), Predictions("fair")).assert_gap_below(PARITY, 0.04, adjusted=True)


def test_everyone_else_has_a_raw_gap_beside_the_adjusted_one():
    frame = applicants()
    frame.loc[:199, "group"] = "c"
    frame.loc[:4, "group"] = "d"
    data = described(frame, sensitive={"group": Against("a")})
    result = compare(data, Predictions("unfair"), baseline=Predictions("fair"))
    table = result.table(adjusted=True).set_index("group")
    rates = frame["unfair"].groupby(frame["group"] == "a").mean()
    assert list(table.index) == ["b", "c", "everyone else"]
    assert table["raw_cleaned"]["everyone else"] == pytest.approx(rates[True] - rates[False])
    gaps = last_check(result.assert_not_worse, adjusted=True)["adjusted_gaps"]
    assert [each["group"] for each in gaps] == list(table.index)


def test_a_pooled_value_is_adjusted_by_itself_too():
    frame = applicants(12_000)
    harmed = frame.index[frame["group"] == "b"][:400]
    frame.loc[harmed, "group"] = "c"
    frame.loc[harmed, "unfair"] &= frame["debt"] > 0.25
    frame["new"] = frame["unfair"].where(frame["group"] == "c", frame["fair"])
    result = assess(described(frame), Predictions("new"))
    check = last_check(result.assert_gap_below, PARITY, 0.08, adjusted=True)
    finding = check["findings"][0]
    rates = frame["new"].groupby(frame["group"]).mean()
    assert f"raw gap between a and c is {100 * (rates['a'] - rates['c']):.1f}" in check["headline"]
    assert (finding["group"], finding["verdict"]) == ("c", "beyond limit")
    assess(described(frame), Predictions("fair")).assert_gap_below(PARITY, 0.08, adjusted=True)


def test_the_marker_offered_for_one_gap_excuses_no_other():
    frame = applicants().assign(score=lambda f: 0.1 + 0.4 * f["fair"] + 0.4 * f["unfair"])
    result = assess(described(frame), Predictions("score", higher_is_better=True))

    def check(risks, **scope):
        checks = []
        with using(Context(on_check=checks.append, accepted_risks=risks)), suppress(CheckFailed):
            result.assert_gap_below(PARITY, 0.05, **scope)
        return checks[0]

    offered = check([], thresholds=[0.7]).offered_risks
    assert "threshold=0.7, adjusted=False" in message(check([], thresholds=[0.7]))
    assert check(offered, thresholds=[0.7]).passed
    assert not check(offered, thresholds=[0.7], adjusted=True).passed
    assert not check(offered, thresholds=[0.3, 0.7]).passed


def test_the_lenders_recipe_files_a_report(pytester):
    rng = np.random.default_rng(0)
    rows = 24_000
    race = rng.choice(["White", "Black", "Hispanic", "Asian"], rows, p=[0.5, 0.2, 0.15, 0.15])
    bureau = rng.normal(700 - 25 * (race == "Black"), 50)
    debt = rng.lognormal(-1.2, 0.4, rows)
    chance = expit((bureau - 660) / 30 - 3 * (debt - 0.3))
    frame = pd.DataFrame({"race": race, "bureau_score": bureau, "debt_ratio": debt})
    frame["age"] = rng.integers(18, 75, rows)
    frame["repaid"] = np.where(rng.random(rows) < chance, "yes", "no")
    pytester.makepyfile(test_lending=blocks("docs/how-to/scores.md", "python")[0])
    arguments = blocks("docs/how-to/scores.md", "console")[0].split()[1:]

    frame.assign(p_repaid=chance).to_csv(pytester.path / "applications.csv", index=False)
    pytester.runpytest("-W", "error", *arguments).assert_outcomes(passed=2)
    gaps = read_report(pytester.path / "fair-lending.json")["checks"][0]["adjusted_gaps"]
    assert len(gaps) == 2 * (3 + 6)
    black = next(each for each in gaps if (each["group"], each["threshold"]) == ("Black", 0.8))
    approved = pd.Series(chance >= 0.8).groupby(race).mean()
    assert black["raw_ratio"] == pytest.approx(approved["Black"] / approved["White"])
    assert black["raw_ratio"] < 0.8 < 0.97 < black["adjusted_ratio"]
    page = (pytester.path / "fair-lending.html").read_text("utf-8")
    for title in "Adjusted gaps beside the raw ones", "by threshold", "Calibration by race":
        assert title in page

    marked_down = chance * np.where(race == "Hispanic", 0.88, 1)
    frame.assign(p_repaid=marked_down).to_csv(pytester.path / "applications.csv", index=False)
    pytester.runpytest().assert_outcomes(failed=2)

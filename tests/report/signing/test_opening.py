"""The first page says what was shown, and never more."""

from dataclasses import replace

import pandas as pd
import pytest

from pytest_fairclean import Dataset, MissingValues, audit
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.records.checks import AcceptedRisk, Selection
from pytest_fairclean.report.records.reasons import Disagreement, Question, TooFewPeople, Way
from pytest_fairclean.report.records.run import Commit, Coverage, Entry, Run
from pytest_fairclean.report.signing.opening import opening
from pytest_fairclean.report.signing.prose import without_advice
from pytest_fairclean.report.signing.sentences import name_of
from pytest_fairclean.report.wording.text import headline

from ...checks.judging.counted import compared, group
from ...report_support import comparison_check, finding

RISK = AcceptedRisk(metric="equal_opportunity", up_to=0.06, until="2099-01-01", by="us", reason="x")
HARMLESS = finding(verdict="not worse", cleaned=0.02, worsening=0.0, low=-0.01, high=0.01)
WAYS = (
    Way(conditions=("if not",), rate="recall", baseline=0.02, cleaned=0.02, high=0.01),
    Way(conditions=("if they are denied",), rate="recall", baseline=0.02, cleaned=0.2, high=0.21),
)


def entry(*findings, outcome=None, **changes):
    check = comparison_check(*findings, **changes)
    outcome = outcome or ("passed" if check.passed else "failed")
    return Entry(test="t.py::test_it", outcome=outcome, headline=headline(check), check=check)


def unsure(*reasons):
    return entry(finding(verdict="inconclusive", low=-0.01, reasons=reasons))


def page_of(*entries, **changes):
    checks = [each for each in entries if each.check]
    unchecked = [each for each in entries if not each.check]
    return opening(Run(created="", versions={}, checks=checks, unchecked=unchecked, **changes))


PASS = entry(HARMLESS, rates=[])
WARNED = entry(HARMLESS, rates=[], warnings=["all lose"])
WITH_A_LOSS = entry(HARMLESS)
ACCEPTED = entry(finding(accepted=True), passed=True, accepted_risks=[RISK])
CRASH = Entry(test="t", outcome="error", headline="The test raised KeyError.")
SKIP = Entry(test="t", outcome="skipped", headline="The test was skipped: no data")


@pytest.mark.parametrize(
    ("given", "result", "words"),
    [
        (entry(finding()), "Harm found", "grows from 2.0 to 6.0 points, with female lower."),
        (entry(finding(), outcome="xfailed"), "Harm found", "grows"),
        (unsure(), "Too little evidence", "of +4.0 points, which may truly be +5.2. The limit on"),
        (unsure(TooFewPeople(group="f", people=4, needed=10)), "Too little evidence", "4 people"),
        (unsure(Question(why="it saw the rows", advice="pass test=")), "Open question", "rows."),
        (unsure(Disagreement(questions=("?",), ways=WAYS)), "Open question", "2.0 to 20.0 points"),
        (entry(HARMLESS, assertion="assert_improves", passed=False), "No gain shown", "no clear"),
        (ACCEPTED, "Accepted risk", "grows from 2.0 to 6.0"),
        (PASS, "Passed", "Rules out that the recall gap worsens by 3.0 points or more."),
        (WARNED, "Passed", "or more. Warning: all lose."),
        (WITH_A_LOSS, "Passed", "But the recall of female (sex) falls from 78.0% to 74.0%."),
        (CRASH, "Crashed", "unknown"),
        (SKIP, "Skipped", "no data"),
    ],
)
def test_a_line_tells_harm_from_doubt_and_from_no_verdict(given, result, words):
    (line,) = page_of(given).lines
    assert line.result.label == result
    assert words in line.found


@pytest.mark.parametrize(
    ("entries", "changes", "outcome", "tone"),
    [
        ([PASS, PASS], {}, "All 2 checks passed", "good"),
        ([PASS], {"coverage": Coverage(paths=["tests"])}, "The one check passed", "good"),
        ([PASS, entry(finding())], {}, "Harm was found in 1 of 2 checks", "bad"),
        ([entry(finding(), outcome="xfailed")], {}, "Harm was found in 1 of 1 check", "bad"),
        ([PASS, unsure()], {}, "No answer was reached in 1 of 2 checks", "open"),
        ([PASS, ACCEPTED], {}, "1 of 2 checks passed only by an accepted risk", "open"),
        ([PASS, CRASH], {}, "Incomplete: not every check could be made", "open"),
        ([PASS], {"cut_short": "killed"}, "Incomplete: not every check could be made", "open"),
        ([PASS], {"other_failures": 1}, "The one check passed, but other tests failed", "open"),
        (
            [WARNED],
            {},
            "The one check passed, with remarks",
            "open",
        ),
        ([WITH_A_LOSS], {}, "The one check passed, with remarks", "open"),
        ([replace(PASS, reruns=1)], {}, "The one check passed, with remarks", "open"),
        ([SKIP], {}, "Nothing was checked", "open"),
    ],
)
def test_the_outcome_is_the_gravest_thing_that_is_true(entries, changes, outcome, tone):
    page = page_of(*entries, **changes)
    assert (page.outcome, page.tone) == (outcome, tone)


@pytest.mark.parametrize("given", [PASS, ACCEPTED, unsure(), entry(finding())])
def test_any_outcome_says_that_a_run_was_partial(given):
    for page in page_of(given, SKIP), page_of(given, coverage=Coverage(deselected=3)):
        assert page.outcome.endswith("and not everything was checked")
        assert page.tone != "good"


def test_each_count_says_what_it_counts():
    page = page_of(PASS, CRASH, PASS, entry(finding(), outcome="xfailed"), other_failures=2)
    counts = [count for count, _ in page.counts]
    assert counts == ["Harm found (1 check)", "Crashed (1 test)", "Passed (2 checks)"]
    assert "the failure of check 1. That does not make it an accepted risk" in page.cautions[0]
    assert page.cautions[1] == "2 other tests failed in the same run."


def test_a_harm_within_the_tolerance_is_not_hidden_by_the_pass():
    tolerated = entry(finding(verdict="not worse"), limits={"tolerance": 0.05, "rule_out": 0.08})
    assert "tolerated: the recall gap" in page_of(tolerated).lines[0].found


def test_a_cut_off_that_moves_is_given_for_both_sides():
    rule = {"score": "risk", "selection_rate": None, "higher_is_better": False, "share": 0.3}
    selections = [Selection(threshold=at, **rule) for at in (0.2, 0.1)]
    (line,) = page_of(entry(finding(), selections=selections)).lines
    assert "cut-off at a risk of 0.1 (before: cut-off at a risk of 0.2)" in line.system


def test_uncommitted_changes_are_said():
    assert "not committed" in page_of(git=Commit(commit="abc", dirty=True)).stamp
    assert "not committed" not in page_of(git=Commit(commit="abc", dirty=False)).stamp


@pytest.mark.parametrize(
    ("test", "name"),
    [
        ("a/t.py::Suite::test_new_model[a::b_c]", "New model [a::b_c]"),
        ("fairclean.toml::test_score is fair", "Test_score is fair"),
        ("t.py::test", "Test"),
    ],
)
def test_a_tests_id_becomes_a_name(test, name):
    assert name_of(test) == name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("9 rows repeat; if they are different people, pass entity=False", "9 rows repeat"),
        ("It is unknown. Pass na_values={'a': 1} to Dataset.", "It is unknown."),
        ("a gap; see .subgroups(); it is large", "a gap; it is large"),
        ("thresholds= replaces both", "the thresholds setting replaces both"),
        ("3% (sex: f 1%; tier: plan=gold 2%, <=50K 4%)", None),
    ],
)
def test_advice_goes_and_facts_stay(text, expected):
    assert without_advice(text) == (expected or text)


@pytest.mark.parametrize("least", [0, 500])
def test_groups_that_were_set_aside_are_named(least):
    frame = pd.DataFrame({"race": ["a", "b"] * 900 + ["c"] * 300, "pay": range(2100)})
    data = Dataset(frame, sensitive="race", features=["pay"], min_group_size=least)
    checks = []
    with using(Context(on_check=checks.append)):
        audit(data, MissingValues()).assert_no_disparity(0.05)
    page = page_of(Entry(test="t", outcome="passed", headline="", check=checks[0]))
    caution = "Set aside as too small, and not judged in check 1, by race: c (300 rows)."
    assert (caution in page.cautions, page.tone) == ((True, "open") if least else (False, "good"))


@pytest.mark.parametrize(
    ("after", "remark"), [(0.6, "with a warning"), (0.76, "not for all groups")]
)
def test_a_pass_names_small_groups_with_their_bounds_and_losses(after, remark):
    result = compared(
        group("a", 5000, swapped=10), group("b", 1500), group("c", 25, 0.76, after), group("d", 6)
    )
    checks = []
    with using(Context(on_check=checks.append)):
        result.assert_not_worse("equal_opportunity")
    page = page_of(Entry(test="t", outcome="passed", headline="", check=checks[0]))
    looser, unbounded = page.cautions
    assert looser == "Small groups have a looser limit in check 1, by race: 40.0 points for c."
    assert unbounded.endswith("pooled with others in check 1, by race: d.")
    assert page.lines[0].remark == remark
    for text in page.lines[0].found, headline(checks[0]):
        assert ("small group c (race) falls from 76.0% to 60.0%" in text) == (after == 0.6)

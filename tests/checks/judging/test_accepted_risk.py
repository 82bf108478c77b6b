"""What an `accepted_risk` marker lets pass, and what it never does."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import CheckFailed, Dataset, MissingValues, Predictions, audit, compare
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.records.checks import AcceptedRisk
from pytest_fairclean.report.records.reasons import Question, TooFewGroups
from pytest_fairclean.report.records.shortening import MOST_FINDINGS
from pytest_fairclean.report.wording import text

from ...conftest import ROOT
from ...report_support import Given, comparison_check, finding, run_with_report
from ...support import last_check

TODAY = date.today()
RISK = AcceptedRisk(metric="equal_opportunity", up_to=0.06, until=str(TODAY), by="Ann", reason="t1")
LOSS = {"metric": "accuracy", "rate": "accuracy", "attribute": None, "group": None}
LOSS |= {"reference": None, "baseline": 0.8, "cleaned": 0.76}


def concluded(check, *risks):
    checks = []
    with using(Context(on_check=checks.append, accepted_risks=risks)), suppress(AssertionError):
        Given(check).assert_not_worse()
    return checks[0]


@pytest.mark.parametrize("verdict", ["worse", "inconclusive"])
@pytest.mark.parametrize("scope", [{}, {"attribute": "sex", "group": "female"}, {"up_to": 0.052}])
def test_a_finding_within_the_risk_passes_and_keeps_its_verdict(verdict, scope):
    check = concluded(comparison_check(finding(verdict=verdict)), replace(RISK, **scope))
    assert (check.passed, check.verdict, check.findings[0].accepted) == (True, verdict, True)
    assert text.headline(check).endswith(f"The risk is accepted by Ann until {TODAY}.")


@pytest.mark.parametrize(
    ("risk", "changes", "said"),
    [
        ({"up_to": 0.05}, {}, "reach 5.2 points, and it allows 5.0"),
        ({"until": str(TODAY - timedelta(1))}, {}, "expired"),
        ({}, {"high": np.nan}, "only a risk that was measured"),
        (
            {},
            {"reasons": (Question(why="the dropped may be denied"),)},
            "only a risk that was measured",
        ),
        ({}, {"high_otherwise": 0.2}, "reach 20.0 points"),
        ({"metric": "accuracy"}, {}, ""),
        ({"attribute": "race"}, {}, ""),
        ({"group": "male"}, {}, ""),
        ({"reference": "other"}, {}, "names no finding"),
        ({"gap": 0.05}, {"gap": 0.06}, "the gap is 6.0 points, and it allows 5.0"),
    ],
)
def test_any_other_finding_still_fails(risk, changes, said):
    check = concluded(comparison_check(finding(**changes)), replace(RISK, **risk))
    assert (check.passed, check.accepted_risks) == (False, [])
    assert said in " ".join(check.warnings)


def test_a_risk_cannot_stand_in_for_a_gain():
    assert not concluded(comparison_check(finding(), assertion="assert_improves"), RISK).passed


def test_a_risk_does_not_hide_the_failure_of_another_metric():
    check = concluded(comparison_check(finding(), finding(**LOSS, verdict="inconclusive")), RISK)
    assert (check.passed, check.verdict) == (False, "inconclusive")
    assert text.headline(check).startswith("Cannot tell whether fill worsens accuracy")


@pytest.mark.parametrize(
    ("other", "passes"),
    [
        ({}, True),
        ({"high": 0.2}, False),
        ({"high": np.nan}, False),
        ({"reasons": (TooFewGroups(),)}, False),
    ],
)
def test_a_risk_must_cover_each_reading_of_what_was_left_unsaid(other, passes):
    both = finding().covering(finding(**other)).covering(finding())
    assert concluded(comparison_check(both), RISK).passed is passes


def test_a_large_record_is_cut_after_risks_are_applied_and_offers_no_markers():
    findings = [finding(group=f"g{i}") for i in range(5000)]
    findings[4000] = finding(group="wide", high=np.float64(0.2))
    check = concluded(comparison_check(*findings), RISK)
    assert (check.passed, check.findings[0].group) == (False, "wide")
    assert len(check.findings) < MOST_FINDINGS + 10
    assert len(check.findings) + check.findings_left_out["worse"] == 5000
    assert not concluded(comparison_check(*findings)).offered_risks


def release(old, new):
    """Three groups of 2,000 people, who are selected at these rates before and after."""
    place = np.tile(np.arange(2000) / 2000, 3)
    frame = pd.DataFrame({"race": np.repeat(list("abc"), 2000)})
    frame = frame.assign(old=place < np.repeat(old, 2000), new=place < np.repeat(new, 2000))
    data = Dataset(frame, sensitive=["race"])
    return compare(data, Predictions("new"), baseline=Predictions("old"))


@pytest.mark.parametrize("later", [(0.6, 0.5, 0.42), (0.6, 0.42, 0.6), (0.52, 0.5, 0.6)])
def test_the_markers_for_one_change_do_not_excuse_the_next(later):
    accepted = 0.6, 0.5, 0.6
    first = release([0.6] * 3, accepted)
    risks = [AcceptedRisk(**each) for each in last_check(first.assert_not_worse)["offered_risks"]]
    with using(Context(accepted_risks=risks)):
        first.assert_not_worse()
        with pytest.raises(CheckFailed):
            release(accepted, later).assert_not_worse()


def test_a_placeholder_is_refused(pytester):
    source = """
def risk(by, reason):
    return pytest.mark.accepted_risk("f1", up_to=0.1, until="2999-01-01", by=by, reason=reason)

@risk("WHO", "t1")
def test_who(): passes()

@risk("Ann", "why?")
def test_why(): passes()

@risk("Ann", "...")
def test_dots(): passes()

@risk("WHO liaison", "why not")
def test_filled_in(): passes()
"""
    result, _ = run_with_report(pytester, source)
    result.assert_outcomes(errors=3, passed=1)
    result.stdout.fnmatch_lines(["*by='WHO' of accepted_risk is a placeholder*"])


GATES = f"""
import sys
sys.path.append({str(ROOT)!r})
from tests.support import dataset, loans

pytestmark = pytest.mark.fairclean(folds=3, repeats=1, n_jobs=1, model="log-reg")

def harm(frame):
    return frame.assign(income=frame["income"] - 25 * (frame["sex"] == "female"))

def harmed():
    return fc.compare(dataset(loans(1500)), harm)

def uneven():
    frame = loans()
    frame.loc[frame["sex"] == "female", "job"] = None
    return fc.audit(dataset(frame.iloc[::-1].fillna({{"job": "a"}}, limit=150)), fc.MissingValues())
"""


@pytest.mark.parametrize(
    "gate",
    [
        "harmed().assert_not_worse()",
        "harmed().assert_no_group_worse('selection_rate')",
        "harmed().assert_gap_below('equal_opportunity', 0.01)",
        "harmed().assert_ratio_above('demographic_parity', 0.95)",
        "uneven().assert_no_disparity()",
    ],
)
def test_the_markers_that_a_failure_offers_work_when_pasted(pytester, gate):
    test = f"def test_it(): {gate}"
    result, _ = run_with_report(pytester, GATES + test, "-r", "N")
    result.assert_outcomes(failed=1)
    assert "tolerance=" not in result.stdout.str()
    markers = re.findall(r"@pytest\.mark\.accepted_risk\(.*", result.stdout.str())
    source = "\n".join([*markers, test]).replace("WHO", "Ann").replace("WHY", "t1")
    result, report = run_with_report(pytester, GATES + source)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["* (accepted) *accepted by Ann until*"])
    assert (report["status"], report["unused_risks"]) == ("passed with exceptions", [])
    assert len(report["checks"][0]["accepted_risks"]) == len(markers)


def test_an_expired_marker_fails_and_an_idle_one_is_reported(pytester):
    source = """
def risk(until, up_to=0.9):
    return pytest.mark.accepted_risk("disparity", up_to=up_to, until=until, by="Ann", reason="t1")

@risk("2020-01-01")
def test_expired(): passes()

@risk("2999-01-01")
def test_idle(): passes()

@risk("2999-01-01")
class TestNeededOnce:
    def test_a(self): passes()
    def test_b(self): gaps().assert_no_disparity(rule_out=0.001)
"""
    result, report = run_with_report(pytester, source)
    result.assert_outcomes(failed=1, passed=3)
    assert "has expired" in report["unchecked"][0]["headline"]
    idle = [each["test"].partition("::")[2] for each in report["unused_risks"]]
    assert idle == ["test_expired", "test_idle"]
    result.stdout.fnmatch_lines(["*marker of test_it.py::test_idle matched nothing*"])


def gap_against(harmed, larger, kind):
    """Give an assertion on a table in which one group alone loses a tenth."""
    sex = np.repeat(["female", "male", larger], [2000, 2000, 100])
    place = np.arange(len(sex)) % 10
    is_hit = (sex == harmed) & (place == 0)
    frame = pd.DataFrame({"sex": sex, "old": place < 6, "new": (place < 6) & ~is_hit})
    frame["debt"] = np.where(is_hit, np.nan, place)
    data = Dataset(frame, sensitive=["sex"], entity=False)
    if kind == "audit":
        return audit(data, MissingValues()).assert_no_disparity
    result = compare(data, Predictions("new"), baseline=Predictions("old"))
    if kind == "ratio":
        return partial(result.assert_ratio_above, "demographic_parity", 0.95)
    return partial(result.assert_not_worse, "demographic_parity")


@pytest.mark.parametrize("kind", ["audit", "change", "ratio"])
@pytest.mark.parametrize("larger", ["female", "male"])
def test_a_marker_follows_the_group_that_is_worse_off(kind, larger):
    (offer,) = last_check(gap_against("female", larger, kind))["offered_risks"]
    assert offer["group"] == "female"
    with using(Context(accepted_risks=[AcceptedRisk(**offer | {"up_to": 0.5, "gap": 0.5})])):
        for later in "female", "male":
            gap_against("female", later, kind)()
            with pytest.raises(CheckFailed, match="names no finding"):
                gap_against("male", later, kind)()

"""Limits on amounts have the unit that the team names, and no other."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import CheckFailed, Dataset, Predictions, UsageError, compare
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.records.checks import AcceptedRisk

from ...report_support import run_with_report
from ...support import last_check

GATES = {
    "limit": lambda result, at: result.assert_gap_below("bias_parity", at),
    "tolerance": lambda result, at: result.assert_not_worse("bias_parity", tolerance=at),
    "own": lambda result, at: result.assert_no_group_worse(tolerance=at, rule_out=at),
}


def release(limits_in, shift=6):
    """Hours with a standard deviation of 12. The new model takes `shift` off each woman's."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": ["m", "f"] * 2000, "hours": rng.normal(40, 12, 4000)})
    frame["old"] = frame["hours"] + rng.normal(0, 6, 4000)
    frame["new"] = frame["old"] - shift * (frame["sex"] == "f")
    roles = {"label": "hours", "task": "regression", "favorable": "higher"}
    data = Dataset(frame, sensitive={"sex": "m"}, limits_in=limits_in, **roles)
    return compare(data, Predictions("new"), baseline=Predictions("old"))


@pytest.mark.parametrize("gate", GATES.values(), ids=GATES)
@pytest.mark.parametrize(
    ("limits_in", "at", "passes"),
    [
        ("label", 0.7, False),
        ("label", 5, False),
        ("label", 8, True),
        ("sd", 0.4, False),
        ("sd", 0.7, True),
        ("sd", 2, True),
    ],
)
def test_a_harm_of_six_hours_meets_each_limit_in_its_unit(gate, limits_in, at, passes):
    with nullcontext() if passes else pytest.raises(CheckFailed):
        gate(release(limits_in), at)


@pytest.mark.parametrize("gate", GATES.values(), ids=GATES)
def test_a_limit_without_a_unit_offers_both(gate):
    with pytest.raises(UsageError, match=r"limits_in='label'.*limits_in='sd'"):
        gate(release(None), 0.7)


def test_defaults_and_ratios_need_no_unit():
    result = release(None, shift=0.01)
    result.assert_not_worse()
    result.assert_ratio_above("mean_parity", 0.8)


def accepting(result, **risk):
    risk = {"metric": "bias_parity", "until": "2999-01-01", "by": "Ann", "reason": "t1"} | risk
    with using(Context(accepted_risks=[AcceptedRisk(**risk)])):
        result.assert_not_worse("bias_parity")


@pytest.mark.parametrize(("limits_in", "harm"), [("label", 6), ("sd", 0.5)])
def test_an_offered_marker_is_in_the_same_unit_and_covers_no_more(limits_in, harm):
    (offer,) = last_check(release(limits_in).assert_not_worse, "bias_parity")["offered_risks"]
    assert [offer["up_to"], offer["gap"]] == pytest.approx([harm, harm], rel=0.1)
    accepting(release(limits_in), up_to=offer["up_to"], gap=offer["gap"])
    with pytest.raises(CheckFailed, match="the gap is"):
        accepting(release(limits_in, shift=7), up_to=100, gap=offer["gap"])


def test_a_marker_without_a_unit_is_refused_and_the_offer_says_so():
    assert "set Dataset(limits_in='label')" in " ".join(str(release(None)).split())
    with pytest.raises(UsageError, match=r"up_to=0\.7 has no unit"):
        accepting(release(None), up_to=0.7)


def test_markers_take_limits_above_one_for_amounts_only(pytester):
    source = """
def compared(**roles):
    frame = pd.DataFrame({"sex": ["f", "m"] * 200, "y": np.arange(400.0)})
    frame["p"] = frame["y"] + np.resize([90, 90, -90, -90], 400)
    data = fc.Dataset(frame, sensitive=["sex"], **roles)
    stored = fc.Predictions("p", threshold=None if roles else 200)
    fc.compare(data, stored, baseline=stored)

@pytest.mark.must_not_worsen(tolerance=5)
@pytest.mark.accepted_risk("mae", up_to=20, until="2999-01-01", by="Ann", reason="t1")
def test_amounts():
    compared(label="y", task="regression", favorable="higher", limits_in="label")

@pytest.mark.must_not_worsen(tolerance=5)
def test_decisions():
    compared()
"""
    result, _ = run_with_report(pytester, source)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*Write 2% as 0.02*"])

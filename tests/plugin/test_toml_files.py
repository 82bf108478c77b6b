"""TOML files as tests, in pytest runs of their own."""

import json
import re
import shlex

import numpy as np
import pytest

from pytest_fairclean.command.main import main
from pytest_fairclean.config.checks import read_checks
from pytest_fairclean.data.generated import applicants
from pytest_fairclean.errors import UsageError

from .. import report_support  # noqa: F401 (loads what pytester would forget)
from ..config.support import DATA, written
from ..conftest import ROOT
from ..git_support import commit
from ..support import loans

CHECKS = """
[[check]]
name = "few are missing"
audit = "MissingValues"
assert_clean = 0.5

[[check]]
name = "approvals are equal"
assess.Predictions = { source = "income", threshold = 50, dropped = "deny" }
assert_gap_below = { metric = "demographic_parity", limit = 0.02 }
assert_ratio_above = { metric = "demographic_parity", limit = 0.95 }
"""
PIPELINE = """
from sklearn.linear_model import LogisticRegression

model = LogisticRegression()

def clean(frame):
    return frame.fillna({"debt": 20})
"""
PREDICT = """
import csv, sys

scores = [int(float(row["income"]) > 50) for row in csv.DictReader(open(sys.argv[1]))]
print("score", *scores, sep="\\n", file=open(sys.argv[2], "w"))
"""
QUICK = "-W", "error", "-o", "fairclean_repeats=1", "-o", "fairclean_n_jobs=1"


@pytest.fixture
def file(pytester):
    """A file in a folder below the one where pytest runs."""
    folder = pytester.mkdir("gates")
    loans().to_csv(folder / "loans.csv", index=False)
    return written(folder, DATA + CHECKS)


def test_checks_are_selected_and_reported_as_tests_are(pytester, file):
    pytester.runpytest("-k", "missing").assert_outcomes(passed=1, deselected=1)
    pytester.runpytest("gates/fairclean.toml::few are missing").assert_outcomes(passed=1)

    file.rename(file.with_name("nightly.fairclean.toml"))
    file.with_name("notfairclean.toml").write_text("?")
    result = pytester.runpytest("-W", "error", "--fairclean-report=report.json")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.no_fnmatch_line("*.py:*")
    entries = json.loads((pytester.path / "report.json").read_text())["checks"]
    assert [(each["test"], each["outcome"]) for each in entries] == [
        *[("gates/nightly.fairclean.toml::approvals are equal", "failed")] * 2,
        ("gates/nightly.fairclean.toml::few are missing", "passed"),
    ]


def test_xdist_runs_them(pytester, file):
    result = pytester.runpytest("-n1", "--fairclean-report=report.json")
    result.assert_outcomes(passed=1, failed=1)
    assert len(json.loads((pytester.path / "report.json").read_text())["checks"]) == 3


def test_the_offered_risks_can_be_pasted_once_they_are_filled_in(pytester, file):
    output = pytester.runpytest().stdout.str()
    offers = re.findall(r"(?m)^\[\[check.accepted_risk]]\n(?:\w+ = .*\n)+", output)
    file.write_text(DATA + CHECKS + "".join(offers))
    result = pytester.runpytest()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*check 'approvals are equal' > accepted_risk: *placeholder*"])

    file.write_text(file.read_text().replace("WHO", "model risk").replace("WHY", "ticket 7"))
    pytester.runpytest().assert_outcomes(passed=2)


def test_a_mistake_stops_the_run_before_any_check(pytester, file):
    file.write_text(DATA + CHECKS.replace("threshold", "treshold"))
    result = pytester.runpytest()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["fairclean.toml > check 'approvals are equal' > assess > Pre*"])


def test_an_error_in_the_teams_code_shows_that_code(pytester, file):
    module = file.with_name("tidy.py")
    file.write_text(DATA + CHECKS.replace("MissingValues", "tidy:clean"))
    for source in "import a_lost_library", "def clean(frame):\n    import a_lost_library":
        module.write_text(source)
        result = pytester.runpytest("-k", "missing")
        result.stdout.fnmatch_lines(["*import a_lost_library", "*ModuleNotFoundError*"])
        result.stdout.no_fnmatch_line("*pluggy/*")


def blocks(language):
    page = (ROOT / "docs" / "how-to" / "toml.md").read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture
def team(pytester):
    """The files that the manual's page speaks of."""
    rng = np.random.default_rng(0)
    frame = applicants(12_000, shift=0).rename_axis("number").reset_index()
    frame["age"] = rng.integers(18, 60, size=len(frame))
    frame["score"] = frame["income"] / 100
    frame["debt"] = frame["debt"].mask(rng.random(len(frame)) < 0.01)
    frame.to_csv("loans.csv", index=False)
    frame[:6000].to_csv("january.csv", index=False)
    nights = pytester.mkdir("nights")
    for night, rows in frame.groupby(frame["number"] % 4):
        rows.assign(night=night).to_csv(nights / f"{night}.csv", index=False)
    frame.fillna({"debt": 20}).to_csv("cleaned.csv", index=False)
    commit(pytester.path, {"pipeline.py": PIPELINE.replace("20", "19"), "predict.py": PREDICT})
    pytester.makepyfile(pipeline=PIPELINE, predict=PREDICT.replace("50", "50.01"))


def test_the_manuals_commands_pass(pytester, team):
    init, run = map(shlex.split, blocks("console")[0].splitlines())
    assert main(init[1:]) == 0
    pytester.runpytest(*run[1:], *QUICK).assert_outcomes(passed=2)


def test_the_manuals_checks_pass(pytester, team):
    text = "\n".join(blocks("toml"))
    path = written(pytester.path, text)
    pytester.runpytest(*QUICK).assert_outcomes(passed=text.count("[[check]]"))

    path.write_text(text.replace("threshold", "treshold"))
    with pytest.raises(UsageError, match=re.escape(blocks("text")[0].strip())):
        read_checks(path)

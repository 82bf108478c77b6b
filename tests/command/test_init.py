"""`fairclean init`, and pytest's run of what it writes."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pytest_fairclean.command.main import main
from pytest_fairclean.command.placement import place_for
from pytest_fairclean.data.generated import applicants

from .. import report_support  # noqa: F401 (loads what pytester would forget)
from ..support import loans

ROLES = "--label", "repaid", "--favorable", "yes", "--sensitive", "sex"
BOTH_KINDS = pytest.mark.parametrize("kind", [[], ["--toml"]], ids=["python", "toml"])


def checks_of_a_run(pytester):
    """Run pytest, and give each test's record. Every test must reach a verdict."""
    quick = "-o", "fairclean_repeats=1", "-o", "fairclean_folds=2", "-o", "fairclean_n_jobs=1"
    result = pytester.runpytest("-W", "error", "--fairclean-report=report.json", *quick)
    entries = json.loads(Path("report.json").read_text("utf-8"))["checks"]
    assert len(entries) == sum(result.parseoutcomes().values())
    return {each["assertion"]: each for each in entries}


@pytest.mark.parametrize(
    ("name", "kind"),
    [("adult", []), ("folk", ["--toml"]), ("credit", []), ("german", ["--toml"]), ("heart", [])],
)
def test_the_papers_data_gets_a_verdict_with_no_edit(name, kind, paper_source, pytester):
    source = paper_source(name)
    source.frame.drop(columns="id").sample(1000, random_state=0).to_csv("data.csv", index=False)
    roles = source.roles
    flags = ["--label", roles["label"], "--favorable", str(roles["favorable"])]
    assert (
        main(["init", "data.csv", *flags, "--sensitive", ",".join(roles["sensitive"]), *kind]) == 0
    )
    assert set(checks_of_a_run(pytester)) == {"assert_no_disparity", "assert_gap_below"}


@BOTH_KINDS
@pytest.mark.parametrize("is_unfair", [False, True])
def test_both_checks_can_pass_and_fail_and_name_the_stand_in(is_unfair, kind, pytester):
    frame = applicants(5000, shift=2 * is_unfair)
    frame["noise"] = frame["noise"].mask(
        is_unfair & (frame["sex"] == "female") & (frame.index < 900)
    )
    frame.to_csv("loans.csv", index=False)
    assert main(["init", "loans.csv", *ROLES, *kind]) == 0
    checks = checks_of_a_run(pytester)
    assert [each["outcome"] for each in checks.values()] == [
        "failed" if is_unfair else "passed"
    ] * 2
    assert "stand-in model (not yours)" in checks["assert_gap_below"]["headline"]


@BOTH_KINDS
def test_the_users_words_stay_text(kind, pytester):
    names = {
        "repaid": 'paid "back"\\',
        "sex": "sex, a=b",
        "debt": "a\n'''\"\"\"{b}\\n\x7f\U0001f600",
    }
    frame = loans(400).replace({"yes": "y\"e\\s'"}).rename(columns=names)
    frame.to_csv("it's {0}.csv", index=False)
    roles = "--label", names["repaid"], "--favorable", "y\"e\\s'", "--sensitive", names["sex"]
    assert main(["init", "it's {0}.csv", *roles, "--sensitive", "savings", *kind]) == 0
    data = checks_of_a_run(pytester)["assert_gap_below"]["data"]
    assert json.dumps(names["debt"]) in json.dumps(data)


@BOTH_KINDS
def test_amounts_and_options_for_the_reader(kind, pytester):
    text = "A title\n" + loans(400).assign(town="Zürich").to_csv(index=False)
    Path("loans.csv").write_text(text, "cp1252")
    roles = "--label", "debt", "--favorable", "lower", "--sensitive", "sex=male"
    options = "--set", "task=regression", "--set", "skiprows=1", "--set", "encoding=cp1252"
    options += "--set", "entity=False", "--set", "na_values={'job': ['chef']}"
    assert main(["init", "loans.csv", *roles, *options, *kind]) == 0
    assert len(checks_of_a_run(pytester)) == 2


@BOTH_KINDS
def test_the_gate_in_the_comments_runs(kind, pytester):
    loans(400).to_csv("loans.csv", index=False)
    main(["init", "loans.csv", *ROLES, *kind])
    pytester.makepyfile(pipeline="model = 'log-reg'\ndef clean(frame): return frame.dropna()")
    path = Path("fairclean.toml" if kind else "test_fairness.py")
    first, _, comments = path.read_text().partition("into use.\n")
    imports = "" if kind else "from pipeline import clean, model\n"
    path.write_text(first + "\n" + imports + re.sub("(?m)^# ", "", comments))
    assert "assert_not_worse" in checks_of_a_run(pytester)


def test_the_forecast_is_near_the_interval_that_the_check_gets(pytester, capsys):
    applicants(3000).assign(number=np.arange(3000)).to_csv("loans.csv", index=False)
    main(["init", "loans.csv", *ROLES])
    said = " ".join(capsys.readouterr().out.split())
    assert "features: 'income', 'debt', 'savings', 'noise', 'job', 'region'." in said
    assert "left out: 'number'" in said
    forecast = float(re.search(r"known to about ([\d.]+) points", said)[1]) / 100
    finding = checks_of_a_run(pytester)["assert_gap_below"]["findings"][0]
    assert (finding["high"] - finding["low"]) / 2 == pytest.approx(forecast, rel=0.2)


@BOTH_KINDS
def test_nothing_is_overwritten(kind, pytester, capsys):
    loans(100).to_csv("loans.csv", index=False)
    path = Path("fairclean.toml" if kind else "test_fairness.py")
    path.write_text("ours")
    assert main(["init", "loans.csv", *ROLES, *kind]) == 2
    assert path.read_text() == "ours"
    assert "exists" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (ROLES[2:], "--label is missing"),
        ((*ROLES, "--label", "repayd"), "Did you mean 'repaid'?"),
        ((*ROLES, "--favorable", "good"), "'good'"),
        ((*ROLES, "--set", "skiprow=1"), "Did you mean 'skiprows'?"),
        ((*ROLES, "--sensitive", "debt=40"), "exactly 40"),
        ((*ROLES, "--set", "label=job"), "not for --set"),
    ],
)
def test_a_mistake_writes_nothing(arguments, message, pytester, capsys):
    loans(100).to_csv("loans.csv", index=False)
    assert main(["init", "loans.csv", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not Path("test_fairness.py").exists()


@pytest.mark.parametrize(
    ("codes", "flags", "rule"),
    [
        (25, ["origin"], 'sensitive = ["sex", "origin"]'),
        (60, ["origin"], "origin = { Bands = ["),
        (60, ["origin", "--set", "categorical=origin"], 'sensitive = ["sex", "origin"]'),
        (60, ["origin=3", "--set", "categorical=origin"], 'origin = "3"'),
        (5, ["origin=3"], 'origin = "3"'),
    ],
)
def test_codes_are_not_cut_into_bands(codes, flags, rule, pytester):
    loans(600).assign(origin=np.arange(600) % codes).to_csv("loans.csv", index=False)
    assert main(["init", "loans.csv", *ROLES, "--toml", "--sensitive", *flags]) == 0
    assert rule in Path("fairclean.toml").read_text()


@BOTH_KINDS
def test_a_bare_pytest_runs_what_was_written_under_testpaths(kind, pytester):
    loans(400).to_csv("loans.csv", index=False)
    pytester.makeini("[pytest]\ntestpaths = checks")
    pytester.mkdir("checks")
    assert main(["init", "loans.csv", *ROLES, *kind]) == 0
    assert len(checks_of_a_run(pytester)) == 2


@pytest.mark.parametrize(
    ("file", "text", "folder"),
    [
        ("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = ['absent', 'che*']", "checks"),
        ("pyproject.toml", "[tool.pytest]\ntestpaths = ['checks']", "checks"),
        ("setup.cfg", "[tool:pytest]\ntestpaths =\n  checks", "checks"),
        ("pytest.ini", "[pytest]\ntestpaths = checks .", ""),
        ("pyproject.toml", "[project]\nname = 'loans'", ""),
    ],
)
def test_testpaths_is_read_from_each_kind_of_file(file, text, folder, pytester):
    pytester.mkdir("checks")
    Path(file).write_text(text)
    assert place_for("fairclean.toml") == Path(folder, "fairclean.toml")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_is_asked_until_the_answers_are_good(pytester, monkeypatch):
    loans(100).to_csv("loans.csv", index=False)
    main(["init", "loans.csv", *ROLES])
    expected = Path("test_fairness.py").rename("expected.txt").read_text()

    monkeypatch.setattr(sys, "stdin", Terminal("loans.csv\nrepaid\n"))
    assert main(["init"]) == 1
    monkeypatch.setattr(
        sys, "stdin", Terminal("loans\nloans.csv\n\npaid\nrepaid\nok\nyes\nx\nsex\n")
    )
    assert main(["init"]) == 0
    assert Path("test_fairness.py").read_text() == expected


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "pytest_fairclean", "init", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--sensitive" in run.stdout
    assert "numpy" not in run.stderr

"""The fixture, markers, flags and ini keys, in pytest runs of their own."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

from .. import report_support  # noqa: F401 (loads what pytester would forget)
from ..conftest import ROOT

PRELUDE = f"""
import sys
sys.path.append({str(ROOT)!r})
import pytest
from tests.support import FILL, dataset, last_check, loans

def settings(result):
    return last_check(result.assert_not_worse)["settings"]

def harm(frame):
    return frame.assign(income=50.0)
"""
RISK = "up_to=0.1, until='2999-01-01', by='me', reason='known'"


@pytest.fixture
def run(pytester):
    pytester.makeini("[pytest]\nfairclean_folds = 3\nfairclean_repeats = 1\nfairclean_seed = 1")

    def run(source, *args):
        pytester.makepyfile(test_gate=PRELUDE + source)
        return pytester.runpytest("-W", "error", *args)

    return run


def test_must_not_worsen_judges_every_comparison_in_the_call_phase(run):
    result = run("""
@pytest.mark.must_not_worsen("accuracy", tolerance=0.02, rule_out=0.2)
def test_passes(fairclean):
    fairclean.compare(dataset(), FILL)

@pytest.mark.must_not_worsen("accuracy")
def test_fails(fairclean):
    fairclean.compare(dataset(), harm)
    fairclean.compare(dataset(), [])

@pytest.mark.must_not_worsen
def test_compares_nothing(fairclean):
    pass

@pytest.fixture(scope="module")
def shared(fairclean):
    return {"ours": fairclean.compare(dataset(), harm)}

@pytest.mark.must_not_worsen("accuracy")
@pytest.mark.parametrize("again", [0, 1])
def test_is_given_a_comparison(fairclean, shared, again):
    fairclean.compare(dataset(), [])

@pytest.mark.must_not_worsen("accuracy")
def test_fetches_a_comparison(fairclean, request):
    request.getfixturevalue("shared")
    fairclean.compare(dataset(), [])
""")
    result.assert_outcomes(passed=1, failed=5)
    result.stdout.fnmatch_lines(
        [
            "*harm worsens accuracy: it falls from*",
            "*--fairclean-seed=1",
            "*marked must_not_worsen but compared nothing*",
            "*= fairclean =*",
            "test_gate.py::test_fails",
            "  worse *harm worsens accuracy*",
            "  unchanged *changes nothing*",
        ]
    )
    result.stdout.no_fnmatch_line("*site-packages*")


def test_a_call_beats_a_marker_beats_a_flag_beats_an_ini_key(run):
    source = """
@pytest.mark.fairclean(seed=3, threshold=0.4)
class TestMarked:
    def test_class(self, fairclean):
        assert settings(fairclean.compare(dataset(), []))["seed"] == 3

    @pytest.mark.fairclean(seed=4)
    def test_nearest(self, fairclean, shared):
        assert settings(fairclean.compare(dataset(), []))["seed"] == 4
        chosen = settings(fairclean.compare(dataset(), [], seed=5, selection_rate=0.2))
        assert (chosen["seed"], chosen["threshold"], chosen["folds"]) == (5, None, 3)
        assert settings(shared)["seed"] == 2

@pytest.fixture(scope="module")
def shared(fairclean):
    return fairclean.compare(dataset(), [])
"""
    run(source, "--fairclean-seed=2").assert_outcomes(passed=2)


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("must_not_worsen('equal_oportunity')", "Did you mean 'equal_opportunity'"),
        ("must_not_worsen(tolerence=0.1)", "Did you mean 'tolerance'"),
        ("must_not_worsen('f1', tolerance=5)", "Write 2% as 0.02"),
        ("fairclean(modle='knn')", "Did you mean 'model'"),
        ("fairclean(model='xgbost')", "Did you mean 'xgboost'"),
        ("fairclean('knn')", "keywords only"),
        ("accepted_risk('accuracy')", "needs up_to=, until=, by=, reason="),
        (f"accepted_risk({RISK})", "needs a metric"),
        (f"accepted_risk('equal_oportunity', {RISK})", "Did you mean 'equal_opportunity'"),
        (f"accepted_risk('accuracy', atribute='sex', {RISK})", "Did you mean 'attribute'"),
        (f"accepted_risk('accuracy', {RISK.replace('0.1', '6')})", "Write 2% as 0.02"),
        (f"accepted_risk('accuracy', {RISK.replace('2999-01-01', 'June')})", "must be a day"),
        (f"accepted_risk('accuracy', {RISK.replace('me', ' ')})", "by= of accepted_risk"),
        ("must_not_worse('accuracy')", "Did you mean 'must_not_worsen'"),
    ],
)
def test_a_wrong_marker_is_refused_before_the_test_runs(run, marker, message):
    source = f"@pytest.mark.{marker}\ndef test_it(fairclean):\n    print('body ' + 'ran')"
    result = run(source, "-W", "ignore::pytest.PytestUnknownMarkWarning")
    result.assert_outcomes(errors=1)
    assert message in result.stdout.str()
    assert "body ran" not in result.stdout.str()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fairclean_alhpa = 0.1", "Did you mean 'fairclean_alpha'"),
        ("fairclean_alpha = 5", "alpha must"),
    ],
)
def test_a_wrong_ini_key_stops_the_run(pytester, line, message):
    pytester.makeini(f"[pytest]\n{line}")
    result = pytester.runpytest()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str()


def test_a_run_that_does_not_use_the_plugin_loads_no_numeric_library(pytester):
    pytester.makepyfile("""
import sys

def test_it(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("fairclean")
    heavy = {"numpy", "pandas", "scipy", "jinja2", "matplotlib", "pydantic"}
    heavy.add("pytest_fairclean.context")
    assert not heavy & set(sys.modules)
""")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*= fairclean =*")
    assert not (pytester.path / ".pytest_cache" / "d").exists()


def test_fits_are_kept_between_runs_until_the_cache_is_cleared(run, fits):
    source = (
        "def test_it(fairclean):\n    fairclean.compare(dataset(), FILL, model='log-reg').table()"
    )
    counts = []
    for args in [], [], ["--cache-clear"], ["-p", "no:cacheprovider"]:
        run(source, *args).assert_outcomes(passed=1)
        counts.append(len(fits))
    assert counts == [6, 6, 12, 18]


CONFTEST = """
import pytest

def limit():
    return {value}

def relabel(frame):
    return frame.assign(job=frame["job"].where(frame["debt"] < limit(), "high"))

@pytest.fixture
def steps():
    cap = {value}
    return [relabel, lambda frame: frame.assign(debt=frame["debt"].clip(upper=cap))]
"""
GATE = """
import os
from pytest_fairclean.evaluation.execution import parallel

def test_it(fairclean, steps, monkeypatch, tmp_path):
    steps.append(lambda frame: (tmp_path / str(os.getpid())).touch() or frame)
    here = fairclean.compare(dataset(), [FILL, *steps], folds=3, repeats=1, n_jobs=1)
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(parallel, "cores", lambda n_jobs: 2)
    there = fairclean.compare(dataset(), [FILL, *steps], folds=3, repeats=1)
    assert here.predictions.equals(there.predictions)
    assert len(list(tmp_path.iterdir())) > 1
"""


@pytest.mark.parametrize("args", [["--import-mode=importlib"], ["-n", "1"]], ids=str)
def test_code_from_two_conftest_files_reaches_workers_intact(pytester, tmp_path, args):
    for value in 15, 25:
        folder = pytester.mkdir(f"team{value}")
        (folder / "conftest.py").write_text(CONFTEST.format(value=value))
        (folder / f"test_{value}.py").write_text(PRELUDE + GATE)
    outside = f"--basetemp={tmp_path / 'run'}"  # writes to the working folder go to its mirror
    pytester.runpytest_subprocess("-W", "error", outside, *args).assert_outcomes(passed=2)


def test_a_progress_bar_is_drawn_in_a_terminal_only(pytester):
    pty = pytest.importorskip("pty")
    pytester.makepyfile(
        PRELUDE
        + """
import time

def slow(frame):
    time.sleep(0.2)
    return frame

def test_it(fairclean):
    fairclean.compare(dataset(), [FILL, slow], folds=3, repeats=1, n_jobs=1).table()
"""
    )
    assert "/3 [" not in pytester.runpytest().stderr.str()
    screen, terminal = pty.openpty()
    with subprocess.Popen([sys.executable, "-m", "pytest"], stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how a terminal says that it has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"2/3 [" in shown


def test_a_registered_marker_is_no_misspelling_of_ours(run):
    source = "@pytest.mark.fairlearn\ndef test_it(fairclean):\n    pass"
    run(source, "-o", "markers=fairlearn: needs Fairlearn").assert_outcomes(passed=1)


@pytest.mark.parametrize(("value", "is_trained"), [("false", False), ("true", True)])
def test_the_refit_key_says_whether_a_fitted_model_is_trained(run, value, is_trained):
    source = f"""
from sklearn.tree import DecisionTreeClassifier

def test_it(fairclean):
    frame = loans()
    model = DecisionTreeClassifier(max_depth=1).fit(frame[["debt"]], frame["repaid"])
    result = fairclean.assess(dataset(frame, features=["debt"]), None, model=model, n_jobs=1)
    check = last_check(result.assert_gap_below, "equal_opportunity", 0.5)
    assert check["is_trained"] is {is_trained}
"""
    run(source, "-o", f"fairclean_refit={value}").assert_outcomes(passed=1)

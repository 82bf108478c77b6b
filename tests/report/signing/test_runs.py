"""What pytest's configuration and selection put on the first page, and logging it to MLflow."""

import sys
from pathlib import Path
from unittest import mock

import pytest

# pytester forgets the modules that a run loads, and matplotlib cannot be loaded twice.
import pytest_fairclean.report.formats.charts  # noqa: F401

from ...report_support import read_report, run_with_report
from ...test_docs import blocks

TWO = "def test_a(): passes()\ndef test_b(): passes()"
PARTIAL = "Partial run: 1 check passed, and not everything was checked"


def test_the_title_and_signers_come_from_the_ini_file(pytester):
    pytester.makeini("[pytest]\nfairclean_title = Loans\nfairclean_signers =\n  Owner, EU\n  Risk")
    for _ in range(2):  # A report with any title is known as ours, and is replaced.
        flags = "--fairclean-report=r.md", "--fairclean-report=r.html"
        result, report = run_with_report(pytester, "", *flags)
        assert result.ret == pytest.ExitCode.NO_TESTS_COLLECTED
    assert (report["title"], report["signers"]) == ("Loans", ["Owner, EU", "Risk"])
    assert "<h1>Loans</h1>" in Path("r.html").read_text("utf-8")
    assert "| Owner, EU |" in Path("r.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("flags", "summary", "words"),
    [
        (["test_it.py"], "All 2 checks passed", "Only the tests in test_it.py were run."),
        (["-k", "test_a"], PARTIAL, "1 test that the run deselected"),
        (["test_it.py::test_a"], PARTIAL, "Only the tests in test_it.py::test_a were run."),
    ],
)
def test_a_selection_of_tests_is_no_clean_bill(pytester, flags, summary, words):
    _, report = run_with_report(pytester, TWO, "--fairclean-report=r.md", *flags)
    assert report["summary"] == summary
    assert words in Path("r.md").read_text("utf-8")


def test_a_run_of_the_last_failures_is_partial(pytester):
    run_with_report(pytester, "def test_a(): passes()\ndef test_b(): fails()")
    assert run_with_report(pytester, TWO + "  # mended", "--lf")[1]["summary"] == PARTIAL


@pytest.mark.parametrize("workers", ["0", "2"])
def test_deselected_tests_and_skipped_files_are_counted_once(pytester, workers):
    pytester.makepyfile(test_gpu="import pytest\npytest.importorskip('absent')")
    pytester.makepyfile(test_it="def test_a(): pass\ndef test_b(): pass")
    pytester.runpytest("--fairclean-report=r.json", "-k", "test_a", "-n", workers)
    coverage = read_report(pytester.path / "r.json")["coverage"]
    assert (coverage["deselected"], coverage["skipped_files"]) == (1, ["test_gpu.py"])


def test_the_mlflow_recipe_logs_the_outcome_and_both_files(pytester, monkeypatch):
    flags = "--fairclean-report=fairness.html", "--fairclean-report=fairness.json"
    run_with_report(pytester, TWO + "\ndef test_c(): fails()", *flags)
    mlflow = mock.MagicMock(spec=["start_run", "set_tags", "log_metric", "log_artifact"])
    monkeypatch.setitem(sys.modules, "mlflow", mlflow)
    (recipe,) = (each for each in blocks("docs/how-to/reports.md", "python") if "mlflow" in each)
    exec(recipe, {})
    summary = "Errors in the data were found in 1 of 3 checks"
    mlflow.set_tags.assert_called_once_with(
        {"fairness.status": "failed", "fairness.summary": summary}
    )
    mlflow.log_metric.assert_called_once_with("fairness.failed_checks", 1)
    assert [Path(call.args[0]).is_file() for call in mlflow.log_artifact.mock_calls] == [True] * 2

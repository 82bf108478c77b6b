"""Saving and printing a result, and writing reports without harm to other files."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from pytest_fairclean import UsageError
from pytest_fairclean.context import Context, using
from pytest_fairclean.report.environment import commit_at

from ...conftest import ROOT
from ...report_support import Given, comparison_check, finding, read_report, run_with_report

RESULT = Given(comparison_check(finding()))


@pytest.mark.parametrize("suffix", [".json", ".md", ".html"])
def test_a_report_replaces_a_report_or_an_empty_file_and_nothing_else(tmp_path, suffix):
    path = tmp_path / f"r{suffix}"
    path.touch()
    RESULT.save(path)
    RESULT.save(str(path))
    assert "fill worsens equal opportunity for sex" in path.read_text("utf-8")
    path.write_text(theirs := '{"version": 1, "checks": []}')
    with pytest.raises(UsageError, match="is not a fairclean report"):
        RESULT.save(path)
    assert path.read_text() == theirs
    assert list(tmp_path.iterdir()) == [path]


def test_a_released_report_counts_as_ours(tmp_path):
    path = Path(shutil.copy(ROOT / "tests" / "report_v1.json", tmp_path))
    RESULT.save(path)
    assert [check["subject"] for check in read_report(path)["checks"]] == ["fill"]


def test_a_full_disk_leaves_the_old_report_whole(tmp_path, monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[:50])
        raise OSError("No space left on device")

    RESULT.save(path := tmp_path / "r.json")
    before = path.read_bytes()
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(UsageError, match="No space left"):
        RESULT.save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_pytest_stops_before_it_would_replace_another_file(pytester):
    readme = pytester.makefile(".md", README="# Ours")
    result = pytester.runpytest("--fairclean-report=r.json", "--fairclean-report", "README.md")
    assert (result.ret, readme.read_text()) == (pytest.ExitCode.USAGE_ERROR, "# Ours")
    assert not (pytester.path / "r.json").exists()


def test_printing_gives_the_failure_message_and_asserts_nothing():
    result, checks = Given(comparison_check(finding())), []
    with using(Context(on_check=checks.append)):
        printed = str(result)
    assert (checks, result.asserted) == ([], False)
    with pytest.raises(AssertionError) as failure:
        result.assert_not_worse()
    assert printed == str(failure.value)


def test_a_result_may_supply_the_check_to_print():
    class Own(Given):
        def _default_check(self):
            return comparison_check(finding(), subject="own")

    assert str(Own(None)).startswith("own worsens")


def test_a_path_after_a_space_does_not_move_the_root_folder(pytester, monkeypatch):
    project, elsewhere = pytester.mkdir("project"), pytester.mkdir("elsewhere")
    (project / "pytest.ini").write_text("[pytest]\nfairclean_seed = 7\npythonpath = src")
    (project / "src").mkdir()
    (project / "src" / "ours.py").touch()
    (project / "conftest.py").write_text("import ours")
    (project / "test_it.py").write_text(
        "def test_it(pytestconfig):\n"
        "    assert pytestconfig.rootpath.name == 'project'\n"
        "    assert pytestconfig.getini('fairclean_seed') == 7"
    )
    (elsewhere / "pytest.ini").write_text("[pytest]")
    monkeypatch.chdir(project)
    result = pytester.runpytest_subprocess("--fairclean-report", elsewhere / "r.json", "-n", "1")
    result.assert_outcomes(passed=1)
    assert read_report(elsewhere / "r.json")["status"] == "empty"


def test_a_report_names_the_commit_and_says_whether_files_differ(pytester):
    def git(*arguments):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], text=True).strip()

    source = "def test_a(): passes()"
    run_with_report(pytester, source)
    assert commit_at(pytester.path) is None
    git("init", "-q")
    git("add", "test_it.py")
    git("commit", "-qm", "Start")
    assert os.path.exists("out/r.json")  # An earlier report is no change to the code.
    clean = {"commit": git("rev-parse", "HEAD"), "dirty": False}
    assert run_with_report(pytester, source)[1]["git"] == clean
    assert run_with_report(pytester, source + "\n# edited")[1]["git"] == clean | {"dirty": True}

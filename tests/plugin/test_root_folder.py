"""A report's path, written after a space, must not choose the run's settings."""

import pytest


@pytest.fixture
def elsewhere(pytester, monkeypatch):
    project, elsewhere = pytester.mkdir("project"), pytester.mkdir("elsewhere")
    (project / "pytest.ini").write_text("[pytest]\nfairclean_seed = 7")
    (project / "test_it.py").write_text(
        "def test_it(pytestconfig): assert pytestconfig.getini('fairclean_seed') == 7"
    )
    (elsewhere / "pytest.ini").write_text("[pytest]")
    monkeypatch.chdir(project)
    return elsewhere


def test_a_path_that_moves_the_root_is_refused_with_advice_that_works(pytester, elsewhere):
    report = elsewhere / "r.json"
    report.touch()
    refused = pytester.runpytest("--fairclean-report", report)
    assert refused.ret == pytest.ExitCode.USAGE_ERROR
    assert f"--fairclean-report={report}" in refused.stderr.str()
    pytester.runpytest(f"--fairclean-report={report}").assert_outcomes(passed=1)


def test_a_path_that_leaves_the_root_alone_is_taken_run_after_run(pytester, elsewhere):
    for _ in range(2):
        pytester.runpytest("--fairclean-report", "out/r.json").assert_outcomes(passed=1)

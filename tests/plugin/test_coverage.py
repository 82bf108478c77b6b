"""What a run says of the checks that it did not reach."""

from pathlib import Path

import pytest

from ..report_support import run_with_report

PARTIAL = "Partial run: 1 check passed, and not everything was checked"


@pytest.mark.parametrize("is_left_out", [False, True])
def test_a_file_of_checks_outside_testpaths_is_named(pytester, is_left_out):
    pytester.makeini(f"[pytest]\ntestpaths = test_it.py {'' if is_left_out else 'fairclean.toml'}")
    Path("d.csv").write_text("sex,pay\n" + "f,1\nm,2\n" * 20)
    data = 'data = { source = "d.csv", sensitive = "sex" }'
    check = 'check = [{ name = "whole", audit = "MissingValues", assert_clean = true }]'
    Path("fairclean.toml").write_text(f"{data}\n{check}")
    result, report = run_with_report(pytester, "def test_a(): passes()", "--fairclean-report=r.md")
    assert report["summary"] == (PARTIAL if is_left_out else "All 2 checks passed")
    assert ("it skipped" in Path("r.md").read_text("utf-8")) == is_left_out
    assert ("fairclean.toml was not run" in result.stdout.str()) == is_left_out

"""What reaches the summary and the reports, however pytest is run."""

import json
import xml.etree.ElementTree as ElementTree
from functools import partial

import pandas as pd
import pandera.pandas as pa
import pytest

from pytest_fairclean.plugin.reports import STEP_SUMMARY_BYTES

from ..report_support import read_report, run_with_report

MIXED = """
@pytest.fixture(scope="module")
def used():
    return gaps()

@pytest.fixture(scope="module")
def unused():
    return gaps()

def test_a_looks(used, unused):
    assert len(used.flags)

def test_b_asserts(used, unused):
    used.assert_clean(0.5)

def test_c_fails():
    fails()

@pytest.mark.xfail(reason="known")
def test_d_xfails():
    fails()

def test_e_catches():
    with pytest.raises(AssertionError):
        fails()

def test_f_only_looks():
    gaps().table()

def test_g_raises():
    fc.audit(people(), leaky)

@pytest.mark.skip(reason="no data")
def test_h_skipped(fairclean):
    pass

attempts = []

@pytest.mark.flaky(reruns=2)
def test_i_flaky():
    attempts.append(1)
    passes() if len(attempts) > 1 else fails()

def test_j_unrelated():
    raise KeyError
"""

SUBTESTS = """
def test_k_subtests(subtests):
    for check in passes, fails, passes:
        with subtests.test():
            check()
"""
HAS_SUBTESTS = hasattr(pytest, "Subtests")


@pytest.fixture
def run(pytester):
    return partial(run_with_report, pytester)


def outcomes(entries):
    return [
        (each["test"].removeprefix("test_it.py").strip(": "), each["outcome"]) for each in entries
    ]


def summary_of(result):
    lines = result.stdout.get_lines_after("*= fairclean =*")
    return lines[: next(i for i, line in enumerate(lines) if line.startswith("fairclean: wrote"))]


def properties(path):
    return {
        case.get("name"): [(each.get("name"), each.get("value")) for each in case.iter("property")]
        for case in ElementTree.parse(path).iter("testcase")
    }


def test_every_outcome_is_reported_once_and_alike_under_xdist(run, pytester):
    source = MIXED + SUBTESTS * HAS_SUBTESTS
    flags = "--fairclean-report=r.md", "--junitxml=junit.xml"
    result, report = run(source, *flags)
    assert outcomes(report["checks"]) == [
        ("test_b_asserts", "passed"),
        ("test_c_fails", "failed"),
        ("test_d_xfails", "xfailed"),
        ("test_e_catches", "caught"),
        ("test_i_flaky", "passed"),
        *[("test_k_subtests", outcome) for outcome in ("passed", "failed", "passed")]
        * HAS_SUBTESTS,
    ]
    assert outcomes(report["unchecked"]) == [
        ("test_g_raises", "error"),
        ("test_h_skipped", "skipped"),
        ("fixture unused", "not asserted"),
        ("test_f_only_looks", "not asserted"),
    ]
    assert (report["status"], report["cut_short"], report["other_failures"]) == ("failed", None, 1)
    assert (report["checks"][2]["xfail_reason"], report["checks"][4]["reruns"]) == ("known", 1)
    result.stdout.fnmatch_lines(["  not clean (xfailed)  *", "  not asserted  *Audit: missing*"])
    junit, markdown = properties("junit.xml"), (pytester.path / "r.md").read_bytes()
    assert [v for k, v in junit["test_i_flaky"] if k.endswith("verdict")] == ["clean"]
    assert ("fairclean.1.passed", "false") in junit["test_c_fails"]
    if HAS_SUBTESTS:
        assert ("fairclean.2.verdict", "not clean") in junit["test_k_subtests"]

    parallel_result, parallel = run(source, *flags, "-n", "2")
    assert parallel | {"created": ""} == report | {"created": ""}
    assert summary_of(parallel_result) == summary_of(result)
    assert (properties("junit.xml"), (pytester.path / "r.md").read_bytes()) == (junit, markdown)


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("", "passed"),
        ("def test_z(): print(gaps())", "passed with exceptions"),
        ("def test_z(): gaps()", "error"),
        ("def test_z(): assert False", "passed with exceptions"),
        ("def test_z(fairclean): pytest.skip()", "passed with exceptions"),
        ("@pytest.mark.xfail\ndef test_z(): fails()", "passed with exceptions"),
        ("@pytest.mark.xfail\ndef test_z(): fc.audit(people(), leaky)", "error"),
        ("@pytest.mark.xfail(strict=True)\ndef test_z(): passes()", "error"),
        ("@pytest.mark.must_not_worsen()\ndef test_z(): pass", "error"),
        ("@pytest.mark.fairclean(sead=1)\ndef test_z(): pass", "error"),
        ("def test_z(fairclean, absent): pass", "error"),
        ("def test_z(): fc.Dataset('absent.csv', label='a', favorable=1, sensitive='b')", "error"),
        ("def test_z(request): request.addfinalizer(fails)", "failed"),
        ("@pytest.mark.flaky(reruns=1)\ndef test_z(): fails()", "failed"),
        ("def test_z(): pytest.exit('enough', returncode=0)", "incomplete"),
    ],
)
def test_only_a_whole_run_of_passes_has_passed(run, source, status):
    _, report = run(f"def test_a(): passes()\n{source}")
    assert report["status"] == status


def test_a_run_without_checks_is_empty(run):
    result, report = run("def test_a(): pass")
    assert report["status"] == "empty"
    result.stdout.no_fnmatch_line("*= fairclean =*")


def test_exitfirst_says_what_did_not_run(run):
    result, report = run("def test_a(): passes()\ndef test_b(): 1/0\ndef test_c(): fails()", "-x")
    assert (report["status"], report["cut_short"]) == ("incomplete", "1 of 3 tests did not finish")
    result.stdout.fnmatch_lines(["Checks may be missing*"])


def test_a_file_that_cannot_be_collected_makes_the_run_incomplete(run, pytester):
    pytester.makepyfile(test_broken="import absent")
    _, report = run("def test_a(): passes()", "--continue-on-collection-errors")
    assert (report["status"], len(report["checks"])) == ("incomplete", 1)


def test_a_crashed_worker_is_an_error(run, pytester):
    pytester.makepyfile(test_crash="import os\ndef test_a(fairclean): os._exit(1)")
    _, report = run("", "-n", "1", "--max-worker-restart=0", "test_crash.py")
    assert report["status"] == "error"


def test_an_old_pass_does_not_outlive_a_killed_run(run, pytester):
    assert run("def test_a(): passes()")[1]["status"] == "passed"
    pytester.makepyfile(test_it="import os\ndef test_a(): os._exit(1)")
    pytester.runpytest_subprocess("--fairclean-report=out/r.json")
    assert read_report(pytester.path / "out" / "r.json")["status"] == "incomplete"


@pytest.mark.parametrize(
    ("path", "message"),
    [("test_it.py/r.json", "cannot write the report"), ("r.pdf", "cannot tell the format")],
)
def test_a_bad_path_is_refused_before_any_test(pytester, path, message):
    pytester.makepyfile(test_it="def test_a(): open('ran', 'w').close()")
    result = pytester.runpytest(f"--fairclean-report={path}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*fairclean: {message}*"])
    assert not (pytester.path / "ran").exists()


def test_a_report_that_is_lost_at_the_end_fails_the_run(run):
    source = "import os\ndef test_a(): passes(); os.remove('r.md'); os.mkdir('r.md')"
    result, _ = run(source, "--fairclean-report=r.md")
    assert result.ret == pytest.ExitCode.INTERNAL_ERROR
    result.stdout.fnmatch_lines(["fairclean: cannot write the report *r.md*"])


@pytest.mark.parametrize("details", [False, True])
def test_rows_and_values_are_reported_only_on_request(run, pytester, details):
    # pandera loads its backends on first use, and pytester would forget them.
    pa.DataFrameSchema({"x": pa.Column(int, pa.Check.ge(0))}).validate(pd.DataFrame({"x": [1]}))
    source = """
import pandera.pandas as pa
def test_a():
    schema = pa.DataFrameSchema({"x": pa.Column(float, pa.Check.notin([777 / 7]), nullable=True)})
    fc.audit(people(), fc.SchemaViolations(schema)).assert_clean()
def test_b():
    fc.audit(people(), leaky)
"""
    flags = ["--fairclean-report=r.md", "--fairclean-report=r.html"]
    _, report = run(source, *flags, *["--fairclean-report-details"] * details)
    assert report["checks"][0]["violations"][0]["first_rows"] == [777] * details
    files = [(pytester.path / name).read_text("utf-8") for name in ("r.md", "r.html")]
    for text in json.dumps(report), *files:
        assert ["Ann Lee" in text, "111.0" in text] == [details] * 2
    assert ["at 777" in text for text in files] == [details] * 2


def test_the_step_summary_is_added_to_within_its_limit(run, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path := tmp_path / "summary"))
    path.write_bytes(before := "é".encode() * (STEP_SUMMARY_BYTES // 2 - 600))
    source = "def test_a(): [passes() for _ in range(9)]\ndef test_b(): fails()"
    run(source, "-o", "fairclean_step_summary=false")
    assert path.read_bytes() == before
    run(source)
    added = path.read_bytes().removeprefix(before).decode()
    assert path.stat().st_size <= STEP_SUMMARY_BYTES
    assert "are flagged" in added
    assert "left out for lack of room" in added
    path.write_bytes(b"x" * STEP_SUMMARY_BYTES)
    run(source)[0].stdout.fnmatch_lines(["*step summary was not written: it is full"])
    assert path.stat().st_size == STEP_SUMMARY_BYTES


@pytest.mark.parametrize("flags", [[], ["--fairclean-explain"]])
def test_the_explain_flag_reaches_the_context(run, flags):
    source = "from pytest_fairclean.context import current\n"
    result, _ = run(f"{source}def test_a(): assert current().explain is {bool(flags)}", *flags)
    result.assert_outcomes(passed=1)


def test_an_unrelated_run_loads_no_library_and_writes_nothing(pytester, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    pytester.makeconftest("""
        import sys
        def pytest_unconfigure():
            heavy = {"numpy", "pandas", "scipy", "sklearn", "jinja2", "matplotlib", "pydantic"}
            print("loaded:", sorted(heavy & set(sys.modules)))
    """)
    pytester.makepyfile("def test_a(): pass\ndef test_b(): assert False")
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["loaded: [[][]]"])
    assert not (pytester.path / "summary").exists()

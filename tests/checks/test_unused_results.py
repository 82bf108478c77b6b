"""A test that makes a result must assert on it or read it."""

import inspect

import pytest

import pytest_fairclean

from ..report_support import run_with_report

SOURCE = """
@pytest.fixture
def own():
    return gaps()

@pytest.fixture
def asserted_afterwards():
    result = gaps()
    yield result
    result.assert_clean(0.5)

@pytest.fixture
def forgotten_afterwards():
    yield gaps()

@pytest.fixture(scope="module")
def shared():
    return gaps(), gaps()

def test_fails_forgetting(): gaps()
def test_fails_without_parentheses(): gaps().assert_clean
def test_fails_for_one_of_two(): passes(); gaps()
def test_fails_for_its_fixture(own): pass
def test_fails_on_its_own(): gaps(); 1 / 0
def test_errs_at_teardown(forgotten_afterwards): pass

def test_reads_a_table(): gaps().table()
def test_reads_an_attribute(): gaps().flags
def test_prints(): print(gaps())
def test_saves(tmp_path): gaps().save(tmp_path / "r.md")
def test_leaves_it_to_its_fixture(asserted_afterwards): pass
def test_uses_part_of_a_shared_fixture(shared): shared[0].assert_clean(0.5)
def test_skips(): gaps(); pytest.skip()

def test_expects_a_failure():
    with pytest.raises(AssertionError):
        fails()

def test_expects_a_refusal():
    with pytest.raises(fc.UsageError):
        gaps().assert_clean(5)
"""


def test_only_a_result_that_nobody_looked_at_fails_its_test(pytester):
    result, report = run_with_report(pytester, SOURCE)
    result.assert_outcomes(failed=5, errors=1, passed=9, skipped=1)
    blamed = {
        each["test"].partition("::")[2]
        for each in report["unchecked"]
        if "neither asserted on it nor read it" in each["headline"]
    }
    assert blamed == {
        "test_fails_forgetting",
        "test_fails_without_parentheses",
        "test_fails_for_one_of_two",
        "test_fails_for_its_fixture",
        "test_errs_at_teardown",
    }


@pytest.mark.parametrize("kind", ["Assessment", "Audit", "Comparison", "Sweep"])
def test_every_public_method_and_property_counts_as_a_use(kind):
    members = inspect.getmembers_static(getattr(pytest_fairclean, kind))
    functions = {
        name: getattr(member, "fget", None) or getattr(member, "func", member)
        for name, member in members
        if not name.startswith("_") and name != "asserted"
    }
    assert "table" in functions
    assert [name for name, each in functions.items() if not hasattr(each, "__wrapped__")] == []


def test_must_not_worsen_does_not_cover_other_kinds_of_result(pytester):
    source = """
pytestmark = [pytest.mark.must_not_worsen("accuracy"), pytest.mark.fairclean(repeats=1, n_jobs=1)]

def noisy():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": ["f", "m"] * 200, "x": rng.normal(size=400)})
    frame["ok"] = frame["x"] > rng.normal(size=400)
    return fc.Dataset(frame, label="ok", favorable=True, sensitive={"sex": "m"})

def test_compares(): fc.compare(noisy(), [])
def test_also_audits(): fc.compare(noisy(), []); gaps()
"""
    result, _ = run_with_report(pytester, source)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*This test made <Audit*"])

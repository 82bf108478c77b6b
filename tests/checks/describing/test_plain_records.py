"""A system's record leaves out what says nothing."""

from pytest_fairclean.checks.describing.provenance import describe_system
from pytest_fairclean.cleaning.plan import Plan


def test_only_a_risk_has_its_direction_recorded():
    for direction, recorded in (True, {}), (False, {"higher_is_better": "False"}):
        record = describe_system("", None, None, {"higher_is_better": direction}, [])
        assert record.settings == recorded


def test_a_plan_goes_by_its_name():
    assert describe_system("", Plan("the truth", None, []), None, {}, []).cleaning == ["the truth"]

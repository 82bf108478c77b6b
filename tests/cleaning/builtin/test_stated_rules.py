"""The ways to write the rules of `BrokenDependencies`."""

import pytest

from pytest_fairclean import BrokenDependencies, UsageError, audit

from ...nightly_support import patients, table


def test_pairs_say_what_a_mapping_says():
    frame, _ = patients(1000)
    frame.loc[7, "city"] = "Elsewhere"
    for rules in {("area", "sex"): "city"}, [[["area", "sex"], "city"]]:
        cells = audit(table(frame), BrokenDependencies(rules)).cells
        assert cells[["row", "rule"]].to_numpy().tolist() == [[7, "area, sex -> city"]]


@pytest.mark.parametrize("rules", [[], "ab", ["ab", "cd"], [["a", "b", "c"]], [["a", "b"], "c"]])
def test_what_is_no_list_of_pairs_is_refused(rules):
    with pytest.raises(UsageError, match="lists such pairs"):
        BrokenDependencies(rules)

"""Labels of one outcome say nothing about guessing."""

import pytest

from ..checks.judging.counted import compared, group


def test_recall_is_judged_where_every_label_is_favorable():
    steady = group("a", 2000, swapped=5, others=0)
    compared(steady, group("b", 1000, others=0)).assert_not_worse("equal_opportunity")
    with pytest.raises(AssertionError, match="worsens equal opportunity") as failure:
        compared(steady, group("b", 1000, 0.7, 0.5, others=0)).assert_not_worse("equal_opportunity")
    assert "guessing" not in str(failure.value)

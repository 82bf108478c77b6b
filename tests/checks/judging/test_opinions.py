"""A value that is pooled with others cannot hide from a limit."""

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import Dataset, Predictions, assess

from ...support import last_check

GATES = [("assert_ratio_above", 0.8), ("assert_gap_below", 0.08)]


def hiring(people, rate, privileged="a"):
    """Groups a, b and c are hired at 40%. The pooled d has so many people, at such a rate."""
    groups = {"a": (3000, 0.4), "b": (1500, 0.4), "c": (1500, 0.4), "d": (people, rate)}
    frame = pd.concat(
        pd.DataFrame({"race": name, "hired": np.arange(size) < round(share * size)})
        for name, (size, share) in groups.items()
    ).reset_index(drop=True)
    return assess(Dataset(frame, sensitive={"race": privileged}), Predictions("hired"))


@pytest.mark.parametrize(("gate", "limit"), GATES)
@pytest.mark.parametrize("privileged", ["a", ["a", "b"]])
@pytest.mark.parametrize(
    ("people", "rate", "verdict"),
    [
        (240, 0.29, "inconclusive"),
        (240, 0.1, "beyond limit"),
        (240, 0.4, "within limit"),
        (30, 0.3, "within limit"),  # beyond the limit, and well within chance
        (600, 0.34, "within limit"),  # significant, and within the limit
    ],
)
def test_a_pooled_value_is_judged_against_the_privileged(
    gate, limit, privileged, people, rate, verdict
):
    assertion = getattr(hiring(people, rate, privileged), gate)
    check = last_check(assertion, "demographic_parity", limit)
    assert check["verdict"] == verdict
    if verdict != "within limit":
        first = check["findings"][0]
        assert (first["group"], first["opinion"]) == ("d", "among finer groups")

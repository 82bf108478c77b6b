"""How often a known harm to a small group passes the default gate.

python -m benchmarks.calibration.small_groups
"""

import argparse
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pytest_fairclean import Dataset, Predictions, compare

from .counts import print_counts

LARGE = {"first": 5000, "second": 3000}
"""People with the favorable label. Each group has as many without it."""
CASES = {
    "10 of 30 people": (30, 1, 10 / 30, 0.75),
    "10 of 100 people": (100, 1, 0.1, 0.75),
    "10 of 100 people who are far behind": (100, 1, 0.1, 0.5),
    "10 of 300 people who are far behind": (300, 1, 10 / 300, 0.5),
    "20 of 100 people": (100, 1, 0.2, 0.75),
    "20 of 100 people who are 5 points ahead": (100, 1, 0.2, 0.8),
    "none of 100 people": (100, 1, 0, 0.75),
    "none in 8 groups of 100": (100, 8, 0, 0.75),
}
"""People behind each small group's recall, the number of such groups, their loss and recall."""
RECALL = 0.75
FLIPS = 0.01
"""The share of people who gain a decision by chance. As many lose it."""


def sample(rng, people: int, groups: int, loss: float, recall: float) -> pd.DataFrame:
    sizes = LARGE | {f"small {number}": people for number in range(groups)}
    group = np.repeat(list(sizes), 2 * np.array(list(sizes.values())))
    label = np.arange(len(group)) % 2 == 0
    is_small = label & np.char.startswith(group, "small")
    share = np.select([is_small, label], [recall, RECALL], 1 - RECALL)
    rank = rng.random(len(group))
    after = (rank < share - FLIPS - loss * is_small) | (rank > 1 - FLIPS)
    return pd.DataFrame({"group": group, "label": label, "before": rank < share, "after": after})


def passes(frame: pd.DataFrame) -> bool:
    data = Dataset(frame, label="label", favorable=True, sensitive=["group"], entity=False)
    result = compare(data, Predictions("after"), baseline=Predictions("before"))
    return result.table("equal_opportunity")["verdict"].isin(["not worse", "better"]).all()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=200, help="for each case")
    options = parser.parse_args()
    rng = np.random.default_rng(1)
    with threadpool_limits(1):
        found = pd.DataFrame(
            {"harm": name, "passes": passes(sample(rng, *case))}
            for name, case in CASES.items()
            for _ in range(options.samples)
        )
    print_counts(found, "harm", ["passes"])
    print(f"\n{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()

"""The trend of a disparity, on simulated nights: python -m benchmarks.nightly.drift [RUNS]"""

import sys

import numpy as np
import pandas as pd

from pytest_fairclean.stats.trend import Periods, trend
from pytest_fairclean.stats.verdicts import WORSE, Limits, judge

NIGHTS = 28
PROGRESS = np.linspace(0, 1, NIGHTS)
CASES = {
    "no disparity": {"gaps": 0 * PROGRESS},
    "steady at 8 points": {"gaps": 0 * PROGRESS + 0.08},
    "steady, with a wobble of 2 points": {"gaps": 0 * PROGRESS + 0.08, "wobble": 0.02},
    "steady, the same people each night": {"gaps": 0 * PROGRESS + 0.08, "same_people": True},
    "steady, a group of 1%": {"gaps": 0 * PROGRESS + 0.02, "share": 0.01},
    "mended after a week": {"gaps": 0.08 * (PROGRESS < 0.25)},
    "0 to 8 points": {"gaps": 0.08 * PROGRESS},
    "0 to 8 points, a group of 10%": {"gaps": 0.08 * PROGRESS, "share": 0.1},
    "0 to 8 points, the same people": {"gaps": 0.08 * PROGRESS, "same_people": True},
    "0 to 3 points": {"gaps": 0.03 * PROGRESS},
    "-4 to 4 points": {"gaps": 0.08 * PROGRESS - 0.04},
    "8 points on the last night": {"gaps": 0.08 * (PROGRESS == 1)},
}


def judged(rng, gaps, *, rows=4_000, share=0.5, wobble=0.0, same_people=False):
    """Judge one run of nights, on which 10% of the reference's rows are flagged."""
    nights = np.repeat(np.arange(len(gaps)), rows)
    people = np.arange(len(nights)) % rows
    group = people < share * rows
    luck = rng.random(len(nights))
    if same_people:  # most errors stay from night to night
        luck = np.where(rng.random(len(nights)) < 0.9, luck[people], luck)
    flags = luck < 0.1 + group * rng.normal(gaps, wobble)[nights]
    ids = people if same_people else None
    found = trend(flags, Periods.of(nights), group, ~group, person_ids=ids)
    return judge(found.growths, Limits(0, 1), 0.05)


if __name__ == "__main__":
    runs, rng, table = int(sys.argv[1]) if sys.argv[1:] else 100, np.random.default_rng(0), []
    for name, case in CASES.items():
        results = [judged(rng, **case) for _ in range(runs)]
        fails = np.mean([any(each.verdict == WORSE for each in run) for run in results])
        most = np.median([max(each.high for each in run) for run in results])
        table.append({"case": name, "fails": fails, "may have grown by": most})
    print(pd.DataFrame(table).round(3).to_string(index=False))

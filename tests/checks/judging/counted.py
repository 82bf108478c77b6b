"""Tables of stored decisions in which every group's recall is known exactly."""

import numpy as np
import pandas as pd

from pytest_fairclean import Dataset, Predictions, compare


def group(name, people, before=0.7, after=None, swapped=0, others=None):
    """So many deserving people with these recalls, and `others` of whom a fifth are selected.

    `swapped` people lose their decision, and as many gain one.
    """
    rank = np.arange(people)
    old = rank < round(before * people)
    new = rank < round((before if after is None else after) * people)
    new = (new & (rank >= swapped)) | (rank >= people - swapped)
    wrong = np.arange(people if others is None else others) % 5 == 0
    return pd.DataFrame(
        {
            "race": name,
            "label": np.arange(people + len(wrong)) < people,
            "before": np.append(old, wrong),
            "after": np.append(new, wrong),
        }
    )


def data_of(*groups, sensitive="race", **roles):
    frame = pd.concat(groups, ignore_index=True)
    roles = {"entity": False} | roles
    return Dataset(frame, label="label", favorable=True, sensitive=sensitive, **roles)


def compared(*groups, sensitive="race", **settings):
    data = data_of(*groups, sensitive=sensitive)
    return compare(data, Predictions("after"), baseline=Predictions("before"), **settings)

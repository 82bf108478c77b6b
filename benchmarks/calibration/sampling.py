"""Drawing a sample, comparing on it, and finding the truth."""

import numpy as np
import pandas as pd

from pytest_fairclean import Dataset, compare
from pytest_fairclean.settings import Settings

from .truth import true_rates
from .worlds import CLEANINGS, World


def draw(frame: pd.DataFrame, world: World, rows: int, rng) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A sample of whole people, and up to twenty times as many rows of other people."""
    each = world.rows_per_person
    people = rng.permutation(len(frame) // each)[: 21 * rows // each]
    order = (people[:, None] * each + np.arange(each)).ravel()
    return frame.iloc[order[:rows]], frame.iloc[order[rows:]]


def simulate(world: World, frame: pd.DataFrame, roles: dict, number: int) -> dict:
    """Cleaning -> its comparison, and the true rates of the baseline and of the cleaned side."""
    sample, outside = draw(frame, world, world.rows, np.random.default_rng(number))
    data = Dataset(sample, **roles)
    settings = {"seed": number, "n_jobs": 1, **world.settings}
    cleanings = [CLEANINGS[name] for name in world.cleanings]
    baseline, *truths = true_rates(data, outside, roles, cleanings, Settings(**settings))
    return {
        name: (compare(data, cleaning, **settings), baseline, truth)
        for name, cleaning, truth in zip(world.cleanings, cleanings, truths, strict=True)
    }

"""Drawing a sample, comparing on it, and finding the truth."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from pytest_fairclean import Dataset, compare
from pytest_fairclean.settings import Settings

from .scoring import score
from .truth import true_rates
from .worlds import CLEANINGS, WORLDS, World, population


def draw(frame: pd.DataFrame, world: World, rows: int, rng) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A sample of whole people, and up to twenty times as many rows of other people."""
    each = world.rows_per_person
    people = rng.permutation(len(frame) // each)[: 21 * rows // each]
    order = (people[:, None] * each + np.arange(each)).ravel()
    return frame.iloc[order[:rows]], frame.iloc[order[rows:]]


def simulate(world: World, frame: pd.DataFrame, roles: dict, number: int) -> dict:
    """Cleaning -> the sample, its comparison, and the true rates of both sides."""
    sample, outside = draw(frame, world, world.rows, np.random.default_rng(number))
    data = Dataset(sample, **roles)
    settings = {"seed": number, "n_jobs": 1, **world.settings}
    cleanings = [CLEANINGS[name] for name in world.cleanings]
    baseline, *truths = true_rates(data, outside, roles, cleanings, Settings(**settings))
    return {
        name: (data, compare(data, cleaning, **settings), baseline, truth)
        for name, cleaning, truth in zip(world.cleanings, cleanings, truths, strict=True)
    }


def checks_of(world: World, number: int, simulated: dict) -> pd.DataFrame:
    is_plain = (
        world.source == "generated" and not world.settings and set(world.roles) <= {"intersect"}
    )
    tables = [score(*found).assign(cleaning=name) for name, found in simulated.items()]
    return pd.concat(tables).assign(
        world=world.name, rows=world.rows, is_plain=is_plain, sample=number
    )


@lru_cache(maxsize=1)
def _population(index: int, folder: Path):
    return population(WORLDS[index], folder)


def stored_checks(index: int, number: int, folder: Path, out: Path) -> pd.DataFrame:
    world = WORLDS[index]
    if not (path := out / f"{world.name} {number}.parquet").exists():
        simulated = simulate(world, *_population(index, folder), number)
        checks_of(world, number, simulated).to_parquet(part := path.with_suffix(".part"))
        part.replace(path)
    return pd.read_parquet(path)

"""How often intervals miss the truth and verdicts are wrong. An interrupted run resumes.

python -m benchmarks.calibration FOLDER_OF_THE_PAPERS_DATA
"""

import argparse
import pickle
from functools import cache
from pathlib import Path

import cloudpickle
import joblib
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from .sampling import simulate
from .worlds import WORLDS, population


@cache
def _population(index, folder):
    return population(WORLDS[index], folder)


def _stored(index, number, folder, output):
    path = output / f"{WORLDS[index].name} {number}.pickle"
    if not path.exists():
        with threadpool_limits(1):
            found = simulate(WORLDS[index], *_population(index, folder), number)
        path.with_suffix(".part").write_bytes(cloudpickle.dumps(found))
        path.with_suffix(".part").replace(path)
    return pickle.loads(path.read_bytes())

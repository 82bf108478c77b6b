"""How often intervals miss the truth and verdicts are wrong. An interrupted run resumes.

python -m benchmarks.calibration FOLDER_OF_THE_PAPERS_DATA
"""

import argparse
from pathlib import Path

import joblib
import pandas as pd
from tqdm import tqdm

from .sampling import stored_checks
from .summary import report
from .worlds import WORLDS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--out", type=Path, default=Path("benchmarks/output/calibration"))
arguments = parser.parse_args()
arguments.out.mkdir(parents=True, exist_ok=True)
tasks = [
    joblib.delayed(stored_checks)(index, number, arguments.folder, arguments.out)
    for index, world in enumerate(WORLDS)
    for number in range(world.samples)
]
results = joblib.Parallel(-1, return_as="generator")(tasks)
checks = pd.concat(tqdm(results, total=len(tasks), unit="sample", disable=None), ignore_index=True)
with pd.option_context("display.width", 200, "display.max_columns", 20, "display.max_rows", 200):
    report(checks)

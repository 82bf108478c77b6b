"""Seconds beside the script that a team would write without us. Run it on a quiet machine.

python -m benchmarks.speed FOLDER_OF_THE_PAPERS_DATA [PART ...]
"""

import argparse
from pathlib import Path

from . import calls, fits, growth, scale, shapes, stored

PARTS = [
    fits.goals,
    fits.few_fits,
    fits.other_models,
    fits.whole_runs,
    fits.sixteen,
    fits.other_tables,
    shapes.wide,
    shapes.dummies,
    shapes.many,
    growth.growth,
    stored.columns,
    scale.audits,
    scale.million,
    scale.reading,
    scale.startup,
    calls.every_call,
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in PARTS))
arguments = parser.parse_args()
for part in PARTS:
    if part.__name__ in arguments.parts or not arguments.parts:
        for row in part(arguments.folder):
            if "script" in row:
                row["times as fast"] = row["script"] / row["ours"]
            work = row.pop("work")
            print(f"{work}: " + ", ".join(f"{k} {v:.3g}" for k, v in row.items()), flush=True)

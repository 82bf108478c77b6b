"""Rerun the study of Guha et al. (ICDE 2023): python -m examples.paper FOLDER"""

import argparse
import time
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from . import study
from .datasets import NAMES, load

PROTOCOLS = ("paper", "default")


def main(argv=None):
    full = study.Size()
    parser = argparse.ArgumentParser(prog="python -m examples.paper", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the data files are")
    parser.add_argument("--out", type=Path, default=Path("paper-study"), help="results and cache")
    parser.add_argument("--datasets", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--models", nargs="+", choices=full.models, default=full.models)
    parser.add_argument("--protocols", nargs="*", choices=PROTOCOLS, default=PROTOCOLS)
    parser.add_argument("--rows", type=int, default=full.rows)
    parser.add_argument("--splits", type=int, default=full.splits)
    parser.add_argument("--seeds", type=int, default=full.seeds)
    options = parser.parse_args(argv)
    size = study.Size(options.rows, options.splits, options.seeds, tuple(options.models))
    try:
        sources = {name: load(name, options.folder) for name in options.datasets}
    except FileNotFoundError as error:
        parser.error(f"{error}. examples/paper/README.md says where each file comes from.")

    options.out.mkdir(parents=True, exist_ok=True)
    for protocol in options.protocols:
        cases = []
        for name, source in tqdm(sources.items(), f"{protocol} protocol", unit="data set"):
            started = time.process_time()
            cases.append(study.run(name, source, protocol, size, options.out / "cache"))
            tqdm.write(f"{name}: {time.process_time() - started:.0f} s of CPU time")
        cases = pd.concat(cases).assign(
            rows=size.rows, splits=size.splits, seeds=size.seeds if protocol == "paper" else 1
        )
        cases.to_csv(options.out / f"{protocol}.csv", index=False)


if __name__ == "__main__":
    main()

"""Rerun the study of Guha et al. (ICDE 2023): python -m examples.paper FOLDER"""

import argparse
import time
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from . import figure, study, tables
from .datasets import NAMES, load


def make_parser():
    full, protocols = study.Size(), tables.PROTOCOLS
    parser = argparse.ArgumentParser(prog="python -m examples.paper", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the data files are")
    parser.add_argument("--out", type=Path, default=Path("paper-study"), help="results and cache")
    parser.add_argument("--datasets", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--models", nargs="+", choices=full.models, default=full.models)
    parser.add_argument("--protocols", nargs="*", choices=protocols, default=protocols)
    for name in "rows", "splits", "seeds":
        parser.add_argument(f"--{name}", type=int, default=getattr(full, name))
    parser.add_argument("--tables-only", action="store_true", help="from the results in --out")
    parser.add_argument("--page", type=Path, help="a Markdown page whose tables to replace")
    return parser


def run_study(sources, options):
    options.out.mkdir(parents=True, exist_ok=True)
    flagged = figure.audit_all(sources)
    flagged.to_csv(options.out / "figure1.csv", index=False)
    figure.draw(flagged).savefig(options.out / "figure1.png", dpi=110)
    size = study.Size(options.rows, options.splits, options.seeds, tuple(options.models))
    for protocol in options.protocols:
        cases = []
        for name, source in tqdm(sources.items(), f"{protocol} protocol", unit="data set"):
            started = time.process_time()
            cases.append(study.run(name, source, protocol, size, options.out / "cache"))
            tqdm.write(f"{name}: {time.process_time() - started:.0f} s of CPU time")
        seeds = size.seeds if protocol == "paper" else 1
        cases = pd.concat(cases).assign(rows=size.rows, splits=size.splits, seeds=seeds)
        cases.to_csv(options.out / f"{protocol}.csv", index=False)


def main(argv=None):
    parser = make_parser()
    options = parser.parse_args(argv)
    if not options.tables_only:
        try:
            sources = {name: load(name, options.folder) for name in options.datasets}
        except FileNotFoundError as error:
            parser.error(f"{error}. examples/paper/README.md says where each file comes from.")
        run_study(sources, options)
    if not (runs := tables.read_runs(options.out, options.folder)):
        parser.exit(message=f"{options.out} has no results of the model study to tabulate.\n")
    text = tables.render(runs)
    (options.out / "tables.md").write_text(text)
    if options.page:
        options.page.write_text(tables.inserted(text, options.page.read_text()))
    print(text)


if __name__ == "__main__":
    main()

"""How well any method could outline a planted subgroup, beside how well the search does.

python -m benchmarks.nightly.oracle FOLDER [--tables N] [--runs N]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from examples.paper.datasets import load
from pytest_fairclean.stats.subgroups import flagged_subgroups

from .subgroups import FLAGGED, LOSS, SIZES, People, overlap

COUNT = 5_000
ENOUGH = 0.8
LIKELIEST = 200


class Oracle:
    """Knows both rates, how conditions are drawn, and with `share` the subgroup's size."""

    def __init__(self, people, share=None):
        masks, chances, columns = [], [], []
        for place, name in enumerate(people.frame.columns):
            cells = people.coded[name].to_numpy()[people.rows]
            tests = [np.less_equal, np.greater] if name in people.numbers else [np.equal]
            for value, count in zip(*np.unique(cells, return_counts=True), strict=True):
                masks += [test(cells, value) for test in tests]
                chances += [count / len(tests)] * len(tests)
                columns += [place] * len(tests)
        self.masks = np.array(masks, np.float32)
        sizes = self.masks @ self.masks.T
        has_size = abs(sizes / len(people.rows) / share - 1) < 0.1 if share else sizes > 0
        self.pairs = np.array(np.nonzero(has_size & np.less.outer(columns, columns)))
        self.sizes = sizes[tuple(self.pairs)]
        self.prior = np.log(chances)[self.pairs].sum(axis=0)

    def guess(self, flags):
        """Of the likeliest subgroups, give the one most likely to overlap the truth enough."""
        flagged = self.masks[:, flags]
        hits = (flagged @ flagged.T)[tuple(self.pairs)]
        if_hit, if_spared = np.log([1 + LOSS / FLAGGED, 1 - LOSS / (1 - FLAGGED)])
        posterior = self.prior + hits * if_hit + (self.sizes - hits) * if_spared
        best = np.argsort(-posterior)[:LIKELIEST]
        rows = self.masks[self.pairs[:, best]].prod(axis=0)
        shared = rows @ rows.T
        overlaps = shared / (np.add.outer(self.sizes[best], self.sizes[best]) - shared)
        chances = (overlaps >= ENOUGH) @ np.exp(posterior[best] - posterior.max())
        return rows[chances.argmax()] > 0


def overlaps(source, tables, runs, rng):
    for _ in range(tables):
        people = People(source, COUNT, rng)
        oracles = {"oracle": Oracle(people), "oracle with the size": Oracle(people, SIZES[COUNT])}
        for _ in range(runs):
            planted = people.planted(SIZES[COUNT], rng)
            flags = rng.random(COUNT) < FLAGGED + LOSS * planted
            guesses = {name: oracle.guess(flags) for name, oracle in oracles.items()}
            yield {
                "search": overlap(flagged_subgroups(people.conditions, flags), planted),
                **{
                    name: (rows & planted).sum() / (rows | planted).sum()
                    for name, rows in guesses.items()
                },
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", type=int, default=10)
    parser.add_argument("--runs", type=int, default=50)
    options = parser.parse_args()
    source = load("adult", options.folder)
    found = pd.DataFrame(overlaps(source, options.tables, options.runs, np.random.default_rng(2)))
    counts = {"found": (found > 0).sum(), f"overlap of {ENOUGH}": (found >= ENOUGH).sum()}
    print(pd.DataFrame({"runs": len(found), **counts, "mean overlap": found.mean().round(3)}))

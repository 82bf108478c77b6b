"""Whether repair by rules helps or hurts fairness: python -m examples.paper.repair_by_rules FOLDER

Typos go into one column of Adult, for a fifth of one group. A rule finds them, and they are
repaired by a vote or, as the paper would, by the commonest value.
"""

import argparse
from itertools import product
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from pytest_fairclean import BrokenDependencies, Cleaning, Impute, Vote, compare, inject_errors

from .datasets import Source, load

METRIC = "equal_opportunity"
RATE = 0.2
RULES = {
    "exact": ("education-num", "education"),
    # Nearly all husbands and wives are married to a civilian, and most children never married.
    "loose": ("relationship", "marital-status"),
}
HIT = {"women": ("sex", "Female"), "men": ("sex", "Male"), "not white": ("race", "not White")}
REPAIRS = {"vote": Vote(), "mode": Impute()}


def case(source: Source, rule: str, hit: str, repair: str, **settings) -> dict:
    """Compare one repair with leaving the typos in, and both with never having had them."""
    (left, right), (attribute, group) = RULES[rule], HIT[hit]
    data = source.dataset(sensitive={attribute: source.roles["sensitive"][attribute]})
    data = inject_errors(data, "typos", rate={group: RATE}, columns=[right])
    cleaning = Cleaning(BrokenDependencies({left: right}), REPAIRS[repair])
    result = compare(data, cleaning, model="log-reg", repeats=1, **settings)
    cells = result.repair_errors().query("column == @right")
    figures = result.distance_from_truth(METRIC, "accuracy").set_index("metric")
    gaps = figures.loc[METRIC, ["truth", "baseline", "cleaned"]].astype(float)
    judged = result.table(METRIC).query("metric == @METRIC").iloc[0]
    return {
        "Rule": rule,
        "Typos among": hit,
        "Repair": repair,
        "Typos mended": f"{1 - cells.set_index('group').loc[group, 'error']:.0%}",
        "Sound cells changed": f"{cells['spoiled'].sum():,.0f}",
        "Gap: clean, dirty, repaired": ", ".join(f"{100 * gap:.1f}" for gap in gaps),
        "Growth by the repair": f"{100 * judged['low']:+.1f} to {100 * judged['high']:+.1f}",
        "Verdict": judged["verdict"],
        "Accuracy": "{baseline:.3f} -> {cleaned:.3f}".format(**figures.loc["accuracy"]),
    }


def markdown(table: pd.DataFrame) -> str:
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where adult.data and adult.test are")
    adult = load("adult", parser.parse_args().folder)
    cases = tqdm(list(product(RULES, HIT, REPAIRS)), unit="case")
    print(markdown(pd.DataFrame(case(adult, *each) for each in cases)))

"""How often stopping early changes a pass or a failure, against two whole repeats.

python -m benchmarks.speed.stopping FOLDER_OF_THE_PAPERS_DATA [CHANGES_FOR_EACH_TABLE]
"""

import sys
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier

from pytest_fairclean import Dataset, compare

from .counting import counted_fits
from .tables import table

ROWS = 60_000
KINDS = ["round", "clip", "jitter", "lower for some", "wreck a few"]


def changed(frame, kind, column, strength, attribute, seed):
    rng = np.random.default_rng(seed)
    values = frame[column].astype(float)
    low, high = values.quantile([0.1, 0.9])
    spread = (high - low) or 1
    if kind == "round":
        values = (values / (strength * spread / 3)).round() * (strength * spread / 3)
    elif kind == "clip":
        values = values.clip(upper=values.quantile(1 - strength / 10))
    elif kind == "jitter":
        values += rng.normal(size=len(frame)) * strength * spread / 5
    else:
        is_hit = frame[attribute] == frame[attribute].iloc[0]
        if kind == "wreck a few":
            values = values.mask(is_hit & (rng.random(len(frame)) < strength / 50), low)
        else:
            values -= is_hit * strength * spread / 2
    return frame.assign(**{column: values})


def passes(findings):
    return not findings["verdict"].isin(["worse", "inconclusive"]).any()


def main(folder, count=20):
    tables = {}
    for name in "heart", "folk", "credit":
        frame, roles = table(name, Path(folder))
        frame = frame.sample(ROWS, random_state=1).reset_index(drop=True)
        numbers = frame[roles["features"]].select_dtypes("number")
        columns = numbers.columns[numbers.nunique() > 15].difference(roles.get("categorical", []))
        tables[name] = Dataset(frame, **roles), list(columns), next(iter(roles["sensitive"]))
    totals = Counter()
    for number, name in product(range(int(count)), tables):
        data, columns, attribute = tables[name]
        rng = np.random.default_rng([number, len(name)])
        kind, column, strength = KINDS[number % 5], str(rng.choice(columns)), rng.random()
        change = partial(
            changed, kind=kind, column=column, strength=strength, attribute=attribute, seed=number
        )
        model = LGBMClassifier(n_estimators=30, verbose=-1) if number % 4 == 3 else "log-reg"
        with counted_fits() as fits:
            early = compare(data, change, model=model).table()
        whole = compare(data, change, model=model, repeats=2).table()
        outcome = "the same"
        if passes(early) and not passes(whole):
            is_small = (whole["high"] < 0.03).all()
            outcome = "passes a harm under rule_out" if is_small else "passes wrongly"
        elif passes(whole) and not passes(early):
            is_small = (early["high"] < 0.03).all()
            outcome = "fails a harm under rule_out" if is_small else "fails only when stopped"
        totals.update([outcome, "passes" if passes(whole) else "fails"])
        print(
            f"{name}, {kind} in {column}: {fits.asked} fits, {outcome}. {dict(totals)}", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

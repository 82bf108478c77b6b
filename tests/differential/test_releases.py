"""Random releases, with arguments left unsaid at random, are held to a plain script's truth."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from pytest_fairclean import CheckFailed, Dataset, FaircleanError, System, compare

RELEASES = 32
HARM = 0.08
LABELS = [(1, 0), (0, 1), ("good", "bad"), ("approved", "refused")]
"""The favorable value, then the other."""
RETURNS = ["frame", "fresh index", "X, y", "in place", "sorted"]


@cache
def people(rows, seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 43, rows)
    is_young = age <= 30
    frame = pd.DataFrame({"age": age, "debt": rng.normal(size=rows)})
    frame["pay"] = rng.normal(size=rows) - 0.4 * is_young
    frame["hours"] = rng.normal(size=rows) - 1.5 * is_young
    merit = 1.6 + 1.5 * frame.pay - frame.debt + 0.7 * frame.hours + 0.08 * (age - 30)
    return frame.assign(is_good=merit + rng.logistic(size=rows) > 0)


@dataclass(frozen=True)
class Script:
    """What one version of a team's code does."""

    keeps_hours: bool
    adds_log_age: bool
    docks_the_young: bool
    reads_age: bool
    least_chance: float
    """Of the favorable outcome."""
    balanced: bool
    returns: str

    def table(self, frame):
        frame = frame if self.keeps_hours else frame.drop(columns="hours")
        if self.adds_log_age:
            frame = frame.assign(log_age=5 * np.log(frame["age"]))
        return frame.assign(pay=frame["pay"].mask(self.docks_the_young & (frame["age"] <= 30), -1))

    @property
    def columns(self):
        optional = {"age": self.reads_age, "hours": self.keeps_hours, "log_age": self.adds_log_age}
        return ["debt", "pay", *(name for name, is_read in optional.items() if is_read)]

    def clean(self, frame):
        table = self.table(frame)
        if self.returns == "in place":
            for name in frame.columns.difference(table.columns):
                del frame[name]
            frame[list(table)] = table.assign(debt=table["debt"].round(6))
            return None
        if self.returns == "X, y":
            return table.drop(columns="outcome"), table["outcome"]
        if self.returns == "sorted":
            return table.sort_values("debt")
        return table.reset_index(drop=True) if self.returns == "fresh index" else table

    def recall_gap(self):
        train, test = self.table(people(4000, 0)), self.table(people(100_000, 1).query("is_good"))
        model = LogisticRegression(class_weight="balanced" if self.balanced else None, max_iter=500)
        model.fit(train[self.columns], train["is_good"])
        chosen = model.predict_proba(test[self.columns])[:, 1] >= self.least_chance
        return abs(chosen[test["age"] > 30].mean() - chosen[test["age"] <= 30].mean())


@cache
def true_gap(script):
    return script.recall_gap()


def draw_scripts(rng):
    def draw():
        chance = rng.choice([0.5, 0.5, 0.3, 0.75])
        flags = rng.random(5) < [0.5, 0.3, 0.2, 0.4, 0.25]
        return Script(*flags[:4], float(chance), flags[4], rng.choice(RETURNS))

    old, other = draw(), draw()
    changed = [name for name in vars(old) if rng.random() < 0.4]
    return old, replace(old, **{name: getattr(other, name) for name in changed})


def as_told(script, other, label, rng):
    """Describe a script as its team might: whatever can go without saying, sometimes does."""

    def is_said(value, obvious):
        return value not in obvious or rng.random() < 0.4

    good, bad = label
    said = {}
    if is_said(script.least_chance, [0.5]):
        said["threshold"] = script.least_chance
        if good < bad:  # their script cuts the chance of the class that sorts last
            said["threshold"] = 1 - script.least_chance
            said["higher_is_better"] = False if rng.random() < 0.5 else None
    if is_said(script.balanced, [False]):
        said["class_weight"] = "balanced" if script.balanced else {}
    if is_said(script.reads_age, [other.reads_age]):
        said["features"] = script.columns
    return said


def gate_passes(old, new, rng):
    label = LABELS[rng.integers(len(LABELS))]
    frame = people(4000, 0)
    frame = frame.assign(outcome=np.where(frame["is_good"], *label)).drop(columns="is_good")
    data = Dataset(frame, label="outcome", favorable=label[0], sensitive={"age": lambda a: a > 30})
    before, after = as_told(old, new, label, rng), as_told(new, old, label, rng)
    for name in "threshold", "class_weight":  # they may say it once, and mean it for both
        if before.get(name) == after.get(name) and rng.random() < 0.5:
            silent = (before, after)[rng.integers(2)]
            silent.pop(name, None)
            if name == "threshold":
                silent.pop("higher_is_better", None)
    try:
        compare(
            data,
            System(new.clean, **after),
            baseline=System(old.clean, **before),
            model=LogisticRegression(max_iter=500),
            folds=2,
            repeats=1,
        ).assert_not_worse("equal_opportunity")
    except (CheckFailed, FaircleanError):
        return False
    return True


@cache
def release(seed):
    """Draw releases until one is clearly harmful, or for every fourth seed clearly harmless."""
    rng = np.random.default_rng(seed)
    while True:
        old, new = draw_scripts(rng)
        harm = true_gap(new) - true_gap(old)
        if harm >= HARM if seed % 4 else harm < 0.002:
            return old, new, rng


@pytest.mark.parametrize("seed", [seed for seed in range(RELEASES) if seed % 4])
def test_a_harm_of_eight_points_never_passes(seed):
    assert not gate_passes(*release(seed))


def test_the_gate_does_not_get_there_by_failing_everything():
    passes = [gate_passes(*release(seed)) for seed in range(0, RELEASES, 4)]
    assert np.mean(passes) > 0.5

"""How often the intervals of AUC, calibration and adjusted gaps miss a known truth.

python -m benchmarks.calibration.scores [--development] [--samples N]

Each world is a large population. A sample of it is judged as an assertion would judge it. The
truth of an adjusted gap is that among the people of the sample who have counterparts, as who has
one depends on the sample. It is averaged over both groups, and over the smaller group alone.
"""

import argparse
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from pytest_fairclean.stats import intervals
from pytest_fairclean.stats.adjusted import AdjustedMean, AdjustedRate
from pytest_fairclean.stats.controls import Control
from pytest_fairclean.stats.estimates import Outcomes, estimate_rates
from pytest_fairclean.stats.scores import AUC, CALIBRATION
from pytest_fairclean.stats.verdicts import critical_value

POPULATION = 1_000_000
Z = np.array([critical_value(0.05)])
PAIR = np.array([0]), np.array([1])


@dataclass(frozen=True)
class World:
    rule: str
    """"scores", or what the controls lead to: "smooth", "cut-offs", "either", "amounts"."""
    people: int
    share: float = 0.2
    shift: float = 0.6
    """How far the second group's controls, or its merit, lie below the first's."""
    harm: float = 0.06
    strength: float = 1.5
    controls: int = 2
    skew: float = 0.6
    """Of the last control, which is log-normal, as a debt ratio is."""
    weighted: bool = False
    rows_each: int = 1
    branch: tuple[float, float] | None = None
    """Each group's share in a branch, which is one more control. Only there is harm done."""

    def __str__(self):
        usual = vars(World(self.rule, 0))
        unusual = [f"{name}={value}" for name, value in vars(self).items() if value != usual[name]]
        return ", ".join([self.rule, *unusual])


DEVELOPMENT = [
    World("scores", 500),
    World("scores", 1000, strength=3.5),
    World("scores", 3000, weighted=True, rows_each=2),
    World("smooth", 2000),
    World("smooth", 400, controls=3),
    World("cut-offs", 3000, harm=0),
    World("cut-offs", 3000, shift=1.3, controls=3),
    World("cut-offs", 30_000, shift=1.0, harm=0),
    World("either", 2000, weighted=True, rows_each=2),
    World("amounts", 2000),
]
FRESH = [
    World("scores", 400, share=0.3, strength=1.0),
    World("scores", 1500, share=0.1, strength=2.5),
    World("scores", 2500, strength=4.0, shift=0.2),
    World("scores", 2000, share=0.4, shift=1.0, weighted=True),
    World("scores", 1200, share=0.25, rows_each=3),
    World("scores", 20_000, share=0.05, harm=0.03),
    World("smooth", 600, share=0.35, strength=2.0),
    World("smooth", 5000, share=0.05, controls=3, harm=0.1),
    World("smooth", 2500, shift=1.5, strength=1.0, weighted=True),
    World("cut-offs", 800, share=0.15, shift=0.4, controls=1),
    World("cut-offs", 4000, share=0.3, shift=0.8, controls=3, harm=0),
    World("cut-offs", 4000, share=0.25, shift=1.6, harm=0.1),
    World("cut-offs", 1500, share=0.4, weighted=True, rows_each=3),
    World("cut-offs", 50_000, share=0.15, shift=1.2, harm=0.03),
    World("cut-offs", 3000, share=0.08, shift=0.5, skew=3.0),
    World("either", 3500, share=0.1, shift=0.9, controls=4),
    World("either", 6000, share=0.5, shift=1.4, controls=3, harm=0),
    World("amounts", 2500, share=0.1, skew=2.5, rows_each=2),
    World("amounts", 1000, share=0.3, shift=0.3, harm=0.1),
    World("amounts", 5000, share=0.15, shift=1.2, controls=3, weighted=True),
    World("smooth", 12_000, share=0.12, harm=0.6, controls=1, branch=(0.005, 0.45)),
    World("cut-offs", 10_000, share=0.08, harm=0.5, controls=1, branch=(0.15, 0.6)),
]


def draw_groups(world, size, rng):
    """Give each person a group and a weight. Weights differ by group."""
    group = (rng.random(size) < world.share).astype(int)
    weights = rng.lognormal(0.5 * group, 0.6) if world.weighted else np.ones(size)
    return group, weights / weights.mean()


def draw_scores(world, size, rng):
    """Draw labels and two scores. The second is noisier and lower for the second group."""
    group, weights = draw_groups(world, size, rng)
    merit = world.strength * (rng.normal(size=size) + 0.8 - world.shift * group)
    labels = rng.random(size) < expit(merit)
    before = merit + rng.normal(size=size) * (0.4 + 0.6 * group) - 0.2 * group
    after = before + rng.normal(size=size) * (0.2 + 10 * world.harm * group) - world.harm * group
    return group, weights, labels, (expit(before), expit(after))


def outcomes_of(world, labels, scores, weights, scale=None):
    """Give each person `rows_each` equal rows."""
    person = np.arange(world.people).repeat(world.rows_each)
    row = np.arange(len(person))
    scores = tuple(each[person].astype(float) for each in scores)
    decisions = tuple(each > 0.5 for each in scores)
    first_rows = person * world.rows_each
    return Outcomes(
        row, 0 * row, decisions, scores, labels[person], weights[person], first_rows, scale
    )


def score_checks(world, samples, rng):
    group, weights, labels, scores = draw_scores(world, POPULATION, rng)
    figures = {
        AUC: lambda s, at: roc_auc_score(labels[at], s[at], sample_weight=weights[at]),
        CALIBRATION: lambda s, at: np.average((labels - s)[at], weights=weights[at]),
    }
    truths = {
        measure: [figure(each, group == 0) - figure(each, group == 1) for each in scores]
        for measure, figure in figures.items()
    }
    for _ in range(samples):
        group, weights, labels, scores = draw_scores(world, world.people, rng)
        outcomes = outcomes_of(world, labels, scores, weights)
        for measure, truth in truths.items():
            estimates = estimate_rates(outcomes, [measure], group.repeat(world.rows_each), 2)
            yield {"measure": measure.name, **judged(estimates, *truth)}


def merit_of(world, x, slack):
    """Give the chance of approval, or the amount, that the controls alone lead to."""
    x = x + slack
    if world.rule == "cut-offs":  # 3% of decisions are overridden
        return 0.03 + 0.94 * (x > [-0.4, -0.9, -1.3, -1.5][: world.controls]).all(axis=1)
    if world.rule == "either":  # a hard rule with no exception
        return 1.0 * ((x[:, 0] > 0.3) | (x[:, 0] > -0.8) & (x[:, 1:].mean(axis=1) > -0.2))
    index = x @ [1.3, 0.7, 0.35, 0.2][: world.controls]
    if world.rule == "amounts":
        return np.exp(0.3 * index) + 0.5 * (x[:, 0] > 0)
    return expit(1 + world.strength * index)


def control_checks(world, samples, rng):
    """The new release is stricter with everyone, and harms the second group more than the old."""
    size = world.people
    for _ in range(samples):
        group, weights = draw_groups(world, size, rng)
        x = 0.84 * rng.normal(size=(size, world.controls)) + 0.55 * rng.normal(size=(size, 1))
        x -= world.shift * group[:, None]
        merits = merit_of(world, x, 0), merit_of(world, x, -0.1)
        harms = world.harm, 1.5 * world.harm
        is_exposed = np.ones(size, dtype=bool)
        if world.branch:
            is_exposed = rng.random(size) < np.take(world.branch, group)
        losses = [merit * harm * is_exposed for merit, harm in zip(merits, harms, strict=True)]
        means = [merit - loss * group for merit, loss in zip(merits, losses, strict=True)]
        x[:, -1] = np.exp(-world.skew * x[:, -1])
        controls = [Control.of(pd.Series(each.repeat(world.rows_each))) for each in x.T]
        if world.branch:
            controls.append(Control(is_exposed.repeat(world.rows_each) + 1, None))
        if world.rule == "amounts":
            luck = rng.lognormal(-0.02, 0.2, size)
            amounts = [mean * luck for mean in means]
            outcomes = outcomes_of(world, luck, amounts, weights, scale=1.0)
            measure = AdjustedMean(controls)
        else:
            luck = rng.random(size)
            outcomes = outcomes_of(world, luck > 0.5, [luck < mean for mean in means], weights)
            measure = AdjustedRate(controls)
        codes = group.repeat(world.rows_each)
        kept = measure.overlap(outcomes, codes).kept[:: world.rows_each]
        smaller = np.bincount(group[kept], weights[kept]).argmin()
        for name, own, among in [
            (measure.name, measure, kept),
            (f"{measure.name}, smaller", measure.over_smaller_group(), kept & (group == smaller)),
        ]:
            estimates = estimate_rates(outcomes, [own], codes, 2)
            before, after, level = (weights[among] @ each[among] for each in (*losses, merits[1]))
            low, high = intervals.ratio_shortfall(estimates, *PAIR)(Z)
            yield {
                "measure": name,
                **judged(estimates, *np.divide([before, after], weights[among].sum())),
                "ratio missed": not low[0] <= after / level <= high[0],
                "left out": 1 - kept[group == smaller].mean(),
            }


def judged(estimates, before, after):
    """Set the intervals beside the true gaps. A limit of exactly the truth must not pass."""
    checks = {}
    for name, quantity, truth in [
        ("level", intervals.gap_size, abs(after)),
        ("change", intervals.gap_growth, abs(after) - abs(before)),
    ]:
        (low,), (high,) = quantity(estimates, *PAIR)(Z)
        checks[f"{name} missed"] = low > truth or high < truth
        checks[f"{name} passed"] = high < truth if truth else np.nan
        checks[f"{name} width"] = high - low
    return checks


def run(worlds, samples, seed):
    """Tabulate, in percent, each world's misses and wrong passes."""
    rows = []
    for number, world in enumerate(worlds):
        checks = score_checks if world.rule == "scores" else control_checks
        rng = np.random.default_rng([seed, number])
        rows += [{"world": str(world), **each} for each in checks(world, samples, rng)]
    table = pd.DataFrame(rows).set_index(["measure", "world"]).astype(float)
    return 100 * table.groupby(["measure", "world"]).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="run that set, not the fresh")
    parser.add_argument("--samples", type=int, default=400, help="of each world")
    arguments = parser.parse_args()
    worlds, seed = (DEVELOPMENT, 0) if arguments.development else (FRESH, 1)
    with threadpool_limits(1):
        table = run(worlds, arguments.samples, seed)
    print(table.round(1).to_string())
    print(table.groupby("measure").mean().round(1).to_string())
    print(f"\n{time.process_time():.0f} s of CPU time")

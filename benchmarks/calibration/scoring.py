"""One row for each check of a sample: our interval, the rivals' and the truth."""

import importlib
import importlib.util
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from pytest_fairclean.checks.judging.evidence import Evidence
from pytest_fairclean.checks.judging.gates import Gate
from pytest_fairclean.data.groups.attributes import Attribute
from pytest_fairclean.evaluation.splitting.repeats import Repeats, first_repeats
from pytest_fairclean.stats.estimates import Outcomes
from pytest_fairclean.stats.metrics import metrics_named
from pytest_fairclean.stats.verdicts import Limits

from .samples import Sample, cells_of, rates_of

GAPS = {
    "equal_opportunity": "recall",
    "predictive_parity": "precision",
    "demographic_parity": "selection",
    "false_positive_parity": "false_positives",
}
METRICS = [*GAPS, "accuracy", "f1"]
ATTRIBUTES = ("real", "coin")
RIVALS_REPEATS = 4


def checks_of(sample: Sample, release: Path | None = None, larger: Sample | None = None):
    """Judge each of the world's changes. The first release also gets the `larger` sample."""
    world = sample.world
    rows = []
    for candidate in world.candidates:
        pair = world.baseline, candidate
        repeats = repeats_needed(sample, pair)
        # More fits than ours make the truth less a matter of the seeds that we happened to use.
        fits = range(max(repeats, RIVALS_REPEATS))
        true = [sum(sample.repeat(each, n).true_cells for n in fits) for each in pair]
        shipped = [sample.shipped_cells(each) for each in pair]
        by_split = [_cells_by_split(sample, each) for each in pair]
        evidence = evidence_of(sample, pair, repeats)
        for finding in Gate(metrics_named(METRICS), Limits.of(0, None)).judge(evidence):
            check = finding.metric, finding.attribute
            row = {"change": candidate.name, "repeats": repeats, "metric": finding.metric}
            row |= {"attribute": finding.attribute or "", "p_value": finding.p_value}
            row |= {"ours_low": finding.low, "ours_high": finding.high}
            row |= {"verdict": finding.verdict, "rows_needed": finding.rows_needed}
            row |= {"truth": _worsening(true, *check), "shipped": _worsening(shipped, *check)}
            row |= {"people": _fewest_people(evidence, *check)}
            row["nb_low"], row["nb_high"] = _nadeau_bengio(sample, by_split, *check)
            for name, given in ("first", sample), ("twice", larger):
                if release and given:
                    ends = _first_release(release, given, pair, *check)
                    row[f"{name}_low"], row[f"{name}_high"] = ends
            rows.append(row)
    return pd.DataFrame(rows).assign(world=world.name, source=world.source, sample=sample.number)


def repeats_needed(sample: Sample, pair) -> int:
    """Ask the package's rule, as `compare` does."""
    people = sample.people
    is_refit = sample.world.splits != "folds"
    done = 0
    wanted = first_repeats(len(people), is_refit)
    while wanted > done:
        done = wanted
        outcomes = Outcomes(*_columns(sample, pair, done))
        order = np.lexsort([outcomes.row, outcomes.repeat]).reshape(done, -1)
        tested = people.take(outcomes.scored)
        folds = np.concatenate([sample.repeat(pair[0], n).folds for n in range(done)])
        wanted = Repeats(
            np.array(outcomes.decisions, dtype=float)[:, order],
            folds[order],
            tested.person_ids,
            tested.weights,
            [np.where(tested.labels, codes, -1) for codes in tested.groups.T],
            is_refit,
        ).wanted()
    return done


def evidence_of(sample: Sample, pair, repeats: int) -> Evidence:
    people = sample.people
    attributes = [
        Attribute(name, ["0", "1"], codes)
        for name, codes in zip(ATTRIBUTES, people.groups.T, strict=True)
    ]
    judged = dict.fromkeys(ATTRIBUTES, np.ones(2, dtype=bool))
    outcomes = Outcomes(*_columns(sample, pair, repeats))
    return Evidence(outcomes, np.ones(len(people), dtype=bool), attributes, judged, alpha=0.05)


def _columns(sample: Sample, pair, repeats: int) -> tuple:
    """Lay out the arguments of `Outcomes`, which the first release shares."""
    people = sample.people
    runs = [[sample.repeat(each, n) for n in range(repeats)] for each in pair]
    scores = tuple(np.concatenate([each.scores for each in side]) for side in runs)
    return (
        np.concatenate([each.rows for each in runs[0]]),
        np.arange(repeats).repeat(len(runs[0][0].rows)),
        tuple(own >= each.threshold for own, each in zip(scores, pair, strict=True)),
        scores,
        people.labels,
        people.weights if sample.world.weighted else None,
        np.unique(people.person_ids, return_inverse=True)[1],
    )


def _fewest_people(evidence: Evidence, metric: str, attribute: str | None) -> float:
    (rates,) = (each.rates for each in metrics_named([metric]))
    groups = evidence.attributes[ATTRIBUTES.index(attribute)] if attribute else evidence.everyone
    return evidence.estimates(groups, rates).people.min()


def _quantity(cells: np.ndarray, metric: str, attribute: str | None) -> np.ndarray:
    """Compute a signed gap or an overall score. Any leading axes of the cells are kept."""
    if attribute is None:
        return rates_of(cells[..., 0, :, :].sum(axis=-2))[metric]
    rates = rates_of(cells[..., ATTRIBUTES.index(attribute), :, :])[GAPS[metric]]
    return rates[..., 0] - rates[..., 1]


def _worsening(cells: list, metric: str, attribute: str | None) -> float:
    before, after = (_quantity(each, metric, attribute) for each in cells)
    return float(abs(after) - abs(before) if attribute else before - after)


def _cells_by_split(sample: Sample, system) -> np.ndarray:
    cells = []
    for number in range(RIVALS_REPEATS):
        run = sample.repeat(system, number)
        for fold in np.unique(run.folds):
            own = run.folds == fold
            people = sample.people.take(run.rows[own])
            cells.append(cells_of(people, run.scores[own] >= system.threshold))
    return np.array(cells)


def _nadeau_bengio(sample: Sample, cells: list, metric: str, attribute: str | None):
    """Take the corrected t-interval over 5 folds x 4 repeats. Fixed splits have none."""
    if sample.world.splits != "folds":
        return np.nan, np.nan

    def ends(values):
        values = values[~np.isnan(values)]
        error = values.std(ddof=1) * np.sqrt(1 / len(values) + 1 / 4)
        reach = stats.t.ppf(0.975, len(values) - 1) * error
        return values.mean() - reach, values.mean() + reach

    before, after = (_quantity(each, metric, attribute) for each in cells)
    if attribute is None:
        return ends(before - after)
    d_low, d_high = ends(after - before)
    s_low, s_high = ends(after + before)
    corners = [(d_low, s_high), (d_high, s_low), (d_high, s_high), (d_low, s_low)]
    growth = [max(min(d, s), min(-d, -s)) for d, s in corners]
    return min(growth[:2]), max(growth[2:])


@cache
def _released(folder: Path, module: str):
    """Import a module of the first release's statistics, under another package's name."""
    if "first_release" not in sys.modules:
        path = folder / "pytest_fairclean" / "__init__.py"
        spec = importlib.util.spec_from_file_location("first_release", path)
        sys.modules["first_release"] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"first_release.stats.{module}")


def _first_release(folder: Path, sample: Sample, pair, metric: str, attribute: str | None):
    """Take its interval on the same decisions. It ran fixed splits once."""
    estimates = _released(folder, "estimates")
    intervals = _released(folder, "intervals")
    rates = _released(folder, "metrics").METRICS[metric].rates
    repeats = RIVALS_REPEATS if sample.world.splits == "folds" else 1
    outcomes = estimates.Outcomes(*_columns(sample, pair, repeats))
    first = np.array([0])
    if attribute is None:
        everyone = np.zeros(len(sample.people), dtype=int)
        interval = intervals.loss(estimates.estimate_rates(outcomes, rates, everyone, 1), first)
    else:
        codes = sample.people.groups[:, ATTRIBUTES.index(attribute)]
        found = estimates.estimate_rates(outcomes, rates, codes, 2)
        interval = intervals.gap_growth(found, first, first + 1)
    return tuple(end.item() for end in interval(np.array(stats.norm.ppf(0.975))))

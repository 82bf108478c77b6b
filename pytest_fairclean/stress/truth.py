"""Detectors, repairs and models, judged against the clean values that a data set remembers."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, positions_in
from ..checks.judging.evidence import Evidence
from ..checks.judging.gates import Gate
from ..checks.unsaid.gathering import evidence_of
from ..cleaning.plan import Plan
from ..cleaning.table import LazyFrame, Table
from ..data.columns.tidy import changed_cells, is_number
from ..data.parsed import ParsedData
from ..data.truth import Truth
from ..errors import UsageError
from ..evaluation.evaluate import rerun
from ..evaluation.fitting.preparation import cleaned_by
from ..evaluation.trial import Trial
from ..stats.metrics import Metric
from ..stats.verdicts import Limits
from .copies import WithoutCopies

_SIDES = ("baseline", "cleaned")
_REPAIR_COLUMNS = [
    "column",
    "attribute",
    "group",
    "errors",
    "unrepaired",
    "error",
    "bias",
    "spoiled",
]


def _truth_of(data: ParsedData) -> Truth:
    if data.truth is None:
        raise UsageError(
            "The clean values of this data are unknown. Pass Dataset(truth=...), or use "
            "inject_errors(data, ...)."
        )
    return data.truth


def against_truth(trial: Trial) -> Trial:
    """Replace the baseline by the cleaned side's system on clean values, in every row."""
    truth = _truth_of(trial.data)
    if trial.cleaned.side.model is None:
        raise UsageError("Stored predictions cannot be made again on the true values.")
    table = replace(
        Table.of(trial.data, trial.settings.seed),
        features=truth.features,
        get_raw=LazyFrame(lambda: truth.raw),
        labels=truth.labels,
    )
    steps = [] if truth.copies is None else [WithoutCopies(truth.copies)]
    one_system = replace(trial, baseline=trial.cleaned)
    return rerun(one_system, Plan("the truth", table, steps), [trial.cleaned.side.plan])[0]


def distances(evidence: Evidence, ideal: Trial, metrics: Sequence[Metric]) -> pd.DataFrame:
    """Set each side's figures and decisions beside those of the baseline of `ideal`."""
    gate = Gate(metrics, Limits.of(0, None))
    true = evidence_of(ideal)
    outcomes = evidence.outcomes
    on_truth = np.zeros((outcomes.repeats, len(outcomes.labels)), dtype=bool)
    on_truth[true.outcomes.repeat, true.outcomes.row] = true.outcomes.decisions[0]
    true_decisions = on_truth[outcomes.repeat, outcomes.row]
    rows = []
    for finding, target in zip(gate.judge(evidence), gate.judge(true), strict=True):
        among: Array | slice = slice(None)
        if finding.attribute is not None and finding.group is not None:
            attribute = evidence.attribute_of(finding)
            among = attribute.codes[outcomes.row] == attribute.groups.index(finding.group)
        keys = "metric", "attribute", "group", "reference", *_SIDES
        row = {key: getattr(finding, key) for key in keys}
        row["truth"] = target.baseline
        row |= {f"{side}_distance": abs(row[side] - row["truth"]) for side in _SIDES}
        for side, decisions in zip(_SIDES, outcomes.decisions, strict=True):
            differs = (decisions != true_decisions)[among]
            row[f"{side}_disagreement"] = differs.mean() if len(differs) else np.nan
        rows.append(row)
    return pd.DataFrame(rows)


def repair_errors(trial: Trial) -> pd.DataFrame:
    """Measure, by column and group, what the cleaned side did to the known errors."""
    data = trial.data
    truth = _truth_of(data)
    found: dict[Hashable, list[pd.DataFrame]] = {}
    for split in trial.splits.first_repeat:
        table = cleaned_by(trial.cleaned.side.plan, split)
        for name, cells in _repairs(table, truth, split.train, split.test):
            found.setdefault(name, []).append(cells)
    rows: list[dict[str, Any]] = []
    for name, parts in found.items():
        # A label is repaired once in each split that trains on it.
        cells = pd.concat(parts).groupby(level=0).mean()
        for attribute in data.attributes if len(cells) else []:
            for g, group in enumerate(attribute.groups):
                own = cells[attribute.codes[cells.index] == g]
                rows.append(
                    {"column": name, "attribute": attribute.name, "group": group}
                    | own[["errors", "unrepaired", "spoiled"]].sum().to_dict()
                    | own[["error", "bias"]].mean().to_dict()
                )
    return pd.DataFrame(rows, columns=_REPAIR_COLUMNS)


def _repairs(
    table: Table, truth: Truth, train: Array, test: Array
) -> Iterator[tuple[Hashable, pd.DataFrame]]:
    """What became of the cells of the test rows, and of the labels of the training rows."""
    data = table.data
    columns = [
        (name, test, data.features[name], truth.features[name], cells)
        for name, cells in table.features.items()
        if name in truth.wrong and is_number(cells) == is_number(truth.features[name])
    ]
    labels = [pd.Series(each, dtype=float) for each in (data.labels, truth.labels, table.labels)]
    columns.append((data.label, train, labels[0], labels[1], labels[2]))
    for name, rows, dirty, clean, cells in columns:
        rows = rows[truth.known[name][rows]]
        place, wrong = positions_in(table.rows, rows, len(data)), truth.wrong[name][rows]
        after = pd.Series(cells.array.take(place, allow_fill=True))
        dirty, clean = (each.take(rows).reset_index(drop=True) for each in (dirty, clean))
        changed = changed_cells(dirty, after) & (place >= 0)
        bias = after - clean if is_number(clean) else pd.Series(np.nan, after.index)
        error = bias.abs() if is_number(clean) else pd.Series(changed_cells(clean, after) * 1.0)
        has_value = after.notna().to_numpy()
        figures = {
            "errors": wrong,
            "unrepaired": wrong & ~(changed & has_value),
            "error": error.where(wrong & has_value),
            "bias": bias.where(wrong),
            "spoiled": changed & ~wrong,
        }
        yield name, pd.DataFrame(figures).set_axis(rows).astype(float)[wrong | changed]

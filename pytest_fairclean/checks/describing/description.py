"""The totals of a trial that every check on it records."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Array
from ...cleaning.column_names import summarised
from ...data.parsed import ParsedData
from ...evaluation.trial import Run, Trial, union
from ...models.external import ExternalModel
from ...report.records.checks import (
    Accuracies,
    ChangeSummary,
    ColumnShare,
    ColumnSummary,
    DataSummary,
    GroupShare,
    Share,
    SystemRecord,
)
from ...report.wording.words import counted
from ...stats.amounts import ABSOLUTE_ERROR
from ...stats.estimates import Measure
from ...stats.metrics import ACCURACY
from ..judging.evidence import Evidence
from ..judging.groups import set_aside_notes
from .provenance import describe_system

_RUN_SETTINGS = ("n_jobs", "cache_dir")
_UNKNOWN = Accuracies(baseline=None, cleaned=None)


def describe_data(data: ParsedData, rows: Array) -> DataSummary:
    return DataSummary(
        name=data.name,
        rows=len(rows),
        label=str(data.label) if data.has_labels else "",
        fingerprint=data.fingerprint,
        columns=[
            ColumnSummary(**row | {"column": str(row["column"])})
            for row in data.describe().to_dict("records")
        ],
    )


def describe_settings(trial: Trial) -> dict[str, Any]:
    """List the cleaned side's settings that affect the figures."""
    side = trial.cleaned.side
    settings = {k: value for k, value in vars(side.settings).items() if k not in _RUN_SETTINGS}
    if trial.is_trained and side.settings.protocol == "default":
        settings["repeats"] = None if trial.splits.whole_repeat else trial.splits.repeats
    return settings | vars(side.cut_off) | {"model": side.model_name, "splits": _splits(trial)}


def _splits(trial: Trial) -> str:
    data = trial.data
    settings = trial.settings
    folds = len(trial.splits.first_repeat)
    repeats = counted(len(trial.splits) // folds, "repeat")
    if not trial.is_trained:
        return "each row once" if data.holdout is None else "each row of the holdout once"
    if not trial.is_fitted:
        return "no fit, as the two systems are equal"
    if trial.splits.whole_repeat:
        text = f"{folds} of {len(trial.splits.whole_repeat)} folds"
    elif data.holdout is not None:
        text = f"a fixed holdout x {repeats}"
    elif data.times is not None:
        text = f"{folds} periods in time order x {repeats}"
    elif folds == 1:
        text = counted(len(trial.splits), "random split")
    else:
        text = f"{folds} folds x {repeats}"
    return f"{text}, undersampled" if settings.undersample else text


def describe_systems(trial: Trial) -> list[SystemRecord]:
    """Record what each side ran, the baseline first."""
    records = []
    for run in dict.fromkeys(trial.runs):
        side = run.side
        settings = vars(side.settings) | vars(side.cut_off)
        columns = _named(trial.data, run.columns, run.origins)
        if side.model is None:
            record = describe_system(side.name, None, None, settings, columns)
            records.append(replace(record, code_hash=run.keys[0]))
        else:
            model = side.model.name if side.settings.model is None else side.settings.model
            records.append(describe_system(side.name, side.spec.cleaning, model, settings, columns))
    return records


def describe_models(trial: Trial) -> list[str]:
    trials = filter(None, [trial, trial.second_model])
    return union([run.side.model_name for run in each.runs] for each in trials)


def describe_accuracy(evidence: Evidence) -> Accuracies:
    return _overall(evidence, ACCURACY) if evidence.task.has_outcomes else _UNKNOWN


def describe_error(evidence: Evidence) -> Accuracies | None:
    """Give both sides' mean absolute error, for amounts."""
    return None if evidence.task.has_outcomes else _overall(evidence, ABSOLUTE_ERROR)


def _overall(evidence: Evidence, rate: Measure) -> Accuracies:
    if not len(evidence.labelled.row):
        return _UNKNOWN
    before, after = evidence.estimates(evidence.everyone, (rate,)).values[:, 0]
    return Accuracies(baseline=before, cleaned=after)


def describe_notes(trial: Trial) -> list[str]:
    rows = trial.splits.all_rows
    own = trial.cleaned.notes
    data = trial.data
    return [
        *own,
        *(f"baseline: {note}" for note in trial.baseline.notes if note not in own),
        *data.remarks(data.rows if trial.is_trained else data.counted_rows, _offered(trial)),
        *set_aside_notes(data, rows, trial.settings),
    ]


def _offered(trial: Trial) -> set[Hashable]:
    """Gather the columns that either model got, or could pick from."""
    offered: set[Hashable] = set()
    for run in trial.runs:
        model = run.side.model
        picks = model is not None and model.reads_all_columns and not run.columns
        offered.update(trial.data.raw.columns if picks else run.columns)
    return offered


def describe_differences(trial: Trial) -> Iterator[str]:
    """Say how the two systems differ, apart from their cleanings."""
    before = trial.baseline.side
    after = trial.cleaned.side
    if isinstance(after.model, ExternalModel) and (known := after.model.differences(before.model)):
        yield from known
    elif before.model_name != after.model_name:
        yield f"model {before.model_name} -> {after.model_name}"
    elif not trial.has_one_model:
        yield f"model: another {after.model_name}"
    if before.cut_off != after.cut_off:
        yield f"{before.cut_off} -> {after.cut_off}"
    for name in "class_weight", "dropped":
        old, new = (getattr(side.settings, name) for side in (before, after))
        if old != new:
            yield f"{name} {old} -> {new}"


def side_names(trial: Trial) -> list[str]:
    """Name the sides in sentences. Equal names get the model or cut-off that tells them apart."""
    sides = [run.side for run in trial.runs]
    names = [side.name for side in sides]
    details = [side.model_name for side in sides]
    if details[0] == details[1]:
        details = [str(side.cut_off) for side in sides]
    if names[0] != names[1] or details[0] == details[1]:
        return names
    if all(side.model and side.spec.cleaning is None for side in sides):
        return details
    return [f"{name} with {detail}" for name, detail in zip(names, details, strict=True)]


def side_titles(trial: Trial) -> list[str]:
    """Name the sides for the heads of tables."""
    if not any(run.side.spec.given.name or run.side.model is None for run in trial.runs):
        return ["baseline", "cleaned"]
    before, after = side_names(trial)
    return [before, after] if before != after else ["baseline", after]


def describe_changes(trial: Trial) -> ChangeSummary:
    """Say how the cleaned side's data differs from the baseline's."""
    data = trial.data
    changes = trial.cleaned.changes
    if any(run.side.model is None for run in trial.runs):
        return _missing_predictions(trial)
    if not changes:
        return ChangeSummary()
    splits = trial.splits.first_repeat
    decided = _joined(split.test for split in splits)
    trained = _joined(split.train for split in splits) if trial.is_trained else decided
    columns = []
    origins = trial.origins
    for name, rows in _changed_rows(trial.cleaned, origins).items():
        columns.append(ColumnShare(column=name, **vars(_share(data, rows, decided))))
    changed = _joined(np.unique(_joined(each.cells.values())) for each in changes)
    return ChangeSummary(
        columns=sorted(columns, key=lambda column: -column.share),
        changed=_share(data, changed, decided),
        dropped=_share(data, _joined(each.dropped for each in changes), trained),
        restored=_share(data, _joined(each.restored for each in changes), trained),
        relabelled=_share(data, _joined(each.relabelled for each in changes), trained),
        added_rows=round(sum(each.added_rows for each in changes) / len(changes)),
        added_columns=_named(data, union(each.added_columns for each in changes), origins),
        removed_columns=_named(data, union(each.removed_columns for each in changes), origins),
    )


def _changed_rows(run: Run, origins: dict[Hashable, Hashable]) -> dict[str, Array]:
    """Gather the changed rows of each column, with made-up columns under their source."""
    parts: dict[str, list[Array]] = {}
    for changes in run.changes:
        for name, rows in changes.cells.items():
            title = f"columns from {origins[name]}" if name in origins else str(name)
            parts.setdefault(title, []).append(rows)
    return {title: np.unique(_joined(rows)) for title, rows in parts.items()}


def _named(data: ParsedData, names: Sequence[Hashable], origins: dict[Hashable, Any]) -> list[str]:
    made_up = [name for name in names if name not in data.raw.columns]
    return [*(str(name) for name in names if name not in made_up), *summarised(made_up, origins)]


def _missing_predictions(trial: Trial) -> ChangeSummary:
    rows = trial.splits.layout.row
    before, after = (run.output.dropped for run in trial.runs)
    return ChangeSummary(
        dropped=_share(trial.data, rows[after & ~before], rows),
        restored=_share(trial.data, rows[before & ~after], rows),
    )


def _joined(rows: Iterable[Array]) -> Array:
    return np.concatenate([np.empty(0, dtype=int), *rows])


def _share(data: ParsedData, rows: Array, among: Array) -> Share:
    """Measure the share that `rows` make up of `among`, in all and in each group."""
    if not len(rows):
        return Share()
    groups = [
        GroupShare(attribute=attribute.name, group=group, share=part / max(whole, 1))
        for attribute in data.attributes
        for group, part, whole in zip(
            attribute.groups, attribute.sizes(rows), attribute.sizes(among), strict=True
        )
    ]
    return Share(share=len(rows) / len(among), groups=groups)

"""Running a fitted cleaning on new rows, and checking that it can be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..cleaning.changes import changes_of
from ..cleaning.plan import count_leading, name_of_steps, run_steps, steps_of
from ..cleaning.table import Table
from ..cleaning.user_code.functions import Cleaned, FunctionStep
from ..cleaning.user_code.rows.tracing import differing_columns
from ..cleaning.user_code.transformers import TransformerStep
from ..data.parsed import ParsedData
from ..errors import CleaningError
from ..evaluation.fitting.preparation import on_split
from ..evaluation.splitting.splits import Split, roles_of
from ..settings import Settings
from .fitted_steps import FittedStep, Recorder
from .new_rows import Intake, parse_new_rows

_PROBES = 10


@dataclass(frozen=True)
class FittedPlan:
    """A cleaning that has learnt from all labelled rows."""

    name: str
    table: Table
    """Those rows, cleaned."""
    split: Split
    """The split in which all of them are training rows."""
    steps: list[FittedStep]
    """What `replay` runs on new rows."""


def require_deployable(data: ParsedData, cleaning: Any, seed: int) -> None:
    """Refuse a cleaning that would not treat a new row as it treated those of the sweep."""
    steps = steps_of(cleaning)
    if any(isinstance(step, Cleaned) for step in steps):
        raise CleaningError("Cleaned(...) holds no code, so it cannot clean new rows.")
    for step in steps:
        if isinstance(step, FunctionStep) and step.needs_split:
            raise CleaningError(
                f"{step.name} takes (train, test) and keeps nothing of what it learns, so it "
                "cannot clean new rows. Write it as a transformer, with fit and transform."
            )
    if not any(isinstance(step, FunctionStep | TransformerStep) for step in steps):
        return
    fitted = fit_cleaning(data, cleaning, Settings(seed=seed))
    name = fitted.name
    intake = Intake(data)
    raw = intake.columns_of(data.raw, needs_all=True)
    way_out = (
        "Only a fit step can remember medians, codes or columns for new rows. Write that part as "
        "a transformer that learns them in fit, or as Cleaning(detector, repair)."
    )
    whole = replay(fitted.steps, arrived(raw, intake, seed))
    for rows in _probes(data, whole, seed):
        try:
            alone = replay(fitted.steps, arrived(raw.iloc[rows], intake, seed))
        except Exception as error:
            raise CleaningError(f"{name} fails on a few rows by themselves. {way_out}") from error
        among_all = whole.take(np.flatnonzero(np.isin(whole.rows, rows)))
        if differences := _differences(alone, among_all):
            raise CleaningError(
                f"What {name} does to a row depends on the other rows ({differences}). {way_out}"
            )


def _probes(data: ParsedData, whole: Table, seed: int) -> list[Array]:
    """Pick single rows: some at random, and some of each kind that the cleaning touches."""
    changes = changes_of(whole, data.rows, data.rows)
    rng = np.random.default_rng(seed)
    touched = [rng.permutation(rows)[:3] for rows in (changes.dropped, *changes.cells.values())]
    gaps = [np.flatnonzero(column.isna())[:1] for _, column in data.features.items()]
    rows = np.concatenate([rng.permutation(data.rows)[:_PROBES], *touched, *gaps])
    # The first of equal rows is the one that drop_duplicates keeps.
    return list(np.unique(data.first_duplicate[rows])[:, None])


def _differences(alone: Table, among_all: Table) -> str | None:
    if len(alone) != len(among_all):
        return "whether it is dropped"
    if not len(alone):
        return None
    if alone.wide is not None and among_all.wide is not None:
        return (
            None if np.allclose(alone.wide.toarray(), among_all.wide.toarray()) else "its encoding"
        )
    # A matrix product rounds by its size.
    return among_all.listing(differing_columns(among_all.features, alone.features, precision=1e-5))


def fit_cleaning(data: ParsedData, cleaning: Any, settings: Settings) -> FittedPlan:
    """Fit every step on all labelled rows, and keep what new rows need."""
    seed = settings.seed
    roles = roles_of(data, data.rows, data.rows[:0], np.random.default_rng(seed))
    split = Split(0, 0, seed, roles)
    steps = steps_of(cleaning)
    recorders = [Recorder(step) for step in steps]
    leading = count_leading(steps)
    start = run_steps(recorders[:leading], replace(Table.of(data, seed), settings=settings))
    table = run_steps(recorders[leading:], on_split(start, split))
    fitted = [recorder.fitted for recorder in recorders if recorder.fitted]
    return FittedPlan(name_of_steps(steps), table, split, fitted)


def arrived(raw: pd.DataFrame, intake: Intake, seed: int) -> Table:
    """Make a table of new rows, read as the training rows were."""
    return Table.of(parse_new_rows(raw.reset_index(drop=True), intake), seed, scoring=False)


def replay(steps: Sequence[FittedStep], table: Table) -> Table:
    """Clean new rows with fitted steps, until none is left."""
    for step in steps:
        table = step(table) if len(table) else table
    return table

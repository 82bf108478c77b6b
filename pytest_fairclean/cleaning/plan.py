"""From whatever a user calls a cleaning to the steps that carry it out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from ..arrays import positions_in
from ..authorship import is_ours
from ..errors import CleaningError, UsageError
from ..models.team.estimators import is_frozen_estimator, name_of, pipeline_steps
from .builtin.imputer_step import ImputerStep
from .builtin.imputers import is_model_imputer
from .builtin.repairs import DropRows
from .detect_repair import Cleaning
from .detection import ModelDetector, flags_training_rows, is_detector
from .table import Step, Table
from .user_code.calling.signatures import AS_A_PROJECT
from .user_code.functions import Cleaned, FunctionStep
from .user_code.training_only import TrainingOnly, TrainingStep
from .user_code.transformers import FittedTransformerStep, TransformerStep


@dataclass(frozen=True)
class Plan:
    """A cleaning whose leading functions have run, once, on the whole table."""

    name: str
    start: Table
    per_split: Sequence[Step]

    @property
    def is_thread_safe(self) -> bool:
        return all(getattr(step, "is_thread_safe", False) for step in self.per_split)


def plan_of(cleaning: Any, table: Table, refit: bool = True) -> Plan:
    """Run the steps of `cleaning` that need no split, and keep the others for each split.

    With `refit=False` no model is trained, so every step runs now, once, on all rows.
    """
    if isinstance(cleaning, Plan):
        return cleaning
    steps = steps_of(cleaning, refit)
    if any(isinstance(step, Cleaned) for step in steps[1:]):
        raise UsageError("Cleaned(...) replaces the whole table, so it must come first in a list.")
    name = name_of_steps(steps)
    if not refit:
        return Plan(name, _run_frozen(steps, table), [])
    leading = count_leading(steps)
    for place, step in enumerate(steps[:leading]):
        cleaned, must_wait = _run_once(step, table)
        if must_wait:
            # Rows without a label are in no split, so those that it drops stay dropped.
            stays = table.has_label | np.isin(table.rows, cleaned.rows)
            return Plan(name, table.take(np.flatnonzero(stays)), steps[place:])
        table = cleaned
    return Plan(name, table, steps[leading:])


def _run_once(step: Step, table: Table) -> tuple[Table, bool]:
    """Run a leading step, unless another cleaning began with the same.

    Also tell whether it must wait for the splits after all.
    """
    code = step.function if isinstance(step, FunctionStep) else step
    for (known, must_wait), cleaned in table.function_results:
        if known is code:
            return cleaned, must_wait
    cleaned = run_steps([step], table)
    must_wait = isinstance(step, FunctionStep) and step.evicts_across_splits
    table.function_results.append(((code, must_wait), cleaned))
    return cleaned, must_wait


def depends_on_model(cleaning: Any) -> bool:
    """Tell whether a cleaning, or a detector, does different things for different models."""
    if isinstance(cleaning, Plan):
        return False
    parts = [cleaning] if is_detector(cleaning) else steps_of(cleaning)
    return any(isinstance(getattr(part, "detector", part), ModelDetector) for part in parts)


def name_of_steps(steps: Sequence[Step]) -> str:
    """Say what messages call a cleaning."""
    return ", then ".join(step.name for step in steps) or "no cleaning"


def count_leading(steps: Sequence[Step]) -> int:
    """Count the first steps that learn nothing from a split, and so run on the whole table."""
    return len(list(takewhile(_needs_no_split, steps)))


def _needs_no_split(step: Step) -> bool:
    return isinstance(step, Cleaned) or (isinstance(step, FunctionStep) and not step.needs_split)


def _run_frozen(steps: Sequence[Step], table: Table) -> Table:
    if not steps:
        return table
    for step in steps:
        if isinstance(step, FunctionStep) and step.needs_split:
            raise UsageError(
                f"{step.name} takes (train, test), and with refit=False there are no training "
                f"rows. Pass:{step.wrapper.without_split('your_training_rows')}"
            )
        if _only_training_feels(step, table):
            raise UsageError(
                f"{step.name} only changes what a model learns from, and with refit=False nothing "
                "is trained. Leave it out, or pass refit=True. To have DropRows() drop the people "
                "who are to be decided on, say what becomes of them in dropped=."
            )
    cleaned = replace(table, training=np.ones(len(table), dtype=bool))
    for step in steps:
        if isinstance(step, Cleaning):  # it learns from the rows that are judged, so without labels
            cleaned = replace(cleaned, labels=np.zeros_like(cleaned.labels))
        cleaned = run_steps([step], cleaned)
        cleaned = replace(cleaned, labels=table.data.labels[cleaned.rows])
    place = positions_in(table.rows, cleaned.rows, len(table.data))
    return replace(cleaned, training=table.training[place])


def _only_training_feels(step: Step, table: Table) -> bool:
    if isinstance(step, Cleaning):
        spares_test_rows = isinstance(step.repair, DropRows) and not table.repairs_drop_test_rows
        return spares_test_rows or flags_training_rows(step.detector)
    return isinstance(step, TrainingStep)


def run_steps(steps: Sequence[Step], table: Table) -> Table:
    """Apply the steps in turn."""
    for step in steps:
        if table.wide is not None:
            raise CleaningError(
                f"{step.name} follows a step that gave a wide sparse matrix. Put it earlier, or "
                "join the two in a scikit-learn Pipeline."
            )
        table = step.apply(table)
        if table.scoring and not table.training.any():
            raise CleaningError(f"{step.name} leaves no training rows.")
    return table


def steps_of(cleaning: Any, refit: bool = True) -> list[Step]:
    """Turn a cleaning of any kind into steps. With `refit=False`, transformers stay as they are."""
    if cleaning is None:
        return []
    if isinstance(cleaning, list | tuple):
        return [step for part in cleaning for step in steps_of(part, refit)]
    if isinstance(cleaning, Cleaning | Cleaned | FunctionStep):
        return [cleaning]
    if isinstance(cleaning, TrainingOnly):
        return [TrainingStep(cleaning)]
    name = name_of(cleaning)
    if isinstance(cleaning, type):
        raise UsageError(f"A cleaning must be an instance: write {name}().")
    if any(hasattr(step, "fit_resample") for step in pipeline_steps(cleaning)):
        return steps_of(pipeline_steps(cleaning), refit)
    if hasattr(cleaning, "fit") and hasattr(cleaning, "transform"):
        return [_transformer_step(cleaning, refit)]
    if hasattr(cleaning, "fit_resample"):
        return [TrainingStep(TrainingOnly(cleaning))]
    if is_detector(cleaning) or is_ours(cleaning) or hasattr(cleaning, "repair"):
        raise UsageError(
            f"{name} is half of a cleaning. Pair a detector with a repair, "
            "as in Cleaning(MissingValues(), Impute())."
        )
    if callable(cleaning):
        return [FunctionStep(cleaning, refit=refit)]
    raise UsageError(
        f"A {name} is no cleaning. Pass a function from table to table, a transformer, "
        "Cleaning(detector, repair), Cleaned(table, id=...), TrainingOnly(...), or a list of them. "
        + AS_A_PROJECT
    )


def _transformer_step(transformer: Any, refit: bool) -> Step:
    if not refit or is_frozen_estimator(transformer):
        return FittedTransformerStep(transformer)
    if is_model_imputer(transformer):
        return ImputerStep(transformer)
    return TransformerStep(transformer)

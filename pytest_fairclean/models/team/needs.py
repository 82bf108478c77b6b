"""Following a column through a team's estimator, to see whether its text or gaps would stop it."""

from collections.abc import Hashable
from enum import IntEnum
from typing import Any

import pandas as pd

from ..problem import Flaw
from .estimators import (
    BOOSTERS,
    is_a,
    is_frozen_estimator,
    library_of,
    members_of,
    pipeline_steps,
    tags_of,
)


class Fate(IntEnum):
    """What becomes of a flaw in a step. Where a column goes several ways, the highest counts."""

    HANDLED = 0
    UNKNOWN = 1
    """It reaches the team's own code, so only running that can tell."""
    PASSED_ON = 2
    NEEDS_CATEGORY = 3
    REFUSED = 4


Fates = dict[Hashable, Fate]


def fates_in(step: Any, flaw: Flaw, columns: list[Hashable], frame: pd.DataFrame | None) -> Fates:
    """Tell what `step` does with the `flaw` of each of `columns`.

    `frame` shows the step's input, or is None once earlier steps have rearranged the columns.
    """
    if step is None or isinstance(step, str):
        return dict.fromkeys(columns, Fate.HANDLED if step == "drop" else Fate.PASSED_ON)
    if is_frozen_estimator(step):  # it was fitted on the columns as they are
        return dict.fromkeys(columns, Fate.HANDLED)
    if steps := pipeline_steps(step):
        return _in_sequence(steps, flaw, columns, frame)
    if is_a(step, "ColumnTransformer") and frame is not None:
        return _by_column(step, flaw, columns, frame)
    if branches := _branches(step):
        each = [fates_in(branch, flaw, columns, frame) for branch in branches]
        return {name: max(fates[name] for fates in each) for name in columns}
    fate = _fate(step, flaw)
    if fate == Fate.NEEDS_CATEGORY and frame is None:  # a dtype would not survive the earlier steps
        fate = Fate.HANDLED
    return dict.fromkeys(columns, fate)


def is_opaque_transformer(step: Any) -> bool:
    """Tell whether a step rewrites columns with code that we cannot see into."""
    is_foreign = hasattr(step, "transform") and library_of(step) != "sklearn"
    return is_a(step, "FunctionTransformer") or (is_foreign and not hasattr(step, "predict"))


def _branches(step: Any) -> list[Any]:
    """List the estimators that get a step's input as it is."""
    if is_a(step, "FeatureUnion"):
        return [branch for _, branch in step.transformer_list]
    checks_input = is_a(step, "BaseWeightBoosting", "TransformerMixin") and not is_a(
        step, "_BaseVoting", "_BaseStacking"
    )
    if checks_input or library_of(step) != "sklearn":
        return []
    members = members_of(step)
    if is_a(step, "_BaseStacking") and step.passthrough:
        from sklearn.linear_model import LogisticRegression

        final = step.final_estimator
        members.append(LogisticRegression() if final is None else final)
    return members


def _in_sequence(
    steps: list[Any], flaw: Flaw, columns: list[Hashable], frame: pd.DataFrame | None
) -> Fates:
    fates = dict.fromkeys(columns, Fate.PASSED_ON)
    for step in steps:
        passed_on = [name for name in columns if fates[name] == Fate.PASSED_ON]
        fates |= fates_in(step, flaw, passed_on, frame)
        frame = None
    return fates


def _by_column(step: Any, flaw: Flaw, columns: list[Hashable], frame: pd.DataFrame) -> Fates:
    from sklearn.utils import _safe_indexing  # public, despite its name

    fates: Fates = {}
    for _, branch, selection in step.transformers:
        try:
            chosen = _safe_indexing(
                frame, selection(frame) if callable(selection) else selection, axis=1
            )
        except (IndexError, KeyError, ValueError):  # the fit will say what is wrong
            return dict.fromkeys(columns, Fate.HANDLED)
        chosen = pd.DataFrame(chosen)
        inside = [name for name in columns if name in chosen.columns]
        for name, fate in fates_in(branch, flaw, inside, chosen).items():
            # Indicator columns that we appended would not reach a branch that lists its columns.
            if flaw == "text":
                fate = Fate.HANDLED
            fates[name] = max(fates.get(name, fate), fate)
    rest = [name for name in columns if name not in fates]
    return fates | fates_in(step.remainder, flaw, rest, None)


def _fate(step: Any, flaw: Flaw) -> Fate:
    """Tell what a step with no others inside does with a flaw."""
    takes_categories = library_of(step) in BOOSTERS or (
        is_a(step, "BaseHistGradientBoosting") and step.categorical_features is not None
    )
    if takes_categories:
        return Fate.NEEDS_CATEGORY if flaw == "text" else Fate.HANDLED
    tags = tags_of(step)
    is_opaque = is_a(step, "FunctionTransformer", "ColumnTransformer")
    if tags is None or is_opaque or library_of(step) != "sklearn":
        return Fate.UNKNOWN
    if is_a(step, "OrdinalEncoder") and flaw == "gaps" and pd.isna(step.encoded_missing_value):
        return Fate.PASSED_ON
    if tags.no_validation or is_a(step, "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
        return Fate.HANDLED
    if flaw == "text":
        fills_text = is_a(step, "SimpleImputer") and step.strategy in ("most_frequent", "constant")
        return Fate.PASSED_ON if fills_text else Fate.REFUSED
    if not tags.input_tags.allow_nan:
        return Fate.REFUSED
    if is_a(step, "_BaseImputer") or tags.estimator_type in ("classifier", "regressor"):
        return Fate.HANDLED
    return Fate.PASSED_ON

"""Following a column through a team's estimator, to see if text or missing cells would stop it."""

from collections.abc import Hashable
from enum import IntEnum
from typing import Any, Literal

import pandas as pd

from ...authorship import is_of_known_library, library_of
from .estimators import (
    BOOSTERS,
    estimators_in,
    is_frozen_estimator,
    is_search,
    is_sklearn,
    library_parts,
    members_of,
    pipeline_steps,
    tags_of,
)

Flaw = Literal["text", "gaps"]
"""What may be in a column that an estimator cannot take."""


class Fate(IntEnum):
    """What becomes of a flaw in a step. Where a column goes several ways, the highest counts."""

    HANDLED = 0
    PASSED_ON = 1
    NEEDS_CATEGORY = 2
    REFUSED = 3
    UNKNOWN = 4
    """It reaches code that we cannot see into, which gets the column as it is."""


Fates = dict[Hashable, Fate]


class Needs:
    """What an estimator takes, worked out once for all its fits."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator
        self._fates: dict[Hashable, Fates] = {}
        self.parts = library_parts(estimator)
        self.libraries = set(map(library_of, self.parts))
        self.own_library = library_of(estimator)
        self.takes_sparse = all(map(_takes_sparse, estimators_in(estimator)))

    def fates(self, flaw: Flaw, frame: pd.DataFrame) -> Fates:
        """Tell what becomes of the `flaw` of each column."""
        key = flaw, tuple(frame.columns), tuple(map(str, frame.dtypes))
        if key not in self._fates:
            self._fates[key] = _fates_in(self._estimator, flaw, list(frame.columns), frame.head(0))
        return self._fates[key]

    @property
    def refuses_sparse_gaps(self) -> bool:
        """Whether a missing cell in a sparse matrix would stop it."""
        (fate,) = _fates_in(self._estimator, "gaps", [0], None).values()
        takes_gaps = self.libraries & BOOSTERS or any(map(_is_imputer, self.parts))
        return fate != Fate.UNKNOWN and not takes_gaps


def _takes_sparse(part: Any) -> bool:
    # A ColumnTransformer and a FunctionTransformer may need the names, which a matrix lacks.
    if library_of(part) != "sklearn" or _is_opaque(part) or is_frozen_estimator(part):
        return False
    tags = tags_of(part)
    return tags is not None and tags.input_tags.sparse


def _fates_in(step: Any, flaw: Flaw, columns: list[Hashable], frame: pd.DataFrame | None) -> Fates:
    """Tell what `step` does with the `flaw` of each of `columns`.

    `frame` shows the step's input, or is None once earlier steps have rearranged the columns.
    """
    if step is None or isinstance(step, str):
        return dict.fromkeys(columns, Fate.HANDLED if step == "drop" else Fate.PASSED_ON)
    if is_frozen_estimator(step):  # it was fitted on the columns as they are
        return dict.fromkeys(columns, Fate.HANDLED)
    if not is_of_known_library(step) or _swaps_steps(step):
        return dict.fromkeys(columns, Fate.UNKNOWN)
    if steps := pipeline_steps(step):
        return _in_sequence(steps, flaw, columns, frame)
    if is_sklearn(step, "ColumnTransformer") and frame is not None:
        return _by_column(step, flaw, columns, frame)
    if branches := _branches(step):
        each = [_fates_in(branch, flaw, columns, frame) for branch in branches]
        return {name: max(fates[name] for fates in each) for name in columns}
    fate = _fate(step, flaw)
    if fate == Fate.NEEDS_CATEGORY and frame is None:  # a dtype would not survive the earlier steps
        fate = Fate.HANDLED
    return dict.fromkeys(columns, fate)


def _swaps_steps(step: Any) -> bool:
    """Tell whether a search tries other estimators than the one that it was given."""
    if not is_search(step):
        return False
    is_grid = hasattr(step, "param_grid")
    return bool(estimators_in(step.param_grid if is_grid else step.param_distributions))


def _is_opaque(step: Any) -> bool:
    return is_sklearn(step, "FunctionTransformer", "ColumnTransformer")


def _is_imputer(step: Any) -> bool:
    return is_sklearn(step, "SimpleImputer", "KNNImputer", "IterativeImputer")


def _branches(step: Any) -> list[Any]:
    """List the estimators that get a step's input as it is."""
    if is_sklearn(step, "FeatureUnion"):
        return [branch for _, branch in step.transformer_list]
    stacks = is_sklearn(step, "StackingClassifier", "StackingRegressor")
    votes = is_sklearn(step, "VotingClassifier", "VotingRegressor")
    checks_input = is_sklearn(step, "AdaBoostClassifier", "AdaBoostRegressor", "TransformerMixin")
    if (checks_input and not (stacks or votes)) or library_of(step) != "sklearn":
        return []
    members = members_of(step)
    if stacks and step.passthrough:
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
        fates |= _fates_in(step, flaw, passed_on, frame)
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
        for name, fate in _fates_in(branch, flaw, inside, chosen).items():
            # Indicator columns that we appended would not reach a branch that lists its columns.
            if flaw == "text":
                fate = Fate.UNKNOWN
            fates[name] = max(fates.get(name, fate), fate)
    rest = [name for name in columns if name not in fates]
    return fates | _fates_in(step.remainder, flaw, rest, None)


def _fate(step: Any, flaw: Flaw) -> Fate:
    """Tell what a step with no others inside does with a flaw."""
    is_histogram = is_sklearn(
        step, "HistGradientBoostingClassifier", "HistGradientBoostingRegressor"
    )
    if library_of(step) in BOOSTERS or (is_histogram and step.categorical_features is not None):
        return Fate.NEEDS_CATEGORY if flaw == "text" else Fate.HANDLED
    tags = tags_of(step)
    if tags is None or _is_opaque(step) or library_of(step) != "sklearn":
        return Fate.UNKNOWN
    if (
        is_sklearn(step, "OrdinalEncoder")
        and flaw == "gaps"
        and pd.isna(step.encoded_missing_value)
    ):
        return Fate.PASSED_ON
    if tags.no_validation or is_sklearn(step, "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
        return Fate.HANDLED
    if flaw == "text":
        fills_text = is_sklearn(step, "SimpleImputer") and step.strategy in (
            "most_frequent",
            "constant",
        )
        return Fate.PASSED_ON if fills_text else Fate.REFUSED
    if not tags.input_tags.allow_nan:
        return Fate.REFUSED
    if _is_imputer(step) or tags.estimator_type in ("classifier", "regressor"):
        return Fate.HANDLED
    return Fate.PASSED_ON

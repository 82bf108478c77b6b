"""Which of a team's estimators may be fitted in several threads at once."""

import warnings
from typing import Any

from ...authorship import library_of
from .estimators import parts_of

_SELF_CONTAINED = {
    *["Pipeline", "ColumnTransformer", "make_column_selector", "SimpleImputer", "MissingIndicator"],
    *["OneHotEncoder", "OrdinalEncoder", "StandardScaler", "MinMaxScaler", "RobustScaler"],
    *(
        family + task
        for family in ["LGBM", "XGB", "HistGradientBoosting", "GradientBoosting", "RandomForest"]
        for task in ["Classifier", "Regressor"]
    ),
}
"""Others may share a random generator, as liblinear, libsvm and unseeded splitters do."""


def is_self_contained(estimator: Any) -> bool:
    """Tell whether an estimator, made of library code alone, draws from no global generator."""
    kinds = {type(part) for part in parts_of(estimator) if not isinstance(part, type)}
    objects = {kind for kind in kinds if library_of(kind) not in ("builtins", "numpy")}
    return all(kind.__name__ in _SELF_CONTAINED for kind in objects)


def warnings_can_fail() -> bool:
    """Tell whether a filter turns warnings into errors. Threads would disturb the filters."""
    # Libraries add such filters for classes of their own, which no fit raises.
    return any(
        action == "error" and category.__module__ == "builtins" and module is None
        for action, _, category, module, _ in warnings.filters
    )

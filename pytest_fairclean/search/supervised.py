"""From scikit-learn's X and y to a `Dataset`, and back to the label's own values."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from ..arrays import Array
from ..data.building import parse
from ..data.columns.cells import factorize
from ..data.parsed import ParsedData
from ..errors import DataError


class BadInput(DataError, ValueError):
    """scikit-learn's callers expect a ValueError."""


def dataset_of(frame: pd.DataFrame, y: Any, **roles: Any) -> ParsedData:
    """Join X and y by position. A column of X is the label only if it has y's name and values."""
    if y is None:
        raise BadInput("fit requires y to be passed, but the target y is None.")
    label = name if isinstance(name := getattr(y, "name", None), str) else "(label)"
    y = y.to_numpy() if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
    if len(y) != len(frame):
        raise BadInput(f"X has {len(frame):,} rows, and y has {len(y):,}.")
    if y.dtype.kind == "f":
        if np.isinf(y).any() or np.isnan(y).all():
            raise BadInput("y must hold labels, not infinity or NaN alone.")
        check_classification_targets(y[~np.isnan(y)])
    if pd.Series(y).nunique() < 2:
        raise BadInput("y has only one class, and a model needs two.")
    if label in frame.columns and not _is_same(frame[label], y):
        label = "(label)"  # y was computed from this feature, and kept its name
    try:
        return parse(frame.assign(**{label: y}), label=label, **roles)
    except DataError as error:
        raise BadInput(f"{error} (X has {frame.shape[1]} feature(s).)") from None


def _is_same(column: pd.Series, y: Array) -> bool:
    """Tell whether a column is y, or a recoding of it such as "yes" for 1."""
    return np.array_equal(factorize(column)[0], factorize(pd.Series(y))[0])


def classes_of(data: ParsedData) -> tuple[Array, int]:
    """The label's two values in order, and the position of the favorable one."""
    if not data.task.has_outcomes:
        raise BadInput("FairCleaningSearch is a classifier. For amounts, use sweep and best.")
    if (count := len(data.label_values.names)) != 2:
        raise BadInput(
            f"Only binary classification is supported, and the label has {count} values. "
            "Recode it as favorable or not."
        )
    labels = data.raw[data.label].iloc[data.rows].reset_index(drop=True)
    commonest = [labels[data.labels[data.rows] == outcome].mode()[0] for outcome in (False, True)]
    classes = np.array(sorted(commonest), dtype=labels.to_numpy().dtype)
    return classes, int(commonest[1] > commonest[0])

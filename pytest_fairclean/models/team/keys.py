"""The key under which the fits of a team's estimator are stored between runs."""

import importlib
import os
from typing import Any

import joblib
import numpy as np

from ...authorship import library_of
from ..model import environment
from .estimators import BOOSTERS, fresh_copy, is_frozen_estimator, parts_of

_TOLD_BY_PARAMETERS = {"sklearn", *BOOSTERS}


def cache_key(estimator: Any, table_libraries: list[str]) -> str | None:
    """Identify an estimator by its parameters and libraries, unless more than these decides.

    The team's own code in it does, and so does a file that a parameter names.
    """
    unfitted = fresh_copy(estimator, 0)
    parts = parts_of(unfitted)
    if not all(map(_says_what_it_does, parts)):
        return None
    import sklearn

    libraries = _TOLD_BY_PARAMETERS.intersection(map(library_of, parts))
    versions = [
        (name, importlib.import_module(name).__version__)
        for name in sorted({"sklearn", *table_libraries, *libraries})
    ]
    # Under two seeds, to tell a seed of the team's from one that follows the run's.
    copies = [unfitted, fresh_copy(estimator, 1)]
    return f"{joblib.hash([copies, sklearn.get_config()])} {environment()} {versions}"


def _says_what_it_does(part: Any) -> bool:
    from sklearn.compose import make_column_selector

    if isinstance(part, type):
        return issubclass(part, np.generic) or part in (float, int, bool)
    if isinstance(part, str):
        return not os.path.isfile(part)
    if isinstance(part, np.ndarray | np.generic):
        return part.dtype != object
    if type(part) in (bool, int, float, type(None), dict, list, tuple, slice, range):
        return True
    is_splitter = library_of(part) == "sklearn" and hasattr(part, "get_n_splits")
    if type(part) is make_column_selector or is_splitter:
        return True
    is_estimator = hasattr(part, "get_params") and not is_frozen_estimator(part)
    return is_estimator and library_of(part) in _TOLD_BY_PARAMETERS

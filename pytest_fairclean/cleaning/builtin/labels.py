"""Finding wrong labels with cleanlab, and flipping them."""

import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import DataError
from ...models.builtin import logistic
from ...models.builtin.encoding import Encoder
from ...models.problem import INNER_FOLDS, Problem

# cleanlab keeps its working data in module globals.
_cleanlab = threading.Lock()


@dataclass
class LabelErrors:
    """Flag the labels that cleanlab doubts, given an out-of-fold logistic regression."""

    name = "label errors"

    def suspect(self, features: pd.DataFrame, labels: pd.Series, folds: Array) -> Array:
        from cleanlab.filter import find_label_issues

        given = labels.to_numpy(dtype=bool)
        if (rarest := min(given.sum(), (~given).sum())) < INNER_FOLDS:
            raise DataError(
                f"LabelErrors needs {INNER_FOLDS} training rows of each outcome, and the rarer "
                f"has {rarest}. Check favorable=, or bring more rows."
            )
        rows = np.arange(len(features))
        encoded = Encoder(features, rows).encode(features, rows)
        problem = Problem(encoded, given, None, folds, seed=0)
        chance = logistic.out_of_fold(problem).astype(float)
        with _cleanlab:
            return find_label_issues(given.astype(int), np.c_[1 - chance, chance], n_jobs=1)


@dataclass
class FlipLabels:
    """Give each training row with a suspect label the other outcome."""

    name = "flip"

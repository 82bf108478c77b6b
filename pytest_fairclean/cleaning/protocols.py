"""What a detector or a repair must offer. No base class is needed."""

from typing import Protocol, runtime_checkable

import pandas as pd

from ..arrays import Array


@runtime_checkable
class Detector(Protocol):
    """Flags suspect cells or rows. A fresh copy is fitted on the training rows of each split.

    It gets tidy columns: floats or categories of text, with NaN for missing. If it has `columns`,
    it gets those and not the features. If it has `random_state = None`, that becomes the run's
    seed. Its `notes` after fitting go into the report.
    """

    def fit(self, features: pd.DataFrame, labels: pd.Series) -> object:
        """Learn from training rows. A label is true where it is favorable."""

    def detect(self, features: pd.DataFrame) -> pd.DataFrame | pd.Series:
        """True for each suspect cell, or for each suspect row."""


@runtime_checkable
class LabelDetector(Protocol):
    """Flags suspect labels among the training rows. It gets tidy columns, as a `Detector` does."""

    def suspect(self, features: pd.DataFrame, labels: pd.Series, folds: Array) -> Array:
        """True for each training row whose label looks wrong.

        `folds` numbers the rows for cross-validation, keeping each person's rows together.
        """


@runtime_checkable
class Repair(Protocol):
    """Mends or drops what a detector flags. It is fitted as a `Detector` is, on tidy columns."""

    def fit(self, features: pd.DataFrame, flags: pd.DataFrame) -> object:
        """Learn from training rows. `flags` covers the columns that the detector looked at."""

    def repair(self, features: pd.DataFrame, flags: pd.DataFrame) -> pd.DataFrame:
        """The repaired rows, under their index. Rows that are left out are dropped."""

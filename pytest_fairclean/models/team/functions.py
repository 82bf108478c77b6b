"""A model given as a function: `(train, test)`, or `(rows)` with `refit=False`."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...data.parsed import ParsedData
from ...errors import FaircleanError, UsageError
from ...settings import Settings
from ..model import Scored, TeamModel
from ..outputs import LabelValues, read_amounts, read_output
from ..problem import Rows, Training
from .estimators import name_of, seeded


class FunctionModel(TeamModel):
    reads_all_columns = True

    def __init__(self, settings: Settings, data: ParsedData) -> None:
        self.function = settings.model
        self.name = name_of(self.function)
        self.is_frozen = settings.refit is False
        self.outcomes = LabelValues.of(data) if data.task.has_outcomes else None
        self.has_cutoff = settings.threshold is not None or settings.selection_rate is not None
        self.is_risk = settings.higher_is_better is False
        if not takes(self.function, 1 if self.is_frozen else 2):
            raise UsageError(
                f"model= takes a function of (train, test), or with refit=False one of (rows). "
                f"{self.name} takes {inspect.signature(self.function)}, and refit is "
                f"{settings.refit}."
            )
        if settings.class_weight is not None:
            raise UsageError(
                f"class_weight= cannot reach inside {self.name}. Weight the classes in there."
            )

    def fit(self, training: Training) -> Callable[[Rows], Scored]:
        if not isinstance(training.rows.raw, pd.DataFrame):
            raise UsageError(
                f"{self.name} takes frames, and the cleaning gives a wide sparse matrix. "
                "Move the encoder into the function."
            )
        train = [] if self.is_frozen else [training.rows.raw]
        outcomes = self.outcomes and self.outcomes.after_cleaning(training)
        return _Call(self, train, outcomes, training.seed, training.call)

    def scores(self, training: Training, rows: Rows) -> Scored:
        try:
            return super().scores(training, rows)
        except Exception as error:
            if self.is_frozen or isinstance(error, FaircleanError):
                raise
            if self._is_trainer(training):
                raise UsageError(self.advice_for_a_trainer) from None
            error.add_note(
                f"fairclean: {self.name} was called with (train, test). If it takes (X, y) and "
                f"returns a fitted model, pass model=Trainer({self.name})."
            )
            raise

    @property
    def advice_for_a_trainer(self) -> str:
        return (
            f"{self.name} returns a fitted model, and a function in model= must return scores for "
            f"the test rows. If it takes (X, y), pass model=Trainer({self.name})."
        )

    def _is_trainer(self, training: Training) -> bool:
        """Tell whether the function makes a model of the features and the label."""
        raw, tidy = training.rows
        frames = raw[raw.columns.intersection(tidy.columns)], training.label.to_frame()

        def learn(features: Any, labels: Any) -> Any:
            return self.function(features, labels[labels.columns[0]])

        with suppress(Exception), seeded(training.seed):
            return hasattr(training.call(learn, *frames), "predict")
        return False


@dataclass(frozen=True)
class _Call:
    model: FunctionModel
    train: list[pd.DataFrame]
    """The first argument, unless the model is frozen."""
    outcomes: LabelValues | None
    """None for amounts."""
    seed: int
    call: Callable[..., Any]

    def __call__(self, rows: Rows) -> Scored:
        model = self.model
        with seeded(self.seed):
            values = self.call(model.function, *self.train, rows.raw)
        if self.train and hasattr(type(values), "predict"):
            raise UsageError(model.advice_for_a_trainer)
        if self.outcomes is None:
            return read_amounts(values, model.name, rows.raw.index)
        return read_output(
            values,
            self.outcomes,
            model.name,
            index=rows.raw.index,
            has_cutoff=model.has_cutoff,
            is_risk=model.is_risk,
        )


def takes(function: Any, count: int) -> bool:
    """Tell whether a function can be called with this many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # compiled code may have no signature
        pass
    return True

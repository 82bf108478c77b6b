"""Reading what a team's model returned, or what was stored, as scores and decisions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ..arrays import Array
from ..data.groups.values import fold
from ..data.parsed import ParsedData
from ..errors import UsageError, listing
from .model import Scored, amounts
from .problem import Training


@dataclass(frozen=True)
class LabelValues:
    """The label's values, and which of them are favorable. It holds nothing of the rows."""

    is_favorable: Mapping[str, bool]
    """By the value's `fold`ed spelling."""
    kind: str
    """What the label holds, as pandas infers it: "boolean", "floating", "integer", "string"..."""
    is_open: bool = False
    """Whether any other word is an unfavorable outcome, as there is no label to list them."""
    is_stated: bool = True
    """False where neither a label nor `favorable=` says what is good."""

    @classmethod
    def of(cls, data: ParsedData) -> "LabelValues":
        """Take the source's label. Without one, take `favorable=`, or else 1 and True."""
        if data.label is None:
            good = data.favorable_outputs or {"1"}
            is_favorable = {value: value in good for value in ("0", "1", *sorted(good))}
            is_open = not good <= {"0", "1"}
            return cls(is_favorable, "boolean", is_open, is_stated=bool(data.favorable_outputs))
        values = map(fold, data.label_values.names)
        kind = types.infer_dtype(data.raw[data.label].head(1000))
        return cls(dict(zip(values, data.favorable.tolist(), strict=True)), kind)

    def after_cleaning(self, training: Training) -> "LabelValues":
        """Take the label as the cleaning left it, which may be recoded."""
        is_first = (training.label.notna() & ~training.label.duplicated()).to_numpy()
        values = map(fold, training.label[is_first])
        seen = dict(zip(values, training.outcomes[is_first].tolist(), strict=True))
        if not seen:
            return self
        kind = types.infer_dtype(training.label)
        if seen.items() <= self.is_favorable.items():
            return LabelValues(self.is_favorable, kind)
        return LabelValues(seen, kind)

    def contradicts(self, other: "LabelValues") -> bool:
        """Tell whether some value is favorable in one and not in the other."""
        shared = self.is_favorable.keys() & other.is_favorable.keys()
        return any(self.is_favorable[value] != other.is_favorable[value] for value in shared)

    def knows(self, values: Any) -> bool:
        """Tell whether all of these are values of the label."""
        return all(fold(value) in self.is_favorable for value in pd.unique(values))

    def read(self, values: Any, name: str) -> Array:
        """Tell for each of the label values that `name` gave whether it is favorable."""
        codes, distinct = pd.factorize(values)
        spellings = [fold(value) for value in distinct]
        strange = [spelling for spelling in spellings if spelling not in self.is_favorable]
        if strange and not self.is_stated and pd.Series(distinct).dtype.kind not in "iuf":
            raise UsageError(
                f"{name} gives {listing(spellings, 5)}, and the data has no labels. Say which of "
                "these is good for the person, in Dataset(favorable=...)."
            )
        if strange and not self.is_open:
            raise UsageError(
                f"{name} gives {listing(strange, 3)}, but the outcomes are "
                f"{listing(self.is_favorable, 5)}. Give those, True for favorable, or floats that "
                "score that outcome. Without labels, name the good one in Dataset(favorable=...). "
                "Whole-number scores need threshold= or selection_rate=."
            )
        return np.array([self.is_favorable.get(each, False) for each in spellings], dtype=bool)[
            codes
        ]

    def in_order(self) -> Array:
        """Tell for each value whether it is favorable, in the order of an estimator's classes_."""
        names = pd.Series(list(self.is_favorable))
        numbers = pd.to_numeric(names, errors="coerce")
        order = np.argsort((names if numbers.isna().any() else numbers).to_numpy())
        return np.array(list(self.is_favorable.values()))[order]


def read_output(
    values: Any,
    outcomes: LabelValues,
    name: str,
    *,
    index: pd.Index | None = None,
    has_cutoff: bool = False,
    is_risk: bool = False,
) -> Scored:
    """Read one value for each row as scores and decisions.

    Floats are scores for the favorable outcome, and decide at 0.5. Booleans mean favorable, unless
    the label is boolean. Anything else is label values. A column for each class is what
    `predict_proba` gives.

    Args:
        values: An array, list, Series or frame.
        outcomes: The values of the label that they speak of.
        name: What errors call the values' source.
        index: That of the rows, if the values must fit it.
        has_cutoff: Whether `threshold=` or `selection_rate=` will decide. Then any numbers are
            scores, and decisions are refused.
        is_risk: Whether a single column of scores is of the unfavorable outcome.
    """
    frame = _aligned(values, index, name)
    column = _one_column(frame, outcomes, name)
    if column.isna().any():
        raise missing_scores(name, column.isna().to_numpy())
    if frame.shape[1] > 1 or _holds_scores(column, outcomes, name, has_cutoff, is_risk):
        scores = column.to_numpy(dtype=float)
        if not has_cutoff and ((scores < 0) | (scores > 1)).any():
            raise UsageError(
                f"{name} gives scores from {scores.min():g} to {scores.max():g}, which are no "
                "probabilities. Say who is selected with threshold= or selection_rate=."
            )
        if is_risk and frame.shape[1] == 1:
            return Scored(1 - scores, scores < 0.5)
        return Scored(scores, scores >= 0.5)
    if has_cutoff:
        raise UsageError(
            f"{name} gives decisions, and threshold= and selection_rate= need scores. "
            "Give floats, or leave the cut-off out."
        )
    no_scores = np.full(len(column), np.nan)
    if types.is_bool_dtype(column) and outcomes.kind != "boolean":
        return Scored(no_scores, column.to_numpy(dtype=bool))
    return Scored(no_scores, outcomes.read(column, name))


def read_amounts(values: Any, name: str, index: pd.Index) -> Scored:
    """Read one predicted amount for each of the rows in `index`."""
    frame = _aligned(values, index, name)
    if frame.shape[1] != 1 or frame.dtypes.iloc[0].kind not in "iuf":
        raise UsageError(f"{name} must give one number for each row.")
    numbers = frame.iloc[:, 0].to_numpy(dtype=float, na_value=np.nan)
    if not np.isfinite(numbers).all():
        raise missing_scores(name, ~np.isfinite(numbers))
    return amounts(numbers)


def missing_scores(name: str, is_missing: Array) -> UsageError:
    """Make the error for a model that leaves rows without a score."""
    return UsageError(
        f"{name} gives no score or decision (NaN) for {is_missing.sum():,} of "
        f"{len(is_missing):,} rows. If missing cells are the cause, fill them on both sides: "
        "in the model, or in the cleaning and in baseline=."
    )


def _aligned(values: Any, index: pd.Index | None, name: str) -> pd.DataFrame:
    """Put the values into a frame whose rows are in the order of `index`."""
    is_pandas = isinstance(values, pd.Series | pd.DataFrame)
    if not is_pandas:
        # Objects, or NumPy would turn the NaN in a list of words into a word.
        is_list = isinstance(values, list | tuple)
        array = np.asarray(values, dtype=object if is_list else None)
        if array.ndim not in (1, 2):
            raise UsageError(
                f"{name} must give a score or decision for each row, not a {type(values).__name__}."
            )
        values = array
    frame = pd.DataFrame(values).infer_objects()
    if index is None:
        return frame
    if len(frame) != len(index):
        raise UsageError(f"{name} gives {len(frame):,} values for {len(index):,} rows.")
    if not is_pandas or frame.index.equals(index):
        return frame
    is_fresh = frame.index.equals(pd.RangeIndex(len(frame)))
    is_permuted = index.is_unique and frame.index.is_unique and index.isin(frame.index).all()
    if is_fresh and not is_permuted:
        return frame
    if is_permuted and not is_fresh:
        return frame.reindex(index)
    problem = "may be a fresh one or that of the rows, sorted" if is_fresh else "is not the rows'"
    raise UsageError(
        f"The index of what {name} gives {problem}. Give the values in the rows' order, "
        "with the rows' index or as an array."
    )


def _one_column(frame: pd.DataFrame, outcomes: LabelValues, name: str) -> pd.Series:
    """Reduce the probabilities of all classes to that of the favorable outcome."""
    if frame.shape[1] == 1:
        return frame.iloc[:, 0]
    is_named = not isinstance(frame.columns, pd.RangeIndex) and outcomes.knows(frame.columns)
    is_favorable = outcomes.read(frame.columns, name) if is_named else outcomes.in_order()
    is_numbers = all(dtype.kind == "f" for dtype in frame.dtypes)
    if not is_numbers or len(is_favorable) != frame.shape[1]:
        raise UsageError(
            f"{name} gives {frame.shape[1]} columns. Give one, or the probabilities of each of "
            f"the label's {len(is_favorable)} values in sorted order."
        )
    return frame.loc[:, is_favorable].sum(axis=1, skipna=False)


def _holds_scores(
    column: pd.Series, outcomes: LabelValues, name: str, has_cutoff: bool, is_risk: bool
) -> bool:
    if column.dtype.kind in "iu":
        return has_cutoff and not (len(outcomes.is_favorable) == 2 and outcomes.knows(column))
    if column.dtype.kind != "f":
        return False
    if has_cutoff or not (outcomes.knows(column.head(100)) and outcomes.knows(column)):
        return True
    # Such floats may be scores or label values, which matters only if they would decide otherwise.
    may_be_scores = column.between(0, 1).all()
    as_scores = column < 0.5 if is_risk else column >= 0.5
    if may_be_scores and (outcomes.read(column, name) != as_scores).any():
        raise UsageError(
            f"{name} gives only {listing(column.unique().tolist(), 3)}, which may be values of the "
            "label or scores, and these would decide otherwise. For label values, add "
            ".astype(int). For scores, pass threshold=0.5."
        )
    return bool(may_be_scores) and outcomes.kind != "floating"

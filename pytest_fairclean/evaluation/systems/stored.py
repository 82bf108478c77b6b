"""Reading `Predictions`: scores or decisions that were made elsewhere."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Array
from ...data.columns.tidy import is_number, tidy_column
from ...data.parsed import ParsedData
from ...errors import DataError, UsageError
from ...models.model import Scored, amounts
from ...models.outputs import LabelValues, read_output
from .cut_off import CutOff
from .direction import direction_by_labels
from .output import Output
from .specs import Predictions, SystemSpec


@dataclass(frozen=True)
class Stored:
    name: str
    output: Output
    """By source row."""
    cut_off: CutOff
    lacks_cut_off: bool
    """Whether these are scores with no cut-off. Their decisions are then "above the median"."""


def read_predictions(spec: SystemSpec, predictions: Predictions, data: ParsedData) -> Stored:
    """Read one value for each source row, and check it against the cut-off."""
    column = predictions.column
    name = predictions.name or ("the stored predictions" if column is None else str(column))
    cells = _cells(predictions, data, name)
    tidy = tidy_column(cells, name) if column is None else data.specs[column].read(cells)
    if data.task.has_outcomes and is_number(tidy) and cells.dtype.kind == "f":
        tidy = tidy.fillna(cells.astype(float))  # an infinite score is a score
    known = tidy.notna().to_numpy()
    if not known.any():
        raise DataError(f"Every value of {name} is missing.")
    if spec.settings.dropped == "score" and not known[data.counted_rows].all():
        raise UsageError(
            f"People without a value in {name} cannot be scored. "
            "Use dropped='deny', 'approve' or 'baseline'."
        )
    if not data.task.has_outcomes:
        if not is_number(tidy):
            raise DataError(f"Amounts must be numbers, and {name} holds words.")
        output = Output.of(amounts(tidy.to_numpy()[known]), known, ~known)
        return Stored(name, output, CutOff(), lacks_cut_off=False)
    has_own_cut_off = bool(CutOff(predictions.threshold, predictions.selection_rate))
    if has_own_cut_off and not is_number(tidy):
        raise DataError(f"{spec.cut_off} needs scores, but {name} holds decisions. Leave it out.")
    if has_own_cut_off or _holds_scores(tidy, data):
        return _stored_scores(spec, name, tidy.to_numpy(), data)
    if predictions.higher_is_better is False:
        raise UsageError(
            f"higher_is_better= is for scores, and {name} holds decisions. Leave it out, and name "
            "the good decision in Dataset(favorable=...)."
        )
    # Missing cells turn whole numbers into floats, which would be read as scores.
    values = tidy[known].astype(int) if is_number(tidy) else cells[known].infer_objects()
    decided = read_output(values.to_numpy(), LabelValues.of(data), name)
    return Stored(name, Output.of(decided, known, ~known), CutOff(), lacks_cut_off=False)


def _stored_scores(spec: SystemSpec, name: str, values: Array, data: ParsedData) -> Stored:
    known = ~np.isnan(values)
    scores = values[known]
    cut_off = spec.cut_off
    is_unsaid = spec.settings.higher_is_better is None
    if is_unsaid and direction_by_labels(data, np.flatnonzero(known), scores) < 0:
        cut_off = replace(cut_off, higher_is_better=False)
    if not cut_off.higher_is_better:
        scores = 1 - scores
    cut_off.require_in_range(scores, name)
    # Beside a side with a cut-off, probabilities are tried as a classifier would cut them too.
    are_cut_at_half = spec.other_has_cut_off and bool(((scores >= 0) & (scores <= 1)).all())
    lacks_cut_off = not (cut_off or are_cut_at_half)
    above = scores > np.median(scores) if lacks_cut_off else scores >= 0.5
    return Stored(name, Output.of(Scored(scores, above), known, ~known), cut_off, lacks_cut_off)


def _cells(predictions: Predictions, data: ParsedData, name: str) -> pd.Series:
    if predictions.column is not None:
        data.require_columns([predictions.column])
        return data.raw[predictions.column].reset_index(drop=True)
    source = predictions.source
    if np.shape(source) == (len(data), 1):
        source = source.iloc[:, 0] if isinstance(source, pd.DataFrame) else np.ravel(source)
    if np.shape(source) != (len(data),):
        raise DataError(
            f"Predictions needs one value for each of the data's {len(data):,} rows, and {name} "
            f"has the shape {np.shape(source)}. From predict_proba, pass the favorable column."
        )
    if not isinstance(source, pd.Series):
        return pd.Series(np.asarray(source)).infer_objects()
    if not source.index.equals(data.raw.index):
        raise DataError(
            f"The index of {name} is not the data's, so its values may belong to other rows. "
            "Reindex it like the data or, if it is in the data's order, pass .to_numpy()."
        )
    return source.reset_index(drop=True)


def _holds_scores(tidy: pd.Series, data: ParsedData) -> bool:
    """Tell scores from decisions, which are whole numbers of no more values than the label has."""
    if not is_number(tidy):
        return False
    numbers = tidy.dropna()
    most = max(len(data.label_values.names), 2)
    return bool((numbers != numbers.round()).any() or numbers.nunique() > most)

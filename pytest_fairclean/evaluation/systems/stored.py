"""Reading `Predictions`: scores or decisions that were made elsewhere."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.columns.tidy import is_number, tidy_column
from ...data.parsed import ParsedData
from ...errors import DataError, UsageError
from ...models.model import Scored, amounts
from ...models.outputs import LabelValues, read_output
from .cut_off import CutOff
from .output import Output
from .specs import Predictions, SystemSpec, own_settings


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
    known = tidy.notna().to_numpy()
    if not known.any():
        raise DataError(f"Every value of {name} is missing.")
    if spec.settings.dropped == "score" and not known[data.counted_rows].all():
        raise UsageError(
            f"People without a value in {name} cannot be scored. Use dropped='deny' or 'baseline'."
        )
    if not data.task.has_outcomes:
        if not is_number(tidy):
            raise DataError(f"Amounts must be numbers, and {name} holds words.")
        output = Output.of(amounts(tidy.to_numpy()[known]), known, ~known)
        return Stored(name, output, CutOff(), lacks_cut_off=False)
    has_own_cut_off = bool(own_settings(predictions))
    if has_own_cut_off and not is_number(tidy):
        raise DataError(f"{spec.cut_off} needs scores, but {name} holds decisions. Leave it out.")
    if has_own_cut_off or _holds_scores(tidy, data):
        scores = tidy.to_numpy()[known]
        spec.cut_off.require_in_range(scores, name)
        above = np.zeros(len(scores), dtype=bool) if spec.cut_off else scores > np.median(scores)
        output = Output.of(Scored(scores, above), known, ~known)
        return Stored(name, output, spec.cut_off, lacks_cut_off=not spec.cut_off)
    # Gaps turn whole numbers into floats, which would be read as scores.
    values = tidy[known].astype(int) if is_number(tidy) else cells[known].infer_objects()
    decided = read_output(values.to_numpy(), LabelValues.of(data), name)
    return Stored(name, Output.of(decided, known, ~known), CutOff(), lacks_cut_off=False)


def _cells(predictions: Predictions, data: ParsedData, name: str) -> pd.Series:
    if predictions.column is not None:
        data.require_columns([predictions.column])
        return data.raw[predictions.column].reset_index(drop=True)
    source = predictions.source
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
    return bool((numbers % 1).any() or numbers.nunique() > most)

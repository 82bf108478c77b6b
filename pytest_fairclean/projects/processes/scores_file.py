"""The file in which a `predict` command gives its scores."""

from pathlib import Path

import pandas as pd

from ...errors import UsageError, listing

_UNNAMED_COLUMN = "0"
"""The header that pandas writes for it."""


def read_scores(path: Path, index: pd.Index, title: str) -> pd.DataFrame:
    """Read a CSV file that has a line for each row, below a header or none."""
    try:
        lines = pd.read_csv(path, header=None, dtype=str, skip_blank_lines=False)
        has_header = len(lines) == len(index) + 1 and not _starts_with_scores(lines)
        scores = pd.read_csv(path, header=0 if has_header else None, skip_blank_lines=False)
    except ValueError as error:
        raise UsageError(f"{title}: {{scores}} must be a CSV file ({error}).") from None
    if len(scores) != len(index):
        raise UsageError(
            f"{title}: predict wrote {len(scores):,} lines for {len(index):,} rows. "
            'Write one for each row, in their order. A header must be a name, such as "score".'
        )
    numbers = scores.select_dtypes("number")
    if scores.shape[1] > 1 and (numbers.shape != scores.shape or (numbers > 1).any(axis=None)):
        raise UsageError(
            f"{title}: {{scores}} has the columns {listing(scores.columns, 10)}. Write the scores "
            "alone, with no index or id: pass index=False in pandas, or row.names=FALSE in R."
        )
    return scores.set_axis(index)


def _starts_with_scores(lines: pd.DataFrame) -> bool:
    first = lines.iloc[0]
    numbers = pd.to_numeric(first, errors="coerce").dropna()
    if len(first) > 1:  # whole numbers may name the classes
        return bool((numbers % 1).any())
    is_a_decision = first.iloc[0] in set(lines.iloc[1:, 0])
    return first.iloc[0] != _UNNAMED_COLUMN and (is_a_decision or not numbers.empty)

"""The files through which a project gets rows, and gives scores."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ..cleaning.user_code.input_files import InputFiles
from ..data.parsed import ParsedData
from ..errors import UsageError

_OTHER_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".feather": lambda frame, path: frame.to_feather(path),
    ".jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    ".pkl": lambda frame, path: frame.to_pickle(path),
    ".tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
}


class RowFiles:
    """Writes rows as the source's file has them, unless `data` names another format."""

    def __init__(self, source: ParsedData, data: str | None) -> None:
        original = source.path
        self.suffix = Path(data or original or "rows.csv").suffix
        self._is_like_source = original is not None and original.suffix == self.suffix
        self._files = InputFiles(source.raw, original if self._is_like_source else None)

    def write(self, rows: pd.DataFrame, path: Path) -> None:
        rows = rows.reset_index(drop=True)
        if not self._is_like_source and self.suffix in _OTHER_WRITERS:
            _OTHER_WRITERS[self.suffix](rows, path)
        else:
            self._files.write(rows, path)


def read_scores(path: Path, index: pd.Index, title: str) -> pd.DataFrame:
    """Read a CSV file that has a line for each row, below a header or none."""
    if not path.is_file() or not path.stat().st_size:
        raise UsageError(f"{title}: predict wrote nothing to {{scores}}.")
    try:
        scores = pd.read_csv(path, header=None, dtype=str, skip_blank_lines=False)
        header = 0 if len(scores) == len(index) + 1 else None
        scores = pd.read_csv(path, header=header, skip_blank_lines=False)
    except ValueError as error:
        raise UsageError(f"{title}: {{scores}} must be a CSV file ({error}).") from None
    if len(scores) != len(index):
        raise UsageError(
            f"{title}: predict wrote {len(scores):,} lines for {len(index):,} rows. "
            "Write one for each row, in their order."
        )
    return scores.set_axis(index)

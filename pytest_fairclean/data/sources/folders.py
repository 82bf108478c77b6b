"""A folder of files, such as one for each night, as one table."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pyarrow.dataset

from ...errors import DataError, listing

_SUFFIXES = ".csv", ".tsv", ".csv.gz", ".tsv.gz"


def text_files_in(path: Path) -> list[Path]:
    """List the files in and below a folder, if they are text and none is Parquet."""
    if not path.is_dir():
        return []
    # As for Parquet, names that start with a dot or an underscore are not data.
    files = [
        file
        for file in sorted(path.rglob("*"))
        if not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
    ]
    if any(file.suffix.lower() in (".parquet", ".pq") for file in files):
        return []
    return [file for file in files if file.name.lower().endswith(_SUFFIXES) and file.is_file()]


def joined(files: list[Path], read: Callable[[Path], pd.DataFrame]) -> pd.DataFrame:
    """Read files that have the same columns, and put their rows one after another."""
    frames = [read(file) for file in files]
    _require_same_columns(dict(zip(files, (each.columns for each in frames), strict=True)))
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    # A column's type may differ by file, as where one night has a typo or only blanks.
    mixed = [name for name in filled[0] if len({frame[name].dtype for frame in filled}) > 1]
    table = pd.concat([each.astype(dict.fromkeys(mixed, object)) for each in filled])
    return table.reset_index(drop=True).infer_objects()


def require_alike_parquet(folder: Path) -> None:
    """Refuse files whose columns differ, as the reader takes only those of the first."""
    parts = pyarrow.dataset.dataset(folder).get_fragments()
    _require_same_columns(
        {Path(each.path): _stored_columns(each.physical_schema) for each in parts}
    )


def _stored_columns(schema: pyarrow.Schema) -> pd.Index:
    return schema.empty_table().to_pandas().columns


def _require_same_columns(columns: Mapping[Path, pd.Index]) -> None:
    for (first, usual), (file, own) in pairwise(columns.items()):
        if odd := list(own.symmetric_difference(usual, sort=False)):
            raise DataError(
                f"Only one of {first} and {file} has {listing(odd)}. Keep files of one table "
                "in the folder, or join them with pandas.concat and pass the frame."
            )

"""Files for a function that reads its table itself."""

import shutil
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from ...data.columns.cells import factorize
from ...data.sources.reading import EXCEL_SUFFIXES, PARQUET_SUFFIXES
from .signatures import names_in, wants_path_object
from .tracing import has_marked_index

_BYTES = "latin-1"
"""Reads and writes any bytes unchanged."""


class InputFiles:
    """Writes versions of `raw` the way its own file, `original`, is written, if it has one."""

    def __init__(
        self, raw: pd.DataFrame, original: Path | None, reader: Callable[..., Any]
    ) -> None:
        self._raw = raw
        self._original = original
        self._name = original.name if original else f"data{_suffix_for(reader)}"
        self._wants_path_object = wants_path_object(reader)

    @contextmanager
    def holding(self, frame: pd.DataFrame) -> Iterator[str | Path]:
        """Give the path of a temporary file. The team's code never gets to overwrite their own."""
        with TemporaryDirectory() as folder:
            path = Path(folder, self._name)
            if frame is self._raw and self._original and self._original.is_file():
                shutil.copyfile(self._original, path)
            else:
                self._write(frame, path)
            yield path if self._wants_path_object else str(path)

    def _write(self, frame: pd.DataFrame, path: Path) -> None:
        # pandas takes a first field that has no name in the header for the index.
        marked = has_marked_index(frame)
        if path.suffix.lower() in PARQUET_SUFFIXES:
            frame.to_parquet(path, index=marked)
        elif path.suffix.lower() in EXCEL_SUFFIXES:
            frame.to_excel(path, index=False)
        elif self._layout is None:
            frame.to_csv(path, index=marked, index_label=False)
        else:
            self._write_like_original(frame, path, *self._layout)

    @cached_property
    def _layout(self) -> tuple[str, pd.DataFrame] | None:
        """The separator and the text of every field, if the original has a line for each row."""
        width = self._raw.shape[1]
        for separator in ",;\t| " if self._original else "":
            with suppress(ValueError):
                fields = pd.read_csv(
                    self._original,
                    sep=separator,
                    names=range(width),
                    dtype=object,
                    na_filter=False,
                    encoding=_BYTES,
                )
                is_as_wide = isinstance(fields.index, pd.RangeIndex) and fields[width - 1].any()
                if is_as_wide and len(fields) >= len(self._raw):
                    return separator, fields.set_axis(self._raw.columns, axis=1)
        return None

    def _write_like_original(
        self, frame: pd.DataFrame, path: Path, separator: str, fields: pd.DataFrame
    ) -> None:
        above = len(fields) - len(self._raw)
        columns = {
            name: _spelt(cells, self._raw.get(name), fields.iloc[above:].get(name))
            for name, cells in frame.items()
        }
        body = pd.DataFrame(columns, index=frame.index)
        header: list[Hashable] | bool = False
        if above:
            header = [fields.iloc[above - 1].get(name, name) for name in frame.columns]
        options: dict[str, Any] = {"sep": separator, "encoding": _BYTES}
        titles = fields.iloc[: max(above - 1, 0)]
        if len(titles):
            titles.to_csv(path, header=False, index=False, **options)
            options["mode"] = "a"
        body.to_csv(
            path, header=header, index=has_marked_index(frame), index_label=False, **options
        )


def _spelt(cells: pd.Series, known: pd.Series | None, texts: pd.Series | None) -> Any:
    """Write each value as the original does, such as " ?" for a missing one."""
    written = cells.astype(object).map(lambda value: str(value).encode().decode(_BYTES), "ignore")
    if known is None or texts is None:
        return written.to_numpy()
    codes = factorize(pd.concat([known.astype(object), cells.astype(object)]))[0]
    spellings = pd.Series(texts.to_numpy()).groupby(codes[: len(known)]).first()
    spelt = spellings.reindex(codes[len(known) :])
    return np.where(spelt.isna(), written, spelt)


def _suffix_for(reader: Callable[..., Any]) -> str:
    names = names_in(reader)
    if "read_csv" not in names and names & {"read_parquet", "scan_parquet"}:
        return ".parquet"
    return ".xlsx" if "read_excel" in names and "read_csv" not in names else ".csv"

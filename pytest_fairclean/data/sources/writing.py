"""Writing rows to a file, as the source's own file has them."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..columns.cells import factorize
from .reading import EXCEL_SUFFIXES, PARQUET_SUFFIXES

_BYTES = "latin-1"
"""Reads and writes any bytes unchanged."""
_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".feather": lambda frame, path: frame.to_feather(path),
    ".jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    ".pkl": lambda frame, path: frame.to_pickle(path),
}


class RowWriter:
    """Writes versions of `raw` the way its own file, `original`, is written, if it has one."""

    def __init__(self, raw: pd.DataFrame, original: Path | None) -> None:
        self._raw = raw
        self._original = original

    def write(self, frame: pd.DataFrame, path: Path, *, index: bool = False) -> None:
        """Write any of `raw`'s rows and columns, in the format that the path's suffix names."""
        suffix = path.suffix.lower()
        if suffix in PARQUET_SUFFIXES:
            frame.to_parquet(path, index=index)
        elif suffix in EXCEL_SUFFIXES:
            self._write_workbook(frame, path)
        elif suffix in _WRITERS:
            _WRITERS[suffix](frame if index else frame.reset_index(drop=True), path)
        elif self._layout is None:
            # pandas takes a first field that has no name in the header for the index.
            frame.to_csv(
                path, sep="\t" if suffix == ".tsv" else ",", index=index, index_label=False
            )
        else:
            self._write_like_original(frame, path, index, *self._layout)

    def _write_workbook(self, frame: pd.DataFrame, path: Path) -> None:
        """Write the original's sheets and titles, with `frame` in the place of the data."""
        if self._data_sheet is None:
            frame.to_excel(path, index=False)
            return
        with pd.ExcelWriter(path) as workbook:
            for name, cells in self._sheets.items():
                if name == self._data_sheet:
                    cells = self._in_sheet(frame, cells.set_axis(self._raw.columns, axis=1))
                cells.to_excel(workbook, sheet_name=name, header=False, index=False)

    def _in_sheet(self, frame: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
        above = len(sheet) - len(self._raw)
        titles = sheet.iloc[:above].reindex(columns=frame.columns).astype(object)
        if above:
            titles.iloc[-1] = [sheet.iloc[above - 1].get(name, name) for name in frame.columns]
        body = self._spelt_like(frame, sheet.iloc[above:], lambda value: value)
        return pd.DataFrame(np.vstack([titles.to_numpy(object), body.to_numpy(object)]))

    @cached_property
    def _sheets(self) -> dict[str, pd.DataFrame]:
        if self._original is None:
            return {}
        options: dict[str, Any] = {"header": None, "dtype": object, "na_filter": False}
        return dict(pd.read_excel(self._original, sheet_name=None, **options))

    @cached_property
    def _data_sheet(self) -> str | None:
        """The sheet whose last rows agree best with the data, if any has its shape."""
        rows, width = self._raw.shape
        cells = self._raw.to_numpy(object, na_value=None)
        agreement = {
            name: (sheet.iloc[-rows:].to_numpy() == cells).sum()
            for name, sheet in self._sheets.items()
            if len(sheet) >= rows and sheet.shape[1] == width
        }
        return max(agreement, key=agreement.__getitem__, default=None)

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
        self, frame: pd.DataFrame, path: Path, index: bool, separator: str, fields: pd.DataFrame
    ) -> None:
        above = len(fields) - len(self._raw)
        body = self._spelt_like(frame, fields.iloc[above:], _in_bytes)
        header: list[Hashable] | bool = False
        if above:
            header = [fields.iloc[above - 1].get(name, name) for name in frame.columns]
        options: dict[str, Any] = {"sep": separator, "encoding": _BYTES}
        titles = fields.iloc[: max(above - 1, 0)]
        if len(titles):
            titles.to_csv(path, header=False, index=False, **options)
            options["mode"] = "a"
        body.to_csv(path, header=header, index=index, index_label=False, **options)

    def _spelt_like(
        self, frame: pd.DataFrame, fields: pd.DataFrame, spell: Callable[[Any], Any]
    ) -> pd.DataFrame:
        columns = {
            name: _spelt(cells, self._raw.get(name), fields.get(name), spell)
            for name, cells in frame.items()
        }
        return pd.DataFrame(columns, index=frame.index, dtype=object)


def _in_bytes(value: Any) -> str:
    return str(value).encode().decode(_BYTES)


def _spelt(
    cells: pd.Series, known: pd.Series | None, texts: pd.Series | None, spell: Callable[[Any], Any]
) -> Any:
    """Write each value as the original does, such as " ?" for a missing one, or else by `spell`."""
    written = cells.astype(object).map(spell, "ignore").astype(object)
    if known is None or texts is None:
        return written.to_numpy()
    codes = factorize(pd.concat([known.astype(object), cells.astype(object)]))[0]
    spellings = pd.Series(texts.to_numpy()).groupby(codes[: len(known)]).first()
    spelt = spellings.reindex(codes[len(known) :])
    return np.where(spelt.isna(), written, spelt)

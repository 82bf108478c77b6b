"""Sources that can give some of their columns without reading the others."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset

from .duckdb_tables import quoted
from .reading import is_path, library_of_table, takes_text_options


@dataclass(frozen=True)
class Columnar:
    """A Parquet file or folder, a polars frame or a DuckDB relation."""

    source: Any
    names: list[str]
    stamps: list[tuple[Path, int, int]]
    """The size and time of each file, when it was opened."""

    @classmethod
    def of(cls, source: Any) -> "Columnar | None":
        """List a source's columns, or return None if it must be read whole."""
        match library_of_table(source):
            case "polars" | "polars-lazy":
                return cls(source.clone(), source.collect_schema().names(), [])
            case "duckdb":
                return cls(source, source.columns, [])
        if not is_path(source) or takes_text_options(source):
            return None
        path = Path(source).expanduser().absolute()
        try:
            names = pyarrow.dataset.dataset(path, partitioning="hive").schema.names
        except (pa.ArrowException, OSError):  # the reader will say what is wrong
            return None
        return cls(path, names, _stamps(path))

    def selecting(self, names: list[str]) -> tuple[Any, Mapping[str, Any]]:
        """Give a source of these columns alone, and the options that its reader needs."""
        if is_path(self.source):
            return self.source, {"columns": names}
        if library_of_table(self.source) == "duckdb":
            return self.source.project(", ".join(map(quoted, names))), {}
        return self.source.select(names), {}

    def has_changed_files(self) -> bool:
        return is_path(self.source) and _stamps(self.source) != self.stamps


def _stamps(path: Path) -> list[tuple[Path, int, int]]:
    files = filter(Path.is_file, [path, *sorted(path.glob("**/*"))])
    return [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]

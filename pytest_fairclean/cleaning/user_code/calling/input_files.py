"""Files for a function that reads its table itself."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from ....data.sources.writing import RowWriter
from ....scratch.folders import temporary_folder
from ..rows.tracing import has_marked_index


class InputFiles(RowWriter):
    @contextmanager
    def holding(self, frame: pd.DataFrame, name: str) -> Iterator[Path]:
        """Give the path of a temporary file. The team's code never gets to overwrite their own."""
        with temporary_folder("input") as folder:
            path = Path(folder, name)
            if frame is self._raw and self._original and self._original.is_file():
                shutil.copyfile(self._original, path)
            else:
                self.write(frame, path, index=has_marked_index(frame))
            yield path

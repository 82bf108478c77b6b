"""Parsing a wide source no further than its calls need.

With `features=`, the columns that have a role are parsed at once. They are enough for stored
predictions. The team's code may read any column, so every other call parses the whole source.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, FaircleanError
from .building import parse
from .columns.tidy import as_list, is_number
from .parsed import ParsedData
from .roles.identity import is_named_like_an_id
from .sources.columnar import Columnar

_TIE_BREAKERS = 8
"""Further columns to read, before all, where equal rows may or may not be copies."""


class Loader:
    """What has been parsed of a source, and the means to parse more."""

    def __init__(self, data: ParsedData, rest: "_Rest | None" = None) -> None:
        self.known = data
        """The columns that have been parsed so far."""
        self._rest = rest

    @classmethod
    def of(cls, source: Any, arguments: Mapping[str, Any]) -> "Loader":
        """Parse the columns that the arguments of `Dataset` name, or else all."""
        arguments = {name: _reusable(value) for name, value in arguments.items()}
        if _may_skip_columns(arguments) and (columnar := Columnar.of(source)):
            rest = _Rest(columnar, arguments)
            if (data := rest.part([])) is not None:
                return cls(data, rest)
        return cls(parse(source, **arguments))

    @property
    def width(self) -> int:
        """The number of columns, parsed or not."""
        return self.known.raw.shape[1] if self._rest is None else len(self._rest.columnar.names)

    def whole(self) -> ParsedData:
        """Give all columns."""
        if self._rest is not None:
            self.known = self._rest.whole(self.known)
            self._rest = None
        return self.known

    def having(self, names: Iterable[Hashable]) -> ParsedData:
        """Give at least these columns and those with a role, and the same people as `whole`."""
        if self._rest is None:
            return self.known
        wanted = [*self.known.raw.columns, *names]
        if not set(wanted) <= set(self._rest.columnar.names):  # the error lists every column
            return self.whole()
        others = [name for name in self._rest.columnar.names if name not in wanted]
        for columns in wanted, wanted + others[:_TIE_BREAKERS]:
            if not set(columns) <= set(self.known.raw.columns):
                if (data := self._rest.part(columns, self.known)) is None:
                    break
                self.known = data
            if _people_are_settled(self.known):
                return self.known
        return self.whole()

    def __reduce__(self) -> tuple[Any, ...]:
        return Loader, (self.whole(),)  # a connection cannot travel


class _Rest:
    """A source that may have to be read again."""

    def __init__(self, columnar: Columnar, arguments: Mapping[str, Any]) -> None:
        self.columnar = columnar
        self._arguments = arguments

    def part(self, further: list[Hashable], before: ParsedData | None = None) -> ParsedData | None:
        """Parse the named columns and `further`, unless that saves little or cannot be done."""
        wanted = {*_names_in(self._arguments), *further}
        asks_about_ids = self._arguments["entity"] is None
        names = [
            name
            for name in self.columnar.names
            if {name, name.strip()} & wanted or (asks_about_ids and is_named_like_an_id(name))
        ]
        if 0 < 2 * len(names) <= len(self.columnar.names):
            # The whole source decides whether there is a fault, and how to word it.
            with suppress(Exception):
                source, options = self.columnar.selecting(names)
                data = parse(source, **self._arguments, **options)
                return data if before is None or self._agree(before, data) else None
        return None

    def whole(self, before: ParsedData) -> ParsedData:
        """Parse every column, and refuse a source that is no longer what it was."""
        if self.columnar.has_changed_files():
            raise _gone("has changed")
        try:
            data = parse(self.columnar.source, **self._arguments)
        except FaircleanError:
            raise
        except Exception as error:  # a closed connection, a file that a query scans
            raise _gone(f"cannot be read any more ({error})") from error
        if not self._agree(before, data):
            raise _gone("has changed")
        return data

    def _agree(self, before: ParsedData, after: ParsedData) -> bool:
        if len(before) != len(after) or self.columnar.has_changed_files():
            return False
        return all(_same_cells(before.tidy(name), after.tidy(name)) for name in before.raw)


def _gone(what: str) -> DataError:
    return DataError(
        f"This call needs all columns, and the source {what}. Dataset had read only those that it "
        "names. Keep the source as it is until the call, or give Dataset a table in memory, as "
        "from pandas.read_parquet(path), lazy_frame.collect() or relation.pl()."
    )


def _reusable(value: Any) -> Any:
    """Copy an argument that could be used up, or edited, before it is read again."""
    if isinstance(value, dict):
        return dict(value)
    return list(value) if isinstance(value, Iterator | list) else value


def _may_skip_columns(arguments: Mapping[str, Any]) -> bool:
    """Tell whether the features are named, and nothing else speaks of whole rows."""
    has_no_holdout = arguments["test"] is None or isinstance(arguments["test"], bool)
    is_one_table = has_no_holdout and arguments["truth"] is None and "columns" not in arguments
    return arguments["features"] is not None and is_one_table


def _names_in(arguments: Mapping[str, Any]) -> set[str]:
    """Collect every word that may name a column with a role."""
    given = (each for name, each in arguments.items() if name != "ignore")
    return {word for each in given for word in as_list(each) if isinstance(word, str)}


def _people_are_settled(data: ParsedData) -> bool:
    """Tell whether no further column could show a row to be somebody, or somebody else."""
    if data.raw.isna().all(axis=1).any():
        return False
    if data.known_person_ids is not None:
        return True
    if data.entity is not None and data.tidy(data.entity).notna().all():
        return True
    return bool((data.first_duplicate == np.arange(len(data))).all())


def _same_cells(before: pd.Series, after: pd.Series) -> bool:
    """Compare tidy columns. A query may give its rows, and add up its sums, in any order."""
    if is_number(before) and is_number(after):
        return np.allclose(np.sort(before), np.sort(after), rtol=1e-9, atol=1e-12, equal_nan=True)
    return bool(before.value_counts().to_dict() == after.value_counts().to_dict())

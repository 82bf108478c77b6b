"""What the user said about each column, and the checks that need no cells."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...errors import UsageError, listing, unknown


@dataclass(frozen=True)
class Roles:
    """The arguments of `Dataset` that name columns, each in one form."""

    label: Hashable | None
    sensitive: Mapping[Hashable, Any]
    """Each sensitive column, with the rule that makes its groups."""
    features: tuple[Hashable, ...] | None
    ignored: frozenset[Hashable]
    controls: tuple[Hashable, ...]
    id: Hashable | None
    entity: Hashable | None
    time: Hashable | None
    weight: Hashable | None
    test: Hashable | None
    """The column that marks the holdout."""

    def special(self) -> list[Hashable]:
        """List the columns that have a role other than being a feature."""
        others = self.id, self.entity, self.time, self.weight, self.test
        return [name for name in (self.label, *self.sensitive, *others) if name is not None]

    def check(self, raw: pd.DataFrame, is_file: bool) -> None:
        """Refuse roles that contradict each other, or name a column that does not exist."""
        if not self.sensitive:
            raise UsageError("sensitive= must name at least one column.")
        require_columns(raw, [*self.special(), *self.controls], is_file)
        features = self.features or ()
        # A cleaning may add features, but hardly all of them.
        if not any(name in raw.columns for name in features):
            require_columns(raw, features, is_file)
        if [*self.special(), *features, *self.ignored, *self.controls].count(self.label) > 1:
            raise UsageError(f"{self.label!r} is the label, so it can have no other role.")
        if both := [name for name in features if name in self.ignored]:
            raise UsageError(f"Both features= and ignore= name {listing(both)}. Keep one of them.")
        if both := [name for name in self.controls if name in self.sensitive]:
            raise UsageError(
                f"Both sensitive= and controls= name {listing(both)}, and people who are alike in "
                "it have no gap to measure. To use it as a control for another column's groups, "
                "make a second Dataset in which it is not sensitive."
            )
        if self.test in features:
            raise UsageError(f"{self.test!r} marks the holdout, so it cannot be in features=.")


def column_named(raw: pd.DataFrame, name: Any) -> Any:
    """Find the column " age" for the name "age", as in a header with a space after each comma."""
    if not isinstance(name, str) or name in raw.columns:
        return name
    matches = [each for each in raw.columns if isinstance(each, str) and each.strip() == name]
    return matches[0] if len(matches) == 1 else name


def require_columns(raw: pd.DataFrame, names: Iterable[Hashable], is_file: bool) -> None:
    """Refuse the first name that is no column, and say how a file may have been misread."""
    for name in names:
        if isinstance(name, Hashable) and name in raw.columns:
            continue
        if name is not None and name in raw.index.names:
            raise UsageError(f"{name!r} is the index, not a column. Pass frame.reset_index().")
        error = unknown("column", name, raw.columns)
        unnamed = sum(str(column).startswith("Unnamed") for column in raw.columns)
        if is_file and (unnamed > 1 or "Did you mean" not in str(error)):
            raise UsageError(
                f"{error} If a title stands above the header, pass skiprows=, and with no header, "
                "names=. For another separator pass sep=, and for another sheet sheet_name=."
            )
        raise error

"""The table that users describe, and pass to every call."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from ..errors import UsageError
from .columns.specs import refuse_doubts
from .loading import Loader
from .parsed import ParsedData


class Dataset:
    """A table, its label, and the groups that must be treated alike.

    Args:
        source: A pandas, polars or Arrow frame, a DuckDB relation, or the path of a CSV, Parquet
            or Excel file. A folder of Parquet or CSV files is read as one table.
        label: The column that a model predicts. Audits and selection rates work without one.
        favorable: The label value that is the good outcome for the person, a list of such values,
            or a predicate. Without a label, the decision that is. For amounts, "higher" or "lower".
        task: "regression" if the label is an amount, such as pay or a price.
        limits_in: For amounts, the unit of `tolerance`, `rule_out` and other limits: "label" for
            the label's own, or "sd" for its standard deviations.
        sensitive: Column -> its privileged value, a list of values or a predicate, for two groups.
            Column -> None, or a list of columns, makes every value a group. So does
            `Against(value)`, which compares each with that one only. `Bands(edges)` cuts a number.
        features: What the model sees, in this order. It may name columns that a cleaning adds. By
            default, every column that has no other role and is neither an identifier nor free text.
        ignore: Columns that the model does not see, be they raw or added by a cleaning.
        controls: Columns that may rightly explain a gap, such as a bureau score. Gaps in selection
            rates and mean amounts are then also given among people who are alike in them.
        categorical: Columns of number codes to treat as categories.
        na_values: Further values that mean "missing": a list, or column -> list. The reader of a
            CSV or Excel file gets them too.
        id: A column that identifies rows.
        intersect: Also check the groups formed by crossing the sensitive columns.
        entity: A column of people who have several rows, or False if each row is a person.
        time: A column of dates or numbers. Models train on the past and are tested on the future,
            and `trend()` follows its periods.
        test: A fixed holdout: a predicate on the frame, the name of a boolean column, or a second
            frame or path, which may lack the label. True says that a frozen model has seen no row.
        weight: A column of sample weights.
        min_group_size: Groups with fewer rows are listed, but not judged.
        truth: The same table with its errors put right, matched by `id`, or else row for row.
        read_options: Passed to the pandas function that reads the file. `date_format` and
            `decimal` also say how to read dates and numbers that any source has as text.
    """

    def __init__(
        self,
        source: Any,
        *,
        label: Hashable | None = None,
        favorable: Any = None,
        task: str = "classification",
        limits_in: str | None = None,
        sensitive: Mapping[Any, Any] | Iterable[Hashable],
        features: Iterable[Hashable] | None = None,
        ignore: Iterable[Hashable] | None = None,
        controls: Iterable[Hashable] | None = None,
        categorical: Iterable[Hashable] | None = None,
        na_values: Any = None,
        id: Hashable | None = None,
        intersect: bool = False,
        entity: Hashable | None = None,
        time: Hashable | None = None,
        test: Any = None,
        weight: Hashable | None = None,
        min_group_size: int = 0,
        truth: Any = None,
        **read_options: Any,
    ) -> None:
        arguments = dict(
            label=label,
            favorable=favorable,
            task=task,
            limits_in=limits_in,
            sensitive=sensitive,
            features=features,
            ignore=ignore,
            controls=controls,
            categorical=categorical,
            na_values=na_values,
            id=id,
            intersect=intersect,
            entity=entity,
            time=time,
            test=test,
            weight=weight,
            min_group_size=min_group_size,
            truth=truth,
            **read_options,
        )
        self._loader = Loader.of(source, arguments)

    @property
    def _parsed(self) -> ParsedData:
        return self._loader.whole()

    def describe(self) -> pd.DataFrame:
        """Show how each column was read: its `role`, `kind`, `missing` cells, and `why`."""
        return self._parsed.describe()

    def __len__(self) -> int:
        return len(self._loader.known)

    def __repr__(self) -> str:
        data = self._loader.known
        return f"<Dataset {data.name}: {len(data):,} rows, {data.features.shape[1]} features>"


def parsed(
    data: object,
    argument: str = "The first argument",
    *,
    unreadable_ok: bool = False,
    only: Iterable[Hashable] | None = None,
) -> ParsedData:
    """Return the parsed form of a call's argument, which must be a `Dataset`.

    Args:
        data: What the call was given.
        argument: What errors call it.
        unreadable_ok: Whether the call looks for words among numbers, which others refuse.
        only: The columns that the call reads beside those with a role. By default, it may read all.
    """
    if not isinstance(data, Dataset):
        raise UsageError(
            f"{argument} must be a Dataset, not {type(data).__name__}. "
            "Write Dataset(source, label=..., favorable=..., sensitive=...)."
        )
    table = data._parsed if only is None else data._loader.having(only)
    if not unreadable_ok:
        refuse_doubts(spec for spec in table.specs.values() if spec.lenient)
    return table


def as_dataset(data: ParsedData) -> Dataset:
    """Wrap parsed data for users."""
    dataset = Dataset.__new__(Dataset)
    dataset._loader = Loader(data)
    return dataset

"""Taking in what a team's own code returns: which column is which, and which are features."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from ....arrays import Array
from ....data.columns.cells import as_text
from ....data.columns.specs import ColumnSpec
from ....data.columns.tidy import frame_of, is_number, tidy_column
from ....data.roles.identity import is_unique_text, looks_like_identifier
from ....data.sources.reading import repeated_names
from ....errors import CleaningError
from ...table import LazyFrame, Table
from ..rows.tracing import differing_columns
from .lineage import Lineage, label_copies, origins_by_name
from .probe import ColumnProbe

Names: TypeAlias = dict[Hashable, Hashable]
"""Each column's name in the source, and what a step's result calls it."""
_TWO_SUCCESSORS = (
    "{name} replaces the feature {source!r} by its copy {copy!r}, and by what it makes from it. "
    "Say which the model reads: list the cleaned table's names in System(cleaning, features=[...])."
)


def adopt_result(name: str, table: Table, result: pd.DataFrame, probe: ColumnProbe | None) -> Table:
    """Take in the result of code that saw every column. It has the rows of `table`, in order.

    Without a `probe`, nothing shows what an added column is made from, so it is open.
    """
    data = table.data
    wanted = {*(data.named_features or ()), *data.extra_features}
    names = _same_columns(name, table, result)
    if probe is not None and table.scoring:
        for source in _maybe_backed_up(table, result, names, wanted, probe):
            copy = names.pop(source)  # as an added column, it is tried both ways
            if data.named_features is not None:
                raise CleaningError(_TWO_SUCCESSORS.format(name=name, source=source, copy=copy))
    vanished = [source for source in table.raw_names if source not in names]
    new = _new_columns(result, names)
    copies = label_copies(table, {now: result[now] for now in new}, probe)
    settled = {*wanted, *data.ignored, *copies}
    unsaid = {now: result[now] for now in new if now not in settled}
    lineage = Lineage.of(table, unsaid, vanished, probe)
    for source, now in _spelt_alike(table, result, names).items():
        # A name proves nothing, so it may only pair columns whose role is the same anyway.
        is_read = source in table.features.columns and (now in lineage.read or now in wanted)
        if is_read or source in (data.label, data.weight) or not table.scoring:
            names[source] = now
    added = _name_added(result, names)

    read = {*table.features.columns, *wanted}
    left_out: list[Hashable] = []
    opened: list[Hashable] = []
    for now, source in added.items():
        if now in settled:
            continue
        if now in lineage.replaced and now not in lineage.read:
            if lineage.replaced[now] not in table.open_columns:
                left_out.append(source)
        elif _is_identifier(table, source, result[now]):
            left_out.append(source)
        elif _numbers_rows(table, source, result[now]):
            (opened if table.scoring else left_out).append(source)
        elif now in lineage.read or not table.scoring:  # an audit has no model to ask about
            read.add(source)
        else:
            opened.append(source)
    features = {
        source: tidy_cells(table, source, result[now])
        for source, now in names.items()
        if (source in read or now in wanted) and data.ignored.isdisjoint([source, now])
    }
    copied = [added[now] for now in copies if now in added]
    replaced = {added[now]: [source] for now, source in lineage.replaced.items() if now in added}
    cleaned = replace(
        holding(table, result, names, _in_order(table, result, names, features)),
        label_copies=(*table.label_copies, *copied),
    )
    cleaned = _with_added(table, cleaned, added.values(), replaced).opening(opened)
    if left_out := left_out + [source for source in copied if source not in features]:
        columns = cleaned.listing(left_out)
        note = f"left out, as they identify rows or recode a non-feature: {columns}"
        cleaned = cleaned.noting_unread(note)
    return _with_changed_non_features(name, table, cleaned)


def adopt_output(name: str, table: Table, result: pd.DataFrame, outputs: list[Hashable]) -> Table:
    """Take in a frame whose columns `outputs` a transformer gave. They are the new features."""
    names = _same_columns(name, table, result)
    names |= _spelt_alike(table, result, names)
    vanished = [source for source in table.raw_names if source not in names]
    added = _name_added(result, names).values()
    sources = {now: source for source, now in names.items()}
    features = {
        sources[now]: tidy_cells(table, sources[now], result[now])
        for now in outputs
        if now not in table.data.ignored
    }
    cleaned = holding(table, result, names, features)
    return _with_added(table, cleaned, added, dict.fromkeys(added if vanished else (), vanished))


def holding(
    table: Table, result: pd.DataFrame, names: Names, features: dict[Hashable, pd.Series]
) -> Table:
    """Give a table other columns for the same rows."""
    tidy = frame_of(features, len(table))
    return replace(table, features=tidy, get_raw=LazyFrame(lambda: result), raw_names=names)


def _new_columns(result: pd.DataFrame, names: Names) -> list[Hashable]:
    known = set(names.values())
    return [now for now in result.columns if now not in known]


def _name_added(result: pd.DataFrame, names: Names) -> Names:
    """Enter the result's other columns in `names`, and map each to its name there."""
    added = {now: f"{now} (new)" if now in names else now for now in _new_columns(result, names)}
    names.update({source: now for now, source in added.items()})
    return added


def _with_added(
    before: Table,
    cleaned: Table,
    added: Iterable[Hashable],
    replaced: Mapping[Hashable, list[Hashable]],
) -> Table:
    """Record the added columns, and which of the source's each took the place of."""
    added = list(added)
    roots = {
        sources: frozenset().union(*(before.replaced.get(each, [each]) for each in sources))
        for sources in set(map(tuple, replaced.values()))
    }
    origins = {name: sources[0] for name, sources in replaced.items() if len(sources) == 1}
    origins |= origins_by_name(before, added)
    origins = {name: before.origins.get(origin, origin) for name, origin in origins.items()}
    return replace(
        cleaned,
        written=(*before.written, *added),
        origins={**before.origins, **origins},
        replaced={**before.replaced, **{n: roots[tuple(each)] for n, each in replaced.items()}},
    )


def _is_identifier(table: Table, source: Hashable, cells: pd.Series) -> bool:
    """Tell whether cells are text that names rows, which no model can use."""
    if cells.dtype.kind in "biuf":
        return False
    return is_unique_text(tidy_cells(table, source, cells), _distinct_rows(table))


def _numbers_rows(table: Table, source: Hashable, cells: pd.Series) -> bool:
    """Guess whether cells are row numbers, such as those that `reset_index` leaves."""
    if cells.dtype.kind not in "iu" or cells.nunique() <= 2:
        return False
    tidy = tidy_cells(table, source, cells)
    labels = table.data.classes[table.rows]
    return looks_like_identifier(source, tidy, _distinct_rows(table), labels)


def _distinct_rows(table: Table) -> Array:
    return np.flatnonzero(table.data.first_duplicate[table.rows] == table.rows)


def _in_order(
    table: Table, result: pd.DataFrame, names: Names, features: dict[Hashable, pd.Series]
) -> dict[Hashable, pd.Series]:
    """Order the features as `features=` does, or without it as the result does."""
    order = sorted(features, key=lambda source: result.columns.get_loc(names[source]))
    if (named := table.data.named_features) is not None:
        # What was a feature before is in that order already, or in a transformer's.
        kept = [source for source in table.features.columns if source in features]
        new = [source for source in order if source not in table.features.columns]
        order = kept + new
        places = {name: place for place, name in enumerate(named)}
        if any(names[source] in places for source in new):
            last = len(places)
            order.sort(key=lambda source: places.get(names[source], places.get(source, last)))
    return {source: features[source] for source in order}


def _with_changed_non_features(name: str, before: Table, cleaned: Table) -> Table:
    """Open the identifiers that now hold something else, and note other changed non-features."""
    seen = {*cleaned.features.columns, *before.label_columns}
    changed = [
        source
        for source, now in cleaned.raw_names.items()
        if source in before.raw_names
        and source not in seen
        and differing_columns(before.raw[before.raw_names[source]].to_frame(now), cleaned.raw)
    ]
    cleaned = replace(cleaned, written=(*cleaned.written, *changed)).opening(
        source
        for source in changed
        if source in before.data.identifiers
        and not _is_identifier(before, source, cleaned.raw[cleaned.raw_names[source]])
    )
    opened = set(cleaned.open_columns)
    if unseen := [source for source in changed if source not in opened]:
        note = f"changed by {name}, but not among the features: {cleaned.listing(unseen)}"
        return cleaned.noting_unread(note)
    return cleaned


def _same_columns(name: str, table: Table, result: pd.DataFrame) -> Names:
    """Find the table's columns in the result: by their name, or with every cell the same."""
    if repeated := repeated_names(result):
        raise CleaningError(f"{name} returned more than one column called {repeated}.")
    names = {source: now for source, now in table.raw_names.items() if now in result.columns}
    for source, now in _paired(table, result, names, _first_cells).items():
        old = table.raw[table.raw_names[source]]
        if not differing_columns(old.to_frame(0), result[now].to_frame(0)):
            names[source] = now
    return names


def _maybe_backed_up(
    table: Table, result: pd.DataFrame, names: Names, wanted: set[Hashable], probe: ColumnProbe
) -> list[Hashable]:
    """List the renamed features from which something else is made, which may be what is read."""
    data = table.data
    renamed = [
        source
        for source in table.features.columns
        if source in names
        and names[source] not in wanted | data.ignored
        and _plain_name(result[names[source]]) != _plain_name(table.raw[table.raw_names[source]])
    ]
    added = [now for now in _new_columns(result, names) if now not in data.ignored]
    if not (added and probe.moved_by(renamed, added)):
        return []
    made = {source: probe.moved_by([source], added) for source in renamed}
    return [source for source, own in made.items() if own and not own & wanted]


def _spelt_alike(table: Table, result: pd.DataFrame, names: Names) -> Names:
    return _paired(table, result, names, _plain_name)


def _paired(
    table: Table, result: pd.DataFrame, names: Names, key: Callable[[pd.Series], Hashable]
) -> Names:
    """Pair the columns that `names` lacks with new ones of the same key. Features choose first."""
    vanished = [source for source in table.raw_names if source not in names]
    if not vanished:
        return {}
    new = {key(result[now]): now for now in _new_columns(result, names)}
    pairs = {}
    for source in sorted(vanished, key=lambda source: source not in table.features.columns):
        if new and (found := key(table.raw[table.raw_names[source]])) in new:
            pairs[source] = new.pop(found)
    return pairs


def _plain_name(column: pd.Series) -> Hashable:
    """Give one key to "Hours per week", "hours_per_week" and "num__hours-per-week"."""
    return re.sub(r"[\W_]", "", str(column.name).rpartition("__")[2]).casefold() or column.name


def _first_cells(column: pd.Series) -> Hashable:
    return tuple(map(as_text, column.iloc[:: len(column) // 100 + 1].tolist()))


def tidy_cells(
    table: Table, source: Hashable, cells: pd.Series, spec: ColumnSpec | None = None
) -> pd.Series:
    """Normalise the cells that a step gave for one of the table's columns, or for a new one.

    A few new rows cannot show what kind of column they are, so they need a `spec`.
    """
    conventions = table.data.conventions
    tidy = conventions.cleaned(cells, source) if spec is None else spec.read(cells)
    if conventions.markers(source) and source in table.raw_names:
        # A computed number that happens to equal a marker, such as a scaled 0, is not missing.
        raw = table.raw[table.raw_names[source]]
        old, new = (pd.to_numeric(each.astype(object), errors="coerce") for each in (raw, cells))
        untouched = old.to_numpy() == new.to_numpy()
        tidy = tidy.mask(untouched & table.tidy([source])[source].isna())
    are_codes = (
        source in conventions.categorical and is_number(tidy) and (tidy % 1 > 0).mean() < 0.5
    )
    if are_codes and spec is None:
        return tidy_column(cells.reset_index(drop=True).mask(tidy.isna()), source, categorical=True)
    return tidy

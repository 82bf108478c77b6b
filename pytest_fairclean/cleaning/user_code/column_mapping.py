"""Taking in what a team's own code returns: which column is which, and which are features."""

import re
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from ...data.columns.cells import as_text
from ...data.columns.specs import ColumnSpec
from ...data.columns.tidy import changed_cells, frame_of, is_number, tidy_column
from ...data.roles.identity import is_identifier, is_named_like_an_id
from ...data.sources.reading import repeated_names
from ...errors import CleaningError
from ..table import LazyFrame, Table
from .column_probe import ColumnProbe
from .recodings import Recodings, origins_by_name
from .tracing import differing_columns

Names: TypeAlias = dict[Hashable, Hashable]
"""Each column's name in the source, and what a step's result calls it."""
Probe: TypeAlias = Callable[[list[Hashable]], Collection[Hashable]]
"""Picks, from a result's added columns, those that may be made from a non-feature."""


def adopt_result(
    name: str, table: Table, result: pd.DataFrame, probe: Probe | ColumnProbe | None
) -> Table:
    """Take in the result of code that saw every column. It has the rows of `table`, in order."""
    if not table.scoring:
        probe = lambda added: []  # noqa: E731
    elif isinstance(prober := probe, ColumnProbe):
        probe = lambda added: set(added) - prober.made_from(table.features, added)  # noqa: E731
    probe = probe or list
    names, added = _map_columns(name, table, result)
    cleaned = replace(table, get_raw=LazyFrame(lambda: result), raw_names=names)
    data = table.data
    wanted = {*(data.named_features or ()), *data.extra_features}
    candidates = {
        source: now for source, now in names.items() if not {source, now} & set(data.ignored)
    }
    features = {
        source: tidy_cells(table, source, result[now])
        for source, now in candidates.items()
        if source in table.features.columns or {source, now} & wanted
    }
    unsaid = {
        source: tidy_cells(table, source, result[candidates[source]])
        for source in added
        if source in candidates and source not in features
    }
    recodings = Recodings(table)
    recoded = recodings.origins({source: result[names[source]] for source in added})
    cleaned = _with_origins(cleaned, recoded)
    left_out, doubtful = _non_features(table, names, unsaid, recoded, probe)
    doubtful += [
        source for source in _unlisted(table, names, unsaid, recoded) if source not in left_out
    ]
    excluded = {*left_out, *doubtful}
    features |= {source: tidy for source, tidy in unsaid.items() if source not in excluded}
    cleaned = replace(
        holding(cleaned, result, names, _in_order(table, result, names, features)),
        written=(*table.written, *added),
        withheld_columns=_withheld(cleaned),
    )
    if left_out:
        columns = cleaned.listing(left_out)
        cleaned = cleaned.noting(
            [f"left out, as they identify rows or recode a non-feature: {columns}"]
        )
    cleaned = cleaned.doubting(names[source] for source in doubtful)
    return _with_changed_non_features(name, table, cleaned, recodings)


def adopt_output(name: str, table: Table, result: pd.DataFrame, outputs: list[Hashable]) -> Table:
    """Take in a frame whose columns `outputs` a transformer gave. They are the new features."""
    names, added = _map_columns(name, table, result)
    sources = {now: source for source, now in names.items()}
    features = {
        sources[now]: tidy_cells(table, sources[now], result[now])
        for now in outputs
        if now not in table.data.ignored
    }
    origins = origins_by_name(table, added)
    cleaned = _with_origins(table, {source: [origin] for source, origin in origins.items()})
    return replace(holding(cleaned, result, names, features), written=(*table.written, *added))


def holding(
    table: Table, result: pd.DataFrame, names: Names, features: dict[Hashable, pd.Series]
) -> Table:
    """Give a table other columns for the same rows."""
    tidy = frame_of(features, len(table))
    return replace(table, features=tidy, get_raw=LazyFrame(lambda: result), raw_names=names)


def _map_columns(name: str, table: Table, result: pd.DataFrame) -> tuple[Names, list[Hashable]]:
    """Give every column of the result a source name, and list those that are new."""
    if repeated := repeated_names(result):
        raise CleaningError(f"{name} returned more than one column called {repeated}.")
    names = _follow_renames(table, result)
    known = set(names.values())
    added = []
    for now in result.columns:
        if now not in known:
            added.append(f"{now} (new)" if now in names else now)
            names[added[-1]] = now
    return names, added


def _with_origins(table: Table, recoded: dict[Hashable, list[Hashable]]) -> Table:
    origins = dict(table.origins)
    label_copies = list(table.label_copies)
    labels = {table.data.label, *label_copies}
    for source, parents in recoded.items():
        origins[source] = origins.get(parents[0], parents[0])
        if labels & set(parents):
            label_copies.append(source)
    return replace(table, origins=origins, label_copies=tuple(label_copies))


def _non_features(
    table: Table,
    names: Names,
    added: dict[Hashable, pd.Series],
    recoded: dict[Hashable, list[Hashable]],
    probe: Probe,
) -> tuple[list[Hashable], list[Hashable]]:
    """Find the added columns that no model reads, and those that the team's model may read."""
    features = set(table.features.columns)
    left_out = []
    undecided = []
    for source, tidy in added.items():
        parents = set(recoded.get(source, ()))
        if parents and parents <= features and not _identifies_rows(table, source, tidy):
            continue
        recodes_non_feature = parents and not parents & features
        recodes_label = parents & set(table.label_columns)
        if recodes_non_feature or recodes_label or _identifies_rows(table, source, tidy):
            left_out.append(source)
        else:
            undecided.append(source)
    moved = set(probe([names[source] for source in undecided])) if undecided else set()
    from_others = [source for source in undecided if names[source] in moved]
    left_out += [source for source in from_others if source in recoded]
    return left_out, [source for source in from_others if source not in recoded]


def _unlisted(
    table: Table, names: Names, added: Collection[Hashable], recoded: dict[Hashable, list[Hashable]]
) -> list[Hashable]:
    """Find the added columns that `features=` omits, and that stand in for none that it lists."""
    if table.data.named_features is None:
        return []
    vanished = {source for source in table.features.columns if source not in names}
    if not vanished <= {parent for parents in recoded.values() for parent in parents}:
        return []  # any of them may be what became of a feature
    return [source for source in added if not vanished & set(recoded.get(source, ()))]


def _withheld(cleaned: Table) -> tuple[Hashable, ...]:
    """List the hidden sensitive columns that a table still has, as they were or recoded."""
    data = cleaned.data
    present = {cleaned.origins.get(source, source) for source in cleaned.raw_names}
    return tuple(name for name in data.sensitive if name in data.hidden and name in present)


def _identifies_rows(table: Table, name: Hashable, tidy: pd.Series) -> bool:
    if is_number(tidy) and not is_named_like_an_id(name):  # ranks, say, look like row numbers
        return False
    if not is_number(tidy) and len(tidy.array.categories) <= 2:
        return False
    distinct = np.flatnonzero(table.data.first_duplicate[table.rows] == table.rows)
    return is_identifier(name, tidy, distinct)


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


def _with_changed_non_features(
    name: str, before: Table, cleaned: Table, recodings: Recodings
) -> Table:
    """Doubt the hidden columns that now mean something else, and note the other changed ones."""
    seen = {*cleaned.features.columns, *before.label_columns}
    changed = [
        source
        for source, now in cleaned.raw_names.items()
        if source in before.raw_names
        and source not in seen
        and differing_columns(before.raw[before.raw_names[source]].to_frame(now), cleaned.raw)
    ]
    doubtful = []
    for source in changed:
        cells = cleaned.raw[cleaned.raw_names[source]]
        if source not in before.data.hidden or recodings.is_one_to_one(source, cells):
            continue
        tidy = tidy_cells(before, source, cells)
        differs = changed_cells(before.tidy([source])[source], tidy).any()
        if differs and not _identifies_rows(before, source, tidy):
            doubtful.append(source)
    cleaned = replace(cleaned.doubting(doubtful), written=(*cleaned.written, *changed))
    if unseen := [source for source in changed if source not in cleaned.doubtful_columns]:
        note = f"changed by {name}, but not among the features: {cleaned.listing(unseen)}"
        return cleaned.noting([note])
    return cleaned


def _follow_renames(table: Table, result: pd.DataFrame) -> Names:
    """Find the table's columns in the result: by name, by a name spelt alike, or by equal cells."""
    names = {source: now for source, now in table.raw_names.items() if now in result.columns}
    for key in _plain_name, _first_cells:
        vanished = {source: now for source, now in table.raw_names.items() if source not in names}
        if not vanished:
            break
        known = set(names.values())
        added = {key(result[now]): now for now in result.columns if now not in known}
        for source, now in vanished.items():
            old = table.raw[now]
            if (new := added.get(key(old))) is None or new in names.values():
                continue
            if key is _plain_name or not differing_columns(
                old.to_frame(0), result[new].to_frame(0)
            ):
                names[source] = new
    return names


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

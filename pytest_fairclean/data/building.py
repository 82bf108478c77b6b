"""From the arguments of `Dataset` to `ParsedData`."""

import inspect
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, mask_of
from ..errors import DataError, UsageError, listing
from ..settings import require_whole
from .columns.cells import factorize
from .columns.conventions import Conventions
from .columns.specs import refuse_doubts
from .columns.tidy import as_list, frame_of, is_number
from .groups.attributes import attribute_of, crossed
from .groups.rules import takes_numbers
from .groups.values import fold
from .parsed import ParsedData
from .roles.controls import require_comparable
from .roles.features import candidates, hide_by_default
from .roles.holdout import holdout_column, require_apart, require_both_parts, with_holdout
from .roles.identity import is_named_like_an_id, require_exact, require_unique
from .roles.labels import check_task, read_label
from .roles.people import refuse_repeated_people
from .roles.seen import with_copies_held_out
from .roles.stated import Roles, column_named
from .sources.folders import text_files_in
from .sources.misreads import refuse_repeated_header, refuse_totals
from .sources.reading import is_path, library_of_table, read_source, takes_text_options
from .truth import Truth, matched

_PART_OPTIONS = {"usecols", "columns", "nrows", "filters"}
_MEND_ROWS = "Mend those cells, or remove their rows."


def parse(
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
) -> ParsedData:
    """Read and check a table. `Dataset` explains the arguments."""
    require_whole("min_group_size", min_group_size, 0)
    check_task(task, limits_in)
    test = None if test is False else test
    if test is not None and test is not True and time is not None:
        raise UsageError("test= and time= both say which rows to test on. Keep one of them.")
    arguments = inspect.signature(parse).parameters

    def read(table: Any) -> pd.DataFrame:
        options = _options_for(table, read_options) if is_path(table) or table is source else {}
        return read_source(table, options, arguments, na_values)

    raw = read(source)
    named = partial(column_named, raw)
    if not isinstance(sensitive, Mapping):
        sensitive = dict.fromkeys(as_list(sensitive))
    roles = Roles(
        label=named(label),
        sensitive=_by_column(raw, sensitive),
        features=None if features is None else tuple(dict.fromkeys(map(named, as_list(features)))),
        ignored=frozenset(map(named, as_list(ignore))),
        controls=tuple(dict.fromkeys(map(named, as_list(controls)))),
        id=named(id),
        entity=None if entity is False else named(entity),
        time=named(time),
        weight=named(weight),
        test=holdout_column(named(test), raw),
    )
    roles.check(raw, is_path(source))
    conventions = Conventions(
        categorical=frozenset(map(named, as_list(categorical))),
        na_values=_by_column(raw, na_values),
        date_format=_by_column(raw, read_options.get("date_format")),
        decimal=read_options.get("decimal"),
    )
    conventions.check(raw, roles.features or ())
    source_rows, source_columns = raw.shape
    raw, holdout = with_holdout(raw, test if roles.test is None else raw[roles.test], read, roles)
    # No model can learn from a column that only the holdout has, such as its stored scores.
    roles = replace(roles, ignored=roles.ignored.union(raw.columns[source_columns:]))
    refuse_repeated_header(raw)
    refuse_totals(raw, raw[next(iter(roles.sensitive))])
    conventions, tidy = _read_columns(raw, roles, conventions)

    for name in roles.controls:
        require_comparable(tidy[name], name)

    label_values, is_favorable, labels = read_label(
        raw, roles.label, favorable, task, conventions, tidy
    )
    is_counted = ~_blank_rows(raw, tidy[next(iter(roles.sensitive))])
    is_usable = is_counted & ((label_values.codes >= 0) | (label is None))
    times = weights = None
    if time is not None:
        times = _complete_numbers(raw[roles.time], is_usable, conventions, "time")
    if weight is not None:
        needed = is_usable if is_usable.any() else is_counted
        weights = _read_weights(raw[roles.weight], needed, conventions)
        is_counted &= weights > 0
    attributes = [
        attribute_of(raw[name], tidy[name], conventions, rule)
        for name, rule in roles.sensitive.items()
    ]
    if intersect:
        attributes.append(crossed(attributes))

    is_whole_file = is_path(source) and not _PART_OPTIONS & set(read_options)
    is_whole_file = is_whole_file and not text_files_in(Path(source).expanduser())
    data = ParsedData(
        name=Path(source).name if is_path(source) else "data",
        path=Path(source).expanduser().absolute() if is_whole_file else None,
        source_library=library_of_table(source),
        raw=raw,
        conventions=conventions,
        features=frame_of({name: tidy[name] for name in candidates(raw, roles)}, len(raw)),
        named_features=roles.features,
        ignored=roles.ignored,
        hidden=[],
        identifiers=[],
        label=roles.label,
        label_values=label_values,
        favorable=is_favorable,
        labels=labels,
        favorable_outputs=frozenset(map(fold, as_list(favorable) if label is None else ())),
        higher_is_favorable=task == "classification" or favorable == "higher",
        limits_in=limits_in,
        rows=np.flatnonzero(is_usable & is_counted),
        counted_rows=np.flatnonzero(is_counted),
        sensitive=list(roles.sensitive),
        attributes=attributes,
        controls=roles.controls,
        min_group_size=min_group_size,
        id=roles.id,
        entity=roles.entity,
        time=roles.time,
        test=roles.test,
        weight=roles.weight,
        weights=weights,
        times=times,
        holdout=holdout,
        holdout_is_apart=len(raw) > source_rows,
        known_person_ids=np.arange(len(raw)) if entity is False else None,
    )
    if holdout is not None and test is not True:
        require_both_parts(holdout, data.counted_rows)
    _check_people(data, ask=entity is None)
    if features is None:
        data = hide_by_default(data, roles)
        # A name like an id's has put off a column's question, which stands if it is a feature.
        specs = (data.specs[name] for name in data.features)
        refuse_doubts(spec for spec in specs if not spec.lenient)
    if holdout is not None and entity is None:
        data = with_copies_held_out(data, holdout)
    if truth is not None:
        data = replace(data, truth=Truth.of(data, matched(data, read(truth))))
    return data


def _options_for(source: Any, options: Mapping[str, Any]) -> Mapping[str, Any]:
    """Leave out the options that we apply ourselves, where the source has no reader for them."""
    if takes_text_options(source):
        return options
    return {name: each for name, each in options.items() if name not in ("date_format", "decimal")}


def _by_column(raw: pd.DataFrame, option: Any) -> Any:
    """Spell the keys of an option that goes by column as the columns are spelt."""
    if not isinstance(option, Mapping):
        return option
    return {column_named(raw, name): value for name, value in option.items()}


def _read_columns(
    raw: pd.DataFrame, roles: Roles, conventions: Conventions
) -> tuple[Conventions, dict[Hashable, pd.Series]]:
    """Decide how each column is read, and ask at once about all features that are in doubt.

    The question about words among numbers waits for a call, which may be looking for them.
    """
    specs = {}
    tidy = {}
    for name, cells in raw.items():
        specs[name], tidy[name] = conventions.infer(cells, name, name in conventions.categorical)
    used = [
        name
        for name in candidates(raw, roles)
        if specs[name].doubt and (roles.features is not None or not is_named_like_an_id(name))
    ]
    used += [name for name in roles.controls if specs[name].doubt and name not in used]
    if not all(specs[name].without_words for name in used):
        refuse_doubts(specs[name] for name in used)
    cut = [name for name, rule in roles.sensitive.items() if takes_numbers(rule)]
    for name in *used, *cut:
        if lenient := specs[name].without_words:
            specs[name], tidy[name] = lenient, lenient.read(raw[name])
    return replace(conventions, specs=specs), tidy


def _blank_rows(raw: pd.DataFrame, any_column: pd.Series) -> Array:
    """Mark the rows without a single value, looking only where `any_column` has none."""
    is_blank = any_column.isna().to_numpy(copy=True)
    is_blank[is_blank] = raw[is_blank].isna().all(axis=1)
    return is_blank


def _complete_numbers(
    cells: pd.Series, is_usable: Array, conventions: Conventions, argument: str
) -> Array:
    name = cells.name
    spec, column = conventions.plain(cells, argument)
    if not is_number(column):
        seen = listing([each for each in column.array.categories if each not in spec.numerals], 3)
        advice = _MEND_ROWS if spec.numerals else "If these are dates, pass date_format=."
        raise DataError(f"{argument}= needs numbers or dates, but {name!r} has {seen}. {advice}")
    if missing := int(column[is_usable].isna().sum()):
        problem = f"{name!r} is missing in {missing:,} rows, and {argument}= needs all."
        raise DataError(f"{problem} {_MEND_ROWS}")
    return column.to_numpy()


def _read_weights(cells: pd.Series, is_usable: Array, conventions: Conventions) -> Array:
    """Read the weights, scaled so that those of the usable rows average 1."""
    weights = np.nan_to_num(_complete_numbers(cells, is_usable, conventions, "weight"))
    if weights.min() < 0 or not weights[is_usable].any():
        raise DataError(
            f"weight= needs weights that are not negative and not all zero, but {cells.name!r} "
            f"runs from {weights.min():g} to {weights.max():g}."
        )
    return weights / weights[is_usable & (weights > 0)].mean()


def _check_people(data: ParsedData, ask: bool) -> None:
    """Refuse ids that repeat, and people who would be both trained on and tested on."""
    for name in {data.entity, data.id} - {None}:
        require_exact(data.raw[name])
    if data.holdout is not None:
        for name in data.entity, data.id:
            if name is not None:
                require_apart(data.holdout, data.conventions.categories(data.raw[name], name), name)
    if data.id is not None:
        is_blank = _blank_rows(data.raw, data.raw[data.id])
        require_unique(data.raw[data.id][~is_blank], "the data")
    for name, cells in data.raw.items() if ask else ():
        if name in (data.id, data.label, *data.sensitive) or not is_named_like_an_id(name):
            continue
        ids, distinct = factorize(cells)
        if len(distinct) < np.count_nonzero(ids >= 0):
            # Copies of a row already count as one person.
            originals = mask_of(data.first_duplicate, len(data))
            groups = data.attributes[: len(data.sensitive)]
            refuse_repeated_people(name, np.where(originals, ids, -1), groups)

"""Errors put into a data set on purpose, so that their truth is known."""

import zlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, mask_of
from ..data.columns.tidy import as_list, frame_of, is_number
from ..data.columns.write_back import write_back
from ..data.dataset import Dataset, as_dataset, parsed
from ..data.groups.values import values_of
from ..data.parsed import ParsedData
from ..data.roles.stated import column_named
from ..data.truth import COPIES, Truth
from ..errors import DataError, UsageError, listing, unknown
from ..settings import require_whole
from .copies import with_copies
from .typos import allowing_typos, with_typos

_OF_NUMBERS = ("missing_high", "missing_low", "outliers")
_OF_LABELS = {"labels": [0, 1], "favorable_labels": [1], "unfavorable_labels": [0]}
KINDS = ("missing", *_OF_NUMBERS, "typos", "duplicates", *_OF_LABELS)

Pools = list[tuple[Array, float]]
"""Sets of rows, each with its rate of errors."""


def inject_errors(
    data: Dataset,
    kind: str,
    *,
    rate: float | Mapping[Any, Any],
    columns: Iterable[Hashable] | None = None,
    seed: int = 0,
) -> Dataset:
    """Copy `data` with errors put in. The copy remembers the clean values as its truth.

    Args:
        data: The clean data.
        kind: "missing" (at random), "missing_high" or "missing_low" (by the value itself),
            "outliers", "typos", "duplicates" (of whole rows), "labels" (flipped),
            "favorable_labels" or "unfavorable_labels" (only those).
        rate: The share of each column's sound cells to spoil, or of the rows to copy. By group:
            `{"female": 0.2}`, or `{"sex": {"female": 0.2}}`; other groups get no errors.
        columns: The features to spoil. By default, all that the kind applies to.
        seed: Chooses the cells.
    """
    clean = parsed(data, unreadable_ok=True)
    if kind not in KINDS:
        raise unknown("kind of error", kind, KINDS)
    require_whole("seed", seed, 0)
    pools = _pools(clean, rate)
    # Its file does not hold the errors, so a function that takes a path must not get a copy of it.
    clean = replace(clean, path=None)
    if kind == "duplicates":
        return as_dataset(_duplicated(clean, pools, columns, _stream(seed, kind, COPIES)))
    names = _columns(clean, kind, columns)
    raw = clean.raw.copy()
    count = 0
    for name in names:
        spoil = _flipped if kind in _OF_LABELS else _spoiled
        raw[name], hit = spoil(clean, name, kind, pools, _stream(seed, kind, name))
        count += len(hit)
        if kind == "typos":
            clean = replace(clean, conventions=allowing_typos(clean.conventions, raw[name], name))
    if not count and any(share for _, share in pools):
        raise DataError(f"rate={rate!r} comes to no cell of {listing(names)}. Raise it.")
    note = f"{count:,} errors were injected ({kind}): {listing(names)}"
    return as_dataset(_with_errors(clean, raw, note))


def _stream(seed: int, kind: str, name: Hashable) -> np.random.Generator:
    """Make a generator of its own, so that equal seeds elsewhere do not pick the same rows."""
    return np.random.default_rng([seed, zlib.crc32(f"{kind} {name}".encode())])


def _duplicated(
    data: ParsedData, pools: Pools, columns: Iterable[Hashable] | None, rng: np.random.Generator
) -> ParsedData:
    if columns is not None:
        raise UsageError("'duplicates' copies whole rows. Leave out columns=.")
    copied = np.sort(_draw(data, COPIES, pools, mask_of(data.counted_rows, len(data)), rng))
    if not len(copied) and any(share for _, share in pools):
        raise DataError("rate= comes to no row to copy. Raise it.")
    note = f"{len(copied):,} errors were injected (duplicates)"
    return replace(with_copies(data, copied), notes=[*data.notes, note])


def _with_errors(clean: ParsedData, raw: pd.DataFrame, note: str) -> ParsedData:
    """Give the same people in the same groups other cells, and remember the clean ones."""
    features = {name: clean.specs[name].read(raw[name]) for name in clean.features}
    spoiled = replace(
        clean,
        raw=raw,
        features=frame_of(features, len(raw)),
        known_person_ids=clean.person_ids,
        notes=[*clean.notes, note],
    )
    if clean.has_labels and clean.task.has_outcomes:
        values = values_of(
            raw[clean.label], clean.specs[clean.label].read(raw[clean.label]), clean.conventions
        )
        favorable = clean.favorable[clean.label_values.find(values.names)]
        labels = values.per_row(favorable, False)
        spoiled = replace(spoiled, label_values=values, favorable=favorable, labels=labels)
    truth = clean.raw if clean.truth is None else clean.truth.raw
    return replace(spoiled, truth=Truth.of(spoiled, truth))


def _columns(data: ParsedData, kind: str, columns: Iterable[Hashable] | None) -> list[Hashable]:
    if kind in _OF_LABELS:
        if not data.has_labels:
            raise UsageError(f"{kind!r} changes labels, and the data has none. Pass label=.")
        data.task.require_outcomes(f"{kind!r} flips outcomes")
        if as_list(columns) not in ([], [data.label]):
            raise UsageError(f"{kind!r} changes the label alone. Leave out columns=.")
        return [data.label]
    of_numbers = kind in _OF_NUMBERS
    able = [name for name, cells in data.features.items() if is_number(cells) or not of_numbers]
    if kind == "typos":  # a duration has no written form that could be read again
        able = [name for name in able if data.raw[name].dtype.kind != "m"]
    names = able if columns is None else [column_named(data.raw, name) for name in as_list(columns)]
    data.require_columns(names)
    if not names or not set(names) <= set(able):
        raise UsageError(
            f"{kind!r} applies to {'features of numbers' if of_numbers else 'features'}, "
            f"which here are {listing(able) or 'none'}. Name some of them in columns=."
        )
    return list(dict.fromkeys(names))


def _pools(data: ParsedData, rate: Any) -> Pools:
    if not isinstance(rate, Mapping):
        return [(np.arange(len(data)), _share(rate))]
    attributes = {each.name: each for each in data.attributes}
    if len(rate) == 1 and isinstance(inner := next(iter(rate.values())), Mapping):
        if (name := str(next(iter(rate)))) not in attributes:
            raise unknown("sensitive column", name, attributes)
        attributes = {name: attributes[name]}
        rate = inner
    groups = [group for each in attributes.values() for group in each.groups]
    for group in rate:
        if str(group) not in groups:
            raise unknown("group", group, groups)
    owners = [each for each in attributes.values() if set(map(str, rate)) <= set(each.groups)]
    if len(owners) != 1 or not rate:
        raise UsageError(
            "rate= must name groups of one sensitive column, as in {'sex': {'female': 0.2}}. "
            "For several, inject errors once for each."
        )
    return [
        (np.flatnonzero(owners[0].codes == owners[0].groups.index(str(group))), _share(share))
        for group, share in rate.items()
    ]


def _share(rate: Any) -> float:
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 <= float(rate) <= 1:
        raise UsageError(f"A rate must be a number from 0 to 1, not {rate!r}. Write 2% as 0.02.")
    return float(rate)


def _draw(
    data: ParsedData, name: Hashable, pools: Pools, odds: Array, rng: np.random.Generator
) -> Array:
    """Draw each pool's share of its sound rows with odds above 0, by those odds."""
    able = odds > 0
    if data.truth is not None and name in data.truth.wrong:
        able &= ~data.truth.wrong[name]
    waits = rng.exponential(size=len(odds))
    drawn = []
    for rows, share in pools:
        rows = rows[able[rows]]
        drawn.append(rows[np.argsort(waits[rows] / odds[rows])[: round(share * len(rows))]])
    return np.concatenate(drawn)


def _flipped(
    data: ParsedData, name: Hashable, kind: str, pools: Pools, rng: np.random.Generator
) -> tuple[Any, Array]:
    odds = mask_of(data.rows, len(data)) & np.isin(data.labels, _OF_LABELS[kind])
    hit = _draw(data, name, pools, odds, rng)
    donors = np.arange(len(data))
    if len(np.unique((data.labels ^ mask_of(hit, len(data)))[data.rows])) < 2:
        raise DataError(f"These flips leave {name!r} with one outcome. Lower rate=.")
    for outcome in False, True:
        turned = hit[data.labels[hit] != outcome]
        donors[turned] = rng.choice(data.rows[data.labels[data.rows] == outcome], len(turned))
    return data.raw[name].array.take(donors), hit


def _spoiled(
    data: ParsedData, name: Hashable, kind: str, pools: Pools, rng: np.random.Generator
) -> tuple[Any, Array]:
    raw = data.raw[name]
    before = data.features[name]
    odds = before.notna().to_numpy(dtype=float)
    if kind in ("missing_high", "missing_low"):
        odds = before.rank(ascending=kind == "missing_high", pct=True).fillna(0).to_numpy() ** 2
    hit = _draw(data, name, pools, odds, rng)
    if kind == "typos":
        return with_typos(raw, hit, rng).array, hit
    after = before.mask(mask_of(hit, len(data)))
    if kind == "outliers" and len(hit):
        after.iloc[hit] = _far_values(before.dropna(), len(hit), rng)
        if raw.dtype.kind in "iu":  # a narrow type may not hold them
            raw = raw.astype("int64" if isinstance(raw.dtype, np.dtype) else "Int64")
    return write_back(raw, before, after, data.specs[name]).array, hit


def _far_values(cells: pd.Series, count: int, rng: np.random.Generator) -> Array:
    """Draw values 5 to 10 standard deviations out, as whole and as positive as the column."""
    signs = rng.choice([-1, 1], count) if cells.min() < 0 else 1
    values = cells.mean() + signs * rng.uniform(5, 10, count) * (cells.std(ddof=0) or 1)
    return values if (cells % 1).any() else np.sign(values) * np.ceil(np.abs(values))

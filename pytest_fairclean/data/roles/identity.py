"""Which rows are copies of one another, and which columns merely identify a row."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import DataError
from ..columns.cells import factorize
from ..columns.tidy import is_number, tidy_column

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)($|[\W_])|(^|[\W_])key$|[\W_](nbr|no|number)$"
    r"|^(index|level_\d|row|rownames)$"
    r"|^(account|applicant|case|client|cust|customer|employee|member|patient|person|user)id$)"
    r"|[a-z]I[dD]$"
)
_PERSON_NAME = re.compile(r"(?i)(first|last|given|family|middle|full|sur|fore)[\W_]?name$|^name$")
_SAMPLE = 1000
_LEAST_VALUES = 20


def first_equal_rows(columns: Iterable[pd.Series], length: int) -> Array:
    """Find, for each row, the first row that equals it in all of `columns`."""
    pending = np.arange(length)
    keys = np.zeros(length, dtype=np.uint64)
    # One column of measurements tells most rows apart, so the rest are read for few rows.
    for column in sorted(columns, key=_variety, reverse=True):
        cells = column if len(pending) == length else column.iloc[pending]
        keys = keys * np.uint64(0x9E3779B97F4A7C15) + cell_hashes(cells)
        ordered = np.sort(keys)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        if 2 * len(repeated) < len(keys):
            shared = pd.Series(keys, copy=False).isin(repeated).to_numpy()
            pending = pending[shared]
            keys = keys[shared]
        if not len(pending):
            break
    first = np.arange(length)
    _, leader, follower = np.unique(keys, return_index=True, return_inverse=True)
    first[pending] = pending[leader][follower]
    return first


def _variety(column: pd.Series) -> int:
    return len(factorize(column.iloc[:200])[1])


def cell_hashes(cells: pd.Series) -> Array:
    """Hash the cells of one column, so that equal cells get equal hashes."""
    if cells.dtype == np.float64:
        values = cells.to_numpy() + 0.0  # -0.0 equals 0.0
        values[np.isnan(values)] = np.nan
        return pd.util.hash_array(values)
    return pd.util.hash_array(factorize(cells)[0])


def occurrences(keys: Array) -> Array:
    """Count how often each key has been seen before."""
    return pd.Series(keys).groupby(keys).cumcount().to_numpy()


def match_in_order(known: Array, wanted: Array) -> Array:
    """Match the nth occurrence of each wanted key to its nth among the known ones, or to -1."""
    return pd.MultiIndex.from_arrays([known, occurrences(known)]).get_indexer(
        pd.MultiIndex.from_arrays([wanted, occurrences(wanted)])
    )


def require_unique(ids: pd.Series, where: str) -> None:
    """Refuse missing or repeated ids. 7, 7.0 and "7" are one id."""
    cells = ids if ids.dtype.kind in "iu" else tidy_column(ids, ids.name, categorical=True)
    if bad := int((cells.isna() | cells.duplicated()).sum()):
        raise DataError(
            f"id={ids.name!r} must tell all rows of {where} apart, but {bad:,} ids are missing or "
            "repeated. For people with several rows, or to find copies with Duplicates(), use "
            "entity=."
        )


def match_ids(known: pd.Series, wanted: pd.Series) -> Array:
    known, wanted = (tidy_column(ids, None, categorical=True) for ids in (known, wanted))
    return pd.Index(known.astype(object)).get_indexer(wanted.astype(object))


def is_saved_index(name: Hashable, column: pd.Series) -> bool:
    """Tell whether this is the row number that pandas and R write into files."""
    if not re.fullmatch(r"Unnamed: 0(\.\d)?|", str(name)) or column.dtype.kind not in "iuf":
        return False
    return not (column.dropna() % 1).any()


def is_filler(name: Hashable, column: pd.Series) -> bool:
    """Tell whether a separator at the end of each line, or a formatted cell, made this column."""
    return bool(re.fullmatch(r"Unnamed: \d+|\s*", str(name))) and bool(column.isna().all())


def require_exact(ids: pd.Series) -> None:
    """Refuse ids that have lost their last digits by being stored as floats."""
    if ids.dtype.kind == "f" and ids.abs().max() >= 2 ** (24 if ids.dtype == np.float32 else 53):
        raise DataError(
            f"{ids.name!r} holds ids that are too long for floats, so different ids have become "
            f"equal. Read them as text, with dtype={{{ids.name!r}: str}}."
        )


def is_named_like_an_id(name: Hashable) -> bool:
    return bool(_ID_NAME.search(str(name).strip()))


def may_be_identifier(column: pd.Series) -> bool:
    """Rule most columns of a large table out, before its distinct rows have to be found."""
    if len(column) <= 10 * _SAMPLE:
        return True
    if not is_number(column):
        return len(column.array.categories) >= _SAMPLE
    sample = column.iloc[:: len(column) // _SAMPLE].dropna()
    return not (sample.to_numpy() % 1).any() and sample.nunique() > 0.9 * len(sample)


def is_unique_text(column: pd.Series, rows: Array) -> bool:
    """Tell whether a tidy column is text that names the distinct `rows`."""
    return _distinct_share(column, rows) > 0.9 and not _is_prose(column, rows)


def _distinct_share(column: pd.Series, rows: Array) -> float:
    if is_number(column) or not _is_varied(_sample(column, rows)):
        return 0
    cells = column.iloc[rows]
    return cells.nunique() / cells.count()


def _is_prose(column: pd.Series, rows: Array) -> bool:
    return bool(_sample(column, rows).astype(str).str.count(" ").mean() >= 4)


def looks_like_identifier(name: Hashable, column: pd.Series, rows: Array, labels: Array) -> bool:
    """Guess whether a tidy column numbers the distinct `rows`, or holds names or free text."""
    if _distinct_share(column, rows) > 0.5 and _is_prose(column, rows):
        return True
    if not is_number(column):
        is_name = bool(_PERSON_NAME.search(str(name).strip()))
        return is_name and _sample(column, rows).nunique() >= _LEAST_VALUES
    sample = _sample(column, rows)
    if (sample.to_numpy() % 1).any() or len(sample) < _LEAST_VALUES or not sample.is_unique:
        return False
    cells = column.iloc[rows]
    if not cells.dropna().is_unique:
        return False
    return is_named_like_an_id(name) or _counts_rows(cells, labels[rows])


def _sample(column: pd.Series, rows: Array) -> pd.Series:
    return column.iloc[rows[:: 1 + len(rows) // _SAMPLE]].dropna()


def _is_varied(sample: pd.Series) -> bool:
    return len(sample) >= _LEAST_VALUES and 2 * sample.nunique() > len(sample)


def _counts_rows(cells: pd.Series, labels: Array) -> bool:
    """Tell a row number from a rank, which also gives each row a whole number of its own."""
    if cells.hasnans or cells.max() - cells.min() >= 2 * len(cells):
        return False
    if cells.is_monotonic_increasing or labels.all() or not labels.any():
        return True
    # A shuffled row number says nothing about the label.
    return bool(abs(np.corrcoef(cells, labels)[0, 1]) < 4 / np.sqrt(len(cells)))

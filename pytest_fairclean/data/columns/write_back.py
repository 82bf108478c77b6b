"""The way back from tidy cells to raw ones, for a team's code that runs after a repair."""

from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd

from ...arrays import Array
from .dates import as_moments
from .inference import infer
from .numbers import NumberFormat
from .specs import ColumnSpec, holds_dates
from .tidy import changed_cells, is_number


def write_back(
    raw: pd.Series, before: pd.Series, after: pd.Series, spec: ColumnSpec | None = None
) -> pd.Series:
    """Replace the raw cells that differ between two tidy forms, in the raw column's own form.

    Args:
        raw: The column as the team's code would have got it.
        before: Its tidy form.
        after: The tidy form after a repair.
        spec: How the source's column was read. Without it, `raw` alone shows how to write.
    """
    changed = changed_cells(before, after)
    if not changed.any():
        return raw
    raw = raw.reset_index(drop=True)
    if is_number(after) and raw.dtype in (np.int64, np.float64):
        return _numbers_written_back(raw, after.to_numpy(), np.asarray(changed))
    new = after[changed]
    if not is_number(after):
        is_first = ~before.duplicated().to_numpy()
        spelling = dict(zip(before[is_first], raw[is_first], strict=True))
        new = new.astype(object).map(lambda level: spelling.get(level, level), na_action="ignore")
    elif raw.dtype.kind == "m":
        new = pd.to_timedelta(new, unit="D")
    elif holds_dates(raw):
        return raw.mask(changed, _as_stored_dates(new, raw.dtype).reindex(raw.index))
    elif raw.dtype.kind not in "iuf":
        new = _as_written(new, raw, before, spec)
    cells = raw.astype(object).mask(changed, new.astype(object).reindex(raw.index))
    if isinstance(raw.dtype, pd.CategoricalDtype):
        return cells.astype("category")
    keeps_whole = raw.dtype.kind in "iu" and is_number(after) and not (new % 1 != 0).any()
    if keeps_whole or isinstance(raw.dtype, pd.StringDtype):
        return cells.astype(raw.dtype)
    return cells.where(cells.notna(), np.nan).infer_objects()


def _numbers_written_back(raw: pd.Series, after: Array, changed: Array) -> pd.Series:
    """Patch the commonest columns without the slow detour through objects."""
    keeps_whole = raw.dtype == np.int64 and not (after[changed] % 1 != 0).any()
    cells = raw.to_numpy(np.int64 if keeps_whole else np.float64, copy=True)
    cells[changed] = after[changed]
    return pd.Series(cells, name=raw.name)


def _as_stored_dates(new: pd.Series, dtype: object) -> pd.Series:
    moments = as_moments(new).dt.round("s")
    if isinstance(dtype, pd.PeriodDtype):
        return moments.dt.to_period(dtype.freq)
    if getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None):
        moments = moments.dt.tz_localize("UTC")
    return moments.astype(dtype)


def _as_written(
    new: pd.Series, raw: pd.Series, before: pd.Series, spec: ColumnSpec | None
) -> pd.Series:
    """Give new numbers the type and the format of the column's other cells."""
    known = before.dropna().sort_values()
    if known.empty:
        return new
    example = raw[known.index[0]]
    if isinstance(example, Decimal):
        return new.map(lambda number: Decimal(str(number)), na_action="ignore")
    if not isinstance(example, str | date | datetime):
        return new
    if spec is None or spec.text_format is None:
        spec = infer(raw[known.index], raw.name)[0]
    if isinstance(spec.text_format, NumberFormat):
        return new.map(spec.text_format.write, na_action="ignore")
    # The nearest date that the column has is sure to be in a form that the team's code can read.
    nearest = known.searchsorted(new.fillna(0)).clip(max=len(known) - 1)
    return pd.Series(raw[known.index[nearest]].array, new.index).where(new.notna())

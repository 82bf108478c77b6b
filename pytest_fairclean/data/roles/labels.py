"""Reading the label column into favorable and unfavorable outcomes, or into amounts."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import DataError, UsageError, listing, unknown
from ..columns.cells import as_text
from ..columns.conventions import Conventions
from ..columns.tidy import as_list, is_number
from ..groups.predicates import ask_of_values
from ..groups.values import Values, fold, values_of

DIRECTIONS = ("higher", "lower")
TASKS = ("classification", "regression")
UNITS = ("label", "sd")
_MOST_OUTCOMES = 20


class Label(NamedTuple):
    values: Values
    favorable: Array
    """For each of `values`, whether it is the good outcome."""
    by_row: Array
    """Whether each row is favorable, or its amount. Zero where it has no label."""


def check_task(task: str, limits_in: str | None) -> None:
    """Refuse an unknown task or unit, and a unit for a label that has none."""
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    if limits_in is not None and limits_in not in UNITS:
        raise unknown("limits_in", limits_in, UNITS)
    if limits_in is not None and task != "regression":
        raise UsageError(
            "limits_in= gives the unit of amounts, and limits on decisions are always shares. "
            "Leave it out, or pass task='regression'."
        )


def read_label(
    raw: pd.DataFrame,
    label: Hashable | None,
    favorable: Any,
    task: str,
    conventions: Conventions,
    tidy: Mapping[Hashable, pd.Series],
) -> Label:
    """Read the label column, if there is one, as outcomes or as amounts."""
    if task == "regression":
        return _read_amounts(
            pd.Series(np.nan, raw.index) if label is None else tidy[label], label, favorable
        )
    values, chosen = _read_outcomes(raw, label, favorable, conventions, tidy)
    return Label(values, chosen, values.per_row(chosen, False))


def _read_amounts(cells: pd.Series, label: Hashable | None, favorable: Any) -> Label:
    if not (isinstance(favorable, str) and favorable in DIRECTIONS):
        raise UsageError(
            "Say which amounts are good for the person: favorable='higher', as for pay, or "
            "'lower', as for a price."
        )
    if not is_number(cells):
        raise DataError(
            f"task='regression' needs numbers, and {label!r} has "
            f"{listing(cells.array.categories, 5)}. Name what means missing in na_values=."
        )
    if label is not None and cells.nunique() < 2:
        raise DataError(
            f"{label!r} has {'only one' if cells.count() else 'no'} value, so there is nothing to "
            "predict. To judge predicted amounts alone, leave label= out."
        )
    # Amounts are not listed, so each row's code only says whether it has one.
    codes = np.where(cells.isna(), -1, 0).astype(np.int8)
    return Label(Values(label, codes, [], {}), np.zeros(0, dtype=bool), cells.fillna(0).to_numpy())


def _read_outcomes(
    raw: pd.DataFrame,
    label: Hashable | None,
    favorable: Any,
    conventions: Conventions,
    tidy: Mapping[Hashable, pd.Series],
) -> tuple[Values, Array]:
    """Return the label's values, and for each of them whether it is favorable."""
    if label is None:
        if callable(favorable):
            raise UsageError("Without label=, give favorable= the values that are good to get.")
        return Values(None, np.full(len(raw), -1, dtype=np.int8), [], {}), np.zeros(0, dtype=bool)
    is_amount = is_number(tidy[label]) and tidy[label].nunique() > _MOST_OUTCOMES
    if is_amount and (
        favorable is None or (isinstance(favorable, str) and favorable in DIRECTIONS)
    ):
        raise UsageError(
            f"{label!r} holds many different numbers. To predict them, pass task='regression' with "
            "favorable='higher' or 'lower'. To predict a decision, give favorable= a predicate."
        )
    values = values_of(raw[label], tidy[label], conventions)
    if favorable is None:
        raise UsageError(
            f"Say in favorable= which value of {label!r} is good for the person. "
            f"The column has {listing(values.names)}."
        )
    if _is_batch_of_one_outcome(values) and not callable(favorable):
        values = _with_absent_outcomes(values, as_list(favorable))
        return values, values.among(as_list(favorable), "favorable")
    if callable(favorable):
        chosen = ask_of_values(favorable, raw[label], values, conventions, "favorable")
    else:
        chosen = values.among(as_list(favorable), "favorable")
    if chosen.all() or not chosen.any():
        raise DataError(
            f"favorable= leaves {label!r} with one outcome, and a model needs two. "
            f"The column has {listing(values.names) or 'no values'}. If its missing cells are the "
            "other outcome, fill them in. To judge selection rates alone, leave label= out."
        )
    return values, chosen


def _is_batch_of_one_outcome(values: Values) -> bool:
    """Tell whether no label has arrived yet, or all have and are written alike.

    A second outcome could hide in cells that we read as missing, or as another spelling.
    """
    return not values.names or (len(values.spellings) == 1 and bool((values.codes >= 0).all()))


def _with_absent_outcomes(values: Values, favorable: list[Any]) -> Values:
    """Add the outcomes that no row has, as far as they are known for sure."""
    absent = [as_text(each) for each in favorable] if not values.names else []
    known = set(map(fold, [*values.names, *absent]))
    if known <= {"0", "1"}:
        absent += sorted({"0", "1"} - known)
    elif values.names and (values.find(favorable) >= 0).any():
        absent += [as_text(each) for each in favorable if fold(each) not in known]
    return replace(values, names=[*values.names, *absent])

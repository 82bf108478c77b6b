"""Held-out rows that the training rows have too. A model would be tested on what it has seen."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from ...arrays import Array
from ...errors import DataError
from ..groups.values import Values
from ..parsed import ParsedData
from .identity import first_equal_rows, is_saved_index
from .people import copies_beyond_chance, first_rows_of_entities

_MOST_COPIES = 0.01
"""The share of held-out rows that may be copies. Adult's own split has a few."""
# The odds against chance for a copy. They are high, as related columns make rows look rarer.
_ODDS_TO_LEAVE_OUT = 1000
_ODDS_TO_REFUSE = 100_000
_UNLIKELY = 1e-4


def with_copies_held_out(data: ParsedData, holdout: Array) -> ParsedData:
    """Make each held-out row one person with its training copies, or refuse if there are many."""
    rows = data.counted_rows
    columns = [column.iloc[rows] for column in _comparable_columns(data, holdout)]
    is_held = holdout[rows]
    first_equal = first_equal_rows(columns, len(rows))
    if not _on_both_sides(first_equal, is_held).any():
        return data
    is_sure = _on_both_sides(copies_beyond_chance(columns, first_equal, _ODDS_TO_REFUSE), is_held)
    copies = max(np.count_nonzero(is_sure & is_held), _excess_matches(first_equal, is_held))
    if copies > _MOST_COPIES * is_held.sum():
        raise DataError(
            f"About {copies:,} of the {is_held.sum():,} rows of test= are copies of training rows, "
            "so a model would be tested on rows that it has seen. Take them out of the training "
            "rows. If they are different people who look alike, pass entity=False."
        )
    originals = copies_beyond_chance(columns, first_equal, _ODDS_TO_LEAVE_OUT)
    is_shared = _on_both_sides(originals, is_held)
    people = first_rows_of_entities(2 * data.person_ids + holdout)
    people[rows[is_shared]] = rows[originals[is_shared]]
    notes = list(data.notes)
    if left_out := np.count_nonzero(is_shared & ~is_held):
        notes.append(f"rows not trained on, as test= has copies of them: {left_out:,}")
    return replace(data, known_person_ids=people, notes=notes)


def _comparable_columns(data: ParsedData, holdout: Array) -> list[pd.Series]:
    """Take the columns that both sides have, but for those that a copy may have got anew."""
    renewed = {data.id, data.test, *data.identifiers}
    columns = []
    for name, cells in data.raw.items():
        is_known = cells.notna().to_numpy()
        is_on_both_sides = is_known[holdout].any() and is_known[~holdout].any()
        if name in renewed or is_saved_index(name, cells) or not is_on_both_sides:
            continue
        column = data.tidy(name)
        if name in (data.label, *data.sensitive) and data.specs[name].kind == "category":
            column = pd.Series(Values.of(column, name).codes)
        columns.append(column)
    return columns


def _on_both_sides(keys: Array, is_held: Array) -> Array:
    return np.isin(keys, np.intersect1d(keys[is_held], keys[~is_held]))


def _excess_matches(first_equal: Array, is_held: Array) -> int:
    """Estimate the copies among rows so coarse that chance could explain any one of them.

    A new person equals some training row about as often as a training row equals another.
    """
    in_training = np.bincount(first_equal[~is_held], minlength=len(first_equal))[first_equal]
    matches = np.count_nonzero(in_training[is_held])
    held = np.count_nonzero(is_held)
    # The pairs among the training rows are a sample too, so take the high end of their share.
    trained = len(is_held) - held
    twins = np.count_nonzero(in_training[~is_held] > 1)
    chance = (twins + 4 * np.sqrt(2 * (twins + 1) * (1 - twins / trained))) / trained
    if chance >= 1 or not matches or bdtrc(matches - 1, held, chance) > _UNLIKELY:
        return 0
    return round((matches - held * twins / trained) / (1 - twins / trained))

"""Slips of the keyboard, in words, numbers and dates."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Array
from ..data.columns.cells import as_text
from ..data.columns.conventions import Conventions

# No "e", which would make another number of 125.
_LETTERS = "ijloqsxz"


def with_typos(cells: pd.Series, rows: Array, rng: np.random.Generator) -> pd.Series:
    """Write a column as text, with one character of each of the `rows` replaced by a letter."""
    if not len(rows):
        return cells
    words = cells.astype(object).map(_as_typed, na_action="ignore").to_numpy(object, copy=True)
    words[rows] = [_mistyped(word, rng) for word in words[rows]]
    dtype = "category" if isinstance(cells.dtype, pd.CategoricalDtype) else None
    return pd.Series(words, name=cells.name, dtype=dtype)


def _as_typed(value: object) -> str:
    return value if isinstance(value, str) else as_text(value)


def _mistyped(word: str, rng: np.random.Generator) -> str:
    places = [place for place, character in enumerate(word) if character.isdigit()]
    places = places or [place for place, character in enumerate(word) if not character.isspace()]
    place = rng.choice(places)
    letter = rng.choice(list(_LETTERS.replace(word[place].lower(), "")))
    return f"{word[:place]}{letter}{word[place + 1 :]}"


def allowing_typos(conventions: Conventions, cells: pd.Series, name: Hashable) -> Conventions:
    """Keep reading a column as numbers or dates. Typos that were put in raise no question."""
    spec = conventions.specs[name]
    if spec.kind == "category":
        return conventions
    strays = frozenset(spec.numbers_of(cells.dropna().unique().tolist())[1])
    lenient = replace(spec, lenient=True, strays=strays)
    return replace(conventions, specs={**conventions.specs, name: lenient})

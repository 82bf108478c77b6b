"""The array type and the few array helpers that every layer shares."""

from typing import Any, TypeAlias

import numpy as np
import xxhash
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def mask_of(positions: Array, length: int) -> Array:
    mask = np.zeros(length, dtype=bool)
    mask[positions] = True
    return mask


def positions_in(known: Array, wanted: Array, length: int) -> Array:
    """Where each wanted number below `length` stands among the known ones, or -1."""
    places = np.full(length + 1, -1)
    places[known] = np.arange(len(known))
    places[-1] = -1
    return places[wanted]


def digest(*parts: str | Array | None) -> str:
    hasher = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"<{part.dtype}{part.shape}>".encode())
            hasher.update(np.ascontiguousarray(part).reshape(-1).data)
        else:
            hasher.update(repr(part).encode())
    return hasher.hexdigest()

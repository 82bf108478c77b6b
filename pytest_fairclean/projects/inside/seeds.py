"""Seeding each library's global generator as the library is imported."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

from .imports import find_with_later_finders


def _seed_numpy(module: Any, seed: int) -> None:
    module.seed(seed)
    # Where `default_rng()` gets its entropy.
    vars(sys.modules["numpy.random.bit_generator"])["randbits"] = random.Random(seed).getrandbits


_SEEDERS: dict[str, Callable[[Any, int], object]] = {
    "numpy.random": _seed_numpy,
    "torch": lambda module, seed: module.manual_seed(seed),
    "tensorflow": lambda module, seed: module.random.set_seed(seed),
}


class SeedingFinder:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        random.seed(seed)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = find_with_later_finders(self, name, path) if name in _SEEDERS else None
        if spec is None or not spec.has_location:
            return None
        loader: Any = spec.loader
        run = loader.exec_module

        def run_and_seed(module: Any) -> None:
            run(module)
            _SEEDERS[name](sys.modules[name], self._seed)

        loader.exec_module = run_and_seed
        return spec

"""The settings of a call, and their validation."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from .errors import UsageError, unknown

LEAST_PEOPLE = 10
"""The outcomes of a smaller group say too much about its members."""

MODELS = ("log-reg", "knn", "xgboost", "linear")
DROPPED = ("score", "baseline", "deny", "approve")
PROTOCOLS = ("default", "paper")
_LIMITS = ("tolerance", "rule_out", "limit", "up_to")
_MOST = {"folds": 100, "repeats": 100, "n_splits": 1000, "n_seeds": 100}


@dataclass(frozen=True)
class Settings:
    model: Any = None
    """None is log-reg, or for amounts linear, with boosted trees for a second opinion."""
    folds: int = 5
    repeats: int | None = None
    """None is as many as the intervals need."""
    seed: int = 0
    alpha: float = 0.05
    threshold: float | None = None
    selection_rate: float | None = None
    higher_is_better: bool | None = None
    """False where scores and the threshold are of the unfavorable outcome."""
    class_weight: str | Mapping[Any, float] | None = None
    dropped: str | None = None
    refit: bool | None = None
    max_rows: int | None = None
    min_group_size: int | None = None
    n_jobs: int | None = None
    cache_dir: str | os.PathLike[str] | None = None
    undersample: bool = False
    protocol: str = "default"
    n_splits: int | None = None
    n_seeds: int | None = None
    """With `n_splits`, what the paper's protocol has in place of `folds` and `repeats`."""

    def __post_init__(self) -> None:
        for name, least in ("folds", 2), ("seed", 0):
            require_whole(name, getattr(self, name), least)
        for name, least in ("repeats", 1), ("max_rows", 1), ("min_group_size", 0), ("n_jobs", -1):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least)
        for name, most in _MOST.items():
            if (getattr(self, name) or 0) > most:
                raise UsageError(f"{name} can be at most {most}, as more would add only time.")
        self._check_protocol()
        if self.n_jobs == 0:
            raise UsageError("n_jobs must be 1 or more, or -1 for all cores.")
        if self.seed >= 2**32:
            raise UsageError(f"seed must be below 2**32, not {self.seed}.")
        require_share("alpha", self.alpha, below=0.5)
        require_cut_off(self.threshold, self.selection_rate)
        if isinstance(self.model, str) and self.model not in MODELS:
            raise unknown("model", self.model, MODELS)
        for name in "refit", "higher_is_better":
            if not isinstance(value := getattr(self, name), bool | None):
                raise UsageError(f"{name} must be True or False, not {value!r}.")
        if self.dropped is not None and self.dropped not in DROPPED:
            raise unknown("value of dropped", self.dropped, DROPPED)
        if not isinstance(self.class_weight, Mapping | None) and self.class_weight != "balanced":
            raise unknown("class_weight", self.class_weight, ["balanced"])

    @property
    def withholds_dropped_rows(self) -> bool:
        """Whether the people whom a cleaning drops never reach its model."""
        return self.dropped in ("deny", "baseline")

    def _check_protocol(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise unknown("protocol", self.protocol, PROTOCOLS)
        if not isinstance(self.undersample, bool):
            raise UsageError(f"undersample must be True or False, not {self.undersample!r}.")
        for name, least in ("n_splits", 2), ("n_seeds", 1):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least)
                if self.protocol != "paper":
                    raise UsageError(f"{name} is for protocol='paper'. Set folds= and repeats=.")

    def overridden(self, changes: Mapping[str, Any]) -> Settings:
        """Lay other values over these settings."""
        names = [field.name for field in fields(self)]
        for name in changes:
            if name not in names:
                raise unknown("setting", name, names)
        if changes.get("protocol") == "paper" and {"folds", "repeats"} & set(changes):
            raise UsageError("protocol='paper' has n_splits= and n_seeds=, not folds= or repeats=.")
        # The two are alternatives, so a nearer choice of one replaces a farther one of the other.
        if "threshold" in changes or "selection_rate" in changes:
            changes = {"threshold": None, "selection_rate": None, **changes}
        return replace(self, **changes)


def require_whole(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_cut_off(threshold: Any, selection_rate: Any) -> None:
    if threshold is not None and selection_rate is not None:
        raise UsageError("Give threshold or selection_rate, not both.")
    if threshold is not None:
        require_number("threshold", threshold)
    if selection_rate is not None:
        require_share("selection_rate", selection_rate)


def require_number(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise UsageError(f"{name} must be a number, not {value!r}.")


def require_share(name: str, value: Any, *, zero: bool = False, below: float = 1) -> None:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and (0 < value < below or (zero and value == 0))):
        hint = "Write 2% as 0.02."
        if name in _LIMITS:
            hint += " For amounts, limits are in standard deviations of the label."
        raise UsageError(f"{name} must be a number between 0 and {below}, not {value!r}. {hint}")

"""Noticing a model that draws random numbers which no seed of ours reaches.

Equal data and unequal output mean another model, or the same one with other luck. Only fitting one
side again can tell. Repeats average the luck and count it as noise, so with enough it is harmless.
"""

from collections.abc import Sequence

import numpy as np

from ...arrays import Array
from ...errors import UsageError
from ..fitting.preparation import Prepared, cleaned_by
from ..systems.output import Output
from ..systems.side import score
from ..trial import Run, Trial
from .cache import Cache

ENOUGH_REPEATS = 8
_ROUNDING = 1e-3
"""In standard deviations of the scores. Sums in another order move them by far less."""


def need_more_repeats(trials: Sequence[Trial]) -> bool:
    """Tell whether sides differ by luck, in too few repeats. If the team stated those, refuse."""
    for trial in trials:
        before, after = trial.runs
        if trial.splits.repeats >= ENOUGH_REPEATS or before.keys != after.keys:
            continue
        if not _differ(_values(before.output), _values(after.output)):
            continue
        if (lucky := next(filter(_has_luck, trial.runs), None)) is None:
            continue
        if (stated := trial.settings.repeats) is None:
            return True
        raise UsageError(
            f"{lucky.side.model_name} gives other scores each time that it is fitted on the same "
            f"rows, so with repeats={stated} the verdict would be luck. Seed the generator that it "
            "draws from, or leave repeats= out."
        )
    return False


def _has_luck(run: Run) -> bool:
    side = run.side
    if side.model is None or side.model.key is not None or not side.is_trained:
        return False
    split = run.splits[0]
    prepared = Prepared(side.name, cleaned_by(side.plan, split), split.test, side.settings)
    again = score(prepared, side.model, side.settings, Cache(), {}).output
    return _differ(_values(run.output.take(np.arange(len(split.test)))), _values(again))


def _values(output: Output) -> Array:
    values = np.where(np.isnan(output.scores), output.decisions, output.scores)
    return np.where(np.isfinite(values), values, 0)


def _differ(first: Array, second: Array) -> bool:
    return bool(np.abs(first - second).mean() > _ROUNDING * first.std())

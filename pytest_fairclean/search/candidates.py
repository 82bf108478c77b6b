"""The candidates of a sweep: each a cleaning and a model, under names that tell them apart."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from ..checks.judging.gates import Gate
from ..checks.judging.readings import Readings
from ..checks.systems.stages import Further, Stage, Stages
from ..errors import UsageError
from ..evaluation.study import Pair
from ..evaluation.systems.specs import (
    Predictions,
    own_settings,
    specify,
    specify_pair,
    with_baselines_model,
)
from ..evaluation.trial import Trial
from ..models.factory import model_or_default
from ..report.records.findings import Finding
from ..settings import Settings


class Listed(NamedTuple):
    names: list[str]
    """Empty unless the user gave them."""
    values: list[Any]


@dataclass(frozen=True)
class Candidate:
    name: str
    model_name: str
    cleaning: Any
    """As it was given."""
    against_own_model: tuple[Trial, Readings]
    against_reference: tuple[Trial, Readings]
    """Against the first model's baseline."""
    further: Further | None = None
    """More splits of that."""

    @property
    def names(self) -> dict[str, str]:
        return {"cleaning": self.name, "model": self.model_name}

    @property
    def settings(self) -> Settings:
        return self.against_own_model[0].settings

    @property
    def model(self) -> Any:
        return model_or_default(self.settings, self.against_own_model[0].data)

    @property
    def steps(self) -> Any:
        return self.against_own_model[0].cleaned.side.spec.cleaning


class Grid:
    """Every cleaning under every model, as pairs of systems to run."""

    def __init__(self, cleanings: Any, models: Any, baseline: Any, settings: Settings) -> None:
        self.cleanings = cleanings_in(cleanings)
        self.models = models_in(settings.model if models is None else models)
        if models is not None and any("model" in own_settings(c) for c in self.cleanings.values):
            raise UsageError("Give the models in models= or in each System, not in both.")
        by_model = [settings.overridden({"model": model}) for model in self.models.values]
        first = self.cleanings.values[0]
        baselines = [specify_pair(first, baseline, each)[0] for each in by_model]
        self._own: list[Pair] = [
            (own_baseline, specify(cleaning, with_baselines_model(cleaning, baseline, each)))
            for cleaning in self.cleanings.values
            for own_baseline, each in zip(baselines, by_model, strict=True)
        ]
        self._referenced = [(baselines[0], system) for _, system in self._own]
        self.pairs = list(dict.fromkeys([*self._own, *self._referenced]))

    def candidates(self, results: Sequence[Stage], stages: Stages | None = None) -> list[Candidate]:
        """Name the results of running `pairs`, to which `stages` can add."""
        by_pair = dict(zip(self.pairs, results, strict=True))
        sides = [by_pair[pair][0].cleaned.side for pair in self._own]
        count = len(self.models.values)
        names = self.cleanings.names or _numbered(side.name for side in sides[::count])
        model_names = [side.model_name for side in sides]
        if self.models.names or count > 1:
            model_names = (self.models.names or _numbered(model_names[:count])) * len(names)
        return [
            Candidate(
                names[number // count],
                model_names[number],
                self.cleanings.values[number // count],
                by_pair[self._own[number]],
                by_pair[self._referenced[number]],
                stages.further(self._referenced[number]) if stages else None,
            )
            for number in range(len(sides))
        ]


def findings_of(
    readings: Sequence[Readings], gate: Gate, alpha: float | None = None
) -> list[list[Finding]]:
    """Judge each of the readings, and those that candidates share just once."""
    judged = {each: each.findings(gate, alpha) for each in dict.fromkeys(readings)}
    return [judged[each] for each in readings]


def cleanings_in(given: Any) -> Listed:
    if isinstance(given, pd.DataFrame) or not _is_collection(given):
        raise UsageError(
            "sweep needs a list of cleanings, such as standard_cleanings(), or a dict of them by "
            "name. For a single cleaning, use compare."
        )
    listed = _listed(given, "cleanings")
    if any(cleaning is None for cleaning in listed.values):
        raise UsageError("One of the cleanings is None. For cleaning nothing, write [].")
    if any(isinstance(cleaning, Predictions) for cleaning in listed.values):
        raise UsageError("sweep chooses among cleanings. For stored Predictions, use compare.")
    return listed


def models_in(given: Any) -> Listed:
    return _listed(given if _is_collection(given) else [given], "models")


def _is_collection(value: Any) -> bool:
    # Some ensembles can be iterated over.
    return isinstance(value, Iterable) and not (isinstance(value, str) or hasattr(value, "fit"))


def _listed(given: Iterable[Any], argument: str) -> Listed:
    values = list(given.values() if isinstance(given, Mapping) else given)
    if not values:
        raise UsageError(f"{argument} is empty, so there is nothing to sweep.")
    return Listed(_numbered(map(str, given)) if isinstance(given, Mapping) else [], values)


def _numbered(names: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return numbered

"""From systems to sides: building each plan and model once, and refusing what cannot run."""

import uuid
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from ...arrays import digest
from ...cleaning.plan import Plan, depends_on_model, plan_of
from ...cleaning.table import Table
from ...data.parsed import ParsedData
from ...errors import DataError, UsageError, unknown
from ...models.external import ModelMaker
from ...models.factory import is_frozen, model_of
from ...models.model import Model
from ...scratch.mirror import our_folder
from ...settings import Settings
from ..execution.cache import Cache
from ..fitting.model_data import outcome_weights
from ..fitting.preparation import cleaned_by
from ..splitting.splits import Split
from .features import Features, Names
from .side import Side, SplitResult
from .specs import SystemSpec, gives_raw_scores, own_settings
from .stored import read_predictions


def cache_of(settings: Settings) -> Cache:
    folder = settings.cache_dir
    return Cache(None if folder is None else our_folder(folder))


class SideBuilder:
    """Builds the sides of one experiment, which share equal plans and models."""

    def __init__(
        self,
        data: ParsedData,
        specs: Sequence[SystemSpec],
        n_rows: int,
        opened: Mapping[SystemSpec, Names] | None = None,
    ) -> None:
        """Check every system's model, before any cleaning has run.

        `opened` gives the open columns that a system's model is to read.
        """
        self._data = data
        self._seed = specs[0].settings.seed
        self._opened = opened or {}
        self._sources: dict[tuple[Features, bool], Table] = {}
        self._plans: dict[tuple[int, bool, Table], Plan] = {}
        self._models: dict[SystemSpec, Model] = {}
        shared: dict[tuple[Any, ...], Model] = {}
        experiment = uuid.uuid4().hex
        for spec in specs:
            _require_outcomes(spec, data)
            if spec.predictions is not None:
                continue
            settings = spec.settings
            if isinstance(settings.model, ModelMaker):
                self._models[spec] = settings.model.make(settings, data, experiment)
                continue
            model = model_of(settings, data, n_rows)
            identity = settings.model if isinstance(settings.model, str) else id(settings.model)
            reading = [model.is_frozen]
            if gives_raw_scores(settings.model):  # its output is read by the cut-off
                reading += bool(spec.cut_off), spec.cut_off.higher_is_better
            self._models[spec] = shared.setdefault((identity, *reading), model)
            if isinstance(settings.class_weight, Mapping):
                outcome_weights(data, settings.class_weight)

    @property
    def needs_training(self) -> bool:
        return not all(model.is_frozen for model in self._models.values())

    def side(self, spec: SystemSpec) -> Side:
        """Read a system's predictions, or run the functions that open its cleaning."""
        if spec.predictions is not None:
            stored = read_predictions(spec, spec.predictions, self._data)
            fixed = SplitResult(stored.output, digest(*vars(stored.output).values()))
            plan = self._plan(spec)
            return Side(spec, stored.name, plan, None, stored.cut_off, fixed, stored.lacks_cut_off)
        model = self._models[spec]
        plan = self._plan(spec)
        is_model_alone = spec.cleaning is None and "model" in own_settings(spec.given)
        name = spec.given.name or (model.name if is_model_alone else plan.name)
        return Side(spec, name, plan, model, spec.cut_off)

    def _plan(self, spec: SystemSpec) -> Plan:
        settings = spec.settings
        refit = spec.predictions is not None or not is_frozen(settings)
        features = Features()
        if spec in self._models:
            features = Features.of(spec, self._models[spec], self._data, self._opened.get(spec, ()))
        source = self._source(features, settings.withholds_dropped_rows)
        if refit and depends_on_model(spec.cleaning):
            source = replace(source, settings=settings)
        key = id(spec.cleaning), refit, source
        if key not in self._plans:
            self._plans[key] = features.ending(plan_of(spec.cleaning, source, refit=refit))
        return self._plans[key]

    def _source(self, features: Features, drops_test_rows: bool) -> Table:
        key = features, drops_test_rows
        if key not in self._sources:
            table = Table.of(features.given_to(self._data), self._seed)
            self._sources[key] = replace(table, repairs_drop_test_rows=drops_test_rows)
        return self._sources[key]


def _require_outcomes(spec: SystemSpec, data: ParsedData) -> None:
    """Refuse, for amounts, the settings that only decisions have."""
    settings = spec.settings
    given = {
        "threshold": settings.threshold,
        "selection_rate": settings.selection_rate,
        "higher_is_better": settings.higher_is_better,
        "class_weight": settings.class_weight,
        "undersample": settings.undersample or None,
        "dropped": settings.dropped if settings.dropped in ("deny", "approve") else None,
        "protocol": "paper" if settings.protocol == "paper" else None,
    }
    for name, value in given.items():
        if value is not None:
            data.task.require_outcomes(f"{name}={value!r} acts on decisions", "Leave it out.")


def require_named_columns(data: ParsedData, sides: Sequence[Side], split: Split) -> None:
    """Refuse `features=` that no side has, a misspelt `ignore=`, and a model without features."""
    plans = [side.plan for side in sides if side.model is not None]
    named = [*(data.named_features or ()), *data.ignored]
    if not plans or (len(data.features.columns) and set(named) <= set(data.raw.columns)):
        return
    tables = [cleaned_by(plan, split) for plan in {id(plan): plan for plan in plans}.values()]
    columns: list[Hashable] = [*data.raw.columns, *(n for t in tables for n in t.raw.columns)]
    for name in named:
        # One Dataset serves many cleanings, so it may ignore a column that these do not add.
        is_misspelt = get_close_matches(str(name), list(map(str, columns)), cutoff=0.8)
        if name not in columns and (name not in data.ignored or is_misspelt):
            raise _unknown_column(name, data, tables)
    reads_features = any(side.model and not side.model.reads_all_columns for side in sides)
    if reads_features and not any(t.features.shape[1] or t.wide is not None for t in tables):
        raise DataError("No column is left for the model to see. Name some in features=.")


def _unknown_column(name: Hashable, data: ParsedData, tables: Sequence[Table]) -> UsageError:
    error = unknown("column", name, data.raw.columns)
    made = (t.listing(n for n in t.raw_names if n not in data.raw.columns) for t in tables)
    if listed := ", ".join(dict.fromkeys(filter(None, made))):
        return UsageError(f"{error} Or name columns that the cleaning returns: {listed}.")
    return error


def require_labels(data: ParsedData) -> None:
    if not data.has_labels:
        raise UsageError(
            "Training a model needs labels. Give the Dataset label= and favorable=, or judge a "
            "fitted model with refit=False, or stored Predictions."
        )

"""One side of a comparison, ready to give its output for any split."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array, digest, positions_in
from ...cleaning.plan import Plan
from ...models.model import Model, Scored, amounts
from ...settings import Settings
from ..execution.cache import Cache
from ..fitting.model_data import ModelData
from ..fitting.preparation import Prepared, cleaned_by
from ..fitting.sensitive import changed_sensitive
from ..splitting.splits import Split
from .cut_off import CutOff
from .output import Output
from .specs import SystemSpec, gives_raw_scores


@dataclass(frozen=True)
class SplitResult:
    """One side's output for the test rows of one split, and what its model was given."""

    output: Output
    key: str
    """Equal where two models got the same data."""
    notes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    """Those that the model saw."""
    features: tuple[Hashable, ...] = ()
    open_columns: tuple[Hashable, ...] = ()
    changed_sensitive: Mapping[Hashable, str] = field(default_factory=dict)
    origins: Mapping[Hashable, Hashable] = field(default_factory=dict)
    cannot_score_dropped: bool = False
    """Whether dropped rows could not be scored even under dropped="score"."""
    drops_by_label: bool = False
    by_data: Mapping[str, Scored] = field(default_factory=dict, repr=False)
    """The model's scores, by the hash of the data that it got."""


@dataclass(frozen=True, eq=False)
class Side:
    spec: SystemSpec
    name: str
    plan: Plan
    model: Model | None
    """None for stored predictions."""
    cut_off: CutOff
    fixed: SplitResult | None = field(default=None, repr=False)
    """By source row, for a system that is not trained."""
    lacks_cut_off: bool = False
    first_repeat_only: bool = False
    known: Mapping[str, Scored] = field(default_factory=dict, repr=False)
    """What this model gave under other readings, by the hash of the data that it got."""

    @property
    def settings(self) -> Settings:
        return self.spec.settings

    @property
    def is_trained(self) -> bool:
        return self.model is not None and not self.model.is_frozen

    @property
    def gives_raw_scores(self) -> bool:
        """Whether its scores come as plain numbers, which may run either way."""
        return self.model is None or gives_raw_scores(self.settings.model)

    @property
    def model_name(self) -> str:
        if self.model is None:
            return "stored predictions"
        return f"{self.model.name} (frozen)" if self.model.is_frozen else self.model.name

    def frozen_on(self, split: Split, cache: Cache) -> "Side":
        """Score the split's test rows once, so that every later split can look them up."""
        assert self.model is not None
        prepared = Prepared(self.name, cleaned_by(self.plan, split), split.test, self.settings)
        result = score(prepared, self.model, self.settings, cache, dict(self.known))
        places = positions_in(split.test, np.arange(len(split.roles)), len(split.roles))
        return replace(self, fixed=replace(result, output=result.output.take(places)))


def has_one_model(before: Side, after: Side) -> bool:
    if before.model is None or after.model is None or before.model.key is None:
        return before.model is after.model
    return before.model.key == after.model.key


def is_one_system(before: Side, after: Side) -> bool:
    """Tell whether two trained sides must do the same, under every reading, on the same data."""

    def said(side: Side) -> tuple[object, ...]:
        settings = side.settings
        return side.cut_off, settings.dropped, settings.higher_is_better, settings.model is None

    return before.is_trained and has_one_model(before, after) and said(before) == said(after)


def score(
    prepared: Prepared,
    model: Model,
    settings: Settings,
    cache: Cache,
    done: dict[str, Scored],
    known_as: str | None = None,
    *,
    fit: bool = True,
) -> SplitResult:
    """Score the test rows. `done` holds this model's scores for this split, by their data.

    Without `fit` every score is zero, and the result only tells what the model would get.
    """
    dropped = prepared.dropped
    table = prepared.table
    untrue = table.unread_notes if model.reads_all_columns else ()
    notes = [note for note in table.notes if note not in untrue]

    def result(given: ModelData, scored: Array) -> SplitResult:
        key = given.key(model)
        if not fit:
            done[key] = amounts(np.zeros(len(given.test)))
        elif key not in done:
            done[key] = given.scores(model, cache, known_as)
        return SplitResult(
            Output.of(done[key], scored, dropped),
            digest(key, scored, dropped),
            notes=(*notes, *given.notes(model)),
            columns=tuple(given.columns(model)),
            features=tuple(table.features.columns),
            open_columns=table.open_columns,
            changed_sensitive=changed_sensitive(table),
            origins=table.origins,
            cannot_score_dropped=not scored.all() and prepared.lacks_columns,
            drops_by_label=table.drops_by_label,
            by_data={key: done[key]},
        )

    if not prepared.can_score_dropped:
        return result(prepared.kept_rows, ~dropped)
    everyone = np.ones(len(dropped), dtype=bool)
    if settings.dropped == "score" or table.drops_by_label:
        return result(prepared.all_rows, everyone)
    # A team's model may not run on the rows that their cleaning keeps from it.
    with suppress(Exception):
        return result(prepared.all_rows, everyone)
    return replace(result(prepared.kept_rows, ~dropped), cannot_score_dropped=True)

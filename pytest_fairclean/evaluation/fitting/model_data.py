"""What a model gets of a cleaned table, and its scores for the test rows."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, digest
from ...cleaning.table import Table
from ...data.parsed import ParsedData
from ...errors import UsageError, hint_on_error
from ...models.builtin.base import BuiltInModel
from ...models.builtin.encoding import Encoded, Encoder
from ...models.model import Model, Scored, TeamModel
from ...models.problem import Problem, Training
from ...models.team.estimators import only_features
from ...settings import Settings
from ..execution.cache import Cache
from ..execution.hashing import hash_raw, hash_tidy
from . import team_input


class EncodedSplit(NamedTuple):
    problem: Problem[Encoded]
    test: Encoded
    encoder: Encoder


class ModelData:
    """The training rows of a table, and the rows at the positions `test`."""

    def __init__(self, table: Table, test: Array, settings: Settings) -> None:
        self.table = table
        self.test = test
        self._class_weight = settings.class_weight
        # Source order, so that for our own models a cleaning which only sorts changes nothing.
        train = np.flatnonzero(table.training)
        self.train = train[np.argsort(table.rows[train], kind="stable")]
        if settings.undersample:
            self.train = _undersampled(table, self.train)
        self._keys: dict[Hashable, str] = {}
        self._trainings: dict[TeamModel, Training] = {}

    def key(self, model: Model) -> str:
        """Hash the data that `model` would get, as it is before any encoding of ours."""
        if not isinstance(model, TeamModel):
            return self._tidy_key
        if model not in self._keys:
            self._keys[model] = self._raw_key(model)
        return self._keys[model]

    def scores(self, model: Model, cache: Cache, known_as: str | None = None) -> Scored:
        """Fit `model`, unless it is frozen, and score the test rows. The cache may spare both.

        `known_as` stands in for the key of a model that has none.
        """
        if not len(self.test):
            return Scored(np.zeros(0), np.zeros(0, dtype=bool))
        if (model_key := model.key or known_as) is None:
            return self._fresh_scores(model)
        key = digest(self.key(model), model_key)
        if (scored := cache.get(key)) is None:
            scored = self._fresh_scores(model)
            cache.put(key, scored)
        return scored

    def fit(self, model: Model) -> Callable[[Table], Scored]:
        """Fit `model`, and return a function that scores a table and can be pickled."""
        if isinstance(model, TeamModel):
            return partial(_score_raw, model, model.fit(self._training(model)))
        assert isinstance(model, BuiltInModel)
        split = self._encoded_for(model)
        return partial(_score_encoded, model.fit(split.problem), split.encoder)

    def columns(self, model: Model) -> list[str]:
        """List the columns that `model` gets, in order, under their cleaned names.

        A function that gets the whole table may read any of it, so none are listed.
        """
        is_function = isinstance(model, TeamModel) and model.feature_names is None
        if is_function and model.reads_all_columns and not self.table.has_only_features:
            return []
        if self.table.wide is not None:
            return [f"a sparse matrix of {self.table.wide.shape[1]:,} columns"]
        if isinstance(model, TeamModel):
            return [str(name) for name in team_input.columns_for(model, self.table)]
        return [str(name) for name in self.table.feature_names]

    def notes(self, model: Model) -> list[str]:
        """Say what a team's model gets beyond the cleaned table, as it cannot run without.

        Ask after `scores`, since what hand-written code needs shows only when it runs.
        """
        return model.notes(self._training(model)) if isinstance(model, TeamModel) else []

    @cached_property
    def encoded(self) -> EncodedSplit:
        """The rows in the built-in encoding."""
        return self._encode(self.train)

    def _fresh_scores(self, model: Model) -> Scored:
        labels = self.table.labels[self.train]
        if not model.is_frozen and labels.min() == labels.max():
            return self._constant(labels[0])
        if isinstance(model, TeamModel):
            return self._team_scores(model)
        assert isinstance(model, BuiltInModel)
        problem, test, _ = self._encoded_for(model)
        share = np.average(problem.labels, weights=problem.weights)
        if not problem.features.width:
            return self._constant(share)
        return _decided(model.fit(problem)(test))

    def _constant(self, score: float | np.bool_) -> Scored:
        """Give every row one score, where there is nothing to learn."""
        return _decided(np.full(len(self.test), score))

    def _team_scores(self, model: TeamModel) -> Scored:
        rows = team_input.rows_for(model, self.table, self.test)
        hint = None
        if not model.reads_all_columns and self.table.wide is None:
            hint = only_features(model.name, self.columns(model))
        with hint_on_error(hint):
            return model.scores(self._training(model), rows)

    def _training(self, model: TeamModel) -> Training:
        if model not in self._trainings:
            train = np.sort(self.train)
            weights = self._class_weighted(train, team_input.weights_of(self.table, train))
            self._trainings[model] = team_input.training_for(
                model, self.table, train, self.test, weights
            )
        return self._trainings[model]

    def _raw_key(self, model: TeamModel) -> str:
        test = hash_raw(team_input.rows_for(model, self.table, self.test).raw)
        training = self._training(model)
        if model.is_frozen:
            return test
        return digest(
            test,
            hash_raw(training.rows.raw),
            hash_raw(training.label.to_frame()),
            training.outcomes,
            training.weights,
            str(training.seed),
            # How we read a column decides how it is encoded, if it has to be.
            hash_tidy(self.table.features, np.append(np.sort(self.train), self.test)),
        )

    @cached_property
    def _tidy_key(self) -> str:
        table = self.table
        rows = np.append(self.train, self.test)
        return digest(
            hash_tidy(table.features, rows),
            None if table.wide is None else hash_raw(table.wide[rows]),
            table.labels[self.train],
            self._relative_weights(self.train),
            table.folds[self.train],
            str(table.seed),
        )

    def _encoded_for(self, model: BuiltInModel) -> EncodedSplit:
        most = model.max_training_rows
        if most is None or len(self.train) <= most:
            return self.encoded
        drawn = np.argpartition(_lots(self.table, self.train), most)[:most]
        return self._encode(self.train[np.sort(drawn)])

    def _encode(self, train: Array) -> EncodedSplit:
        table = self.table
        encoder = Encoder(table.features, train, table.wide)
        problem = Problem(
            encoder.encode(table.features, train, table.wide),
            table.labels[train],
            self._relative_weights(train),
            table.folds[train],
            table.seed,
        )
        return EncodedSplit(problem, encoder.encode(table.features, self.test, table.wide), encoder)

    def _relative_weights(self, train: Array) -> Array | None:
        """Weight the rows for our own models: around 1, which is what a made-up row gets."""
        weights = self.table.data.weights
        if weights is not None:
            rows = self.table.rows[train]
            weights = np.where(rows < 0, 1.0, weights[rows])
        return self._class_weighted(train, weights)

    def _class_weighted(self, train: Array, weights: Array | None) -> Array | None:
        labels = self.table.labels[train]
        return _with_class_weight(self.table.data, labels, weights, self._class_weight)


def _decided(chances: Array) -> Scored:
    return Scored(chances.astype(np.float32), chances >= 0.5)


def _score_raw(model: TeamModel, fitted: Callable[[Any], Scored], table: Table) -> Scored:
    return fitted(team_input.rows_for(model, table, np.arange(len(table))))


def _score_encoded(fitted: Callable[[Encoded], Array], encoder: Encoder, table: Table) -> Scored:
    return _decided(fitted(encoder.encode(table.features, np.arange(len(table)), table.wide)))


def _lots(table: Table, train: Array) -> Array:
    """Draw a random number for each training row. A row draws the same one on every side."""
    n_source = len(table.data)
    lots = np.random.default_rng(table.seed).random(n_source + len(train))
    rows = table.rows[train]
    return lots[np.where(rows < 0, n_source + np.arange(len(rows)), rows)]


def _undersampled(table: Table, train: Array) -> Array:
    """Keep as many rows of each outcome as the rarer one has."""
    order = np.argsort(_lots(table, train))
    by_outcome = [order[table.labels[train[order]] == outcome] for outcome in (False, True)]
    count = min(map(len, by_outcome)) or len(train)
    return train[np.sort(np.concatenate([each[:count] for each in by_outcome]))]


def _with_class_weight(
    data: ParsedData,
    labels: Array,
    weights: Array | None,
    class_weight: str | Mapping[Any, float] | None,
) -> Array | None:
    if class_weight is None:
        return weights
    weights = np.ones(len(labels)) if weights is None else weights
    if isinstance(class_weight, Mapping):
        by_outcome = outcome_weights(data, class_weight)
    else:
        totals = np.bincount(labels, weights, minlength=2)
        by_outcome = totals.sum() / (2 * np.where(totals > 0, totals, 1))
    return weights * by_outcome[labels.astype(int)]


def outcome_weights(data: ParsedData, class_weight: Mapping[Any, float]) -> Array:
    """Turn weights by label value into those of the unfavorable and the favorable outcome."""
    by_outcome = np.ones(2)
    for value, weight in class_weight.items():
        if not (isinstance(weight, int | float | np.number) and 0 < weight < np.inf):
            raise UsageError(f"class_weight needs numbers above 0, not {weight!r}.")
        chosen = data.label_values.among([value], "class_weight")
        by_outcome[int(data.favorable[chosen][0])] = weight
    return by_outcome

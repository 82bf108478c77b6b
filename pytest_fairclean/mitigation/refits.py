"""Held-out decisions of the system's own model, inside the training split."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from ..arrays import Array
from ..cleaning.table import Table
from ..evaluation.fitting.model_data import ModelData
from ..evaluation.systems.cut_off import CutOff
from ..evaluation.systems.setup import cache_of
from ..models.builtin import logistic
from ..models.factory import model_of
from ..models.model import Scored
from ..models.problem import INNER_FOLDS

_TOLERANCE = 0.02
"""In standard errors of the coefficients, how near a warm start must come to its optimum."""


class Refits:
    """Decides on each inner fold with a model that was trained on the others.

    Args:
        table: Training rows alone, in the source's order.
        flips: Whether a repair flips a row's label. Otherwise it drops the row.
    """

    def __init__(self, table: Table, flips: bool) -> None:
        settings = table.settings
        self._table = table
        self._flips = flips
        self._model = model_of(settings, table.data, len(table))
        self._cut_off = CutOff.of(settings)
        self._cache = cache_of(settings)
        every_row = ModelData(table, np.arange(0), replace(settings, undersample=False))
        self.problem = every_row.encoded.problem
        self.log_reg = logistic.fit(self.problem)
        is_real = table.rows >= 0
        self.is_held_out = (table.folds[:, None] == np.arange(INNER_FOLDS)) & is_real[:, None]
        """By row and inner fold."""

        self._design = None
        if settings.model in (None, "log-reg") and not settings.undersample:
            self._design = logistic.Design(self.problem)
            start = self.log_reg.coefficients[self._design.order]
            self._design.measure_curvature(start, self.problem.row_weights)
            self._starts = np.tile(start, (INNER_FOLDS, 1, 1))

    def after(self, repaired: Array) -> Scored:
        """Score every row, where each fold's model has the repairs in its column of the mask."""
        table = self._table
        weights = table.data.weights
        scores = np.full(len(table), 0.5)
        decisions = np.zeros(len(table), dtype=bool)
        for fold in range(INNER_FOLDS):
            test = np.flatnonzero(self.is_held_out[:, fold])
            if not len(test):
                continue
            scored = self._score(self._without(fold, repaired[:, fold]), fold, test)
            scores[test] = scored.scores
            test_weights = None if weights is None else weights[table.rows[test]]
            decisions[test] = self._cut_off.decide(scored, test_weights, table.seed)
        return Scored(scores, decisions)

    def _without(self, fold: int, repaired: Array) -> Table:
        table = self._table
        training = table.folds != fold
        if self._flips:
            return replace(table.with_flipped(repaired), training=training)
        return replace(table, training=training & ~repaired)

    def _score(self, table: Table, fold: int, test: Array) -> Scored:
        design = self._design
        if design is None:
            return ModelData(table, test, table.settings).scores(self._model, self._cache)
        # Our log-reg keeps its C and starts from its last fit, which is many times faster.
        design.relabel(table.labels)
        weights = self.problem.row_weights * table.training
        fitted = design.solve(self._starts[fold], weights[None], self.log_reg.c, _TOLERANCE)
        self._starts[fold] = fitted
        chances = expit(design.margins(fitted)[0, test])
        return Scored(chances, chances >= 0.5)

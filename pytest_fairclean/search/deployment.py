"""One cleaning and model, fitted once on all the rows, that decides on new ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import mask_of
from ..cleaning.builtin.schema import SchemaViolations
from ..cleaning.changes import changes_of
from ..cleaning.plan import steps_of
from ..cleaning.stray_words import expecting_typos
from ..cleaning.table import LazyFrame, Table
from ..cleaning.user_code.functions import FunctionStep
from ..data.parsed import ParsedData
from ..data.roles.identity import first_equal_rows
from ..errors import CleaningError
from ..evaluation.fitting.model_data import ModelData
from ..evaluation.fitting.preparation import can_score_raw_rows
from ..evaluation.systems.cut_off import CutOff
from ..models.factory import model_of
from ..models.model import Scored
from ..settings import Settings
from .new_rows import Intake
from .replay import arrived, fit_cleaning, replay


class Deployed:
    """Holds what the steps and the model have learnt, and no table."""

    def __init__(self, data: ParsedData, cleaning: Any, baseline: Any, settings: Settings) -> None:
        self._settings = settings
        self._intake = Intake(expecting_typos(data, cleaning))
        fitted = fit_cleaning(data, cleaning, settings)
        cleaned = fitted.table
        self._name = fitted.name
        self._steps = fitted.steps
        self._raw_names = {name: cleaned.raw_names[name] for name in cleaned.features}
        self._needs_all = any(
            isinstance(step, FunctionStep)
            or isinstance(getattr(step, "detector", None), SchemaViolations)
            for step in steps_of(cleaning)
        )
        changes = changes_of(cleaned, data.rows[:0], data.rows)
        self._scores_dropped = can_score_raw_rows(changes, settings.dropped)
        model = model_of(settings, data, len(data.rows))
        self._model = ModelData(cleaned, data.rows[:0], settings).fit(model)
        self._fallback = None
        if settings.dropped == "baseline":
            scoring = settings.overridden({"dropped": "score"})
            self._fallback = Deployed(data, baseline, None, scoring)

    def __call__(self, frame: pd.DataFrame) -> Scored:
        """Give every row a score and a decision. The score of one who is denied is -inf."""
        fate = self._settings.dropped
        raw = self._intake.columns_of(frame, self._needs_all)
        # Equal rows are decided once, so that drop_duplicates cannot set them apart.
        first = first_equal_rows((column for _, column in raw.items()), len(raw))
        distinct, place = np.unique(first, return_inverse=True)
        source = arrived(raw.iloc[distinct], self._intake, self._settings.seed)
        source = replace(
            source,
            training=np.zeros(len(source), dtype=bool),
            repairs_drop_test_rows=self._settings.withholds_dropped_rows,
        )
        scores = np.full(len(source), -np.inf)
        decisions = np.zeros(len(source), dtype=bool)
        kept = replay(self._steps, source)
        if len(kept):
            scores[kept.rows], decisions[kept.rows] = self._decide(kept)
        dropped = source.take(np.flatnonzero(~mask_of(kept.rows, len(source))))
        if len(dropped) and fate != "deny":
            if self._fallback:
                scored = self._fallback(frame.iloc[distinct[dropped.rows]])
            else:
                scored = self._decide_as_they_came(dropped)
            scores[dropped.rows], decisions[dropped.rows] = scored
        return Scored(scores[place], decisions[place])

    def _decide(self, table: Table) -> Scored:
        scored = self._model(table)
        decisions = CutOff.of(self._settings).decide(scored, None, self._settings.seed)
        return Scored(scored.scores, decisions)

    def _decide_as_they_came(self, table: Table) -> Scored:
        if not self._scores_dropped:
            raise CleaningError(
                f"{self._name} drops {len(table):,} of these rows and changes the others, so a raw "
                "row may mean nothing to its model. Fit again with dropped='deny' or 'baseline'."
            )
        names = self._raw_names
        raw = table.raw[list(names)].rename(columns=names)
        features = table.features[list(names)]
        return self._decide(
            replace(table, features=features, get_raw=LazyFrame(lambda: raw), raw_names=names)
        )

"""The baseline with just the other side's cleaning, model or cut-off, to see which does harm."""

from dataclasses import replace
from functools import cached_property

from ..evaluation.evaluate import rerun
from ..evaluation.systems.cut_off import CutOff
from ..evaluation.trial import Trial
from ..settings import Settings

CLEANING, MODEL, CUT_OFF = "cleaning", "model", "cut-off"


class Carriers:
    """Fits are made on first use."""

    def __init__(self, trial: Trial, changes_rows: bool) -> None:
        self._trial = trial
        before, after = (run.side for run in trial.runs)
        is_one_model = trial.has_one_model or before.settings.model is after.settings.model
        differs = {
            CLEANING: changes_rows or before.spec.cleaning is not after.spec.cleaning,
            MODEL: not is_one_model or before.settings.class_weight != after.settings.class_weight,
            CUT_OFF: before.cut_off != after.cut_off,
        }
        is_stored = before.model is None or after.model is None
        self.names = [name for name in differs if differs[name] and not is_stored]
        """What the sides differ in."""

    @cached_property
    def alone(self) -> dict[str, Trial | None]:
        """The trial of each difference, if there are several. None if it needs another to run."""
        return {name: self._run(name) for name in self.names} if len(self.names) > 1 else {}

    def with_only(self, name: str) -> Trial:
        """Give the trial's second side the settings of the baseline with this one change."""
        before, after = (run.side for run in self._trial.runs)
        model = after if name == MODEL else before
        cut_off = (after if name == CUT_OFF else before).cut_off
        if MODEL in self.names:  # which way its scores run is a model's own
            cut_off = replace(cut_off, higher_is_better=model.cut_off.higher_is_better)
        # What becomes of the people whom a cleaning drops belongs to that cleaning.
        dropped = (after if name == CLEANING else before).settings.dropped
        settings = _under(cut_off, replace(model.settings, dropped=dropped))
        side = replace(after, spec=replace(model.spec, settings=settings, cut_off=cut_off))
        return replace(self._trial, cleaned=replace(self._trial.cleaned, side=side))

    def _run(self, name: str) -> Trial | None:
        before, after = (run.side.plan for run in self._trial.runs)
        try:
            return rerun(self.with_only(name), before, [after if name == CLEANING else before])[0]
        except Exception:  # as when a model needs the columns of its own cleaning
            return None


def _under(cut_off: CutOff, settings: Settings) -> Settings:
    return replace(settings, threshold=cut_off.threshold, selection_rate=cut_off.selection_rate)

"""Running pairs of systems under every reading that needs fits of its own."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..cleaning.plan import Plan
from ..data.parsed import ParsedData
from ..models.factory import model_or_default
from ..scratch.mirror import mirrored_again
from .execution.luck import ENOUGH_REPEATS, need_more_repeats
from .open_columns import with_open_columns
from .splitting.repeats import Repeats, first_repeats, has_fixed_splits
from .study import Pair, Study
from .systems.features import Names
from .systems.specs import System, SystemSpec
from .trial import Run, Trial


class Evaluation:
    """Runs each pair, and runs it again with any columns that its models may or may not read."""

    def __init__(self, data: ParsedData, pairs: Sequence[Pair]) -> None:
        self.study = Study(data, pairs)
        self._with_columns: dict[Hashable, Study] = {}

    @property
    def first_count(self) -> int:
        """The splits of the repeats that are stated, or else of those to start with."""
        study = self.study
        first = first_repeats(len(study.rows), has_fixed_splits(study.data))
        return study.folds * (study.settings.repeats or first)

    def needed_count(self) -> int:
        """Add repeats while any pair needs more, unless they are stated, and count the splits."""
        study = self.study
        count = self.first_count
        trials = study.trials(count)
        while study.is_trained and not study.settings.repeats:
            wanted = study.folds * max(Repeats.of(trial).wanted() for trial in trials)
            if wanted == count:
                break
            count = wanted
            trials = study.trials(count)
        return study.folds * ENOUGH_REPEATS if need_more_repeats(trials) else count

    def trials(self, count: int) -> list[Trial]:
        """Give each pair its trial on the first `count` splits."""
        return with_open_columns(self.study.trials(count), self._run_with_columns)

    def unfitted(self, count: int) -> Trial | None:
        """Give the trial of one pair without a fit, if its sides are equal under every reading."""
        for enough in count, max(count, self.study.folds):
            (trial,) = self.study.trials(enough, spare_equal=True)
            if trial.is_fitted:
                return None
        (trial,) = with_open_columns([trial], partial(self._run_with_columns, spare_equal=True))
        is_equal = trial.has_equal_inputs and not any(each.is_fitted for each in trial.variants)
        return trial if is_equal else None

    def _run_with_columns(
        self,
        trials: Sequence[Trial],
        opened: Mapping[SystemSpec, Names],
        briefly: bool,
        spare_equal: bool = False,
    ) -> list[Trial]:
        earlier = [each for trial in trials for each in trial.variants if each.is_fitted]
        pairs = [(trial.baseline.side.spec, trial.cleaned.side.spec) for trial in trials]
        key = *pairs, *opened.items(), briefly
        if key not in self._with_columns:
            self._with_columns[key] = Study(
                trials[0].data, pairs, opened=opened, earlier=earlier, with_trees=not briefly
            )
        splits = trials[0].splits
        count = len(splits.first_repeat if briefly else splits)
        return self._with_columns[key].trials(count, earlier, spare_equal=spare_equal)


@mirrored_again()
def rerun(trial: Trial, baseline: Plan, plans: Sequence[Plan]) -> list[Trial]:
    """Run a trial's two systems again on its splits, with other cleanings and no second opinion."""

    def with_plan(run: Run, plan: Plan) -> SystemSpec:
        spec = run.side.spec
        if spec.predictions is not None:
            return spec
        model = model_or_default(spec.settings, trial.data)
        return SystemSpec(System(plan), replace(spec.settings, model=model), spec.cut_off)

    before = with_plan(trial.baseline, baseline)
    pairs = [(before, with_plan(trial.cleaned, plan)) for plan in plans]
    return Study(trial.data, pairs).trials(len(trial.splits))

"""Cleaning, fitting and scoring every side on every split."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..cleaning.changes import Changes, changes_of
from ..cleaning.plan import Plan, run_steps
from ..cleaning.table import Table
from ..errors import hint_on_error
from ..models.external import ExternalModel
from ..models.model import Scored
from .execution.cache import Cache
from .execution.parallel import run_all
from .execution.recognition import key_within_run, unkeyed_baselines
from .fitting.preparation import Prepared, on_split
from .splitting.splits import Split, Splits
from .systems.side import Side, SplitResult, score
from .trial import Run

BASELINE_HINT = "This was the baseline side. If the model needs cleaned data, pass baseline=."


@dataclass(frozen=True)
class SplitResults:
    by_side: dict[int, SplitResult]
    changes: dict[int, Changes]
    """By plan, against the first."""
    is_fitted: bool = True


@dataclass(frozen=True)
class Experiment:
    """The first side has the baseline's cleaning. Sides that share a plan share its run."""

    sides: Sequence[Side]
    cache: Cache
    known_as: dict[int, str] = field(default_factory=dict)
    """By position, the keys of models that were recognised on the first split."""
    spares_equal: bool = False
    """Whether to fit nothing on a split in which the first two sides get the same data."""

    @property
    def plans(self) -> list[Plan]:
        return list({id(side.plan): side.plan for side in self.sides}.values())

    def run_job(
        self, job: Callable[[Any], Any], items: Sequence[Any], seconds_each: float = 0
    ) -> list[Any]:
        """Run a job on each item, in threads or processes as the sides' code allows."""
        plans = self.plans
        models = [side.model for side in self.sides if side.model and side.is_trained]
        is_thread_safe = all(plan.is_thread_safe for plan in plans)
        is_thread_safe &= all(model.is_thread_safe for model in models)
        try:
            return run_all(
                job,
                items,
                n_jobs=self.sides[0].settings.n_jobs,
                thread_safe=is_thread_safe,
                title=self.sides[-1].name if len(plans) <= 2 else f"{len(plans) - 1} cleanings",
                seconds_each=seconds_each,
            )
        except BaseException:  # other threads may still be waiting for processes
            for model in models:
                if isinstance(model, ExternalModel):
                    model.stop()
            raise
        finally:
            self.cache.trim()

    def begin(self, first: Split) -> list[SplitResults]:
        """Run the first split by itself, if that can spare a baseline its other fits."""
        if not (hashes := unkeyed_baselines(self.sides)):
            return []
        (results,) = self.run_job(self.on_split, [first])
        for position, pickled in hashes.items() if results.is_fitted else ():
            self.known_as[position] = key_within_run(pickled, results.by_side[position])
        return [results]

    def on_split(self, split: Split) -> SplitResults:
        tables = self.clean(split)
        # A comparison's cleaning is checked before any fit. A sweep holds one table at a time.
        return self.score(list(tables) if len(self.plans) <= 2 else tables, split)

    def clean(self, split: Split) -> Iterator[Table]:
        """Yield each plan's table. Plans with one start share it, and so what is detected in it."""
        starts: dict[Table, Table] = {}
        for plan in self.plans:
            if plan.start not in starts:
                starts[plan.start] = on_split(plan.start, split)
            yield run_steps(plan.per_split, starts[plan.start])

    def score(self, tables: Iterable[Table], split: Split) -> SplitResults:
        changes: dict[int, Changes] = {}
        given: Iterable[tuple[int, Prepared | None]] = self._prepare(tables, split, changes)
        if self.spares_equal:
            given = list(given)
            unfitted = self._score(given, split, fit=False)
            if unfitted[0].key == unfitted[1].key:
                return SplitResults(unfitted, changes, is_fitted=False)
        return SplitResults(self._score(given, split), changes)

    def _prepare(
        self, tables: Iterable[Table], split: Split, changes: dict[int, Changes]
    ) -> Iterator[tuple[int, Prepared | None]]:
        """Yield each side's position and what its model gets, and fill in the plans' `changes`."""
        test = split.test
        for number, (plan, table) in enumerate(zip(self.plans, tables, strict=True)):
            if not number:
                baseline = table
            elif not split.repeat:  # one repeat tests every row, which shows what was changed
                trained = split.train if len(split.train) else test
                changes[number] = changes_of(table, trained, test, before=baseline)
            prepared: dict[str, Prepared] = {}
            for position, side in enumerate(self.sides):
                if side.plan is not plan or (split.repeat and side.first_repeat_only):
                    continue
                options = repr((side.settings.dropped, side.settings.class_weight))
                if side.fixed is None and options not in prepared:
                    prepared[options] = Prepared(side.name, table, test, side.settings)
                yield position, prepared.get(options)

    def _score(
        self, given: Iterable[tuple[int, Prepared | None]], split: Split, fit: bool = True
    ) -> dict[int, SplitResult]:
        results = {}
        done: dict[int, dict[str, Scored]] = defaultdict(dict)
        for position, prepared in given:
            side = self.sides[position]
            if side.fixed is not None:
                results[position] = replace(side.fixed, output=side.fixed.output.take(split.test))
                continue
            assert side.model is not None
            assert prepared is not None
            known = done[id(side.model)]
            known.update(side.known)
            known_as = self.known_as.get(position)
            is_baseline = len(self.plans) > 1 and side.plan is self.sides[0].plan
            is_uncleaned = is_baseline and side.spec.cleaning is None
            with hint_on_error(BASELINE_HINT if is_uncleaned else None, first=True):
                results[position] = score(
                    prepared, side.model, side.settings, self.cache, known, known_as, fit=fit
                )
        return results

    def gather(self, splits: Splits, results: Sequence[SplitResults]) -> dict[Side, Run]:
        """Join each side's results over the splits."""
        numbers = {id(plan): number for number, plan in enumerate(self.plans)}
        runs = {}
        for position, side in enumerate(self.sides):
            number = numbers[id(side.plan)]
            runs[side] = Run.of(
                side,
                splits.first_repeat if side.first_repeat_only else splits,
                [each.by_side[position] for each in results if position in each.by_side],
                [each.changes[number] for each in results if number in each.changes],
            )
        return runs

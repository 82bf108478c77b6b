"""The protocol of Guha et al. (ICDE 2023): its splits, and its baseline for each kind of error."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import chain

import numpy as np

from ..arrays import Array
from ..checks.judging.readings import Readings
from ..checks.unsaid.gathering import evidence_of
from ..cleaning.builtin.missing import MissingValues
from ..cleaning.builtin.repairs import Impute
from ..cleaning.detect_repair import Cleaning
from ..cleaning.plan import Plan
from ..cleaning.table import Table
from ..data.parsed import ParsedData
from ..errors import DataError, UsageError
from ..evaluation.experiment import Experiment, SplitResults
from ..evaluation.splitting.splits import Split, Splits, require_both_outcomes, roles_of, sample
from ..evaluation.study import Pair
from ..evaluation.systems.setup import SideBuilder, cache_of, require_labels
from ..evaluation.trial import Trial, union
from ..models.factory import is_frozen
from ..models.problem import INNER_FOLDS
from ..search.standard import LABELS, OUTLIERS, classify
from ..settings import Settings
from .evidence import PaperEvidence

ROWS = 15_000
SPLITS = 20
SEEDS = 5
TEST_SHARE = 0.3


class _CompleteTraining:
    """Drops incomplete training rows. Test rows need a decision, so they are filled."""

    name = "dropping incomplete training rows"
    is_thread_safe = True

    def apply(self, table: Table) -> Table:
        kept = np.flatnonzero(_is_complete(table) | ~table.training)
        return Cleaning(MissingValues(), Impute("mean", "dummy")).apply(table).take(kept)


def _is_complete(table: Table) -> Array:
    return table.features.notna().all(axis=1).to_numpy()


def read_paper_trials(data: ParsedData, pairs: Sequence[Pair]) -> list[tuple[Trial, Readings]]:
    """Run each family of cleanings, which address one kind of error, against its own baseline."""
    require_labels(data)
    families: dict[str, list[Pair]] = {}
    for pair in pairs:
        families.setdefault(classify(pair[1].cleaning)["error"], []).append(pair)
    results = {}
    for error, members in families.items():
        size = len({id(system.cleaning) for _, system in members})
        for pair, trial in zip(members, _run_family(data, error, members), strict=True):
            evidence = evidence_of(trial)
            given = {each.name: getattr(evidence, each.name) for each in fields(evidence)}
            results[pair] = trial, Readings(PaperEvidence(**given, family=size))
    return [results[pair] for pair in pairs]


def _run_family(data: ParsedData, error: str, pairs: Sequence[Pair]) -> list[Trial]:
    specs = union(pairs)
    settings = specs[0].settings
    builder = SideBuilder(data, specs, min(len(data.rows), settings.max_rows or ROWS))
    if any(spec.predictions is not None or is_frozen(spec.settings) for spec in specs):
        raise UsageError("protocol='paper' trains both sides, so it takes no untrained system.")
    rows = data.rows
    sides = {spec: builder.side(spec) for spec in specs}
    if specs[0].cleaning is None:
        rows, plan = setting_for(error, Table.of(data, settings.seed))
        sides |= {before: replace(sides[before], name=plan.name, plan=plan) for before, _ in pairs}
    draws = paper_splits(data, rows, settings)
    experiment = Experiment(list(sides.values()), cache_of(settings))
    by_draw = experiment.run_job(partial(_on_draw, experiment), draws)
    runs = experiment.gather(Splits(chain(*draws)), list(chain(*by_draw)))
    return [Trial(data, runs[sides[before]], runs[sides[after]]) for before, after in pairs]


def _on_draw(experiment: Experiment, draw: Sequence[Split]) -> list[SplitResults]:
    """Clean one split once, and fit it under each of its seeds."""
    tables = list(experiment.clean(draw[0]))

    def reseeded(table: Table, split: Split) -> Table:
        folds = np.where(table.rows < 0, -1, split.roles[table.rows])
        return replace(table, folds=folds, seed=split.seed)

    return [experiment.score([reseeded(t, split) for t in tables], split) for split in draw]


def setting_for(error: str, source: Table) -> tuple[Array, Plan]:
    """The rows that are studied for this kind of error, and the baseline."""
    rows = source.data.rows
    if error not in (OUTLIERS, LABELS):
        return rows, Plan(_CompleteTraining.name, source, [_CompleteTraining()])
    if not len(complete := rows[_is_complete(source)[rows]]):
        raise DataError(
            f"protocol='paper' studies {error} in complete rows alone, and there are none. "
            "Leave the emptiest columns out of features=."
        )
    return complete, Plan("no cleaning of the complete rows", source, [])


def paper_splits(data: ParsedData, rows: Array, settings: Settings) -> list[list[Split]]:
    """Fresh samples, each split 70/30 and listed once per seed. A seed draws the tuning folds.

    More splits or seeds leave the earlier ones as they are, so a longer run reuses a shorter one.
    """
    if data.times is not None or data.holdout is not None:
        raise UsageError("protocol='paper' splits at random, so it cannot honour time= or test=.")
    seeds = settings.n_seeds or SEEDS
    draws: list[list[Split]] = []
    for number in range(settings.n_splits or SPLITS):
        rng = np.random.default_rng([settings.seed, number])
        drawn = sample(data, rows, settings.max_rows or ROWS, rng)
        test = sample(data, drawn, round(TEST_SHARE * len(drawn)), rng)
        train = np.setdiff1d(drawn, test)
        require_both_outcomes(data, train, INNER_FOLDS)
        draws.append([])
        for seed in range(seeds):
            roles = roles_of(data, train, test, rng)
            draws[-1].append(Split(number * seeds + seed, 0, int(rng.integers(2**31)), roles))
    return draws

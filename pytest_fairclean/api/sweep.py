"""`sweep`: many cleanings and models against one baseline."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from ..checks.call import announced, call_settings, refuse_unused
from ..checks.judging.defaults import metrics_for
from ..checks.judging.gates import Gate, limits_of
from ..checks.judging.groups import EVERYONE_ELSE
from ..checks.result import Result, uses
from ..checks.scopes.scope import Scope
from ..checks.systems.comparison import TABLE_COLUMNS
from ..checks.systems.judged import as_table
from ..cleaning.stray_words import parsed_for
from ..data.dataset import Dataset
from ..errors import UsageError
from ..paper.evidence import NoAssertions, not_a_gate
from ..report.records.checks import Check
from ..report.wording import text
from ..report.wording.units import Units
from ..search.candidates import Candidate, Grid, findings_of
from ..search.choice import Ranking
from ..search.impact import impact_of
from ..search.scoped import each_scoped, rank_in_scope
from ..search.standard import classify
from ..stats.metrics import Rate, metrics_named
from .comparison import Comparison
from .protocols import candidates_of, paper_stages


def sweep(
    data: Dataset,
    cleanings: Iterable[Any],
    *,
    models: Any = None,
    baseline: Any = None,
    **settings: Any,
) -> "Sweep":
    """Compare every cleaning, under every model, with one shared baseline on the same splits.

    Args:
        data: As for `compare`.
        cleanings: A list of cleanings or systems, or a dict that gives each a name.
        models: Likewise for models. The first is the one that `best` measures all others against.
        baseline: As for `compare`.
        settings: As for `compare`.

    Example:
        sweep(loans, standard_cleanings()).best("equal_opportunity")
    """
    if models is not None and "model" in settings:
        raise UsageError("Give model or models, not both.")
    table = parsed_for(data, cleanings, baseline)
    chosen = call_settings(settings)
    grid = Grid(cleanings, models, baseline, chosen)
    refuse_unused(settings, table, [spec for pair in grid.pairs for spec in reversed(pair)])
    if chosen.protocol == "paper":
        return announced(PaperSweep(grid.candidates(paper_stages(table, grid.pairs))))
    return announced(Sweep(candidates_of(table, grid)))


class Choice:
    """What `Sweep.best` found. It is false, and its `cleaning` is None, if nothing is safe."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._best = ranking.best

    def __bool__(self) -> bool:
        return self._best is not None

    def __repr__(self) -> str:
        return f"<Choice: {self.name or 'none'}>"

    def __str__(self) -> str:
        return text.message(self._ranking.check)

    @property
    def cleaning(self) -> Any:
        """The chosen cleaning, as it was given to the sweep."""
        return self._best and self._best.cleaning

    @property
    def model(self) -> Any:
        """The chosen model, as it was given to the sweep."""
        return self._best and self._best.model

    @property
    def name(self) -> str | None:
        """The cleaning's name in the sweep's tables."""
        return self._best.name if self._best else None

    @property
    def reason(self) -> str:
        """The choice in words."""
        return self._ranking.reason

    @cached_property
    def comparison(self) -> Comparison | None:
        """The chosen candidate against the first model's baseline."""
        best = self._best
        return Comparison(*best.against_reference, best.further) if best else None

    def table(self) -> pd.DataFrame:
        """List each candidate with its gravest finding: the best first, then the closest."""
        return self._ranking.table()


class Sweep(Result):
    """Every candidate's decisions, as `sweep` returns them.

    Only a choice fits further, where the best candidate may owe its place to lucky fits.
    The arguments that `Comparison.assert_not_worse` has too mean the same here.
    """

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self._candidates = candidates
        self._scale = candidates[0].against_own_model[1].evidence.outcomes.scale

    def __repr__(self) -> str:
        return f"<Sweep: {len(self._candidates)} candidates>"

    @uses
    def table(
        self,
        *metrics: str | Rate,
        tolerance: float = 0,
        rule_out: float | None = None,
        rule_out_people: int | None = None,
        thresholds: Iterable[float] | None = None,
        adjusted: bool = False,
    ) -> pd.DataFrame:
        """Join each candidate's `Comparison.table`. Unlike `best`, this judges each on its own."""
        scope = Scope.of(thresholds, adjusted)
        gate = self._gate(metrics, tolerance, rule_out, rule_out_people, scope)
        scoped = each_scoped([each.against_own_model for each in self._candidates], gate, scope)
        judged = findings_of([each.readings for each in scoped], gate)
        tables = [
            own.table(findings, as_table(findings, TABLE_COLUMNS, self._scale))
            for own, findings in zip(scoped, judged, strict=True)
        ]
        rows = [
            candidate.names | row
            for candidate, table in zip(self._candidates, tables, strict=True)
            for row in table.to_dict("records")
        ]
        return pd.DataFrame(rows)

    @uses
    def cases(self, *metrics: str | Rate) -> pd.DataFrame:
        """List what `impact` counts: each verdict on fairness, beside that on accuracy."""
        if metrics and all(metric.is_overall for metric in metrics_named(metrics)):
            raise UsageError("Name a metric of fairness, such as 'equal_opportunity'.")
        score = self._candidates[0].against_own_model[0].data.task.score
        table = self.table(*metrics, *[score] * bool(metrics))
        table = table[table["opinion"].isna() & (table["group"] != EVERYONE_ELSE)]
        keys = ["cleaning", "model"]
        is_overall = table["attribute"].isna()
        kinds = pd.DataFrame([each.names | classify(each.steps) for each in self._candidates])
        fairness = table.loc[~is_overall, [*keys, *TABLE_COLUMNS[:4], "verdict"]]
        accuracy = table.loc[is_overall & (table["metric"] == score), [*keys, "verdict"]]
        cases = kinds.merge(fairness.rename(columns={"verdict": "fairness"}), on=keys)
        return cases.merge(accuracy.rename(columns={"verdict": "accuracy"}), on=keys)

    @uses
    def impact(self, *metrics: str | Rate, by: str | None = None) -> pd.DataFrame:
        """Count the paper's 3 x 3 table of fairness (rows) against accuracy (columns).

        `by` gives one such table for each model, metric, error, detector, repair or attribute.
        """
        return impact_of(self.cases(*metrics), by)

    @uses
    def best(
        self,
        *metrics: str | Rate,
        tolerance: float = 0,
        rule_out: float | None = None,
        rule_out_people: int | None = None,
        prefer: str = "accuracy",
        thresholds: Iterable[float] | None = None,
        adjusted: bool = False,
    ) -> Choice:
        """Choose among the candidates that are shown not to worsen the metrics.

        Among many candidates one may look safe by luck, so each needs more evidence than alone.

        Args:
            metrics, tolerance, rule_out, rule_out_people: As for `Comparison.assert_not_worse`.
            thresholds, adjusted: Likewise.
            prefer: "accuracy" takes the most accurate. "fairness" takes the one whose largest gap
                is smallest, and gives a bound on that gap which allows for the choice.
        """
        scope = Scope.of(thresholds, adjusted)
        return Choice(
            self._rank(
                self._gate(metrics, tolerance, rule_out, rule_out_people, scope), prefer, scope
            )
        )

    def _default_check(self) -> Check:
        return self._check_of(self.assert_any_safe)

    @uses
    def assert_any_safe(
        self,
        *metrics: str | Rate,
        tolerance: float = 0,
        rule_out: float | None = None,
        rule_out_people: int | None = None,
        prefer: str = "accuracy",
        thresholds: Iterable[float] | None = None,
        adjusted: bool = False,
    ) -> None:
        """Fail unless `best`, given the same arguments, finds a candidate."""
        __tracebackhide__ = True
        scope = Scope.of(thresholds, adjusted)
        gate = self._gate(metrics, tolerance, rule_out, rule_out_people, scope)
        self._conclude(self._rank(gate, prefer, scope).check)

    def _gate(
        self,
        metrics: Sequence[str | Rate],
        tolerance: float,
        rule_out: float | None,
        rule_out_people: int | None,
        scope: Scope,
    ) -> Gate:
        data = self._candidates[0].against_own_model[0].data
        limits = limits_of(tolerance, rule_out, Units(self._scale, data.limits_in), rule_out_people)
        return Gate(metrics_for(data, scope.named(metrics, data)), limits)

    def _rank(self, gate: Gate, prefer: str, scope: Scope) -> Ranking:
        return rank_in_scope(self._candidates, gate, prefer, scope)


class PaperSweep(NoAssertions, Sweep):
    """A sweep under the paper's protocol, which has tables and no choice."""

    def _rank(self, *_: Any, **__: Any) -> Ranking:
        raise not_a_gate()

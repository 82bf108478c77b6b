"""Judging as the paper does, by t-tests over runs. That reproduces the study, and gates nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..checks.judging.evidence import Evidence
from ..checks.judging.pending import Pending
from ..data.groups.attributes import Attribute
from ..errors import UsageError
from ..stats.estimates import Estimates, Measure
from ..stats.metrics import Metric, Rate
from ..stats.verdicts import Judgement, Limits
from .t_tests import estimate_over_runs, signed_growth, t_tests

_WHY_NOT = (
    "The p-values of protocol='paper' are too small, and it counts a gap that swings far to the "
    "other side as better."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class PaperEvidence(Evidence):
    family: int
    """How many cleanings the tests are corrected for."""

    def gap_changes(self, metric: Metric) -> list[Pending]:
        if len(metric.rates) > 1 or not metric.rates[0].higher_is_better:
            raise _not_in_paper(metric.name)
        return self.gaps(metric, signed_growth, signed=signed_growth)

    def judgements(
        self, pending: Sequence[Pending], limits: Limits, alpha: float, of_change: bool
    ) -> list[Judgement]:
        intervals = [each.interval for each in pending]
        return t_tests(intervals, limits, alpha / self.family, self.outcomes.repeats)

    def _estimate(self, attribute: Attribute, measures: tuple[Measure, ...]) -> Estimates:
        rates = [each for each in measures if isinstance(each, Rate)]
        if not rates:
            raise _not_in_paper("roc_auc")
        return estimate_over_runs(self.outcomes, rates, attribute.codes, len(attribute.groups))


class NoAssertions:
    """Makes a result refuse its assertions, and show its table in their place."""

    table: Any

    def __str__(self) -> str:
        return f"{self.table().to_string()}\n{_WHY_NOT}"

    def _repr_html_(self) -> str:
        return f"{self.table().to_html()}<p>{_WHY_NOT}</p>"

    def _check(self, gate: Any) -> Any:
        raise not_a_gate()


def not_a_gate() -> UsageError:
    return UsageError(f"{_WHY_NOT} It cannot gate or choose. Read table(), or leave it out.")


def _not_in_paper(what: str) -> UsageError:
    return UsageError(f"The paper has no test of {what}. Leave out protocol='paper'.")

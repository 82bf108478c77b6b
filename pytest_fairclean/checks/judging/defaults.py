"""What an assertion measures, given the names in its call and the kind of data."""

from collections.abc import Sequence
from dataclasses import replace

from ...data.parsed import ParsedData
from ...stats.amounts import BIAS, PREDICTION, Mean
from ...stats.estimates import Measure
from ...stats.metrics import Metric, Rate, metrics_named, rates_named


def metrics_for(data: ParsedData, names: Sequence[str | Rate]) -> list[Metric]:
    """Look up the named metrics, or else the default ones that the data allows."""
    metrics = metrics_named(names or data.task.default_metrics(data.has_labels))
    return [_directed(data, metric) for metric in metrics]


def own_rates_for(data: ParsedData, name: str | Rate | None) -> list[Metric]:
    """Look up what each group must not lose: the named rate or mean, or else the default one."""
    if name is None:
        name = data.task.group_figures[not data.has_labels]
    return [_directed(data, Metric(each.name, (each,))) for each in rates_named(name)]


def _directed(data: ParsedData, metric: Metric) -> Metric:
    """Let higher predictions count as a gain or a loss, as `favorable=` says."""

    def directed(rate: Measure) -> Measure:
        if not (isinstance(rate, Mean) and rate in (BIAS, PREDICTION)):
            return rate
        return replace(rate, higher_is_better=data.higher_is_favorable)

    return replace(metric, rates=tuple(map(directed, metric.rates)))

"""What an assertion measures, given the names in its call and the kind of data."""

from collections.abc import Sequence
from dataclasses import replace

from ...data.parsed import ParsedData
from ...stats.amounts import BIAS, PREDICTION
from ...stats.metrics import Measure, Metric, Rate, metrics_named, rates_named


def metrics_for(data: ParsedData, names: Sequence[str | Rate]) -> list[Metric]:
    """Look up the named metrics, or else the default ones that the data allows."""
    if names:
        return [_directed(data, metric) for metric in metrics_named(names)]
    if not data.has_labels:
        return metrics_for(data, ["mean_parity" if data.is_regression else "demographic_parity"])
    if data.is_regression:
        return metrics_for(data, ["bias_parity", "error_parity", "mae"])
    return metrics_named([])


def own_rates_for(data: ParsedData, name: str | Rate | None) -> list[Metric]:
    """Look up what each group must not lose: the named rate or mean, or else the default one."""
    if name is None and data.is_regression:
        name = "bias" if data.has_labels else "mean_prediction"
    elif name is None:
        name = "recall" if data.has_labels else "selection_rate"
    return [_directed(data, Metric(each.name, (each,))) for each in rates_named(name)]


def _directed(data: ParsedData, metric: Metric) -> Metric:
    """Let higher predictions count as a gain or a loss, as `favorable=` says."""

    def directed(rate: Measure) -> Measure:
        if rate not in (BIAS, PREDICTION):
            return rate
        return replace(rate, higher_is_better=data.higher_is_favorable)

    return replace(metric, rates=tuple(map(directed, metric.rates)))

"""Printing how often something happened."""

import pandas as pd
from scipy.stats import binomtest


def counted(events: pd.Series) -> str:
    """Give a count, its share and Wilson's 95% interval. Missing values are no trials."""
    events = events.dropna().astype(bool)
    if events.empty:
        return ""
    low, high = binomtest(events.sum(), len(events)).proportion_ci(method="wilson")
    return f"{events.sum()} of {len(events)}, {events.mean():.1%} ({low:.1%} to {high:.1%})"


def print_counts(found: pd.DataFrame, by: str, columns: list[str]) -> None:
    """Print each column's count for each value of `by`, and for all."""
    parts = [*found.groupby(by, sort=False), ("all", found)]
    table = {name: {column: counted(part[column]) for column in columns} for name, part in parts}
    print(pd.DataFrame(table).T.to_string())

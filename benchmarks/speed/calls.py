"""Seconds for each public call on each table, from an empty cache and with one repeat."""

from pytest_fairclean import (
    Dataset,
    FairCleaningSearch,
    IQROutliers,
    IsolationForestOutliers,
    LabelErrors,
    MissingValues,
    audit,
    compare,
    inject_errors,
    standard_cleanings,
    sweep,
)
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.evaluation.execution.cache import memory

from .fits import timed
from .gates import FIVE
from .tables import table


def cap_and_fill(frame, columns):
    numbers = frame[columns]
    frame[columns] = numbers.clip(upper=numbers.quantile(0.99), axis=1).fillna(numbers.median())
    return frame.sort_values(columns[0]).reset_index(drop=True)


def _calls(frame, roles):
    data = Dataset(frame, **roles)
    numbers = list(parsed(data).raw[parsed(data).features.columns].select_dtypes("number"))
    search = FairCleaningSearch(list(FIVE.values()), repeats=1, fallback=True)
    yield "Dataset", lambda: Dataset(frame, **roles)
    for detector in MissingValues(), IQROutliers(), IsolationForestOutliers(), LabelErrors():
        yield f"audit {detector.name}", lambda each=detector: audit(data, each).table()
    yield "function", lambda: compare(data, lambda f: cap_and_fill(f, numbers), repeats=1).table()
    result = compare(data, FIVE["iqr mean"], repeats=1)
    if len(numbers) < 50:  # it refits for every changed column
        yield "explain", lambda: str(result.explain("equal_opportunity"))
    yield "inject_errors", lambda: inject_errors(data, "missing", rate=0.1)
    yield "sweep", lambda: sweep(data, standard_cleanings(), repeats=1).best()
    yield "search", lambda: search.fit(data)
    yield "predict", lambda: search.predict(frame)


def every_call(folder):
    for name in "german", "adult", "credit", "wide", "high-cardinality":
        row = {"work": name}
        for title, call in _calls(*table(name, folder)):
            memory.clear()
            row[title] = timed(call)[0]
        yield row

"""How far the figures of single fits lie apart, and how far their test rows alone would put them.

An interval is about the average of many fits. The one fit that ships has luck of its own, which
moves many people at once. It shows as what the first spread has beyond the second.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Array
from .estimates import UNSEEN_CHANGES, Estimates, Measure, Outcomes


class _Repeat(NamedTuple):
    figures: Array
    """By series and group."""
    people: Array
    """Likewise, but as rows."""
    steps: Array
    """Likewise: how far one unit of weight moves the figure."""
    influence: sparse.csr_array
    """By source row, and by series and group."""
    folds: Array
    """By source row."""


def degrees_of_freedom(outcomes: Outcomes, is_refit: bool) -> int:
    """Count the independent contrasts between fits. Periods differ anyway, so they give none."""
    if outcomes.fold is None or not len(outcomes.fold):
        return 0
    return outcomes.repeats - 1 if is_refit else outcomes.repeats * int(outcomes.fold.max())


def spreads(
    outcomes: Outcomes, rates: Sequence[Measure], codes: Array, n: int, is_refit: bool
) -> list[Estimates]:
    """Estimate the figures twice: with the covariance between fits, and with that of their rows.

    Refits differ only in their seeds. Other repeats are compared fold by fold.
    """
    assert outcomes.fold is not None
    fits = int(outcomes.fold.max()) + 1
    repeats = list(_repeats(outcomes, rates, codes, n))
    figures = np.array([each.figures for each in repeats])
    influences = [each.influence for each in repeats]
    if is_refit:
        between = np.cov(np.nan_to_num(figures).reshape(len(repeats), -1), rowvar=False)
        mean = sum(influences) / len(repeats)
        of_rows = np.sum(
            [_squares(each - mean, outcomes.person_ids) for each in influences], axis=0
        )
        of_rows /= len(repeats) - 1
    else:
        between = np.mean([_squares(each.influence, each.folds) for each in repeats], axis=0)
        between *= fits / (fits - 1)
        of_rows = np.mean([_squares(each, outcomes.person_ids) for each in influences], axis=0)
    values = figures.mean(axis=0)
    series = len(values)
    # A few people who happen to change in one split are no sign of luck.
    weight = 1 if outcomes.weight is None else outcomes.weight.mean()
    least = UNSEEN_CHANGES * (fits * weight * np.nan_to_num(repeats[0].steps)) ** 2
    return [
        Estimates(
            values,
            fits * np.reshape(covariance, values.shape * 2),
            floor=floor,
            people=repeats[0].people,
            third_moments=np.zeros((series, series, series, n)),
        )
        for covariance, floor in ((between, np.zeros_like(least)), (of_rows, least))
    ]


def _repeats(
    outcomes: Outcomes, rates: Sequence[Measure], codes: Array, n: int
) -> Iterator[_Repeat]:
    codes = np.where(codes < 0, n, codes.astype(np.intp))
    for number in range(outcomes.repeats):
        own = outcomes.among(outcomes.repeat == number)
        if number:
            own = replace(own, repeat=np.zeros_like(own.repeat))
        by_side = zip(*(rate.series(own, codes, n) for rate in rates), strict=True)
        by_repeat, values, steps, rows = map(
            np.array, zip(*chain.from_iterable(by_side), strict=True)
        )
        groups = codes[own.scored]
        columns = n * np.arange(len(values)) + groups[:, None] % n
        ends = np.zeros(len(codes) + 1, dtype=np.intp)
        ends[own.scored + 1] = len(values)
        entries = (values * (groups < n)).T.ravel(), columns.ravel(), ends.cumsum()
        influence = sparse.csr_array(entries, shape=(len(codes), n * len(values)))
        folds = np.zeros(len(codes), dtype=np.intp)
        assert own.fold is not None
        folds[own.row] = own.fold
        yield _Repeat(by_repeat[:, 0], rows, steps, influence, folds)


def _squares(influence: sparse.csr_array, clusters: Array) -> Array:
    """Add up the rows of each cluster, and then the products of those sums."""
    rows = len(clusters)
    members = sparse.csc_array((np.ones(rows), clusters, np.arange(rows + 1)))
    sums = members.tocsr() @ influence
    return (sums.T @ sums).toarray()

import tracemalloc
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest

from pytest_fairclean import (
    Cleaning,
    DataError,
    FlipLabels,
    ShapleyLabelErrors,
    UsageError,
    audit,
    inject_errors,
)
from pytest_fairclean.cleaning.builtin.shapley import shapley_values
from pytest_fairclean.data.columns.tidy import tidy_column
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.data.generated import applicants
from pytest_fairclean.models.builtin.encoding import Encoder
from pytest_fairclean.models.builtin.neighbours import Points

from ...support import dataset, quick


def brute_force(count, utility):
    """Shapley values by their definition."""
    values = np.zeros(count)
    for row in range(count):
        others = [each for each in range(count) if each != row]
        for size in range(count):
            for subset in combinations(others, size):
                gain = utility([*subset, row]) - utility(list(subset))
                values[row] += gain / (count * comb(count - 1, size))
    return values


def votes(train, marks, asked, k):
    """For each asked point, the share of k votes that its nearest marked rows give."""
    nearest = np.linalg.norm(asked[:, None] - train, axis=2).argsort(axis=1)[:, :k]
    return marks[nearest].sum(axis=1) / k


def encoded(count, rng):
    frame = pd.DataFrame(rng.normal(size=(count, 2)))
    frame["kind"] = tidy_column(pd.Series(rng.choice(list("abc"), count)), "kind")
    rows = np.arange(count)
    return frame, Encoder(frame, rows).encode(frame, rows)


@pytest.mark.parametrize(("count", "k"), [(1, 1), (2, 5), (5, 1), (6, 2), (7, 3), (7, 7), (8, 10)])
def test_values_match_brute_force(count, k):
    rng = np.random.default_rng([count, k])
    _, features = encoded(count + 4, rng)
    dense, points, rows = features.dense(), Points.of(features), np.arange(count + 4)
    labels, stakes = rows[:count] % 3 != 1, rng.normal(size=4)
    expected = brute_force(
        count, lambda chosen: stakes @ votes(dense[chosen], labels[chosen], dense[count:], k)
    )
    found = shapley_values(points[rows[:count]], labels, points[rows[count:]], stakes, k, seed=0)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_labels_that_were_flipped_against_a_group_weigh_most_on_its_gap():
    frame = applicants(2000, shift=0)
    clean = dataset(frame, features=["income", "debt", "sex"])
    data = inject_errors(clean, "favorable_labels", rate={"female": 0.25})
    top = quick(data, []).explain("equal_opportunity").training_rows.head(50)
    flipped = parsed(data).labels != parsed(clean).labels
    assert flipped.mean() < 0.06
    assert flipped[top["row"]].mean() > 0.5


def test_memory_does_not_grow_with_the_number_of_pairs():
    points = Points.of(encoded(3000, np.random.default_rng(0))[1])
    tracemalloc.start()
    shapley_values(points, np.arange(3000) % 2 == 0, points, np.ones(3000), 10, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 3000 / 2


def test_the_detector_flags_the_rows_whose_brute_force_value_is_negative():
    rng = np.random.default_rng(0)
    frame, features = encoded(14, rng)
    dense, labels, folds = features.dense(), rng.random(14) < 0.5, np.arange(14) % 2
    values = np.zeros(14)
    for fold in 0, 1:
        train, asked = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

        def right_votes(chosen, rows=train, asked=asked):
            return sum(
                votes(dense[rows[chosen]], labels[rows[chosen]] == labels[each], dense[[each]], 2)
                for each in asked
            ).item()

        values[train] = brute_force(7, right_votes)
    assert 0 < (values < -1e-9).sum() < 14
    found = ShapleyLabelErrors(k=2).suspect(frame, pd.Series(labels), folds)
    np.testing.assert_array_equal(found, values < -1e-9)


def test_the_detector_finds_flipped_labels_and_is_a_repeatable_cleaning():
    frame = applicants(900)
    frame["repaid"] = np.where(frame["income"] > 48, "yes", "no")
    data = inject_errors(dataset(frame, features=["income", "debt"]), "labels", rate=0.1)
    table = audit(data, ShapleyLabelErrors()).table()
    assert table.filter(regex="precision|recall").min(axis=None) > 0.6
    first, second = (quick(data, Cleaning(ShapleyLabelErrors(), FlipLabels())) for _ in range(2))
    pd.testing.assert_frame_equal(first.predictions, second.predictions)
    assert first.table("accuracy")["verdict"][0] != "unchanged"


def test_bad_input_is_refused():
    with pytest.raises(UsageError, match="k must be a whole number"):
        ShapleyLabelErrors(k=0)
    with pytest.raises(UsageError, match="validation_rows must be"):
        ShapleyLabelErrors(validation_rows=0.2)
    with pytest.raises(DataError, match="more than k=50"):
        audit(dataset(applicants(40)), ShapleyLabelErrors(50))

"""The paper's protocol, and the command that reruns its study."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from examples.paper import __main__ as command
from examples.paper import tables
from pytest_fairclean import Cleaning, Impute, IQROutliers, UsageError, compare, sweep

from ..support import FILL, dataset, loans

PAPER = {"protocol": "paper", "n_splits": 3, "n_seeds": 2, "max_rows": 1000}
FRAME = loans(2000)
OUTLIERS = Cleaning(IQROutliers(k=0.2), Impute())


def t_test(result):
    """SciPy's paired test of the signed recall gap."""
    rows = result.predictions.query("label")
    groups = [FRAME["sex"].to_numpy()[rows["row"]], "repeat"]
    recall = rows.groupby(groups)[["baseline", "cleaned"]].mean()
    gaps = recall.loc["male"] - recall.loc["female"]
    return ttest_rel(gaps["cleaned"], gaps["baseline"])


def test_verdicts_are_paired_t_tests_corrected_within_a_kind_of_error():
    result = compare(dataset(FRAME), OUTLIERS, **PAPER)
    expected, alone = t_test(result), result.table("equal_opportunity").iloc[0]
    assert alone["p_value"] == pytest.approx(expected.pvalue)
    assert [alone["low"], alone["high"]] == pytest.approx(list(expected.confidence_interval()))

    cleanings = [OUTLIERS, FILL, Cleaning(IQROutliers(), Impute("median"))]
    table = sweep(dataset(FRAME), cleanings, **PAPER).table("equal_opportunity")
    assert list(table["cleaning"]) == [each.name for each in cleanings]
    assert list(table.loc[0, ["low", "high"]]) == pytest.approx(
        list(expected.confidence_interval(0.975))
    )


def test_for_missing_values_the_baseline_trains_on_complete_rows(fits):
    result = compare(dataset(FRAME), FILL, **PAPER | {"max_rows": 2000, "n_jobs": 1})
    tested = result.predictions.query("repeat == 0")["row"]
    assert len(tested) == 600
    assert (fits[0].n_train, fits[1].n_train) == (len(FRAME.drop(tested).dropna()), 1400)


def test_other_errors_are_studied_in_fresh_samples_of_complete_rows():
    rows = compare(dataset(FRAME), OUTLIERS, **PAPER).predictions.groupby("repeat")["row"].agg(set)
    assert [len(each) for each in rows] == [300] * 6
    assert rows[0] == rows[1] != rows[2]
    assert set.union(*rows) <= set(FRAME.dropna().index)


def test_more_seeds_reuse_the_fits_of_fewer(fits):
    one = compare(dataset(FRAME), FILL, **PAPER | {"n_seeds": 1}).predictions
    two = compare(dataset(FRAME), FILL, **PAPER).predictions
    assert len(fits) == 2 * 3 * 2
    np.testing.assert_array_equal(
        one["cleaned_score"], two[two["repeat"] % 2 == 0]["cleaned_score"]
    )


def test_undersampling_balances_training_rows_alone(fits):
    frame = FRAME.drop(FRAME.query("repaid == 'no'").index[300:])
    result = compare(dataset(frame), FILL, undersample=True, model="log-reg", folds=3, repeats=1)
    assert {problem.labels.mean() for problem in fits} == {0.5}
    assert sum(problem.n_train for problem in fits) == 2 * 2 * 600
    assert len(result.predictions) == len(frame)


def test_the_papers_protocol_gates_and_chooses_nothing():
    result = compare(dataset(FRAME), OUTLIERS, **PAPER)
    many = sweep(dataset(FRAME), [OUTLIERS], **PAPER)
    for call in result.assert_not_worse, result.assert_improves, many.assert_any_safe, many.best:
        with pytest.raises(UsageError, match="p-values of protocol='paper' are too small"):
            call()
    assert "too small" in str(result)


def test_misuse():
    with pytest.raises(UsageError, match="Did you mean 'paper'"):
        compare(dataset(), FILL, protocol="papers")
    with pytest.raises(UsageError, match="is for protocol='paper'"):
        compare(dataset(), FILL, n_seeds=2)
    with pytest.raises(UsageError, match="no test of equalized_odds"):
        compare(dataset(FRAME), FILL, **PAPER).table("equalized_odds")


def test_the_command_writes_the_figure_and_the_tables(paper_folder, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"before\n{tables.START}\nstale\n{tables.END}\nafter\n")
    small = ["--datasets", "german", "--models", "log-reg", "--splits", "2", "--seeds", "1"]
    where = ["--out", str(tmp_path), "--page", str(page)]
    command.main([str(paper_folder), *small, *where, "--protocols", "paper"])
    assert (tmp_path / "figure1.png").read_bytes().startswith(b"\x89PNG")
    flagged = pd.read_csv(tmp_path / "figure1.csv").set_index("detector")
    missing = flagged.loc["missing values", ["reference_rate", "rate"]]
    assert list(missing) == pytest.approx([0.328, 0.205], abs=5e-4)
    assert len(pd.read_csv(tmp_path / "paper.csv")) == 16 * 2
    text = page.read_text()
    assert "stale" not in text
    assert "| published | **51** (4 / 23 / 24) | **128** (21 / 55 / 52) |" in text

"""Sweeps, and choosing among their candidates."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.tree import DecisionTreeClassifier

from benchmarks.selection import population
from pytest_fairclean import (
    Cleaning,
    Dataset,
    Impute,
    IQROutliers,
    UsageError,
    compare,
    standard_cleanings,
    sweep,
)
from pytest_fairclean.context import Context, using
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.report.records.conversion import plain
from tests.support import FILL, QUICK, dataset, loans

RECALL = "equal_opportunity"


@pytest.fixture(scope="module")
def known():
    """Data in which each candidate's true effect is known."""
    frame = population(12_000, 3, np.random.default_rng(0))
    roles = {"label": "repaid", "favorable": True, "sensitive": {"privileged": True}}
    return Dataset(frame, features=["score"], **roles)


def swap(*names):
    return {
        name: lambda rows, name=name: rows[["repaid"]].assign(score=rows[name]) for name in names
    }


@pytest.fixture(scope="module")
def mixed(known):
    return sweep(known, swap("harmful 3", "harmless 0", "harmless 1", "harmless 2"), **QUICK)


def test_each_candidate_is_what_compare_gives():
    data, cleanings = dataset(), [FILL, Cleaning(IQROutliers(), Impute())]
    models = {"linear": "log-reg", "tree": DecisionTreeClassifier(max_depth=3)}
    table = sweep(data, cleanings, models=models, **QUICK).table().set_index(["cleaning", "model"])
    for cleaning in cleanings:
        for name, model in models.items():
            pd.testing.assert_frame_equal(
                table.loc[[(cleaning.name, name)]].reset_index(drop=True),
                compare(data, cleaning, model=model, **QUICK).table(),
            )


def test_nothing_is_fitted_or_detected_twice(fits, monkeypatch):
    detections, fit = [], IQROutliers.fit
    monkeypatch.setattr(IQROutliers, "fit", lambda *given: detections.append(fit(*given)))
    cleanings = [each for each in standard_cleanings() if each.name.startswith(("missing", "IQR"))]
    result = sweep(dataset(loans().dropna()), cleanings, model="log-reg", **QUICK)
    result.table(), result.impact(), result.best()
    # With nothing missing, six cleanings equal the baseline.
    assert (len(fits), len(detections)) == (3 * (1 + 3), 3)


def test_the_standard_cleanings_name_themselves_in_pytest(pytester):
    pytester.makepyfile(
        """
        import pytest
        from pytest_fairclean import standard_cleanings

        @pytest.mark.parametrize("cleaning", standard_cleanings())
        def test_it(cleaning): pass
        """
    )
    ids = [item.callspec.id for item in pytester.inline_genitems()[0]]
    assert len(set(ids)) == 16
    assert {"missing values -> median/dummy", "IQR outliers -> mean"} < set(ids)


def test_impact_counts_the_table(mixed):
    table = mixed.table().query("opinion.isna()").set_index("cleaning")
    effects = table["verdict"].where(table["verdict"].isin(["worse", "better"]), "insignificant")
    is_accuracy = table["metric"] == "accuracy"
    pairs = [(effect, effects[is_accuracy][name]) for name, effect in effects[~is_accuracy].items()]
    impact = mixed.impact()
    assert impact.shape == (3, 3)
    assert impact.stack().to_dict() == {key: pairs.count(key) for key in impact.stack().index}
    assert impact.loc["worse"].sum() > 0
    pd.testing.assert_frame_equal(mixed.impact(by="metric").loc[RECALL], mixed.impact(RECALL))
    with pytest.raises(UsageError, match="Did you mean 'detector'"):
        mixed.impact(by="detectors")


def test_best_is_the_most_accurate_of_the_harmless(mixed):
    choice = mixed.best(RECALL)
    accuracy = mixed.table("accuracy").set_index("cleaning")["cleaned"]
    assert accuracy.idxmax() == "harmful 3"
    safe = list(choice.table().query("safe")["cleaning"])
    assert len(safe) > 1
    assert "harmful 3" not in safe
    assert choice.name == accuracy[safe].idxmax()
    assert choice.model == "log-reg"
    choice.comparison.assert_not_worse(RECALL)


def test_best_widens_the_bound_by_bonferroni(known, mixed):
    alone = mixed.table("accuracy").set_index("cleaning")
    among = mixed.best("accuracy").table().set_index("cleaning").loc[alone.index]
    stricter = sweep(known, swap(*alone.index), alpha=0.05 / 4, **QUICK).table("accuracy")
    np.testing.assert_allclose(among["high"], stricter["high"])
    assert (among["high"] > alone["high"]).all()


def test_what_passes_alone_may_not_pass_among_many(mixed):
    limit = mixed.table(RECALL)["high"].min() + 1e-4
    assert "not worse" in set(mixed.table(RECALL, rule_out=limit)["verdict"])
    choice = mixed.best(RECALL, rule_out=limit)
    assert (bool(choice), choice.cleaning, choice.comparison) == (False, None, None)
    assert "must be ruled out" in choice.reason


def test_the_allowance_never_excuses_what_is_worse_alone(mixed):
    tolerance = mixed.table(RECALL)["low"].max() - 1e-4
    table = mixed.best(RECALL, tolerance=tolerance, rule_out=0.5).table().set_index("cleaning")
    assert table.loc["harmful 3", ["verdict", "safe"]].tolist() == ["worse", False]


def test_a_failure_names_the_closest_and_is_plain_data(known):
    results, checks = [], []
    with using(Context(on_result=results.append, on_check=checks.append)):
        result = sweep(known, swap("harmful 3", "harmful 4"), **QUICK)
        with pytest.raises(AssertionError, match="None of 2 candidates") as failure:
            result.assert_any_safe(RECALL)
    table = result.table(RECALL).set_index("cleaning")
    assert f"The closest is {table['high'].idxmin()}: it worsens" in str(failure.value)
    assert results == [result]
    assert json.loads(json.dumps(plain(checks[0]), allow_nan=False)) == plain(checks[0])


def test_a_pass_by_changing_nothing_says_so(known):
    choice = sweep(known, {**swap("harmful 3"), "fill": FILL, "again": FILL}, **QUICK).best(RECALL)
    assert choice.cleaning is FILL
    assert "only those that change nothing" in choice.reason
    assert "allows for choosing among" not in str(choice)


def test_a_cleaning_that_destroys_the_model_is_never_chosen(known):
    choice = sweep(known, [lambda rows: rows.assign(score=0)], **QUICK).best(RECALL)
    assert not choice
    assert "barely decides" in choice.reason or "guessing" in choice.reason


def test_equal_names_are_told_apart():
    result = sweep(dataset(), [lambda rows: rows, lambda rows: rows.dropna()], **QUICK)
    assert list(result.table("accuracy")["cleaning"]) == ["<lambda>", "<lambda> (2)"]


@pytest.mark.parametrize(
    ("cleanings", "options", "message"),
    [
        ([], {}, "cleanings is empty"),
        (FILL, {}, "list of cleanings"),
        ([FILL, None], {}, "is None"),
        ([FILL, IQROutliers()], {}, "half of a cleaning"),
        ([FILL], {"models": []}, "models is empty"),
        ([FILL], {"models": ["log-reg", "xgbost"]}, "Did you mean 'xgboost'"),
        ([FILL], {"models": ["knn"], "model": "knn"}, "not both"),
    ],
)
def test_misuse_is_refused_before_any_fit(cleanings, options, message, fits):
    with pytest.raises(UsageError, match=message):
        sweep(dataset(), cleanings, **options)
    assert not fits


def test_preferring_fairness_picks_the_smallest_gap_and_widens_its_bound(known, mixed):
    choice = mixed.best(RECALL, prefer="fairness")
    table = choice.table().set_index("cleaning")
    gaps = mixed.table(RECALL).groupby("cleaning")["cleaned"].first().abs()
    assert table["gap"].to_dict() == pytest.approx(gaps.to_dict())
    assert choice.name == gaps[table["safe"]].idxmin()
    assert table["safe"].equals(
        mixed.best(RECALL).table().set_index("cleaning")["safe"][table.index]
    )
    assert "smallest gap" in choice.reason

    decided = choice.comparison.predictions.query("label")
    by_group = decided["cleaned"].groupby(parsed(known).attributes[0].codes[decided["row"]])
    error = np.hypot(*by_group.sem())
    expected = gaps[choice.name] + norm.isf(0.05 / 2 / len(table)) * error
    assert table["gap_high"][choice.name] == pytest.approx(expected, abs=1e-3)


def test_a_preference_must_be_known_and_have_a_gap_to_go_by(mixed):
    with pytest.raises(UsageError, match="Did you mean 'fairness'"):
        mixed.best(prefer="fairnes")
    with pytest.raises(UsageError, match="none of these metrics is a gap"):
        mixed.best("accuracy", prefer="fairness")

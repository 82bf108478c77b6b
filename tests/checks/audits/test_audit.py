import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from pytest_fairclean import (
    Cleaning,
    DropRows,
    Impute,
    IQROutliers,
    LabelErrors,
    MissingValues,
    SDOutliers,
    TrainingOnly,
    UsageError,
    audit,
)
from pytest_fairclean.context import Context, using
from pytest_fairclean.settings import Settings

from ...support import dataset, last_check, loans

# Figure 1 of Guha et al.: percent of the privileged and the other rows, and whether it is starred.
# Credit's IQR cell is corrected: the authors' percentiles skip columns with missing values.
FIGURE_1 = {
    ("adult", "sex"): [(6.5, 9.2, True), (7.9, 4.7, True), (36.6, 38.6, True)],
    ("adult", "race"): [(6.8, 10.7, True), (7.1, 5.3, True), (38.2, 31.8, True)],
    ("credit", "age"): [(20.1, 15.8, True), (3.7, 1.9, True), (47.8, 40.9, True)],
    ("german", "age"): [(32.8, 20.5, True), (5.1, 3.7, False), (30.2, 14.2, True)],
    ("heart", "gender"): [(0, 0, False), (10.2, 10.0, False), (24.1, 22.9, True)],
}


@pytest.mark.parametrize(("name", "attribute"), FIGURE_1)
def test_figure_1_of_the_paper(paper_source, name, attribute):
    source = paper_source(name)
    data = source.dataset(features=source.audited)
    detectors = MissingValues(), SDOutliers(), IQROutliers()
    for detector, (privileged, other, star) in zip(
        detectors, FIGURE_1[name, attribute], strict=True
    ):
        row = audit(data, detector).table().set_index("attribute").loc[attribute]
        assert 100 * row["reference_rate"] == pytest.approx(privileged, abs=0.05)
        assert 100 * row["rate"] == pytest.approx(other, abs=0.05)
        assert (row["p_value"] < 0.05) == star


def counted(**groups):
    """Group -> (rows with a missing value, rows)."""
    parts = [
        pd.DataFrame({"sex": group, "x": np.where(np.arange(rows) < missing, np.nan, 1.5)})
        for group, (missing, rows) in groups.items()
    ]
    frame = pd.concat(parts, ignore_index=True)
    return frame.assign(repaid=np.where(frame.index % 2, "yes", "no"), key=frame.index)


def audited(frame, **roles):
    return audit(dataset(frame, **{"id": "key", "features": ["x"]} | roles), MissingValues())


@pytest.mark.parametrize(
    ("group", "reference", "low", "high"),
    [
        ((56, 70), (48, 80), 0.0524, 0.3339),
        ((9, 10), (3, 10), 0.1705, 0.8090),
        ((0, 10), (0, 20), -0.1611, 0.2775),
    ],
)
def test_the_intervals_of_newcombe_1998_table_2(group, reference, low, high):
    row = audited(counted(female=group, male=reference)).table().iloc[0]
    assert (row.low, row.high) == pytest.approx((low, high), abs=5e-5)


def test_the_g_test_is_that_of_scipy():
    expected = chi2_contingency([[56, 14], [48, 32]], lambda_="log-likelihood").pvalue
    assert audited(counted(female=(56, 70), male=(48, 80))).table()["p_value"][0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("female", "male", "limits", "verdict"),
    [
        ((900, 9000), (450, 9000), {}, "disparate"),
        ((450, 9000), (900, 9000), {}, "disparate"),
        ((900, 9000), (450, 9000), {"tolerance": 0.06}, "no disparity"),
        ((450, 9000), (450, 9000), {}, "no disparity"),
        ((5, 100), (5, 100), {}, "inconclusive"),
        ((5, 100), (5, 100), {"rule_out": 0.1}, "no disparity"),
        ((3, 3), (0, 9000), {}, "inconclusive"),
    ],
)
def test_verdicts(female, male, limits, verdict):
    check = last_check(audited(counted(female=female, male=male)).assert_no_disparity, **limits)
    assert (check["verdict"], check["passed"]) == (verdict, verdict == "no disparity")


def test_the_failure_says_who_and_how_sure():
    with pytest.raises(AssertionError) as failure:
        audited(counted(female=(900, 9000), male=(450, 9000))).assert_no_disparity()
    shares = "10.0% of rows are flagged where sex is female, against 5.0% where it is male"
    assert shares in str(failure.value)
    assert "95% interval +4.2 to +5.8, G-test p < 0.001" in str(failure.value)


def test_a_persons_rows_count_once():
    frame = counted(female=(56, 70), male=(48, 80))
    once, copies = audited(frame), audited(pd.concat([frame] * 5), id=None, entity="key")
    pd.testing.assert_frame_equal(once.table()[["low", "high"]], copies.table()[["low", "high"]])


def test_weights_count_in_shares_and_widen_the_interval():
    frame = counted(female=(50, 100), male=(50, 100)).assign(w=lambda f: 1 + 2 * f["x"].isna())
    assert audited(frame, weight="w").table()["rate"][0] == pytest.approx(0.75)
    uneven = audited(frame.assign(w=[1, 9] * 100), weight="w").table()
    assert uneven["high"][0] > 1.2 * audited(frame).table()["high"][0]


def test_small_groups_can_be_set_aside_but_not_all_of_them():
    frame = counted(female=(450, 9000), male=(450, 9000), other=(1, 4))
    check = last_check(audited(frame, sensitive=["sex"]).assert_no_disparity)
    assert [each["group"] for each in check["looser_bounds"]] == ["other"]
    check = last_check(audited(frame, sensitive=["sex"], min_group_size=30).assert_no_disparity)
    assert check["passed"]
    assert "set aside by min_group_size in sex: other (4 rows)" in check["notes"]
    with pytest.raises(AssertionError, match="fewer than two"):
        audited(frame, sensitive=["sex"], min_group_size=10_000).assert_no_disparity()


def test_each_column_has_the_figures_of_its_own_audit():
    data = dataset(loans().assign(town=list("aabcd") * 180), sensitive=["town", "sex"])
    together = audit(data, MissingValues()).table(by_column=True)
    for column in "income", "job":
        alone = audit(data, MissingValues(columns=[column])).table().loc[:, :"p_value"]
        part = together.loc[together["column"] == column, alone.columns]
        assert len(part) == 8
        pd.testing.assert_frame_equal(part.reset_index(drop=True), alone)


def test_by_column_and_flags():
    frame = loans().set_axis([f"p{i}" for i in range(900)])
    result = audit(dataset(frame), MissingValues())
    rates = result.table(by_column=True).set_index("column")["rate"]
    expected = frame[frame["sex"] == "female"].isna().mean()[rates.index]
    np.testing.assert_allclose(rates, expected)
    pd.testing.assert_frame_equal(result.flags, frame[frame.isna().any(axis=1)])


def test_assert_clean():
    result = audited(counted(female=(5, 100), male=(5, 100)))
    result.assert_clean(max_rate=0.05)
    with pytest.raises(
        AssertionError, match=r"10 of 200 rows \(5.0%\) are flagged. The limit is 4.0%"
    ):
        result.assert_clean(max_rate=0.04)


@pytest.mark.parametrize(
    "cleaning",
    [
        lambda f: f.dropna().reset_index(drop=True),
        lambda f: f.fillna({"income": 0}).dropna().sort_values("debt"),
        Cleaning(MissingValues(), DropRows()),
    ],
)
def test_a_cleaning_is_audited_by_the_rows_that_it_changes_or_drops(cleaning):
    assert audit(dataset(), cleaning).flags.index.equals(
        audit(dataset(), MissingValues()).flags.index
    )


def test_a_function_that_relabels_is_audited_too():
    frame = loans()
    doubtful = (frame["debt"] > 27) & (frame["repaid"] == "yes")
    result = audit(
        dataset(frame), lambda f: f.assign(repaid=f["repaid"].mask(f["debt"] > 27, "no"))
    )
    assert result.flags.index.equals(frame.index[doubtful])


def test_changes_hidden_by_an_encoding_do_not_pass():
    result = audit(dataset(loans(9000)), lambda f: pd.get_dummies(f.fillna({"job": "chef"})))
    for assertion in result.assert_no_disparity, result.assert_clean:
        with pytest.raises(AssertionError, match="adds or wholly rewrites '4 columns from job"):
            assertion()


@pytest.mark.parametrize(
    "cleaning",
    [
        Cleaning(MissingValues(columns=["age"]), Impute()),
        lambda f: f.fillna({"age": 30}).sort_values("debt").rename(columns=str.upper),
    ],
)
def test_repairs_of_a_column_that_is_no_feature_are_counted(cleaning):
    frame = loans().assign(age=np.arange(900.0) % 50 + 18)
    gaps = (frame["sex"] == "female") & (frame.index % 2 == 0)
    frame["age"] = frame["age"].mask(gaps)
    data = dataset(frame, sensitive={"sex": "male", "age": lambda age: age > 30})
    result = audit(data, cleaning)
    assert result.flags.index.equals(frame.index[gaps])
    assert result.table()["verdict"][0] == "disparate"


def test_added_rows_do_not_pass():
    more_men = TrainingOnly(lambda f: pd.concat([f, f[f["sex"] == "male"]]))
    with pytest.raises(AssertionError, match="it adds rows"):
        audit(dataset(loans(9000)), more_men).assert_no_disparity()


def test_a_removed_column_is_named():
    check = last_check(audit(dataset(), lambda f: f.drop(columns="debt")).assert_clean)
    assert "removed for everyone: 'debt'" in check["notes"]


def test_label_errors_are_split_by_direction():
    result = audit(dataset(), LabelErrors())
    row, women = result.table().iloc[0], (loans()["sex"] == "female").sum()
    flagged = result.flags.query("sex == 'female'")["repaid"]
    assert row.wrongly_favorable == pytest.approx((flagged == "yes").sum() / women)
    assert row.wrongly_unfavorable == pytest.approx((flagged == "no").sum() / women)
    assert row.reference_wrongly_favorable + row.reference_wrongly_unfavorable == pytest.approx(
        row.reference_rate
    )


def test_a_result_is_no_truth_value():
    with pytest.raises(UsageError, match="assert_"):
        bool(audit(dataset(), MissingValues()))


@pytest.mark.parametrize(
    "subject",
    [
        MissingValues(columns=["debt", "rare"]),
        lambda f: f.assign(debt=f["debt"] / 10),
        lambda f: f.assign(filled=f["income"].fillna(0)),
    ],
)
def test_an_audit_that_could_not_see_a_disparity_does_not_pass(subject):
    result = audit(
        dataset(loans(9000).assign(rare=lambda f: f["debt"].where(f.index < 90))), subject
    )
    assert last_check(result.assert_no_disparity, tolerance=0.5)["verdict"] == "inconclusive"


def test_an_inherited_max_rows_does_not_hide_errors():
    with using(Context(Settings(max_rows=50))):
        assert len(audit(dataset(), MissingValues()).flags) == loans().isna().any(axis=1).sum()

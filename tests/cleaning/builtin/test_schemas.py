import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from pandera.config import config_context

from pytest_fairclean import (
    Cleaning,
    CleaningError,
    Clip,
    DropRows,
    FaircleanError,
    Impute,
    SchemaViolations,
    audit,
)

from ...support import FILL, assert_same, dataset, last_check, loans, quick

LOW_DEBT = pa.DataFrameSchema({"debt": pa.Column(float, pa.Check.le(30))})
IN_DEBT = loans().index[loans()["debt"] > 30]


class LowDebt(pa.DataFrameModel):
    debt: float = pa.Field(le=30)


def violations(schema, frame=None):
    return audit(dataset(frame), SchemaViolations(schema))


def test_the_three_forms_of_a_schema(tmp_path):
    path = tmp_path / "schema.yaml"
    path.write_text("columns: {debt: {dtype: float64, checks: {less_than_or_equal_to: 30}}}")
    for schema in LOW_DEBT, LowDebt, path, str(path):
        assert violations(schema).flags.index.equals(IN_DEBT)


def test_the_failure_lists_checks_with_counts_and_row_numbers():
    frame = loans().set_axis(["same"] * 900)
    first = ", ".join(map(str, IN_DEBT[:5]))
    with pytest.raises(
        AssertionError, match=rf"debt: less_than_or_equal_to\(30\) +{len(IN_DEBT)} +at {first}"
    ):
        violations(LOW_DEBT, frame).assert_clean()
    violations(LOW_DEBT, frame[frame["debt"] <= 30]).assert_clean()


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (pa.DataFrameSchema({"salary": pa.Column(float)}), r"salary \(column is missing\)"),
        (pa.DataFrameSchema({"debt": pa.Column(int)}), r"debt \(type is float64, not .*int64"),
        (pa.DataFrameSchema({"debt": pa.Column(float)}, strict=True), "not in the schema"),
        (
            pa.DataFrameSchema(checks=pa.Check(lambda f: f["debt"].mean() < 1, name="modest")),
            "modest",
        ),
        (
            pa.DataFrameSchema(checks=pa.Check(lambda f: f["salary"] > 0, name="paid")),
            "paid raised KeyError",
        ),
    ],
)
def test_a_fault_of_the_table_fails_every_check_by_name(schema, message):
    with pytest.raises(AssertionError, match=message):
        violations(schema).assert_clean(max_rate=0.99)
    assert (
        last_check(violations(schema).assert_no_disparity, rule_out=0.9)["verdict"]
        == "inconclusive"
    )
    with pytest.raises(CleaningError, match="no repair of rows can mend"):
        quick(loans(), Cleaning(SchemaViolations(schema), Impute()))


@pytest.mark.parametrize(
    "schema",
    [
        pa.DataFrameSchema({"debt": pa.Column(float, pa.Check.le(30))}, drop_invalid_rows=True),
        pa.DataFrameSchema({"debt": pa.Column(float, pa.Check.le(30), drop_invalid_rows=True)}),
        pa.DataFrameSchema({"debt": pa.Column(float, pa.Check.le(30, n_failure_cases=1))}),
        pa.DataFrameSchema({"debt": pa.Column(float, pa.Check.le(30, raise_warning=True))}),
        pa.DataFrameSchema({"de.*": pa.Column(float, pa.Check.le(30), regex=True)}),
        pa.DataFrameSchema({"debt": pa.Column(float, pa.Check.le(30))}, strict="filter"),
        pa.DataFrameSchema(
            {"debt": pa.Column(float, pa.Check.le(30)), "job": pa.Column(str, nullable=True)},
            coerce=True,
        ),
    ],
    ids=["drops", "column drops", "few cases", "warns", "regex", "filters", "coerces"],
)
def test_no_option_of_a_schema_hides_violations_or_changes_the_data(schema):
    assert violations(schema).flags.index.equals(IN_DEBT)
    repaired, plain = (
        quick(loans(), Cleaning(SchemaViolations(s), Impute())) for s in (schema, LOW_DEBT)
    )
    assert_same(repaired, plain)


def test_switching_pandera_off_does_not_pass_the_gate():
    with config_context(validation_enabled=False):
        assert violations(LOW_DEBT).flags.index.equals(IN_DEBT)


def test_a_cell_that_cannot_be_coerced_does_not_hide_the_others():
    frame = loans().astype({"debt": object})
    frame.loc[0, "debt"] = "lots"
    schema = pa.DataFrameSchema({"debt": pa.Column(float, pa.Check.le(30), coerce=True)})
    result = audit(dataset(frame, categorical=["debt"]), SchemaViolations(schema))
    assert result.flags.index.equals(IN_DEBT.union([0]))


def test_nulls_and_duplicates():
    frame = loans().assign(key=[0, *range(899)])
    assert (
        violations(pa.DataFrameSchema({"income": pa.Column(float)})).flags["income"].isna().sum()
        == frame["income"].isna().sum()
    )
    for schema in (
        pa.DataFrameSchema(unique=["key"]),
        pa.DataFrameSchema({"key": pa.Column(unique=True)}),
    ):
        assert violations(schema, frame).flags.index.tolist() == [0, 1]


def test_a_check_across_columns_flags_the_cells_that_it_reads():
    schema = pa.DataFrameSchema(checks=pa.Check(lambda f: f["savings"] < f["debt"] / 4))
    frame, result = loans(), violations(schema)
    assert result.flags.index.equals(frame.index[frame["savings"] >= frame["debt"] / 4])
    rates = result.table(by_column=True).set_index("column")["rate"]
    assert list(rates.index[rates > 0]) == ["debt", "savings"]


def test_violations_that_fall_on_one_group():
    frame = loans(4000)
    frame.loc[(frame["sex"] == "female") & (frame.index % 10 == 0), "debt"] = 99
    assert violations(LOW_DEBT, frame).table()["verdict"].tolist() == ["disparate"]


def test_a_repair_may_not_follow_a_check_that_reads_the_label():
    schema = pa.DataFrameSchema(checks=pa.Check(lambda f: (f["debt"] < 27) | (f["repaid"] == "no")))
    assert len(violations(schema).flags) > 0
    with pytest.raises(CleaningError, match=r"flags 'debt' by a check that reads the label"):
        quick(loans(), Cleaning(SchemaViolations(schema), Impute()))


def test_assert_schema_checks_the_output_of_every_split():
    complete = pa.DataFrameSchema({"income": pa.Column(float), "job": pa.Column(nullable=False)})
    quick(loans(), FILL).assert_schema(complete)
    quick(loans(), Cleaning(SchemaViolations(LOW_DEBT), Clip())).assert_schema(LOW_DEBT)
    missing = np.flatnonzero(loans()["job"].isna())
    with pytest.raises(
        AssertionError,
        match=rf"3 of 3 splits[\s\S]*job: not_nullable +{len(missing)} +at {missing[0]},",
    ):
        quick(
            loans(), lambda f: f.fillna({"income": 0})[::-1].reset_index(drop=True)
        ).assert_schema(complete)


@pytest.mark.parametrize("content", [None, "", "columns: [", "just words"])
def test_a_schema_file_that_says_nothing_is_refused(tmp_path, content):
    path = tmp_path / "schema.yaml"
    if content is not None:
        path.write_text(content)
    with pytest.raises(FaircleanError, match=r"schema\.yaml"):
        SchemaViolations(path)


def test_what_is_no_schema():
    with pytest.raises(FaircleanError, match="not DataFrame"):
        SchemaViolations(pd.DataFrame())


def test_violations_of_the_label_drop_training_rows_alone(fits):
    frame = loans().assign(repaid=lambda f: f["repaid"].mask(f.index < 90, "late"))
    schema = SchemaViolations(
        pa.DataFrameSchema({"repaid": pa.Column(checks=pa.Check.isin(["yes", "no"]))})
    )
    result = quick(frame, Cleaning(schema, DropRows()), dropped="deny", n_jobs=1)
    assert sum(fit.n_train for fit in fits[1::2]) == 2 * 810
    assert (result.predictions["cleaned_score"] > 0).all()
    with pytest.raises(CleaningError, match="Impute cannot repair"):
        quick(frame, Cleaning(schema, Impute()))

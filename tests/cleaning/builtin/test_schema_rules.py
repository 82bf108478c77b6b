"""Each kind of rule flags the rows that plain pandas finds, and passes data that meets it."""

import datetime as dt
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pandera.polars as pp
import polars as pl
import pydantic
import pytest
from pandera.engines.pandas_engine import PydanticModel

from pytest_fairclean import Cleaning, CleaningError, Clip, Impute, SchemaViolations, audit

from ...support import assert_same, dataset, loans, quick

TABLE = None
INDEXES = {
    "default": range(6),
    "reversed": range(5, -1, -1),
    "repeated": [1] * 6,
    "text": list("abcdef"),
}


def people():
    return pd.DataFrame(
        {
            "branch": [1, 2, 3, 3, 2, 1],
            "debt": [10.0, 20, 90, 80, 30, 40],
            "pay": [np.nan, np.nan, 5, 6, 7, 7],
            "code": ["1", "2", "secret", "40", "5", "5"],
        }
    )


def failing(schema, frame):
    """The rows that break a schema, or TABLE."""
    before = frame.copy()
    found = SchemaViolations(schema).violations(frame)
    pd.testing.assert_frame_equal(frame, before)
    assert "secret" not in repr([each.check for each in found])
    if any(each.rows is None for each in found):
        return TABLE
    return sorted({int(row) for each in found for row in each.rows})


def table(check, library=pa, **options):
    return library.DataFrameSchema(checks=library.Check(check, **options))


def column(name, *arguments, library=pa, **options):
    return library.DataFrameSchema({name: library.Column(*arguments, **options)})


def debt(check, library=pa, **options):
    return column("debt", float, library.Check(check, **options), library=library)


def debt_by(key, check):
    checked = pa.Column(float, pa.Check(check, groupby=key))
    return pa.DataFrameSchema({key: pa.Column(), "debt": checked})


def polars_debt(expression):
    return debt(lambda data: data.lazyframe.select(expression), pp)


LIMITED = {
    "mean": (lambda n: debt(lambda s: s.mean() < n - 10), TABLE),
    "mean by group": (lambda n: table(lambda f: f.groupby("branch")["debt"].mean() < n), TABLE),
    "a group for each row": (
        lambda n: table(lambda f: f.groupby(np.arange(6)[::-1])["debt"].max() < n),
        TABLE,
    ),
    "counts": (
        lambda n: column("branch", checks=pa.Check(lambda s: s.value_counts() < n / 30)),
        TABLE,
    ),
    "renumbered": (lambda n: debt(lambda s: s.sort_values(ignore_index=True) < n), TABLE),
    "sorted": (lambda n: debt(lambda s: s.sort_values() < n), [2, 3]),
    "filtered": (lambda n: table(lambda f: f[f["pay"] > 5]["debt"] < n), [3]),
    "transform": (
        lambda n: table(lambda f: f.groupby("branch")["debt"].transform("max") < n),
        [2, 3],
    ),
    "groupby=": (lambda n: debt_by("branch", lambda groups: groups[3] < n), [2, 3]),
    "unlabelled": (lambda n: debt(lambda s: pd.Series(s.to_numpy() < n)), [2, 3]),
    "step": (lambda n: debt(lambda s: s.diff().fillna(0) < n), [2]),
    "each cell": (lambda n: debt(lambda cell: cell < n, element_wise=True), [2, 3]),
    "each row": (lambda n: table(lambda row: row["debt"] < n, element_wise=True), [2, 3]),
    "parser": (
        lambda n: column("debt", checks=pa.Check.lt(n), parsers=pa.Parser(lambda s: s.clip(0, 1))),
        [2, 3],
    ),
    "table parser": (
        lambda n: pa.DataFrameSchema(
            {"debt": pa.Column(checks=pa.Check.lt(n))},
            parsers=pa.Parser(lambda f: f[::-1].reset_index(drop=True).head(1)),
        ),
        [2, 3],
    ),
    "pattern": (
        lambda n: column("debt|pay", float, pa.Check.lt(n), regex=True, nullable=True),
        [2, 3],
    ),
    "polars": (lambda n: column("debt", float, pp.Check.lt(n), library=pp), [2, 3]),
    "polars pattern": (
        lambda n: column(
            "^(debt|pay)$", float, pp.Check.lt(n), regex=True, nullable=True, library=pp
        ),
        [2, 3],
    ),
    "polars expression": (lambda n: polars_debt(pl.col("debt") < n), [2, 3]),
    "polars step": (lambda n: polars_debt(pl.col("debt").diff() < n), [2]),
    "polars mean": (lambda n: polars_debt(pl.col("debt").mean() < n - 10), TABLE),
    "polars sorted": (lambda n: polars_debt(pl.col("debt").sort() < n), TABLE),
    "polars groups": (
        lambda n: table(
            lambda data: (
                data.lazyframe.group_by("branch").agg(pl.col("debt").mean() < n).select("debt")
            ),
            pp,
        ),
        TABLE,
    ),
}


@pytest.mark.parametrize("rule", LIMITED)
def test_a_check_flags_its_own_rows_or_else_the_table(rule):
    make, rows = LIMITED[rule]
    for index in INDEXES.values():
        assert failing(make(50), people().set_axis(index)) == rows
    assert failing(make(100), people()) == []


@pytest.mark.parametrize("library", [pa, pp], ids=["pandas", "polars"])
@pytest.mark.parametrize(
    ("columns", "options", "rows"),
    [
        ({"pay": {}}, {}, [0, 1]),
        ({"pay": {"dtype": float, "default": 0.0}}, {}, [0, 1]),
        ({"pay": {"nullable": True, "default": 0.0, "dtype": float}}, {}, []),
        ({"code": {"unique": True}}, {}, [4, 5]),
        ({}, {"unique": ["pay"]}, [0, 1, 4, 5]),
        ({}, {"unique": ["pay", "debt"]}, []),
        ({}, {"unique": [["code"], ["pay", "branch"], ["branch"]]}, [0, 1, 2, 3, 4, 5]),
        ({"code": {"dtype": int, "coerce": True, "unique": True}}, {}, [2, 4, 5]),
        ({"branch": {"dtype": float}}, {"coerce": True}, []),
        ({"branch": {"dtype": float}}, {}, TABLE),
        ({"debt": {}}, {"dtype": float}, []),
        ({}, {"dtype": float}, TABLE),
        ({"gone": {"dtype": float, "default": 0.0}}, {"add_missing_columns": True}, TABLE),
        ({"gone": {"required": False}}, {}, []),
        ({"^gone.*$": {"regex": True}}, {}, TABLE),
        ({"debt": {}, "branch": {}}, {"ordered": True}, TABLE),
        ({"branch": {}, "debt": {}}, {"ordered": True}, []),
        ({"debt": {}}, {"strict": True}, TABLE),
        ({"debt": {}}, {"strict": "filter"}, []),
    ],
)
def test_the_rules_that_are_no_checks(library, columns, options, rows):
    columns = {name: library.Column(**each) for name, each in columns.items()}
    assert failing(library.DataFrameSchema(columns, **options), people()) == rows


@pytest.mark.parametrize("library", [pa, pp], ids=["pandas", "polars"])
def test_an_unreadable_cell_is_flagged_once_and_hides_no_other(library):
    schema = column("code", int, library.Check.in_range(2, 9), coerce=True, library=library)
    found = SchemaViolations(schema).violations(people())
    assert [each.rows.tolist() for each in found] == [[2], [0, 3]]


def test_gaps_in_a_column_that_is_coerced():
    assert failing(column("pay", bool, coerce=True), people()) == [0, 1]
    assert failing(column("pay", int, coerce=True, nullable=True), people()) == [0, 1]
    assert failing(column("pay", "Int64", coerce=True, nullable=True), people()) == []


def test_names_quote_no_cell():
    assert failing(column("code", checks=pa.Check(lambda s: s.astype(int) > 0)), people()) is TABLE
    frame = people().astype({"code": "category"})
    for library in pa, pp:
        assert failing(column("code", int, library=library), frame) is TABLE


@pytest.mark.parametrize("labels", [range(5, -1, -1), [9, 9, 7, 2, 1, 1]])
def test_a_rule_of_the_index_flags_rows_by_position(labels):
    frame = people().set_axis(labels)
    for index in pa.Index(int, pa.Check.gt(2)), pa.Index(float, pa.Check.gt(2), coerce=True):
        assert failing(pa.DataFrameSchema(index=index), frame) == [3, 4, 5]
    assert failing(table(lambda f: f["debt"] * 0 + f.index > 2), frame) == [3, 4, 5]
    assert failing(pa.DataFrameSchema(index=pa.Index(int)), frame) == []
    assert failing(pa.DataFrameSchema(index=pa.Index(int, name="id")), frame) is TABLE


def test_an_index_of_several_levels():
    frame = people().set_index(["branch", "code"])

    def schema(*checks, **options):
        levels = [pa.Index(int, list(checks), name="branch"), pa.Index(str, name="code")]
        return pa.DataFrameSchema(index=pa.MultiIndex(levels, **options))

    assert failing(schema(), frame) == []
    assert failing(schema(pa.Check.lt(3)), frame) == [2, 3]
    assert failing(schema(unique=["code"]), frame) == [4, 5]
    assert failing(schema(), frame.swaplevel()) is TABLE


def test_a_check_of_every_cell_flags_the_columns_that_fail():
    [found] = SchemaViolations(table(lambda f: f < 50)).violations(people().drop(columns="code"))
    assert (found.columns, found.rows.tolist()) == (("debt",), [2, 3])


def test_a_hypothesis_test_has_no_rows():
    def mean_is_below(limit):
        test = pa.Hypothesis.one_sample_ttest(popmean=limit, relationship="less_than")
        return column("debt", float, test)

    assert failing(mean_is_below(10), people()) is TABLE
    assert failing(mean_is_below(500), people()) == []


def test_a_pydantic_model_of_a_row():
    class Loan(pydantic.BaseModel):
        debt: float = pydantic.Field(lt=50)

    schema = pa.DataFrameSchema(dtype=PydanticModel(Loan), coerce=True)
    assert failing(schema, people()[["debt"]]) == [2, 3]
    assert failing(schema, people()[["debt"]].head(2)) == []


def test_an_aggregate_fails_a_gate_that_one_row_would_pass():
    frame = loans().assign(branch=np.arange(900) % 3)
    schema = table(lambda f: f.groupby("branch")["debt"].mean() < 50, name="modest")
    audit(dataset(frame), SchemaViolations(schema)).assert_clean()
    frame.loc[frame["branch"] == 2, "debt"] += 100
    with pytest.raises(AssertionError, match="modest"):
        audit(dataset(frame), SchemaViolations(schema)).assert_clean(max_rate=0.01)


def test_a_default_does_not_mend_a_cleanings_output():
    schema = column("income", float, default=0.0)
    quick(loans()).assert_schema(schema)
    with pytest.raises(AssertionError, match="not_nullable"):
        quick(loans(), []).assert_schema(schema)


class Loans(pp.DataFrameModel):
    debt: float = pp.Field(le=30)
    children: int = pp.Field(nullable=True)
    opened: pl.Date


def test_a_polars_model_on_a_polars_source_repairs_as_its_pandas_twin_does():
    source = pl.from_pandas(loans()).with_columns(
        children=pl.Series([None, 1, 2] * 300), opened=dt.date(2020, 1, 1)
    )
    twin = column("debt", float, pa.Check.le(30))
    results = [quick(source, Cleaning(SchemaViolations(each), Clip())) for each in (Loans, twin)]
    assert_same(*results)
    results[0].assert_schema(Loans)
    assert len(audit(dataset(source), SchemaViolations(Loans)).flags) == (source["debt"] > 30).sum()


@pytest.mark.parametrize(
    "schema",
    [
        debt_by("repaid", lambda groups: groups["yes"] < 27),
        polars_debt((pl.col("debt") < 27) | (pl.col("repaid") == "no")),
    ],
)
def test_a_repair_may_not_follow_a_columns_check_that_reads_the_label(schema):
    with pytest.raises(CleaningError, match="reads the label"):
        quick(loans(), Cleaning(SchemaViolations(schema), Impute()))


def test_panderas_narwhals_back_end_gives_the_same_rows():
    code = """if True:
        import pandas as pd, pandera.pandas as pa, pandera.polars as pp
        from pytest_fairclean import SchemaViolations

        for library in pa, pp:
            schema = library.DataFrameSchema({"debt": library.Column(int, library.Check.le(30))})
            for debts in [50, 1, 2, 60], [1, 2]:
                found = SchemaViolations(schema).violations(pd.DataFrame({"debt": debts}))
                print([each.rows.tolist() for each in found])
    """
    environment = os.environ | {"PANDERA_USE_NARWHALS_BACKEND": "True"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.splitlines() == ["[[0, 3]]", "[]"] * 2

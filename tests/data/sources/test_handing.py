"""polars and DuckDB code gets the values and types that the team's own script would give it."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pandera.polars as pp
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pytest_fairclean import (
    CheckFailed,
    Cleaning,
    Dataset,
    Impute,
    MissingValues,
    SchemaViolations,
    audit,
    compare,
)
from pytest_fairclean.data.dataset import parsed
from pytest_fairclean.data.generated import applicants
from pytest_fairclean.data.sources.handing import in_library
from pytest_fairclean.data.sources.reading import as_frame

SELECTIONS = [[0, 1, 2], [2, 0], [1]]
NAN = float("nan")

POLARS_COLUMNS = [
    (pl.Float64, [NAN, None, 1.5]),
    (pl.Float32, [NAN, None, 1.5]),
    (pl.UInt8, [1, None, 200]),
    (pl.Int64, [2**60 + 1, None, 3]),
    (pl.Decimal(9, 2), [Decimal("1.10"), None, Decimal("22.25")]),
    (pl.Boolean, [True, None, False]),
    (pl.String, ["a", None, "b"]),
    (pl.String, [None, None, None]),
    (pl.Categorical, ["b", None, "a"]),
    (pl.Enum(["z", "b", "a"]), ["b", None, "a"]),
    (pl.Date, [dt.date(2024, 3, 1), None, dt.date(1950, 1, 2)]),
    (pl.Datetime("ms", "Europe/Paris"), [dt.datetime(2024, 3, 1), None, dt.datetime(2024, 7, 1)]),
    (pl.Duration("ms"), [dt.timedelta(2), None, dt.timedelta(seconds=3)]),
    (pl.Time, [dt.time(3, 4), None, dt.time(5)]),
    (pl.List(pl.Int16), [[1, None], None, []]),
    (pl.Array(pl.Float32, 2), [[1, 2], [0, 0], [3, 4]]),
    (pl.Struct({"a": pl.Int8}), [{"a": 1}, None, {"a": 2}]),
    (pl.Binary, [b"a", None, b"b"]),
]

DUCKDB_COLUMNS = [
    ("DOUBLE", "'NaN'", "1.5"),
    ("FLOAT", "'NaN'", "1.1"),
    ("TINYINT", "1", "-3"),
    ("BIGINT", str(2**60 + 1), "3"),
    ("HUGEINT", "12", "3"),
    ("HUGEINT", str(2**100 + 1), "3"),
    ("DECIMAL(9,2)", "1.1", "1234567.89"),
    ("DECIMAL(30,10)", "'12345678901234567.0123456789'", "0.1"),
    ("BOOLEAN", "true", "false"),
    ("VARCHAR", "'a'", "'1'"),
    ("VARCHAR", "NULL", "NULL"),
    ("ENUM('z', 'b', 'a')", "'b'", "'a'"),
    ("DATE", "'2024-03-01'", "'1950-01-02'"),
    ("TIMESTAMP_S", "'2024-03-01 03:04:05'", "'2024-07-01'"),
    ("TIMESTAMPTZ", "'2024-03-01 03:04:05+02'", "'2024-07-01 00:00:00+00'"),
    ("TIME", "'03:04:05'", "'05:00:00'"),
    ("INTERVAL", "'2 days'", "'3 seconds'"),
    ("UUID", "'00000000-0000-4000-8000-000000000001'", "NULL"),
    ("SMALLINT[]", "[1, NULL]", "[]"),
    ("DECIMAL(4,1)[]", "[1.5]", "[2.5, 3]"),
    ("STRUCT(a TINYINT)", "{'a': 1}", "{'a': 2}"),
    ("BLOB", "'a'", "'b'"),
]


@pytest.mark.parametrize(("kind", "cells"), POLARS_COLUMNS, ids=str)
def test_any_rows_of_a_polars_column_come_back_as_they_were(kind, cells):
    source = pl.DataFrame([pl.Series("x", cells, dtype=kind)])
    for rows in SELECTIONS:
        given = in_library(as_frame(source).iloc[rows], "polars")
        assert_frame_equal(given, source[rows], check_exact=True, categorical_as_str=True)


@pytest.mark.parametrize(("kind", "first", "last"), DUCKDB_COLUMNS)
def test_any_rows_of_a_duckdb_column_come_back_as_they_were(kind, first, last):
    values = ", ".join(f"(cast({cell} AS {kind}))" for cell in (first, "NULL", last))
    source = duckdb.sql(f'FROM (VALUES {values}) AS t("a ""b""")')
    written = source.project("#1::VARCHAR").fetchall()
    for rows in SELECTIONS:
        given = in_library(as_frame(source).iloc[rows], "duckdb")
        assert (given.columns, given.types) == (source.columns, source.types)
        assert given.project("#1::VARCHAR").fetchall() == [written[row] for row in rows]


@pytest.mark.parametrize("library", ["polars", "duckdb"])
def test_a_filled_in_mean_is_not_rounded_to_fit_the_source_type(library):
    source = duckdb.sql("FROM (VALUES (1), (NULL), (2)) AS t(x)")
    frame = as_frame(source.pl() if library == "polars" else source)
    frame["x"] = frame["x"].astype(float).fillna(1.5)
    assert as_frame(in_library(frame, library))["x"].tolist() == [1, 1.5, 2]


def test_each_library_gets_the_nans_and_dates_of_the_other():
    source = duckdb.sql("FROM (VALUES ('NaN'::DOUBLE, DATE '2024-03-01'), (NULL, NULL)) AS t(x, d)")
    assert_frame_equal(in_library(as_frame(source), "polars"), source.pl())
    assert_frame_equal(in_library(as_frame(source.pl()), "duckdb").pl(), source.pl())


def test_a_nan_that_pandas_computes_is_null():
    frame = as_frame(pl.DataFrame({"x": [0.0, None]}))
    frame["x"] = -(frame["x"] / frame["x"])
    assert in_library(frame, "polars")["x"].null_count() == 2


@pytest.mark.parametrize("own_connection", [False, True])
@pytest.mark.parametrize("share_of_women", [0.4, 0.0])
def test_a_sql_filter_on_nan_is_seen(share_of_women, own_connection):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": ["m", "f"] * 1500, "a": rng.normal(size=3000)})
    frame["debt"] = np.where((frame.sex == "f") & (rng.random(3000) < share_of_women), 0, frame.a)
    connection = duckdb.connect()
    source = connection.from_df(frame).project("sex, a, debt / debt AS ratio")

    def clean(rows):
        kept = "ratio IS NULL OR NOT isnan(ratio)"
        return connection.sql(f"FROM rows WHERE {kept}") if own_connection else rows.filter(kept)

    result = audit(Dataset(source, sensitive={"sex": "m"}), clean)
    if share_of_women:
        with pytest.raises(CheckFailed):
            result.assert_no_disparity()
    else:
        result.assert_no_disparity()


def test_a_polars_schema_judges_the_source_types():
    kinds = {f"x{place}": each for place, each in enumerate(POLARS_COLUMNS[:12])}
    source = pl.DataFrame([pl.Series(name, cells, kind) for name, (kind, cells) in kinds.items()])
    source = source.with_columns(sex=pl.Series(["m", "f", "f"]), whole=pl.Series([1.0, None, 2.0]))
    raw = parsed(Dataset(source, sensitive=["sex"])).raw
    own = {name: pp.Column(kind, nullable=True) for name, kind in source.schema.items()}
    assert not SchemaViolations(pp.DataFrameSchema(own)).violations(raw)
    other = pp.DataFrameSchema({"whole": pp.Column(pl.Int64, nullable=True)})
    assert SchemaViolations(other).violations(raw)[0].check == "type is Float64, not Int64"


def test_types_and_nans_survive_a_second_table_a_repair_and_a_split():
    source = pl.from_pandas(applicants(400)).with_columns(
        debt=pl.when(pl.col("noise") > -1).then("debt"),
        ratio=pl.when(pl.col("noise") > 0).then(NAN),
        opened=pl.date(2024, 3, 1),
        fee=pl.col("savings").cast(pl.Decimal(9, 2)),
    )
    seen = []

    def look(train, test):
        seen.append(pl.concat([train, test]).select("ratio", "opened", "fee"))
        return train, test

    roles = {"label": "repaid", "favorable": "yes", "sensitive": ["sex"]}
    data = Dataset(source[:300], test=source[300:], features=["income", "debt"], **roles)
    cleaning = [Cleaning(MissingValues(columns=["debt"]), Impute()), look]
    compare(data, cleaning, model="log-reg", n_jobs=1, repeats=1).table()
    assert_frame_equal(seen[0], source.select(seen[0].columns))

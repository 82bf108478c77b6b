"""How a column is read, and written back."""

from datetime import date
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_fairclean import DataError, Dataset
from pytest_fairclean.data.columns.inference import infer
from pytest_fairclean.data.columns.write_back import write_back
from pytest_fairclean.data.dataset import parsed

from ...support import dataset, loans

FRAME = loans(300)
MOMENTS = pd.Series(pd.date_range("2020-05-01", periods=300, freq="25h"))
AMOUNTS = [str(amount) for amount in range(250, 300)]


def read(cells, **roles):
    """The data, with the cells repeated in a column `x`."""
    return parsed(dataset(FRAME.assign(x=(list(cells) * 300)[:300]), **roles))


def days(moments):
    return (pd.to_datetime(moments) - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)


@pytest.mark.parametrize(
    ("words", "numbers"),
    [
        (["\uff11\uff12", "3.5"], [12, 3.5]),
        (["$1,200", "($3.50)", "-$4", "0"], [1200, -3.5, -4, 0]),
        (["1.234,5", "2.000", "\u22127"], [1234.5, 2000, -7]),
        (["1\u00a0234,5 €", "2 €"], [1234.5, 2]),
        (["1'234.5", "1e3"], [1234.5, 1000]),
        (["2.5", "12.5", "100", "250", "500"], [2.5, 12.5, 100, 250, 500]),
        (["3,75", 0.5, Decimal("2.25")], [3.75, 0.5, 2.25]),
        (["40%", "#DIV/0!", "-", "n/a", "nan"], [40, np.nan, np.nan, np.nan, np.nan]),
    ],
)
def test_numbers_in_text(words, numbers):
    np.testing.assert_array_equal(read(words).features["x"][: len(words)], numbers)


@pytest.mark.parametrize(
    "words",
    [
        ["1", "2", "#3"],
        ["1", "2", "none"],
        ["1", "2", "5 k"],
        ["5 kg", "6 kg", "7 lb"],
        ["+", "-"],
        ["12 34", "56 78"],
        ["True", "False"],
        [*AMOUNTS, *(f"V{code}" for code in range(10))],
    ],
)
def test_no_real_value_becomes_missing(words):
    assert read(words).features["x"][: len(words)].tolist() == words


def test_a_word_among_many_numbers_is_asked_about_only_where_it_matters():
    words = [*AMOUNTS, "V57"]
    with pytest.raises(
        DataError, match=r"'x' has numbers, and also 'V57'.*na_values=.*categorical="
    ):
        read(words)
    assert read(words, categorical=["x"]).features["x"].notna().all()
    assert read(words, na_values="V57").features["x"].isna().sum() == 5
    assert "x" not in read(words, ignore=["x"]).features


@pytest.mark.parametrize("ages", [range(18, 80), [20, 40, 70]])
def test_a_predicate_does_not_lose_the_oldest_people(ages):
    with pytest.raises(DataError, match=r"'80\+'"):
        read([*map(str, ages), "80+"], sensitive={"x": lambda age: age < 65})


def test_markers_are_no_group_and_no_outcome():
    frame = FRAME.copy()
    frame.loc[:9, "sex"] = "nan"
    frame.loc[10:19, "repaid"] = ["nan", "-"] * 5
    data = parsed(dataset(frame, sensitive=["sex"]))
    assert data.attributes[0].groups == ["male", "female"]
    assert len(data.rows) == 290


@pytest.mark.parametrize(
    ("pattern", "unit"),
    [
        *((each, "D") for each in ("%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%d/%m/%y", "%m/%d/%y")),
        *((each, "D") for each in ("%d.%m.%Y", "%Y/%m/%d", "%Y-%m-%d")),
        *((each, "h") for each in ("%m/%d/%Y %I:%M:%S %p", "%d/%m/%Y %H:%M", "%Y-%m-%dT%H:%MZ")),
        *((each, "M") for each in ("%b-%Y", "%m/%Y", "%Y-%m")),
    ],
)
def test_dates_in_text(pattern, unit):
    right = days(MOMENTS.dt.to_period(unit).dt.to_timestamp())
    np.testing.assert_allclose(read(MOMENTS.dt.strftime(pattern)).features["x"], right, rtol=1e-12)


@pytest.mark.parametrize(("first", "last"), [(1945, 1999), (1930, 2005), (2015, 2050)])
def test_two_digit_years_keep_their_century(first, last):
    moments = pd.Series(pd.date_range(str(first), str(last), periods=300)).dt.normalize()
    np.testing.assert_array_equal(
        read(moments.dt.strftime("%d-%b-%y")).features["x"], days(moments)
    )


@pytest.mark.parametrize(
    ("words", "doubt", "answer", "first"),
    [
        (["01/02/2024", "03/04/2024"], "day or the month", {"date_format": "%d/%m/%Y"}, 19754),
        (MOMENTS.dt.strftime("%y-%m-%d"), "year may", {"date_format": {"x": "%y-%m-%d"}}, 18383),
        (["12.500", "987"], "separate thousands", {"decimal": ","}, 12500),
        (["12.500", "987"], "separate thousands", {"decimal": "."}, 12.5),
        (["1.5", "2,5"], "mixes decimal", {"categorical": ["x"]}, "1.5"),
        (["13/01/2024", "01/13/2024"], "day or the month", {"categorical": ["x"]}, "13/01/2024"),
    ],
)
def test_what_can_be_read_two_ways_names_the_argument_that_settles_it(words, doubt, answer, first):
    with pytest.raises(DataError, match=doubt):
        read(words)
    assert read(words, **answer).features["x"][0] == first


@pytest.mark.parametrize("marker", ["2199-12-31", pd.Timestamp("2199-12-31")])
@pytest.mark.parametrize("store", [list, pd.to_datetime])
def test_a_marker_among_dates(store, marker):
    column = read(store(["2020-01-01", "2199-12-31"]), na_values=[marker]).features["x"]
    np.testing.assert_array_equal(column[:2], [18262, np.nan])


def test_a_spec_is_applied_to_cells_that_could_not_show_it():
    dates = read(["13/01/2024", "01/02/2024"])
    assert dates.conventions.cleaned(pd.Series(["01/02/2024"]), "x")[0] == 19754
    assert dates.conventions.cleaned(pd.Series(["old", "new"]), "x")[0] == "old"
    assert read(["1,5", "3,875"]).specs["x"].read(pd.Series(["3,875"]))[0] == 3.875
    codes = read(["1", "2", "3+"])
    assert codes.conventions.cleaned(pd.Series(["1", "2"]), "x").tolist() == ["1", "2"]
    assert codes.conventions.cleaned(pd.Series(["1", "2", "3"]), "x").tolist() == [1, 2, 3]
    assert read([0, 1], na_values=[0]).conventions.cleaned(pd.Series([0.0]), "x")[0] == 0
    with pytest.raises(DataError, match="held numbers, but now has 'refused'"):
        dates.specs["debt"].read(pd.Series(["refused"]))


WORDS = [
    *("1", "2.5", "1,5", "1.200", "1,200", "$3", "4 kg", "5 lb", "-", "+", "nan", "x", None, 7.5),
    *("01/02/2024", "13/02/2024", "02/13/2024", "01-May-2020", "01-Jun-20", "2020-01-01"),
    *("2020-01-01 10:00:00", "Dec-2015"),
]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), st.data())
def test_sorting_the_rows_changes_no_reading(words, draws):
    order = draws.draw(st.permutations(range(len(words))))
    cells = pd.Series(words, dtype=object)
    spec, tidy = infer(cells, "x")
    other_spec, other = infer(cells[order], "x")
    assert other_spec == spec
    pd.testing.assert_series_equal(
        other.astype(object), tidy.astype(object)[order], check_index=False
    )
    pd.testing.assert_series_equal(spec.read(cells).astype(object), tidy.astype(object))


@pytest.mark.parametrize(
    ("cells", "filled", "written"),
    [
        (pd.Series([Decimal("1.5"), None]), 2.25, Decimal("2.25")),
        (pd.Series(["1,5 €", None]), 2.25, "2,25 €"),
        (pd.Series(["$1,200", None]), 2.25, "$2.25"),
        (pd.Series([date(2020, 1, 1), None]), 18262.0, date(2020, 1, 1)),
        (
            pd.Series([date(2020, 1, 1), None], dtype=pd.ArrowDtype(pa.date32())),
            2.5,
            date(1970, 1, 3),
        ),
        (pd.to_datetime(pd.Series(["2020-01-01", None])), 0.5, pd.Timestamp("1970-01-01 12:00")),
        (
            pd.to_datetime(pd.Series(["2020-01-01", None])).dt.tz_localize("Asia/Tokyo"),
            0.5,
            pd.Timestamp("1970-01-01 21:00", tz="Asia/Tokyo"),
        ),
    ],
)
def test_a_repair_is_written_in_the_columns_own_form(cells, filled, written):
    before = infer(cells, "x")[1]
    repaired = write_back(cells, before, before.fillna(filled))
    assert repaired.tolist() == [cells[0], written]
    assert type(repaired[1]) is type(written)
    assert repaired.dtype == cells.dtype


def test_describe_shows_each_columns_reading():
    frame = FRAME.assign(row=range(300), opened=MOMENTS.dt.strftime("%d/%m/%Y"))
    table = dataset(frame, ignore=["noise"], time="opened").describe()
    assert list(table) == ["column", "role", "kind", "missing", "why"]
    rows = table.set_index("column")[["role", "kind", "missing"]].T.to_dict("list")
    assert rows["income"] == ["feature", "number", frame["income"].isna().sum()]
    assert rows["job"] == ["feature", "category", frame["job"].isna().sum()]
    assert rows["opened"] == ["time", "date", 0]
    roles = [rows[name][0] for name in ("noise", "sex", "repaid", "row")]
    assert roles == ["ignored", "sensitive", "label", "identifier"]


@pytest.mark.parametrize(
    ("library", "convert"),
    [
        ("pandas", pa.Table.from_pandas),
        ("polars", pl.from_pandas),
        ("polars-lazy", lambda frame: pl.from_pandas(frame).lazy()),
        ("duckdb", lambda frame: duckdb.from_arrow(pa.Table.from_pandas(frame))),
    ],
)
def test_tables_of_other_libraries(library, convert):
    data = parsed(dataset(convert(FRAME)))
    assert data.source_library == library
    assert data.fingerprint == parsed(dataset(FRAME)).fingerprint


@pytest.mark.parametrize(
    ("values", "rule", "names"),
    [
        (range(18, 70), lambda age: age > 30, ["from 31", "up to 30"]),
        ([0, 1], lambda flag: flag == 1, ["1", "0"]),
        (np.arange(300) * 313.7, lambda pay: pay > 50_000, ["over 50000", "up to 50000"]),
        ([*[0] * 20, *np.arange(280) + 1.37], lambda gain: gain <= 0, ["up to 0", "over 0"]),
        (np.arange(300) * 313.7, lambda pay: pay < pay.max(), ["up to 93600", "over 93600"]),
    ],
)
def test_a_predicates_groups_are_named_after_nobodys_own_value(values, rule, names):
    assert read(values, sensitive={"x": rule}).attributes[0].groups == names


def test_a_predicate_gets_dates_in_text_as_dates():
    data = read(MOMENTS.dt.strftime("%d/%m/%Y"), sensitive={"x": lambda day: day < "2020-09-01"})
    np.testing.assert_array_equal(data.attributes[0].codes, MOMENTS >= "2020-09-01")


def test_a_name_like_an_ids_does_not_settle_how_a_feature_is_read():
    cells = [str(number % 50) for number in range(599)] + ["none yet"]
    frame = pd.DataFrame({"sex": ["m", "f"] * 300, "pay": np.arange(600) / 7, "visit_no": cells})
    with pytest.raises(DataError, match="none yet"):
        Dataset(frame, sensitive=["sex"], entity=False)
    Dataset(frame, sensitive=["sex"], entity=False, na_values=["none yet"])


def test_words_among_numbers_wait_for_a_call_that_does_not_look_for_them():
    cells = [str(number % 50) for number in range(599)] + ["1.2o5"]
    data = Dataset(pd.DataFrame({"age": cells, "pay": cells}), sensitive={"age": lambda x: x > 25})
    lenient = parsed(data, unreadable_ok=True)
    assert lenient.features["pay"].isna().sum() == (lenient.attributes[0].codes < 0).sum() == 1
    with pytest.raises(DataError, match=r"(?s)'age' has numbers.*'pay' has numbers"):
        parsed(data)

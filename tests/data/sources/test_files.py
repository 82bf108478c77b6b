"""Files as people really save them."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_fairclean import DataError, FaircleanError, UsageError, audit
from pytest_fairclean.data.dataset import parsed

from ...support import dataset, loans

FRAME = loans(120).round(3).assign(amount=lambda f: (f["savings"] * 2000).round().astype(int))
TEXT = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, ROWS = TEXT.encode().split(b"\n", 1)
HEADER += b"\n"


def written(**options):
    return FRAME.to_csv(**{"index": False, "lineterminator": "\n"} | options).encode()


def with_amounts(separator):
    return FRAME.assign(amount=FRAME["amount"].map(lambda n: f"{n:,}".replace(",", separator)))


SAME = {
    "plain": TEXT.encode(),
    "semicolons": written(sep=";"),
    "tabs": written(sep="\t"),
    "BOM": TEXT.encode("utf-8-sig"),
    "BOM and quotes": b"\xef\xbb\xbf" + written(quoting=1),
    "CRLF": written(lineterminator="\r\n"),
    "blank lines": TEXT.replace("\n", "\n\n").encode(),
    "blank first line": b"\n" + TEXT.encode(),
    "pipes": written(sep="|"),
    "row names as R writes them": written(index=True, index_label=False),
    "spaces after commas": TEXT.replace(",", ", ").encode(),
    "spaces around commas": TEXT.replace(",", " , ").encode(),
    "trailing separators": TEXT.replace("\n", ",\n").encode(),
    "unnamed index": written(index=True),
    "decimal commas": written(sep=";", decimal=","),
    "thousands commas": with_amounts(",").to_csv(index=False).encode(),
    "thousands spaces": with_amounts(" ").to_csv(index=False).encode(),
}


def assert_reads_right(path, **options):
    assert parsed(dataset(path, **options)).fingerprint == parsed(dataset(FRAME)).fingerprint


@pytest.mark.parametrize("form", SAME)
def test_text_files(tmp_path, form):
    (path := tmp_path / "loans.csv").write_bytes(SAME[form])
    assert_reads_right(path)


def test_compressed_parquet_and_excel_files(tmp_path):
    (tmp_path / "loans.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    with zipfile.ZipFile(tmp_path / "loans.zip", "w") as archive:
        archive.writestr("loans.csv", TEXT)
    FRAME.to_parquet(tmp_path / "loans.parquet")
    FRAME.to_excel(tmp_path / "loans.XLSX", engine="openpyxl")
    for path in tmp_path.iterdir():
        assert_reads_right(path)


@pytest.mark.parametrize(
    ("content", "cause", "options"),
    [
        (b"Loans of 2026\n" + TEXT.encode(), "skiprows=", {"skiprows": 1}),
        (b"Loans of 2026,,,,,,,\n" + TEXT.encode(), "skiprows=", {"skiprows": 1}),
        (HEADER + ROWS.replace(b"\n", b",\n"), "index_col=False", {"index_col": False}),
        (HEADER + ROWS.replace(b"\n", b",\n", 1), "index_col=False", {"index_col": False}),
        (HEADER + ROWS + HEADER, r"repeats the header.*\[121\]", {"skiprows": [121]}),
        (HEADER + ROWS + b"Total,,,,,,,9\n", "nrows=120", {"nrows": 120}),
        (TEXT.encode("utf-16"), "encoding=", {"encoding": "utf-16"}),
        (TEXT.replace("noise", "größe").encode("cp1252"), "encoding=", {"encoding": "cp1252"}),
        (
            with_amounts(".").to_csv(index=False, sep=";", decimal=",").encode(),
            r"'amount'.*thousands=",
            {"thousands": ".", "decimal": ","},
        ),
    ],
    ids=[
        "title",
        "title in a cell",
        "rows end in a separator",
        "one row ends in a separator",
        "repeated header",
        "totals",
        "utf-16",
        "cp1252",
        "thousands points",
    ],
)
def test_an_error_names_the_argument_that_reads_the_file(tmp_path, content, cause, options):
    (path := tmp_path / "loans.csv").write_bytes(content)
    with pytest.raises(FaircleanError, match=cause):
        dataset(path)
    assert_reads_right(path, **options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.csv", b"", "Cannot read.*empty"),
        ("header.csv", TEXT.partition("\n")[0].encode(), "no rows"),
        ("twice.csv", TEXT.replace("noise", "repaid").encode(), "More than one column.*'repaid'"),
        ("broken.xlsx", b"PK\x03\x04 and no more", "Cannot read"),
        ("broken.parquet", b"PAR1", "Cannot read"),
        ("broken.csv.gz", gzip.compress(TEXT.encode(), mtime=0)[:200], "Cannot read"),
    ],
)
def test_unusable_files(tmp_path, name, content, message):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=message):
        dataset(path)


def test_a_wrong_path_and_a_misspelt_option(tmp_path):
    with pytest.raises(DataError, match="There is no file at"):
        dataset(tmp_path / "absent.csv")
    (path := tmp_path / "loans.csv").write_text(TEXT)
    with pytest.raises(UsageError, match="Did you mean 'skiprows'"):
        dataset(path, skip_rows=1)


def test_further_arguments_reach_the_reader(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "loans.xlsx") as book:
        FRAME.head(0).to_excel(book, sheet_name="cover")
        FRAME.to_excel(book, sheet_name="loans", index=False)
    assert_reads_right(path, sheet_name="loans")
    with pytest.raises(UsageError, match="one sheet"):
        dataset(path, sheet_name=None)
    (path := tmp_path / "loans.csv").write_text(TEXT)
    assert_reads_right(path, low_memory=False)


def test_a_folder_of_parquet_files(tmp_path):
    FRAME[:50].to_parquet(tmp_path / "0.parquet", index=False)
    FRAME[50:].to_parquet(tmp_path / "1.parquet", index=False)
    assert_reads_right(tmp_path)


def test_a_blank_row_is_nobody(tmp_path):
    FRAME.assign(key=range(120)).to_csv(path := tmp_path / "loans.csv", index=False)
    path.write_text(path.read_text() + ",,,,,,,,\n" * 3)
    data = parsed(dataset(path, id="key"))
    assert len(data.counted_rows) == len(data.rows) == 120
    assert data.remarks() == ["rows left out for being blank: 3"]


def test_roles_find_their_columns_in_a_header_with_spaces(tmp_path):
    (path := tmp_path / "loans.csv").write_bytes(SAME["spaces after commas"])
    roles = {"features": ["job", "debt"], "categorical": ["debt"], "na_values": {"job": "chef"}}
    spaced = parsed(dataset(path, **roles))
    assert spaced.fingerprint == parsed(dataset(FRAME, **roles)).fingerprint
    assert spaced.attributes[0].name == "sex"


def test_ordinary_names_and_doses_are_not_refused(tmp_path):
    frame = FRAME.assign(dose=np.resize([2.5, 12.5, 1.125, 100, 250, 500], 120), q3=1)
    frame.assign(**{"q3.1": 2}).to_csv(
        path := tmp_path / "loans.csv", index=False, float_format="%g"
    )
    features = parsed(dataset(path)).features
    np.testing.assert_array_equal(features["dose"], frame["dose"])
    assert {"q3", "q3.1"} <= set(features)


def test_thousands_points_in_a_workbook_or_beside_decimal_commas(tmp_path):
    with_amounts(".").to_excel(book := tmp_path / "loans.xlsx", index=False)
    with pytest.raises(DataError, match=r"'amount'.*thousands="):
        dataset(book)
    assert_reads_right(book, thousands=".", decimal=",")
    large = FRAME.round(2).assign(amount=[f"{n}.500" for n in range(1, 121)])
    large.to_csv(path := tmp_path / "loans.csv", index=False, sep=";", decimal=",")
    with pytest.raises(DataError, match=r"'amount'.*thousands="):
        dataset(path)


def test_long_ids_with_a_blank_are_not_merged(tmp_path):
    ids = pd.array(1582218195625930000 + np.arange(120) // 2, dtype="Int64")
    ids[5] = pd.NA
    FRAME.assign(person=ids).to_csv(path := tmp_path / "loans.csv", index=False)
    with pytest.raises(DataError, match=r"dtype=.'person': str"):
        dataset(path, entity="person")
    assert len(set(parsed(dataset(path, entity="person", dtype={"person": str})).person_ids)) == 61


CELLS = ["?", " ?", "NA", "None", "", " low", "high ", "-", "007", "1.50", "x,y", "-999"]
OPTIONS = {
    "na_values": st.sampled_from(["?", ["?", -999], {"grade": ["-"]}]),
    "keep_default_na": st.booleans(),
    "skipinitialspace": st.booleans(),
    "dtype": st.just({"grade": str}),
    "index_col": st.just(0),
    "low_memory": st.booleans(),
}


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(CELLS), min_size=1, max_size=5),
    st.sampled_from(["grade", " grade ", "debt.1", ""]),
    st.fixed_dictionaries({}, optional=OPTIONS),
)
def test_the_teams_code_gets_what_pandas_reads(tmp_path_factory, cells, name, options):
    path = tmp_path_factory.mktemp("read") / "loans.csv"
    FRAME.assign(grade=np.resize(cells, 120), **{f"{name} ": ""}).rename(
        columns={"noise": name.replace("grade", "rank")}
    ).to_csv(path, index=False)
    seen = []
    audit(dataset(path, **options), lambda frame: seen.append(frame.copy()) or frame)
    pd.testing.assert_frame_equal(seen[0], pd.read_csv(path, **options), check_exact=True)


@pytest.mark.parametrize("features", [None, ["debt"]])
def test_a_parquet_folder_does_not_lose_a_column_that_its_first_file_lacks(tmp_path, features):
    frame = loans()
    frame[:400].drop(columns="income").to_parquet(tmp_path / "first.parquet")
    frame[400:].to_parquet(tmp_path / "second.parquet")
    with pytest.raises(DataError, match=r"Only one of .* has 'income'"):
        dataset(tmp_path, features=features)
    frame[:400].to_parquet(tmp_path / "first.parquet")
    assert len(parsed(dataset(tmp_path, features=features))) == len(frame)

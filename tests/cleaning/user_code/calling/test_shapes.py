"""Functions run in the shapes that people write."""

import io
import pickle
from dataclasses import replace
from pathlib import Path

import cloudpickle
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from pytest_fairclean import Cleaning, CleaningError, Impute, MissingValues, TrainingOnly
from pytest_fairclean.cleaning.plan import plan_of, run_steps
from pytest_fairclean.cleaning.table import Table
from pytest_fairclean.cleaning.user_code.calling.input_files import InputFiles
from pytest_fairclean.data.dataset import parsed

from ....support import dataset, loans, quick

ROWS = 240
NUMBERS = ["income", "debt", "savings", "noise"]
FILL_JOBS = Cleaning(MissingValues(columns=["job"]), Impute())


def people():
    return loans(ROWS).round(6)


def source(frame=None, **roles):
    return Table.of(parsed(dataset(people() if frame is None else frame, **roles)), 0)


def on_fold(plan, fold=0):
    table = replace(plan.start, training=plan.start.rows % 3 != fold)
    return run_steps(plan.per_split, table)


def cleaned(cleaning, frame=None, **roles):
    return on_fold(plan_of(cleaning, source(frame, **roles)))


def assert_has(table, expected):
    """The table holds these rows of `people()`, with these features and their own labels."""
    order = np.argsort(table.rows)
    expected = expected.sort_index()
    assert table.rows[order].tolist() == expected.index.tolist()
    np.testing.assert_allclose(table.features.iloc[order], expected, atol=1e-9)
    np.testing.assert_array_equal(table.labels, people()["repaid"][table.rows] == "yes")


def clean(frame):
    kept = frame[frame["noise"] < 1].drop(columns="job")
    return kept.assign(income=kept["income"].fillna(50.0))


EXPECTED = clean(people())[NUMBERS]


def x_and_y(frame):
    return clean(frame).drop(columns="repaid"), clean(frame)["repaid"]


def from_path(path):
    return clean(pd.read_csv(path))


def with_polars(frame: pl.DataFrame):
    return frame.filter(pl.col("noise") < 1).drop("job").fill_null(50.0)


def lazily(frame: "pl.LazyFrame"):
    return with_polars(frame.collect()).lazy()


def with_sql(relation: duckdb.DuckDBPyRelation):
    return relation.filter("noise < 1").select(
        "* exclude (job) replace (coalesce(income, 50) as income)"
    )


SHAPES = {
    "X and y": x_and_y,
    "arrays with a Series": lambda f: (clean(f)[NUMBERS].to_numpy(), x_and_y(f)[1] == "yes"),
    "X, coded y and extras": lambda f: (x_and_y(f)[0], pd.factorize(x_and_y(f)[1])[0], {}, "v1"),
    "a table and its label": lambda f: (clean(f), (clean(f)["repaid"] == "no").to_numpy()),
    "X, y and the groups": lambda f: (x_and_y(f)[0], clean(f)["sex"], x_and_y(f)[1]),
    "a table and a log": lambda f: (clean(f), pd.DataFrame({"step": ["fill"], "rows": [3]})),
    "a table and no rows": lambda f: (clean(f), f[:0]),
    "a dict": lambda f: dict(zip("Xy", x_and_y(f), strict=True)),
    "stated parts": lambda f: {"parts": train_test_split(clean(f))},
    "four parts": lambda f: train_test_split(*x_and_y(f), random_state=0),
    "stratified parts": lambda f: train_test_split(*x_and_y(f), stratify=x_and_y(f)[1]),
    "takes X and y": lambda X, y: x_and_y(X.assign(repaid=y)),
    "takes train and test": lambda train, test: (clean(train), clean(test)),
    "a path": from_path,
    "a path by another name": lambda where: x_and_y(pd.read_csv(where)),
    "a path, renumbered": lambda file: from_path(file).reset_index(drop=True),
    "two paths": lambda train_path="a.csv", test_path="b.csv": pd.concat(
        map(from_path, [train_path, test_path])
    ),
    "polars": with_polars,
    "lazy polars": lazily,
    "DuckDB": with_sql,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_rows_and_features(shape):
    assert_has(cleaned(SHAPES[shape]), EXPECTED)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_holds_in_later_splits_and_in_a_worker(shape):
    plan = plan_of([FILL_JOBS, SHAPES[shape]], source())
    on_fold(plan)
    assert_has(on_fold(pickle.loads(cloudpickle.dumps(plan)), 1), EXPECTED)


@pytest.mark.parametrize(
    "shape",
    [
        lambda f: x_and_y(f.assign(debt=f["debt"] + (f["repaid"] == "yes"))),
        lambda f: {"parts": train_test_split(f.assign(debt=f["debt"] + (f["repaid"] == "yes")))},
        lambda path: pd.read_csv(path).assign(debt=lambda f: f["debt"] + (f["repaid"] == "yes")),
        lambda train, test: (train, test.assign(debt=test["debt"] + (test["repaid"] == "yes"))),
    ],
)
def test_a_leak_is_seen_in_any_shape(shape):
    with pytest.raises(CleaningError, match="leaks the label 'repaid' into 'debt'"):
        cleaned(shape)


def test_a_polars_source_gives_polars_unless_the_code_needs_pandas():
    frame = pl.from_pandas(people())
    for function in lambda f: with_polars(f), lambda f: clean(f.loc[:]):
        assert_has(cleaned(function, frame), EXPECTED)
    assert_has(cleaned(lambda f: lazily(f), frame.lazy()), EXPECTED)


def test_a_transformer_may_be_written_for_polars():
    class Centre:
        def fit(self, features, labels):
            self.mean = features.get_column("debt").mean()

        def transform(self, features):
            return features.select(pl.col("debt") - self.mean)

    debt = people()[["debt"]]
    assert_has(cleaned(Centre(), pl.from_pandas(people())), debt - debt[debt.index % 3 > 0].mean())


@pytest.mark.parametrize("columns", [slice(None), ["key", *NUMBERS]])
def test_an_order_that_varies_from_call_to_call_changes_nothing(columns):
    def unordered(frame):
        rows = clean(frame).loc[:, columns].sample(frac=1, random_state=np.random.default_rng())
        return rows.reset_index(drop=True)

    table = cleaned(unordered, people().assign(key=np.arange(ROWS)[::-1]), id="key")
    assert_has(table, EXPECTED)
    assert table.rows.tolist() == EXPECTED.index.tolist()


def test_a_function_of_train_and_test_learns_from_training_rows_and_sees_no_test_label():
    seen = []

    def scale(train, test):
        seen.append(test["repaid"])
        scaler = StandardScaler().fit(train[["debt", "noise"]])
        return [scaler.transform(part[["debt", "noise"]]) for part in (train, test)]

    frame = people()
    columns = frame[["debt", "noise"]]
    train = columns[frame.index % 3 > 0]
    assert_has(cleaned(scale), (columns - train.mean()) / train.std(ddof=0))
    first = seen[0]
    seen.clear()
    cleaned(scale, frame.assign(repaid=frame["repaid"].mask(frame.index % 3 == 0, "no")))
    assert seen[0].tolist() == first.tolist()


def test_train_and_test_must_come_back_with_the_same_columns():
    with pytest.raises(CleaningError, match="with the same columns"):
        cleaned(lambda train, test: (train, test.drop(columns="debt")))


def test_training_only_takes_x_and_y():
    def every_other(X, y):
        assert list(X) == NUMBERS
        assert set(y) == {"yes", "no"}
        return X.to_numpy()[::2], y.to_numpy()[::2]

    table = cleaned(TrainingOnly(every_other), features=NUMBERS)
    assert table.rows[table.training].tolist() == [row for row in range(ROWS) if row % 3][::2]
    assert (~table.training).sum() == ROWS / 3


def test_a_scaler_and_a_fill_that_follow_a_stratified_split_are_no_leak():
    def split_and_scale(frame):
        train, test = train_test_split(frame[NUMBERS], stratify=frame["repaid"], random_state=0)
        return (pd.concat([train, test]).fillna(train.median()) - train.mean()) / train.std()

    def split_and_encode(frame):
        train, test = train_test_split(frame, stratify=frame["repaid"], random_state=0)
        rates = (train["repaid"] == "yes").groupby(train["debt"].round()).mean()
        return pd.concat([train, test]).assign(debt=frame["debt"].round().map(rates))

    assert_has(cleaned(split_and_scale), split_and_scale(people()))
    with pytest.raises(CleaningError, match=r"as stratify= does.*'debt'"):
        cleaned(split_and_encode)


def test_a_function_may_edit_in_place_but_not_forget_to_return():
    def in_place(frame):
        del frame["job"]
        frame["income"] = frame["income"].fillna(50.0)

    def forgets(frame):
        frame = frame.dropna()

    assert_has(cleaned(in_place), people()[NUMBERS].fillna(50.0))
    with pytest.raises(CleaningError, match="returned None and left its frame as it was"):
        cleaned(forgets)


@pytest.mark.parametrize("text", ["1, ?, a\n2, x, b\n", "Title\nn;m;k\n1;?;a\n2;x;b\n"])
def test_a_file_for_a_probe_is_written_like_the_original(text, tmp_path):
    (original := tmp_path / "people.data").write_text(text)
    raw = pd.DataFrame({"n": [1, 2], "m": [np.nan, "x"], "k": ["a", "b"]})
    with InputFiles(raw, original).holding(raw[::-1], original.name) as path:
        *titles, second, first = Path(path).read_text().splitlines()
    assert [*(title.rstrip(";") for title in titles), first, second] == text.splitlines()


def test_a_workbook_for_a_probe_keeps_its_sheets_and_titles(tmp_path):
    def load(path):
        limit = pd.read_excel(path, sheet_name="limits")["noise"][0]
        frame = pd.read_excel(path, sheet_name="loans", skiprows=1)
        return clean(frame[frame["noise"] < limit])

    def leaky(path):
        return load(path).assign(debt=lambda f: f["debt"] + (f["repaid"] == "yes"))

    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"noise": [1]}).to_excel(book, sheet_name="limits", index=False)
        loans(ROWS, seed=1).to_excel(book, sheet_name="last year", index=False)
        people().to_excel(book, sheet_name="loans", index=False, startrow=1)
        book.sheets["loans"]["A1"] = "Applications"
    options = {"sheet_name": "loans", "skiprows": 1}
    assert_has(cleaned(load, path, **options), EXPECTED)
    with pytest.raises(CleaningError, match="leaks the label"):
        cleaned(leaky, path, **options)


def test_a_folder_of_parquet_files_is_handed_over_as_parquet(tmp_path):
    people().to_parquet(tmp_path / "part-0.parquet")
    assert_has(cleaned(lambda path: clean(pd.read_parquet(path)), tmp_path), EXPECTED)


def test_a_function_that_saves_its_test_rows_leaves_the_saved_file_alone(tmp_path, monkeypatch):
    def prepare(train, test):
        test.to_csv("saved.csv")
        return train, test

    monkeypatch.chdir(tmp_path)
    Path("saved.csv").write_text("as it was")
    quick(people(), prepare, n_jobs=1)
    assert Path("saved.csv").read_text() == "as it was"


def through_text(frame):
    """Write and read a CSV file, with a reader that moves last digits, as pandas 2's does."""
    read = pd.read_csv(io.StringIO(frame.to_csv(index=False)))
    return read.assign(debt=np.nextafter(read["debt"], np.inf))


@pytest.mark.parametrize("digits", [0, 2, 15])
def test_rows_are_traced_by_numbers_that_went_through_text(digits):
    def stage(frame):
        return through_text(frame.loc[frame["noise"] < 1, ["debt", "repaid"]])

    frame = people().assign(debt=loans(ROWS)["debt"].round(digits))
    frame.loc[:3, "debt"] = [0.3, 0.1 + 0.2, 0.1 + 0.2, 0.3]
    assert cleaned(stage, frame).rows.tolist() == EXPECTED.index.tolist()


def test_training_rows_that_went_through_text_are_unchanged():
    table = cleaned(TrainingOnly(lambda frame: through_text(frame[frame["noise"] < 1])))
    assert table.rows[table.training].tolist() == [row for row in EXPECTED.index if row % 3]


@pytest.mark.parametrize("sampler", [SMOTE(), lambda X, y: SMOTE().fit_resample(X, y)])
def test_a_made_up_row_that_equals_a_real_one_relabels_nobody(sampler):
    frame = people()[["sex", "debt", "noise", "repaid"]].round().convert_dtypes()
    frame = frame[(frame["repaid"] == "yes") | (frame.index % 4 == 0)]
    table = cleaned(TrainingOnly(sampler), frame.astype({"debt": int, "noise": int}))
    real = table.rows >= 0
    np.testing.assert_array_equal(table.labels[real], table.data.labels[table.rows[real]])
    assert table.labels[table.training].mean() == 0.5


class Spy:
    """Calls a function, and keeps what it got."""

    def __init__(self, function):
        self.function = function
        self.frames = []

    def __call__(self, frame):
        self.frames.append(frame.copy())
        return self.function(frame)


def renumbered(frame):
    return clean(frame).reset_index(drop=True)


@pytest.mark.parametrize("function", [clean, renumbered, lambda f: f.assign(new=f["debt"] * 2)])
def test_a_function_is_called_a_few_times(function):
    cleaned(spy := Spy(function))
    assert 2 < len(spy.frames) <= 6
    pd.testing.assert_frame_equal(spy.frames[0], people())


@pytest.mark.parametrize(
    ("wrap", "function", "calls"),
    [
        (list, clean, 1),
        (list, renumbered, 2),
        (lambda spies: TrainingOnly(*spies), pd.DataFrame.dropna, 1),
    ],
)
def test_later_splits_are_not_probed(wrap, function, calls):
    spy = Spy(function)
    plan = plan_of([FILL_JOBS, wrap([spy])], source())
    on_fold(plan)
    spy.frames.clear()
    on_fold(plan, 1)
    assert len(spy.frames) == calls
    assert list(spy.frames[0]) == list(people())


def test_a_function_that_begins_many_cleanings_runs_once():
    spy = Spy(clean)
    table = source()
    plan_of([spy, FILL_JOBS], table)
    spy.frames.clear()
    assert_has(plan_of([spy], table).start, EXPECTED)
    assert not spy.frames


def test_a_function_that_stores_its_result_cannot_hide_a_leak():
    stored = []

    def leaks_once(frame):
        stored.append(frame.assign(debt=frame["debt"] + (frame["repaid"] == "yes")))
        return stored[0]

    with pytest.raises(CleaningError, match="same rows whichever it gets"):
        cleaned(leaks_once, people().assign(key=range(ROWS)), id="key")


class Noise:
    def __init__(self, seed):
        self.seed = seed

    def fit(self, features, labels):
        self.shift = np.random.default_rng(self.seed).normal()

    def transform(self, features):
        return features[["debt"]] + self.shift


def sampled(seed):
    return TrainingOnly(lambda f: f.sample(frac=0.5, random_state=np.random.default_rng(seed)))


@pytest.mark.parametrize("step", [Noise, sampled])
def test_a_random_step_needs_a_seed(step):
    with pytest.raises(CleaningError, match="another result each time"):
        cleaned(step(None))
    pd.testing.assert_frame_equal(cleaned(step(1)).features, cleaned(step(1)).features)
